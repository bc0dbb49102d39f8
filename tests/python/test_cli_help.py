"""What the command does for a call that is short, or nearly right."""

import numpy as np
import pytest

from command import ROOT, call, report, write
from graphs import Graph, floats, noise

QUICKSTART = ROOT / "examples/quickstart"
LEFT, RIGHT = noise(2, 3), noise(2, 3, seed=1)


@pytest.fixture
def model(tmp_path):
    graph = Graph()
    left, right = (graph.input(floats(), name, ["batch", "length"]) for name in ("left", "right"))
    return write(tmp_path / "net.onnx", graph.build(graph.Sub(left, right, outputs=["y"])))


def test_a_size_is_given_by_its_name(model):
    found = report("bench", model, "--runs", "1", "--shape", "length=5", "--shape", "batch=3")
    assert [each["shape"] for each in found["inputs"]] == [[3, 5], [3, 5]]


def test_all_that_is_missing_is_asked_for_at_once(model):
    for command in ("bench", "verify"):
        assert (
            '"left", "right" have no fixed shape; give one with --shape length=N\n'
            in call(command, model, status=1).stderr
        )
    assert '"left", "right" need files' in call("run", model, status=1).stderr


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_gives_several_inputs(model, tmp_path, save):
    named, numbered = tmp_path / "named.npz", tmp_path / "numbered.npz"
    save(named, right=RIGHT, left=LEFT)
    save(numbered, LEFT, RIGHT)
    for files in ([named], [numbered], [f"right={named}", write(tmp_path / "left.npy", LEFT)]):
        call("run", model, *files, "--out", tmp_path)
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), LEFT - RIGHT)


def test_a_wrong_archive_is_named(model, tmp_path):
    path = tmp_path / "inputs.npz"
    np.savez(path, left=LEFT, rihgt=RIGHT)
    assert 'inputs.npz: the model has no input "rihgt"' in call("run", model, path, status=1).stderr
    np.savez(path, left=LEFT, right=RIGHT)
    path.write_bytes(path.read_bytes().replace(RIGHT.tobytes(), LEFT.tobytes()))
    assert '"right" in' in call("run", model, path, status=1).stderr
    path.write_bytes(b"no archive")
    assert "as a .npz file" in call("run", model, path, status=1).stderr


def test_top_needs_no_labels(model, tmp_path):
    np.savez(tmp_path / "x.npz", np.float32([[1, 3, 2]]), np.zeros((1, 3), np.float32))
    assert call("run", model, tmp_path / "x.npz", "--top", "2").stdout.endswith(
        "3.0000  class (1)\n    2.0000  class (2)\n"
    )


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["benchmark", "x"], "bench"),
        (["porfile"], "profile"),
        (["run", "x", "--thread", "2"], "--threads"),
        (["bench", "x", "--shpae=1"], "--shape"),
    ],
)
def test_a_slip_gets_a_suggestion(words, meant):
    assert call(*words, status=2).stderr.endswith(f"Did you mean {meant}?\n")


def test_swapped_arguments_are_recognised():
    message = call("run", QUICKSTART / "picture.png", QUICKSTART / "model.onnx", status=1).stderr
    assert "this is a PNG picture. The model comes first" in message


def test_a_profile_leads_with_sums_and_lists_the_slowest(tmp_path):
    graph = Graph()
    x = graph.input(noise(8, 8))
    for seed in range(25):
        x = graph.Tanh(graph.MatMul(x, noise(8, 8, seed=seed)))
    path = write(tmp_path / "deep.onnx", graph.build(x))
    short, whole = (call("profile", path, *flags).stdout for flags in ([], ["--all"]))
    assert (
        short.index("ms in all, in 25 nodes")
        < short.index("   25  MatMul\n")
        < short.index("Roofline")
    )
    assert (short.count("MatMul+Tanh"), whole.count("MatMul+Tanh")) == (20, 25)
    assert all(0 < node["roofline_share"] <= 1 for node in report("profile", path)["nodes"])
