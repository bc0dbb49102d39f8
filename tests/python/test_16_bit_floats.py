"""F16 and BF16 graphs compute in F32, on the fast kernels, with their large weights as stored."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

import muntin
from command import call, write
from engines import MODEL_TOLERANCE, ROUNDING, assert_gives, sessions
from graphs import Graph, element_type, ints, noise

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
each_type = pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16], ids=str)


def assert_rounds(model, feeds, exact, dtype, bound=0):
    """Every engine gives `exact` rounded once, but for an error of `bound` before that."""
    limits = ml_dtypes.finfo(dtype)
    bound = bound + np.maximum(np.abs(exact), float(limits.tiny)) * float(limits.eps) / 2
    for engine, session in sessions(model):
        (result,) = session.run(feeds).values()
        assert result.dtype == dtype
        assert np.all(np.abs(result.astype(np.float64) - exact) <= bound), engine


def steps_of(model, feeds):
    session = muntin.Session(model, threads=1)
    session.run(feeds)
    return session.plan().steps


def test_a_square_may_exceed_the_range_between_two_nodes():
    graph = Graph()
    x = graph.input(np.float16([300]))
    assert_gives(graph.build(graph.Sqrt(graph.Mul(x, x))), graph.feeds, np.float16([300]))


def test_a_spelled_out_layer_norm_survives_an_outlier_and_is_fused():
    x = noise(2, 768, dtype=np.float16)
    x[:, 5] = 800
    graph = Graph()
    value = graph.input(x)
    centred = graph.Sub(value, graph.ReduceMean(value, axes=[-1]))
    variance = graph.ReduceMean(graph.Pow(centred, np.float16(2)), axes=[-1])
    model = graph.build(graph.Div(centred, graph.Sqrt(graph.Add(variance, np.float16(1e-5)))))
    wide = x.astype(np.float64)
    exact = (wide - wide.mean(-1, keepdims=True)) / wide.std(-1, keepdims=True)
    assert_rounds(model, graph.feeds, exact, np.float16, bound=768 * ROUNDING)
    assert "LayerNorm" in [step.operation for step in steps_of(model, graph.feeds)]


@pytest.mark.parametrize("is_stored", [False, True], ids=["fed", "stored"])
@each_type
def test_a_cast_that_the_model_asks_for_rounds(dtype, is_stored):
    x = noise(300) * 1000
    graph = Graph()
    narrow = graph.Cast(x if is_stored else graph.input(x), to=element_type(dtype))
    model = graph.build(graph.Cast(narrow, to=TensorProto.FLOAT))
    assert_gives(model, graph.feeds, x.astype(dtype).astype(np.float32))


@pytest.mark.parametrize("operator", ["MatMul", "Conv"])
@each_type
def test_large_weights_are_read_in_16_bits_and_take_an_epilogue(dtype, operator):
    x, w, b = (noise(*shape).astype(dtype) for shape in [(37, 200), (200, 130), (130,)])
    graph = Graph(opset=22)
    if operator == "MatMul":
        y = graph.Add(graph.MatMul(graph.input(x), w), b)
    else:
        y = graph.Conv(graph.input(x[..., None]), w.T[..., None], b)
    model = graph.build(graph.Relu(y))
    x, w, b = (each.astype(np.float64) for each in (x, w, b))
    exact, bound = np.maximum(x @ w + b, 0), 202 * ROUNDING * (np.abs(x) @ np.abs(w) + np.abs(b))
    if operator == "Conv":
        exact, bound = exact[..., None], bound[..., None]
    assert_rounds(model, graph.feeds, exact, dtype, bound)
    (gemm,) = (step for step in steps_of(model, graph.feeds) if "gemm" in step.kernel)
    assert gemm.operation == f"{operator}+Relu"
    assert ("_bf16_" if dtype == BFLOAT16 else "_f16_") in gemm.kernel


@each_type
def test_a_table_is_not_widened_to_look_up_some_rows(dtype):
    table = noise(4000, 256).astype(dtype)
    graph = Graph()
    model = graph.build(graph.Neg(graph.Gather(table, graph.input(ints(7, 3999)))))
    session = muntin.Session(muntin.Model(model, memory_limit=len(model) * 3 // 2), threads=1)
    (rows,) = session.run(graph.feeds).values()
    assert rows.tobytes() == (-table[[7, 3999]]).tobytes()


@each_type
def test_attention_is_fused_around_a_softmax_in_f32(dtype):
    q, k, v = (noise(2, 20, 20, seed=seed).astype(dtype) for seed in range(3))
    graph = Graph()
    scores = graph.MatMul(graph.input(q), graph.input(k))
    weights = graph.Softmax(graph.Cast(scores, to=TensorProto.FLOAT))
    model = graph.build(graph.MatMul(graph.Cast(weights, to=element_type(dtype)), graph.input(v)))
    assert "Attention" in [step.operation for step in steps_of(model, graph.feeds)]
    q, k, v = (each.astype(np.float64) for each in (q, k, v))
    powers = np.exp(q @ k)
    # The weights sum to 1, and where they are not fused, each is rounded.
    bound = float(ml_dtypes.finfo(dtype).eps) / 2
    assert_rounds(model, graph.feeds, powers / powers.sum(-1, keepdims=True) @ v, dtype, bound)


def test_the_command_takes_and_gives_bfloat16_as_float32(tmp_path):
    graph = Graph()
    graph.Neg(graph.input(np.zeros(3, BFLOAT16), "x"), outputs=["y"])
    model = write(tmp_path / "net.onnx", graph.build("y"))
    call("run", model, write(tmp_path / "x.npy", np.float32([1, 257, 1e30])), "--out", tmp_path)
    assert np.load(tmp_path / "y.npy").tolist() == [-1, -256, -float(BFLOAT16.type(1e30))]


@each_type
def test_winograd_s_method_takes_16_bit_filters(dtype):
    x, w = noise(1, 32, 24, 24).astype(dtype), noise(32, 32, 3, 3).astype(dtype)
    graph = Graph(opset=22)
    model = graph.build(graph.Conv(graph.input(x), w, pads=[1] * 4))
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x[0].astype(np.float64), [(0, 0), (1, 1), (1, 1)]), (3, 3), (1, 2)
    )
    exact = np.einsum("cyxij,ocij->oyx", windows, w.astype(np.float64))[None]
    # As for whole models: the transforms' errors follow the size of a tile's sums.
    assert_rounds(model, graph.feeds, exact, dtype, MODEL_TOLERANCE * np.abs(exact).max())
    assert any("Winograd" in step.kernel for step in steps_of(model, graph.feeds))
