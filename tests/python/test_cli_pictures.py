"""What `muntin run` makes of pictures, against Pillow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from command import call, failure, identity_model, input_made_from, report, write
from graphs import noise

MEAN = np.array([0.485, 0.456, 0.406])
STD = np.array([0.229, 0.224, 0.225])
RAW = ["--scale", 1, "--mean", 0, "--std", 1]

HEIGHT, WIDTH = 22, 35
PIXELS = noise(HEIGHT, WIDTH, 3, low=0, high=256, dtype=np.uint8)

# JPEG decoders may round the inverse DCT and the colour conversion differently.
JPEG_TOLERANCE = 3


@pytest.fixture
def picture(tmp_path):
    path = tmp_path / "picture.png"
    Image.fromarray(PIXELS).save(path)
    return path


def pixels_read_from(file, channels=3):
    return input_made_from(identity_model(file.parent, [None, None, channels]), file, *RAW)


def test_the_default_is_rgb_with_imagenets_mean_and_std(tmp_path, picture):
    model = identity_model(tmp_path, [1, HEIGHT, WIDTH, 3])
    assert_allclose(input_made_from(model, picture)[0], (PIXELS / 255 - MEAN) / STD, atol=1e-6)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--scale 1 --mean 127 --std 128", (PIXELS - 127.0) / 128),
        ("--mean -1,0,0.5 --std 1,2,4", (PIXELS / 255 - [-1, 0, 0.5]) / [1, 2, 4]),
        ("--scale 0.5", (PIXELS * 0.5 - MEAN) / STD),
        ("--bgr", ((PIXELS / 255 - MEAN) / STD)[..., ::-1]),
        ("--bgr --scale 1 --mean 104,117,123 --std 1", PIXELS[..., ::-1] - [104.0, 117, 123]),
    ],
    ids=["one value", "three values", "scale alone", "bgr", "bgr with means"],
)
def test_flags_change_the_normalisation(tmp_path, picture, flags, expected):
    model = identity_model(tmp_path, [HEIGHT, WIDTH, 3])
    assert_allclose(input_made_from(model, picture, *flags.split()), expected, 1e-6, 1e-6)


def test_it_says_what_it_applied(tmp_path, picture):
    model = identity_model(tmp_path, [1, 3, 6, 8])
    arguments = ["run", model, "--bgr", "--mean", "1,2,3", picture]
    assert call(*arguments).stdout.splitlines()[:2] == [
        f"Input x: F32 1x3x6x8, from {picture}",
        "  35x22 pixels to 8x6, BGR, NCHW; scale 0.00392157; mean 1, 2, 3; std 0.225, 0.224, 0.229",
    ]
    assert report(*arguments)["inputs"][0]["picture"] == {
        "width": WIDTH,
        "height": HEIGHT,
        "colours": "BGR",
        "layout": "NCHW",
        "scale": 1 / 255,
        "mean": [1, 2, 3],
        "std": [0.225, 0.224, 0.229],
    }


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ([None, 3, None, None], PIXELS.transpose(2, 0, 1)[None]),
        ([None, None, None, 3], PIXELS[None]),
        ([3, HEIGHT, None], PIXELS.transpose(2, 0, 1)),
        ([None, WIDTH, 3], PIXELS),
    ],
    ids=["NCHW", "NHWC", "CHW", "HWC"],
)
def test_the_layout_is_the_inputs_and_dynamic_sizes_are_the_pictures(picture, shape, expected):
    model = identity_model(picture.parent, shape, np.uint8)
    assert_array_equal(input_made_from(model, picture), expected, strict=True)


@pytest.mark.parametrize(("width", "height"), [(7, 5), (34, 21), (80, 50), (9, 40), (1, 2)])
def test_resizing_equals_pillows_antialiased_bilinear_filter(tmp_path, picture, width, height):
    model = identity_model(tmp_path, [None] * 4)
    resized = input_made_from(model, picture, "--shape", f"x=1x3x{height}x{width}", *RAW)
    for channel in range(3):
        plane = Image.fromarray(PIXELS[..., channel].astype(np.float32))
        expected = plane.resize((width, height), Image.Resampling.BILINEAR)
        assert_allclose(resized[0, channel], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [(np.int8, PIXELS.astype(int) - 128), (np.float16, (PIXELS / 255 - MEAN) / STD)],
    ids=["int8", "float16"],
)
def test_values_take_the_inputs_type(tmp_path, picture, dtype, expected):
    values = input_made_from(identity_model(tmp_path, PIXELS.shape, dtype), picture)
    assert values.dtype == dtype
    assert_allclose(values, expected, rtol=2**-10)


@pytest.mark.parametrize(
    "kind", ["1.png", "L.png", "LA.png", "P.png", "RGBA.png", "L.bmp", "P.bmp", "RGB.bmp"]
)
def test_lossless_files_of_every_colour_type_are_read_exactly(tmp_path, kind):
    image = Image.fromarray(np.dstack([PIXELS, PIXELS[::-1, :, 0]]))
    mode = kind.split(".")[0]
    image = (image if "A" in mode else image.convert("RGB")).convert(mode)
    image.save(tmp_path / kind)
    assert_array_equal(pixels_read_from(tmp_path / kind), image.convert("RGB"))


def test_16_bit_files_keep_their_precision(tmp_path):
    samples = noise(HEIGHT, WIDTH, low=0, high=65536, dtype=np.uint16)
    Image.fromarray(samples).save(tmp_path / "deep.png")
    assert_allclose(pixels_read_from(tmp_path / "deep.png", 1)[..., 0], samples / 257, rtol=1e-6)


def test_a_one_channel_input_gets_the_luma(picture):
    # The decoder's weights have 8 bits (error under 1) and it truncates (under 1 more).
    assert_allclose(pixels_read_from(picture, 1)[..., 0], PIXELS @ [0.299, 0.587, 0.114], atol=2)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_jpeg_files_are_read(tmp_path, mode, progressive):
    file = tmp_path / "photo.jpg"
    Image.fromarray(PIXELS).convert(mode).save(file, progressive=progressive, subsampling=0)
    with Image.open(file) as image:
        assert_allclose(pixels_read_from(file), image.convert("RGB"), atol=JPEG_TOLERANCE)


@pytest.mark.parametrize("orientation", range(10))
def test_photos_are_turned_as_their_exif_data_says(tmp_path, orientation):
    file, exif = tmp_path / "photo.jpg", Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(PIXELS).save(file, exif=exif, subsampling=0)
    with Image.open(file) as image:
        assert_allclose(pixels_read_from(file), ImageOps.exif_transpose(image), atol=JPEG_TOLERANCE)


def segment(kind, contents):
    return bytes([0xFF, kind]) + (len(contents) + 2).to_bytes(2, "big") + contents


SEGMENTS = {
    "comment": segment(0xFE, b"A comment."),
    "XMP": segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>"),
    "restart interval": segment(0xDD, b"\0\0"),
    "fill bytes": b"\xff\xff" + segment(0xEE, b""),
    "comment that looks like EXIF": segment(0xFE, segment(0xE1, b"Exif\0\0")),
}


@pytest.mark.parametrize("first", SEGMENTS.values(), ids=SEGMENTS)
def test_exif_data_is_found_after_any_other_segment(tmp_path, first):
    file, exif = tmp_path / "photo.jpg", Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(PIXELS).save(file, exif=exif, subsampling=0)
    with Image.open(file) as image:
        turned = ImageOps.exif_transpose(image)
    write(file, file.read_bytes()[:2] + first + file.read_bytes()[2:])
    assert_allclose(pixels_read_from(file), turned, atol=JPEG_TOLERANCE)


@pytest.mark.parametrize(
    ("shape", "dtype", "flags", "message"),
    [
        ([1, 784], np.float32, "", '"x" has the shape 1x784; give a .npy file'),
        ([4, 3, 8, 8], np.float32, "", "one image of 1 or 3 channels"),
        ([None] * 4, np.float32, "", "give --shape"),
        ([1, 3, 8, 8], np.int64, "", 'a float or 8-bit input, but "x" is S64'),
        ([1, 3, 8, 8], np.uint8, "--mean 1", "are for float inputs"),
        ([1, 3, 8, 8], np.float32, "--std 1,2", "--std has 2 values"),
        ([1, 1, 8, 8], np.float32, "--mean 1,2,3", "--mean has 3 values"),
    ],
)
def test_an_input_that_cannot_take_the_picture_says_why(picture, shape, dtype, flags, message):
    model = identity_model(picture.parent, shape, dtype)
    assert message in failure("run", model, picture, *flags.split())


@pytest.mark.parametrize("name", ["cut.png", "cut.jpg", "cut.bmp"])
def test_a_cut_picture_is_an_error(tmp_path, name):
    cut = tmp_path / name
    Image.fromarray(PIXELS).save(cut)
    write(cut, cut.read_bytes()[:-100])
    message = failure("run", identity_model(tmp_path, [1, 3, 8, 8]), cut)
    assert f"{name}: the picture cannot be decoded" in message
