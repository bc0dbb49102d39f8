"""Asking for a model's intermediate tensors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import muntin
from command import failure, report, write
from engines import ENGINES
from graphs import Graph, noise
from tflite_graphs import Output, QuantizedArray, TfliteGraph

X = noise(1, 4, 5, 5)
WEIGHTS = noise(6, 4, 1, 1, seed=1)
SUMS = np.einsum("nchw,fc->nfhw", X, WEIGHTS[:, :, 0, 0], dtype=np.float64)


def network():
    graph = Graph()
    x = graph.input(X, "x")
    graph.Conv(x, graph.constant(WEIGHTS, "w"), outputs=["sums"], name="conv")
    graph.Shape("sums", outputs=["sizes"], name="unread")
    return graph.build(graph.Relu("sums", outputs=["y"], name="relu"))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_tensor_comes_as_the_file_has_it_though_it_would_be_fused_or_folded(engine):
    model = muntin.Model(network(), outputs=["sizes", "y", "sums", "w", "x"])
    outputs = muntin.Session(model, **ENGINES[engine]).run({"x": X})
    assert [*outputs] == [spec.name for spec in model.outputs] == ["sizes", "y", "sums", "w", "x"]
    assert_allclose(outputs["sums"], SUMS, atol=1e-6)
    assert_allclose(outputs["y"], SUMS.clip(0), atol=1e-6)
    for name, expected in {"sizes": SUMS.shape, "w": WEIGHTS, "x": X}.items():
        assert_array_equal(outputs[name], expected)


def test_the_nodes_name_the_tensors():
    assert muntin.Model(network()).nodes == (
        muntin.Model.Node("conv", "Conv", ("x", "w"), ("sums",)),
        muntin.Model.Node("unread", "Shape", ("sums",), ("sizes",)),
        muntin.Model.Node("relu", "Relu", ("sums",), ("y",)),
    )


@pytest.mark.parametrize(
    ("outputs", "message"),
    [("conv", 'no tensor "conv"'), ([""], 'no tensor ""'), (["y", "y"], '"y" is asked for twice')],
)
def test_a_wrong_name_is_the_callers_error(outputs, message):
    with pytest.raises(muntin.Error, match=message) as raised:
        muntin.Model(network(), outputs=outputs)
    assert raised.value.code == "invalid_argument"


def test_a_tflite_tensor_keeps_its_quantization_and_gets_a_name_of_its_own():
    graph = TfliteGraph()
    x = graph.input(QuantizedArray(np.int8([-8, 0, 6]), 0.5))
    doubled = graph.add("ADD", [x, x], Output(np.int8, 0.25, 3))
    y = graph.add("DEQUANTIZE", [doubled], Output())
    graph.graph.tensors[doubled].name = graph.graph.tensors[y].name = "y"
    file = graph.build(y)
    assert [node.outputs for node in muntin.Model(file).nodes] == [("y_1",), ("y",)]
    model = muntin.Model(file, outputs=["y_1"])
    assert model.outputs[0].quantization == muntin.Quantization(0.25, 3)
    assert_array_equal(muntin.Session(model).run(graph.feeds)["y_1"], [-29, 3, 27])


def test_the_command_lists_the_tensors_and_writes_those_that_are_asked_for(tmp_path):
    model, x = write(tmp_path / "net.onnx", network()), write(tmp_path / "x.npy", X)
    nodes = report("inspect", model, "--nodes")["nodes"]
    assert [node["outputs"] for node in nodes] == [["sums"], ["sizes"], ["y"]]
    report("run", model, "--tensor", "sums", x, "--tensor", "sizes", "--out", tmp_path / "out")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["sizes.npy", "sums.npy"]
    assert_allclose(np.load(tmp_path / "out/sums.npy"), SUMS, atol=1e-6)
    assert 'no tensor "z"' in failure("run", model, x, "--tensor", "z")
