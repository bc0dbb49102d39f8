"""The `precision` option: what each choice rounds, and what it leaves alone."""

import pickle

import numpy as np
import pytest

import muntin
import tiny_decoders
from command import call, report, write
from engines import ROUNDING, assert_within
from graphs import Graph, noise, single, weight

#: The relative error of one rounding to BF16.
BF16_ROUNDING = 2.0**-8


@pytest.fixture
def always_bf16(monkeypatch):
    monkeypatch.setenv("MUNTIN_BF16", "always")


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def result(model, feeds, **options):
    (y,) = muntin.Session(model, **options).run(feeds).values()
    return y


def two_layers(rows="rows"):
    graph = Graph()
    x = graph.input(noise(5, 96), "x", [rows, 96])
    hidden = graph.Relu(graph.Add(graph.MatMul(x, noise(96, 160), name="up"), noise(160)))
    return graph.build(
        graph.Add(graph.Gemm(hidden, noise(96, 160, seed=1), transB=1, name="down"), x)
    )


def int8_bound(a, b):
    """Each is off by half a step: 1/255 of its row's range, or 1/127 of its column's largest."""
    a_error = (np.maximum(a.max(1), 0) - np.minimum(a.min(1), 0))[:, None] / 510 + 0 * a
    b_error = np.abs(b).max(0) / 254 + 0 * b
    return a_error @ np.abs(b) + np.abs(a) @ b_error + a_error @ b_error


@pytest.mark.parametrize("isa", muntin.isas())
def test_int8_is_within_half_a_step_of_each_factor(isa):
    a = noise(9, 130) * np.float32(10.0 ** np.arange(-4, 5))[:, None]
    b = noise(130, 70) * np.geomspace(1e-3, 1e3, 70, dtype=np.float32)
    y = result(*single("MatMul", [a, weight(b)]), isa=isa, precision="int8")
    assert_within(y, a @ b, int8_bound(a, b))
    assert distance(y, a @ b) > 1e-4


def test_an_int8_row_does_not_depend_on_the_rest_of_its_batch():
    session = muntin.Session(two_layers(), precision="int8")
    x = noise(40, 96)
    x[1] *= 1e6
    x[2] = 0
    x[3, 0] = np.nan
    x[4, 0] = np.inf
    (together,) = session.run({"x": x}).values()
    for row in range(len(x)):
        (alone,) = session.run({"x": x[row : row + 1]}).values()
        assert_within(alone[0], together[row])
    assert np.isfinite(together).any(axis=1).tolist() == [row not in (3, 4) for row in range(40)]


@pytest.mark.parametrize("b", [noise(8, 70), noise(70, 8), np.float32(np.inf) * noise(70, 70)])
def test_int8_leaves_small_matmuls_and_infinite_weights_alone(b):
    case = single("MatMul", [noise(3, len(b)), weight(b)])
    assert_within(result(*case, precision="int8"), result(*case))


def test_sessions_of_one_model_keep_their_own_precisions(always_bf16):
    model, feeds = muntin.Model(two_layers()), {"x": noise(5, 96)}
    for precision in ("int8", "f32", "bf16", "f32", "int8"):
        assert_within(
            result(model, feeds, precision=precision),
            result(two_layers(), feeds, precision=precision),
        )


@pytest.mark.parametrize("isa", muntin.isas())
def test_bf16_rounds_both_matmuls_of_attention(isa, always_bf16):
    graph = Graph(23)
    q, k, v = (graph.input(noise(1, 2, 70, 34, seed=seed)) for seed in range(3))
    model = graph.build(graph.Attention(q, k, v))
    y = result(model, graph.feeds, isa=isa, precision="bf16")
    assert 10 * ROUNDING < distance(y, result(model, graph.feeds)) < 2 * BF16_ROUNDING


def test_bf16_keeps_nan_and_infinity(always_bf16):
    a = noise(3, 32)
    a[0, 0] = np.uint32(0x7FFFFFFF).view(np.float32)
    a[1, 0] = np.inf
    y = result(*single("MatMul", [a, weight(noise(32, 32, low=0.5))]), precision="bf16")
    assert np.isnan(y[0]).all()
    assert (y[1] == np.inf).all()
    assert np.isfinite(y[2]).all()


def test_a_session_says_when_it_falls_back():
    feeds = {"x": noise(5, 96)}
    session = muntin.Session(two_layers(), isa="portable", precision="bf16")
    assert session.precision == "f32"
    assert_within(*session.run(feeds).values(), result(two_layers(), feeds, isa="portable"))
    assert muntin.Session(two_layers(), reference=True, precision="int8").precision == "f32"


def test_a_pickle_keeps_the_precision():
    session = pickle.loads(pickle.dumps(muntin.Session(two_layers(), precision="int8")))
    assert session.precision == "int8"


def test_an_unknown_precision_is_told_the_known_ones():
    with pytest.raises(muntin.Error, match=r"fp8.*f32.*bf16.*int8"):
        muntin.Session(two_layers(), precision="fp8")


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_decoder_takes_a_precision(precision, always_bf16, monkeypatch):
    monkeypatch.setattr(tiny_decoders, "WIDTH", 64)
    model = tiny_decoders.GenAi.build()
    exact, rounded = muntin.Decoder(model), muntin.Decoder(model, precision=precision)
    assert rounded.precision == precision
    for tokens in (np.arange(20), [3], [4]):
        assert 1e-5 < distance(rounded.feed(tokens), exact.feed(tokens)) < 0.05


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_gemm_takes_a_precision(precision, always_bf16):
    a, b, c = noise(7, 100), noise(100, 70), noise(70)
    y = muntin.gemm(a, b, c, alpha=2, activation="relu", precision=precision)
    expected = np.maximum(2 * a @ b + c, 0)
    sizes = np.abs(a) @ np.abs(b)
    assert_within(
        y, expected, 2 * (int8_bound(a, b) if precision == "int8" else 2 * BF16_ROUNDING * sizes)
    )
    assert distance(y, expected) > 1e-4


def test_verify_names_the_layer_that_loses_most(tmp_path):
    """One large feature leaves the others few steps, and the layer ignores just that one."""
    graph = Graph()
    weights, offset = noise(96, 96, seed=1), np.zeros(96, np.float32)
    weights[0], offset[0] = 0, 100
    hidden = graph.MatMul(graph.input(noise(5, 96), "x"), noise(96, 96), name="fine")
    y = graph.MatMul(graph.Add(hidden, offset), weights, name="coarse")
    model = write(tmp_path / "net.onnx", graph.build(y))
    found = report("verify", model, "--precision", "int8")
    assert (found["precision"], found["agrees"]) == ("int8", True)
    assert [loss["node"]["name"] for loss in found["losses"]] == ["coarse", "fine"]
    assert "MatMul     coarse" in call("verify", model, "--precision", "int8").stdout
