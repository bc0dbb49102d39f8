"""Depth-first fusion: layers on large images run a band of rows at a time."""

import numpy as np
import pytest

import muntin
from engines import assert_same_network
from graphs import Graph, noise
from layers import conv, weights
from oracles import onnx_runtime


def inverted_residual(graph, x):
    wide = graph.Relu(conv(graph, x, 8, 40, (1, 1)))
    return graph.Add(conv(graph, conv(graph, wide, 40, 40, group=40), 40, 8, (1, 1)), x)


def strides_and_pooling(graph, x):
    x = graph.Sigmoid(conv(graph, x, 8, 160, strides=[2, 2]))
    x = conv(graph, x, 160, 160, (5, 3), group=160, pads=[4, 0, 1, 2], dilations=[2, 1])
    return graph.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)


def skipped_rows_and_deep_padding(graph, x):
    x = conv(graph, x, 8, 40, (1, 1))
    return conv(graph, x, 40, 40, (2, 2), group=40, strides=[3, 3], pads=[9, 0, 9, 0])


def dense_kernels(graph, x):
    x = conv(graph, conv(graph, x, 8, 40, (1, 1)), 40, 40, (4, 1), pads=[1, 0, 2, 0])
    return conv(graph, x, 40, 8, strides=[2, 1])


def many_layers(graph, x):
    x = conv(graph, x, 8, 24, (1, 1))
    for _ in range(9):
        x = conv(graph, conv(graph, x, 24, 24, group=24), 24, 24, (1, 1))
    return graph.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])


def assert_runs_in_bands(model, feeds, check):
    for isa in muntin.isas():
        alone, *others = (muntin.Session(model, isa=isa, threads=count) for count in (1, 2, 3, 16))
        (result,) = alone.run(feeds).values()
        assert any("BandKernel" in step.kernel for step in alone.plan().steps)
        check(result)
        for session in others:
            assert next(iter(session.run(feeds).values())).tobytes() == result.tobytes()


@pytest.mark.parametrize(
    "chain",
    [
        inverted_residual,
        strides_and_pooling,
        skipped_rows_and_deep_padding,
        dense_kernels,
        many_layers,
    ],
)
def test_bands_give_the_whole_image_with_the_same_bits_on_any_threads(chain):
    graph = Graph()
    model = graph.build(chain(graph, graph.input(noise(2, 8, 401, 37))))
    (expected,) = onnx_runtime(model, graph.feeds)
    assert_runs_in_bands(model, graph.feeds, lambda result: assert_same_network(result, expected))


def test_a_picture_is_transposed_a_band_at_a_time():
    graph = Graph()
    model = graph.build(conv(graph, graph.input(noise(2, 3, 2001, 77)), 3, 24, strides=[2, 2]))
    (expected,) = onnx_runtime(model, graph.feeds)
    assert_runs_in_bands(model, graph.feeds, lambda result: assert_same_network(result, expected))
    session = muntin.Session(model, threads=1)
    session.run(graph.feeds)
    assert session.plan().steps[0].kernel.startswith("BandKernel/CopyKernel, GemmKernel")


def test_rows_too_wide_for_the_cache_still_spare_the_whole_image():
    graph = Graph()
    wide = conv(graph, graph.input(noise(1, 1, 80, 4096)), 1, 64, (1, 1))
    model = graph.build(conv(graph, conv(graph, wide, 64, 64, group=64), 64, 1, (1, 1)))
    session = muntin.Session(model, threads=1)
    (result,) = session.run(graph.feeds).values()
    assert session.plan().arena_bytes < 80 * 4096 * 64 * 4 / 8
    assert_same_network(result, onnx_runtime(model, graph.feeds)[0])


def test_quantized_bands_are_exact():
    graph = Graph()
    x = graph.input(noise(2, 8, 601, 77, low=0, high=256, dtype=np.uint8))
    encoding = np.float32(1), np.uint8(100)
    for shape, group in (((48, 8, 1, 1), 1), ((48, 1, 3, 3), 48), ((8, 48, 1, 1), 1)):
        filters = weights(graph, *shape, low=0, high=256, dtype=np.uint8)
        operands = (*encoding, filters, np.float32(2**-8), np.uint8(127), *encoding)
        x = graph.QLinearConv(x, *operands, group=group, pads=[shape[-1] // 2] * 4)
    model = graph.build(x)
    (expected,) = onnx_runtime(model, graph.feeds)
    assert_runs_in_bands(
        model, graph.feeds, lambda result: np.testing.assert_array_equal(result, expected)
    )


def test_an_image_that_two_layers_read_is_kept_whole():
    graph = Graph()
    wide = conv(graph, graph.input(noise(1, 8, 801, 37)), 8, 40, (1, 1))
    model = graph.build(graph.Mul(conv(graph, wide, 40, 40, group=40), wide))
    session = muntin.Session(model, threads=1)
    (result,) = session.run(graph.feeds).values()
    assert any(step.kernel.startswith("DepthwiseKernel") for step in session.plan().steps)
    assert_same_network(result, onnx_runtime(model, graph.feeds)[0])
