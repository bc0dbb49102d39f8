import math

import numpy as np

from cases import case, check, check_sums, known, table
from graphs import floats, noise
from oracles import onnx_reference


def conv(image, filters, kernel, *, group=1, bias=True, **options):
    weights = noise(filters, image[1] // group, *kernel, seed=1)
    biases = [noise(filters, seed=2)] if bias else []
    return case("Conv", noise(*image), weights, *biases, group=group, **options)


def transposed(image, filters, kernel, *, group=1, bias=True, **options):
    weights = noise(image[1], filters // group, *kernel, seed=1)
    biases = [noise(filters, seed=2)] if bias else []
    return case("ConvTranspose", noise(*image), weights, *biases, group=group, **options)


def padded(side, stride=1):
    return {"pads": [side // 2] * 4, "strides": [stride] * 2}


def check_conv(row):
    check_sums(row, terms=math.prod(row.operands[1].shape[1:]))


@table(
    *(
        conv((1, channels, 7, 9), filters, (side, side), at=22, **padded(side))
        for channels in (1, 3, 8, 17)
        for filters in (1, 3, 16, 17, 35)
        for side in (1, 3)
    ),
    # Deep and wide enough to be cut into several cache blocks.
    conv((1, 1031, 3, 5), 19, (1, 1), at=22),
    conv((1, 131, 5, 5), 67, (3, 3), pads=[1, 1, 1, 1], at=22),
    conv((1, 5, 41, 43), 7, (3, 3), at=22),
    conv((1, 9, 2, 3), 531, (1, 1), at=22),
)
def test_conv_is_right_at_any_channel_count(row):
    check_conv(row)


@table(
    conv((1, 3, 8, 8), 4, (3, 3), bias=False),
    conv((3, 5, 7, 6), 7, (3, 3), kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
    conv((1, 3, 23, 21), 9, (7, 7), strides=[2, 2], pads=[3, 3, 3, 3]),
    conv((2, 5, 9, 11), 7, (1, 1), strides=[2, 2]),
    conv((1, 5, 4, 5), 7, (1, 1), pads=[1, 2, 0, 1]),
    conv((1, 5, 9, 11), 7, (1, 7), pads=[0, 3, 0, 3]),
    conv((1, 5, 9, 11), 7, (7, 1), pads=[3, 0, 3, 0]),
    conv((1, 5, 11, 13), 7, (2, 4), strides=[3, 2], pads=[0, 2, 1, 0]),
    conv((1, 5, 11, 13), 7, (3, 3), dilations=[2, 3], pads=[2, 3, 2, 3]),
    conv((2, 5, 12, 13), 7, (3, 2), dilations=[2, 2], strides=[2, 3], pads=[1, 0, 2, 3]),
    conv((1, 3, 12, 12), 5, (4, 4), strides=[4, 4]),
    conv((2, 5, 3, 4), 7, (3, 4)),
    conv((1, 5, 1, 2), 7, (5, 5), pads=[2, 2, 2, 2]),
    conv((1, 5, 3, 3), 7, (2, 2), pads=[4, 3, 3, 4]),
    conv((2, 5, 19), 7, (3,)),
    conv((1, 3, 37), 17, (5,), strides=[2], dilations=[3], pads=[4, 1]),
    conv((1, 3, 5, 6, 7), 5, (3, 3, 3), pads=[1] * 6),
    conv((2, 4, 5, 6, 7), 6, (2, 1, 3), strides=[2, 1, 2], dilations=[2, 1, 1], group=2),
    conv((1, 5, 3, 4, 5), 9, (1, 1, 1)),
)
def test_conv_is_right_for_any_window(row):
    check_conv(row)


@table(
    *(
        conv(image, 6, kernel, strides=strides, auto_pad=mode)
        for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")
        for image, kernel, strides in [
            ((1, 3, 7, 8), (3, 3), [2, 2]),
            ((1, 3, 7, 8), (2, 4), [1, 1]),
            ((1, 3, 9, 8), (1, 2), [3, 3]),
            ((2, 3, 10), (4,), [3]),
        ]
    ),
    conv((1, 3, 7, 8), 6, (3, 3), auto_pad="NOTSET", pads=[1, 0, 0, 1]),
    conv((1, 6, 7, 8), 6, (2, 2), auto_pad="SAME_LOWER", group=6),
    # ONNX Runtime refuses dilations with auto_pad.
    conv((1, 3, 7, 8), 6, (3, 2), dilations=[2, 3], auto_pad="SAME_UPPER", oracle=onnx_reference),
    conv((1, 3, 7, 8), 6, (3, 2), dilations=[2, 3], auto_pad="SAME_LOWER", oracle=onnx_reference),
)
def test_conv_pads_itself(row):
    check_conv(row)


@table(
    conv((1, 6, 7, 5), 10, (3, 3), group=2, pads=[1, 1, 1, 1]),
    conv((2, 15, 7, 5), 51, (1, 1), group=3),
    conv((1, 32, 6, 7), 32, (3, 3), group=8, strides=[2, 2], pads=[1, 1, 1, 1]),
    conv((1, 10, 6, 7), 5, (3, 3), group=5, bias=False),
    conv((1, 6, 17), 9, (3,), group=3, dilations=[2]),
)
def test_conv_keeps_groups_apart(row):
    check_conv(row)


@table(
    *(
        conv((1, count, 9, 11), count, (side, side), group=count, at=22, **padded(side, stride))
        for count in (2, 3, 8, 17, 43)
        for side in (3, 5)
        for stride in (1, 2)
    ),
    conv((2, 19, 9, 8), 19, (3, 3), group=19, bias=False),
    conv((1, 19, 9, 8), 19, (3, 3), group=19, strides=[2, 2], pads=[0, 0, 1, 1]),
    conv((1, 19, 9, 8), 19, (3, 3), group=19, dilations=[2, 3], pads=[2, 3, 2, 3]),
    conv((1, 19, 9, 8), 19, (7, 7), group=19, pads=[3, 3, 3, 3]),
    conv((1, 19, 9, 8), 19, (1, 1), group=19),
    conv((1, 19, 9, 8), 19, (2, 4), group=19, strides=[3, 1]),
    conv((1, 19, 1, 1), 19, (3, 3), group=19, pads=[1, 1, 1, 1]),
    conv((1, 9, 2, 2), 9, (2, 2), group=9, pads=[3, 3, 3, 3]),
    conv((1, 5, 9, 8), 10, (3, 3), group=5, pads=[1, 1, 1, 1]),
    conv((2, 11, 9, 8), 33, (3, 3), group=11, strides=[2, 2]),
    conv((1, 2, 9, 8), 34, (3, 3), group=2),
    conv((2, 19, 23), 19, (5,), group=19, pads=[4, 0]),
    conv((1, 9, 4, 5, 6), 9, (3, 3, 3), group=9, pads=[1] * 6),
)
def test_depthwise_conv_is_right(row):
    check_conv(row)


@table(
    transposed((1, 3, 4, 5), 5, (3, 3), bias=False),
    transposed((2, 17, 4, 5), 19, (2, 2), strides=[2, 2]),
    transposed((1, 8, 5, 6), 3, (4, 4), strides=[2, 2], pads=[1, 1, 1, 1]),
    transposed((1, 5, 5, 4), 7, (3, 3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]),
    transposed((1, 5, 5, 4), 7, (3, 2), strides=[3, 2], pads=[0, 1, 2, 0], output_padding=[2, 0]),
    transposed((1, 5, 3, 4), 7, (1, 2), strides=[3, 3]),
    transposed((1, 5, 3, 4), 7, (1, 1)),
    transposed((1, 5, 1, 1), 7, (4, 4)),
    transposed((1, 5, 4, 5), 7, (3, 3), dilations=[2, 3]),
    transposed((1, 5, 4, 5), 7, (3, 3), dilations=[2, 2], strides=[2, 3], pads=[1, 2, 2, 1]),
    transposed((1, 6, 4, 5), 10, (3, 3), strides=[2, 2], group=2),
    transposed((2, 9, 4, 5), 9, (4, 4), strides=[2, 2], pads=[1, 1, 1, 1], group=9),
    transposed((1, 3, 4, 5), 6, (3, 3), group=3),
    transposed((2, 5, 11), 7, (5,), strides=[3], pads=[2, 1]),
    transposed((1, 3, 3, 4, 2), 5, (2, 3, 2), strides=[2, 1, 2]),
    transposed((1, 3, 4, 5), 5, (3, 3), strides=[2, 2], auto_pad="VALID"),
    transposed((1, 3, 4, 5), 5, (3, 4), strides=[2, 2], auto_pad="SAME_UPPER", since=11),
    transposed((1, 3, 4, 5), 5, (3, 4), strides=[2, 2], auto_pad="SAME_LOWER", since=11),
    transposed((1, 3, 4, 5), 5, (3, 3), strides=[2, 2], output_shape=[8, 9], since=11),
    transposed((1, 3, 3, 3), 5, (3, 3), strides=[3, 2], output_shape=[10, 8], since=11),
)
def test_transposed_conv_is_right(row):
    weights = row.operands[1]
    check_sums(row, terms=weights.size // weights.shape[1] // row.attributes["group"])


def line(*values):
    return floats(*values).reshape(1, 1, -1)


@table(
    case(
        "Conv",
        line(1, 2, 3, 4, 5),
        line(1, 1, 1),
        dilations=[2],
        auto_pad="SAME_UPPER",
        oracle=known(line(4, 6, 9, 6, 8)),
    ),
    *(
        case(
            "ConvTranspose",
            line(1, 2),
            line(1, 10, 100),
            strides=[2],
            auto_pad=mode,
            since=11,
            oracle=known(expected),
        )
        for mode, expected in [
            ("SAME_UPPER", line(1, 10, 102, 20)),
            ("SAME_LOWER", line(10, 102, 20, 200)),
        ]
    ),
)
def test_auto_pad_puts_the_padding_where_the_standard_says(row):
    check(row)


@table(
    conv((0, 3, 5, 5), 4, (3, 3), oracle=known(np.zeros((0, 4, 3, 3), np.float32))),
    conv((0, 4, 5, 5), 4, (3, 3), group=4, oracle=known(np.zeros((0, 4, 3, 3), np.float32))),
    transposed((0, 3, 5, 5), 4, (3, 3), oracle=known(np.zeros((0, 4, 7, 7), np.float32))),
)
def test_an_empty_batch_gives_an_empty_batch(row):
    check(row)
