import math

import numpy as np

from cases import case, check, check_sums, known, table
from graphs import floats, noise

CEIL_MODE = {"ceil_mode": 1, "since": 10}

#: An image's shape, and a window over it.
WINDOWS = [
    *(((1, channels, 7, 9), {"kernel_shape": [3, 3]}) for channels in (1, 3, 8, 17, 43)),
    ((2, 5, 8, 6), {"kernel_shape": [2, 2], "strides": [2, 2]}),
    ((1, 19, 11, 12), {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}),
    ((1, 5, 9, 8), {"kernel_shape": [2, 4], "strides": [3, 1], "pads": [1, 0, 0, 3]}),
    ((1, 5, 4, 5), {"kernel_shape": [1, 1], "strides": [2, 2]}),
    ((1, 5, 4, 5), {"kernel_shape": [4, 5]}),
    ((1, 5, 2, 3), {"kernel_shape": [5, 5], "pads": [2, 2, 2, 2]}),
    ((1, 9, 15, 15), {"kernel_shape": [13, 13], "pads": [6, 6, 6, 6]}),
    ((2, 5, 19), {"kernel_shape": [4], "strides": [3], "pads": [2, 1]}),
    ((1, 3, 5, 6, 7), {"kernel_shape": [2, 3, 2], "strides": [1, 2, 3], "pads": [1, 0, 1] * 2}),
    *(
        ((1, 5, 7, 8), {"kernel_shape": [2, 3], "strides": [1, 2], "auto_pad": mode})
        for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")
    ),
    *(
        ((1, 9, 8, 6), {"kernel_shape": [3, 3], "strides": [2, 2], "pads": pads, **CEIL_MODE})
        for pads in ([0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 2, 0])
    ),
]

DILATED_WINDOWS = [
    ((1, 9, 9, 11), {"kernel_shape": [3, 2], "dilations": [2, 3]}),
    ((1, 9, 9, 11), {"kernel_shape": [3, 3], "dilations": [2, 2], "pads": [2, 1, 1, 2]}),
    ((1, 3, 12), {"kernel_shape": [3], "dilations": [2], "strides": [2], "ceil_mode": 1}),
]

GLOBAL_SHAPES = [
    (1, 1, 5, 5),
    (2, 17, 7, 7),
    (1, 43, 1, 1),
    (1, 3, 37, 41),
    (2, 5, 9),
    (1, 3, 2, 3, 4),
]


def negative(shape):
    """Values that padding with zeros would beat."""
    return noise(*shape, low=-2, high=-1)


@table(
    *(case("MaxPool", negative(shape), **window) for shape, window in WINDOWS),
    *(case("MaxPool", negative(shape), since=10, **window) for shape, window in DILATED_WINDOWS),
    *(case("GlobalMaxPool", negative(shape)) for shape in GLOBAL_SHAPES),
    case("MaxPool", noise(1, 3, 5, 5), kernel_shape=[2, 2], storage_order=0, since=8),
    *(
        case("MaxPool", image, kernel_shape=[3, 3], pads=[1, 1, 1, 1], since=12)
        for image in (
            noise(1, 3, 5, 5, low=-128, high=0, dtype=np.int8),
            noise(1, 3, 5, 5, low=0, high=255, dtype=np.uint8),
        )
    ),
)
def test_max_pool_is_exact(row):
    check(row)


@table(
    *(
        case("AveragePool", noise(*shape), count_include_pad=counted, **window)
        for shape, window in WINDOWS
        for counted in (0, 1)
    ),
    *(
        case("AveragePool", noise(*shape), count_include_pad=counted, since=19, **window)
        for shape, window in DILATED_WINDOWS
        for counted in (0, 1)
    ),
    case("AveragePool", noise(1, 3, 5, 5), kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
)
def test_average_pool_is_right(row):
    check_sums(row, terms=math.prod(row.attributes["kernel_shape"]))


@table(*(case("GlobalAveragePool", noise(*shape)) for shape in GLOBAL_SHAPES))
def test_global_average_pool_is_right(row):
    check_sums(row, terms=math.prod(row.operands[0].shape[2:]))


@table(
    case(
        "MaxPool",
        floats([[1, 2]]),
        kernel_shape=[3],
        strides=[3],
        pads=[1, 1],
        ceil_mode=1,
        since=10,
        oracle=known(floats([[2]])),
    )
)
def test_ceil_mode_drops_a_window_that_lies_wholly_in_padding(row):
    check(row)


@table(
    case(
        "AveragePool",
        np.arange(1, 17, dtype=np.float32).reshape(1, 1, 4, 4),
        kernel_shape=[3, 3],
        strides=[2, 2],
        pads=[1, 1, 1, 1],
        ceil_mode=1,
        count_include_pad=1,
        since=10,
        oracle=known(floats([[[14 / 9, 30 / 9, 2], [57 / 9, 11, 6], [4.5, 7.5, 4]]])),
    )
)
def test_the_divisor_counts_padding_but_not_what_ceil_mode_adds(row):
    check_sums(row, terms=9)
