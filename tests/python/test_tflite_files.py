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


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda graph: graph.graph.tensors[1].shape.append(2), "is S8 3x2, but has 3 bytes"),
        (lambda graph: setattr(graph.graph.tensors[1], "buffer", 9), "no buffer 9"),
        (lambda graph: setattr(graph.graph.operators[0], "inputs", [0, 7]), "no tensor 7"),
        (lambda graph: setattr(graph.graph.operators[0], "inputs", [0, 2]), "nothing defines"),
        (lambda graph: setattr(graph.graph.operators[0], "inputs", [0]), "input 1 is missing"),
        (lambda graph: setattr(graph.graph.operators[0], "outputs", [0]), "defined twice"),
        (lambda graph: setattr(graph.graph.operators[0], "opcodeIndex", 1), "no operator code 1"),
        (lambda graph: setattr(graph.model, "version", 4), "version is 4"),
    ],
)
def test_a_file_that_contradicts_itself_gets_an_error_that_says_how(spoil, message):
    graph, y = adder()
    spoil(graph)
    with pytest.raises(muntin.Error, match=message):
        muntin.Model(graph.build(y))


def test_a_file_that_is_cut_short_is_refused():
    graph, y = adder()
    model = graph.build(y)
    for size in range(8, len(model) - 8):
        with pytest.raises(muntin.Error, match="truncated or corrupt"):
            muntin.Model(model[:size])


def quantized_identity(folder, shape):
    graph = TfliteGraph()
    x = graph.input(QuantizedArray(np.zeros(shape, np.int8), 0.25, -28))
    graph.graph.tensors[x].name = "y"
    return write(folder / "identity.tflite", graph.build(x))


@pytest.mark.parametrize(
    ("flags", "quantized_values"),
    [("", [-128, -118, 127]), ("--scale 0.5 --mean 3 --std 2", [-34, -24, 127])],
)
def test_the_command_gives_a_quantized_input_the_pixels_or_their_normalised_values(
    tmp_path, flags, quantized_values
):
    Image.new("RGB", (2, 2), (0, 10, 255)).save(tmp_path / "picture.png")
    model = quantized_identity(tmp_path, (1, 2, 2, 3))
    assert (
        input_made_from(model, tmp_path / "picture.png", *flags.split())[0, 0, 0].tolist()
        == quantized_values
    )


def test_the_command_ranks_labels_by_what_quantized_values_stand_for(tmp_path):
    model = quantized_identity(tmp_path, (1, 2))
    scores = write(tmp_path / "scores.npy", np.int8([[-27, -25]]))
    labels = write(tmp_path / "labels.txt", b"no\nyes\n")
    (output,) = report("run", model, scores, "--labels", labels)["outputs"]
    assert [entry["score"] for entry in output["top"][0]] == [0.75, 0.25]
