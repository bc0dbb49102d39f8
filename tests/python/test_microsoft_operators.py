"""The operators that ONNX Runtime's optimisers and quantizers write, against ONNX Runtime."""

import numpy as np
import pytest

import muntin
from engines import assert_same_network, sessions
from graphs import Graph, floats, noise, quantized_values, weight
from graphs import Weight as Stored
from oracles import onnx_runtime

F, I32 = np.float32, np.int32
TOKENS, OTHER = noise(2, 5, 12), noise(2, 5, 12, seed=1)
GAIN, SHIFT, BIAS = (weight(noise(12, seed=seed)) for seed in range(3))
PRESENT = I32([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]])


def build(operator, operands, outputs=1, domain="com.microsoft", **attributes):
    """Batches and lengths are left open."""
    graph = Graph()

    def value(operand):
        if operand is None or isinstance(operand, Stored):
            return operand and operand.array
        return graph.input(operand, shape=[None] * operand.ndim)

    names = outputs if isinstance(outputs, list) else [f"y{i}" for i in range(outputs)]
    graph.node(operator, *map(value, operands), outputs=names, domain=domain, **attributes)
    model = graph.model(*filter(None, names))
    for output in model.graph.output:
        output.ClearField("type")
    return model.SerializeToString(), graph.feeds


def check(*arguments, **attributes):
    """Returns the operations that it runs as."""
    model, feeds = build(*arguments, **attributes)
    expected = onnx_runtime(model, feeds)
    for engine, session in sessions(model):
        for actual, wanted in zip(session.run(feeds).values(), expected, strict=True):
            assert_same_network(actual, wanted, engine)
    session = muntin.Session(model)
    session.run(feeds)
    return [step.operation for step in session.plan().steps]


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("LeakyRelu", [0.2]),
        ("Clip", [-0.5, 1.0]),
        ("HardSigmoid", [0.3, 0.4]),
    ],
)
def test_a_fused_convolution_adds_its_residual_before_its_activation(activation, parameters):
    operands = [noise(1, 8, 7, 7), weight(noise(9, 8, 3, 3)), weight(noise(9)), noise(1, 9, 5, 5)]
    attributes = {"activation_params": parameters} if parameters else {}
    operations = check("FusedConv", operands, activation=activation, **attributes)
    assert any(operation.startswith("Conv+Add+") for operation in operations)


@pytest.mark.parametrize(
    "attributes",
    [
        {"activation": "Relu"},
        {"activation": "LeakyRelu", "activation_alpha": 0.3},
        {"activation": "Selu", "activation_alpha": 1.5, "activation_gamma": 1.2},
        {"activation": "ScaledTanh", "activation_alpha": 1.5, "activation_beta": 0.4},
    ],
)
def test_a_fused_gemm(attributes):
    check("FusedGemm", [noise(5, 7), weight(noise(12, 7)), BIAS], transB=1, **attributes)


@pytest.mark.parametrize("flags", range(16))
def test_a_fused_matmul_transposes_as_its_flags_say(flags):
    names = ("transA", "transB", "transBatchA", "transBatchB")
    attributes = {name: flags >> bit & 1 for bit, name in enumerate(names)}
    check("FusedMatMul", [noise(3, 3, 3, 3), noise(3, 3, 3, 3, seed=1)], alpha=0.7, **attributes)


@pytest.mark.parametrize(
    ("operator", "operands"),
    [("Gelu", []), ("BiasGelu", [BIAS]), ("FastGelu", []), ("FastGelu", [BIAS]), ("QuickGelu", [])],
)
def test_the_gelu_family(operator, operands):
    check(operator, [3 * TOKENS, *operands])


@pytest.mark.parametrize("outputs", [1, ["y", "", "", "sum"]])
@pytest.mark.parametrize("skip", [OTHER, OTHER[0]], ids=["whole", "broadcast"])
def test_the_skip_norms(skip, outputs):
    check("SkipLayerNormalization", [TOKENS, skip, GAIN, SHIFT, BIAS], outputs)
    check("SkipSimplifiedLayerNormalization", [TOKENS, skip, GAIN, BIAS], outputs, epsilon=0.1)


def test_the_simplified_norm():
    assert check("SimplifiedLayerNormalization", [TOKENS, GAIN], domain="") == ["RMSNorm"]


IDS = noise(2, 5, low=0, high=20, dtype=I32)


@pytest.mark.parametrize("segments", [None, PRESENT])
@pytest.mark.parametrize("rest", [[], [PRESENT], [PRESENT, IDS[:1] % 8]], ids=len)
def test_an_embedding_with_its_norm(segments, rest):
    tables = [
        weight(noise(20, 12)),
        weight(noise(8, 12)),
        None if segments is None else weight(noise(2, 12)),
    ]
    check("EmbedLayerNormalization", [IDS, segments, *tables, GAIN, SHIFT, *rest], 3)


def test_a_quantized_embedding():
    shapes = (20, 12), (8, 12), (2, 12), (12,), (12,)
    tables = [weight(quantized_values(np.uint8, *shape)) for shape in shapes]
    scales = [weight(F(0.01 * i)) for i in range(1, 6)]
    zeros = [weight(np.uint8(120 + i)) for i in range(5)]
    check("QEmbedLayerNormalization", [IDS, PRESENT, *tables, PRESENT, *scales, *zeros], 2)


MASKS = {
    "none": None,
    "ends": I32([5, 2]),
    "ends and starts": I32([5, 4, 0, 2]),
    "keys": PRESENT,
    "queries and keys": np.tril(np.ones((2, 5, 5), I32), 1),
}
PROJECTION = [weight(noise(12, 36) / 2), weight(noise(36))]


@pytest.mark.parametrize("mask", MASKS)
def test_attention_takes_every_form_of_mask(mask):
    operations = check("Attention", [TOKENS, *PROJECTION, MASKS[mask]], num_heads=3)
    assert "Attention" in operations


def test_attention_with_a_past_a_bias_and_its_own_sizes():
    past, bias = noise(2, 2, 3, 4, 4), noise(1, 3, 5, 5)
    check("Attention", [TOKENS, *PROJECTION, None, past], 2, num_heads=3, unidirectional=1)
    attributes = {"num_heads": 3, "scale": 0.3, "qkv_hidden_sizes": [9, 9, 18]}
    check("Attention", [TOKENS, *PROJECTION, PRESENT, None, bias], **attributes)


def test_a_sequence_that_is_all_padding_attends_as_in_onnx_runtime():
    lowest = float(np.finfo(F).min)
    operands = [TOKENS, *PROJECTION, PRESENT * I32([[1], [0]])]
    check("Attention", operands, num_heads=3, mask_filter_value=lowest)


@pytest.mark.parametrize("scales", [(), (36,)])
def test_quantized_attention(scales):
    x, weights = quantized_values(np.uint8, 2, 5, 12), quantized_values(np.uint8, 12, 36)
    factors = [F(0.01), weight(noise(*scales, low=0.002, high=0.004))]
    zeros = [np.uint8(120), weight(np.full(scales, 130, np.uint8))]
    check("QAttention", [x, weight(weights), PROJECTION[1], *factors, PRESENT, *zeros], num_heads=3)


KEYS, VALUES = noise(2, 7, 12), noise(2, 7, 12, seed=1)
APART = noise(2, 3, 7, 4), noise(2, 3, 7, 4, seed=1)


@pytest.mark.parametrize(
    ("operands", "outputs", "attributes"),
    [
        ([TOKENS, KEYS, VALUES], 1, {}),
        ([TOKENS, KEYS, noise(2, 7, 6), weight(noise(30))], 1, {"scale": 0.4}),
        ([TOKENS, *APART], 1, {}),
        ([TOKENS, OTHER, OTHER, None, I32([5, 3, 0, 1, 2, 0, 5, 10])], 1, {}),
        ([TOKENS[:, :1], OTHER, OTHER], 1, {"unidirectional": 1}),
        ([TOKENS, OTHER, OTHER, PROJECTION[1], PRESENT, noise(2, 3, 5, 5)], 1, {}),
        ([TOKENS, OTHER, TOKENS, PROJECTION[1], None, None, *APART], 3, {"unidirectional": 1}),
    ],
)
def test_multi_head_attention(operands, outputs, attributes):
    check("MultiHeadAttention", operands, outputs, num_heads=3, **attributes)


def test_packed_inputs_of_multi_head_attention_equal_separate_ones():
    parts = [TOKENS, OTHER, noise(2, 5, 12, seed=2)]
    (expected,) = onnx_runtime(*build("MultiHeadAttention", parts, num_heads=3))
    packed = np.stack([part.reshape(2, 5, 3, 4) for part in parts], 3)
    for operands in ([packed], [TOKENS, packed[..., 1:, :].copy()]):
        model, feeds = build("MultiHeadAttention", operands, num_heads=3)
        assert_same_network(*muntin.Session(model).run(feeds).values(), expected)


@pytest.mark.parametrize("positions", [np.array([2]), np.arange(10).reshape(2, 5) % 7], ids=np.ndim)
@pytest.mark.parametrize(
    ("x", "width", "attributes"),
    [
        (TOKENS, 2, {}),
        (noise(2, 3, 5, 4), 2, {"interleaved": 1}),
        (TOKENS, 2, {"num_heads": 2, "rotary_embedding_dim": 4}),
    ],
)
def test_the_rotary_embedding(x, width, attributes, positions):
    caches = [weight(noise(9, width, seed=seed)) for seed in range(2)]
    check("RotaryEmbedding", [x, positions, *caches], **attributes)


@pytest.mark.parametrize("scales", [(), (19,)])
def test_the_dynamically_quantized_matmuls_run_as_one_gemm(scales):
    weights = weight(quantized_values(np.uint8, 12, 19))
    scale, zero = weight(noise(*scales, low=0.01, high=0.02)), weight(np.full(scales, 99, np.uint8))
    bias = weight(noise(19))
    operations = check("DynamicQuantizeMatMul", [TOKENS, weights, scale, zero, bias])
    assert set(operations) == {"DynamicQuantize", "DynamicMatMul"}
    x = quantized_values(np.uint8, 2, 5, 12)
    check("MatMulIntegerToFloat", [x, weights, F(0.02), scale, np.uint8(7), zero, bias])


@pytest.mark.parametrize("scales", [(2,), (2, 24)])
def test_a_dynamically_quantized_lstm(scales):
    weights = [weight(quantized_values(np.uint8, 2, rows, 24)) for rows in (12, 6)]
    encoding = [
        weight(noise(*scales, low=0.002, high=0.004)),
        weight(np.full(scales, 128, np.uint8)),
    ]
    operands = [noise(4, 1, 12), *weights, weight(noise(2, 48)), *[None] * 4, *encoding * 2]
    check("DynamicQuantizeLSTM", operands, 3, hidden_size=6, direction="bidirectional")


def test_quantized_layers_with_their_channels_last():
    image, filters = quantized_values(np.uint8, 1, 6, 6, 4), quantized_values(np.uint8, 5, 4, 3, 3)
    encodings = [[weight(F(scale)), weight(np.uint8(128))] for scale in (0.02, 0.01, 0.25)]
    operands = [image, *encodings[0], weight(filters), *encodings[1], *encodings[2]]
    check("QLinearConv", operands, channels_last=1)
    check("NhwcMaxPool", [image], kernel_shape=[2, 2], strides=[2, 2])


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [
        ("Affine", {"alpha": 2.0, "beta": -1.0}),
        ("Crop", {"border": [1, 2, 3, 0]}),
        ("Crop", {"border": [1, 2, 0, 0], "scale": [2, 4]}),
        ("ImageScaler", {"scale": 0.5, "bias": floats(1, 2, 3).tolist()}),
        ("ParametricSoftplus", {"alpha": 2.0, "beta": 0.5}),
    ],
)
def test_a_retired_operator(operator, attributes):
    graph = Graph(opset=8)
    model = graph.build(graph.node(operator, graph.input(noise(2, 3, 6, 7)), **attributes))
    (expected,) = onnx_runtime(model, graph.feeds)
    for engine, session in sessions(model):
        assert_same_network(*session.run(graph.feeds).values(), expected, engine)


def test_a_model_that_was_saved_for_one_cpu_is_refused_for_that_reason():
    model, _ = build("ReorderInput", [noise(1, 8, 2, 2)], domain="com.microsoft.nchwc")
    with pytest.raises(muntin.Error, match=r"one particular CPU.*NCHWc.*ORT_ENABLE_EXTENDED"):
        muntin.Model(model)


def cache(length, seed):
    return noise(2, 2, length, 32, seed=seed)


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1, "scale": 0.5},
        {"local_window_size": 3},
        {"softcap": 2.0},
    ],
)
@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(("count", "past", "lasts"), [(5, 0, [4, 4]), (1, 6, [6, 3]), (3, 4, [6])])
def test_group_query_attention(count, past, lasts, is_packed, attributes):
    batch = len(lasts)
    parts = [noise(batch, count, heads * 32, seed=i) for i, heads in enumerate([6, 2, 2])]
    angles = noise(9, 8 if "scale" in attributes else 16)
    caches = [cache(past, seed)[:batch] for seed in (3, 4)]
    for each in caches:
        each[-1, :, lasts[-1] + 1 - count :] = 0
    operands = [
        *([np.concatenate(parts, -1), None, None] if is_packed else parts),
        *caches,
        I32(lasts),
        np.array(past + count, I32),
        *([weight(np.cos(angles)), weight(np.sin(angles))] if "do_rotary" in attributes else []),
    ]
    check("GroupQueryAttention", operands, outputs=3, num_heads=6, kv_num_heads=2, **attributes)
