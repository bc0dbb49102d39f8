from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from muntin import _engine

ModelSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview


@dataclass(frozen=True)
class Quantization:
    """How codes stand for real numbers: real = scale × (code − zero_point)."""

    #: One for the whole tensor, or one for each index along `axis`.
    scale: float | tuple[float, ...]
    zero_point: int
    axis: int | None


@dataclass(frozen=True)
class TensorSpec:
    """An input or output of a model."""

    name: str
    #: Holds None for a size that each run chooses, and is None if not even the rank is known.
    shape: tuple[int | None, ...] | None
    dtype: np.dtype[Any]
    quantization: Quantization | None


class Model:
    """A network and its weights: immutable, and safe to share between sessions and threads.

    Args:
        source: An ONNX or TFLite file's path, or its contents.
        copy: Read files into memory. Otherwise they are mapped, and must not change while the
            model or one of its sessions lives.
        data_folder: The folder that holds external weights; by default the model file's.
    """

    def __init__(
        self,
        source: ModelSource,
        *,
        copy: bool = False,
        data_folder: str | os.PathLike[str] | None = None,
    ) -> None:
        if isinstance(source, str | os.PathLike):
            self._model = _engine.load_file(source, copy, data_folder)
        elif isinstance(source, bytes | bytearray | memoryview):
            self._model = _engine.load_bytes(bytes(source), copy, data_folder)
        else:
            raise TypeError(f"a model comes from a path or bytes, not {type(source).__name__}")
        self._inputs = tuple(map(_tensor_spec, self._model.inputs()))
        self._outputs = tuple(map(_tensor_spec, self._model.outputs()))

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return self._outputs


def _tensor_spec(fields: _engine._Spec) -> TensorSpec:
    name, sizes, dtype, scales, zero_point, axis = fields
    shape = None if sizes is None else tuple(None if size < 0 else size for size in sizes)
    quantization = None
    if scales:
        quantization = Quantization(scales[0] if axis is None else tuple(scales), zero_point, axis)
    return TensorSpec(name, shape, np.dtype(dtype), quantization)
