from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from muntin import _engine, _pickling
from muntin._arrays import dtype_named

ModelSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview


@dataclass(frozen=True)
class Quantization:
    """How quantized values stand for real numbers: real = scale × (q − zero_point)."""

    #: One for the whole tensor, or one for each index along `axis`.
    scale: float | tuple[float, ...]
    zero_point: int = 0
    axis: int | None = None


@dataclass(frozen=True)
class TensorSpec:
    """An input or output of a model."""

    name: str
    #: Holds None for a size that each run chooses, and is None if not even the rank is known.
    shape: tuple[int | None, ...] | None
    dtype: np.dtype[Any]
    quantization: Quantization | None
    #: What an ONNX file calls each size, such as "batch", or "". Empty if it names none.
    size_names: tuple[str, ...] = field(default=(), compare=False, repr=False)


class Model:
    """A network and its weights: immutable, and safe to share between sessions and threads.

    Args:
        source: An ONNX or TFLite file's path, or its contents.
        copy: Read files into memory. Otherwise they are mapped, and must not change while the
            model or one of its sessions lives.
        data_folder: The folder that holds external weights; by default the model file's.
        outputs: The tensors to give instead of the model's own outputs: any that `nodes` names.
        memory_limit: The most bytes that the model, its sessions and their results may hold in
            tensors at once. By default the machine's memory, or the cgroup's limit if that is less.
        signature: Which of a TFLite file's `signatures` to load. Inputs and outputs then have its
            names for them. By default it is the first subgraph, with the names of its tensors.
        cache_folder: Keeps packed weights there, for later loads and other processes to map. It may
            be deleted at any time, and one that cannot be written only costs time.

    It pickles as its files' bytes and the last four of these.
    """

    # Pickles name the class by this.
    __module__ = "muntin"

    @dataclass(frozen=True)
    class Node:
        """A node of the file, with the names of the tensors that it reads and computes."""

        name: str
        operation: str
        inputs: tuple[str, ...]
        outputs: tuple[str, ...]

    def __init__(
        self,
        source: ModelSource,
        *,
        copy: bool = False,
        data_folder: str | os.PathLike[str] | None = None,
        outputs: Iterable[str] = (),
        memory_limit: float | None = None,
        signature: str | None = None,
        cache_folder: str | os.PathLike[str] | None = None,
    ) -> None:
        if isinstance(source, bytearray | memoryview):
            source = bytes(source)
        if not isinstance(source, str | os.PathLike | bytes):
            raise TypeError(f"a model comes from a path or bytes, not {type(source).__name__}")
        chosen = [outputs] if isinstance(outputs, str) else list(outputs)
        limit = None if memory_limit is None else int(memory_limit)
        cache = None if cache_folder is None else os.fspath(cache_folder)
        options = chosen, limit, signature or "", cache
        self._adopt(_engine.load(source, bool(copy), data_folder, {}, *options), *options)

    def _adopt(
        self,
        model: _engine.Model,
        chosen: list[str],
        memory_limit: int | None,
        signature: str,
        cache_folder: str | None,
    ) -> None:
        self._model = model
        self._chosen = chosen
        self._memory_limit = memory_limit
        self._signature = signature
        self._cache_folder = cache_folder
        self._inputs = tuple(map(_tensor_spec, model.inputs()))
        self._outputs = tuple(map(_tensor_spec, model.outputs()))

    def __getstate__(self) -> dict[str, Any]:
        return _pickling.versioned(
            contents=self._model.contents(),
            data_files=self._model.data_files(),
            outputs=self._chosen,
            memory_limit=self._memory_limit,
            signature=self._signature,
            cache_folder=self._cache_folder,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = _pickling.checked(state)
        options = (
            state["outputs"],
            state["memory_limit"],
            state.get("signature", ""),
            state.get("cache_folder"),
        )
        model = _engine.load(state["contents"], False, None, state["data_files"], *options)
        self._adopt(model, *options)

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self._inputs

    @functools.cached_property
    def optional_inputs(self) -> tuple[TensorSpec, ...]:
        """An ONNX file's inputs that are initializers too. A run that gets some replaces those."""
        return tuple(map(_tensor_spec, self._model.optional_inputs()))

    @property
    def signatures(self) -> tuple[str, ...]:
        """The keys of a TFLite file's signatures."""
        return self._model.signatures()

    @property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return self._outputs

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Those of the main graph, before any optimisation, each after those that it reads."""
        return tuple(Model.Node(*fields) for fields in self._model.nodes())

    @property
    def metadata(self) -> dict[str, str]:
        """The keys and values that an ONNX file's author put in it."""
        return self._model.metadata()


def _tensor_spec(fields: _engine._Spec) -> TensorSpec:
    name, sizes, size_names, dtype, scales, zero_point, axis = fields
    shape = None if sizes is None else tuple(None if size < 0 else size for size in sizes)
    quantization = None
    if scales:
        quantization = Quantization(scales[0] if axis is None else tuple(scales), zero_point, axis)
    return TensorSpec(name, shape, dtype_named(dtype), quantization, size_names)
