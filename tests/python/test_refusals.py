"""What cannot run is refused with an error that lets its reader act. It never gives numbers."""

import contextlib

import numpy as np
import onnx
import pytest

import muntin
from engines import ENGINES
from graphs import Graph, floats, ints, noise, single, weight
from layers import batch_norm, conv

IMAGE = noise(1, 4, 5, 5)
KERNEL = weight(noise(6, 4, 3, 3))
CHANNEL = weight(noise(4, low=1, high=2))


def refusal(model, feeds, **options):
    with pytest.raises(muntin.Error) as error:
        muntin.Session(model, **options).run(feeds)
    return str(error.value)


def test_one_error_lists_every_unsupported_operator():
    graph = Graph()
    y = graph.Frobnicate(graph.Relu(graph.Frobnicate(graph.input(IMAGE))))
    y = graph.node("Relu", graph.StringSplit(y), domain="com.example")
    model = graph.model(y)
    model.opset_import.add(domain="com.example", version=1)
    with pytest.raises(muntin.Error) as error:
        muntin.Model(model.SerializeToString())
    for name in ("Frobnicate", "StringSplit", "com.example"):
        assert name in str(error.value)


#: A node that asks for what Muntin does not do, and the word that says what.
UNSUPPORTED = [
    (single("Relu", [IMAGE], leak=0.5), "leak"),
    (single("Conv", [IMAGE, KERNEL], activation="Relu"), "activation"),
    (single("Conv", [IMAGE, KERNEL], auto_pad="SAME"), "SAME"),
    (single("Conv", [IMAGE, KERNEL], group=1.0), "group"),
    (single("Pad", [IMAGE, weight(ints(*[1] * 8))], mode="symmetric"), "symmetric"),
    (single("Resize", [IMAGE, None, weight(floats(1, 1, 2, 2))], mode="lanczos"), "lanczos"),
    (single("Gelu", [IMAGE], approximate="sigmoid", opset=20), "sigmoid"),
    (single("DepthToSpace", [IMAGE], blocksize=2, mode="RCD"), "RCD"),
    (single("BatchNormalization", [IMAGE, *[CHANNEL] * 4], training_mode=1), "training"),
    (single("Add", [IMAGE, CHANNEL], opset=6, broadcast=1, axis=1), "opset"),
]


@pytest.mark.parametrize(("node", "word"), UNSUPPORTED, ids=[word for _, word in UNSUPPORTED])
def test_what_is_not_understood_is_named_and_not_ignored(node, word):
    assert word in refusal(*node)


#: An operator, and operands and attributes that break one of its rules.
INVALID = [
    ("Conv", [IMAGE, noise(6, 3, 3, 3)], {}),
    ("Conv", [IMAGE, noise(6, 4, 3)], {}),
    ("Conv", [IMAGE, noise(6, 4, 3, 3), noise(5)], {}),
    ("Conv", [IMAGE, noise(5, 2, 3, 3)], {"group": 2}),
    ("Conv", [IMAGE, noise(6, 4, 3, 3)], {"group": 0}),
    ("Conv", [IMAGE, noise(6, 4, 3, 3)], {"strides": [0, 1]}),
    ("Conv", [IMAGE, noise(6, 4, 3, 3)], {"dilations": [1, -1]}),
    ("Conv", [IMAGE, noise(6, 4, 3, 3)], {"pads": [1, 1]}),
    ("Conv", [IMAGE, noise(6, 4, 7, 7)], {}),
    ("Conv", [IMAGE], {}),
    ("ConvTranspose", [IMAGE, noise(3, 6, 3, 3)], {}),
    ("MatMul", [noise(2, 3), noise(4, 5)], {}),
    ("MatMul", [noise(2, 2, 3), noise(3, 3, 5)], {}),
    ("MatMul", [noise(), noise(3)], {}),
    ("Gemm", [noise(2, 3), noise(3, 5), noise(4)], {}),
    ("MaxPool", [IMAGE], {}),
    ("MaxPool", [IMAGE], {"kernel_shape": [0, 2]}),
    ("AveragePool", [IMAGE], {"kernel_shape": [2]}),
    ("BatchNormalization", [IMAGE, *[noise(3)] * 4], {}),
    ("Add", [IMAGE, noise(4)], {}),
    ("Add", [IMAGE, ints(1)], {}),
    ("Softmax", [IMAGE], {"axis": 4}),
    ("ReduceMean", [IMAGE], {"axes": [-5]}),
    ("Concat", [IMAGE, noise(1, 4, 5, 6)], {"axis": 1}),
    ("Reshape", [IMAGE, ints(3, -1)], {}),
    ("Reshape", [IMAGE, ints(-1, -1)], {}),
    ("Reshape", [IMAGE, ints(2**62, 4, 100)], {}),
    ("Squeeze", [IMAGE, ints(1)], {}),
    ("Unsqueeze", [IMAGE, ints(1, 1)], {}),
    ("Transpose", [IMAGE], {"perm": [0, 1, 1, 2]}),
    ("Transpose", [IMAGE], {"perm": [1, 0]}),
    ("Slice", [IMAGE, ints(0), ints(2), ints(1), ints(0)], {}),
    ("Slice", [IMAGE, ints(0, 0), ints(2)], {}),
    ("Split", [IMAGE, ints(1, 2)], {"axis": 1, "outputs": 2}),
    ("Gather", [IMAGE, ints(4)], {"axis": 1}),
    ("Gather", [IMAGE, ints(-5)], {"axis": 1}),
    ("Expand", [IMAGE, ints(3, 5)], {}),
    ("Tile", [IMAGE, ints(1, -1, 1, 1)], {}),
    ("Pad", [IMAGE, ints(1, 1)], {}),
    ("Pad", [IMAGE, ints(0, 0, -6, 0, 0, 0, 0, 0)], {}),
    ("Resize", [IMAGE, None, floats(2, 2)], {}),
    ("Resize", [IMAGE, None, floats(1, 1, np.nan, 2)], {}),
    ("DepthToSpace", [IMAGE], {"blocksize": 3}),
    ("SpaceToDepth", [IMAGE], {"blocksize": 0}),
    ("ConstantOfShape", [ints(2, -3)], {}),
    ("Range", [np.int64(0), np.int64(5), np.int64(0)], {}),
    ("And", [IMAGE, IMAGE], {}),
    ("BitwiseNot", [IMAGE], {}),
    ("BitCast", [IMAGE], {"to": onnx.TensorProto.INT64}),
    ("Sin", [ints(1)], {}),
    ("GatherElements", [floats(1, 2), ints(2)], {}),
    ("GatherElements", [noise(2, 2), np.zeros((1, 3), np.int64)], {}),
    ("GatherElements", [noise(2, 2), ints(0)], {}),
    ("GatherElements", [floats(), ints(0)], {}),
    ("ScatterElements", [floats(1, 2), ints(-3), floats(0)], {}),
    ("ScatterElements", [floats(1, 2), ints(0, 1), floats(0)], {}),
    ("ScatterND", [floats(1, 2), ints([2]), floats(0)], {}),
    ("ScatterND", [floats(1, 2), ints([0, 0]), floats(0)], {}),
    ("ScatterND", [floats(1, 2), ints([0]), ints(0)], {}),
    ("TensorScatter", [noise(1, 3, 2), noise(1, 2, 2), ints(2)], {}),
    ("TensorScatter", [noise(1, 3, 2), noise(1, 4, 2)], {"mode": "circular"}),
    ("ReverseSequence", [noise(3, 2), ints(1, 4)], {}),
    ("ReverseSequence", [noise(3, 2), ints(1)], {}),
    ("Compress", [floats(1), np.array([False, True])], {}),
    ("TopK", [floats(1, 2), ints(3)], {"outputs": 2}),
    ("TopK", [floats(1, 2), ints(-1)], {"outputs": 2}),
    ("Unique", [IMAGE], {"axis": 4}),
    ("CumSum", [IMAGE, np.int64(-5)], {}),
    ("OneHot", [ints(0), np.int64(-1), floats(0, 1)], {}),
    ("OneHot", [ints(0), np.int64(2), floats(1)], {}),
    ("Trilu", [floats(1)], {}),
    ("Det", [noise(2, 3)], {}),
    ("Einsum", [noise(2, 3), noise(3, 2)], {"equation": "ij,ij"}),
    ("Einsum", [noise(2, 3)], {"equation": "ii"}),
    ("Einsum", [noise(2, 3)], {"equation": "ijk..."}),
    ("Einsum", [noise(2, 3)], {"equation": "ij,jk"}),
    ("Einsum", [noise(2, 3)], {"equation": "ij->k"}),
    ("Einsum", [noise(2, 3)], {"equation": "i.j"}),
    ("GridSample", [IMAGE, noise(2, 3, 3, 2)], {}),
    ("GridSample", [IMAGE, noise(1, 3, 3, 3)], {}),
    ("AffineGrid", [noise(1, 2, 3), ints(1, 1, -2, 2)], {}),
    ("RoiAlign", [IMAGE, noise(1, 4), ints(1)], {}),
    ("RoiAlign", [IMAGE, floats([0, 0, 1e30, 1]), ints(0)], {}),
    ("NonMaxSuppression", [noise(1, 3, 4), noise(1, 1, 4), ints(1)], {}),
    ("Col2Im", [noise(1, 4, 5), ints(3, 3), ints(2, 2)], {}),
    ("DeformConv", [IMAGE, noise(6, 4, 3, 3), noise(1, 18, 3, 2)], {}),
    ("MaxUnpool", [noise(1, 1, 1), ints([[2]])], {"kernel_shape": [2]}),
    ("CenterCropPad", [IMAGE, ints(2)], {}),
    (
        "LinearAttention",
        [noise(1, 2, 4), noise(1, 3, 4), noise(1, 2, 4)],
        {"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear"},
    ),
]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("stored", [True, False], ids=["stored", "fed"])
@pytest.mark.parametrize(
    ("operator", "operands", "attributes"), INVALID, ids=[row[0] for row in INVALID]
)
def test_an_invalid_node_is_named(operator, operands, attributes, stored, engine):
    first, *others = operands
    others = [weight(other) if stored and other is not None else other for other in others]
    message = refusal(*single(operator, [first, *others], **attributes), **ENGINES[engine])
    assert '"node"' in message


def test_a_channel_mismatch_gives_the_shape_as_the_model_has_it():
    message = refusal(*single("Conv", [IMAGE, weight(noise(6, 3, 3, 3))]))
    assert "Conv" in message
    assert "1x4x5x5" in message


@pytest.mark.parametrize(
    ("feeds", "words"),
    [
        ({}, ["image"]),
        ({"picture": IMAGE}, ["image", "picture"]),
        ({"image": IMAGE, "extra": IMAGE}, ["extra"]),
        ({"image": IMAGE.astype(np.float64)}, ["image", "float32", "float64"]),
        ({"image": IMAGE.astype(np.int32)}, ["image", "float32", "int32"]),
        ({"image": IMAGE[0]}, ["image", "4x5x5", "?x4x5x5"]),
        ({"image": noise(1, 4, 5, 6)}, ["image", "1x4x5x6", "?x4x5x5"]),
    ],
    ids=["missing", "misnamed", "extra", "float64", "int32", "rank", "size"],
)
def test_a_wrong_input_is_named_with_what_it_should_be(feeds, words):
    graph = Graph()
    message = refusal(graph.build(graph.Relu(graph.input(IMAGE, "image", [None, 4, 5, 5]))), feeds)
    for word in words:
        assert word in message


def small_network():
    graph = Graph()
    x = graph.input(noise(1, 2, 4, 4), "x")
    y = graph.Relu(batch_norm(graph, conv(graph, x, 2, 2, (1, 3)), 2), outputs=["middle"])
    y = graph.MaxPool(graph.Concat(x, y, axis=1), kernel_shape=[2, 2], strides=[2, 2])
    y = graph.Reshape(graph.Transpose(y, perm=[0, 2, 3, 1]), ints(1, -1))
    return graph.model(graph.Softmax(y)), graph.feeds


def set_first(values, value):
    values[0] = value


CONTRADICTIONS = {
    "undefined operand": lambda graph: set_first(graph.node[0].input, "nowhere"),
    "cycle": lambda graph: set_first(graph.node[0].input, "middle"),
    "defined twice": lambda graph: graph.node.append(graph.node[2]),
    "undefined output": lambda graph: setattr(graph.output[0], "name", "nowhere"),
    "too few bytes": lambda graph: setattr(graph.initializer[0], "raw_data", bytes(4)),
    "negative size": lambda graph: set_first(graph.initializer[0].dims, -2),
    "overflowing size": lambda graph: set_first(graph.initializer[0].dims, 2**62 + 2),
    "unknown type": lambda graph: setattr(graph.initializer[0], "data_type", 999),
    "no graph": onnx.GraphProto.Clear,
}


@pytest.mark.parametrize("spoil", CONTRADICTIONS.values(), ids=CONTRADICTIONS)
def test_a_model_that_contradicts_itself_is_refused(spoil):
    model, _ = small_network()
    spoil(model.graph)
    with pytest.raises(muntin.Error):
        muntin.Session(model.SerializeToString())


@pytest.mark.parametrize(
    "contents",
    [b"", b"version https://git-lfs.github.com/spec/v1\n", b"<!DOCTYPE html>", b"\xff" * 64],
    ids=["empty", "pointer", "page", "noise"],
)
def test_a_file_that_is_no_model_is_named(contents, tmp_path):
    (tmp_path / "broken.onnx").write_bytes(contents)
    assert "broken.onnx" in refusal(tmp_path / "broken.onnx", {})


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    assert "absent.onnx" in refusal(tmp_path / "absent.onnx", {})
    assert tmp_path.name in refusal(tmp_path, {})


def test_a_file_cut_off_anywhere_is_refused():
    whole = small_network()[0].SerializeToString()
    for length in range(len(whole)):
        with pytest.raises(muntin.Error):
            muntin.Session(whole[:length])


def test_a_file_with_any_byte_changed_runs_or_is_refused():
    model, feeds = small_network()
    whole = model.SerializeToString()
    attempts = ran = 0
    for at, byte in enumerate(whole):
        for changed in {0, 0x7F, 0xFF, byte ^ 1, byte ^ 8} - {byte}:
            attempts += 1
            with contextlib.suppress(muntin.Error):
                muntin.Session(whole[:at] + bytes([changed]) + whole[at + 1 :], threads=1).run(
                    feeds
                )
                ran += 1
    assert 0 < ran < attempts
