import math

import numpy as np
import pytest

from cases import case, check, check_sums, known, table
from engines import ROUNDING
from graphs import floats, ints, noise

X = noise(2, 17, 3, 5)
AXES = [[0], [1], [3], [2, 3], [3, 1], [0, 2], [1, 2, 3], [0, 1, 2, 3]]


def in_both_forms(operator, x, axes, since=7, **options):
    """The axes were an attribute, and then became an input."""
    change = 13 if operator == "ReduceSum" else 18
    yield case(operator, x, axes=axes, since=since, until=change - 1, **options)
    yield case(operator, x, ints(*axes), since=change, **options)


def reductions(operator, x=X):
    for axes in AXES:
        yield from in_both_forms(operator, x, axes, keepdims=len(axes) % 2)
    yield from in_both_forms(operator, x, [-1, -2], since=11)
    yield from in_both_forms(operator, x[:1, :, :1, :1], [2, 3], keepdims=0)
    yield from in_both_forms(operator, x.reshape(3, -1), [1])
    yield case(operator, x)
    yield case(operator, x, keepdims=0)
    yield case(operator, x[0, 0, 0, 0])
    yield case(operator, x, ints(), since=18)
    yield case(operator, x, ints(), noop_with_empty_axes=1, since=18)
    yield case(operator, x, noop_with_empty_axes=1, since=18)


def terms(row):
    return row.operands[0].size // row.expected()[0].size


@table(*reductions("ReduceSum"), *reductions("ReduceMean"))
def test_sums_and_means_are_right(row):
    check_sums(row, terms(row))


@table(*reductions("ReduceProd", np.copysign(np.exp(X / 4), noise(*X.shape, seed=1))))
def test_matmuls_are_right(row):
    check(row, bound=2 * terms(row) * ROUNDING * np.abs(row.expected()[0]))


@table(*reductions("ReduceMax", X - 2), *reductions("ReduceMin", X + 2))
def test_extremes_are_exact(row):
    check(row)


@table(
    *(
        case(name, noise(3, 5, low=-9, high=9, dtype=dtype), ints(1), since=18)
        for name in ("ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin")
        for dtype in (np.int32, np.int64)
    ),
    case("ReduceSum", ints(2**60, 1, 2), keepdims=0, oracle=known(np.int64(2**60 + 3))),
    case("ReduceMax", ints(2**60, 2**60 + 1), keepdims=0, oracle=known(np.int64(2**60 + 1))),
)
def test_integer_reductions_are_exact(row):
    check(row)


@table(
    *(
        case(name, noise(2, 0), ints(1), keepdims=0, since=18, oracle=known(floats(value, value)))
        for name, value in [
            ("ReduceSum", 0),
            ("ReduceProd", 1),
            ("ReduceMax", -math.inf),
            ("ReduceMin", math.inf),
        ]
    ),
    case("ReduceMean", noise(0, 3), ints(1), since=18, oracle=known(noise(0, 1))),
)
def test_reducing_nothing_gives_the_identity(row):
    check(row)


@table(
    case("ReduceSum", np.ones(5000, np.float16), oracle=known(np.float16([5000]))),
    case("ReduceMean", np.full(512, 300, np.float16), oracle=known(np.float16([300]))),
)
def test_float16_is_summed_in_higher_precision(row):
    check(row)


TIED = np.floor(2 * X)


def arg_extremes(operator):
    yield case(operator, X)
    for axis in range(4):
        yield case(operator, TIED, axis=axis, keepdims=axis % 2)
    yield case(operator, TIED, axis=-3, since=11)
    yield case(operator, TIED, axis=1, select_last_index=1, since=12)
    yield case(operator, TIED.astype(np.int32), axis=3)
    yield case(operator, noise(1001), keepdims=0)
    yield case(operator, floats(-np.inf, -np.inf))


@table(*arg_extremes("ArgMax"), *arg_extremes("ArgMin"))
def test_arg_extremes_break_ties_as_asked(row):
    check(row)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int8])
@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("size", [1, 7, 16, 21, 150])
def test_arg_extremes_find_the_first_of_equals_in_lines_of_any_length(dtype, axis, size):
    x = np.random.default_rng(size).integers(-20, 20, (3, 9, size)).astype(dtype).swapaxes(2, axis)
    for name, find in (("ArgMax", np.argmax), ("ArgMin", np.argmin)):
        check(case(name, x.copy(), axis=axis, oracle=known(find(x, axis, keepdims=True))))


def test_arg_max_passes_over_nan_unless_it_comes_first():
    x = floats([1, np.nan, 3, 2], [np.nan, 1, 3, 2])
    check(case("ArgMax", x, axis=1, oracle=known(ints([2], [0]))))


@table(
    *in_both_forms("ReduceL1", floats([3, -4], [-5, 12]), [-1], since=11),
    *in_both_forms("ReduceL2", floats([3, -4], [-5, 12]), [1], keepdims=0),
    *in_both_forms("ReduceSumSquare", ints([3, -4], [-5, 12]), [0]),
    case("ReduceL2", np.float16([300, 400]), at=18, oracle=known(np.float16([500]))),
    case("ReduceL2", np.int32([300_000, 400_000]), at=18, oracle=known(np.int32([500_000]))),
    case("ReduceL1", floats(-2, 3), noop_with_empty_axes=1, at=18, oracle=known(floats(2, 3))),
)
def test_norms_are_right_where_their_squares_overflow(row):
    check(row, bound=4 * ROUNDING * np.abs(row.expected()[0].astype(np.float64)))


def test_a_log_sum_of_exponentials_survives_large_and_infinite_terms():
    x = floats([1000, 1000], [-1000, -np.inf], [-np.inf, -np.inf], [np.inf, 0])
    expected = floats(1000 + math.log(2), -1000, -np.inf, np.inf)
    check(case("ReduceLogSumExp", x, ints(1), keepdims=0, at=18), 2000 * ROUNDING, [expected])
