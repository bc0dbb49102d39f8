"""ONNX's defaults and extreme bounds, as ONNX Runtime has them."""

import itertools

import numpy as np
import pytest

import muntin
from cases import case, check, table
from graphs import Graph, floats, ints, noise
from oracles import onnx_runtime_session

NOT_FINITE = floats(np.inf, -np.inf, np.nan, 1)


@table(
    case("Clip", NOT_FINITE),
    case("Clip", NOT_FINITE, min=0.0, until=10),
    case("Clip", NOT_FINITE, np.float32(-np.inf), np.float32(np.inf), since=11),
    *(
        case("Clip", NOT_FINITE.astype(dtype), *bounds, since=12)
        for dtype in (np.float16, np.float32, np.float64)
        for bounds in [(), (dtype(0),), (None, dtype(0))]
    ),
)
def test_a_bound_of_clip_that_is_left_out_is_finite(row):
    check(row)


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("has_rank", [True, False])
def test_before_opset_13_a_list_lacks_the_default_axis(operator, has_rank):
    graph = Graph(11)
    model = graph.model(graph.node(operator, graph.input(noise(4))))
    if not has_rank:
        model.graph.input[0].type.tensor_type.ClearField("shape")
    with pytest.raises(muntin.Error, match="axis 1"):
        muntin.Session(model.SerializeToString()).run(graph.feeds)


def test_slice_takes_every_bound_as_onnx_runtime_does():
    graph = Graph()
    x = graph.input(floats(0, 1, 2, 3), "x")
    start, end, step = (graph.input(ints(1), name) for name in ("start", "end", "step"))
    model = graph.build(graph.Slice(x, start, end, ints(0), step))
    ours, theirs = muntin.Session(model), onnx_runtime_session(model)
    extremes = [2**31 - 1, 2**31, -(2**31), 2**63 - 2, 2**63 - 1, -(2**63)]
    bounds, steps = [*range(-6, 6), *extremes], [1, 2, -1, -3, *extremes]
    for numbers in itertools.product(bounds, bounds, steps):
        feeds = graph.feeds | dict(zip((start, end, step), map(ints, numbers), strict=True))
        (actual,), (expected,) = ours.run(feeds).values(), theirs.run(None, feeds)
        assert actual.tolist() == expected.tolist(), numbers
