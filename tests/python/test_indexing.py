"""Operators that pick, place or accumulate elements."""

import numpy as np
import pytest

import muntin
from cases import case, check, known, table
from engines import assert_gives, assert_within, sessions
from graphs import DTYPES, Graph, floats, ints, noise, single, weight
from oracles import onnx_reference

NAN = np.nan
X = noise(3, 4, 5)
EMPTY = noise(3, 0, 5)


def whole(*shape, low=0, high=4, dtype=np.int64):
    return np.floor(noise(*shape, low=low, high=high)).astype(dtype)


@table(
    case("GatherElements", X, whole(2, 7, 4, low=-4, dtype=np.int32), axis=-2),
    case("GatherElements", X, whole(3, 0, 5), axis=1, at=13, oracle=known(EMPTY)),
    case("ScatterElements", X, whole(2, 7, 4, low=-4), noise(2, 7, 4), axis=-2),
    case("Scatter", X, whole(3, 1, 5), noise(3, 1, 5), axis=1, at=9),
    *(
        case("ScatterElements", whole(3, 4), whole(3, 9), whole(3, 9), axis=1, reduction=how, at=18)
        for how in ("add", "mul", "min", "max")
    ),
    case("ScatterND", X, ints(2, -1, -3, 0).reshape(2, 2), noise(2, 5)),
    case("ScatterND", X, whole(0, 2), noise(0, 5), at=13, oracle=known(X)),
    case(
        "ScatterND",
        [True, False],
        [[0], [0], [1]],
        [True, True, False],
        reduction="add",
        at=16,
        oracle=known([True, False]),
    ),
    case(
        "TensorScatter",
        floats(0, 0, 0)[None],
        floats(1, 2)[None],
        ints(5),
        axis=1,
        mode="circular",
        at=24,
        oracle=known(floats(2, 0, 1)[None]),
    ),
    case("ReverseSequence", X, ints(0, 4, 2), batch_axis=0, time_axis=1, at=10),
    case(
        "OneHot",
        floats(1.5, -2, 2, -3),
        np.int32([2]),
        ints(5, 7),
        axis=-2,
        at=11,
        oracle=known(ints([5, 7, 5, 5], [7, 5, 5, 5])),
    ),
    case("OneHot", whole(0, 2), np.int64(3), floats(0, 1), at=11),
    *(case("Trilu", X, np.int64(k), upper=k % 2, at=14) for k in (-9, -2, -1, 2, 3, 8)),
    case("Trilu", X, np.int64(2**63 - 1), upper=0, at=14, oracle=known(X)),
    case("EyeLike", noise(3, 5), k=-1, dtype=7, at=9),
    case("CenterCropPad", X, ints(8, 2), axes=[-1, 0], at=18),
)
def test_elements_go_where_their_indices_say(row):
    check(row)


def assignment(where):
    """ScatterND as PyTorch exports `x[where] = y`, and its result."""
    indices = np.moveaxis(np.indices(X.shape), 0, -1)[where]
    expected = X.copy()
    expected[where] = updates = noise(*indices.shape[:-1], seed=1)
    return *single("ScatterND", [X, weight(indices), updates]), expected


@pytest.mark.parametrize(
    ("where", "is_slab"),
    [
        (np.s_[:, 1:3], True),
        (np.s_[2], True),
        (np.s_[:, :, :1], True),
        (np.s_[:], True),
        (np.s_[:, ::2], False),
        (np.s_[:, ::-1], False),
        (np.s_[1:, 1:3], False),
        (np.s_[1, 2], False),
        (np.s_[:, [3, 0]], False),
    ],
    ids=str,
)
def test_an_assignment_to_a_slab_needs_no_scatter(where, is_slab):
    model, feeds, expected = assignment(where)
    assert_gives(model, feeds, expected)
    steps = muntin.Session(model).plan().steps
    assert all(step.operation != "ScatterND" for step in steps) == is_slab


@table(
    *(
        case(
            "TopK",
            whole(3, 40, 2, low=-3, dtype=dtype),
            ints(k),
            axis=-2,
            largest=k % 2,
            outputs=2,
            at=11,
        )
        for dtype, k in [(np.float32, 7), (np.int32, 40), (np.int64, 1), (np.float64, 0)]
    ),
    case("TopK", X, k=2, outputs=2, at=9),
    case(
        "TopK",
        floats(-0.0, np.inf, -NAN, 0),
        ints(4),
        outputs=2,
        at=11,
        oracle=known(floats(NAN, np.inf, 0, 0), ints(2, 1, 0, 3)),
    ),
    case(
        "TopK",
        np.uint64([2**63, 2**63 + 1, 5]),
        ints(1),
        outputs=2,
        at=11,
        oracle=known(np.uint64([2**63 + 1]), ints(1)),
    ),
    case("NonZero", whole(3, 4, 2, high=2, dtype=np.float32)),
    case("NonZero", floats(0, -0.0, NAN), at=13),
    case("NonZero", EMPTY, at=13),
    case("NonZero", np.float32(2), at=13, oracle=known(np.zeros((0, 1), np.int64))),
    case("Compress", X, [False, True, True], axis=-1, at=11),
    case("Compress", X, [False, False], at=11),
    *(
        case("Unique", whole(2, 9, 1, low=-1, high=1), sorted=order, outputs=4, at=11, **axis)
        for order in (0, 1)
        for axis in ({}, {"axis": -2})
    ),
    case(
        "Unique",
        floats(NAN, 0, -NAN, -0.0),
        outputs=4,
        at=11,
        oracle=known(floats(0, NAN), ints(1, 0), ints(1, 0, 1, 0), ints(2, 2)),
    ),
    case("Unique", floats(), outputs=4, at=11, oracle=known(floats(), ints(), ints(), ints())),
)
def test_elements_are_picked_by_value(row):
    check(row)


def test_a_count_that_changes_from_run_to_run_may_be_zero():
    graph = Graph()
    x = graph.input(floats(0, 0, 0, 0), "x")
    picked = graph.Gather(x, graph.Squeeze(graph.NonZero(x), ints(0)))
    model = graph.build(graph.Concat(graph.Neg(picked), floats(9), axis=0))
    for engine, session in sessions(model):
        for x in floats([0, 0, 0, 0], [0, 2, 0, 3], [4, 0, 5, 0], [0, 0, 0, 0], [1, 2, 3, 4]):
            (y,) = session.run({"x": x}).values()
            assert_within(y, floats(*-x[x != 0], 9), context=engine)


@table(
    *(
        case(
            operator,
            whole(2, 5, 3, low=-2),
            np.int32(-2),
            exclusive=e,
            reverse=r,
            at=26,
            oracle=onnx_reference,
        )
        for operator in ("CumSum", "CumProd")
        for e, r in [(0, 1), (1, 1)]
    ),
    case("CumSum", EMPTY, np.int64(1), at=14),
    # In F16 itself, 2048 + 1 would stay 2048.
    case(
        "CumSum",
        np.float16([2048, 1, 1]),
        np.int64(0),
        at=14,
        oracle=known(np.float16([2048, 2048, 2050])),
    ),
)
def test_running_totals_are_right(row):
    check(row)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_scatter_undoes_a_gather_in_every_type(dtype):
    x, order = whole(3, 6, high=2 if dtype.kind == "b" else 99, dtype=dtype), noise(3, 6).argsort()
    graph = Graph()
    gathered = graph.GatherElements(graph.input(x), order, axis=1)
    restored = graph.ScatterElements(np.zeros_like(x), order, gathered, axis=1)
    assert_gives(graph.build(gathered, restored), graph.feeds, np.take_along_axis(x, order, 1), x)
