"""Block-quantized weights in all their forms, against the weights that they stand for."""

import numpy as np
import pytest
from onnx import TensorProto, helper

import muntin
from engines import assert_same_network, sessions
from graphs import Graph, noise, weight
from test_microsoft_operators import build, check


def packed(values, bits):
    """Along the last axis, low bits first."""
    if bits == 8:
        return values.astype(np.uint8)
    even = np.pad(values, [(0, 0), (0, values.shape[1] % 2)]).astype(np.uint8)
    return even[:, ::2] | even[:, 1::2] << 4


class Blocks:
    def __init__(self, columns, depth, bits, size, zero_points):
        generator = np.random.default_rng(depth)
        blocks = -(-depth // size)
        self.values = generator.integers(1 << bits, size=(columns, blocks * size))
        self.scales = generator.normal(0, 0.1, (columns, blocks)).astype(np.float32)
        zeros = generator.integers(1 << bits, size=self.scales.shape)
        if zero_points == "real":
            zeros = np.float32(zeros + 0.25)
        self.zeros = zeros if zero_points else np.full_like(zeros, 1 << bits - 1)
        self.stored_zeros = zero_points and weight(
            zeros if zero_points == "real" else packed(zeros, bits)
        )
        self.attributes = {"K": depth, "N": columns, "bits": bits, "block_size": size}

    def reals(self):
        scales, zeros = (
            x.repeat(self.attributes["block_size"], 1) for x in (self.scales, self.zeros)
        )
        return (np.float64(self.values - zeros) * scales)[:, : self.attributes["K"]]

    def matmul(self, x, bias=None, **attributes):
        values = packed(self.values, self.attributes["bits"]).reshape(*self.scales.shape, -1)
        scales = weight(self.scales.ravel().astype(x.dtype))
        operands = [x, weight(values), scales, self.stored_zeros, None, bias]
        return build("MatMulNBits", operands, **self.attributes | attributes)


@pytest.mark.parametrize("zero_points", [None, "integer", "real"])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize(
    ("columns", "depth", "size"), [(1, 16, 16), (83, 300, 32), (40, 200, 128), (70, 4099, 16)]
)
def test_a_matmul_is_that_of_the_dequantized_weights(columns, depth, size, bits, zero_points):
    blocks, bias = Blocks(columns, depth, bits, size, zero_points), noise(columns)
    model, feeds = blocks.matmul(noise(1, 1, depth), weight(bias))
    for engine, session in sessions(model):
        for rows in [(1, 1), (3, 1), (2, 5), (0, 2)]:
            x = noise(*rows, depth)
            (actual,) = session.run(dict.fromkeys(feeds, x)).values()
            assert_same_network(actual, np.float32(x @ blocks.reals().T + bias), engine)


@pytest.mark.parametrize("isa", muntin.isas())
@pytest.mark.parametrize("zero_points", [None, "integer"])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize(("depth", "size"), [(300, 32), (1000, 64)])
def test_data_that_8_bits_hold_loses_nothing_at_accuracy_level_4(
    depth, size, bits, zero_points, isa
):
    """The largest of everything, in the first row and column, would saturate a sum of 16 bits."""
    blocks = Blocks(50, depth, bits, size, zero_points)
    blocks.values[0] = (1 << bits) - 1
    x = np.random.default_rng(0).integers(-127, 128, (71, depth)).astype(np.float32)
    x[:, ::32], x[0] = -127, -127
    x *= 2.0 ** (np.arange(depth) // 32 % 3)
    model, feeds = blocks.matmul(x, accuracy_level=4)
    first, second = (muntin.Session(model, isa=isa, threads=n).run(feeds)["y0"] for n in (1, 3))
    expected = x @ blocks.reals().T
    assert np.linalg.norm(first - expected) <= 1e-5 * np.linalg.norm(expected)
    assert first.tobytes() == second.tobytes()


def test_rounding_to_8_bits_keeps_rows_apart():
    blocks, x = Blocks(20, 96, 4, 32, None), noise(5, 96) * np.float32([[1], [1e6], [0], [1], [1]])
    x[3, 40], x[4, 7] = np.nan, np.inf
    model, feeds = blocks.matmul(x, accuracy_level=4)
    actual, expected = muntin.Session(model).run(feeds)["y0"], x[:3] @ blocks.reals().T
    assert (
        np.linalg.norm(actual[:3] - expected, axis=1) <= 0.01 * np.linalg.norm(expected, axis=1)
    ).all()
    assert not np.isfinite(actual[3:]).any()


def test_f16_data_is_computed_in_f32():
    blocks, x = Blocks(20, 64, 4, 32, "integer"), noise(2, 64).astype(np.float16)
    blocks.scales = blocks.scales.astype(np.float16)
    model, feeds = blocks.matmul(x)
    actual = muntin.Session(model).run(feeds)["y0"]
    assert actual.dtype == np.float16
    np.testing.assert_allclose(actual, x @ blocks.reals().T, rtol=2**-10, atol=1e-5)


def test_weights_stay_packed():
    model, feeds = Blocks(1024, 1024, 4, 32, None).matmul(noise(8, 1024))
    session = muntin.Session(muntin.Model(model, memory_limit=2 << 20), threads=1)
    assert session.run(feeds)["y0"].shape == (8, 1024)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"bits": 3}, "4 or 8 bits"),
        ({"block_size": 24}, "multiple of 16"),
        ({"block_size": 16}, "scales must be"),
        ({"K": 63}, "64"),
    ],
)
def test_a_format_that_does_not_suit_is_named(attributes, cause):
    model, feeds = Blocks(4, 64, 4, 32, None).matmul(noise(1, 64), **attributes)
    with pytest.raises(muntin.Error, match=cause):
        muntin.Session(model).run(feeds)


@pytest.mark.parametrize("zero_points", [None, "integer"])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("depth", [96, 80])
def test_gathered_rows_match_onnx_runtime(depth, bits, zero_points):
    blocks = Blocks(30, depth, bits, 32, zero_points)
    values = weight(packed(blocks.values[:, :depth], bits))
    operands = [
        values,
        np.int64([[3, 29, 0], [-1, 3, 7]]),
        weight(blocks.scales),
        blocks.stored_zeros,
    ]
    check("GatherBlockQuantized", operands, bits=bits, block_size=32)


@pytest.mark.parametrize("isa", muntin.isas())
@pytest.mark.parametrize("accuracy_level", [0, 4])
@pytest.mark.parametrize(("depth", "size"), [(32, 32), (64, 32), (1100, 32), (300, 64)])
def test_scales_that_bfloat16_holds_give_the_same_bits(depth, size, accuracy_level, isa):
    """One scale that it does not hold, in the last column, keeps all in F32."""
    blocks, results = Blocks(35, depth, 4, size, None), []
    blocks.scales = np.float32(blocks.scales.astype("bfloat16"))
    for _ in range(2):
        model, feeds = blocks.matmul(noise(1, depth), accuracy_level=accuracy_level)
        session = muntin.Session(model, isa=isa)
        results.append(
            [
                session.run(dict.fromkeys(feeds, noise(rows, depth)))["y0"][:, :-1]
                for rows in (1, 30)
            ]
        )
        blocks.scales[-1, 0] = 0.1
    for narrow, wide in zip(*results, strict=True):
        np.testing.assert_array_equal(narrow, wide)


def stored_as(values, type_name):
    return values.astype(helper.tensor_dtype_to_np_dtype(getattr(TensorProto, type_name)))


def quantized_matrix(type_name, shape, axis, block, has_zero_points):
    """DequantizeLinear's inputs, and the weights that they stand for. A `block` of None is all."""
    generator = np.random.default_rng(shape[0])
    count = 16 if "4" in type_name else 256
    least = 0 if type_name.startswith("U") else -count // 2
    values = generator.integers(least, least + count, shape)
    counts = [-(-size // block) if block and at == axis else size for at, size in enumerate(shape)]
    if not block:
        counts = [size if block == 0 and at == axis else 1 for at, size in enumerate(shape)]
    scales = generator.uniform(0.01, 0.1, counts).astype(np.float32) / count
    zeros = generator.integers(least, least + count, counts) * has_zero_points
    spread = [
        x.repeat(block, axis).take(range(shape[axis]), axis) if block else x
        for x in (scales, zeros)
    ]
    listed = [x if block else x.ravel() for x in (scales, stored_as(zeros, type_name))]
    return [stored_as(values, type_name), *listed[: 1 + has_zero_points]], np.float64(
        values - spread[1]
    ) * spread[0]


@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize("type_name", ["INT4", "UINT4", "INT8", "UINT8"])
@pytest.mark.parametrize(
    ("shape", "axis", "block", "how", "stays_packed"),
    [
        ((530, 500), 0, 48, "MatMul", True),
        ((500, 530), 1, 32, "Gemm", True),
        ((500, 530), 1, 64, "Transpose", True),
        ((530, 500), 1, 0, "MatMul", True),
        ((500, 530), 0, None, "Gemm", True),
        ((530, 500), 0, 20, "MatMul", False),
        ((530, 500), 0, 0, "MatMul", False),
        ((9, 7), 0, 4, "MatMul", False),
    ],
)
def test_large_weights_that_are_only_dequantized_stay_packed(
    shape, axis, block, how, stays_packed, type_name, has_zero_points
):
    operands, reals = quantized_matrix(type_name, shape, axis, block, has_zero_points)
    reals = reals if how == "MatMul" else reals.T
    graph, bias = Graph(21), noise(reals.shape[1])
    x = graph.input(noise(1, len(reals)), "x", [None, len(reals)])
    weights = graph.DequantizeLinear(*operands, axis=axis, block_size=block or 0)
    if how == "Gemm":
        y = graph.Gemm(x, weights, bias, transB=1)
    else:
        y = graph.Add(
            graph.MatMul(x, graph.Transpose(weights) if how == "Transpose" else weights), bias
        )
    for engine, session in sessions(graph.build(graph.Relu(y))):
        for rows in (1, 5):
            data = noise(rows, len(reals))
            (actual,) = session.run({"x": data}).values()
            assert_same_network(actual, np.float32(np.maximum(data @ reals + bias, 0)), engine)
        if engine in muntin.isas():
            assert [step.operation for step in session.plan().steps] == [
                "BlockMatMul+Relu" if stays_packed else "MatMul+Relu"
            ]
        if engine == "gles":
            assert {step.device for step in session.plan().steps} == {"gles"}


@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize("type_name", ["INT4", "UINT4"])
@pytest.mark.parametrize("width", [80, 33])
def test_rows_of_a_4_bit_type_are_gathered(width, type_name, has_zero_points):
    (values, *rest), reals = quantized_matrix(type_name, (6, width), 1, 32, has_zero_points)
    rows = np.int64([[5, 0, 2]])
    model, feeds = build(
        "GatherBlockQuantized", [weight(values), rows, *map(weight, rest)], block_size=32
    )
    for engine, session in sessions(model):
        (actual,) = session.run(feeds).values()
        assert_same_network(actual, np.float32(reals[rows]), engine)


def test_a_4_bit_type_is_only_dequantized():
    graph = Graph(21)
    graph.QuantizeLinear(
        graph.input(noise(4)), np.float32(0.01), stored_as(np.array(1), "INT4"), outputs=["q"]
    )
    with pytest.raises(
        muntin.Error, match="int4 is supported only for weights that are dequantized"
    ):
        muntin.Model(graph.build(graph.DequantizeLinear("q", np.float32(1))))


@pytest.mark.parametrize("accuracy_level", [0, 4])
@pytest.mark.parametrize("rows", [1, 80])
def test_a_residual_and_an_activation_are_fused(rows, accuracy_level):
    blocks, graph = Blocks(70, 64, 4, 32, None), Graph()
    x, residual = np.float32(np.tile([127, -3, 50, 1], (rows, 16))) / 64, noise(rows, 70)
    y = graph.MatMulNBits(
        graph.input(x), packed(blocks.values, 4), blocks.scales,
        domain="com.microsoft", accuracy_level=accuracy_level, **blocks.attributes,
    )  # fmt: skip
    model = graph.build(graph.Sigmoid(graph.Add(y, graph.input(residual))))
    for engine, session in sessions(model):
        (actual,) = session.run(graph.feeds).values()
        assert_same_network(
            actual, np.float32(1 / (1 + np.exp(-x @ blocks.reals().T - residual))), engine
        )
        if engine != "reference":
            assert [step.operation for step in session.plan().steps] == ["BlockMatMul+Add+Sigmoid"]
