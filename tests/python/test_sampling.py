"""Operators on regions, points and patches of images, and on streams with a state."""

import itertools

import numpy as np

from cases import ARRANGEMENTS, case, check, known, table
from engines import ROUNDING, assert_gives
from graphs import floats, ints, noise
from oracles import onnx_reference

IMAGE = noise(2, 3, 5, 6)
FAR = floats(np.inf, 0, -1e30, 0, np.nan, 0).reshape(1, 1, 3, 2)
ROW = floats(1, 2, 3).reshape(1, 1, 1, 3)


def eighths(*shape, reach):
    """Coordinates on which float32 is exact, so that the oracle samples the same points."""
    return np.round(noise(*shape, low=-reach, high=reach) * 8) / 8


def blend_bound(terms):
    """Each result is a sum of `terms` products of up to four numbers of order one."""
    return 2 * (terms + 4) * ROUNDING * terms


@table(
    *(
        case(
            "GridSample",
            IMAGE,
            eighths(2, 4, 3, 2, reach=4),
            mode=mode,
            padding_mode=padding,
            align_corners=aligns,
            at=20,
        )
        for mode, padding, aligns in itertools.product(
            ("linear", "cubic"), ("zeros", "reflection"), (0, 1)
        )
    ),
    case("GridSample", IMAGE, eighths(2, 4, 3, 2, reach=2), mode="nearest", padding_mode="border"),
    case("GridSample", IMAGE, eighths(2, 4, 3, 2, reach=1), mode="bicubic", at=16),
    case("GridSample", noise(2, 3, 7), eighths(2, 5, 1, reach=2), at=20, oracle=onnx_reference),
    case(
        "GridSample",
        ROW,
        FAR,
        padding_mode="border",
        at=20,
        oracle=known(floats(3, 1, 0).reshape(ROW.shape)),
    ),
    case("GridSample", ROW, FAR, mode="cubic", at=20, oracle=known(0 * ROW)),
    case("GridSample", ROW[..., :0], FAR, padding_mode="reflection", at=20, oracle=known(0 * ROW)),
    case("AffineGrid", noise(2, 2, 3), ints(2, 7, 3, 4), at=20),
)
def test_an_image_is_sampled_at_any_point(row):
    check(row, blend_bound(16))


REGIONS = floats([0, 0, 8, 4], [-6, -3, 2, 5], [7, 5, 15, 13], [3, 3, 3, 3])


@table(
    *(
        case(
            "RoiAlign",
            IMAGE,
            REGIONS,
            ints(1, 0, 1, 0),
            output_height=2,
            output_width=4,
            spatial_scale=0.5,
            sampling_ratio=samples,
            mode=mode,
            until=16,
        )
        for mode, samples in [("avg", 0), ("avg", 2), ("max", 2)]
    ),
    case("RoiAlign", IMAGE, REGIONS[:0], ints(), at=16, oracle=known(noise(0, 3, 1, 1))),
)
def test_regions_are_pooled_also_beyond_the_image(row):
    check(row, blend_bound(16))


BOXES = noise(2, 40, 4, low=0, high=4)
SCORES = np.round(noise(2, 3, 40), 3)


@table(
    *(
        case(
            "NonMaxSuppression",
            BOXES,
            SCORES,
            ints(most),
            floats(0.25),
            floats(least),
            center_point_box=centres,
            at=11,
        )
        for most, least, centres in [(5, 0, 0), (2**63 - 1, -2, 1), (5, 2, 0), (0, 0, 0)]
    ),
    case("NonMaxSuppression", BOXES, SCORES, ints(3), at=10),
    case(
        "NonMaxSuppression",
        BOXES[:, :0],
        SCORES[..., :0],
        ints(3),
        at=11,
        oracle=known(np.zeros((0, 3), np.int64)),
    ),
)
def test_the_best_of_overlapping_boxes_are_kept(row):
    check(row)


WINDOW = {"kernel_shape": [2, 3], "strides": [2, 2], "pads": [1, 0, 0, 1]}


@table(
    *(
        case("MaxPool", IMAGE, storage_order=order, ceil_mode=1, outputs=2, at=12, **WINDOW)
        for order in (0, 1)
    ),
    case("MaxPool", noise(1, 2, 3, 4, 5), kernel_shape=[2] * 3, storage_order=1, outputs=2, at=12),
    case("MaxUnpool", noise(1, 2, 1, 2), ints(0, 3, 7, 5).reshape(1, 2, 1, 2), **WINDOW),
)
def test_maxima_have_indices_that_unpool(row):
    check(row)


@table(
    case("LpPool", IMAGE, p=3, **WINDOW),
    case("LpPool", IMAGE, kernel_shape=[2, 2], strides=[2, 3], ceil_mode=1, at=18),
    case("GlobalLpPool", IMAGE[..., :2, :3], p=1, at=7),
)
def test_patches_are_summed(row):
    check(row, blend_bound(6))


@table(
    case(
        "DeformConv",
        noise(2, 4, 5, 6),
        noise(6, 2, 2, 3),
        eighths(2, 24, 3, 3, reach=3),
        noise(6),
        noise(2, 12, 3, 3),
        group=2,
        offset_group=2,
        at=19,
        **WINDOW,
    ),
    case(
        "LinearAttention",
        noise(2, 3, 8),
        noise(2, 3, 4),
        noise(2, 3, 6),
        noise(2, 2, 2, 3),
        noise(2, 3, 4, high=0),
        noise(2, 3, 1, low=0),
        q_num_heads=4,
        kv_num_heads=2,
        outputs=2,
        at=27,
        oracle=onnx_reference,
    ),
)
def test_matmuls_of_samples_and_states_are_right(row):
    check(row, blend_bound(12))


@table(
    case(
        "Col2Im", noise(2, 12, 9), ints(5, 6), ints(2, 3), strides=[2, 2], pads=[1, 0, 0, 1], at=18
    ),
    case(
        "CausalConvWithState",
        noise(2, 3, 4),
        noise(3, 1, 1),
        outputs=2,
        at=27,
        oracle=onnx_reference,
    ),
)
def test_stored_kernels_meet_inputs_of_any_size(row):
    model, feeds = row.build(ARRANGEMENTS["weights stored"], dynamic=True)
    assert_gives(model, feeds, *row.expected(), bound=blend_bound(6))
