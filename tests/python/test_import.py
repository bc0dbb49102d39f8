"""Files that are valid, however they are written, load."""

import numpy as np
import onnx
import pytest
from onnx import helper

import muntin
from engines import assert_gives, assert_within
from graphs import DTYPES, Graph, element_type, floats, noise

X, W = floats(1, -2, 3), floats(10, 20, 30)


@pytest.fixture
def model():
    """y = x + w."""
    graph = Graph()
    return graph.model(graph.Add(graph.input(X, "x"), graph.constant(W, "w"), outputs=["y"]))


def assert_adds(model):
    assert_gives(model.SerializeToString(), {"x": X}, X + W)


def test_a_path_and_bytes_give_the_same_model(model, tmp_path):
    path = tmp_path / "modèle without a suffix"
    path.write_bytes(model.SerializeToString())
    for source in (path, str(path), path.read_bytes()):
        assert_gives(source, {"x": X}, X + W)


@pytest.mark.parametrize("version", [3, onnx.IR_VERSION, onnx.IR_VERSION + 10])
def test_the_ir_version_does_not_matter(model, version):
    model.ir_version = version
    assert_adds(model)


@pytest.mark.parametrize(
    "imports",
    [
        [("", 17), ("com.example.unused", 99), ("ai.onnx.ml", 3)],
        [("", 17), ("", 17)],
        [("ai.onnx", 17)],
        [("ai.onnx.ml", 1), ("ai.onnx", 17), ("", 17)],
    ],
    ids=["unused", "repeated", "spelled out", "both spellings"],
)
def test_opset_imports_that_change_nothing_are_accepted(model, imports):
    del model.opset_import[:]
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in imports)
    assert_adds(model)


def test_an_initializer_that_is_listed_as_an_input_need_not_be_fed(model):
    model.graph.input.insert(0, helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [3]))
    assert [spec.name for spec in muntin.Model(model.SerializeToString()).inputs] == ["x"]
    assert_adds(model)


def test_of_two_initializers_with_one_name_the_last_counts(model):
    model.graph.initializer.insert(0, onnx.numpy_helper.from_array(floats(7), "w"))
    assert_adds(model)


def test_weights_may_be_constant_nodes():
    graph = Graph()
    y = graph.Conv(graph.input(floats([[1, 2, 3]])), graph.Constant(value=floats([[1, 10]])))
    assert_gives(graph.build(y), graph.feeds, floats([[21, 32]]))


def test_metadata_and_unknown_fields_are_skipped(model):
    model.doc_string = model.graph.doc_string = model.graph.node[0].doc_string = "Adds."
    helper.set_model_props(model, {"author": "nobody"})
    field_1000 = b"\xc2\x3e\x03abc"
    model.graph.node[0].MergeFromString(field_1000)
    assert_gives(model.SerializeToString() + field_1000, {"x": X}, X + W)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("raw", [True, False], ids=["raw", "typed"])
def test_weights_may_be_raw_bytes_or_a_typed_list(dtype, raw):
    if dtype.kind in "iu":
        values = np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype)
    else:
        values = np.array([-1.5, 0, 1000], dtype)
    graph = Graph()
    data = values.tobytes() if raw else values
    graph.initializers.append(helper.make_tensor("w", element_type(dtype), [3], data, raw))
    assert_gives(graph.build(graph.Identity("w")), {}, values)


@pytest.mark.parametrize("shift", range(8))
def test_weights_may_lie_at_any_alignment(model, shift, tmp_path):
    model.producer_name = "p" * shift
    onnx.save(model, tmp_path / "model.onnx")
    assert_gives(tmp_path / "model.onnx", {"x": X}, X + W)


def test_an_output_may_be_an_input_a_weight_or_another_outputs_copy():
    graph = Graph()
    x, w = graph.input(X), graph.constant(W)
    y = graph.Neg(x)
    model = graph.build(x, w, y, graph.Identity(y), graph.Identity(x))
    assert_gives(model, graph.feeds, X, W, -X, -X, X)


def test_an_input_that_nothing_reads_is_still_an_input():
    graph = Graph()
    graph.input(W, "unread")
    assert_gives(graph.build(graph.Neg(graph.input(X))), graph.feeds, -X)


def test_nodes_need_no_names():
    graph = Graph()
    model = graph.model(graph.Neg(graph.Relu(graph.input(X))))
    for node in model.graph.node:
        node.ClearField("name")
    assert_gives(model.SerializeToString(), graph.feeds, floats(-1, 0, -3))


def test_an_optional_output_may_be_left_empty():
    graph = Graph()
    y, _ = graph.MaxPool(graph.input(floats([X])), kernel_shape=[2], outputs=["y", ""])
    assert_gives(graph.build(y), graph.feeds, floats([[1, 3]]))


@pytest.mark.parametrize("names", [["y", ""], ["", "y"], ["", "y", ""], ["y", "", ""]], ids=str)
@pytest.mark.parametrize("opset", [11, 13, 18])
def test_a_part_of_a_split_that_has_no_name_still_takes_its_share(names, opset):
    graph, x = Graph(opset), noise(6)
    counted = {"num_outputs": len(names)} if opset >= 18 else {}
    graph.Split(graph.input(x), outputs=names, **counted)
    assert_gives(graph.build("y"), graph.feeds, np.split(x, len(names))[names.index("y")])


def test_a_chain_of_100_000_nodes_runs():
    """Recursion over the graph would overflow the stack, and a quadratic pass never end."""
    graph = Graph()
    start = noise(1, 2, 2, 2, low=0, high=100).round()
    y, one = graph.input(start), graph.constant(np.float32(1))
    for _ in range(25_000):
        y = graph.Transpose(graph.Relu(graph.Add(y, one)), perm=[0, 1, 3, 2])
        y = graph.MaxPool(y, kernel_shape=[1, 1])
    model = muntin.Model(graph.build(y))
    for reference in (False, True):
        outputs = muntin.Session(model, reference=reference).run(graph.feeds)
        assert_within(outputs[y], start + 25_000)


@pytest.mark.parametrize("name", ["w", "wx", "wxy", "wxyz"])
def test_a_planned_session_no_longer_reads_its_file(tmp_path, name):
    """The names shift the weights through every alignment."""
    graph = Graph()
    x, weights = noise(8, 64), noise(8, 64, seed=1)
    y = graph.Add(graph.input(x), graph.constant(weights, name))
    path = tmp_path / "model.onnx"
    path.write_bytes(graph.build(y))
    session = muntin.Session(path)
    path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(session.run(graph.feeds)[y], x + weights)
