from __future__ import annotations

import importlib
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from muntin._engine import Error


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **options: Any) -> Any: ...


#: What NumPy makes an array of, or a tensor of another library, such as PyTorch.
Input: TypeAlias = ArrayLike | SupportsDLPack


def dtype_named(name: str) -> np.dtype[Any]:
    """NumPy has bfloat16 only through ml_dtypes."""
    if name == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")
        except ImportError as error:
            raise Error("a bfloat16 input or output needs the package ml_dtypes") from error
    return np.dtype(name)


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    """For the dtype of a `TensorSpec`. The engine takes and gives such arrays as uint16."""
    return dtype.kind == "V"


def readable(value: Input, role: str) -> NDArray[Any]:
    """An array over `value`'s memory, or a copy if that is unaligned or in another byte order."""
    array = value if isinstance(value, np.ndarray) else _as_array(value, role)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _as_array(value: Any, role: str) -> NDArray[Any]:
    try:
        return np.from_dlpack(value) if hasattr(value, "__dlpack__") else np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{role} cannot be read as an array in main memory: {error}") from error
