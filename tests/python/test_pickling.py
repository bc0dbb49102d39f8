"""Models and sessions as pickles."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

import muntin
from gpu import needs_gpu
from graphs import Graph, noise
from tflite_graphs import Output, TfliteGraph

X = np.float32([[1, 2], [3, 4]])
WEIGHTS = np.float32([[1, 0, -1], [2, 1, 0]])

#: A session of `network`, with its weights in a side file, in each format that a release wrote.
STORED = sorted((Path(__file__).parent / "stored").glob("session-*.pickle"))


def network(weights=WEIGHTS):
    graph = Graph()
    sums = graph.MatMul(graph.input(X, "x", ["rows", len(weights)]), weights, outputs=["sums"])
    return graph.model(graph.Relu(sums, outputs=["y"]))


def copied(value):
    return pickle.loads(pickle.dumps(value))


def test_a_pickle_needs_none_of_the_models_files(tmp_path):
    path = tmp_path / "net.onnx"
    onnx.save(network(), path, save_as_external_data=True, location="é.bin", size_threshold=0)
    stored = pickle.dumps(muntin.Model(path))
    for file in tmp_path.iterdir():
        file.unlink()
    model = copied(pickle.loads(stored))
    assert_array_equal(muntin.Session(model).run({"x": X})["y"], (X @ WEIGHTS).clip(0))


def test_a_tflite_model_pickles():
    graph = TfliteGraph()
    file = graph.build(graph.add("NEG", [graph.input(X)], Output()))
    assert_array_equal(*copied(muntin.Session(file)).run(graph.feeds).values(), -X)


def test_the_options_go_along():
    model = muntin.Model(network().SerializeToString(), outputs=["sums"], memory_limit=100_000)
    session = copied(muntin.Session(model, threads=3, isa="portable"))
    assert (session.threads, session.isa) == (3, "portable")
    assert_array_equal(session.run({"x": X})["sums"], X @ WEIGHTS)
    with pytest.raises(muntin.Error, match="limit of 100000"):
        session.run({"x": noise(100_000, 2)})


def test_a_limit_that_suits_a_mapped_file_suits_its_pickle(tmp_path):
    weights = noise(256, 256)
    onnx.save(network(weights), tmp_path / "net.onnx")
    model = muntin.Model(tmp_path / "net.onnx", memory_limit=1.5 * weights.nbytes)
    feeds = {"x": noise(1, 256)}
    session = muntin.Session(model, threads=1)
    assert_array_equal(copied(session).run(feeds)["y"], session.run(feeds)["y"])


def test_defaults_are_chosen_anew(monkeypatch):
    stored = pickle.dumps(muntin.Session(network().SerializeToString()))
    monkeypatch.setenv("MUNTIN_THREADS", "5")
    assert pickle.loads(stored).threads == 5


def test_packed_weights_stay_behind():
    file = network(noise(256, 256)).SerializeToString()
    session = muntin.Session(file)
    session.run({"x": noise(30, 256)})
    assert len(pickle.dumps(session)) < len(file) + 1000


def test_sessions_of_one_model_hold_it_once():
    file = network(noise(256, 256)).SerializeToString()
    model = muntin.Model(file)
    assert len(pickle.dumps([muntin.Session(model), muntin.Session(model)])) < len(file) + 1000


def test_a_session_runs_in_another_process():
    session = muntin.Session(network().SerializeToString())
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert_array_equal(pool.submit(session.run, {"x": X}).result()["y"], (X @ WEIGHTS).clip(0))


@needs_gpu
def test_a_gpu_session_takes_its_contexts_options_along():
    context = muntin.gles.Context(target="valhall")
    assert copied(context).adapter.target == "valhall"
    session = copied(muntin.Session(network().SerializeToString(), device="gles", context=context))
    assert_array_equal(session.run({"x": X})["y"], (X @ WEIGHTS).clip(0))
    assert "gles" in {step.device for step in session.plan().steps}


def test_every_released_format_opens():
    assert len(STORED) == muntin._pickling.VERSION
    for file in STORED:
        session = pickle.loads(file.read_bytes())
        assert session.threads == 3
        assert_array_equal(session.run({"x": X})["sums"], X @ WEIGHTS)


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(muntin._pickling, "VERSION", 99)
        stored = pickle.dumps(muntin.Model(network().SerializeToString()))
    with pytest.raises(muntin.Error, match="has format 99"):
        pickle.loads(stored)
