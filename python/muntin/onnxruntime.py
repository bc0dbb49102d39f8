"""Muntin behind the common part of ONNX Runtime's Python interface.

>>> import muntin.onnxruntime as ort
>>> session = ort.InferenceSession("net.onnx")
>>> (logits,) = session.run(None, {"input": x})
"""

from __future__ import annotations

import enum
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from muntin import _engine, _pickling, gles
from muntin._arrays import Input
from muntin._engine import Error
from muntin._model import Model, ModelSource, TensorSpec
from muntin._session import Session

__all__ = [
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
]

#: Muntin's own.
__version__ = _engine.version()

_CPU = "CPUExecutionProvider"
_GLES = "GlesExecutionProvider"
_Provider: TypeAlias = str | tuple[str, Mapping[str, Any]]


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(slots=True)
class SessionOptions:
    """Only `intra_op_num_threads` has an effect. The others tune what Muntin does not have.

    A session refuses `enable_profiling`.
    """

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""


@dataclass(slots=True)
class RunOptions:
    """None has an effect: Muntin logs nothing."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""


@dataclass(frozen=True)
class NodeArg:
    """An input or output."""

    name: str
    #: Such as "tensor(float)".
    type: str
    #: A dynamic size is its name, or None.
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    custom_metadata_map: dict[str, str]


class InferenceSession:
    """Runs on the first of `providers` that Muntin has, and warns of those before it."""

    def __init__(
        self,
        path_or_bytes: ModelSource,
        sess_options: SessionOptions | None = None,
        providers: Sequence[_Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        options = sess_options or SessionOptions()
        if options.enable_profiling:
            raise Error("enable_profiling is not supported; muntin.Session.profile times each node")
        # Code that was written for ONNX Runtime may overwrite the file while the session lives.
        self._start(Model(path_or_bytes, copy=True), options, _first_available(providers))

    def _start(self, model: Model, options: SessionOptions, provider: str) -> None:
        device = "gles" if provider == _GLES else "cpu"
        self._session = Session(model, threads=options.intra_op_num_threads, device=device)
        self._model, self._options, self._provider = model, options, provider
        self._dtypes = {spec.name: spec.dtype for spec in model.inputs + model.optional_inputs}

    def __getstate__(self) -> dict[str, Any]:
        threads = self._options.intra_op_num_threads
        return _pickling.versioned(model=self._model, threads=threads, provider=self._provider)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = _pickling.checked(state)
        options = SessionOptions(intra_op_num_threads=state["threads"])
        self._start(state["model"], options, state["provider"])

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Input],
        run_options: RunOptions | None = None,
    ) -> list[NDArray[Any]]:
        """The named outputs, or all of them. A Python list takes its input's dtype."""
        feeds = {
            name: np.array(value, self._dtypes.get(name)) if isinstance(value, list) else value
            for name, value in input_feed.items()
        }
        outputs = self._session.run(feeds)
        if not output_names:
            return [outputs[spec.name] for spec in self._model.outputs]
        if unknown := [name for name in output_names if name not in outputs]:
            raise Error(f'the model has no output "{unknown[0]}"; its outputs are {[*outputs]}')
        return [outputs[name] for name in output_names]

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._model.inputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._model.optional_inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._model.outputs]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(self._model.metadata)

    def get_providers(self) -> list[str]:
        return [_GLES, _CPU] if self._provider == _GLES else [_CPU]

    def set_providers(
        self,
        providers: Sequence[_Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        self._start(self._model, self._options, _first_available(providers))

    def get_session_options(self) -> SessionOptions:
        return self._options


def get_all_providers() -> list[str]:
    return [_GLES, _CPU]


def get_available_providers() -> list[str]:
    """The CPU's alone. The GPU's, "GlesExecutionProvider", is used only when it is named."""
    return [_CPU]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Has no effect: Muntin logs nothing."""


def _first_available(providers: Sequence[_Provider] | None) -> str:
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name == _CPU or (name == _GLES and gles.adapters()):
            return name
        warnings.warn(f"Muntin has no {name} here, and goes on without it", stacklevel=3)
    return _CPU


def _node_arg(spec: TensorSpec) -> NodeArg:
    element = {"float32": "float", "float64": "double"}.get(spec.dtype.name, spec.dtype.name)
    names = dict(enumerate(spec.size_names))
    shape = [
        (names.get(axis) or None) if size is None else size
        for axis, size in enumerate(spec.shape or ())
    ]
    return NodeArg(spec.name, f"tensor({element})", shape)
