import numpy as np

from cases import case, check, check_sums, known, table
from engines import ROUNDING
from graphs import INTEGER_DTYPES, floats, ints, noise

BROADCASTS = [
    ((37,), (37,)),
    ((), ()),
    ((3, 19), ()),
    ((1,), (3, 19)),
    ((3, 19), (19,)),
    ((3, 1), (1, 19)),
    ((2, 17, 3, 5), (2, 17, 3, 5)),
    ((2, 17, 3, 5), (17, 1, 1)),
    ((2, 17, 1, 1), (2, 17, 3, 5)),
    ((1, 5, 5, 5), (5,)),
    ((2, 1, 3, 1, 5), (4, 1, 2, 1)),
    ((3,), (1, 1, 1, 3)),
    ((0, 3), (1, 3)),
]


def small(*shape, seed=0, dtype=np.float32):
    """Few distinct values, so that many are equal."""
    return np.floor(noise(*shape, seed=seed, low=-2, high=3)).astype(dtype)


@table(
    *(
        case(name, noise(*left), noise(*right, seed=1), since=8 if name in ("Min", "Max") else 7)
        for name in ("Add", "Sub", "Mul", "Div", "Min", "Max")
        for left, right in BROADCASTS
    ),
    *(
        case(name, noise(3, 19, dtype=np.float64), noise(19, seed=1, dtype=np.float64))
        for name in ("Add", "Sub", "Mul", "Div")
    ),
    case("Div", floats(1, -1, 0, np.inf), floats(0, 0, 0, np.inf)),
)
def test_float_arithmetic_is_correctly_rounded(row):
    check(row)


def like_numpy(operator, function, dtype):
    left, right = (noise(*shape, low=1, high=127, dtype=dtype) for shape in [(3, 7), (7,)])
    return case(operator, left, right, at=14, oracle=known(function(left, right)))


@table(
    *(
        like_numpy(name, function, dtype)
        for dtype in [*INTEGER_DTYPES, np.float16]
        for name, function in [
            ("Add", np.add),
            ("Sub", np.subtract),
            ("Mul", np.multiply),
            ("Min", np.minimum),
            ("Max", np.maximum),
        ]
    ),
    case("Add", ints(2**60 + 1, -(2**60) - 1), ints(2)),
    case("Div", ints(7, -7, 7, -7, 2**60 + 3), ints(2, 2, -2, -2, 1)),
    case("Div", np.int32([7, -7]), np.int32([2])),
)
def test_other_types_wrap_truncate_and_keep_every_digit(row):
    check(row)


@table(
    *(
        case(name, floats(np.nan, 1), floats(1, np.nan), oracle=known(floats(np.nan, np.nan)))
        for name in ("Min", "Max")
    ),
    *(case(name, noise(3, 5)) for name in ("Min", "Max")),
    *(case(name, noise(3, 5), noise(5), noise(2, 1, 1), since=8) for name in ("Min", "Max")),
)
def test_min_and_max_take_any_count_of_operands_and_keep_nans(row):
    check(row)


@table(
    *(
        case(name, *(noise(*shape, seed=seed) for seed, shape in enumerate(shapes)), since=since)
        for name in ("Sum", "Mean")
        for shapes, since in [
            ([(3, 19)], 7),
            ([(3, 19)] * 2, 7),
            ([(1, 5, 3, 3)] * 5, 7),
            ([(3, 1), (19,), (2, 1, 1)], 8),
        ]
    )
)
def test_sum_and_mean_take_any_count_of_operands(row):
    check_sums(row, terms=len(row.operands))


@table(
    case("Pow", noise(3, 19, low=0.1, high=9), noise(19, low=-3, high=3)),
    case("Pow", np.float32(2), noise(19, low=-3, high=3)),
    *(case("Pow", noise(37, low=-4, high=4), np.float32(power)) for power in (0, 1, 2, 3, -1, 0.5)),
    case("Pow", floats(0, 0, 0, -2, -2, 1), floats(0, 2, -1, 3, 0.5, np.inf)),
    case("Pow", noise(19, low=-4, high=4), ints(3), since=12),
)
def test_pow_is_close_to_float64(row):
    base, exponent = (operand.astype(np.float64) for operand in row.operands)
    with np.errstate(all="ignore"):
        y = base**exponent
        # As exp(exponent · log(base)): exp magnifies its argument's error by that argument.
        magnification = 1 + np.nan_to_num(np.abs(np.log(np.abs(y))), posinf=0)
    check(row, 8 * ROUNDING * magnification * np.abs(y), [y.astype(np.float32)])


@table(
    case("Pow", ints(2, -3, 7, 0), ints(10, 3, 0, 2), since=12),
    case("Pow", np.int32([2, -3, 9]), floats(10, 3, 0.5), since=12),
)
def test_integer_pow_is_exact(row):
    check(row)


COMPARISONS = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]


@table(
    *(
        case(name, left, right, since=11)
        for name in COMPARISONS
        for left, right in [
            (small(2, 5, 3, 3), small(5, 1, 1, seed=1)),
            (small(3, 1, dtype=np.int32), small(19, seed=1, dtype=np.int32)),
            (ints(2**60, 2**60 + 1, 2**60 + 2), np.int64(2**60 + 1)),
            (floats(np.nan, 1, np.nan, 0, np.inf), floats(1, np.nan, np.nan, -0.0, np.inf)),
        ]
    ),
    case("Equal", small(19, dtype=np.int64), small(19, seed=1, dtype=np.int64), until=10),
    case("Equal", noise(19) > 0, noise(19, seed=1) > 0),
    *(case(name, small(19), small(19, seed=1), until=10) for name in ("Less", "Greater")),
)
def test_comparisons_are_exact(row):
    check(row)


@table(
    case("Where", noise(3, 19) > 0, noise(3, 19, seed=1), noise(3, 19, seed=2)),
    case("Where", noise(3, 1) > 0, noise(19), noise(2, 1, 1)),
    case("Where", noise(1, 5, 3, 3) > 0, noise(1, 5, 3, 3, seed=1), np.float32(-np.inf)),
    case("Where", np.True_, noise(5), floats(np.nan)),
    case("Where", noise(3) > 0, ints(2**60 + 1, 2, 3), ints(-1)),
)
def test_where_broadcasts_all_three_operands(row):
    check(row)
