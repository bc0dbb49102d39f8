"""What follows from shapes alone, such as masks and position biases, is computed once and small."""

import numpy as np
import pytest
from onnx import TensorProto

import muntin
from graphs import Graph, floats, ints, noise
from plans import assert_follows

DEPTH = 8
HIDDEN = np.float32(-np.inf)


def length_of(graph, x):
    return graph.Shape(x, start=1, end=2)


def distances(graph, x):
    """Key less query."""
    positions = graph.Range(np.int64(0), graph.Squeeze(length_of(graph, x)), np.int64(1))
    return graph.Sub(graph.Unsqueeze(positions, ints(0)), graph.Unsqueeze(positions, ints(1)))


def square(graph, x):
    return graph.Concat(length_of(graph, x), length_of(graph, x), axis=0)


def as_numbers(graph, is_seen):
    return graph.Where(is_seen, np.float32(0), HIDDEN)


def triangle_of_truths(graph, x):
    return as_numbers(graph, graph.Trilu(graph.Expand(np.True_, square(graph, x)), upper=0))


def triangle_of_numbers(graph, x):
    return graph.Trilu(graph.ConstantOfShape(square(graph, x), value=floats(HIDDEN)), np.int64(1))


def sliding_window(graph, x):
    offsets = distances(graph, x)
    is_near = graph.Greater(offsets, np.int64(-5))
    return as_numbers(graph, graph.And(graph.LessOrEqual(offsets, np.int64(0)), is_near))


def linear_bias(graph, x):
    return graph.Neg(graph.Abs(graph.Cast(distances(graph, x), to=TensorProto.FLOAT)))


MASKS = [triangle_of_truths, triangle_of_numbers, sliding_window, linear_bias]


def decoder(mask, layers):
    graph = Graph()
    x = graph.input(noise(1, 1, DEPTH), "x", [1, "tokens", DEPTH])
    for _ in range(layers):
        scores = graph.MatMul(x, graph.Transpose(x, perm=[0, 2, 1]))
        x = graph.MatMul(graph.Softmax(graph.Add(scores, mask(graph, x))), x)
    return graph.build(x)


def tokens(count):
    return {"x": noise(1, count, DEPTH)}


@pytest.mark.parametrize("mask", MASKS)
def test_a_mask_is_right_at_any_length(mask):
    assert_follows(decoder(mask, 2), [tokens(count) for count in (1, 2, 17, 130, 17)])


@pytest.mark.parametrize("mask", MASKS)
def test_masks_take_memory_in_proportion_to_the_length(mask):
    """One mask has 64 MB, and the distances twice that."""
    model = muntin.Model(decoder(mask, 2), memory_limit=130 << 20)
    sessions = [muntin.Session(model, threads=1) for _ in range(3)]
    for session in sessions:
        (result,) = session.run(tokens(4096)).values()
        assert np.isfinite(result).all()
        assert session.plan().arena_bytes < 4 << 20


def test_equal_biases_are_computed_once_and_in_the_arena():
    def learned_bias(graph, x):
        offsets = graph.Cast(graph.Unsqueeze(distances(graph, x), ints(2)), to=TensorProto.FLOAT)
        hidden = graph.Relu(graph.Mul(offsets, noise(16) / 50))
        return graph.Squeeze(graph.MatMul(hidden, noise(16, 1)), ints(2))

    model = decoder(learned_bias, 3)
    assert_follows(model, [tokens(70), tokens(71)])
    session = muntin.Session(model, threads=1)
    session.run(tokens(300))
    steps = session.plan().steps
    assert sum("MatMul" in step.operation for step in steps) == 1
    assert all(step.kernel != "ReferenceKernel" for step in steps)
    assert session.plan().arena_bytes >= 4 * 300 * 300


def test_a_low_rank_update_is_merged_at_load():
    graph = Graph()
    merged = graph.Add(noise(200, 300), graph.MatMul(noise(200, 8), noise(8, 300)))
    model = graph.build(graph.MatMul(graph.input(noise(3, 200)), merged))
    assert_follows(model, [graph.feeds])
    assert len(muntin.Session(model).plan().steps) == 1
