"""Muntin behind ONNX Runtime's Python interface.

>>> import muntin.onnxruntime as ort
>>> session = ort.InferenceSession("net.onnx")
>>> (logits,) = session.run(None, {"input": x})

After `install()`, `import onnxruntime` gives this too.
"""

from muntin import _engine
from muntin.onnxruntime import capi
from muntin.onnxruntime._environment import (
    disable_telemetry_events,
    enable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_build_info,
    get_device,
    get_version_string,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
    set_seed,
)
from muntin.onnxruntime._install import install
from muntin.onnxruntime._native import ModelMetadata, NodeArg
from muntin.onnxruntime._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from muntin.onnxruntime._session import InferenceSession
from muntin.onnxruntime._values import IOBinding, OrtValue

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_version_string",
    "install",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
]

#: Muntin's own. Under the name `onnxruntime`, it is that of the interface.
__version__ = _engine.version()
