"""A Muntin session with ONNX Runtime's rules for options, feeds and descriptions."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muntin._engine import Error
from muntin._model import Model, ModelSource, TensorSpec
from muntin._session import Session
from muntin.onnxruntime._environment import GLES, defaults
from muntin.onnxruntime._errors import MissingInputs, error_of
from muntin.onnxruntime._options import RunOptions, SessionOptions, Termination
from muntin.onnxruntime._values import OrtValue, type_name


@dataclass(frozen=True)
class NodeArg:
    """An input or output."""

    __module__ = "muntin.onnxruntime"

    name: str
    #: Such as "tensor(float)".
    type: str
    #: A dynamic size is its name, or None.
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    __module__ = "muntin.onnxruntime"

    custom_metadata_map: dict[str, str]
    producer_name: str = ""
    graph_name: str = ""
    domain: str = ""
    description: str = ""
    graph_description: str = ""
    #: This one stands for none.
    version: int = 2**63 - 1


def entries_of(options: SessionOptions) -> dict[str, str]:
    return defaults.entries | options._entries


def load(source: ModelSource, options: SessionOptions) -> Model:
    if options._libraries:
        raise error_of("unsupported", "Muntin does not support libraries of custom operators")
    entries = entries_of(options)
    # Code that was written for ONNX Runtime may overwrite the file while the session lives.
    model = Model(
        source,
        copy=True,
        data_folder=entries.get("session.model_external_initializers_file_folder_path"),
        cache_folder=entries.get("muntin.cache_folder"),
    )
    if options.optimized_model_filepath:
        if model._model.data_files():
            raise error_of(
                "unsupported", "optimized_model_filepath is not for a model with external data"
            )
        Path(options.optimized_model_filepath).write_bytes(model._model.contents())
    return model


class NativeSession:
    """It has those methods of ONNX Runtime's session that depend on who computes."""

    def __init__(self, model: Model, options: SessionOptions, provider: str) -> None:
        entries = entries_of(options)
        allows_bf16 = entries.get("mlas.enable_gemm_fastmath_arm64_bfloat16") == "1"
        self.model = model
        self._session = Session(
            model,
            threads=max(options.intra_op_num_threads, 0),
            device="gles" if provider == GLES else "cpu",
            seed=defaults.seed,
            precision=entries.get("muntin.precision", "bf16" if allows_bf16 else "f32"),
            concurrent=True,
        )
        self._sizes = dict(options._sizes)
        self._specs = {spec.name: spec for spec in model.inputs + model.optional_inputs}
        self._output_names = [spec.name for spec in model.outputs]
        #: Unless it is None, the session profiles.
        self._profile_prefix = options.profile_file_prefix if options.enable_profiling else None
        self._last_feeds: dict[str, Any] | None = None

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None,
    ) -> list[NDArray[Any]]:
        feeds = {
            name: self._array(name, value)
            for name, value in input_feed.items()
            if value is not None
        }
        try:
            outputs = self._session.run(
                feeds, cancel=Termination(run_options) if run_options else None
            )
        except Error as error:
            if any(spec.name not in feeds for spec in self.model.inputs):
                raise MissingInputs(*error.args) from None
            raise
        if self._profile_prefix is not None:
            self._last_feeds = feeds
        try:
            results = [outputs[name] for name in output_names or self._output_names]
        except KeyError as unknown:
            raise Error(
                f'the model has no output "{unknown.args[0]}"; its outputs are {[*outputs]}'
            ) from None
        if output_names and len({*output_names}) < len(results):
            return [result.copy() for result in results]
        return results

    def get_inputs(self) -> list[NodeArg]:
        return [self._node_arg(spec) for spec in self.model.inputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [self._node_arg(spec) for spec in self.model.optional_inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [self._node_arg(spec) for spec in self.model.outputs]

    def get_modelmeta(self) -> ModelMetadata:
        header = self.model._model.header()
        fields = "producer_name", "graph_name", "domain", "doc_string", "graph_doc_string"
        producer, graph, domain, description, graph_description = (
            header.get(name, "") for name in fields
        )
        version = int(header.get("model_version", ModelMetadata.version))
        return ModelMetadata(
            self.model.metadata, producer, graph, domain, description, graph_description, version
        )

    def end_profiling(self) -> str:
        prefix, self._profile_prefix = self._profile_prefix, None
        if prefix is None:
            return ""
        path = Path(f"{prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json")
        if self._last_feeds is None:
            path.write_text("[]", encoding="utf-8")
        else:
            self._session.profile(self._last_feeds, runs=5).write_trace(path)
        return str(path)

    def _array(self, name: str, value: Any) -> Any:
        """A list takes its input's dtype, and an array of one element may stand for a scalar."""
        if (spec := self._specs.get(name)) is None:
            return value
        if type(value) is not np.ndarray:
            if isinstance(value, OrtValue):
                value = value.numpy()
            elif isinstance(value, list):
                value = np.array(value, spec.dtype)
            else:
                return value
        if self._sizes:
            self._check_sizes(spec, value.shape)
        return value.reshape(()) if spec.shape == () and value.shape == (1,) else value

    def _check_sizes(self, spec: TensorSpec, shape: tuple[int, ...]) -> None:
        for size_name, size in zip(spec.size_names, shape, strict=False):
            if self._sizes.get(size_name, size) != size:
                fixed = f"{size_name} is fixed at {self._sizes[size_name]}"
                raise Error(f'input "{spec.name}" has the shape {shape}, but {fixed}')

    def _node_arg(self, spec: TensorSpec) -> NodeArg:
        names = dict(enumerate(spec.size_names))
        shape: list[int | str | None] = []
        for axis, size in enumerate(spec.shape or ()):
            name = names.get(axis, "")
            shape.append(self._sizes.get(name, name or None) if size is None else size)
        return NodeArg(spec.name, type_name(spec.dtype), shape)
