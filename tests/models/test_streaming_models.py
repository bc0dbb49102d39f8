"""Published models that take one frame a run, each runtime feeding its own state back."""

import numpy as np
import onnxruntime
import pytest

import muntin

FRAMES = 100

each_tier = pytest.mark.parametrize("isa", muntin.isas())


def babble(samples, rate):
    """A vowel-like buzz that comes and goes, over faint noise."""
    time = np.arange(samples) / rate
    pitch = 120 + 25 * np.sin(2 * np.pi * 1.7 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    formants = (600 + 200 * np.sin(2 * np.pi * 3 * time), 1200, 2500)
    voice = sum(
        np.sin(k * phase) / (1 + ((k * pitch - formant) / 90) ** 2)
        for k in range(1, 26)
        for formant in formants
    )
    loudness = np.maximum(np.sin(2 * np.pi * 0.9 * time), 0)
    noise = np.random.default_rng(0).normal(0, 0.002, samples)
    return (0.1 * loudness * voice + noise).astype(np.float32)


def stream(run, frames, state):
    """Each output, stacked over the frames. Those after the first are the next state."""
    history = []
    for frame in frames:
        history.append(run(frame | state))
        state = dict(zip(state, history[-1][1:], strict=True))
    return [np.stack(output) for output in zip(*history, strict=True)]


def assert_streams_alike(path, session, frames, state):
    """Returns the first output."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    peer = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    theirs = stream(lambda feeds: peer.run(None, feeds), frames, state)
    ours = stream(lambda feeds: list(session.run(feeds).values()), frames, state)
    for actual, expected in zip(ours, theirs, strict=True):
        assert actual.shape == expected.shape
        assert np.linalg.norm(actual - expected) <= 1e-4 * np.linalg.norm(expected)
    return ours[0]


@each_tier
def test_silero_vad_follows_changing_rates_and_batches(shared, isa):
    path = shared / "silero_vad" / "silero_vad.onnx"
    session = muntin.Session(path, isa=isa)
    for rate, size, batch in [(16000, 576, 1), (8000, 288, 3)]:
        audio = babble(batch * FRAMES * size, rate).reshape(batch, FRAMES, size)
        frames = [{"input": audio[:, i], "sr": np.array(rate, np.int64)} for i in range(FRAMES)]
        state = {"state": np.zeros((2, batch, 128), np.float32)}
        assert np.ptp(assert_streams_alike(path, session, frames, state)) > 0.5


@each_tier
def test_gtcrn_cleans_a_stream_of_spectra(shared, isa):
    path = shared / "gtcrn" / "gtcrn_simple.onnx"
    session = muntin.Session(path, isa=isa)
    windows = np.lib.stride_tricks.sliding_window_view(babble(256 * (FRAMES + 1), 16000), 512)
    spectra = np.fft.rfft(windows[::256] * np.sqrt(np.hanning(512))).astype(np.complex64)
    frames = [{"mix": spectrum.view(np.float32).reshape(1, 257, 1, 2)} for spectrum in spectra]
    state = {spec.name: np.zeros(spec.shape, np.float32) for spec in session.inputs[1:]}
    assert np.abs(assert_streams_alike(path, session, frames, state)).max() > 1
