"""The public operators on arrays."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import muntin
from engines import ENGINES, ROUNDING, assert_within
from graphs import noise
from muntin import Quantization

DEVICES = ["cpu", "gles"] if "gles" in ENGINES else ["cpu"]
LAYOUTS = {
    "rows": lambda x: x,
    "columns": lambda x: np.ascontiguousarray(x.swapaxes(-1, -2)).swapaxes(-1, -2),
    "gaps": lambda x: np.concatenate([x, x], axis=-1)[..., : x.shape[-1]],
    "steps": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
}


def whole_numbers(*shape, dtype=np.float32, low=-8, high=8):
    """Their sums and products are exact."""
    return np.floor(noise(*shape, low=low, high=high)).astype(dtype)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_gemm_is_the_product_with_its_epilogue(dtype, layout, device):
    a, b, c = (whole_numbers(*shape, dtype=dtype) for shape in [(2, 5, 7), (7, 9), (9,)])
    arrange = LAYOUTS[layout]
    found = muntin.gemm(
        arrange(a), arrange(b), c, alpha=0.5, beta=2, activation="relu", device=device
    )
    assert_within(found, (0.5 * a @ b + 2 * c).clip(0))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("relu6", lambda x: x.clip(0, 6)),
        ("sigmoid", lambda x: 1 / (1 + np.exp(-x))),
        ("tanh", np.tanh),
        ("swish", lambda x: x / (1 + np.exp(-x))),
        ("hard_swish", lambda x: x * (x / 6 + 0.5).clip(0, 1)),
        ("gelu", lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5))),
        ("gelu_tanh", lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))),
    ],
)
def test_each_activation_is_the_one_of_that_name(name, function):
    x = noise(50, 1, low=-7, high=7)
    found = muntin.gemm(x, np.ones((1, 1), np.float32), activation=name)
    assert_within(found, function(x.astype(np.float64)).astype(np.float32), 7 * 8 * ROUNDING)


def test_gemm_lowp_is_exact_where_pairs_would_saturate():
    found = muntin.gemm_lowp(np.full((4, 64), 255, np.uint8), np.full((64, 16), 127, np.int8))
    assert_within(found, np.full((4, 16), 2072640, np.int32))


def test_gemm_lowp_requantizes_each_column():
    a, b = whole_numbers(5, 7, dtype=np.uint8, low=0, high=20), whole_numbers(7, 3, dtype=np.int8)
    bias, scales = np.int32([100, 0, -100]), (0.5, 0.25, 0.125)
    found = muntin.gemm_lowp(
        a,
        b,
        bias,
        a_quantization=Quantization(2, 10),
        b_quantization=Quantization(scales, axis=1),
        output_quantization=Quantization(4, 128),
    )
    sums = (a.astype(int) - 10) @ b + bias
    assert_within(found, (np.rint(sums * scales / 2) + 128).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("axis", [-1, 0, 1])
def test_softmax_works_along_any_axis(axis):
    x = noise(3, 20, 7)
    shifted = 2 * (x - x.max(axis, keepdims=True)).astype(np.float64)
    logarithms = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    # A rounding for each of 20 terms, and as many for the exponentials.
    bound = 40 * ROUNDING
    assert_within(muntin.softmax(x, axis, beta=2), np.exp(logarithms).astype(np.float32), bound)
    assert_within(muntin.log_softmax(x, axis, beta=2), logarithms.astype(np.float32), bound)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32, np.int16])
@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (muntin.add, np.add),
        (muntin.subtract, np.subtract),
        (muntin.multiply, np.multiply),
        (muntin.divide, np.divide),
        (muntin.minimum, np.minimum),
        (muntin.maximum, np.maximum),
        (muntin.squared_difference, lambda a, b: (a - b) ** 2),
        (muntin.prelu, lambda a, b: np.where(a < 0, a * b, a)),
    ],
)
def test_arithmetic_broadcasts(ours, numpys, dtype, layout):
    a, b = whole_numbers(3, 1, 19, dtype=dtype), np.array([[1], [2], [-4]], dtype)
    assert_within(ours(LAYOUTS[layout](a), b), numpys(a, b).astype(dtype))


def test_a_python_number_takes_the_other_operands_dtype():
    assert_within(muntin.power(np.float32([2, 4]), 3), np.float32([8, 64]), 64 * 8 * ROUNDING)
    assert_array_equal(muntin.subtract(1, np.int16([3])), np.int16([-2]), strict=True)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: muntin.gemm(noise(2, 3), noise(4, 2)), "K is 3 in a, but 4 in b"),
        (lambda: muntin.gemm(np.eye(2), np.eye(2)), "F64"),
        (lambda: muntin.gemm(noise(2, 2), noise(2, 2), activation="step"), "are: relu, relu6"),
        (lambda: muntin.gemm(noise(2, 2), noise(2, 2), device="tpu"), 'no device "tpu"'),
        (lambda: muntin.gemm_lowp(noise(2, 2), noise(2, 2)), "uint8 or int8, but it is float32"),
        (lambda: muntin.softmax(noise(2, 2), axis=2), "no axis 2"),
        (lambda: muntin.softmax(np.array(["a"])), "which no operator takes"),
        (lambda: muntin.add(np.int32([1]), 0.5), "F64"),
    ],
)
def test_a_wrong_call_names_the_cause(action, message):
    with pytest.raises(muntin.Error, match=message):
        action()
