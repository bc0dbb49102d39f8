"""Operators that give shapes, change shapes or types, or make tensors. All are exact."""

import itertools

import numpy as np

from cases import case, check, known, table
from graphs import DTYPES, element_type, floats, ints, noise

X = noise(2, 3, 4, 5)
THIN = noise(1, 3, 1, 5)


@table(
    *(
        case("Reshape", X, ints(*shape))
        for shape in [(6, 20), (-1,), (0, -1), (0, 0, 2, -1), (2, 3, 4, 5), (1, 2, 1, 60, 1)]
    ),
    case("Reshape", noise(1, 1), ints()),
    case("Reshape", noise(), ints(1, -1)),
    case("Reshape", noise(0, 6), ints(0, 2, 3)),
    case("Reshape", noise(3, 0), ints(0, 5), allowzero=1, since=14),
    case("Flatten", X),
    *(case("Flatten", X, axis=axis) for axis in (0, 2, 4)),
    case("Flatten", X, axis=-1, since=11),
    case("Flatten", noise(0, 3, 2)),
)
def test_reshape_and_flatten(row):
    check(row)


@table(
    case("Squeeze", THIN),
    case("Squeeze", noise(1, 1)),
    case("Squeeze", THIN, axes=[2], until=12),
    case("Squeeze", THIN, axes=[-2, 0], since=11, until=12),
    case("Squeeze", THIN, ints(2), since=13),
    case("Squeeze", THIN, ints(-2, 0), since=13),
    case("Unsqueeze", X, axes=[0, 3], until=12),
    case("Unsqueeze", np.int64(7), axes=[0], until=12),
    case("Unsqueeze", X, axes=[-1, 1], since=11, until=12),
    case("Unsqueeze", X, ints(3, 0), since=13),
    case("Unsqueeze", X, ints(-1, -6), since=13),
)
def test_squeeze_and_unsqueeze(row):
    check(row)


@table(
    *(case(name, x) for name in ("Shape", "Size") for x in (X, noise(), noise(2, 0))),
    *(
        case("Shape", X, since=15, **bounds)
        for bounds in [
            {"start": 1},
            {"end": -1},
            {"start": -3, "end": 3},
            {"start": -9, "end": 9},
            {"start": 3, "end": 1},
        ]
    ),
)
def test_shape_and_size(row):
    check(row)


def cast(x, dtype, **options):
    return case("Cast", x, to=element_type(dtype), **options)


@table(
    *(
        cast(floats(0, 0.5, 1, 1.75, 2.5, 99.9, 127).astype(source), target, at=13)
        for source, target in itertools.product(DTYPES, DTYPES)
    ),
    cast(floats(-0.5, -1.9, -2.5, 2.5), np.int32),
    cast(floats(0, -0.0, 1e-30, np.nan, -np.inf), np.bool_),
    cast(floats(65504, 65519, 65520, 2049, 2051, 1e-7, 1e-9, np.nan), np.float16),
    cast(np.float16([6e-8, 65504, np.inf, np.nan]), np.float32),
    cast(ints(2**24 + 1, -(2**60)), np.float32),
    cast(ints(200, -1, 2**32 + 5), np.int8),
    cast(ints(2**60 + 1), np.uint64),
    cast(X, np.float16, saturate=1, since=19),
    case("CastLike", 9 * X, ints(0)),
    case("CastLike", ints(1, -2), noise(3, 3)),
    case("CastLike", X, floats()),
)
def test_cast(row):
    check(row)


@table(
    case("Constant", value=X),
    case("Constant", value=np.array(2**60 + 1), since=9),
    case("Constant", value=np.array([True, False]), since=9),
    case("Constant", value=floats()),
    case("Constant", value_float=1.5, since=12),
    case("Constant", value_floats=[1.5, -2.0], since=12),
    case("Constant", value_int=-7, since=12),
    case("Constant", value_ints=[3, -(2**60) - 1], since=12),
    case("ConstantOfShape", ints(2, 3)),
    case("ConstantOfShape", ints(2, 19), value=floats(-1.5)),
    case("ConstantOfShape", ints(), value=ints(2**60 + 1)),
    case("ConstantOfShape", ints(2, 0), value=np.int32([1])),
    case("ConstantOfShape", ints(5), value=np.array([True])),
)
def test_constants(row):
    check(row)


@table(
    *(
        case("Range", *bounds, oracle=known(np.arange(*bounds, dtype=bounds.dtype)))
        for bounds in [
            ints(0, 5, 1),
            ints(10, 3, -3),
            ints(3, 3, 1),
            ints(5, 0, 1),
            ints(2**60, 2**60 + 5, 2),
            np.int32([-4, 7, 5]),
            floats(1, 3.1, 0.25),
            floats(1, -1, -0.5),
        ]
    )
)
def test_range(row):
    check(row)


@table(
    case("Identity", X),
    case("Identity", ints(2**60 + 1)),
    case("Dropout", X),
    case("Dropout", X, ratio=0.3, until=11),
    case("Dropout", X, np.float32(0.3), seed=1, since=12),
    case("Dropout", X, outputs=2, since=12),
)
def test_identity_and_dropout_change_nothing(row):
    check(row)
