"""Operators that must run on the GPU. The shared suite would also pass if they fell back."""

import math

import numpy as np
import pytest

from engines import ROUNDING, assert_same_network, assert_within
from gpu import (
    HALF_ROUNDING,
    TARGETS,
    context_for,
    needs_gpu,
    on_gpu,
    reference,
    run_wholly_on_gpu,
)
from graphs import Graph, floats, ints, noise, single, weight

pytestmark = needs_gpu


def families(dtype):
    """One-node models. In F16, each rounds its result and nothing before."""

    def values(*shape, **limits):
        return noise(*shape, dtype=dtype, **limits)

    def stored(*shape):
        return weight(values(*shape))

    image, pads = values(2, 5, 7, 9), weight(ints(0, 0, 1, 2, 0, 0, 2, 1))
    window = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [2, 2]}
    unary = ["Relu", "LeakyRelu", "Sigmoid", "Tanh", "HardSwish", "HardSigmoid", "Elu", "Exp"]
    return {
        "conv": ("Conv", [image, stored(6, 5, 3, 3), stored(6)], window),
        "pointwise conv": ("Conv", [image, stored(6, 5, 1, 1)], {}),
        "1-D conv": ("Conv", [values(1, 5, 11), stored(6, 5, 3)], {}),
        "depthwise": ("Conv", [image, stored(5, 1, 3, 3), stored(5)], window | {"group": 5}),
        "transposed conv": ("ConvTranspose", [image, stored(5, 3, 3, 3)], window),
        "matmul": ("MatMul", [values(7, 13), stored(13, 9)], {}),
        "batched matmul": ("MatMul", [values(3, 7, 13), values(3, 13, 9)], {}),
        "vector by matrix": ("Gemm", [values(1, 13), stored(9, 13)], {"transB": 1}),
        "max pool": ("MaxPool", [image], window),
        "average pool": ("AveragePool", [image], window),
        "global pool": ("GlobalAveragePool", [image], {}),
        **{
            name: (name, [image, values(5, 1, 1, low=0.5)], {})
            for name in ("Add", "Sub", "Mul", "Div")
        },
        **{name: (name, [image], {}) for name in unary},
        "softmax": ("Softmax", [image], {}),
        "channel softmax": ("Softmax", [image], {"axis": 1}),
        "concat": ("Concat", [image, values(2, 3, 7, 9)], {"axis": 1}),
        "concat of odd rows": ("Concat", [image, values(2, 5, 7, 3)], {"axis": 3}),
        "nearest resize": ("Resize", [image, None, weight(floats(1, 1, 2, 2))], {}),
        "linear resize": ("Resize", [image, None, weight(floats(1, 1, 1, 2))], {"mode": "linear"}),
        "constant pad": ("Pad", [image, pads], {}),
        "reflecting pad": ("Pad", [image, pads], {"mode": "reflect"}),
        "transpose": ("Transpose", [image], {"perm": [3, 0, 2, 1]}),
    }


FLOAT_FAMILIES, HALF_FAMILIES = families(np.float32), families(np.float16)


@pytest.mark.parametrize("name", FLOAT_FAMILIES)
def test_an_f32_operator_runs_on_the_gpu(name):
    operator, operands, attributes = FLOAT_FAMILIES[name]
    model, feeds = single(operator, operands, **attributes)
    assert_same_network(run_wholly_on_gpu(model, feeds), reference(model, feeds))


@pytest.mark.parametrize("name", HALF_FAMILIES)
def test_an_f16_operator_runs_on_the_gpu_and_rounds_once(name):
    operator, operands, attributes = HALF_FAMILIES[name]
    model, feeds = single(operator, operands, **attributes)
    expected = reference(model, feeds)
    # The two may round to neighbours. Before that, at most 46 terms within ±1 were added in F32.
    bound = 2 * HALF_ROUNDING * np.abs(expected.astype(np.float64)) + 46 * 46 * ROUNDING
    assert_within(run_wholly_on_gpu(model, feeds), expected, bound)


def ones(*shape):
    return np.ones(shape, np.float32)


#: More iterations than llvmpipe lets an invocation make. Sums of ones this long are exact in F32.
DEPTH = 100_000

DEEP_PRODUCTS = {
    "vector by matrix": ("MatMul", (1, DEPTH), (DEPTH, 5)),
    "matmul": ("MatMul", (9, DEPTH), (DEPTH, 7)),
    "pointwise conv": ("Conv", (1, DEPTH, 2, 3), (5, DEPTH, 1, 1)),
    "conv": ("Conv", (1, DEPTH // 25, 6, 7), (5, DEPTH // 25, 5, 5)),
}


@pytest.mark.parametrize("target", ["generic", "nvidia", "software"])
@pytest.mark.parametrize("operand", [weight, np.asarray], ids=["stored", "fed"])
@pytest.mark.parametrize("name", DEEP_PRODUCTS)
def test_a_deep_matmul_adds_every_term(name, operand, target):
    operator, a, b = DEEP_PRODUCTS[name]
    model, feeds = single(operator, [ones(*a), operand(ones(*b))])
    assert set(run_wholly_on_gpu(model, feeds, context=context_for(target)).flat) == {DEPTH}


@pytest.mark.parametrize("side", [125, 317])
def test_a_huge_window_adds_every_term_wherever_it_runs(side):
    image = ones(1, 2, side, side + 1)
    model, feeds = single("Conv", [image, weight(ones(2, 1, side, side))], group=2)
    assert set(on_gpu(model).run(feeds)["output0"].flat) == {side * side}
    image[:, :, -1, -2] = 3
    model, feeds = single("MaxPool", [image], kernel_shape=[side, side])
    assert set(on_gpu(model).run(feeds)["output0"].flat) == {3}


@pytest.mark.parametrize("shape", [(100_003,), (100_003, 3), (5_000_011,)], ids=str)
def test_a_long_reduction_adds_every_term(shape):
    # Every partial sum is a whole number below 2^24, and so exact.
    values = np.floor(noise(*shape, low=1, high=3))
    sums = values.sum(0, np.float64, keepdims=True).astype(np.float32)
    assert_within(run_wholly_on_gpu(*single("ReduceSum", [values, weight(ints(0))])), sums)
    # GLSL ES allows a division 2.5 units in the last place, and the expected one is rounded too.
    means = sums / np.float32(shape[0])
    actual = run_wholly_on_gpu(*single("ReduceMean", [values], axes=[0]))
    assert_within(actual, means, 6 * ROUNDING * means)


def test_a_long_softmax_sees_the_end_of_its_row():
    rows = noise(2, 100_000)
    rows[1, -1] = 12
    model, feeds = single("Softmax", [rows])
    expected = reference(model, feeds)
    assert_within(run_wholly_on_gpu(model, feeds), expected, 1e-4 * expected)


#: The operator, the image, the weights and the attributes.
CONVOLUTIONS = {
    "first layer": (
        "Conv",
        (1, 3, 19, 17),
        (7, 3, 5, 5),
        {"strides": [2, 2], "pads": [2, 1, 2, 3]},
    ),
    "several tiles": ("Conv", (2, 21, 13, 11), (133, 21, 3, 3), {"pads": [1] * 4}),
    "pointwise": ("Conv", (1, 37, 15, 9), (67, 37, 1, 1), {}),
    "one pixel": ("Conv", (1, 131, 1, 1), (35, 131, 1, 1), {}),
    "several images in a block": ("Conv", (7, 12, 3, 1), (6, 12, 2, 1), {}),
    "K cut within a tap": ("Conv", (1, 9, 9, 12), (5, 9, 7, 5), {"pads": [1, 2, 3, 0]}),
    "several rows of taps in a slab": ("Conv", (2, 1, 14, 3), (5, 1, 11, 1), {}),
    "groups": ("Conv", (2, 15, 9, 10), (21, 5, 3, 2), {"group": 3, "dilations": [2, 1]}),
    "depthwise": ("Conv", (1, 7, 9, 11), (14, 1, 3, 3), {"group": 7, "pads": [1] * 4}),
    "transposed": ("ConvTranspose", (1, 10, 5, 7), (10, 9, 3, 3), {"group": 2, "strides": [2, 3]}),
}


@pytest.mark.parametrize("stored", [True, False], ids=["stored", "fed"])
@pytest.mark.parametrize("name", CONVOLUTIONS)
@pytest.mark.parametrize("target", TARGETS)
def test_every_target_convolves_with_a_bias_a_residual_and_an_activation(target, name, stored):
    operator, image, kernel, attributes = CONVOLUTIONS[name]
    image, kernel = noise(*image), noise(*kernel)
    magnitudes = reference(*single(operator, [np.abs(image), np.abs(kernel)], **attributes))
    bias, residual = noise(magnitudes.shape[1]), noise(*magnitudes.shape)

    graph = Graph()
    weights = [kernel, bias] if stored else [graph.input(kernel), graph.input(bias)]
    y = graph.node(operator, graph.input(image), *weights, **attributes)
    model = graph.build(graph.LeakyRelu(graph.Add(y, graph.input(residual)), alpha=0.5))
    session = on_gpu(model, context=context_for(target))
    (actual,) = session.run(graph.feeds).values()

    steps = session.plan().steps
    assert {step.device for step in steps} == {"gles"}
    assert not any(step.operation in ("Add", "LeakyRelu") for step in steps)
    # Each term, the bias and the residual among them, is rounded at most once for each term.
    terms = kernel.size // bias.size + 2
    assert_within(actual, reference(model, graph.feeds), (terms + 3) * ROUNDING * (magnitudes + 2))


def chain_of_convolutions(image, kernels):
    graph = Graph()
    y = graph.input(image)
    for kernel in kernels:
        y = graph.Relu(graph.Conv(y, kernel, pads=[1] * 4))
    return graph.build(y), graph.feeds


def test_f16_storage_only_rounds_what_it_stores():
    # With positive terms nothing cancels, so each rounding adds to the relative error and no more.
    image = noise(1, 8, 13, 11, low=0.5)
    kernels = [noise(8, 8, 3, 3, seed=seed, low=0.01, high=0.02) for seed in range(3)]
    model, feeds = chain_of_convolutions(image, kernels)
    expected = reference(model, feeds)
    actual = run_wholly_on_gpu(model, feeds, f16_storage=True)

    # The input, and each layer's weights and result.
    stored, sums = 1 + 2 * len(kernels), len(kernels) * math.prod(kernels[0].shape[1:])
    assert_within(actual, expected, (stored * HALF_ROUNDING + sums * ROUNDING) * expected)
    assert not np.array_equal(actual, run_wholly_on_gpu(model, feeds))


def test_f16_storage_about_halves_the_arena():
    # The input and the output stay F32, so they are kept small.
    kernels = [noise(32, 1, 3, 3), noise(32, 32, 3, 3), noise(1, 32, 3, 3)]
    model, _ = chain_of_convolutions(noise(1, 1, 64, 64), kernels)
    full, half = (on_gpu(model, f16_storage=flag).plan().arena_bytes for flag in (False, True))
    assert 0.45 * full < half < 0.55 * full


def test_f16_storage_leaves_room_for_squares_and_their_statistics():
    image = noise(1, 4, 16, 16, low=-3000, high=3000)
    model, feeds = single("InstanceNormalization", [image, weight(ones(4)), weight(ones(4))])
    expected = reference(model, feeds)
    # The centred values, and up to three more tensors of a size below 4, are rounded.
    bound = 4 * 4 * HALF_ROUNDING
    assert_within(run_wholly_on_gpu(model, feeds, f16_storage=True), expected, bound)


def test_f16_storage_keeps_sums_between_the_steps_of_a_reduction_in_f32():
    model, feeds = single("ReduceSum", [ones(300, 2, 30) * 512, weight(np.int64([0, 2]))])
    assert set(run_wholly_on_gpu(model, feeds, f16_storage=True).flat) == {300 * 30 * 512}


def test_f16_storage_keeps_sums_in_f32():
    # A sum of ones in F16 would stop at 2,048.
    model, feeds = single("MatMul", [ones(3, 5001), weight(ones(5001, 5))])
    assert set(run_wholly_on_gpu(model, feeds, f16_storage=True).flat) == {5001}
