"""TFLite's recurrent layers against LiteRT, over several runs of one session."""

import numpy as np
import pytest

from engines import MODEL_TOLERANCE
from graphs import noise
from tflite_graphs import Output, QuantizedArray, TfliteGraph, check, options

BATCH, STEPS, INPUTS, UNITS = 2, 5, 7, 6
TANH, RELU, RELU6 = 4, 1, 3


class Layer(TfliteGraph):
    def __init__(self, *shape):
        super().__init__()
        self.x = self.input(noise(*shape))
        self.runs = [{"t0": noise(*shape, seed=seed)} for seed in range(3)]
        self.seeds = iter(range(1000))
        self.is_hybrid = False

    def weights(self, *shape):
        values = noise(*shape, seed=next(self.seeds)) / 2
        if not self.is_hybrid or len(shape) == 1:
            return values
        return QuantizedArray(np.round(values * 254).astype(np.int8), 1 / 254)

    def zeros(self, size):
        return self.state(np.zeros((BATCH, size), np.float32))

    def gates(self, *shape, count=4, is_coupled=False):
        return [None if is_coupled and gate == 0 else self.weights(*shape) for gate in range(count)]

    def lstm_weights(self, is_coupled=False, peeps=False, projected=None):
        return [
            *self.gates(UNITS, INPUTS, is_coupled=is_coupled),
            *self.gates(UNITS, projected or UNITS, is_coupled=is_coupled),
            *(self.gates(UNITS, count=3, is_coupled=is_coupled) if peeps else [None] * 3),
            *self.gates(UNITS, is_coupled=is_coupled),
            *(
                [self.weights(projected, UNITS), self.weights(projected)]
                if projected
                else [None] * 2
            ),
        ]

    def verify(self, operator, operands, settings, results=1, bound=MODEL_TOLERANCE):
        outputs = self.add(operator, [self.x, *operands], [Output()] * results, settings)
        check(self, *outputs, bound=bound, runs=self.runs)


def sequence_shape(is_time_major):
    return (STEPS, BATCH, INPUTS) if is_time_major else (BATCH, STEPS, INPUTS)


@pytest.mark.parametrize("is_time_major", [False, True])
@pytest.mark.parametrize("is_coupled", [False, True])
@pytest.mark.parametrize(
    ("form", "is_normalised"),
    [({}, False), ({"peeps": True}, False), ({"projected": 4}, False), ({"peeps": True}, True)],
)
def test_a_sequence_lstm(form, is_normalised, is_coupled, is_time_major):
    layer = Layer(*sequence_shape(is_time_major))
    operands = layer.lstm_weights(is_coupled, **form)
    operands += [layer.zeros(form.get("projected", UNITS)), layer.zeros(UNITS)]
    operands += layer.gates(UNITS, is_coupled=is_coupled) if is_normalised else [None] * 4
    fields = {"cellClip": 0.4, "projClip": 0.3, "timeMajor": is_time_major}
    settings = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, **fields)
    layer.verify("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, settings)


def test_a_hybrid_lstm_differs_from_litert_by_its_rounding_of_the_inputs():
    layer = Layer(*sequence_shape(False))
    layer.is_hybrid = True
    operands = [*layer.lstm_weights(), layer.zeros(UNITS), layer.zeros(UNITS)]
    settings = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH)
    # Half a step of 1/127 in each of a gate's terms, whose weights are below a half.
    layer.verify("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, settings, bound=(INPUTS + UNITS) / 508)


@pytest.mark.parametrize("activation", [TANH, RELU])
def test_a_single_step_of_an_lstm(activation):
    layer = Layer(BATCH, INPUTS)
    operands = [*layer.lstm_weights(), layer.zeros(UNITS), layer.zeros(UNITS)]
    layer.verify("LSTM", operands, options("LSTM", fusedActivationFunction=activation))


@pytest.mark.parametrize("merges", [False, True])
@pytest.mark.parametrize("projected", [None, 4])
def test_a_bidirectional_lstm(merges, projected):
    layer = Layer(*sequence_shape(merges))
    operands = [*layer.lstm_weights(projected=projected), *layer.lstm_weights(projected=projected)]
    operands += [layer.zeros(size) for size in (projected or UNITS, UNITS) * 2] + [None] * 9
    fields = {"fusedActivationFunction": TANH, "mergeOutputs": merges, "timeMajor": merges}
    settings = options("BidirectionalSequenceLSTM", **fields)
    layer.verify("BIDIRECTIONAL_SEQUENCE_LSTM", operands, settings, 1 if merges else 2)


def rnn_operands(layer):
    weights = [layer.weights(*shape) for shape in ((UNITS, INPUTS), (UNITS, UNITS), (UNITS,))]
    return [*weights, layer.zeros(UNITS)]


@pytest.mark.parametrize("activation", [0, TANH, RELU6])
def test_the_simple_recurrences(activation):
    fields = {"fusedActivationFunction": activation}
    layer = Layer(BATCH, INPUTS)
    layer.verify("RNN", rnn_operands(layer), options("RNN", **fields))
    layer = Layer(*sequence_shape(False))
    settings = options("SequenceRNN", **fields)
    layer.verify("UNIDIRECTIONAL_SEQUENCE_RNN", rnn_operands(layer), settings)
    layer = Layer(*sequence_shape(True))
    operands = [*rnn_operands(layer), *rnn_operands(layer), None, None, None]
    settings = options("BidirectionalSequenceRNN", timeMajor=True, **fields)
    layer.verify("BIDIRECTIONAL_SEQUENCE_RNN", operands, settings, 2)


def test_svdf_remembers_its_features():
    layer = Layer(BATCH, INPUTS)
    operands = [layer.weights(*shape) for shape in ((6, INPUTS), (6, 2), (3,))]
    settings = options("SVDF", rank=2, fusedActivationFunction=RELU)
    layer.verify("SVDF", [*operands, layer.zeros(12)], settings)
