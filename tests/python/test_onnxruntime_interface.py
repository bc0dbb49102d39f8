"""`muntin.onnxruntime`, beside ONNX Runtime itself."""

import pickle
import queue
import subprocess
import sys
import textwrap
from pathlib import Path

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


def classifier():
    graph = Graph()
    x = graph.input(noise(2, 4), "x", ["batch", 4])
    scale = graph.input(np.float32(2), "scale")
    graph.Softmax(graph.Mul(graph.Gemm(x, noise(10, 4), noise(10), transB=1), scale), outputs=["y"])
    model = graph.model("y")
    declared = onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["batch", "classes"])
    model.graph.output[0].CopyFrom(declared)
    model.producer_name, model.doc_string, model.model_version = "a test", "Ten classes", 7
    return model, graph.feeds


@pytest.fixture(params=[muntin.onnxruntime, onnxruntime], ids=["muntin", "onnxruntime"])
def ort(request):
    """Each test of this holds for both."""
    return request.param


@pytest.fixture
def case(ort):
    model, feeds = classifier()
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    return ort.InferenceSession(model.SerializeToString()), feeds, pytest.approx(expected, rel=1e-5)


def test_a_model_describes_itself(case):
    session = case[0]
    assert session.get_outputs()[0].shape == ["batch", 10]
    meta = session.get_modelmeta()
    assert (meta.producer_name, meta.description, meta.version) == ("a test", "Ten classes", 7)
    assert (meta.graph_name, meta.domain) == ("test", "")
    assert session.get_provider_options() == {"CPUExecutionProvider": {}}
    assert (session._model_path, session._providers) == (None, session.get_providers())


def test_feeds_may_be_loose(ort, case):
    session, feeds, expected = case
    loose = {
        "x": ort.OrtValue.ortvalue_from_numpy(feeds["x"]),
        "scale": np.float32([2]),
        "speaker": None,
    }
    assert session.run(None, loose)[0] == expected


def test_errors_have_their_classes(ort, case, tmp_path):
    session, feeds, _ = case
    classes = ort.capi.onnxruntime_pybind11_state
    stopped = ort.RunOptions()
    stopped.terminate = True
    for kind, call in [
        (classes.NoSuchFile, lambda: ort.InferenceSession(str(tmp_path / "none.onnx"))),
        (classes.InvalidProtobuf, lambda: ort.InferenceSession(b"<html> no model </html>")),
        (classes.InvalidProtobuf, lambda: ort.InferenceSession(network()[:100])),
        (classes.InvalidArgument, lambda: session.run(None, feeds | {"x": noise(2, 5)})),
        (classes.InvalidArgument, lambda: session.run(None, feeds | {"x": np.ones((2, 4))})),
        (classes.InvalidArgument, lambda: session.run(["z"], feeds)),
        (classes.Fail, lambda: session.run(None, feeds, stopped)),
        (ValueError, lambda: session.run(None, {"x": feeds["x"]})),
        (TypeError, lambda: session.run("y", feeds)),
    ]:
        with pytest.raises(kind) as raised:
            call()
        assert ort is onnxruntime or kind is TypeError or isinstance(raised.value, muntin.Error)


def test_bound_memory_is_read_and_written_in_each_run(ort, case):
    session, feeds, expected = case
    x, y = np.zeros((2, 4), np.float32), np.zeros((2, 10), np.float32)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_cpu_input("scale", feeds["scale"])
    binding.bind_output("y", "cpu", 0, onnx.TensorProto.FLOAT, y.shape, y.ctypes.data)
    x[:] = feeds["x"]
    session.run_with_iobinding(binding)
    assert y == expected

    binding.clear_binding_outputs()
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    assert binding.copy_outputs_to_cpu()[0] == expected
    (value,) = binding.get_outputs()
    assert (value.shape(), value.data_type(), value.element_type()) == ([2, 10], "tensor(float)", 1)


def test_run_async_calls_back(ort, case):
    _, feeds, expected = case
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(classifier()[0].SerializeToString(), options)
    answers = queue.Queue()
    session.run_async(
        ["y"], feeds, lambda outputs, data, error: answers.put((outputs, data, error)), "data"
    )
    assert answers.get(timeout=60) == ([expected], "data", "")


def test_options_take_effect(ort, case, tmp_path):
    (model, feeds), expected = classifier(), case[2]
    options = ort.SessionOptions()
    options.intra_op_num_threads = -1
    options.execution_order = ort.ExecutionOrder.PRIORITY_BASED
    options.enable_profiling = True
    options.profile_file_prefix = str(tmp_path / "profile")
    options.optimized_model_filepath = str(tmp_path / "saved.onnx")
    options.add_free_dimension_override_by_name("batch", 2)
    session = ort.InferenceSession(
        model.SerializeToString(), options, disabled_optimizers=["MatMulAddFusion"]
    )
    session.disable_fallback()
    assert session.get_inputs()[0].shape == [2, 4]
    assert session.run(None, feeds)[0] == expected
    with pytest.raises(ort.capi.onnxruntime_pybind11_state.InvalidArgument):
        session.run(None, feeds | {"x": noise(3, 4)})
    assert "gemm0" in Path(session.end_profiling()).read_text(encoding="utf-8")
    assert ort.InferenceSession(tmp_path / "saved.onnx").run(None, feeds)[0] == expected


def test_a_model_in_bytes_finds_its_external_data(ort, case, tmp_path):
    model, feeds = classifier()
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, size_threshold=100)
    options = ort.SessionOptions()
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(tmp_path)
    )
    assert (
        ort.InferenceSession((tmp_path / "net.onnx").read_bytes(), options).run(None, feeds)[0]
        == case[2]
    )


def test_options_that_muntin_cannot_honour_are_refused():
    options = muntin.onnxruntime.SessionOptions()
    with pytest.raises(muntin.Error, match="replacing an initializer"):
        options.add_initializer("weights", None)
    options.register_custom_ops_library("operators.so")
    with pytest.raises(muntin.Error, match="custom operators"):
        muntin.onnxruntime.InferenceSession(network(), options)


def python(tmp_path, source, *flags):
    script = tmp_path / "script.py"
    script.write_text(textwrap.dedent(source), encoding="utf-8")
    command = [sys.executable, *flags, script, "an argument"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("hides_the_real_one", [False, True])
def test_after_install_every_import_gets_muntin(tmp_path, hides_the_real_one):
    finished = python(
        tmp_path,
        f"""
        import importlib.metadata, importlib.util, sys
        import muntin.onnxruntime
        if {hides_the_real_one}:
            sys.path = [folder for folder in sys.path if "site-packages" not in folder]
        else:
            import onnxruntime
        muntin.onnxruntime.install()
        import onnxruntime
        from onnxruntime.capi.onnxruntime_pybind11_state import NoSuchFile

        assert onnxruntime.InferenceSession is muntin.onnxruntime.InferenceSession
        assert issubclass(NoSuchFile, muntin.Error)
        assert importlib.util.find_spec("onnxruntime")
        print(onnxruntime.__version__[:2], importlib.metadata.version("onnxruntime")[:2])
        """,
    )
    assert finished.stdout == "1. 1.\n", finished.stderr


@pytest.mark.parametrize("flags", [[], ["--fallback"]])
def test_a_script_falls_back_only_on_request(tmp_path, flags):
    graph = Graph()
    text = graph.Cast(graph.input(ints(12), "x"), to=onnx.TensorProto.STRING)
    finished = python(
        tmp_path,
        f"""
        import sys
        import onnxruntime

        assert __name__ == "__main__" and onnxruntime.get_build_info().startswith("Muntin")
        session = onnxruntime.InferenceSession({graph.build(text)!r})
        print(sys.argv[1], session.get_inputs()[0].name, *session.run(None, {{"x": [12]}})[0])
        """,
        *["-m", "muntin.onnxruntime", *flags],
    )
    assert finished.stdout == ("an argument x 12\n" if flags else ""), finished.stderr
    assert (
        "ONNX Runtime runs a model that Muntin refuses" if flags else "NotImplemented"
    ) in finished.stderr


@pytest.mark.parametrize("kind", ["SessionOptions", "RunOptions"])
def test_options_that_the_first_release_pickled_get_defaults_for_what_is_new(kind):
    state = "(N(dVlogid\nVold\nstb."
    stored = f"ccopyreg\n__newobj__\n(cmuntin.onnxruntime\n{kind}\ntR{state}"
    assert pickle.loads(stored.encode()) == getattr(muntin.onnxruntime, kind)(logid="old")


def test_a_session_takes_the_options_of_onnx_runtime_itself():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = muntin.onnxruntime.InferenceSession(network(), options)
    assert session.get_session_options().intra_op_num_threads == 1
    first, second = session.run(["wide", "wide"], FEEDS, onnxruntime.RunOptions())
    assert_equal([first, second], [X, X])
    assert not np.shares_memory(first, second)


def test_the_fallback_raises_the_classes_that_callers_import():
    graph = Graph()
    model = graph.build(graph.Cast(graph.input(ints(12), "x"), to=onnx.TensorProto.STRING))
    options = muntin.onnxruntime.SessionOptions()
    options.add_session_config_entry("muntin.fallback", "1")
    with pytest.warns(UserWarning, match="refuses"):
        session = muntin.onnxruntime.InferenceSession(model, options)
    classes = muntin.onnxruntime.capi.onnxruntime_pybind11_state
    with pytest.raises(classes.InvalidArgument):
        session.run(None, {"x": X})
    with pytest.raises(classes.Fail, match="terminate"):
        session.run(None, graph.feeds, muntin.onnxruntime.RunOptions(terminate=True))
