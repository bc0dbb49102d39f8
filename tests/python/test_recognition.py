"""A transformer's layers are found in the forms that exporters give them, with dynamic shapes."""

import numpy as np
import pytest

import muntin
from engines import ENGINES, assert_gives, assert_same_network
from gpu import checked_route, needs_gpu
from graphs import Graph, floats, ints, noise
from oracles import onnx_runtime
from plans import optimise

F = np.float32
LOWEST = np.finfo(F).min
HEADS, DEPTH = 3, 6
WIDTH = HEADS * DEPTH
GAIN, SHIFT = noise(WIDTH, seed=1), noise(WIDTH, seed=2)
#: One whole sentence, one that is padded, and one that is nothing but padding.
PRESENT = np.arange(19) < ints([19], [7], [0])


@pytest.fixture
def g():
    return Graph()


def tokens(g, seed=0):
    return g.input(noise(*PRESENT.shape, WIDTH, seed=seed), shape=[None, None, WIDTH])


def mean(g, x, axis=-1):
    return g.ReduceMean(x, axes=[axis])


def torch_layer_norm(g, x, axis=-1):
    centred = g.Sub(x, mean(g, x, axis))
    deviation = g.Sqrt(g.Add(mean(g, g.Pow(centred, F(2)), axis), F(0.01)))
    return g.Add(g.Mul(g.Div(centred, deviation), GAIN), SHIFT)


def tensorflow_moments(g, x):
    average = g.GlobalAveragePool(x)
    centred = g.Sub(x, average)
    rest = g.GlobalAveragePool(centred)
    variance = g.Sub(g.GlobalAveragePool(g.Mul(centred, centred)), g.Mul(rest, rest))
    inverse = g.Reciprocal(g.Sqrt(g.Add(g.Max(variance, F(0)), F(0.01))))
    return average, centred, g.Mul(inverse, GAIN)


def tensorflow_layer_norm(g, x):
    average, _, factor = tensorflow_moments(g, x)
    return g.Add(g.Mul(x, factor), g.Sub(SHIFT, g.Mul(average, factor)))


def keras_layer_norm(g, x):
    _, centred, factor = tensorflow_moments(g, x)
    return g.Add(g.Mul(centred, factor), SHIFT)


def rms_norm(g, x, invert):
    return g.Mul(GAIN, g.Mul(x, invert(g.Sqrt(g.Add(mean(g, g.Pow(x, F(2))), F(0.01))))))


def erf_gate(g, x, root=2**0.5):
    return g.Add(g.Erf(g.Div(x, F(root))), F(1))


def tanh_gate(g, x):
    cubic = g.Add(x, g.Mul(g.Pow(x, F(3)), F(0.044715)))
    return g.Add(g.Tanh(g.Mul(cubic, F(np.sqrt(2 / np.pi)))), F(1))


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("LayerNorm", torch_layer_norm),
        ("LayerNorm", lambda g, x: torch_layer_norm(g, x, axis=2)),
        ("LayerNorm", tensorflow_layer_norm),
        ("LayerNorm", keras_layer_norm),
        ("RMSNorm", lambda g, x: rms_norm(g, x, g.Reciprocal)),
        ("RMSNorm", lambda g, x: rms_norm(g, x, lambda y: g.Div(F(1), y))),
        ("Gelu", lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x)), F(0.5))),
        ("Gelu", lambda g, x: g.Mul(x, g.Mul(F(0.5), erf_gate(g, x)))),
        ("GeluTanh", lambda g, x: g.Mul(g.Mul(x, F(0.5)), tanh_gate(g, x))),
    ],
)
def test_a_spelling_becomes_one_step(g, name, spelling):
    assert optimise(g, spelling(g, tokens(g))) == [name]


def test_tensorflows_gelu_loads_although_onnx_has_no_erfc(g):
    x = tokens(g)
    (expected,) = onnx_runtime(g.build(g.Mul(g.Mul(x, erf_gate(g, x)), F(0.5))), g.feeds)
    y = g.Mul(g.Mul(F(0.5), x), g.Erfc(g.Mul(g.Neg(x), F(0.5**0.5))))
    session = muntin.Session(g.build(y))
    assert_same_network(session.run(g.feeds)[y], expected)
    assert [step.operation for step in session.plan().steps] == ["Gelu"]


@pytest.mark.parametrize(
    "spelling",
    [
        lambda g, x: torch_layer_norm(g, x, axis=1),
        lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x, root=1.41)), F(0.5)),
    ],
)
def test_a_near_miss_keeps_its_own_steps(g, spelling):
    assert not {"LayerNorm", "RMSNorm", "Gelu"} & set(optimise(g, spelling(g, tokens(g))))


def test_a_scale_after_the_bias_is_not_moved_before_it(g):
    assert optimise(g, g.Mul(torch_layer_norm(g, tokens(g)), SHIFT)) == ["LayerNorm", "Mul"]


def test_a_scale_may_widen_a_normalised_column(g):
    assert optimise(g, torch_layer_norm(g, g.input(noise(2, 3, 1), shape=[None] * 3)))


@pytest.mark.parametrize(
    ("width", "steps"), [(WIDTH, ["MatMul+Tanh"]), (1, ["MatMul", "Add", "Tanh"])]
)
def test_a_bias_passes_a_reshape_only_if_that_keeps_the_channels(g, width, steps):
    x = tokens(g)
    sizes = g.Cast(g.Shape(x), to=6)
    shape = g.Concat(g.Gather(sizes, ints(0)), np.int32([-1, width]), axis=0)
    product = g.MatMul(g.Reshape(x, ints(-1, WIDTH)), noise(WIDTH, WIDTH))
    assert optimise(g, g.Tanh(g.Add(g.Reshape(product, g.Cast(shape, to=7)), SHIFT))) == steps


class Layer:
    """Attention between three inputs whose heads lie side by side, with a mask for padding."""

    def __init__(self, g, present=PRESENT):
        self.g = g
        split = (g.Reshape(tokens(g, seed), ints(0, 0, HEADS, DEPTH)) for seed in (1, 2, 3))
        self.q, self.k, self.v = (g.Transpose(x, perm=[0, 2, 1, 3]) for x in split)
        self.present = g.Unsqueeze(g.input(present, shape=[None, None]), ints(1, 2))

    def scores(self):
        return self.g.MatMul(self.q, self.g.Transpose(self.k, perm=[0, 1, 3, 2]))

    def finish(self, weights):
        heads = self.g.Transpose(self.g.MatMul(weights, self.v), perm=[0, 2, 1, 3])
        return self.g.MatMul(self.g.Reshape(heads, ints(0, 0, WIDTH)), noise(WIDTH, 4))

    def eager(self, hidden=LOWEST):
        g = self.g
        mask = g.Where(self.present, F(0), F(hidden))
        return g.Softmax(g.Add(g.Div(self.scores(), F(DEPTH**0.5)), mask), axis=3)

    def unmasked(self):
        return self.g.Softmax(self.g.Mul(self.scores(), F(0.4)))

    def filled(self):
        g, scores = self.g, self.scores()
        return g.Softmax(g.Where(g.Expand(g.Not(self.present), g.Shape(scores)), LOWEST, scores))

    def kept_then_added(self):
        g = self.g
        return g.Softmax(g.Add(g.Where(self.present, self.scores(), LOWEST), noise(HEADS, 19, 19)))

    def spread_mask(self):
        """As the transformers library has it: a row for each query."""
        g = self.g
        queries = g.Range(np.int64(0), g.Gather(g.Shape(self.q), np.int64(2)), np.int64(1))
        every = g.GreaterOrEqual(g.Unsqueeze(queries, ints(1)), np.int64(0))
        return g.Where(g.And(every, self.present), floats(0), floats(-np.inf))

    def guarded(self, keys, root):
        g = self.g
        scores = g.MatMul(g.Mul(self.q, root), g.Mul(keys, root))
        weights = g.Softmax(g.Add(scores, self.spread_mask()))
        return g.Where(g.IsNaN(weights), floats(0), weights)

    def torchscript_sdpa(self):
        g = self.g
        depth = g.Cast(g.Slice(g.Shape(self.q), ints(-1), ints(4)), to=1)
        root = g.Sqrt(g.Div(floats(1), g.Sqrt(depth)))
        return self.guarded(g.Transpose(self.k, perm=[0, 1, 3, 2]), root)

    def dynamo_keys(self, batch_axes=(0, 1)):
        g = self.g
        shape = g.Shape(self.k)
        count, depth = g.Slice(shape, ints(-2), ints(-1)), g.Slice(shape, ints(-1), ints(4))
        merged = g.Reshape(self.k, g.Concat(ints(-1), count, depth, axis=0))
        restored = g.Concat(g.Gather(shape, ints(*batch_axes)), depth, count, axis=0)
        return g.Reshape(g.Transpose(merged, perm=[0, 2, 1]), restored)

    def dynamo_sdpa(self):
        return self.guarded(self.dynamo_keys(), F(0.6))


FORMS = [
    *(Layer.eager, Layer.unmasked, Layer.filled, Layer.kept_then_added),
    *(Layer.torchscript_sdpa, Layer.dynamo_sdpa),
]


@pytest.mark.parametrize("form", FORMS)
def test_attention_is_one_step_with_no_copy_around_it(g, form):
    layer = Layer(g)
    steps = optimise(g, layer.finish(form(layer)))
    for_the_mask = ("Where", "And", "Xor", "Add")
    assert [step for step in steps if step not in for_the_mask] == ["Attention", "MatMul"]


def test_a_row_of_minus_infinity_stays_not_a_number_without_a_guard(g):
    layer = Layer(g)
    model = g.build(layer.finish(layer.eager(hidden=-np.inf)))
    (expected,) = onnx_runtime(model, g.feeds)
    assert np.isnan(expected[2]).all()
    for engine in set(ENGINES) - {"gles"}:
        (actual,) = muntin.Session(model, **ENGINES[engine]).run(g.feeds).values()
        assert np.isnan(actual[2]).all()
        assert_same_network(actual[:2], expected[:2], engine)


def test_weights_that_are_wanted_too_are_not_fused_away(g):
    layer = Layer(g)
    weights = layer.eager()
    assert "Attention" not in optimise(g, layer.finish(weights), weights)


def test_a_softmax_over_the_queries_is_no_attention(g):
    layer = Layer(g)
    assert "Attention" not in optimise(g, layer.finish(g.Softmax(layer.scores(), axis=2)))


def test_reshapes_that_do_more_than_transpose_are_kept(g):
    layer = Layer(g)
    g.feeds |= {name: array[:2] for name, array in g.feeds.items()}
    model = g.build(layer.dynamo_keys(batch_axes=(1, 0)))
    assert_gives(model, g.feeds, *onnx_runtime(model, g.feeds))


@pytest.mark.parametrize(
    "shapes",
    [
        [(5, 4), (4, 7), (7, 3), ()],
        [(2, 1, 4), (4, 7), (3, 1, 7, 3), (5, 1)],
        [(5, 4), (4, 1), (7, 3), (2, 1, 7)],
    ],
)
def test_every_operand_of_attention_broadcasts(g, shapes):
    q, k, v, mask = (g.input(noise(*shape), shape=[None] * len(shape)) for shape in shapes)
    assert "Attention" in optimise(g, g.MatMul(g.Softmax(g.Add(mask, g.MatMul(q, k))), v))


@pytest.mark.parametrize("form", [Layer.eager, Layer.filled, Layer.dynamo_sdpa])
def test_memory_grows_linearly_with_the_length(g, form):
    layer = Layer(g)
    session = muntin.Session(g.build(layer.finish(form(layer))), threads=1)

    def arena_bytes(length):
        session.run(
            {name: np.ones((1, length, *x.shape[2:]), x.dtype) for name, x in g.feeds.items()}
        )
        return session.plan().arena_bytes

    # Twice the length would take four times the memory if any of it were square.
    assert arena_bytes(2048) < 2.1 * arena_bytes(1024)


@needs_gpu
def test_a_layer_stays_on_the_gpu(g):
    layer = Layer(g)
    mask = g.input(noise(3, 1, 1, 19))
    y = layer.finish(g.Softmax(g.Add(layer.scores(), mask)))
    assert checked_route(g, g.LayerNormalization(y, noise(4))) == "Upload gles Download"
