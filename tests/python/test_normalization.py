import math

import numpy as np

from cases import case, check, known, table
from engines import ROUNDING
from graphs import Graph, floats, noise
from plans import optimise

SHAPES = [(1, 1, 3, 5), (2, 3, 5, 7), (1, 17, 4, 3), (3, 5, 11), (1, 3, 2, 3, 4)]


def per_channel(values, rank):
    return values.astype(np.float64).reshape(-1, *[1] * (rank - 2))


def batch_norm(shape, **options):
    scale, bias, mean = (noise(shape[1], seed=seed) for seed in (1, 2, 3))
    variance = noise(shape[1], low=0.001, high=2)
    return case("BatchNormalization", noise(*shape), scale, bias, mean, variance, **options)


@table(
    *map(batch_norm, [*SHAPES, (5, 19), (2, 43, 1, 1)]),
    batch_norm((2, 3, 5, 7), epsilon=0.25, momentum=0.8),
    batch_norm((2, 3, 5, 7), spatial=1, until=8),
    batch_norm((2, 3, 5, 7), training_mode=0, since=14),
)
def test_batch_normalization_uses_the_stored_statistics(row):
    x, *parameters = row.operands
    scale, bias, mean, variance = (per_channel(values, x.ndim) for values in parameters)
    gain = np.abs(scale) / np.sqrt(variance + row.attributes.get("epsilon", 1e-5))
    # The formula has seven operations, on either side.
    check(row, bound=14 * ROUNDING * ((np.abs(x) + np.abs(mean)) * gain + np.abs(bias)))


def instance_norm(x, **options):
    channels = x.shape[1]
    scale, bias = noise(channels, seed=1), noise(channels, seed=2)
    return case("InstanceNormalization", x, scale, bias, **options)


@table(
    *(instance_norm(noise(*shape)) for shape in SHAPES),
    instance_norm(noise(2, 3, 5, 7), epsilon=0.25),
    # Here E[x²] − E[x]² would lose every digit.
    instance_norm(noise(1, 3, 4, 4, low=4095, high=4097)),
)
def test_instance_normalization_uses_each_planes_statistics(row):
    x = row.operands[0].astype(np.float64)
    scale, bias = (per_channel(values, x.ndim) for values in row.operands[1:])
    plane = {"axis": tuple(range(2, x.ndim)), "keepdims": True}
    deviation = np.sqrt(x.var(**plane) + row.attributes.get("epsilon", 1e-5))
    normal = (x - x.mean(**plane)) / deviation
    # The mean and the variance are sums over the plane, and seven more operations follow.
    roundings = math.prod(x.shape[2:]) + 7
    size = np.abs(scale) * (np.abs(x).max() / deviation + np.abs(normal)) + np.abs(bias)
    check(row, roundings * ROUNDING * size, [(normal * scale + bias).astype(np.float32)])


def check_standardised(row, x, axes, scale, bias=0.0, centres=True):
    """`x` is the row's first operand in a shape that has the axes to normalise along."""
    x = x.astype(np.float64)
    centred = x - x.mean(axes, keepdims=True) if centres else x
    deviation = np.sqrt((centred**2).mean(axes, keepdims=True) + 1e-5)
    # As for an instance's normalisation.
    roundings = math.prod(x.shape[axis] for axis in axes) + 7
    size = np.abs(scale) * (np.abs(x).max() + np.abs(centred)) / deviation + np.abs(bias)
    y, shape = centred / deviation * scale + bias, row.operands[0].shape
    check(row, (roundings * ROUNDING * size).reshape(shape), [y.reshape(shape).astype(np.float32)])


@table(
    case("LayerNormalization", noise(2, 3, 43), noise(43), noise(43, seed=1)),
    case("LayerNormalization", noise(2, 3, 5), noise(3, 5), axis=1),
    case("LayerNormalization", noise(2, 3, 5), noise(5), noise(2, 1, 1), axis=-2),
    case("LayerNormalization", noise(3, 8, low=4095, high=4097), noise(8)),
    case("RMSNormalization", noise(2, 3, 43), noise(43)),
)
def test_layer_normalization_uses_each_rows_statistics(row):
    x, *parameters = row.operands
    axes = tuple(range(row.attributes.get("axis", -1) % x.ndim, x.ndim))
    check_standardised(row, x, axes, *parameters, centres=row.operator == "LayerNormalization")


@table(
    case(
        "GroupNormalization", noise(2, 6, 3, 5), noise(6), noise(6, seed=1), num_groups=2, since=21
    ),
    case("GroupNormalization", noise(2, 6, 7), noise(3), noise(3, seed=1), num_groups=3, until=20),
)
def test_group_normalization_scales_each_channel_or_before_opset_21_each_group(row):
    x, *parameters = row.operands
    groups = row.attributes["num_groups"]
    grouped = x.reshape(len(x), groups, x.shape[1] // groups, -1)
    check_standardised(row, grouped, (2, 3), *(each.reshape(groups, -1, 1) for each in parameters))


@table(
    case("LpNormalization", floats([3, -4], [0, 0]), oracle=known(floats([0.6, -0.8], [0, 0]))),
    case("LpNormalization", floats([1], [-3]), p=1, axis=0, oracle=known(floats([0.25], [-0.75]))),
)
def test_lp_normalization_gives_unit_vectors_and_keeps_zeros(row):
    check(row, bound=3 * ROUNDING)


ALTERNATING = np.tile(np.float16([1, -1]), 32).reshape(1, 1, 64)


@table(
    case(
        "InstanceNormalization",
        300 * ALTERNATING,
        np.float16([1]),
        np.float16([0]),
        oracle=known(ALTERNATING),
    ),
    case("LayerNormalization", 300 * ALTERNATING, np.float16([1]), oracle=known(ALTERNATING)),
)
def test_float16_statistics_do_not_overflow(row):
    check(row)


@table(
    case("LRN", noise(2, 7, 3, 5, low=-9, high=9), size=3),
    case("LRN", noise(1, 17, 3, 5), size=5, alpha=0.7, beta=0.6, bias=2.0),
    case("LRN", noise(1, 7, 3, 5), size=4, alpha=0.7),
    case("LRN", noise(1, 3, 3, 5), size=9, alpha=0.7),
    case("LRN", noise(3, 1, 2, 2), size=1, alpha=0.7),
)
def test_lrn_divides_by_the_neighbouring_channels(row):
    # ONNX Runtime refuses even sizes, so this follows the operator's definition.
    x = row.operands[0].astype(np.float64)
    given = {"alpha": 1e-4, "beta": 0.75, "bias": 1.0} | row.attributes
    size = given["size"]
    squares = np.pad(x**2, [(0, 0), ((size - 1) // 2, size // 2), (0, 0), (0, 0)])
    sums = sum(squares[:, shift : shift + x.shape[1]] for shift in range(size))
    y = x / (given["bias"] + given["alpha"] / size * sums) ** given["beta"]
    # A sum of positive terms, then the attributes' rounding and five operations.
    check(row, (size + 8) * ROUNDING * np.abs(y), [y.astype(np.float32)])


def softmax_rows(operator):
    x = noise(2, 3, 5, 7, low=-5, high=5)
    return [
        *(case(operator, noise(3, length, low=-5, high=5)) for length in (1, 2, 7, 8, 17, 1001)),
        case(operator, x),
        *(case(operator, x, axis=axis) for axis in (0, 1, 2, 3)),
        *(case(operator, x, axis=axis, since=11) for axis in (-1, -3)),
        case(operator, noise(1, 19, 3, 3, low=-5, high=5), axis=1),
        case(operator, noise(19, low=-5, high=5), axis=0),
    ]


def softmax_roundings(row):
    """The relative error of a probability, in roundings, on both sides together."""
    x = row.operands[0]
    modern = row.opsets.start >= 13
    axis = row.attributes.get("axis", -1 if modern else 1)
    terms = x.shape[axis] if modern else math.prod(x.shape[axis:])
    # exp magnifies the rounding of x − max by that difference, and adds up to 8 of its own; this
    # happens above and below the line.
    return 2 * (2 * (np.ptp(x) + 8) + terms + 2)


@table(*softmax_rows("Softmax"))
def test_softmax_is_right(row):
    check(row, bound=softmax_roundings(row) * ROUNDING * row.expected()[0])


@table(*softmax_rows("LogSoftmax"))
def test_log_softmax_is_right(row):
    # The logarithm turns a relative error into an absolute one.
    check(row, bound=ROUNDING * (softmax_roundings(row) + 4 * np.abs(row.expected()[0])))


ZEROS = np.zeros((1, 2, 3), np.float32)
MASKED = [-np.inf] * 37


@table(
    case("Softmax", ZEROS, axis=1, until=12, oracle=known(ZEROS + 1 / 6)),
    case("Softmax", ZEROS, axis=1, since=13, oracle=known(ZEROS + 1 / 2)),
    case("Softmax", ZEROS, until=12, oracle=known(ZEROS + 1 / 6)),
    case("Softmax", ZEROS, since=13, oracle=known(ZEROS + 1 / 3)),
)
def test_softmax_flattens_from_its_axis_only_before_opset_13(row):
    check(row, bound=ROUNDING)


@table(
    case("Softmax", floats([1000, 1000, -np.inf]), oracle=known(floats([0.5, 0.5, 0]))),
    case("Softmax", floats([-1000, -1000]), oracle=known(floats([0.5, 0.5]))),
    case("Softmax", floats([*MASKED, 3, 3]), oracle=known(floats([0] * 37 + [0.5, 0.5]))),
    case("LogSoftmax", floats([1000, 0, -np.inf]), oracle=known(floats([0, -1000, -np.inf]))),
    case("LogSoftmax", floats([*MASKED, 3]), oracle=known(floats([*MASKED, 0]))),
)
def test_softmax_survives_huge_and_masked_entries(row):
    check(row)


def test_a_batch_normalization_of_an_input_is_one_step():
    graph = Graph()
    parameters = [noise(5, seed=seed, low=0.5) for seed in range(4)]
    y = graph.BatchNormalization(graph.input(noise(2, 5, 9, 11)), *parameters)
    assert optimise(graph, y) == ["ScaleShift"]


def test_an_instance_normalization_of_planes_is_one_step():
    graph = Graph()
    x = graph.input(noise(2, 5, 90, low=3, high=4))
    y = graph.InstanceNormalization(x, noise(5), noise(5, seed=1))
    assert optimise(graph, y) == ["LayerNorm"]
