"""What a TFLite file says about its inputs and outputs, and files that cannot be run."""

import numpy as np
import pytest
from PIL import Image

import muntin
from command import input_made_from, report, write
from graphs import noise
from tflite_graphs import Output, QuantizedArray, TfliteGraph, options


def adder(signature=None):
    graph = TfliteGraph()
    x = graph.input(QuantizedArray(np.int8([[1, 2, 3]]), 0.5, -3), signature)
    bias = QuantizedArray(np.int8([4, 5, 6]), 0.25, 0)
    return graph, graph.add("ADD", [x, bias], Output(np.int8, 0.25, 7, (1, 3)), options("Add"))


def test_inputs_and_outputs_keep_their_types_and_tell_their_quantization():
    graph, y = adder()
    session = muntin.Session(graph.build(y))
    (x,), (total,) = session.inputs, session.outputs
    assert (x.dtype, x.shape, total.dtype, total.shape) == (np.int8, (1, 3), np.int8, (1, 3))
    assert (x.quantization.scale, x.quantization.zero_point) == (0.5, -3)
    assert (total.quantization.scale, total.quantization.zero_point) == (0.25, 7)
    assert session.run(graph.feeds)[total.name].tolist() == [[19, 22, 25]]


def test_a_size_that_the_signature_leaves_open_may_change():
    graph, y = adder(signature=[-1, 3])
    session = muntin.Session(graph.build(y))
    for batch in (2, 5, 0):
        (total,) = session.run({"t0": np.zeros((batch, 3), np.int8)}).values()
        assert total.tolist() == [[17, 18, 19]] * batch


def test_one_error_names_every_unsupported_operator():
    graph = TfliteGraph()
    y = graph.input(noise(1, 3))
    for name in ("SKIP_GRAM", "MyOperator", "RELU", "SKIP_GRAM"):
        y = graph.add(name, [y], Output())
    with pytest.raises(
        muntin.Error, match=r"supported: MyOperator \(1 node\), SKIP_GRAM \(2 nodes\)"
    ):
        muntin.Model(graph.build(y))
