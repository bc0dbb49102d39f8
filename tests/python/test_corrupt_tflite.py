"""Absurd values in a TFLite file give an error that names them."""

import contextlib

import numpy as np
import pytest
from flatbuffers import flexbuffers

import muntin
from graphs import ints, noise
from tflite_graphs import Output, QuantizedArray, TfliteGraph, options

IMAGE = noise(1, 2, 2, 1)
DETECTION = {
    **{"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 1},
    **{"nms_score_threshold": 0.3, "nms_iou_threshold": 0.4},
    **{"y_scale": 1.0, "x_scale": 1.0, "h_scale": 1.0, "w_scale": 1.0},
}


def one_node(operator, first, *constants, settings=None):
    graph = TfliteGraph()
    return graph.build(graph.add(operator, [graph.input(first), *constants], Output(), settings))


def transposed_convolution(shape):
    graph = TfliteGraph()
    operands = [shape, noise(1, 1, 1, 1), graph.input(noise(1, 0, 0, 1))]
    settings = options("TransposeConv", strideH=9, strideW=9)
    return graph.build(graph.add("TRANSPOSE_CONV", operands, Output(), settings))


def detector(custom):
    graph = TfliteGraph()
    operands = [graph.input(noise(1, 3, 4)), graph.input(noise(1, 3, 1)), noise(3, 4)]
    results = graph.add("TFLite_Detection_PostProcess", operands, [Output()] * 4, custom=[*custom])
    return graph.build(*results)


POOL = {"strideH": 1, "strideW": 1, "filterHeight": 1, "filterWidth": 1}

#: A model, and words of the error.
REFUSED = {
    "padding": (
        one_node("MAX_POOL_2D", IMAGE, settings=options("Pool2D", padding=7, **POOL)),
        "no padding number 7",
    ),
    "zero point": (one_node("RELU", QuantizedArray(np.int8([1]), 0.5, 300)), "zero point 300"),
    "long list": (one_node("SUM", IMAGE, np.zeros(9, np.int32)), "up to 8 numbers, not 9"),
    "two ellipses": (
        one_node(
            "STRIDED_SLICE",
            IMAGE,
            *[np.int32([1, 1])] * 3,
            settings=options("StridedSlice", ellipsisMask=3),
        ),
        "more than one ellipsis",
    ),
    "overflowing size": (transposed_convolution(ints(1, 2**63 - 1, 1, 1)), "is too large"),
    "no options": (detector(b""), "options are corrupt"),
    "options that are no map": (detector(flexbuffers.Dumps([1, 2])), "options are corrupt"),
    "option that is no number": (
        detector(flexbuffers.Dumps(DETECTION | {"y_scale": "one"})),
        "is not a number",
    ),
    "count that is NaN": (
        detector(flexbuffers.Dumps(DETECTION | {"num_classes": np.nan})),
        "must be positive",
    ),
    "negative count": (
        detector(flexbuffers.Dumps(DETECTION | {"num_classes": -1})),
        "must be positive",
    ),
}


@pytest.mark.parametrize(("model", "words"), REFUSED.values(), ids=REFUSED)
def test_the_error_names_the_cause(model, words):
    with pytest.raises(muntin.Error, match=words):
        muntin.Model(model)


def test_custom_options_with_any_byte_changed_load_or_are_refused():
    custom = bytes(flexbuffers.Dumps(DETECTION))
    whole = detector(custom)
    start = whole.index(custom)
    loaded = 0
    for at in range(start, start + len(custom)):
        for changed in (0, 0x7F, 0xFF):
            with contextlib.suppress(muntin.Error):
                muntin.Model(whole[:at] + bytes([changed]) + whole[at + 1 :])
                loaded += 1
    assert 0 < loaded < 3 * len(custom)


def test_true_is_always_the_byte_1():
    graph = TfliteGraph()
    y = graph.constant(np.uint8([[0, 2, 255]]).view(bool))
    (result,) = muntin.Session(graph.build(y)).run({}).values()
    assert result.view(np.uint8).tolist() == [[0, 1, 1]]
