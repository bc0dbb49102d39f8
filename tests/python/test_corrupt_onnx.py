"""Absurd values in an ONNX file give an error or the right result, without overflow or delay."""

import numpy as np
import pytest
from onnx import TensorProto

import muntin
from engines import assert_gives
from graphs import Graph, floats, ints, noise, single, weight

IMAGE = noise(1, 1, 2, 2)


def on_declared_shape(operator, shape, **attributes):
    """The shape is only declared, so no memory limit comes before the operator's own rules."""
    graph = Graph()
    x = graph.input(floats(), shape=shape)
    return graph.build(graph.node(operator, x, **attributes)), {}


def past_of_another_rank():
    graph = Graph(opset=23)
    x = graph.input(IMAGE, shape=[None] * 4)
    past = graph.input(noise(1, 2, 2), shape=[None] * 3)
    return graph.build(graph.Attention(x, x, x, None, past, past)), graph.feeds


#: A model with its feeds, and words of the error.
REFUSED = {
    "overflowing depth": (
        on_declared_shape("SpaceToDepth", [1, 2**40, 0, 0], blocksize=2**12),
        f"the size {2**40} x {2**24} is too large",
    ),
    "overflowing height": (
        on_declared_shape("DepthToSpace", [1, 0, 2**40, 1], blocksize=2**24),
        f"the size {2**40} x {2**24} is too large",
    ),
    "overflowing axis": (single("Softmax", [IMAGE], axis=2**63 - 1, opset=11), "out of range"),
    "overflowing aspect": (
        single(
            "Resize",
            [noise(1, 4), None, None, weight(ints(2**62, 4))],
            keep_aspect_ratio_policy="not_smaller",
            opset=18,
        ),
        "the scale .* is out of range",
    ),
    "region far beyond the image": (
        single("RoiAlign", [IMAGE, floats([0, 0, 4000, 4000]), ints(0)]),
        "but the image only 2",
    ),
    "ranks in a composition": (past_of_another_rank(), "ranks differ"),
    "pool of booleans": (single("MaxPool", [IMAGE > 0], kernel_shape=[1, 1]), "not Bool"),
}


@pytest.mark.parametrize(("case", "words"), REFUSED.values(), ids=REFUSED)
def test_the_error_names_the_cause(case, words):
    model, feeds = case
    with pytest.raises(muntin.Error, match=words):
        muntin.Session(model).run(feeds)


def vast_pool(operator):
    x = np.float64([[[[[1, 3]]]]])
    return single(operator, [x], kernel_shape=[2**24, 2**24, 255], auto_pad="SAME_UPPER")


#: A model with its feeds, and its result.
COMPUTED = {
    "maximum over vast padding": (vast_pool("MaxPool"), np.float64([[[[[3, 3]]]]])),
    "average over vast padding": (vast_pool("AveragePool"), np.float64([[[[[2, 2]]]]])),
    "vanishing scale": (
        single(
            "Resize", [noise(2), None, weight(floats(1e-30))], mode="linear", antialias=1, opset=18
        ),
        floats(),
    ),
    "samples of empty images": (
        single("GridSample", [noise(2, 3, 0, 2), noise(2, 1, 1, 2)]),
        np.zeros((2, 3, 1, 1), np.float32),
    ),
}


@pytest.mark.parametrize(("case", "expected"), COMPUTED.values(), ids=COMPUTED)
def test_an_extreme_but_valid_node_is_computed(case, expected):
    assert_gives(*case, expected)


def stored_booleans(**contents):
    graph = Graph()
    graph.initializers.append(
        TensorProto(name="y", data_type=TensorProto.BOOL, dims=[1, 3], **contents)
    )
    return graph.build(graph.Identity("y")), {}


BOOLEANS = {
    "bytes": stored_booleans(raw_data=bytes([0, 2, 255])),
    "integers": stored_booleans(int32_data=[0, 2, 255]),
    "BitCast": single("BitCast", [np.uint8([[0, 2, 255]])], to=TensorProto.BOOL, opset=26),
    "Pad": single("Pad", [np.array([[False]])], pads=[0, 0, 0, 2], value=7.0, opset=10),
}


@pytest.mark.parametrize(("model", "feeds"), BOOLEANS.values(), ids=BOOLEANS)
def test_true_is_always_the_byte_1(model, feeds):
    (y,) = muntin.Session(model).run(feeds).values()
    assert y.view(np.uint8).tolist() == [[0, 1, 1]]
