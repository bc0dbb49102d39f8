"""How each runtime loads a model and runs it, at its best settings for the model's precision.

Each loader is handed its library, so that a process holds only the runtime that it times.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accuracy import Outputs
from convert import convert_for_mnn, repair_for_litert
from models import Tensors


@dataclass(frozen=True)
class Job:
    path: Path
    feeds: Tensors
    threads: int
    #: What a runtime may round, in Muntin's words.
    precision: str = "f32"
    #: For Muntin's packed weights.
    cache_folder: Path | None = None


@dataclass(frozen=True)
class Loaded:
    #: Runs the model once, and returns its outputs in the runtime's own form.
    run: Callable[[], Any]
    #: Turns what `run` returned into arrays. It is not timed.
    read_outputs: Callable[[Any], Outputs] = list
    #: The memory for intermediate tensors in the last run, if the runtime tells.
    activation_bytes: Callable[[], int] | None = None


def load_muntin(muntin: ModuleType, job: Job, device: str = "cpu", precision: str = "") -> Loaded:
    session = muntin.Session(
        muntin.Model(job.path, cache_folder=job.cache_folder),
        threads=job.threads,
        device=device,
        precision=precision or job.precision,
    )
    feeds = {name or session.inputs[0].name: array for name, array in job.feeds.items()}
    return Loaded(
        functools.partial(session.run, feeds),
        lambda outputs: list(outputs.values()),
        lambda: session.plan().arena_bytes,
    )


def load_onnxruntime(onnxruntime: ModuleType, job: Job, widens_products: bool = False) -> Loaded:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = job.threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.x64quantprecision", str(int(widens_products)))
    session = onnxruntime.InferenceSession(job.path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return Loaded(functools.partial(session.run, names, job.feeds))


def load_openvino(openvino: ModuleType, job: Job) -> Loaded:
    """Its inputs are bound once, untimed."""
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": job.threads,
        # Where the CPU has bf16 or f16 arithmetic, the default is one of those.
        "INFERENCE_PRECISION_HINT": "bf16" if job.precision == "bf16" else "f32",
    }
    core = openvino.Core()
    model = core.read_model(job.path)
    if any(port.partial_shape.is_dynamic for port in model.inputs):
        # It is faster when it compiles for one shape.
        model.reshape({index: list(each.shape) for index, each in enumerate(job.feeds.values())})
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for index, array in enumerate(job.feeds.values()):
        request.set_input_tensor(index, openvino.Tensor(array))
    return Loaded(
        functools.partial(request.infer, share_outputs=True),
        lambda outputs: list(outputs.values()),
    )


def load_litert(litert: ModuleType, job: Job) -> Loaded:
    """With XNNPACK, which is its default, and keeps to f32. Its input is copied once, untimed."""
    runner = litert.Interpreter(model_content=repair_for_litert(job.path), num_threads=job.threads)
    runner.allocate_tensors()
    for detail, array in zip(runner.get_input_details(), job.feeds.values(), strict=True):
        runner.set_tensor(detail["index"], array)
    details = runner.get_output_details()
    return Loaded(runner.invoke, lambda _: [runner.get_tensor(each["index"]) for each in details])


def load_mnn(mnn: ModuleType, job: Job) -> Loaded:
    """Its inputs are copied once, untimed."""
    expr = mnn.expr
    # A lower precision allows f16 and bf16.
    settings = {"backend": 0, "numThread": job.threads, "precision": "high"}
    manager = mnn.nn.create_runtime_manager((settings,))
    names = [name for name in job.feeds if name]
    file = str(convert_for_mnn(job.path))
    module = mnn.nn.load_module_from_file(file, names, [], runtime_manager=manager)
    layout = expr.NHWC if job.path.suffix == ".tflite" else expr.NCHW
    inputs = []
    for array, wanted in zip(job.feeds.values(), module.get_info()["inputs"], strict=True):
        # It has no int64, and makes an int8 tensor only by a cast.
        wide, kind = (np.float32, expr.float) if array.dtype.kind == "f" else (np.int32, expr.int)
        inputs.append(
            expr.cast(expr.const(array.astype(wide), array.shape, layout, kind), wanted.dtype)
        )
        inputs[-1].fix_as_const()

    def read(output: Any) -> NDArray[np.generic]:
        values = expr.cast(expr.convert(output, layout), expr.float)
        return np.array(values.read())

    return Loaded(functools.partial(module.forward, inputs), lambda outputs: [*map(read, outputs)])
