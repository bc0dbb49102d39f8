"""`muntin.onnxruntime`, beside ONNX Runtime itself."""

import pickle

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_equal

import muntin.onnxruntime
from gpu import needs_gpu
from graphs import Graph, ints, noise

X = noise(2, 3, 4)
FEEDS = {"x": X, "rows": ints(1, 0)}


def network():
    graph = Graph()
    x = graph.input(X, "x", ["batch", None, 4])
    graph.Gather(x, graph.input(FEEDS["rows"], "rows"), outputs=["picked"])
    graph.Greater(x, np.float32(0), outputs=["positive"])
    graph.Cast(x, to=onnx.TensorProto.DOUBLE, outputs=["wide"])
    model = graph.model("picked", "positive", "wide")
    onnx.helper.set_model_props(model, {"names": "cat, dog"})
    return onnx.shape_inference.infer_shapes(model).SerializeToString()


def program(ort, path):
    """As it would be written for ONNX Runtime."""
    ort.set_default_logger_severity(3)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    options.inter_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    path.write_bytes(network())
    session = ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    session.set_providers(["CPUExecutionProvider"])
    path.write_bytes(b"")
    return [
        [(each.name, each.type, each.shape) for each in session.get_inputs()],
        [(each.name, each.type, each.shape[-1]) for each in session.get_outputs()],
        session.get_outputs()[1].shape[0],
        session.run(None, FEEDS),
        session.run(["wide", "picked"], {"x": X, "rows": [0, 0]}, ort.RunOptions()),
        session.get_modelmeta().custom_metadata_map,
        session.get_providers(),
        session.get_session_options().intra_op_num_threads,
        "CPUExecutionProvider" in ort.get_available_providers(),
        ort.get_device(),
    ]


def test_a_program_gives_the_same_with_either(tmp_path):
    path = tmp_path / "net.onnx"
    assert_equal(program(muntin.onnxruntime, path), program(onnxruntime, path))


def test_a_provider_that_is_missing_gets_a_warning():
    providers = [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"]
    with pytest.warns(UserWarning, match="no CUDAExecutionProvider"):
        session = muntin.onnxruntime.InferenceSession(network(), providers=providers)
    assert session.get_providers() == ["CPUExecutionProvider"]


@needs_gpu
def test_the_gpu_is_a_provider():
    session = muntin.onnxruntime.InferenceSession(network(), providers=["GlesExecutionProvider"])
    assert session.get_providers()[0] == "GlesExecutionProvider"
    assert_equal(session.run(["picked"], FEEDS), [X[::-1]])


def test_a_session_pickles():
    session = muntin.onnxruntime.InferenceSession(network())
    assert_equal(pickle.loads(pickle.dumps(session)).run(["picked"], FEEDS), [X[::-1]])


def test_what_is_not_there_fails_clearly():
    options = muntin.onnxruntime.SessionOptions()
    with pytest.raises(AttributeError, match="optimized_model_filepath"):
        options.optimized_model_filepath = "optimised.onnx"
    options.enable_profiling = True
    with pytest.raises(muntin.Error, match="enable_profiling"):
        muntin.onnxruntime.InferenceSession(network(), options)
    with pytest.raises(muntin.Error, match='no output "z"'):
        muntin.onnxruntime.InferenceSession(network()).run(["z"], FEEDS)
