"""One session, run at changing shapes."""

import numpy as np
import pytest

import muntin
from engines import assert_same_network, assert_within, sessions
from graphs import Graph, floats, ints, noise
from layers import conv
from oracles import onnx_runtime
from plans import assert_follows


def test_one_dimension_name_may_stand_for_several_sizes():
    graph = Graph()
    x = graph.input(noise(1, 3, 8, 8), "x", ["batch", 3, "side", "side"])
    fine = conv(graph, x, 3, 4)
    coarse = conv(graph, fine, 4, 4, strides=[2, 2])
    model = graph.model(*(graph.Reshape(y, ints(0, 4, -1)) for y in (fine, coarse)))
    for output in model.graph.output:
        for name in ("batch", "cells", "cells"):
            output.type.tensor_type.shape.dim.add().dim_param = name

    shapes = [(1, 3, 8, 8), (2, 3, 40, 24), (1, 3, 1, 1), (1, 3, 8, 8)]
    assert_follows(model.SerializeToString(), [{"x": noise(*shape)} for shape in shapes])


def test_an_input_may_leave_even_its_rank_open():
    graph = Graph()
    model = graph.model(graph.Softmax(graph.Relu(graph.input(noise(3), "x"))))
    model.graph.input[0].type.tensor_type.ClearField("shape")
    shapes = [(5,), (2, 3, 4), (1, 7)]
    assert_follows(model.SerializeToString(), [{"x": noise(*shape)} for shape in shapes])


def test_auto_pad_follows_the_input():
    graph = Graph()
    x = graph.input(noise(1, 3, 8, 8), "x", [1, 3, None, None])
    y = conv(graph, x, 3, 4, strides=[2, 2], auto_pad="SAME_UPPER")
    y = graph.MaxPool(y, kernel_shape=[3, 3], strides=[2, 2], auto_pad="SAME_LOWER")
    shapes = [(1, 3, 8, 8), (1, 3, 9, 6), (1, 3, 8, 8)]
    assert_follows(graph.build(y), [{"x": noise(*shape)} for shape in shapes])


def test_a_residual_may_broadcast_in_one_run_and_not_in_the_next():
    graph = Graph()
    x, other = (graph.input(noise(1, 4, 5, 5), name, [None, 4, None, None]) for name in "xy")
    model = graph.build(graph.Relu(graph.Add(conv(graph, x, 4, 4), other)))
    whole, pixel = noise(1, 4, 5, 5), noise(1, 4, 1, 1)
    pairs = [(whole, -whole), (whole, pixel), (pixel, whole), (whole, noise(2, 4, 5, 5))]
    assert_follows(model, [{"x": first, "y": second} for first, second in pairs])


def test_new_values_of_a_shape_operand_are_noticed():
    graph = Graph()
    x = graph.input(noise(1, 2, 4, 6), "x")
    resized = graph.Resize(conv(graph, x, 2, 2), None, graph.input(floats(1, 1, 1, 1), "scales"))
    y = graph.Reshape(resized, graph.Mul(graph.input(ints(1, -1), "shape"), ints(2, 1)))
    operands = [((1, 1, 2, 2), (1, -1)), ((1, 1, 2, 2), (3, -1)), ((1, 1, 1, 3), (3, -1))]
    runs = [
        graph.feeds | {"scales": floats(*scales), "shape": ints(*shape)}
        for scales, shape in operands
    ]
    assert_follows(graph.build(y), runs)


def test_new_values_of_fed_weights_are_noticed():
    graph = Graph()
    y = graph.Conv(graph.input(noise(1, 3, 4, 5), "x"), graph.input(noise(4, 3, 1, 1), "kernel"))
    y = graph.MatMul(y, graph.input(noise(5, 7), "matrix"))
    runs = [
        {name: noise(*array.shape, seed=seed) for name, array in graph.feeds.items()}
        for seed in (1, 2)
    ]
    assert_follows(graph.build(y), runs)


def test_a_run_on_empty_tensors_does_not_spoil_the_next():
    graph = Graph()
    indices = graph.input(ints(0), "indices", [None])
    y = graph.Relu(conv(graph, graph.Gather(noise(3, 2, 4, 4), indices), 2, 5))
    model = graph.build(graph.Concat(y, y, axis=1))
    feeds = {"indices": ints(2, 0)}
    (expected,) = onnx_runtime(model, feeds)
    for engine, session in sessions(model):
        for _ in range(2):
            (empty,) = session.run({"indices": ints()}).values()
            assert_within(empty, np.zeros((0, 10, 4, 4), np.float32), context=engine)
            assert_same_network(*session.run(feeds).values(), expected, engine)


def test_a_shape_that_does_not_fit_does_not_spoil_the_next_run():
    graph = Graph()
    x = graph.input(noise(1, 3, 5, 5), "x", [None] * 4)
    for _, session in sessions(graph.build(conv(graph, x, 3, 4))):
        (before,) = session.run(graph.feeds).values()
        with pytest.raises(muntin.Error, match="channels"):
            session.run({"x": noise(1, 4, 5, 5)})
        assert_within(*session.run(graph.feeds).values(), before)


def test_a_reduction_to_a_scalar_keeps_the_rank_known():
    graph = Graph()
    image = noise(2, 4, 3, 3)
    x = graph.input(image, shape=["batch", 4, 3, 3])
    y = graph.GlobalMaxPool(graph.Div(x, graph.ReduceMax(x, keepdims=0)))
    actual = muntin.Session(graph.build(y)).run(graph.feeds)[y]
    assert np.array_equal(actual, (image / image.max()).max((2, 3), keepdims=True))


def test_weights_that_each_run_slices_differently():
    graph = Graph()
    weights = np.arange(40, dtype=np.float32).reshape(1, 40)
    start = graph.input(ints(0), "start")
    part = graph.Slice(weights, start, graph.Add(start, ints(3)), ints(1))
    y = graph.MatMul(graph.input(floats([2]), "x"), part)
    session = muntin.Session(graph.build(y))
    for first in (0, 17, 5):
        actual = session.run({"x": floats([2]), "start": ints(first)})[y]
        assert np.array_equal(actual, 2 * weights[:, first : first + 3])


def test_a_count_of_elements_may_set_shapes_in_the_middle_of_a_graph():
    graph = Graph()
    x = graph.input(noise(6, 4), "x", [None, 4])
    rows = graph.NonZero(graph.Greater(graph.ReduceMin(x, axes=[1], keepdims=0), floats(0)))
    picked = graph.Gather(graph.Exp(x), graph.Squeeze(rows, ints(0)))
    y = graph.Concat(graph.Relu(graph.MatMul(picked, noise(4, 4))), x, axis=0)
    signs = [(1, -1, 1), (-1, 1, 1), (-1, -1, -1), (1, 1, 1, 1, 1), (), (1, -1, 1)]
    runs = [{"x": noise(len(s), 4, low=0.1) * floats(*s)[:, None]} for s in signs]
    assert_follows(graph.build(y, picked), runs)


def test_a_detector_keeps_as_many_boxes_as_survive():
    graph = Graph()
    corners, logits = (
        graph.input(noise(1, 30, 4), "corners"),
        graph.input(noise(1, 1, 30), "logits"),
    )
    boxes, scores = graph.Exp(corners), graph.Sigmoid(logits)
    kept = graph.NonMaxSuppression(boxes, scores, ints(20), floats(0.3), floats(0.5))
    areas = graph.ReduceProd(
        graph.Gather(boxes, graph.Gather(kept, np.int64(2), axis=1), axis=1), axes=[2], keepdims=0
    )
    count = graph.Min(graph.Slice(graph.Shape(areas), ints(1), ints(2)), ints(3))
    largest, _ = graph.TopK(areas, count, outputs=2)
    runs = [
        {"corners": noise(1, 30, 4, seed=seed), "logits": noise(1, 1, 30, high=high)}
        for seed, high in enumerate([1, 0.1, -0.5, 1])
    ]
    assert_follows(graph.build(kept, graph.Neg(largest)), runs)


def test_shape_arithmetic_takes_no_step_and_a_look_up_of_weights_does():
    graph = Graph()
    x = graph.input(noise(5, 64), "x", [None, 64])
    length = graph.Gather(graph.Shape(x), np.int64(0))
    positions = graph.Gather(noise(100, 64), graph.Range(np.int64(0), length, np.int64(1)))
    shape = graph.Concat(graph.Unsqueeze(length, ints(0)), ints(8, 8), axis=0)
    model = graph.build(graph.Reshape(graph.Add(x, positions), shape))
    assert_follows(model, [{"x": noise(length, 64)} for length in (5, 100, 1, 2, 3, 4, 5)])
    session = muntin.Session(model)
    session.run(graph.feeds)
    assert [step.operation for step in session.plan().steps] == ["Gather", "Add"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_reshape_to_its_own_sizes_follows_each_shape(order):
    graph = Graph()
    x = graph.Relu(graph.input(noise(2, 3, 8), "x", shape=[None, None, 8]))
    sizes = [graph.Gather(graph.Shape(x), ints(axis)) for axis in order]
    y = graph.Softmax(graph.Reshape(x, graph.Concat(*sizes, ints(2, 4), axis=0)), axis=1)
    assert_follows(graph.build(y), [{"x": noise(*shape, 8)} for shape in ((2, 3), (5, 1), (1, 7))])
