"""The Python package's interface."""

import gc
import os
import pickle
import re
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

import muntin
from gpu import needs_gpu, run_script
from graphs import Graph, floats, noise, single, weight

X = noise(4, 6)
OFFSETS = noise(6, seed=1)


def offset_graph():
    """Adds OFFSETS to the rows of "x", giving "y"."""
    graph = Graph()
    graph.Add(graph.input(X, "x", ["rows", 6]), OFFSETS, outputs=["y"], name="offset")
    return graph


MODEL = offset_graph().build("y")


def assert_works(session):
    assert_array_equal(session.run({"x": X})["y"], X + OFFSETS, strict=True)


def test_the_version_has_three_numbers():
    assert re.fullmatch(r"\d+\.\d+\.\d+", muntin.__version__)


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, muntin.Model])
def test_a_model_loads_from_memory(kind):
    assert_works(muntin.Session(kind(MODEL)))


@pytest.mark.parametrize("name", ["model.onnx", "modèle 1.onnx", os.fsdecode(b"\xff.onnx")])
def test_a_model_loads_from_a_path(tmp_path, name):
    path = tmp_path / name
    with pytest.raises(muntin.Error, match="No such file"):
        muntin.Session(path)
    path.write_bytes(MODEL)
    assert_works(muntin.Session(path))
    assert_works(muntin.Session(str(path)))


def test_a_copied_model_outlives_changes_to_its_file(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(MODEL)
    model = muntin.Model(path, copy=True)
    path.write_bytes(bytes(len(MODEL)))
    assert_works(muntin.Session(model))


def test_a_model_in_memory_finds_its_weights_in_the_data_folder(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(offset_graph().model("y"), path, save_as_external_data=True, size_threshold=0)
    assert_works(muntin.Session(muntin.Model(path.read_bytes(), data_folder=tmp_path)))


def test_anything_else_is_no_model():
    with pytest.raises(TypeError, match="a path or bytes, not ModelProto"):
        muntin.Session(offset_graph().model("y"))


def test_an_error_has_a_code_which_it_keeps_in_a_pickle(tmp_path):
    with pytest.raises(muntin.Error) as raised:
        muntin.Model(tmp_path / "absent.onnx")
    assert pickle.loads(pickle.dumps(raised.value)).code == "io"
    with pytest.raises(muntin.Error) as raised:
        muntin.Session(MODEL).run({})
    assert raised.value.code == "invalid_argument"


def test_errors_cross_process_boundaries():
    with pytest.raises(muntin.Error) as caught:
        muntin.Model(b"not a model")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (muntin.Error, str(caught.value))


def test_inputs_and_outputs_are_described():
    model = muntin.Model(MODEL)
    session = muntin.Session(model)
    assert session.inputs == (muntin.TensorSpec("x", (None, 6), np.dtype("float32"), None),)
    assert [(spec.name, spec.dtype) for spec in session.outputs] == [("y", np.float32)]
    assert (model.inputs, model.outputs) == (session.inputs, session.outputs)


@pytest.mark.parametrize("isa", muntin.isas())
def test_options_take_effect(isa):
    session = muntin.Session(MODEL, threads=3, device="cpu", isa=isa)
    assert (session.threads, session.isa) == (3, isa)
    assert_works(session)


@pytest.mark.parametrize(
    ("options", "named"),
    [({"isa": "abacus"}, "portable"), ({"device": "abacus"}, "cpu"), ({"threads": -1}, "-1")],
)
def test_a_wrong_option_is_an_error(options, named):
    with pytest.raises(muntin.Error, match=named):
        muntin.Session(MODEL, **options)


def test_the_plan_shows_fusion_which_a_reference_session_does_without():
    graph = Graph()
    model = graph.build(graph.Relu(graph.Conv(graph.input(noise(1, 3, 8, 8)), noise(4, 3, 3, 3))))

    def sizes_by_operation(**options):
        plan = muntin.Session(model, **options).plan()
        return {step.operation: np.prod(step.output_shape) for step in plan.steps}

    assert sizes_by_operation()["Conv+Relu"] == 4 * 6 * 6
    assert {"Conv", "Relu"} <= sizes_by_operation(reference=True).keys()


def test_inputs_go_by_name_and_outputs_come_in_the_models_order():
    graph = Graph()
    a, b = graph.input(floats(0), "a"), graph.input(floats(0), "b")
    model = graph.build(graph.Sub(a, b, outputs=["z"]), graph.Mul(a, b, outputs=["m"]))
    outputs = muntin.Session(model).run({"b": floats(2), "a": floats(5)})
    assert [(name, array.item()) for name, array in outputs.items()] == [("z", 3), ("m", 10)]


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]
)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_every_dtype_comes_back_in_memory_of_its_own(dtype, shape):
    values = noise(*shape, low=0, high=100, dtype=dtype)
    model, feeds = single("Identity", [values])
    session = muntin.Session(model)
    (output,) = session.run(feeds).values()
    assert session.inputs[0].dtype == dtype
    assert_array_equal(output, values, strict=True)
    assert not np.shares_memory(output, values)


def test_outputs_outlive_later_runs_and_the_session():
    session = muntin.Session(MODEL)
    output = session.run({"x": X})["y"]
    session.run({"x": -X})
    del session
    gc.collect()
    assert_array_equal(output, X + OFFSETS)


def test_writing_to_an_output_does_not_change_the_model():
    session = muntin.Session(single("Identity", [weight(OFFSETS)])[0])
    session.run({})["output0"][:] = 0
    assert_array_equal(session.run({})["output0"], OFFSETS)


def packed_field(values):
    records = np.zeros(values.shape, [("flag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


AWKWARD_ARRAYS = {
    "column-major": np.asfortranarray(X),
    "strided": noise(8, 18)[::2, ::3],
    "reversed": X[::-1, ::-1],
    "broadcast": np.broadcast_to(X[0], X.shape),
    "new axis": X[0][None],
    "one row of a packed field": packed_field(X)[:1],
    "read-only": np.frombuffer(X.tobytes(), np.float32).reshape(X.shape),
    "unaligned": np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape),
    "byte-swapped": X.astype(">f4"),
    "packed field": packed_field(X),
    "buffer": memoryview(X),
}


@pytest.mark.parametrize("kind", AWKWARD_ARRAYS)
def test_any_layout_in_memory_works(kind):
    x = AWKWARD_ARRAYS[kind]
    assert_array_equal(muntin.Session(MODEL).run({"x": x})["y"], np.asarray(x) + OFFSETS)


class ForeignTensor:
    """It offers DLPack, and nothing else."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class TensorOnAGpu:
    def __dlpack__(self, **options):
        raise BufferError("it is on a GPU")


@pytest.mark.parametrize("wrap", [np.asarray, np.asfortranarray, np.flip, ForeignTensor])
def test_an_input_is_read_in_place(wrap):
    x = noise(100_000, 6)
    given = wrap(x)
    peaks = []
    for _ in range(3):  # A copy shows every time, and what another thread allocates does not.
        session = muntin.Session(MODEL)
        tracemalloc.start()  # It sees NumPy's memory, and not the result's.
        y = session.run({"x": given})["y"]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peaks) < x.nbytes / 100
    assert_array_equal(y, np.from_dlpack(given) + OFFSETS)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": X.astype(np.float64)}, 'input "x" must be float32, but it is float64'),
        ({"x": X.astype(np.float16)}, "must be float32, but it is float16"),
        ({"x": X.view(np.int32)}, "must be float32, but it is int32"),
        ({"x": None}, "must be float32, but it is object"),
        ({"x": TensorOnAGpu()}, 'input "x" cannot be read .*: it is on a GPU'),
        ({}, 'inputs are "x", but run got none'),
        ({"X": X}, 'inputs are "x", but run got "X"'),
        ({"x": X, "mask": X}, 'but run got "x", "mask"'),
        ({"x": noise(4, 5)}, "4x5"),
        ({"x": noise(*[1] * 9)}, "9"),
    ],
)
def test_a_wrong_input_says_what_is_wrong_and_the_session_goes_on(inputs, message):
    session = muntin.Session(MODEL)
    with pytest.raises(muntin.Error, match=message):
        session.run(inputs)
    assert_works(session)


def test_run_takes_no_bare_array():
    with pytest.raises(TypeError, match="a dict of arrays by name"):
        muntin.Session(MODEL).run(X)


def test_threads_may_share_a_session():
    session = muntin.Session(MODEL, threads=2)
    inputs = [noise(1 + seed % 7, 6, seed=seed) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda x: session.run({"x": x})["y"], inputs)
    for x, y in zip(inputs, outputs, strict=True):
        assert_array_equal(y, x + OFFSETS)


def lets_another_thread_run(action):
    """Whether `action` gives up the GIL. The interpreter is told never to take it away."""
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        return any(action() and ran.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_loading_and_running_release_the_gil():
    contents, feeds = single("MatMul", [noise(128, 512), weight(noise(512, 512))])
    model = muntin.Model(contents)
    session = muntin.Session(model, threads=1)
    assert not lets_another_thread_run(lambda: session.inputs)
    assert lets_another_thread_run(lambda: muntin.Model(contents))
    assert lets_another_thread_run(lambda: muntin.Session(model, threads=1))
    assert lets_another_thread_run(lambda: session.run(feeds))


@pytest.mark.parametrize("action", ["session.run(feeds)", "muntin.Session(model, **options)"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("gles", marks=needs_gpu)])
def test_the_interpreter_exits_cleanly_while_a_daemon_thread_works(tmp_path, device, action):
    script = f"""
import sys, threading, time, numpy, muntin
model, feeds = muntin.Model(sys.argv[1]), dict(x=numpy.ones((4, 6), "f4"))
options = dict(device="{device}", threads=1)
session = muntin.Session(model, **options)
session.run(feeds)

def work():
    while True:
        {action}

threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
"""
    (tmp_path / "model.onnx").write_bytes(MODEL)
    run_script(script, tmp_path / "model.onnx")
