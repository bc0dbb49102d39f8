"""RNN, GRU and LSTM."""

import numpy as np
import pytest

import muntin
from engines import assert_same_network, assert_within, sessions
from graphs import Graph, noise, single, weight
from oracles import onnx_reference, onnx_runtime
from plans import assert_follows

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
CELLS = [
    ("RNN", {}),
    ("GRU", {}),
    ("GRU", {"linear_before_reset": 1}),
    ("LSTM", {}),
    ("LSTM", {"input_forget": 1}),
]
each_cell = pytest.mark.parametrize(("cell", "settings"), CELLS, ids=str)


def operands(cell, steps=5, batch=3, units=11, directions=1, lengths=None):
    """Every input that the cell takes."""
    width, state = GATES[cell] * units, (directions, batch, units)
    common = [
        noise(steps, batch, 6),
        weight(noise(directions, width, 6)),
        weight(noise(directions, width, units) / np.float32(units**0.5)),
        weight(noise(directions, 2 * width)),
        None if lengths is None else np.array(lengths, np.int32),
        noise(*state, seed=1),
    ]
    extra = [noise(*state, seed=2), weight(noise(directions, 3 * units))]
    return common + extra if cell == "LSTM" else common


def layer(cell, inputs, **settings):
    units = getattr(inputs[2], "array", inputs[2]).shape[2]
    return single(cell, inputs, outputs=3 if cell == "LSTM" else 2, hidden_size=units, **settings)


def assert_like(oracle, model, feeds):
    assert_follows(model, [feeds], oracle)


@each_cell
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("lengths", [None, [2, 2, 5]])
def test_all_inputs(cell, settings, direction, lengths):
    inputs = operands(cell, directions=1 + (direction == "bidirectional"), lengths=lengths)
    assert_like(onnx_runtime, *layer(cell, inputs, direction=direction, **settings))


@each_cell
@pytest.mark.parametrize(("batch", "units"), [(1, 1), (1, 70), (29, 8)])
def test_only_the_required_inputs(cell, settings, batch, units):
    assert_like(onnx_runtime, *layer(cell, operands(cell, 3, batch, units)[:3], **settings))


@each_cell
def test_weights_may_be_inputs(cell, settings):
    inputs = [getattr(operand, "array", operand) for operand in operands(cell)]
    assert_like(onnx_runtime, *layer(cell, inputs, **settings))


@each_cell
def test_clip(cell, settings):
    assert_like(onnx_runtime, *layer(cell, operands(cell), clip=0.4, **settings))


@pytest.mark.parametrize(
    ("cell", "names", "alphas", "betas"),
    [
        ("RNN", ["Relu", "Softsign"], [0.0], [0.0]),
        ("GRU", ["HardSigmoid", "LeakyRelu", "Sigmoid", "Elu"], [0.3, 0.1, 0.7], [0.4]),
        ("GRU", ["Sigmoid", "ScaledTanh", "Sigmoid", "Affine"], [0.8, 0.5], [1.5, 0.1]),
        (
            "LSTM",
            ["Sigmoid", "Softplus", "Softsign", "HardSigmoid", "ThresholdedRelu", "Tanh"],
            [0.25, 0.1],
            [0.5],
        ),
    ],
)
def test_each_direction_has_its_activations(cell, names, alphas, betas):
    settings = {"activations": names, "activation_alpha": alphas, "activation_beta": betas}
    inputs = operands(cell, directions=2)
    assert_like(onnx_runtime, *layer(cell, inputs, direction="bidirectional", **settings))


@pytest.mark.parametrize("cell", GATES)
def test_batch_first_is_the_usual_layout_transposed(cell):
    inputs = operands(cell, directions=2)
    history, *states = onnx_runtime(*layer(cell, inputs, direction="bidirectional"))
    swapped = [x.swapaxes(0, 1) if isinstance(x, np.ndarray) else x for x in inputs]
    expected = [history.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    assert_like(lambda *_: expected, *layer(cell, swapped, direction="bidirectional", layout=1))


@pytest.mark.parametrize(("dtype", "bound"), [(np.float16, 2.0**-11 + 1e-6), (np.float64, 1e-12)])
def test_other_floats_are_rounded_once(dtype, bound):
    arrays = [getattr(x, "array", x).astype(dtype) for x in operands("GRU")[:4]]
    expected = onnx_reference(*layer("GRU", [array.astype(np.float64) for array in arrays]))
    model, feeds = layer("GRU", arrays)
    for engine, session in sessions(model):
        for actual, wanted in zip(session.run(feeds).values(), expected, strict=True):
            assert actual.dtype == dtype
            assert_within(actual.astype(np.float64), wanted, bound, engine)


@pytest.mark.parametrize(("steps", "lengths"), [(0, None), (2, [0, 0, 0])])
def test_a_sequence_of_no_steps_keeps_its_state(steps, lengths):
    inputs = operands("LSTM", steps, lengths=lengths)
    expected = [np.zeros((steps, 1, 3, 11), np.float32), inputs[5], inputs[6]]
    assert_like(lambda *_: expected, *layer("LSTM", inputs))


@pytest.mark.parametrize(("cell", "settings"), CELLS[1:4], ids=str)
@pytest.mark.parametrize(("batch", "units"), [(17, 50), (3, 50), (2, 450)])
def test_threads_do_not_change_the_bits(cell, settings, batch, units):
    inputs = operands(cell, 9, batch, units, directions=2)
    model, feeds = layer(cell, inputs, direction="bidirectional", **settings)
    expected = muntin.Session(model, threads=1).run(feeds)
    for actual, wanted in zip(expected.values(), onnx_runtime(model, feeds), strict=True):
        assert_same_network(actual, wanted)
    for threads in (2, 7):
        for name, actual in muntin.Session(model, threads=threads).run(feeds).items():
            assert_within(actual, expected[name])


def test_the_plan_does_not_grow_with_the_sequence():
    graph = Graph()
    x = graph.input(noise(1, 1, 6), "x", [None, None, 6])
    model = graph.build(graph.GRU(x, noise(1, 12, 6), noise(1, 12, 4), hidden_size=4))
    session = muntin.Session(model)
    for shape in [(1, 1, 6), (300, 2, 6)]:
        feeds = {"x": noise(*shape)}
        assert_same_network(*session.run(feeds).values(), *onnx_runtime(model, feeds))
        kernels = [step.kernel.split("/")[0] for step in session.plan().steps]
        assert kernels == ["GemmKernel", "RecurrentKernel"]


@pytest.mark.parametrize(
    ("position", "wrong", "message"),
    [
        (0, noise(5, 6), "X must"),
        (0, noise(5, 3, 7), "7 columns"),
        (1, noise(2, 22, 6), "W must"),
        (2, noise(1, 33, 11), "R must"),
        (3, noise(1, 44), "B must"),
        (4, np.array([1, 6, 1], np.int32), "length 6"),
        (4, np.array([1, -1, 1], np.int32), "length -1"),
        (4, np.array([1], np.int32), "sequence_lens must"),
        (5, noise(1, 2, 11), "initial_h must"),
        (6, noise(3, 11), "initial_c must"),
        (7, noise(1, 11), "P must"),
    ],
)
@pytest.mark.parametrize("reference", [False, True])
def test_a_wrong_input_is_named(position, wrong, message, reference):
    inputs = operands("LSTM")
    inputs[position] = wrong
    model, feeds = layer("LSTM", inputs)
    with pytest.raises(muntin.Error, match=message):
        muntin.Session(model, reference=reference).run(feeds)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"activations": ["Sigmoid"]}, "2 activations"),
        ({"activations": ["Sigmoid", "Cosine"]}, "Cosine"),
        ({"clip": -1.0}, "clip"),
        ({"direction": "sideways"}, "sideways"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(muntin.Error, match=message):
        muntin.Model(layer("GRU", operands("GRU"), **settings)[0])
