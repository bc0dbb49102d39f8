import itertools

import numpy as np
import pytest

import muntin
from cases import case, check, known, table
from engines import ROUNDING
from graphs import Graph, floats, ints, noise
from oracles import onnx_reference, onnx_runtime_session

IMAGE = noise(2, 3, 5, 8)
TRANSFORMS = {
    "half_pixel": 11,
    "pytorch_half_pixel": 11,
    "align_corners": 11,
    "asymmetric": 11,
    "half_pixel_symmetric": 19,
}


def by_scales(x, scales, since=11, **options):
    return case("Resize", x, floats(), floats(*scales), since=since, **options)


def to_sizes(x, sizes, since=11, **options):
    # Before opset 13, an input that is not used must still be given, empty.
    unused = floats() if since < 13 else None
    return case("Resize", x, unused, unused, ints(*sizes), since=since, **options)


def with_each_transform(resize, x, target, **options):
    for name, since in TRANSFORMS.items():
        yield resize(x, target, since, coordinate_transformation_mode=name, **options)


def check_interpolation(row):
    """Each side computes a position in float32, to within four roundings of the axis's length.

    Along each axis that error is multiplied by the slope, at most 3·max|x| for a cubic. The sum
    has at most a plane's worth of terms, whose weights' magnitudes add up to less than 2.
    """
    x = row.operands[0]
    roundings = 3 * 4 * sum(x.shape) + 2 * np.prod(x.shape[-2:])
    check(row, bound=2 * roundings * ROUNDING * np.abs(x).max())


def ties(rounding):
    """Positions are exact in float32 at these ratios, so ONNX Runtime sees every tie as one."""
    yield from with_each_transform(by_scales, IMAGE[..., :4], (1, 1, 4, 0.5), nearest_mode=rounding)
    yield from with_each_transform(to_sizes, IMAGE, (2, 3, 1, 16), nearest_mode=rounding)
    yield to_sizes(
        noise(5), (9,), nearest_mode=rounding, coordinate_transformation_mode="align_corners"
    )


@table(
    *ties("round_prefer_floor"),
    *ties("round_prefer_ceil"),
    *ties("floor"),
    *ties("ceil"),
    *(by_scales(noise(1, channels, 3, 5), (1, 1, 2, 2)) for channels in (1, 8, 17)),
    by_scales(IMAGE, (1, 1, 1.7, 0.6)),
    by_scales(IMAGE, (2, 2, 1, 1)),
    by_scales(noise(7), (3,)),
    by_scales(noise(1, 2, 3, 2, 3), (1, 1, 2, 3, 2)),
    by_scales(noise(1, 2, 3, 3, low=0, high=255, dtype=np.uint8), (1, 1, 2, 2)),
    by_scales(IMAGE, (1, 1, 2, 2), coordinate_transformation_mode="tf_half_pixel_for_nn", until=12),
    to_sizes(IMAGE, (2, 3, 7, 11), since=13),
    to_sizes(IMAGE, (11, 7), axes=[3, 2], since=18),
    case("Resize", IMAGE, floats(1, 1, 2, 3), at=10),
    case("Resize", IMAGE, floats(1, 1, 1.5, 2.5), at=10),
    case("Upsample", IMAGE, scales=[1.0, 1.0, 2.0, 3.0], until=8),
    case("Upsample", IMAGE, floats(1, 1, 1.5, 2), mode="nearest", at=9),
)
def test_nearest_picks_the_right_element(row):
    check(row)


def interpolations(mode):
    yield from with_each_transform(by_scales, IMAGE, (1, 1, 2, 2), mode=mode)
    yield from with_each_transform(to_sizes, IMAGE, (2, 3, 13, 3), mode=mode)
    yield by_scales(IMAGE, (1, 1, 1.7, 0.6), mode=mode)
    yield by_scales(noise(1, 17, 1, 2), (1, 1, 3, 3), mode=mode)
    yield by_scales(noise(4, 5), (2, 1.5), mode=mode)
    yield by_scales(IMAGE, (1.5, 2), mode=mode, axes=[3, 2], since=18)


@table(
    *interpolations("linear"),
    *interpolations("cubic"),
    *with_each_transform(to_sizes, IMAGE, (2, 3, 1, 1), mode="linear"),
    by_scales(
        IMAGE,
        (1, 1, 1.7, 0.6),
        mode="linear",
        coordinate_transformation_mode="half_pixel_symmetric",
        since=19,
    ),
    *(by_scales(noise(1, channels, 3, 5), (1, 1, 2, 2), mode="linear") for channels in (1, 8, 43)),
    by_scales(noise(2, 3, 7), (1, 1, 2.5), mode="linear"),
    by_scales(noise(1, 2, 3, 4, 3), (1, 1, 2, 0.5, 3), mode="linear"),
    by_scales(noise(1, 2, 3, 3), (1, 2, 2, 1), mode="linear", oracle=onnx_reference),
    by_scales(IMAGE, (1, 1, 2, 2), mode="cubic", cubic_coeff_a=-0.5),
    by_scales(IMAGE, (1, 1, 2, 0.5), mode="cubic", exclude_outside=1),
    case("Resize", IMAGE, floats(1, 1, 2, 0.5), mode="linear", at=10),
    case("Upsample", IMAGE, scales=[1.0, 1.0, 2.0, 3.0], mode="linear", until=8),
    case("Upsample", IMAGE, floats(1, 1, 1.5, 2), mode="linear", at=9),
)
def test_linear_and_cubic_interpolate(row):
    check_interpolation(row)


@table(
    *(
        to_sizes(noise(1, 3, 11, 13), (1, 3, *sizes), mode=mode, antialias=1, since=18, **options)
        for mode in ("linear", "cubic")
        for sizes, options in [
            ((4, 5), {"oracle": onnx_reference}),
            ((17, 6), {"oracle": onnx_reference}),
            ((4, 5), {"exclude_outside": 1}),
        ]
    )
)
def test_antialiasing_widens_the_filter(row):
    check_interpolation(row)


@table(
    *(
        to_sizes(IMAGE, (10, 4), mode="linear", axes=[2, 3], keep_aspect_ratio_policy=it, since=18)
        for it in ("stretch", "not_larger", "not_smaller")
    )
)
def test_the_aspect_ratio_can_be_kept(row):
    check_interpolation(row)


@table(
    *(
        case(
            "Resize",
            IMAGE,
            floats(0, 0, *region[:2], 1, 1, *region[2:]),
            floats(),
            ints(2, 3, 3, 5),
            mode=mode,
            coordinate_transformation_mode="tf_crop_and_resize",
            extrapolation_value=0.75,
            since=11,
        )
        for mode in ("nearest", "linear", "cubic")
        for region in [(0.2, 0.1, 0.9, 0.6), (-0.3, 0.4, 0.8, 1.7)]
    )
)
def test_a_crop_is_resized_and_filled_outside_the_image(row):
    check_interpolation(row)


@table(
    to_sizes(
        np.arange(20, dtype=np.float32),
        [6],
        nearest_mode="round_prefer_ceil",
        oracle=known(floats(1, 5, 8, 11, 15, 18)),
    )
)
def test_a_tie_stays_a_tie_when_the_scale_is_not_a_float(row):
    check(row)


@table(
    *(
        to_sizes(floats(0, 3), [4], mode="linear", coordinate_transformation_mode=name, oracle=it)
        for name, it in [
            ("half_pixel", known(floats(0, 0.75, 2.25, 3))),
            ("align_corners", known(floats(0, 1, 2, 3))),
            ("asymmetric", known(floats(0, 1.5, 3, 3))),
        ]
    )
)
def test_each_transform_places_its_samples(row):
    check_interpolation(row)


def resized(x, scales, producer="", opset=17, **attributes):
    graph = Graph(opset)
    model = graph.model(graph.Resize(graph.input(x), floats(), floats(*scales), **attributes))
    model.producer_name = producer
    (y,) = muntin.Session(model.SerializeToString()).run(graph.feeds).values()
    return y.ravel().tolist()


def test_an_axis_of_scale_one_is_left_alone_whatever_the_mapping():
    x = np.arange(4, dtype=np.float32).reshape(2, 2, 1, 1)
    mapping = {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}
    assert resized(x, (1, 1, 1, 2), opset=11, mode="linear", **mapping) == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("producer", ["", "pytorch", "onnx.quantize"])
def test_align_corners_uses_the_whole_size_whoever_wrote_the_file(producer):
    x = np.arange(7, dtype=np.float32)
    aligned = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    assert resized(x, (0.5,), producer, **aligned) == [0, 3, 6]


@table(
    *(
        by_scales(
            IMAGE, (1, 1, 1.7, 0.6), mode=mode, coordinate_transformation_mode="align_corners"
        )
        for mode in ("linear", "cubic")
    ),
    case(
        "Resize",
        IMAGE,
        floats(0, 0, 0.2, 0.1, 1, 1, 0.9, 0.6),
        floats(1, 1, 1.7, 0.6),
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
        since=11,
    ),
    *(by_scales(IMAGE, (1, 1, 1.1, 1.1), mode=mode) for mode in ("nearest", "linear", "cubic")),
    by_scales(IMAGE, (1, 1, 1.1, 0.5), mode="linear", antialias=1, exclude_outside=1, since=18),
)
def test_a_fractional_size_is_treated_as_in_onnx_runtime(row):
    check_interpolation(row)


@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_nearest_breaks_every_tie_as_onnx_runtime_does(transform, rounding):
    graph = Graph(19)
    x, sizes = graph.input(noise(1), "x", [None]), graph.input(ints(1), "sizes")
    settings = {"coordinate_transformation_mode": transform, "nearest_mode": rounding}
    model = graph.build(graph.Resize(x, None, None, sizes, **settings))
    ours, theirs = muntin.Session(model), onnx_runtime_session(model)
    for width, size in itertools.product(range(1, 48), repeat=2):
        feeds = {"x": np.arange(width, dtype=np.float32), "sizes": ints(size)}
        (actual,), (expected,) = ours.run(feeds).values(), theirs.run(None, feeds)
        assert actual.tolist() == expected.tolist(), f"from {width} to {size}"


def test_integers_are_interpolated_and_rounded():
    assert resized(np.array([0, 255], np.uint8), (2,), mode="linear") == [0, 64, 191, 255]
