"""The library's public operators, on arrays. Each returns a new array, and casts nothing."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from muntin import _engine
from muntin._arrays import Input, readable
from muntin._engine import Error, Operation
from muntin._model import Quantization

Array: TypeAlias = NDArray[Any]


def gemm(
    a: Input,
    b: Input,
    c: Input | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    activation: str | None = None,
    device: str = "cpu",
    threads: int | None = None,
    precision: str = "f32",
) -> Array:
    """activation(alpha × a @ b + beta × c), in float32 or float16.

    `a` is [..., M, K] and `b` [..., K, N]; a transposed view, such as `w.T`, is read in place.
    Batch axes broadcast, and so does `c`. `activation` is "relu", "relu6", "sigmoid", "tanh",
    "gelu", "gelu_tanh", "swish" or "hard_swish". `device` is "cpu" or "gles". `precision` is as
    for `Session`; "int8" is for two matrices, and a `c` that is a bias.
    """
    (left, transpose_a), (right, transpose_b) = _matrices(a, "a"), _matrices(b, "b")
    addend = None if c is None else _rows(c, "c")
    info = alpha, beta, transpose_a, transpose_b, activation or ""
    if device == "gles":
        return _engine.gles_gemm(left, right, addend, info)
    if device != "cpu":
        raise Error(f'there is no device "{device}"; the devices are: cpu, gles')
    return _engine.gemm(left, right, addend, info, precision, _pool(threads))


def gemm_lowp(
    a: Input,
    b: Input,
    bias: Input | None = None,
    *,
    a_quantization: Quantization | None = None,
    b_quantization: Quantization | None = None,
    output_quantization: Quantization | None = None,
    threads: int | None = None,
) -> Array:
    """(a − its zero point) @ (b − its zero point) + bias, exactly, for uint8 or int8 values.

    `bias` is int32 [N]. An int8 `b` may have a scale for each column. The result is int32, or with
    `output_quantization` quantized values of `a`'s dtype, rounded half to even.
    """
    left, right = _quantized(a, "a", a_quantization), _quantized(b, "b", b_quantization)
    addend = None if bias is None else _rows(bias, "bias")
    output = None if output_quantization is None else _fields(output_quantization)
    return _engine.gemm_lowp(left, right, addend, output, _pool(threads))


def softmax(x: Input, axis: int = -1, *, beta: float = 1.0, threads: int | None = None) -> Array:
    """exp(beta × x) over its sum along `axis`, in float32 or float16."""
    return _engine.softmax(_lines(x, axis), beta, _pool(threads)).swapaxes(axis, -1)


def log_softmax(
    x: Input, axis: int = -1, *, beta: float = 1.0, threads: int | None = None
) -> Array:
    """The logarithm of `softmax`."""
    return _engine.log_softmax(_lines(x, axis), beta, _pool(threads)).swapaxes(axis, -1)


def add(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """a + b."""
    return _arithmetic(Operation.Add, a, b, threads)


def subtract(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """a − b."""
    return _arithmetic(Operation.Sub, a, b, threads)


def multiply(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """a × b."""
    return _arithmetic(Operation.Mul, a, b, threads)


def divide(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """a / b. For integers it truncates, and a zero divisor gives 0."""
    return _arithmetic(Operation.Div, a, b, threads)


def minimum(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """The lesser of a and b; NaN if either is one."""
    return _arithmetic(Operation.Min, a, b, threads)


def maximum(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """The greater of a and b; NaN if either is one."""
    return _arithmetic(Operation.Max, a, b, threads)


def squared_difference(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """(a − b)²."""
    return _arithmetic(Operation.SquaredDiff, a, b, threads)


def power(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """a to the power b, for floats."""
    return _arithmetic(Operation.Power, a, b, threads)


def prelu(a: Input, b: Input, *, threads: int | None = None) -> Array:
    """a × b where a is negative, and a elsewhere."""
    return _arithmetic(Operation.Prelu, a, b, threads)


def _arithmetic(operation: Operation, a: Input, b: Input, threads: int | None) -> Array:
    left, right = _rows(a, "a"), _rows(b, "b")
    # As in NumPy, a Python number takes the other operand's dtype if it is of that kind.
    if isinstance(b, int | float):
        right = np.asarray(b, np.result_type(left, b))
    elif isinstance(a, int | float):
        left = np.asarray(a, np.result_type(right, a))
    return _engine.arithmetic(operation, left, right, _pool(threads))


@cache
def _pool(threads: int | None) -> _engine.ThreadPool:
    return _engine.ThreadPool(threads or 0)


def _numbers(value: Input, role: str) -> Array:
    array = readable(value, role)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise Error(f"{role} is {array.dtype.name}, which no operator takes")
    return array


def _has_rows(array: Array) -> bool:
    """Whether the kernels can read it in place: its rows are contiguous, and apart in order."""
    if array.flags.c_contiguous:
        return True
    is_ascending = all(stride > 0 for stride in array.strides)
    return is_ascending and array.strides[-1] == array.itemsize


def _rows(value: Input, role: str) -> Array:
    array = _numbers(value, role)
    return array if _has_rows(array) else np.ascontiguousarray(array)


def _matrices(value: Input, role: str) -> tuple[Array, bool]:
    """An array of rows, and whether those are the columns of `value`."""
    array = _numbers(value, role)
    if array.ndim >= 2 and not _has_rows(array) and _has_rows(array.swapaxes(-1, -2)):
        return array.swapaxes(-1, -2), True
    return _rows(array, role), False


def _lines(value: Input, axis: int) -> Array:
    """With `axis` and the last one swapped."""
    array = _numbers(value, "x")
    if not -array.ndim <= axis < array.ndim:
        raise Error(f"x has the shape {array.shape}, and so no axis {axis}")
    return _rows(array.swapaxes(axis, -1), "x")


def _fields(quantization: Quantization) -> _engine._Quantization:
    scales = np.atleast_1d(quantization.scale).tolist()
    if quantization.axis is None and len(scales) != 1:
        raise Error(f"a quantization with {len(scales)} scales needs an axis")
    if quantization.axis is not None and quantization.zero_point != 0:
        raise Error("a quantization along an axis has no zero point")
    return scales, quantization.zero_point, quantization.axis


def _quantized(value: Input, role: str, quantization: Quantization | None) -> _engine._Quantized:
    quantization = quantization or Quantization(1.0)
    array = _rows(value, role)
    dtypes = ["uint8", "int8"] if quantization.axis is None else ["int8"]
    if array.dtype.name not in dtypes:
        raise Error(f"{role} must be {' or '.join(dtypes)}, but it is {array.dtype.name}")
    return array, _fields(quantization)
