"""Truth values, bits, remainders and the functions that are no activations."""

import numpy as np
import pytest

from cases import case, check, known, table
from engines import assert_gives
from graphs import INTEGER_DTYPES, floats, noise, single

NAN, INF = np.nan, np.inf
A, B = noise(2, 1, 5) > 0, noise(3, 1) > 0


def limits(dtype):
    info = np.iinfo(dtype)
    return np.array([info.min, info.min + 1, 0, 1, 6, info.max], dtype)


@table(
    *(case(gate, A, B, at=7) for gate in ("And", "Or", "Xor")),
    case("And", A[:0], B, at=7),
    case("Not", A, at=7),
    case("Not", np.True_, at=7),
    *(
        case("BitwiseNot", limits(dtype), at=18, oracle=known(~limits(dtype)))
        for dtype in INTEGER_DTYPES
    ),
    case(
        "BitShift",
        np.uint8([129] * 4),
        np.uint8([1, 7, 8, 255]),
        direction="LEFT",
        at=11,
        oracle=known(np.uint8([2, 128, 0, 0])),
    ),
    case(
        "BitShift",
        np.uint64([2**63] * 3),
        np.uint64([63, 64, 2**40]),
        direction="RIGHT",
        at=11,
        oracle=known(np.uint64([1, 0, 0])),
    ),
    case("IsNaN", floats(NAN, INF, 0), at=13),
    case("IsInf", floats(NAN, INF, -INF), detect_negative=0, detect_positive=0, at=10),
    case("Sign", floats(NAN, -INF, 0, 3), at=13, oracle=known(floats(NAN, -1, 0, 1))),
    *(
        case("Sign", limits(dtype), at=13, oracle=known(np.sign(limits(dtype))))
        for dtype in INTEGER_DTYPES
    ),
    case("Shrink", np.int32([-3, -1, 1, 2, 5]), lambd=1.5, bias=0.5, at=9),
    case("Hardmax", noise(2, 3, 4), axis=1),
    case("Hardmax", noise(0, 3), at=13),
)
def test_exact_functions_are_right(row):
    check(row)


def test_any_byte_but_zero_is_true():
    odd, even = np.uint8([1, 0, 255]).view(bool), np.uint8([2, 4, 0]).view(bool)
    assert_gives(*single("And", [odd, even]), [True, False, False])
    assert_gives(*single("Not", [even]), [False, False, True])


@pytest.mark.parametrize("dtype", INTEGER_DTYPES, ids=str)
@pytest.mark.parametrize(("fmod", "function"), [(0, np.mod), (1, np.fmod)])
def test_a_remainder_is_numpys_for_every_sign_and_for_zero(dtype, fmod, function):
    a = limits(dtype)[:, None]
    b = np.concatenate([limits(dtype), np.array([-1, -4]).astype(dtype)])
    with np.errstate(all="ignore"):
        assert_gives(*single("Mod", [a, b], fmod=fmod), function(a, b))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_sine_is_right_for_large_angles(dtype):
    x = noise(100, low=-5000, high=5000, dtype=dtype)
    # The result is at most 1, and the C library is within one unit in the last place.
    bound = float(np.finfo(dtype).eps)
    assert_gives(*single("Sin", [x]), np.sin(x.astype(np.float64)).astype(dtype), bound=bound)
