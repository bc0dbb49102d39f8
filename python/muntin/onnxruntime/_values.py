"""`OrtValue` and `IOBinding`, over NumPy arrays."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from muntin._arrays import dtype_named
from muntin.onnxruntime._errors import error_of

if TYPE_CHECKING:
    from muntin.onnxruntime._session import InferenceSession

#: By their numbers in ONNX.
_ELEMENT_TYPES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
    9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 16: "bfloat16",
}  # fmt: skip


def type_name(dtype: np.dtype[Any]) -> str:
    element = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    return f"tensor({element})"


def _dtype(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if element_type not in _ELEMENT_TYPES:
        raise error_of("unsupported", f"Muntin has no tensors of ONNX's type {element_type}")
    return dtype_named(_ELEMENT_TYPES[element_type])


def _check_device(device_type: str) -> None:
    if device_type != "cpu":
        raise error_of("unsupported", f'Muntin\'s values are on the "cpu", not on "{device_type}"')


def _array_at(address: int, shape: Sequence[int], element_type: DTypeLike | int) -> NDArray[Any]:
    dtype = _dtype(element_type)
    if math.prod(shape) == 0:
        return np.empty(shape, dtype)
    if not address:
        raise error_of("invalid_argument", "a buffer's address must not be 0")
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


class OrtValue:
    """A tensor in main memory. It shares that with the array that it was made from."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array

    @staticmethod
    def ortvalue_from_numpy(
        array: NDArray[Any], /, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> OrtValue:
        _check_device(device_type)
        return OrtValue(np.asarray(array, order="C"))

    @staticmethod
    def ortvalue_from_numpy_with_onnx_type(
        array: NDArray[Any], /, onnx_element_type: int
    ) -> OrtValue:
        return OrtValue(np.asarray(array, order="C").view(_dtype(onnx_element_type)))

    @staticmethod
    def ortvalue_from_shape_and_type(
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> OrtValue:
        _check_device(device_type)
        return OrtValue(np.zeros(shape, _dtype(element_type)))

    @staticmethod
    def from_dlpack(tensor: Any, /) -> OrtValue:
        return OrtValue.ortvalue_from_numpy(np.from_dlpack(tensor))

    def __dlpack__(self, **options: Any) -> object:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def numpy(self) -> NDArray[Any]:
        return self._array

    def update_inplace(self, data: NDArray[Any] | OrtValue) -> None:
        array = data.numpy() if isinstance(data, OrtValue) else data
        if (array.dtype, array.shape) != (self._array.dtype, self._array.shape):
            have, got = (f"{each.dtype} {each.shape}" for each in (self._array, array))
            raise error_of("invalid_argument", f"a value of {have} cannot take {got}")
        self._array[...] = array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return type_name(self._array.dtype)

    def element_type(self) -> int:
        return {name: number for number, name in _ELEMENT_TYPES.items()}[self._array.dtype.name]

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return False


class IOBinding:
    """The inputs and outputs of `InferenceSession.run_with_iobinding`.

    Inputs are read where they lie, in each run. Results are copied to the outputs that have memory.
    """

    def __init__(self, session: InferenceSession) -> None:
        self._inputs: dict[str, NDArray[Any]] = {}
        self._outputs: dict[str, OrtValue | None] = {}
        self._results: list[OrtValue] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue.numpy()

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _check_device(device_type)
        self._inputs[name] = _array_at(buffer_ptr, shape, element_type)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        _check_device(device_type)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise ValueError("an output with a buffer needs an element_type and a shape")
        else:
            self._outputs[name] = OrtValue(_array_at(buffer_ptr, shape, element_type))

    def get_outputs(self) -> list[OrtValue]:
        return list(self._results) or [value for value in self._outputs.values() if value]

    def copy_outputs_to_cpu(self) -> list[NDArray[Any]]:
        return [value.numpy().copy() for value in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """There is nothing to wait for."""

    def synchronize_outputs(self) -> None:
        """There is nothing to wait for."""

    def _deliver(self, arrays: Sequence[NDArray[Any]]) -> None:
        self._results = []
        for place, array in zip(self._outputs.values(), arrays, strict=True):
            if place is not None:
                place.update_inplace(array)
            self._results.append(place or OrtValue(array))
