"""The runtimes that the benchmark can time. A new peer is a loader and one row of `PEERS`.

Each loader imports its own library, so that a process holds only the runtime that it times.
"""

import dataclasses
import functools
import importlib
import importlib.metadata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from models import Tensors

#: Runs the model once, and returns its outputs in the runtime's own form.
Run = Callable[[], Any]


@dataclass(frozen=True)
class Loaded:
    run: Run
    #: Turns what `run` returned into arrays by name. It is not timed.
    name_outputs: Callable[[Any], Tensors]


@dataclass(frozen=True)
class Runtime:
    title: str
    package: str
    load: Callable[[Path, Tensors, int], Loaded]
    #: Set before the library is imported.
    environment: Mapping[str, str] = field(default_factory=dict)
    #: The variables that hold it to AVX2; None if it has no such switch.
    avx2_cap: Mapping[str, str] | None = None
    #: Whether it computes the same function, so that its outputs can be checked.
    is_exact: bool = True
    #: Whether it runs the float model that a quantized one was made from.
    runs_float_file: bool = False

    def version(self) -> str:
        try:
            return importlib.metadata.version(self.package)
        except importlib.metadata.PackageNotFoundError:  # A build tree on PYTHONPATH.
            return str(importlib.import_module(self.package).__version__)


def load_muntin(path: Path, feeds: Tensors, threads: int) -> Loaded:
    muntin = importlib.import_module("muntin")
    session = muntin.Session(path, threads=threads)
    feeds = {name or session.inputs[0].name: array for name, array in feeds.items()}
    return Loaded(functools.partial(session.run, feeds), dict)


def load_onnxruntime(path: Path, feeds: Tensors, threads: int, is_exact: bool = True) -> Loaded:
    onnxruntime = importlib.import_module("onnxruntime")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Without it, int8 sums saturate on a CPU that has no VNNI.
    options.add_session_config_entry("session.x64quantprecision", str(int(is_exact)))
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return Loaded(
        functools.partial(session.run, names, feeds),
        lambda outputs: dict(zip(names, outputs, strict=True)),
    )


def load_openvino(path: Path, feeds: Tensors, threads: int) -> Loaded:
    openvino = importlib.import_module("openvino")
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # Where the CPU has bf16 or f16 arithmetic, the default is one of those.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    core = openvino.Core()
    model = core.read_model(path)
    if any(port.partial_shape.is_dynamic for port in model.inputs):
        # It is faster when it compiles for one shape.
        model.reshape({name: list(array.shape) for name, array in feeds.items()})
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return Loaded(
        functools.partial(request.infer, feeds, share_inputs=True, share_outputs=True),
        lambda outputs: {name: array for port, array in outputs.items() for name in port.names},
    )


def load_litert(path: Path, feeds: Tensors, threads: int) -> Loaded:
    """With XNNPACK, which is its default. Its input is copied in once, untimed."""
    litert = importlib.import_module("ai_edge_litert.interpreter")
    runner = litert.Interpreter(str(path), num_threads=threads)
    runner.allocate_tensors()
    for detail, array in zip(runner.get_input_details(), feeds.values(), strict=True):
        runner.set_tensor(detail["index"], array)
    details = runner.get_output_details()
    return Loaded(
        runner.invoke,
        lambda _: {each["name"]: runner.get_tensor(each["index"]) for each in details},
    )


MUNTIN = Runtime("Muntin", "muntin", load_muntin)

ONNX_RUNTIME = Runtime(
    "ONNX Runtime", "onnxruntime", load_onnxruntime, environment={"ORT_DISABLE_TELEMETRY": "1"}
)

PEERS = {
    "onnxruntime": ONNX_RUNTIME,
    "onnxruntime_saturating": dataclasses.replace(
        ONNX_RUNTIME,
        title="ONNX Runtime (saturating)",
        load=functools.partial(load_onnxruntime, is_exact=False),
        is_exact=False,
    ),
    "onnxruntime_float": dataclasses.replace(
        ONNX_RUNTIME, title="ONNX Runtime (F32)", is_exact=False, runs_float_file=True
    ),
    "openvino": Runtime(
        "OpenVINO",
        "openvino",
        load_openvino,
        environment={"OPENVINO_TELEMETRY_OPTOUT": "1"},
        avx2_cap={"ONEDNN_MAX_CPU_ISA": "AVX2"},
    ),
    "litert": Runtime("LiteRT", "ai_edge_litert", load_litert),
}
