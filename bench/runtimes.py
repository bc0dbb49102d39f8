"""The runtimes that the benchmark can time. A new peer is a loader and one row of `PEERS`.

Each loader imports its own library, so that a process holds only the runtime that it times.
"""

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

    def version(self) -> str:
        try:
            return importlib.metadata.version(self.package)
        except importlib.metadata.PackageNotFoundError:  # A build tree on PYTHONPATH.
            return str(importlib.import_module(self.package).__version__)


def load_muntin(path: Path, feeds: Tensors, threads: int) -> Loaded:
    muntin = importlib.import_module("muntin")
    session = muntin.Session(path, threads=threads)
    return Loaded(functools.partial(session.run, feeds), dict)


def load_onnxruntime(path: Path, feeds: Tensors, threads: int) -> Loaded:
    onnxruntime = importlib.import_module("onnxruntime")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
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
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return Loaded(
        functools.partial(request.infer, feeds, share_inputs=True, share_outputs=True),
        lambda outputs: {name: array for port, array in outputs.items() for name in port.names},
    )


MUNTIN = Runtime("Muntin", "muntin", load_muntin)

PEERS = {
    "onnxruntime": Runtime(
        "ONNX Runtime",
        "onnxruntime",
        load_onnxruntime,
        environment={"ORT_DISABLE_TELEMETRY": "1"},
    ),
    "openvino": Runtime(
        "OpenVINO",
        "openvino",
        load_openvino,
        environment={"OPENVINO_TELEMETRY_OPTOUT": "1"},
        avx2_cap={"ONEDNN_MAX_CPU_ISA": "AVX2"},
    ),
}

#: The peer whose outputs every runtime's are checked against.
ORACLE = PEERS["onnxruntime"]
