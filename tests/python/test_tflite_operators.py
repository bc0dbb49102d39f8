"""TFLite's operators, in floats and in quantized values, against LiteRT's reference kernels."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from engines import ROUNDING
from graphs import noise, quantized_values
from tflite_graphs import Output, QuantizedArray, TfliteGraph, check, options

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3


def i32(*values):
    return np.array(values, np.int32)


def row(operator, operands, settings=None, results=Output(), fed=(0,), terms=0):  # noqa: B008
    """`terms` is how many numbers within ±1 a result adds up, if it is not exact."""
    shapes = ",".join("x".join(map(str, np.shape(each))) for each in operands)
    return pytest.param(
        operator, operands, settings, results, fed, terms, id=f"{operator}({shapes})"
    )


IMAGE = noise(2, 7, 6, 4)
CUBE = noise(3, 4, 5)
MASK = noise(3, 4, 5) > 0
WHOLE = noise(4, 9, low=-20, high=20, dtype=np.int32)
BOOL, INT = Output(bool), Output(np.int32)


def sliding(kind, padding, stride, **fields):
    return options(kind, padding=padding, strideH=stride, strideW=1 + stride % 2, **fields)


def strided(begin, end, steps, **masks):
    operands = [CUBE, i32(*begin), i32(*end), i32(*steps)]
    return row("STRIDED_SLICE", operands, options("StridedSlice", **masks))


LAYERS = [
    *(
        row(name, [IMAGE, noise(*filters), noise(8)], sliding(kind, pad, stride, **more), terms=40)
        for name, kind, filters in [
            ("CONV_2D", "Conv2D", (8, 3, 2, 4)),
            ("CONV_2D", "Conv2D", (8, 3, 3, 2)),
            ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 3, 2, 8)),
        ]
        for pad, stride, more in [
            (SAME, 2, {"fusedActivationFunction": RELU6}),
            (VALID, 1, {"dilationHFactor": 2}),
        ]
    ),
    *(
        row(
            "TRANSPOSE_CONV",
            [i32(2, *size, 3), noise(3, *kernel, 4), IMAGE, noise(3)],
            options("TransposeConv", padding=padding, strideH=2, strideW=2),
            fed=(2,),
            terms=40,
        )
        for padding, kernel, size in [
            (SAME, (3, 4), (14, 12)),
            (SAME, (3, 1), (13, 12)),
            (VALID, (3, 2), (16, 12)),
        ]
    ),
    *(
        row(
            "FULLY_CONNECTED",
            [CUBE, noise(7, 5), bias],
            options("FullyConnected", keepNumDims=keeps, fusedActivationFunction=RELU),
            terms=6,
        )
        for keeps, bias in [(False, noise(7)), (True, None)]
    ),
    row("BATCH_MATMUL", [CUBE, noise(1, 5, 2)], options("BatchMatMul"), fed=(0, 1), terms=5),
    row("BATCH_MATMUL", [CUBE, noise(2, 4)], options("BatchMatMul", adjX=1, adjY=1), terms=4),
    *(
        row(name, [IMAGE], sliding("Pool2D", pad, 2, filterHeight=3, filterWidth=2), terms=6)
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D")
        for pad in (SAME, VALID)
    ),
    *(
        row(name, [CUBE, i32(*axes)], options("Reducer", keepDims=keeps), terms=20)
        for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
        for axes, keeps in [((1, 2), False), ((0, -1, 2), True)]
    ),
    *(
        row(name, [noise(9, 2) > 0, i32(1)], options("Reducer"), BOOL)
        for name in ("REDUCE_ANY", "REDUCE_ALL")
    ),
    row("ARG_MAX", [CUBE, i32(1)], options("ArgMax", outputType=2), INT),
    row("ARG_MIN", [CUBE, i32(-1)], options("ArgMin", outputType=4), Output(np.int64)),
    row("SOFTMAX", [CUBE], options("Softmax", beta=0.5), terms=5),
    row("LOG_SOFTMAX", [CUBE], terms=5),
    row("L2_NORMALIZATION", [CUBE], options("L2Norm"), terms=5),
    *(
        row(name, [IMAGE, i32(*size)], options(kind, **mapping), terms=terms)
        for name, kind, terms in [
            ("RESIZE_BILINEAR", "ResizeBilinear", 8),
            ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", 0),
        ]
        for mapping in ({}, {"alignCorners": True}, {"halfPixelCenters": True})
        for size in [(16, 11), (4, 4)]
    ),
]

ELEMENTWISE = [
    *(
        row(name, [CUBE], terms=4)
        for name in "ABS CEIL ELU EXP FLOOR HARD_SWISH LOGISTIC NEG ROUND SQUARE TANH".split()  # noqa: SIM905
    ),
    *(row(name, [CUBE * 9]) for name in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1")),
    *(row(name, [CUBE + 2], terms=4) for name in ("LOG", "SQRT", "RSQRT")),
    row("GELU", [CUBE], options("Gelu", approximate=True), terms=4),
    row("LEAKY_RELU", [CUBE], options("LeakyRelu", alpha=0.25)),
    *(
        row(
            name,
            [CUBE, noise(4, 1) + 2],
            options(name.title(), fusedActivationFunction=fused),
            terms=2,
        )
        for name, fused in [("ADD", RELU6), ("SUB", RELU_N1_TO_1), ("MUL", RELU), ("DIV", 0)]
    ),
    *(
        row(name, [CUBE, noise(1, 5)], fed=(0, 1))
        for name in ("MAXIMUM", "MINIMUM", "PRELU", "SQUARED_DIFFERENCE")
    ),
    row("POW", [CUBE + 2, noise(5)], terms=8),
    row("ADD_N", [CUBE, CUBE * 2, CUBE * 4], fed=(0, 1, 2), terms=8),
    row("FLOOR_DIV", [CUBE * 9, noise(5) + 2]),
    row("FLOOR_DIV", [WHOLE, i32(3, -3, 1, -1, 7, -7, 2, -2, 20)], results=INT),
    *(
        row(name, [WHOLE // 8, i32(1)], results=BOOL)
        for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    ),
    *(row(name, [MASK, MASK[0]], results=BOOL) for name in ("LOGICAL_AND", "LOGICAL_OR")),
    row("LOGICAL_NOT", [MASK], results=BOOL),
    row("SELECT", [np.array([True, False, True]), CUBE, -CUBE], fed=(0, 1)),
    row("SELECT_V2", [MASK[0], CUBE, noise(5)], fed=(0, 1)),
    row("CAST", [CUBE * 9], results=INT),
    row("CAST", [CUBE * 9 + 9], results=Output(np.uint8, 0.5, 3)),
]

MOVEMENT = [
    row("CONCATENATION", [CUBE, noise(3, 2, 5)], options("Concatenation", axis=-2), fed=(0, 1)),
    row("RESHAPE", [CUBE, i32(-1, 6)]),
    row("RESHAPE", [CUBE], options("Reshape", newShape=[5, -1])),
    row("SQUEEZE", [noise(1, 3, 1)], options("Squeeze", squeezeDims=[-1])),
    row("SQUEEZE", [noise(1, 3, 1)], options("Squeeze")),
    row("EXPAND_DIMS", [CUBE, np.int32(-2)]),
    row("TRANSPOSE", [CUBE, i32(2, 0, 1)]),
    row("PACK", [CUBE, -CUBE], options("Pack", valuesCount=2, axis=2), fed=(0, 1)),
    row("UNPACK", [CUBE], options("Unpack", num=4, axis=1), [Output()] * 4),
    row("SPLIT", [np.int32(1), CUBE], options("Split", numSplits=2), [Output()] * 2, fed=(1,)),
    row(
        "SPLIT_V",
        [CUBE, i32(1, -1, 2), np.int32(2)],
        options("SplitV", numSplits=3),
        [Output()] * 3,
    ),
    row("SLICE", [CUBE, i32(1, 0, 2), i32(2, -1, 1)], fed=(0, 1)),
    strided((0, 1, -1), (2, 4, 0), (1, 2, -2)),
    strided((1, 1, 1), (2, 2, 2), (1, -1, 2), beginMask=0b110, endMask=0b011),
    strided((-1, 0, 2), (0, 0, 3), (1, 1, 1), shrinkAxisMask=0b101, beginMask=2, endMask=2),
    strided((0, 0, 1), (0, 0, 4), (1, 1, 2), ellipsisMask=1, newAxisMask=2),
    strided((1, 0), (3, 0), (1, 1), newAxisMask=2),
    row("PAD", [CUBE, i32([0, 1], [2, 0], [1, 3])]),
    row("PADV2", [CUBE, i32([0, 1], [2, 0], [1, 3]), np.float32([7])]),
    *(
        row("MIRROR_PAD", [CUBE, i32([0, 1], [2, 0], [4, 3])], options("MirrorPad", mode=mode))
        for mode in (0, 1)
    ),
    row("TILE", [CUBE, i32(2, 1, 3)]),
    row("BROADCAST_TO", [noise(4, 1), i32(3, 4, 5)]),
    row("FILL", [i32(2, 3), np.float32(1.5)], fed=(0, 1)),
    row("RANGE", [np.int32(2), np.int32(11), np.int32(3)], results=INT, fed=(1,)),
    row("SHAPE", [CUBE], options("Shape", outType=2), INT),
    row("GATHER", [CUBE, i32([3, 0], [1, 1])], options("Gather", axis=1), fed=(0, 1)),
    row("GATHER_ND", [CUBE, i32([2, 3], [0, 1], [2, 0])], fed=(0, 1)),
    row("SPACE_TO_DEPTH", [noise(2, 4, 6, 3)], options("SpaceToDepth", blockSize=2)),
    row("DEPTH_TO_SPACE", [noise(2, 2, 3, 12)], options("DepthToSpace", blockSize=2)),
    row("SPACE_TO_BATCH_ND", [IMAGE, i32(2, 3), i32([1, 0], [2, 1])]),
    row("SPACE_TO_BATCH_ND", [CUBE, i32(2), i32([1, 1])]),
    row("BATCH_TO_SPACE_ND", [noise(12, 4, 3, 2), i32(2, 3), i32([1, 0], [2, 1])]),
]


def one_node(operator, operands, settings, results, fed):
    graph = TfliteGraph()
    values = [graph.input(each) if index in fed else each for index, each in enumerate(operands)]
    outputs = graph.add(operator, values, results, settings)
    return graph, outputs if isinstance(outputs, list) else [outputs]


@pytest.mark.parametrize(
    ("operator", "operands", "settings", "results", "fed", "terms"), LAYERS + ELEMENTWISE + MOVEMENT
)
def test_an_operator_gives_what_litert_does(operator, operands, settings, results, fed, terms):
    graph, outputs = one_node(operator, operands, settings, results, fed)
    # Each side rounds once for each term, and by no more than the sum so far allows.
    check(graph, *outputs, bound=2 * terms * terms * ROUNDING)


def quantized_rows(dtype):
    middle = 128 if dtype == np.uint8 else 0
    image = QuantizedArray(quantized_values(dtype, 2, 7, 6, 4), 0.02, middle - 9)
    other = QuantizedArray(quantized_values(dtype, 1, 6, 4, seed=1), 0.013, middle + 30)
    result, same = Output(dtype, 0.05, middle - 20), Output(dtype, image.scale, image.zero_point)

    def weights(*shape, axis):
        """Signed ones are symmetric and per channel; unsigned ones have one zero point."""
        if dtype == np.uint8:
            return QuantizedArray(quantized_values(dtype, *shape), 0.002, 119)
        scales = noise(shape[axis], low=0.001, high=0.003)
        return QuantizedArray(np.maximum(quantized_values(dtype, *shape), -127), scales, 0, axis)

    def layer(name, settings, *shape, axis=0):
        kernel = weights(*shape, axis=axis)
        bias = noise(shape[axis], low=-9000, high=9000, dtype=np.int32)
        scale = np.float32(kernel.scale) * np.float32(image.scale)
        return name, [image, kernel, QuantizedArray(bias, scale)], settings, result

    pool = sliding("Pool2D", SAME, 2, filterHeight=3, filterWidth=2)
    return [
        layer("CONV_2D", sliding("Conv2D", SAME, 2, fusedActivationFunction=RELU6), 9, 3, 3, 4),
        layer("DEPTHWISE_CONV_2D", sliding("DepthwiseConv2D", SAME, 1), 1, 3, 3, 8, axis=3),
        layer("FULLY_CONNECTED", options("FullyConnected"), 5, 24),
        ("ADD", [image, other], options("Add", fusedActivationFunction=RELU), result),
        ("SUB", [image, other], options("Sub"), result),
        ("MUL", [image, other], options("Mul"), result),
        ("AVERAGE_POOL_2D", [image], pool, same),
        ("MAX_POOL_2D", [image], pool, same),
        ("MEAN", [image, i32(1, 2)], options("Reducer"), Output(dtype, 0.004, middle)),
        ("RESIZE_BILINEAR", [image, i32(13, 11)], options("ResizeBilinear", alignCorners=1), same),
        ("PAD", [image, i32([0, 0], [1, 2], [0, 1], [0, 0])], None, same),
        ("SOFTMAX", [image], options("Softmax", beta=1), Output(dtype, 1 / 256, middle - 128)),
        ("LOGISTIC", [image], None, Output(dtype, 1 / 256, middle - 128)),
        ("HARD_SWISH", [image], None, result),
        ("QUANTIZE", [image], None, Output(np.int8 if middle else np.uint8, 0.03, 7)),
    ]


@pytest.mark.parametrize(
    ("operator", "operands", "settings", "result"),
    [
        pytest.param(*each, id=f"{each[0]}-{np.dtype(dtype)}")
        for dtype in (np.uint8, np.int8)
        for each in quantized_rows(dtype)
    ],
)
def test_a_quantized_operator_is_within_a_step_of_litert(operator, operands, settings, result):
    graph, outputs = one_node(operator, operands, settings, result, fed=(0,))
    check(graph, *outputs, bound=1)


def test_float16_weights_are_widened():
    graph = TfliteGraph()
    kernel = graph.add(
        "DEQUANTIZE", [noise(3, 2, 2, 4, dtype=np.float16)], Output(shape=(3, 2, 2, 4))
    )
    y = graph.add(
        "CONV_2D", [graph.input(IMAGE), kernel, noise(3)], Output(), sliding("Conv2D", SAME, 1)
    )
    check(graph, y, bound=2 * 17 * 17 * ROUNDING)


@pytest.mark.parametrize("is_regular, classes_per_box", [(False, 1), (False, 2), (True, 1)])
@pytest.mark.parametrize("has_background", [False, True])
def test_detection_keeps_the_best_of_overlapping_boxes(is_regular, classes_per_box, has_background):
    settings = {
        **{"max_detections": 6, "max_classes_per_detection": classes_per_box, "num_classes": 3},
        **{"nms_score_threshold": 0.3, "nms_iou_threshold": 0.4, "detections_per_class": 3},
        **{"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0},
        "use_regular_nms": is_regular,
    }
    graph = TfliteGraph()
    offsets = graph.input(noise(1, 40, 4))
    scores = graph.input(noise(1, 40, 3 + has_background, low=0))
    outputs = graph.add(
        "TFLite_Detection_PostProcess",
        [offsets, scores, noise(40, 4, low=0.3, high=0.7)],
        [Output()] * 4,
        custom=list(flexbuffers.Dumps(settings)),
    )
    check(graph, *outputs, bound=4 * ROUNDING)
