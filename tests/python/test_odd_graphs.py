"""Graphs that no exporter writes, but that must run or be refused in good time all the same."""

import itertools

import numpy as np
import pytest

import muntin
from engines import OPTIMISING_ENGINES, ROUNDING, assert_gives, assert_within
from gpu import needs_gpu, on_gpu
from graphs import Graph, floats, ints, noise, single, weight
from plans import optimise

MIB = 1 << 20
#: The largest stride, dilation or pad that an operator takes.
VAST = 1 << 24


def limited(model):
    return muntin.Session(muntin.Model(model, memory_limit=MIB), threads=1)


def test_a_fusion_does_not_hide_mixed_types():
    graph = Graph()
    x = graph.input(noise(4096), shape=["n"])
    gate = graph.Clip(graph.Add(x, np.float32(3)), np.float32(0), np.float32(6))
    # The output seems to be of bytes, and a HardSigmoid would write four times as much.
    model = graph.model(graph.Div(gate, np.uint8(6)))
    model.graph.output[0].ClearField("type")
    with pytest.raises(muntin.Error, match="types differ"):
        muntin.Session(model.SerializeToString()).run(graph.feeds)


def test_a_convolution_may_have_vast_strides_along_three_axes():
    x, w = noise(1, 1, 2, 2, 2), floats(2).reshape(1, 1, 1, 1, 1)
    assert_gives(*single("Conv", [x, weight(w)], strides=[VAST] * 3), 2 * x[:, :, :1, :1, :1])


def test_a_vast_dilation_costs_a_depthwise_convolution_no_memory():
    x, w = noise(1, 2, 5), noise(2, 1, 3)
    model, feeds = single("Conv", [x, weight(w)], group=2, dilations=[VAST], pads=[VAST, VAST])
    assert_within(*limited(model).run(feeds).values(), x * w[:, :, 1], ROUNDING)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_a_window_may_be_far_larger_than_its_image(dtype):
    x = noise(1, 2, 3, low=0, high=200, dtype=dtype)
    model, feeds = single("MaxPool", [x], kernel_shape=[5001], auto_pad="SAME_UPPER")
    assert_gives(model, feeds, x.max(axis=-1, keepdims=True).repeat(3, axis=-1))


def test_the_taps_of_a_quantized_pool_count_against_the_memory_limit():
    x = noise(1, 1, 200_000, low=0, high=200, dtype=np.uint8)
    with pytest.raises(muntin.Error, match="memory limit"):
        limited(single("MaxPool", [x], kernel_shape=[100_000])[0])


def test_the_overlaps_of_a_transposed_convolution_count_against_the_memory_limit():
    x = noise(1, 1, 50_000)
    with pytest.raises(muntin.Error, match="memory limit"):
        limited(single("ConvTranspose", [x, x])[0])


def test_a_session_that_ran_out_of_memory_still_runs_what_fits():
    graph = Graph()
    x = graph.input(floats(0), "x", shape=["n"])
    session = limited(graph.build(graph.Neg(graph.CumSum(x, np.int64(0)))))
    # The arena fits, but then leaves no room for the output, nor for a smaller one.
    with pytest.raises(muntin.Error, match="memory limit"):
        session.run({"x": noise(250_000)})
    small = np.round(noise(50_000))
    assert_within(*session.run({"x": small}).values(), -np.cumsum(small))


def test_a_constant_mask_leaves_nothing_behind_for_each_number_of_keys():
    graph = Graph()
    keys = graph.input(noise(1, 1), "keys", shape=[1, "n"])
    values = graph.input(noise(1, 1), "values", shape=["n", 1])
    scores = graph.MatMul(graph.input(noise(64, 1), "queries"), keys)
    session = limited(
        graph.build(graph.MatMul(graph.Softmax(graph.Add(scores, noise(64, 1))), values))
    )
    # All these masks together would take 5 MB.
    for count in range(2, 200):
        session.run(graph.feeds | {"keys": noise(1, count), "values": noise(count, 1)})
    assert "Attention" in {step.operation for step in session.plan().steps}


def test_a_quantized_matmul_may_have_a_scale_beyond_float32():
    graph = Graph()
    quantized_values = np.array([[0, 1], [0, 0]], np.uint8)
    a, b = (
        graph.DequantizeLinear(graph.input(quantized_values), np.float32(1e15)) for _ in range(2)
    )
    product = graph.MatMul(a, graph.Transpose(b))
    y = graph.QuantizeLinear(product, np.float32(1e-20), np.uint8(7))
    assert_gives(graph.build(y), graph.feeds, np.array([[255, 7], [7, 7]], np.uint8))


def test_quantized_tensors_of_the_highest_rank_resize_along_their_first_axis():
    graph = Graph()
    x = np.array([10, 30], np.uint8).reshape(2, *[1] * 7)
    real = graph.DequantizeLinear(graph.input(x), np.float32(1))
    resized = graph.Resize(real, None, floats(2, *[1] * 7), mode="linear")
    expected = np.array([10, 15, 25, 30], np.uint8).reshape(4, *[1] * 7)
    assert_gives(graph.build(graph.QuantizeLinear(resized, np.float32(1))), graph.feeds, expected)


@needs_gpu
def test_f16_storage_pads_with_the_value_given():
    graph = Graph()
    padded = graph.Pad(graph.input(floats(1, 2, 3)), ints(2, 2), np.float32(5))
    session = on_gpu(graph.build(graph.Neg(padded)), f16_storage=True)
    assert_within(*session.run(graph.feeds).values(), -floats(5, 5, 1, 2, 3, 5, 5))


def test_a_long_chain_of_factors_does_not_copy_the_weights_for_each():
    graph = Graph()
    x, w = noise(1, 64), noise(64, 64)
    y = graph.MatMul(graph.input(x), w)
    minus_one = graph.constant(np.float32(-1))
    for _ in range(1000):
        y = graph.Mul(y, minus_one)
    exact = x.astype(np.float64) @ w
    bound = 65 * ROUNDING * (np.abs(x) @ np.abs(w))
    assert_within(*limited(graph.build(y)).run(graph.feeds).values(), np.float32(exact), bound)


def test_one_value_may_be_wanted_in_many_layouts():
    graph = Graph()
    x, other = (graph.input(noise(2, 2, 2, 2, seed=seed)) for seed in range(2))
    orders = list(itertools.permutations(range(4)))
    parts = [graph.Transpose(x, perm=order) for order in orders]
    sums = [graph.Add(part, graph.Transpose(other, perm=[3, 1, 2, 0])) for part in parts]
    optimise(graph, graph.Concat(*sums, axis=0))


def test_a_wide_concatenation_is_not_repeated_for_each_quantizer():
    graph = Graph()
    x = noise(2, low=0, high=100).round()
    joined = graph.Concat(*[graph.input(x)] * 100, axis=0)
    outputs = [graph.QuantizeLinear(joined, np.float32(1), np.uint8(zero)) for zero in range(20)]
    model = graph.build(*outputs)
    expected = [np.tile(x + zero, 100).astype(np.uint8) for zero in range(20)]
    assert_gives(model, graph.feeds, *expected)
    for options in OPTIMISING_ENGINES.values():
        assert len(muntin.Session(model, **options).plan().steps) < 200
