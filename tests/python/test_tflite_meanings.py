"""Where a TFLite file does not mean what it declares, or what the like ONNX operator would."""

import itertools

import numpy as np
import pytest

import muntin
from engines import ROUNDING, assert_gives
from graphs import floats, noise
from random_tflite import i32, roundings
from tflite_graphs import Output, QuantizedArray, TfliteGraph, check, litert, options

STRIDE_1 = {"strideH": 1, "strideW": 1}


def one_node(operator, first, *constants, result=Output(), settings=None):  # noqa: B008
    graph = TfliteGraph()
    return graph, graph.add(operator, [graph.input(first), *constants], result, settings)


def assert_is(graph, y, expected, bound=0):
    """Every engine gives this, and so does LiteRT but for its rounding of a hybrid layer's data."""
    assert_gives(graph.build(y), graph.feeds, expected, bound=bound)
    check(graph, y, bound=bound)


@pytest.mark.parametrize("mapping", [{}, {"alignCorners": True}, {"halfPixelCenters": True}])
def test_nearest_breaks_every_tie_as_litert_does(mapping):
    graph = TfliteGraph()
    operands = [graph.input(noise(1, 1, 1, 1), [1, -1, -1, 1]), graph.input(i32([1, 1]))]
    settings = options("ResizeNearestNeighbor", **mapping)
    model = graph.build(graph.add("RESIZE_NEAREST_NEIGHBOR", operands, Output(), settings))
    session = muntin.Session(model)
    for width, size in itertools.product(range(1, 25), range(1, 48, 2)):
        image = np.arange(width * width, dtype=np.float32).reshape(1, width, width, 1)
        feeds = {"t0": image, "t1": i32([size, size + 1])}
        (actual,), (expected,) = session.run(feeds).values(), litert(model, feeds)
        assert np.array_equal(actual, expected), f"from {width} to {size}"


def test_old_hybrid_files_call_int8_weights_uint8():
    weights = QuantizedArray(np.int8([[-100, 50], [10, -10]]).view(np.uint8), 0.01)
    graph, y = one_node("FULLY_CONNECTED", floats([1, 1]), weights, floats(0, 0))
    assert_is(graph, y, floats([-0.5, 0]), bound=roundings(2))


def test_a_range_is_counted_in_float32():
    graph, y = one_node("RANGE", np.float32(0), np.float32(1), np.float32(1 / 25))
    assert_is(graph, y, np.arange(25, dtype=np.float32) / 25, bound=25 * ROUNDING)


def test_a_floor_division_is_not_rounded_to_float32_first():
    assert_is(*one_node("FLOOR_DIV", floats(1, 6), floats(0.1, 0.2)), floats(9, 29))


@pytest.mark.parametrize(
    ("begins", "ends", "steps", "settings", "expected"),
    [
        ([-2], [2], [1], {"offset": True}, [3, 4]),
        ([-2], [-3], [-2], {"offset": True}, [3, 1]),
        ([3], [2], [1], {"offset": True, "beginMask": 1}, [0, 1]),
        ([-9], [-9], [-1], {"endMask": 1}, []),
        ([3], [2**31 - 1], [-1], {}, []),
        ([3], [4], [1], {"shrinkAxisMask": 1, "beginMask": 1}, 0),
        ([0, 1], [0, 3], [1, 1], {"ellipsisMask": 1}, [0, 1, 2, 3, 4]),
    ],
    ids=str,
)
def test_a_strided_slice_has_rules_of_its_own(begins, ends, steps, settings, expected):
    operands = [floats(0, 1, 2, 3, 4), i32(begins), i32(ends), i32(steps)]
    graph, y = one_node("STRIDED_SLICE", *operands, settings=options("StridedSlice", **settings))
    assert_is(graph, y, np.float32(expected))


def test_a_condition_that_is_a_list_runs_along_the_first_axis_though_it_declares_no_shape():
    graph, condition = one_node("LOGICAL_NOT", np.array([False, True]), result=Output(bool))
    y = graph.add("SELECT", [condition, floats([1, 2], [3, 4]), floats([5, 6], [7, 8])], Output())
    assert_is(graph, y, floats([1, 2], [7, 8]))


def test_a_transposed_convolution_has_the_size_of_its_operand_in_each_run():
    graph = TfliteGraph()
    x = graph.input(noise(1, 2, 2, 3), [-1, -1, -1, 3])
    operands = [graph.input(i32([1, 4, 4, 2])), noise(2, 3, 3, 3), x, noise(2)]
    settings = options("TransposeConv", strideH=2, strideW=2)
    y = graph.add("TRANSPOSE_CONV", operands, Output(shape=(1, 1, 1, 2)), settings)
    model = graph.build(y)
    session = muntin.Session(model)
    for batch, height, width in [(1, 4, 4), (2, 5, 8), (1, 1, 3)]:
        image = noise(batch, (height + 1) // 2, (width + 1) // 2, 3)
        feeds = {"t0": image, "t1": i32([batch, height, width, 2])}
        (actual,), (expected,) = session.run(feeds).values(), litert(model, feeds)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=roundings(13), strict=True)


@pytest.mark.parametrize("result", [Output(np.int8), Output(np.int8, 0.5, 7)])
def test_moving_elements_keeps_their_bytes_whatever_the_scales(result):
    x = QuantizedArray(np.int8([44, 18, -63]), 0.02)
    assert_is(*one_node("RESHAPE", x, i32([3, 1]), result=result), np.int8([[44], [18], [-63]]))


@pytest.mark.parametrize("stated", [None, 0.125, [1, 1]])
def test_a_bias_has_the_scale_of_the_input_times_that_of_each_filter(stated):
    x = QuantizedArray(np.int8([[[[4]]]]), 0.5)
    filters = QuantizedArray(np.int8([4, 4]).reshape(2, 1, 1, 1), [0.25, 0.5])
    bias = QuantizedArray(i32([80, 80]), stated)
    settings = options("Conv2D", **STRIDE_1)
    graph, y = one_node("CONV_2D", x, filters, bias, result=Output(np.int8, 1), settings=settings)
    assert_is(graph, y, np.int8([[[[12, 24]]]]))


@pytest.mark.parametrize("scale", [1, [1, 1]])
def test_the_zero_point_of_int8_filters_is_ignored(scale):
    x = QuantizedArray(np.int8([[[[2, 3]]]]), 1)
    filters = QuantizedArray(np.int8([[[[7, 8]]]]), scale, zero_point=2, axis=3)
    settings = options("DepthwiseConv2D", **STRIDE_1)
    operands = [x, filters, i32([0, 0])]
    graph, y = one_node(
        "DEPTHWISE_CONV_2D", *operands, result=Output(np.int8, 1), settings=settings
    )
    assert_is(graph, y, np.int8([[[[14, 24]]]]))


def test_a_scale_on_int32_numbers_is_ignored():
    graph, y = one_node("ADD", i32([1, 2]), QuantizedArray(i32([10, 20]), 0.5), result=Output("i4"))
    assert_is(graph, y, i32([11, 22]))


def test_a_buffer_may_be_longer_than_its_tensor():
    graph, y = one_node("ADD", floats(1, 2), floats(10, 20, 30))
    graph.graph.tensors[1].shape = [2]
    assert_is(graph, y, floats(11, 22))


def test_layers_of_an_open_batch_need_no_declared_shapes():
    graph = TfliteGraph()
    y = graph.input(noise(2, 6, 6, 3), [-1, 6, 6, 3])
    for operator, constants, settings in [
        ("CONV_2D", [noise(4, 1, 1, 3) / 3, noise(4)], options("Conv2D", **STRIDE_1)),
        ("MAX_POOL_2D", [], options("Pool2D", filterHeight=2, filterWidth=2, **STRIDE_1)),
        ("CONV_2D", [noise(6, 1, 1, 2) / 2, noise(6)], options("Conv2D", **STRIDE_1)),
        ("TANH", [], None),
        (
            "DEPTHWISE_CONV_2D",
            [noise(1, 1, 1, 12), noise(12)],
            options("DepthwiseConv2D", **STRIDE_1),
        ),
        ("MEAN", [i32([1, -3])], options("Reducer")),
        ("BATCH_MATMUL", [noise(6, 2) / 6], options("BatchMatMul", adjX=True)),
    ]:
        y = graph.add(operator, [y, *constants], Output(), settings)
    check(graph, y, bound=roundings(4 + 3 + 2 + 6 + 6))
    assert [len(spec.shape) for spec in muntin.Model(graph.build(y)).outputs] == [3]


@pytest.mark.parametrize(
    ("operator", "x", "result"),
    [
        ("DEQUANTIZE", np.int8([1]), Output()),
        ("TANH", QuantizedArray(np.int8([1]), 0.5), Output(np.int8)),
    ],
)
def test_a_scale_that_is_needed_and_missing_is_an_error(operator, x, result):
    graph, y = one_node(operator, x, result=result)
    with pytest.raises(muntin.Error, match="has no scale"):
        muntin.Model(graph.build(y))
