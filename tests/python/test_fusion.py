import numpy as np
import pytest

import muntin
from engines import ROUNDING, assert_gives
from graphs import Graph, floats, ints, noise
from layers import batch_norm, conv, conv_transpose
from plans import operators, optimise, passes

CHANNELS = 18
SHAPE = (2, CHANNELS, 7, 5)

#: Layers that keep an image's shape, one for each kind of convolution kernel.
CONVOLUTIONS = {
    "3x3": {},
    "1x1": {"kernel": (1, 1)},
    "without bias": {"bias": False},
    "grouped": {"group": 2},
    "depthwise": {"group": CHANNELS},
}
each_convolution = pytest.mark.parametrize("kind", CONVOLUTIONS.values(), ids=CONVOLUTIONS)


def relu6_of_shifted(graph, x):
    return graph.Clip(graph.Add(x, np.float32(3)), np.float32(0), np.float32(6))


#: By the name that a plan gives it.
ACTIVATIONS = [
    ("Relu", lambda graph, x: graph.Relu(x)),
    ("Clip", lambda graph, x: graph.Clip(x, np.float32(-0.25), np.float32(0.5))),
    ("LeakyRelu", lambda graph, x: graph.LeakyRelu(x, alpha=0.2)),
    ("Sigmoid", lambda graph, x: graph.Sigmoid(x)),
    ("Tanh", lambda graph, x: graph.Tanh(x)),
    ("HardSigmoid", lambda graph, x: graph.HardSigmoid(x)),
    ("HardSwish", lambda graph, x: graph.HardSwish(x)),
    ("Swish", lambda graph, x: graph.Mul(x, graph.Sigmoid(x))),
    ("Swish", lambda graph, x: graph.Mul(graph.Sigmoid(x), x)),
    ("HardSwish", lambda graph, x: graph.Mul(x, graph.HardSigmoid(x, alpha=1 / 6))),
    ("HardSwish", lambda graph, x: graph.Mul(graph.HardSigmoid(x, alpha=0.4, beta=0.3), x)),
    (
        "HardSwish",
        lambda graph, x: graph.Div(graph.Mul(x, relu6_of_shifted(graph, x)), np.float32(6)),
    ),
    ("HardSigmoid", lambda graph, x: graph.Div(relu6_of_shifted(graph, x), np.float32(6))),
    ("Mish", lambda graph, x: graph.Mul(x, graph.Tanh(graph.Softplus(x)))),
]


@pytest.fixture
def graph():
    return Graph()


@pytest.fixture
def x(graph):
    return graph.input(noise(*SHAPE, low=-2, high=2))


def layer(graph, x, **options):
    return conv(graph, x, CHANNELS, CHANNELS, **options)


@each_convolution
def test_batch_norm_folds_into_a_convolution(graph, x, kind):
    y = batch_norm(graph, layer(graph, x, **kind), CHANNELS)
    assert passes(optimise(graph, y)) == ["Conv"]


@pytest.mark.parametrize("group", [1, 2, CHANNELS])
def test_batch_norm_folds_into_a_transposed_convolution(graph, x, group):
    y = batch_norm(graph, conv_transpose(graph, x, CHANNELS, 36, group), 36)
    assert operators(optimise(graph, y)) == ["ConvTranspose"]


def test_folding_leaves_shared_weights_as_they_were(graph, x):
    shared = graph.constant(noise(CHANNELS, CHANNELS, 1, 1))
    first, second = (batch_norm(graph, graph.Conv(x, shared), CHANNELS) for _ in range(2))
    assert passes(optimise(graph, first, second, graph.Conv(x, shared))) == ["Conv"] * 3


def test_batch_norm_does_not_fold_across_an_activation(graph, x):
    y = batch_norm(graph, graph.Relu(layer(graph, x)), CHANNELS)
    assert len(passes(optimise(graph, y))) > 1


def test_batch_norm_does_not_fold_into_weights_that_are_fed(graph, x):
    y = graph.Conv(x, graph.input(noise(CHANNELS, CHANNELS, 1, 1)))
    assert len(passes(optimise(graph, batch_norm(graph, y, CHANNELS)))) > 1


@each_convolution
@pytest.mark.parametrize("shape", [(CHANNELS, 1, 1), (1, CHANNELS, 1, 1)], ids=str)
def test_a_constant_per_channel_becomes_a_bias(graph, x, kind, shape):
    y = graph.Relu(graph.Add(noise(*shape), layer(graph, x, **kind)))
    assert passes(optimise(graph, y)) == ["Conv"]


@pytest.mark.parametrize("operator", ["Sub", "Mul", "Div"])
def test_other_arithmetic_per_channel_folds_where_it_is_linear(graph, x, operator):
    constant = noise(CHANNELS, 1, 1, low=1, high=2)
    # The sums stay within ±2, so this bias keeps a divisor away from zero.
    kernel, bias = noise(CHANNELS, CHANNELS, 1, 1) / CHANNELS, noise(CHANNELS, low=4, high=5)
    second = graph.node(operator, graph.Conv(x, kernel, bias), constant)
    assert passes(optimise(graph, second)) == ["Conv"]
    first = graph.node(operator, constant, graph.Conv(x, kernel, bias))
    assert passes(optimise(graph, first)) == ["Conv"] + ([] if operator == "Mul" else [operator])


def test_a_constant_per_column_is_not_taken_for_a_bias(graph):
    x = graph.input(noise(1, CHANNELS, CHANNELS, CHANNELS))
    y = graph.Add(layer(graph, x, kernel=(1, 1)), noise(CHANNELS))
    assert passes(optimise(graph, y)) == ["Conv", "Add"]


def test_a_bias_and_an_activation_fuse_into_a_matmul(graph):
    product = graph.MatMul(graph.input(noise(3, 5, 19)), noise(19, 21))
    assert len(passes(optimise(graph, graph.Relu(graph.Add(product, noise(21)))))) == 1


def test_an_activation_fuses_into_a_gemm(graph):
    y = graph.Gemm(graph.input(noise(5, 19)), noise(21, 19), noise(21), transB=1)
    assert len(passes(optimise(graph, graph.Sigmoid(y)))) == 1


@each_convolution
@pytest.mark.parametrize(("name", "activation"), ACTIVATIONS, ids=[row[0] for row in ACTIVATIONS])
def test_an_activation_fuses_into_a_convolution(graph, x, kind, name, activation):
    operations = optimise(graph, activation(graph, layer(graph, x, **kind)))
    assert passes(operations) == ["Conv"]
    assert f"Conv+{name}" in operations


def test_two_activations_both_apply(graph, x):
    y = graph.Relu(graph.Neg(graph.Tanh(layer(graph, x))))
    assert "Conv+Tanh" in optimise(graph, y)


@pytest.mark.parametrize("gate", ["Sigmoid", "HardSigmoid"])
def test_a_gate_from_another_tensor_is_not_a_swish(graph, x, gate):
    y = graph.Mul(x, graph.node(gate, layer(graph, x)))
    assert not any("Swish" in operation for operation in optimise(graph, y))


@pytest.mark.parametrize("gate", ["Sigmoid", "HardSigmoid"])
def test_a_gate_that_is_also_an_output_is_kept(graph, x, gate):
    y = layer(graph, x)
    gated = graph.node(gate, y)
    assert gate in passes(optimise(graph, graph.Mul(y, gated), gated))


def test_a_limit_that_is_fed_is_not_fused(graph, x):
    y = graph.Clip(layer(graph, x), graph.input(np.float32(0.1)))
    assert "Conv" in optimise(graph, y)


@each_convolution
@pytest.mark.parametrize("order", [1, -1], ids=["conv first", "conv second"])
def test_a_residual_fuses_into_a_convolution(graph, x, kind, order):
    y = batch_norm(graph, layer(graph, x, **kind), CHANNELS)
    operations = optimise(graph, graph.Relu(graph.Add(*[y, x][::order])))
    assert set(operations) - {"Transpose"} == {"Conv+Add+Relu"}
    # Only the GEMM kernel adds a residual itself; the depthwise one is followed by others.
    assert len(passes(operations)) == 1 or kind is CONVOLUTIONS["depthwise"]


def test_a_residual_that_is_computed_later_still_fuses(graph, x):
    main = layer(graph, x)
    shortcut = layer(graph, x, kernel=(1, 1))
    operations = optimise(graph, graph.Relu(graph.Add(main, shortcut)))
    assert passes(operations) == ["Conv", "Conv"]
    assert "Conv+Add+Relu" in operations


def test_a_residual_is_not_added_before_the_activation_that_precedes_it(graph, x):
    y = graph.Add(graph.Relu(layer(graph, x)), x)
    assert "Conv+Add+Relu" not in optimise(graph, y)


def test_batch_norm_after_a_residual_scales_the_residual_too(graph, x):
    y = batch_norm(graph, graph.Add(layer(graph, x), x), CHANNELS)
    assert len(passes(optimise(graph, y))) > 1


@pytest.mark.parametrize("shape", [(2, CHANNELS, 1, 1), (1, *SHAPE[1:]), (2, 1, 7, 5)], ids=str)
def test_a_broadcast_residual_is_not_fused(graph, x, shape):
    y = graph.Add(layer(graph, x), graph.input(noise(*shape)))
    assert passes(optimise(graph, y)) == ["Conv", "Add"]


def test_a_convolution_that_is_itself_broadcast_takes_no_residual(graph, x):
    pooled = layer(graph, graph.input(noise(2, CHANNELS, 1, 1)), kernel=(1, 1))
    assert passes(optimise(graph, graph.Add(pooled, x))) == ["Conv", "Add"]


def test_a_convolution_added_to_itself_is_not_its_own_residual(graph, x):
    y = layer(graph, x)
    assert passes(optimise(graph, graph.Add(y, y))) == ["Conv", "Add"]


FOLLOWERS = {
    "activation": lambda graph, y, x: graph.Relu(y),
    "batch norm": lambda graph, y, x: batch_norm(graph, y, CHANNELS),
    "bias": lambda graph, y, x: graph.Add(y, noise(CHANNELS, 1, 1)),
    "residual": lambda graph, y, x: graph.Add(y, x),
}


@pytest.mark.parametrize("follow", FOLLOWERS.values(), ids=FOLLOWERS)
@pytest.mark.parametrize("other_use", ["output", "operand"])
def test_nothing_fuses_into_a_convolution_whose_result_is_needed(graph, x, follow, other_use):
    y = layer(graph, x)
    followed = follow(graph, y, x)
    assert "Conv" in optimise(graph, followed, y if other_use == "output" else graph.Neg(y))


SPATIAL_PADS = ints(0, 0, 1, 2, 0, 0, 2, 0)


@each_convolution
@pytest.mark.parametrize("value", [None, np.float32(0)], ids=["default", "zero"])
def test_zero_padding_fuses_into_a_convolution(graph, x, kind, value):
    y = layer(graph, graph.Pad(x, SPATIAL_PADS, value), strides=[2, 1], **kind)
    assert passes(optimise(graph, y)) == ["Conv"]


@pytest.mark.parametrize(
    "pad",
    [
        pytest.param(lambda graph, x: graph.Pad(x, SPATIAL_PADS, np.float32(1)), id="ones"),
        pytest.param(lambda graph, x: graph.Pad(x, SPATIAL_PADS, mode="reflect"), id="reflect"),
        pytest.param(lambda graph, x: graph.Pad(x, SPATIAL_PADS, mode="edge"), id="edge"),
        pytest.param(lambda graph, x: graph.Pad(x, ints(1, 0, 1, 1, 0, 0, 1, 1)), id="batch"),
        pytest.param(lambda graph, x: graph.Pad(x, ints(0, 1, 1, 1, 0, -1, 1, 1)), id="channels"),
    ],
)
def test_other_padding_stays(graph, x, pad):
    assert operators(optimise(graph, layer(graph, pad(graph, x)))) == ["Pad", "Conv"]


def test_a_crop_does_not_cancel_the_convolutions_own_padding(graph, x):
    y = layer(graph, graph.Pad(x, ints(0, 0, -1, 0, 0, 0, 0, -1)))
    assert passes(optimise(graph, y))[-1] == "Conv"


def test_padding_before_auto_pad_counts_towards_the_size(graph, x):
    y = layer(graph, graph.Pad(x, SPATIAL_PADS), strides=[2, 2], auto_pad="SAME_UPPER")
    assert passes(optimise(graph, y))[-1] == "Conv"


def test_padding_that_is_also_an_output_stays(graph, x):
    padded = graph.Pad(x, SPATIAL_PADS)
    assert "Pad" in passes(optimise(graph, layer(graph, padded), padded))


def test_zero_padding_takes_part_in_a_max_pool(graph):
    padded = graph.Pad(graph.input(noise(*SHAPE, low=-2, high=-1)), SPATIAL_PADS)
    y = graph.MaxPool(padded, kernel_shape=[3, 3])
    assert operators(optimise(graph, y)) == ["Pad", "MaxPool"]


def test_zero_padding_fuses_into_an_average_pool(graph, x):
    y = graph.AveragePool(graph.Pad(x, SPATIAL_PADS), kernel_shape=[2, 2])
    assert passes(optimise(graph, y)) == ["AveragePool"]


def test_zero_padding_counts_in_an_average_whose_own_padding_does_not(graph, x):
    y = graph.AveragePool(graph.Pad(x, SPATIAL_PADS), kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    assert operators(optimise(graph, y)) == ["Pad", "AveragePool"]


def test_constant_nodes_and_unused_ones_take_no_step(graph, x):
    kernel = graph.Transpose(graph.Tanh(noise(1, 1, CHANNELS, 4)), perm=[3, 2, 0, 1])
    graph.Exp(x)
    y = graph.Identity(graph.Dropout(graph.Conv(x, kernel)))
    assert passes(optimise(graph, y)) == ["Conv"]


def test_a_factor_that_is_not_finite_stays_out_of_the_weights():
    graph = Graph()
    product = graph.MatMul(graph.input(floats([1, 1])), floats([2, 2], [-1, -1]))
    y = graph.Div(product, floats(0, 1))
    assert muntin.Session(graph.build(y)).run(graph.feeds)[y].tolist() == [[np.inf, 1]]


@pytest.mark.parametrize("sizes", [(1e-25, 1e15, 1e25), (1e25, 1e-15, 1e-30)], ids=["huge", "tiny"])
def test_a_factor_that_would_take_the_weights_out_of_range_stays_out(sizes):
    x, w, factor = noise(3, 8) * sizes[0], noise(8, 5) * sizes[1], np.float32(sizes[2])
    graph = Graph()
    y = graph.Mul(graph.MatMul(graph.input(x), w), factor)
    x, w = x.astype(np.float64), w.astype(np.float64)
    bound = 10 * ROUNDING * np.abs(x) @ np.abs(w) * factor
    assert_gives(graph.build(y), graph.feeds, (x @ w * factor).astype(np.float32), bound=bound)


@pytest.mark.parametrize("queries", [1, 20])
@pytest.mark.parametrize("stale", [np.nan, np.inf, 3e38])
def test_a_masked_key_may_hold_anything(stale, queries):
    keys = noise(2, 8, 70)
    keys[..., 30:] = stale
    graph = Graph()
    scores = graph.MatMul(graph.input(noise(2, queries, 8)), graph.input(keys))
    masked = graph.Where(graph.input(np.arange(70) < 30), scores, np.float32(-np.inf))
    y = graph.MatMul(graph.Softmax(masked), graph.input(noise(2, 70, 8)))
    assert "Attention" in optimise(graph, y)


def test_narrow_pointwise_convolutions_of_one_image_become_one():
    graph = Graph()
    x = conv(graph, graph.input(noise(*SHAPE)), CHANNELS, CHANNELS)
    heads = [conv(graph, x, CHANNELS, filters, (1, 1), bias=filters > 1) for filters in (4, 1, 10)]
    assert passes(optimise(graph, *heads)).count("Conv") == 2


@pytest.mark.parametrize(
    "other", [{"kernel": (3, 3)}, {"strides": [2, 2]}, {"pads": [0, 1, 0, 0]}, {"group": 2}]
)
def test_convolutions_that_slide_differently_stay_apart(other):
    graph = Graph()
    x = conv(graph, graph.input(noise(*SHAPE)), CHANNELS, CHANNELS)
    heads = [conv(graph, x, CHANNELS, 4, **{"kernel": (1, 1)} | kind) for kind in ({}, other)]
    assert passes(optimise(graph, *heads)).count("Conv") == 3


def test_convolutions_with_different_activations_stay_apart():
    graph = Graph()
    x = conv(graph, graph.input(noise(*SHAPE)), CHANNELS, CHANNELS)
    heads = [graph.node(name, conv(graph, x, CHANNELS, 4, (1, 1))) for name in ("Relu", "Tanh")]
    assert passes(optimise(graph, *heads)).count("Conv") == 3
