"""Operators that copy elements. All are exact."""

import itertools

import numpy as np

from cases import case, check, known, table
from graphs import floats, ints, noise
from oracles import onnx_reference

X = noise(2, 5, 4, 7)
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1

#: One tensor for each size of element.
TYPED = [
    noise(3, 4, 5, low=0, high=99, dtype=it) for it in (np.uint8, np.float16, np.int32, np.int64)
]


def pad(x, pads, value=None, **options):
    attribute = {} if value is None else {"value": value}
    yield case("Pad", x, pads=pads, until=10, **attribute, **options)
    operand = [] if value is None else [np.float32(value)]
    yield case("Pad", x, ints(*pads), *operand, since=11, **options)


def pad_by_more_than_the_size(mode):
    padded = np.pad(X, [(0, 0), (0, 0), (9, 1), (0, 15)], mode)
    return case("Pad", X, ints(0, 0, 9, 0, 0, 0, 1, 15), mode=mode, since=19, oracle=known(padded))


@table(
    *(
        row
        for mode in ("constant", "reflect", "edge")
        for pads in [
            [0, 0, 1, 2, 0, 0, 3, 1],
            [1, 2, 0, 0, 1, 3, 0, 0],
            [0, 0, -1, 2, 0, -2, 1, -3],
        ]
        for row in pad(X, pads, mode=mode)
    ),
    *pad(X, [0] * 8),
    *pad(X, [0, 1, 0, 2, 0, 0, 1, 0], value=-1.5),
    *pad(X, [0, -1, -1, 0, -1, 0, -1, -2]),
    *pad(noise(3), [5, 7], mode="edge"),
    *pad(noise(0, 3), [1, 0, 1, 0], value=2.0),
    case("Pad", X, ints(0, 1, 2, 3, 0, 2, 1, 0), mode="wrap", since=19),
    pad_by_more_than_the_size("wrap"),
    pad_by_more_than_the_size("reflect"),
    case("Pad", X, ints(1, 2, 3, 0), None, ints(-1, 1), since=18),
    case("Pad", X, ints(1, 2), np.float32(3), np.int32([2]), since=18, oracle=onnx_reference),
    case("Pad", ints(1, 2), ints(1, 1), np.int64(2**60 + 1), since=11),
)
def test_pad(row):
    check(row)


@table(
    *(case("Concat", X, X[::-1] + 1, X + 2, axis=axis) for axis in range(4)),
    case("Concat", *(noise(2, channels, 3, 3) for channels in (1, 17, 8, 3)), axis=1),
    case("Concat", noise(3, 2), noise(3, 5), axis=-1, since=11),
    case("Concat", X, axis=1),
    case("Concat", noise(2, 0, 3), noise(2, 4, 3), noise(2, 0, 3), axis=1),
    case("Concat", *(noise(2, 1, seed=seed) for seed in range(19)), axis=1),
    *(case("Concat", x, x[:, :1], axis=1, at=7) for x in TYPED),
)
def test_concat(row):
    check(row)


@table(
    case("Split", X, outputs=2, until=17),
    case("Split", X, outputs=4, axis=2, until=17),
    case("Split", X, outputs=3, axis=1, split=[1, 3, 1], until=12),
    case("Split", X, outputs=2, axis=-1, split=[2, 5], since=11, until=12),
    case("Split", X, ints(1, 3, 1), outputs=3, axis=1, since=13),
    case("Split", X, ints(0, 7, 0), outputs=3, axis=-1, since=13),
    case("Split", X, ints(2), since=13),
    case("Split", X, outputs=2, axis=2, num_outputs=2, since=18),
    case("Split", X, outputs=3, axis=3, num_outputs=3, since=18),
    *(case("Split", x, outputs=2, axis=1, at=7) for x in TYPED),
)
def test_split(row):
    check(row)


@table(
    case("Slice", X, starts=[1, 1], ends=[2, 4], until=9),
    case("Slice", X, starts=[-3, 1], ends=[INT64_MAX, -1], axes=[3, 1], until=9),
    *(
        case("Slice", X, *(ints(*operand) for operand in operands), since=since)
        for since, *operands in [
            (10, [1, 1], [2, 4]),
            (10, [1], [4], [1]),
            (10, [-99, 2], [99, -1], [2, 3]),
            (10, [0, 1], [INT64_MAX, INT64_MAX], [2, 3], [2, 2]),
            (10, [-1, 5], [INT64_MIN, 0], [1, 3], [-1, -2]),
            (10, [99], [-99], [3], [-3]),
            (10, [3], [1], [1]),
            (10, [1], [3], [1], [-1]),
            (10, [99], [100], [2]),
            (11, [1, 0], [3, 2], [-1, -3]),
        ]
    ),
    case("Slice", X, np.int32([1]), np.int32([2**31 - 1]), np.int32([3]), since=10),
    case("Slice", X, ints(0, 4), ints(2, 0), None, ints(1, -2), since=10),
    *(
        case("Slice", floats(0, 1, 2, 3, 4), *map(ints, bounds), since=10, oracle=known(expected))
        for bounds, expected in [
            ((-1, INT64_MIN, 0, -2), floats(4, 2, 0)),
            ((1, INT64_MAX, 0, INT64_MAX), floats(1)),
            ((3, INT64_MIN, 0, INT64_MIN), floats(3)),
        ]
    ),
    *(case("Slice", x, starts=[1], ends=[4], axes=[2], at=7) for x in TYPED),
)
def test_slice(row):
    check(row)


@table(
    *(case("Transpose", X, perm=order, at=7) for order in itertools.permutations(range(4))),
    case("Transpose", X),
    case("Transpose", noise(37, 43)),
    case("Transpose", noise(1, 19, 9, 11), perm=[0, 2, 3, 1]),
    case("Transpose", noise(2, 1, 3, 2, 4, 3), perm=[4, 0, 5, 1, 2, 3]),
    case("Transpose", noise(5)),
    case("Transpose", noise(2, 0, 3)),
    *(case("Transpose", x, perm=[2, 0, 1], at=7) for x in [*TYPED, noise(3, 4, 5) > 0]),
)
def test_transpose(row):
    check(row)


@table(
    *(case("Gather", X, ints(1, 0, 1), axis=axis) for axis in range(4)),
    case("Gather", X, np.int64(1)),
    case("Gather", X, np.int32([[4, 0, 2], [1, 1, 3]]), axis=1),
    case("Gather", X, ints(-1, -7), axis=-1, since=11),
    case("Gather", X, ints(), axis=1),
    case("Gather", ints(5, 6, 7), np.int64(2)),
    *(case("Gather", x, ints(3, 0), axis=2, at=7) for x in TYPED),
)
def test_gather(row):
    check(row)


@table(
    case("Expand", noise(3, 1), ints(2, 3, 5)),
    case("Expand", noise(1, 17, 1, 1), ints(2, 1, 3, 5)),
    case("Expand", noise(2, 3, 4), ints(1)),
    case("Expand", noise(), ints(2, 3)),
    case("Expand", noise(3), ints()),
    case("Expand", noise(1, 3), ints(0, 3)),
    case("Tile", X, ints(1, 2, 1, 3)),
    case("Tile", X, ints(2, 2, 2, 2)),
    case("Tile", X, ints(1, 1, 1, 1)),
    case("Tile", noise(2, 1, 3, 2, 2), ints(2, 3, 2, 2, 2)),
    case("Tile", noise(2, 3), ints(0, 2)),
    case("Tile", ints(1, 2), ints(3)),
)
def test_expand_and_tile(row):
    check(row)


def rearrangements(block):
    deep = noise(2, 3 * block**2, 4, 5)
    yield case("DepthToSpace", deep, blocksize=block)
    yield case("DepthToSpace", deep, blocksize=block, mode="DCR", since=11)
    yield case("DepthToSpace", deep, blocksize=block, mode="CRD", since=11)
    yield case("SpaceToDepth", noise(2, 3, 4 * block, 5 * block), blocksize=block)


@table(*rearrangements(1), *rearrangements(2), *rearrangements(3))
def test_depth_and_space(row):
    check(row)
