"""Elementwise steps on large tensors run a piece at a time."""

import numpy as np
import pytest
from onnx import TensorProto

import muntin
from engines import assert_same_network
from graphs import Graph, ints, noise
from oracles import onnx_runtime


def snake(graph, x):
    sine = graph.Sin(graph.Mul(x, np.float32(3)))
    return graph.Add(x, graph.Mul(sine, sine))


def changing_types(graph, x):
    whole = graph.Cast(graph.Mul(x, np.float32(100)), to=TensorProto.INT64)
    return graph.Where(graph.Greater(whole, np.int64(7)), x, graph.Neg(x))


def many_links(graph, x):
    for _ in range(20):
        x = graph.Add(graph.Tanh(x), np.float32(0.1))
    return x


def overwritten_source(graph, x):
    y = graph.Softmax(graph.Neg(graph.CumSum(x, np.int64(0))), axis=0)
    return graph.ReduceSum(graph.Sub(graph.Exp(y), y), ints(0))


def kernels_of(graph, *outputs):
    """Checks the results on each tier, and on several threads."""
    model = graph.build(*outputs)
    expected = onnx_runtime(model, graph.feeds)
    for isa in muntin.isas():
        alone, team = (muntin.Session(model, isa=isa, threads=count) for count in (1, 3))
        results = zip(alone.run(graph.feeds).values(), team.run(graph.feeds).values(), strict=True)
        for (result, threaded), wanted in zip(results, expected, strict=True):
            assert_same_network(result, wanted, isa)
            assert threaded.tobytes() == result.tobytes()
    return [step.kernel.split("/")[0] for step in alone.plan().steps], alone.plan().arena_bytes


@pytest.mark.parametrize("shape", [(1, 300001), (3, 8193, 7), (2, 3, 50001), (30011, 5)], ids=str)
@pytest.mark.parametrize("chain", [snake, changing_types, many_links, overwritten_source])
def test_pieces_give_the_whole_tensor(chain, shape):
    graph = Graph()
    kernels, _ = kernels_of(graph, chain(graph, graph.input(noise(*shape))))
    assert "ChainKernel" in kernels


def test_what_passes_between_the_links_is_never_whole():
    x = noise(2, 33, 10007)
    graph = Graph()
    scaled = graph.Mul(graph.input(x), noise(33, 1))
    kernels, arena_bytes = kernels_of(graph, graph.Relu(graph.Add(scaled, noise(2, 1, 10007))))
    assert kernels == ["ChainKernel"]
    assert arena_bytes < x.nbytes / 20


def test_a_result_that_is_read_elsewhere_ends_the_chain():
    graph = Graph()
    first = graph.Exp(graph.Neg(graph.input(noise(300, 300))))
    flipped = graph.Slice(first, ints(-1), ints(-999), ints(0), ints(-1))
    second = graph.Abs(graph.Sub(first, flipped))
    kernels, _ = kernels_of(graph, second, graph.Tanh(second))
    assert kernels == ["ChainKernel", "ChainKernel", "UnaryKernel"]
