"""ONNX's quantized operators: within a step of float64, and the same bytes on every tier."""

import numpy as np
import onnx
import pytest

import muntin
from engines import assert_gives
from graphs import Graph, floats, ints, noise, quantized_values, single, weight
from oracles import onnx_reference, onnx_runtime
from plans import stays_quantized

DTYPES = [np.uint8, np.int8]


def zero(dtype, offset):
    """The quantized value this far from the middle."""
    return dtype(offset + (128 if dtype == np.uint8 else 0))


class Qdq(Graph):
    """Adds float operators between DequantizeLinear and QuantizeLinear."""

    def __init__(self, dtype):
        super().__init__(opset=21)
        self.dtype = dtype

    def fed(self, *shape, scale=0.02, offset=-9):
        values = self.input(quantized_values(self.dtype, *shape, seed=len(self.inputs)))
        return self.DequantizeLinear(values, np.float32(scale), zero(self.dtype, offset))

    def weights(self, dtype, *shape, axis=0, offset=0):
        """With no `offset`, each channel has a zero point of its own."""
        scales = noise(shape[axis], low=0.001, high=0.003)
        offsets = noise(shape[axis], low=-99, high=99, dtype=int) if offset is None else offset
        zeros = np.full(shape[axis], zero(dtype, offsets))
        return self.DequantizeLinear(quantized_values(dtype, *shape), scales, zeros, axis=axis)

    def check(self, real, scale=0.05, offset=-20, fuses=True):
        point = zero(self.dtype, offset)
        model = self.build(self.QuantizeLinear(real, np.float32(scale), point))
        (exact,) = onnx_runtime(self.build(real), self.feeds)
        limits = np.iinfo(self.dtype)
        steps = np.clip(
            exact.astype(np.float64) / np.float32(scale) + point, limits.min, limits.max
        )
        assert len(np.unique(np.round(steps))) > min(steps.size, 32) / 4

        results = []
        for isa, threads in [(isa, count) for isa in muntin.isas() for count in (1, 3)]:
            session = muntin.Session(model, isa=isa, threads=threads)
            results += session.run(self.feeds).values()
            assert fuses == stays_quantized(session), session.plan()
        results += muntin.Session(model, reference=True).run(self.feeds).values()
        for result in results:
            assert result.dtype == self.dtype
            assert np.abs(result - steps).max() < 1
        assert not fuses or all(np.array_equal(result, results[0]) for result in results[1:-1])


@pytest.fixture(params=DTYPES, ids=["u8", "s8"])
def graph(request):
    return Qdq(request.param)


CONVOLUTIONS = {
    "pointwise": ((2, 17, 9, 7), (33, 17, 1, 1), {}),
    "one channel": ((1, 1, 9, 7), (3, 1, 3, 3), {"pads": [1, 1, 1, 1]}),
    "picture": ((1, 3, 33, 31), (17, 3, 7, 7), {"pads": [3, 2, 3, 3], "strides": [2, 2]}),
    "few pixels": ((1, 35, 4, 3), (17, 35, 3, 3), {"pads": [1, 1, 1, 1]}),
    "many taps": ((1, 18, 19, 17), (5, 18, 5, 5), {"pads": [4, 0, 1, 4], "dilations": [2, 1]}),
    "many short taps": ((1, 16, 32, 32), (16, 4, 5, 5), {"group": 4}),
    "a column of taps": ((1, 1, 24, 24), (65, 1, 13, 1), {}),
    "groups": ((2, 6, 8, 7), (9, 2, 3, 2), {"group": 3, "pads": [1, 1, 0, 1]}),
    "pointwise groups": ((1, 6, 8, 7), (9, 2, 1, 1), {"group": 3}),
    "one axis": ((2, 5, 40), (7, 5, 4), {"pads": [2, 1]}),
    "depthwise": ((2, 19, 9, 17), (19, 1, 3, 3), {"group": 19, "pads": [1, 1, 1, 1]}),
    "strided depthwise": ((1, 8, 9, 31), (8, 1, 3, 3), {"group": 8, "strides": [2, 2]}),
    "long depthwise": ((1, 3, 19, 21), (3, 1, 17, 17), {"group": 3}),
    "multiplier": ((1, 3, 9, 12), (9, 1, 5, 5), {"group": 3, "pads": [2, 2, 2, 2]}),
}


@pytest.mark.parametrize(
    ("weights", "offset"),
    [(np.int8, 0), (np.uint8, -11), (np.uint8, None)],
    ids=["s8", "u8", "zero points"],
)
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_a_convolution_is_one_integer_operator(graph, name, weights, offset):
    image, filters, attributes = CONVOLUTIONS[name]
    kernel = graph.weights(weights, *filters, offset=offset)
    y = graph.Conv(graph.fed(*image), kernel, noise(filters[0]), **attributes)
    graph.check(graph.Clip(y, np.float32(-2), np.float32(3)), scale=0.03)


@pytest.mark.parametrize("channels", [1, 3, 17])
@pytest.mark.parametrize("is_depthwise", [False, True], ids=["dense", "depthwise"])
def test_per_channel_scales_give_equal_values_on_every_tier(graph, channels, is_depthwise):
    """Scales that are powers of two leave only one rounding, so there is one right answer."""
    kernel = quantized_values(np.int8, channels, 1 if is_depthwise else channels, 3, 3)
    scales = np.exp2(-9 - np.arange(channels, dtype=np.float32) % 3)
    y = graph.Conv(
        graph.fed(1, channels, 5, 7, scale=2**-6),
        graph.DequantizeLinear(kernel, scales, axis=0),
        group=channels if is_depthwise else 1,
        pads=[1] * 4,
    )
    model = graph.build(graph.QuantizeLinear(y, np.float32(2**-7), zero(graph.dtype, 5)))
    (expected,) = onnx_reference(model, graph.feeds)
    assert len(np.unique(expected)) > 20
    assert_gives(model, graph.feeds, expected)


def test_a_matmul_takes_in_its_bias_and_activation(graph):
    y = graph.MatMul(graph.fed(3, 11, 37), graph.weights(np.int8, 37, 19, axis=1))
    graph.check(graph.Relu(graph.Add(noise(19), y)))


def test_a_gemm_of_transposed_weights_is_an_integer_operator(graph):
    kernel = graph.weights(np.uint8, 50, 37, offset=5)
    graph.check(graph.Gemm(graph.fed(1, 37), kernel, noise(50), transB=1))


@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul"])
def test_arithmetic_broadcasts_between_encodings(graph, operator):
    y = graph.node(operator, graph.fed(2, 5, 37), graph.fed(5, 1, scale=0.013, offset=30))
    graph.check(graph.Relu(y))


WINDOW = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "strides": [2, 1]}
OF_ONE_IMAGE = {
    "average": lambda graph, x: graph.AveragePool(x, **WINDOW),
    "average with padding": lambda graph, x: graph.AveragePool(x, count_include_pad=1, **WINDOW),
    "maximum": lambda graph, x: graph.MaxPool(x, **WINDOW),
    "global average": lambda graph, x: graph.GlobalAveragePool(x),
    "mean": lambda graph, x: graph.ReduceMean(x, ints(1), keepdims=0),
    "linear": lambda graph, x: graph.Resize(x, None, floats(1, 1, 1.7, 0.6), mode="linear"),
    "linear along one": lambda graph, x: graph.Resize(x, None, floats(1, 1, 1, 2), mode="linear"),
    "nearest": lambda graph, x: graph.Resize(x, None, floats(1, 1, 2, 3)),
    "pad": lambda graph, x: graph.Pad(x, ints(0, 0, 1, 2, 0, 1, 0, 3)),
    "reflect": lambda graph, x: graph.Pad(x, ints(0, 0, 1, 2, 0, 1, 0, 3), mode="reflect"),
    "slice": lambda graph, x: graph.Transpose(graph.Slice(x, ints(1), ints(4), ints(2))),
    "concat": lambda graph, x: graph.Concat(x, graph.fed(2, 3, 7, 6, scale=0.01), axis=1),
    "tanh": lambda graph, x: graph.Tanh(x),
    "a formula": lambda graph, x: graph.Mul(x, graph.Exp(graph.Div(x, np.float32(-4)))),
}


@pytest.mark.parametrize("name", OF_ONE_IMAGE)
def test_an_operator_stays_in_integers(graph, name):
    graph.check(OF_ONE_IMAGE[name](graph, graph.fed(2, 19, 7, 6)), scale=0.015)


@pytest.mark.parametrize(
    ("operator", "scale", "offset"),
    [("Softmax", 1 / 256, -128), ("Softmax", 1 / 300, -100), ("LogSoftmax", 0.03, 120)],
)
@pytest.mark.parametrize("axis", [1, -1])
def test_softmax_stays_in_integers(graph, operator, scale, offset, axis):
    graph.check(graph.node(operator, graph.fed(3, 5, 7), axis=axis), scale, offset)


def test_a_bias_that_fills_32_bits_does_not_overflow(graph):
    kernel = quantized_values(np.int8, 64, 2)
    kernel[:, 1] = 127
    scales = floats(0.002, 2.0**-26)
    bias = np.int32([5, 2**31 - 1024])
    y = graph.Gemm(
        graph.fed(20, 64),
        graph.DequantizeLinear(kernel, scales),
        graph.DequantizeLinear(bias, scales * np.float32(0.02), axis=0),
    )
    graph.check(y)


@pytest.mark.parametrize(("left", "right"), [((2, 1, 9, 7), (3, 7, 19)), ((30, 37), (37, 5))])
def test_a_matmul_of_two_activations_stays_in_integers(graph, left, right):
    graph.check(graph.MatMul(graph.fed(*left), graph.fed(*right, offset=17)), scale=0.2)


def test_signed_and_unsigned_values_go_together(graph):
    other = np.int8 if graph.dtype == np.uint8 else np.uint8
    y = graph.DequantizeLinear(
        graph.input(quantized_values(other, 9, 7)), np.float32(0.01), zero(other, 3)
    )
    graph.check(graph.Add(graph.fed(9, 7), y))


def test_what_does_not_fuse_still_runs(graph):
    y = graph.ConvTranspose(graph.fed(1, 3, 5, 4), graph.weights(np.int8, 3, 2, 3, 3, axis=1))
    graph.check(y, fuses=False)


def test_requantization_rounds_half_to_even_in_the_body_and_the_tail():
    sums = np.arange(-8, 9, dtype=np.int8).reshape(1, 1, 1, 17)
    one, none = weight(np.float32(1)), weight(np.int8(0))
    kernel, quarter = weight(np.ones((19, 1, 1, 1), np.int8)), weight(np.float32(4))
    model, feeds = single("QLinearConv", [sums, one, none, kernel, one, none, quarter, none])
    assert_gives(model, feeds, np.tile(np.round(sums / 4).astype(np.int8), (1, 19, 1, 1)))


@pytest.mark.parametrize("value", [127, -128, 64, -64, 65, -65])
def test_integer_matmuls_do_not_saturate(value):
    a, b = np.full((4, 64), 255, np.uint8), np.full((64, 16), value, np.int8)
    expected = np.full((4, 16), 255 * 64 * value, np.int32)
    assert_gives(*single("MatMulInteger", [a, weight(b)]), expected)
    convolution = single("ConvInteger", [a.reshape(4, 16, 2, 2), weight(b.reshape(16, 16, 2, 2))])
    assert_gives(*convolution, expected.reshape(4, 16, 1, 1))


@pytest.mark.parametrize("stores_weights", [True, False])
@pytest.mark.parametrize(
    ("operator", "data", "weights", "attributes"),
    [
        ("MatMulInteger", (2, 30, 37), (37, 19), {}),
        ("ConvInteger", (1, 5, 7, 6), (9, 5, 3, 3), {"pads": [1, 1, 1, 1]}),
        ("ConvInteger", (1, 5, 7, 6), (5, 1, 3, 3), {"pads": [1, 0, 1, 1], "group": 5}),
    ],
)
def test_dynamic_quantization_is_exact(operator, data, weights, attributes, stores_weights):
    graph = Graph()
    x, scale, point = graph.DynamicQuantizeLinear(graph.input(noise(*data, low=-0.3)), outputs=3)
    kernel = quantized_values(np.uint8, *weights)
    kernel = kernel if stores_weights else graph.input(kernel)
    model = graph.build(graph.node(operator, x, kernel, point, np.uint8(119), **attributes), scale)
    assert_gives(model, graph.feeds, *onnx_reference(model, graph.feeds))


def test_an_integer_matmul_takes_a_zero_point_for_each_column():
    a, b, zeros = (
        quantized_values(np.uint8, 30, 9),
        quantized_values(np.int8, 9, 19),
        quantized_values(np.int8, 19),
    )
    model, feeds = single("MatMulInteger", [a, weight(b), weight(np.uint8(7)), weight(zeros)])
    assert_gives(model, feeds, (a.astype(np.int32) - 7) @ (b.astype(np.int32) - zeros))


def test_dynamic_quantization_of_zeros_gives_zeros():
    model, feeds = single("DynamicQuantizeLinear", [np.zeros(5, np.float32)], outputs=3)
    assert_gives(model, feeds, np.zeros(5, np.uint8), np.float32(1), np.uint8(0))


@pytest.mark.parametrize("dtype", DTYPES)
def test_quantizing_saturates_and_rounds_half_to_even(dtype):
    x = np.tile(floats(0.25, 0.75, -0.25, -0.75, 1e30, -1e30, np.inf, -np.inf, np.nan), 5)
    limits = np.iinfo(dtype)
    point = int(zero(dtype, 3))
    row = [point, point + 2, point, point - 2, *[limits.max, limits.min] * 2, point]
    model, feeds = single("QuantizeLinear", [x, weight(np.float32(0.5)), weight(dtype(point))])
    assert_gives(model, feeds, np.tile(np.array(row, dtype), 5))


@pytest.mark.parametrize(("scales", "attributes"), [((7,), {}), ((9, 3), {"block_size": 3})])
def test_weights_alone_are_dequantized_when_the_model_is_loaded(scales, attributes):
    graph = Graph(opset=21)
    stored = (
        quantized_values(np.int8, 9, 7),
        np.exp2(np.round(noise(*scales) * 3)),
        quantized_values(np.int8, *scales),
    )
    x = graph.input(np.round(noise(4, 9) * 8))
    model = graph.build(graph.MatMul(x, graph.DequantizeLinear(*stored, **attributes)))
    assert_gives(model, graph.feeds, *onnx_reference(model, graph.feeds))
    assert [step.operation for step in muntin.Session(model).plan().steps] == ["MatMul"]


def triple(graph, *shape, scale=0.02):
    values = graph.input(quantized_values(np.uint8, *shape, seed=len(graph.inputs)))
    return values, np.float32(scale), np.uint8(120)


RESULT = np.float32(0.03), np.uint8(100)
MICROSOFT = {
    "QLinearAdd": lambda g: ([*triple(g, 3, 19), *triple(g, 19, scale=0.01), *RESULT], {}),
    "QLinearMul": lambda g: ([*triple(g, 3, 19), *triple(g, 3, 19), *RESULT], {}),
    "QLinearSigmoid": lambda g: ([*triple(g, 3, 19), np.float32(1 / 256), np.uint8(0)], {}),
    "QLinearLeakyRelu": lambda g: ([*triple(g, 3, 19), *RESULT], {"alpha": 0.25}),
    "QLinearSoftmax": lambda g: (
        [*triple(g, 3, 19), np.float32(1 / 256), np.uint8(0)],
        {"opset": 13},
    ),
    "QLinearAveragePool": lambda g: ([*triple(g, 1, 3, 6, 7), *RESULT], {"kernel_shape": [2, 3]}),
    "QLinearGlobalAveragePool": lambda g: ([*triple(g, 1, 3, 2, 9), *RESULT], {"channels_last": 1}),
    "QLinearConcat": lambda g: (
        [*RESULT, *triple(g, 3, 4), *triple(g, 3, 2, scale=0.01)],
        {"axis": 1},
    ),
    "QLinearWhere": lambda g: ([noise(3, 4) > 0, *triple(g, 3, 4), *triple(g, 4), *RESULT], {}),
    "QGemm": lambda g: (
        [
            *triple(g, 3, 19),
            *(
                quantized_values(np.uint8, 7, 19),
                noise(7, low=0.001, high=0.002),
                np.full(7, 128, np.uint8),
            ),
            noise(7, low=-9000, high=9000, dtype=np.int32),
            *RESULT,
        ],
        {"transB": 1},
    ),
}


@pytest.mark.parametrize("operator", MICROSOFT)
def test_an_operator_of_onnx_runtimes_quantizer_is_within_a_step_of_it(operator):
    graph = Graph()
    operands, attributes = MICROSOFT[operator](graph)
    model = graph.model(graph.node(operator, *operands, domain="com.microsoft", **attributes))
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    (expected,) = onnx_runtime(model.SerializeToString(), graph.feeds)
    (actual,) = muntin.Session(model.SerializeToString()).run(graph.feeds).values()
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("types", [(a, b) for a in DTYPES for b in DTYPES], ids=str)
@pytest.mark.parametrize(
    ("left", "right", "left_zeros", "right_zeros"),
    [
        ((3, 30, 300), (3, 300, 19), (), ()),
        ((2, 1, 5, 37), (3, 37, 40), (2, 1, 5, 1), (3, 1, 40)),
        ((30, 37), (37, 19), (30,), (19,)),
        ((37,), (37, 19), (), (19,)),
    ],
)
def test_an_integer_matmul_of_two_inputs_is_exact(types, left, right, left_zeros, right_zeros):
    a, b = quantized_values(types[0], *left), quantized_values(types[1], *right, seed=1)
    y = noise(*left_zeros, low=0, high=100, dtype=types[0])
    z = noise(*right_zeros, low=0, high=100, dtype=types[1], seed=1)
    rows = y.reshape(-1, 1) if y.ndim == 1 else y
    expected = (a.astype(np.int32) - rows) @ (b.astype(np.int32) - z)
    model, feeds = single("MatMulInteger", [a, b, y, z])
    assert_gives(model, feeds, expected)
    assert all(step.kernel != "ReferenceKernel" for step in muntin.Session(model).plan().steps)


def test_an_integer_convolution_of_two_inputs_takes_a_zero_point_for_each_filter():
    x, w = quantized_values(np.uint8, 2, 6, 7, 5), quantized_values(np.int8, 10, 3, 3, 2)
    zeros = quantized_values(np.int8, 10)
    attributes = {"pads": [1, 0, 2, 1], "group": 2}
    shifted = [x.astype(np.float64) - 9, w.astype(np.float64) - zeros.reshape(-1, 1, 1, 1)]
    (sums,) = onnx_reference(*single("Conv", shifted, **attributes))
    model, feeds = single("ConvInteger", [x, w, np.uint8(9), zeros], **attributes)
    assert_gives(model, feeds, sums.astype(np.int32))


@pytest.mark.parametrize("scales", [(), (19,)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_dynamically_quantized_matmul_takes_in_its_scaling_and_bias(dtype, scales):
    graph = Graph()
    data = graph.input(noise(2, 30, 37, low=-0.3), shape=[None, None, 37])
    x, scale, point = graph.DynamicQuantizeLinear(data, outputs=3)
    sums = graph.MatMulInteger(x, quantized_values(dtype, 37, 19), point, zero(dtype, 3))
    factors = graph.Mul(scale, noise(*scales, low=0.01, high=0.02))
    y = graph.Add(graph.Mul(graph.Cast(sums, to=onnx.TensorProto.FLOAT), factors), noise(19))
    model = graph.build(graph.Relu(y))
    assert_gives(model, graph.feeds, *onnx_reference(model, graph.feeds))
    session = muntin.Session(model)
    session.run(graph.feeds)
    operations = {step.operation for step in session.plan().steps}
    assert operations == {"DynamicQuantize", "DynamicMatMul+Relu"}


def test_between_layers_both_signs_run_as_one():
    def network(dtype):
        graph = Qdq(dtype)

        def rounded(real, scale=0.03, offset=11):
            encoding = np.float32(scale), zero(dtype, offset)
            return graph.DequantizeLinear(graph.QuantizeLinear(real, *encoding), *encoding)

        def convolved(x, *shape, **attributes):
            return graph.Conv(x, graph.weights(np.int8, *shape), **attributes)

        x = rounded(convolved(rounded(graph.input(noise(1, 8, 9, 9))), 16, 8, 3, 3))
        padded = rounded(graph.Pad(x, ints(0, 0, 1, 1, 0, 0, 1, 1)))
        y = rounded(graph.Relu(convolved(padded, 16, 1, 3, 3, group=16)), 0.01, -100)
        y = rounded(graph.Add(rounded(graph.Add(x, y)), rounded(noise(1, 16, 1, 1))))
        y = rounded(graph.Concat(y, rounded(graph.Tanh(y)), axis=1))
        y = rounded(graph.MaxPool(y, kernel_shape=[2, 2], pads=[1, 1, 0, 0]))
        model = graph.build(rounded(convolved(y, 12, 32, 1, 1)), x)
        session = muntin.Session(model)
        results = list(session.run(graph.feeds).values())
        for ours, theirs in zip(results, onnx_runtime(model, graph.feeds), strict=True):
            assert np.abs(ours - theirs).max() < 2.5 * 0.03
        return results, [step.kernel for step in session.plan().steps]

    (unsigned, unsigned_kernels), (signed, signed_kernels) = map(network, DTYPES)
    assert len(np.unique(signed[0])) > 32
    assert all(map(np.array_equal, signed, unsigned))
    assert signed_kernels == unsigned_kernels
