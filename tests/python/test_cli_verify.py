"""`muntin verify`. A session flushes subnormals and the reference does not, so those stand in for
a wrong kernel."""

import json

import numpy as np
import pytest

from command import ROOT, call, report, write
from engines import OPTIMISING_ENGINES
from graphs import Graph, noise

QUICKSTART = ROOT / "examples/quickstart"


def first_difference(*arguments):
    found = json.loads(call("verify", *arguments, "--json", status=1).stdout)
    assert not found["agrees"]
    return found["first_difference"]


@pytest.mark.parametrize("engine", OPTIMISING_ENGINES)
def test_a_right_model_agrees_in_every_tensor(engine):
    ((option, value),) = OPTIMISING_ENGINES[engine].items()
    found = report(
        "verify", QUICKSTART / "model.onnx", QUICKSTART / "picture.png", f"--{option}", value
    )
    assert (found[option], found["agrees"], found["tensors"]) == (value, True, 10)
    assert 0 < found["outputs"][0]["error"] < found["tolerance"] == 1e-4


@pytest.mark.parametrize(("operator", "tolerance"), [("Cast", 1e-4), ("QuantizeLinear", 0.25)])
def test_only_quantization_widens_the_tolerance_for_bytes(operator, tolerance, tmp_path):
    graph = Graph()
    x = graph.Abs(graph.input(noise(8), "x"))
    y = graph.Cast(x, to=2) if operator == "Cast" else graph.QuantizeLinear(x, np.float32(0.5))
    assert report("verify", write(tmp_path / "net.onnx", graph.build(y)))["tolerance"] == tolerance


def test_a_tighter_tolerance_stops_at_the_first_rounding():
    found = first_difference(QUICKSTART / "model.onnx", "--tolerance", "1e-12")
    assert (found["operation"], found["tensor"]) == ("Conv", "getitem")


def test_it_names_the_first_wrong_node_even_if_the_outputs_hide_it(tmp_path):
    graph = Graph()
    x = graph.Abs(graph.input(noise(64), "x"))
    logarithm = graph.Log(graph.Mul(x, np.float32(1e-39)), name="log", outputs=["low"])
    model = write(tmp_path / "net.onnx", graph.build(graph.Sign(graph.Neg(logarithm))))
    found = first_difference(model)
    assert (found["node"], found["tensor"], found["only_when_fused"]) == ("log", "low", False)
    printed = call("verify", model, status=1).stdout
    assert 'error 0\nThe first node that differs is Log "log": its result low' in printed


def test_it_names_a_node_that_is_wrong_only_when_it_is_fused(tmp_path):
    """The scale goes into the weights, of which those that count then are subnormal."""
    graph = Graph()
    pixels, weights = noise(1, 8, 4, 4) * 1e36, noise(8, 8, 1, 1, low=0.5) * 1e-36
    pixels[:, 0], weights[:, 0] = 0, 1
    sums = graph.Conv(graph.Neg(graph.Abs(graph.input(pixels, "x"))), weights)
    scaled = graph.Mul(sums, np.float32(1e-3), name="scale")
    model = write(tmp_path / "net.onnx", graph.build(graph.Neg(graph.Transpose(scaled))))
    found = first_difference(model, write(tmp_path / "x.npy", graph.feeds["x"]))
    assert (found["node"], found["only_when_fused"]) == ("scale", True)
