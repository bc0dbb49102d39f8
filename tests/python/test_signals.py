"""Fourier transforms, against NumPy's in float64."""

import numpy as np
import pytest

import muntin
from engines import ROUNDING, assert_gives
from graphs import Graph, floats, noise, single, weight

I64 = np.int64
#: Powers of two, products of 2, 3 and 5, and lengths with a larger factor.
LENGTHS = [1, 2, 3, 4, 7, 20, 45, 64, 98, 257, 400, 1024, 4099]


def as_complex(parts):
    return parts.astype(np.float64) @ np.array([1, 1j])[: parts.shape[-1]]


def as_parts(numbers):
    return np.stack([numbers.real, numbers.imag], -1).astype(np.float32)


def bound_for(spectrum, length):
    """Bluestein's method takes three transforms, and each of their stages rounds a few times."""
    return 3 * 4 * np.log2(4 * length) * ROUNDING * np.abs(spectrum).max()


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("parts", "attributes", "transform"),
    [
        (1, {}, np.fft.fft),
        (2, {}, np.fft.fft),
        (1, {"onesided": 1}, np.fft.rfft),
        (1, {"inverse": 1}, np.fft.ifft),
        (2, {"inverse": 1}, np.fft.ifft),
    ],
)
def test_a_transform_of_any_length_is_right(length, parts, attributes, transform):
    x = noise(2, length, 3, parts)
    signal = as_complex(x) if parts == 2 else x[..., 0].astype(np.float64)
    expected = transform(signal, axis=1)
    model, feeds = single("DFT", [x], **attributes)
    assert_gives(model, feeds, as_parts(expected), bound=bound_for(expected, length))


@pytest.mark.parametrize("length", [5, 12, 21])
def test_a_length_pads_or_cuts_the_signal(length):
    x = noise(3, 4, 12, 2)
    expected = np.fft.fft(as_complex(x), length)
    model, feeds = single("DFT", [x, I64(length)], opset=20)
    assert_gives(model, feeds, as_parts(expected), bound=bound_for(expected, length))


@pytest.mark.parametrize("length", [None, 15, 30])
def test_half_a_spectrum_gives_a_real_signal(length):
    x = noise(2, 9, 2)
    expected = np.fft.irfft(as_complex(x), length)[..., None].astype(np.float32)
    model, feeds = single("DFT", [x, length and I64(length)], opset=20, inverse=1, onesided=1)
    assert_gives(model, feeds, expected, bound=bound_for(expected, 30))


@pytest.mark.parametrize("has_window", [True, False])
@pytest.mark.parametrize("shape", [(2, 1000), (2, 1000, 1)])
def test_a_short_time_transform_is_that_of_each_frame(shape, has_window):
    x, window = noise(*shape), noise(60, low=0) if has_window else None
    frames = np.lib.stride_tricks.sliding_window_view(x.reshape(2, -1), 60, 1)[:, ::7]
    expected = np.fft.rfft(frames.astype(np.float64) * (window if has_window else 1))
    model, feeds = single("STFT", [x, weight(I64(7)), window, None if has_window else I64(60)])
    assert_gives(model, feeds, as_parts(expected), bound=bound_for(expected, 60))


def test_a_long_transform_of_prime_length_needs_no_quadratic_work():
    # As a sum it would take 10^12 steps.
    x = noise(1, 1_000_003, 1)
    model, feeds = single("DFT", [x])
    (result,) = muntin.Session(model).run(feeds).values()
    expected = np.fft.fft(x[..., 0].astype(np.float64))
    assert np.abs(as_complex(result) - expected).max() <= bound_for(expected, x.size)


@pytest.mark.parametrize(
    ("operator", "operands", "message"),
    [
        ("DFT", [noise(1, 8, 3)], "1 or 2 parts"),
        ("DFT", [noise(1, 8, 1), weight(I64(0))], "length cannot be 0"),
        ("STFT", [noise(1, 8, 1), weight(I64(0)), noise(4)], "at a step of 0"),
        ("STFT", [noise(1, 8, 1), weight(I64(1)), noise(9)], "8 samples cannot be cut"),
    ],
)
def test_a_wrong_size_is_named(operator, operands, message):
    with pytest.raises(muntin.Error, match=message):
        muntin.Session(single(operator, operands)[0])


def test_pytorch_s_atan2_gives_a_silent_bin_the_phase_zero():
    graph = Graph()
    ys, xs = floats(0, 0, 1, -1, 1, np.nan), floats(0, 2, 0, -1, -1, 0)
    y, x = graph.input(ys), graph.input(xs)
    angle, zero, pi = graph.Atan(graph.Div(y, x)), np.float32(0), np.float32(np.pi)
    turned = graph.Where(graph.Greater(y, zero), graph.Add(angle, pi), graph.Sub(angle, pi))
    is_left = graph.Less(x, zero)  # Another use of a part changes nothing.
    model = graph.build(graph.Where(is_left, turned, angle), is_left)
    assert_gives(model, graph.feeds, np.arctan2(ys, xs), xs < 0, bound=16 * ROUNDING)
