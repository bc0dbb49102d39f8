"""Images are channels-last inside. Transposes belong at the edges of a graph, if anywhere."""

import numpy as np
import pytest

from graphs import Graph, floats, ints, noise
from layers import batch_norm, conv, conv_transpose
from plans import optimise, transposes

#: Fewer would run as planes.
CHANNELS = 8
TO_CHANNELS_FIRST = [0, 3, 1, 2]
TO_CHANNELS_LAST = [0, 2, 3, 1]


def layer(graph, x):
    return conv(graph, x, CHANNELS, CHANNELS)


def swap_halves(graph, x):
    first, second = graph.Split(x, ints(2, CHANNELS - 2), axis=1, outputs=2)
    return graph.Concat(second, first, axis=1)


def squeeze_and_excite(graph, x, pooled):
    return graph.Mul(x, graph.Sigmoid(conv(graph, pooled, CHANNELS, CHANNELS, (1, 1))))


#: Each keeps the number of channels, and works in either layout.
AGNOSTIC = {
    "activation": lambda graph, x: graph.Tanh(graph.Relu(x)),
    "max pool": lambda graph, x: graph.MaxPool(x, kernel_shape=[2, 3]),
    "average pool": lambda graph, x: graph.AveragePool(x, kernel_shape=[3, 2]),
    "batch norm": lambda graph, x: batch_norm(graph, graph.Relu(x), CHANNELS),
    "transposed conv": lambda graph, x: conv_transpose(graph, x, CHANNELS, CHANNELS),
    "two images": lambda graph, x: graph.Mul(x, layer(graph, x)),
    "scalar": lambda graph, x: graph.Max(x, np.float32(0.1)),
    "per channel": lambda graph, x: graph.PRelu(x, noise(CHANNELS, 1, 1)),
    "per column": lambda graph, x: graph.Sub(noise(CHANNELS), x),
    "per pixel": lambda graph, x: graph.Mul(x, noise(CHANNELS, CHANNELS)),
    "split and concat": swap_halves,
    "concat rows": lambda graph, x: graph.Concat(x, layer(graph, x), axis=-2),
    "slice": lambda graph, x: graph.Slice(x, ints(1, 5), ints(5, 0), ints(2, -1), ints(1, -2)),
    "pad": lambda graph, x: graph.Pad(x, ints(0, 0, 1, 2, 0, 0, 3, 0), mode="reflect"),
    "nearest": lambda graph, x: graph.Resize(x, None, floats(1, 1, 2, 3)),
    "linear": lambda graph, x: graph.Resize(x, None, None, ints(2, CHANNELS, 9, 4), mode="linear"),
    "global pool": lambda graph, x: squeeze_and_excite(graph, x, graph.GlobalAveragePool(x)),
    "mean": lambda graph, x: squeeze_and_excite(graph, x, graph.ReduceMean(x, axes=[-1, -2])),
    "channel maximum": lambda graph, x: graph.Mul(x, graph.ReduceMax(x, axes=[1])),
}


@pytest.fixture
def graph():
    return Graph()


@pytest.fixture
def x(graph):
    # With every side alike, only the values can tell a wrong axis.
    return graph.input(noise(2, CHANNELS, CHANNELS, CHANNELS))


@pytest.mark.parametrize("between", AGNOSTIC.values(), ids=AGNOSTIC)
def test_no_transpose_is_left_between_two_convolutions(graph, x, between):
    y = layer(graph, between(graph, layer(graph, x)))
    assert transposes(optimise(graph, y)[1:-1]) == 0


def test_a_channels_last_model_needs_no_transpose(graph, x):
    y = graph.Relu(layer(graph, graph.Transpose(x, perm=TO_CHANNELS_FIRST)))
    assert optimise(graph, graph.Transpose(y, perm=TO_CHANNELS_LAST)) == ["Conv+Relu"]


def test_an_input_is_transposed_once_for_all_its_readers(graph, x):
    y = graph.Concat(layer(graph, x), layer(graph, x), graph.Mul(layer(graph, x), x), axis=1)
    assert transposes(optimise(graph, y)) <= 2


def test_transposes_in_a_row_merge(graph, x):
    y = graph.Transpose(graph.Transpose(x, perm=[1, 0, 3, 2]), perm=[2, 0, 1, 3])
    assert transposes(optimise(graph, y)) == 1


def test_transposes_cancel_across_an_activation(graph, x):
    y = graph.Relu(graph.Transpose(x, perm=TO_CHANNELS_LAST))
    assert optimise(graph, graph.Transpose(y, perm=TO_CHANNELS_FIRST)) == ["Relu"]


#: Each sees the order of its operand's axes.
SENSITIVE = {
    "flatten": lambda graph, x: graph.Flatten(x),
    "reshape": lambda graph, x: graph.Reshape(x, ints(0, 4, 2, -1)),
    "shape": lambda graph, x: graph.Shape(graph.MaxPool(x, kernel_shape=[2, 3])),
    "softmax of channels": lambda graph, x: graph.Softmax(x, axis=1),
    "softmax of rows": lambda graph, x: graph.Softmax(x),
    "gather": lambda graph, x: graph.Gather(x, np.int64(2), axis=1),
    "dropped axis": lambda graph, x: graph.ReduceSum(x, ints(2), keepdims=0),
    "matmul": lambda graph, x: graph.MatMul(x, noise(CHANNELS, 3)),
    "higher rank": lambda graph, x: graph.Add(x, noise(3, 1, 1, 1, CHANNELS)),
    "lower rank": lambda graph, x: graph.Add(x, graph.input(noise(CHANNELS, 1))),
    "tile": lambda graph, x: graph.Tile(x, ints(1, 2, 1, 3)),
    "space to depth": lambda graph, x: graph.SpaceToDepth(x, blocksize=2),
}


@pytest.mark.parametrize("after", SENSITIVE.values(), ids=SENSITIVE)
def test_what_follows_a_convolution_sees_the_models_own_layout(graph, x, after):
    y = layer(graph, x)
    assert "Conv" in optimise(graph, after(graph, y), y)
