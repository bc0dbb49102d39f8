"""Speech synthesisers from Hugging Face. They are large, so they run with the exported models."""

import subprocess
import sys
import wave
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import onnxruntime
import pytest

import muntin

pytestmark = pytest.mark.usefixtures("exported")

#: The durations, the pitch, and the two things that Kokoro makes its waveform of. After the sine of
#: those phases, rounding errors grow without bound.
BEFORE_THE_SINE = [
    "/encoder/Div_output_0",
    "/encoder/F0_proj/Conv_output_0",
    "/decoder/decoder/decode.3/norm2/Mul_3_output_0",
    "/decoder/decoder/generator/m_source/l_sin_gen/Transpose_3_output_0",
]


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def kokoro(file):
    return huggingface_hub.hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", file)


def kokoro_feeds():
    tokens = [0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]  # "Hello world."
    style = np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32)
    return {"input_ids": np.int64([tokens]), "style": style, "speed": np.float32([1])}


def tensors_in_onnx_runtime(path, names):
    model = onnx.load(path)
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    peer = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return peer.run([*names, "waveform"], kokoro_feeds())


def tensors_in_muntin(path, names):
    session = muntin.Session(muntin.Model(path, outputs=[*names, "waveform"]))
    return session.run(kokoro_feeds()).values()


def test_piper_without_noise_matches_onnx_runtime(assert_matches_onnx_runtime):
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    path = huggingface_hub.hf_hub_download("rhasspy/piper-voices", voice)
    ids = np.int64([[1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 10, 0, 2]])  # "Hello."
    feeds = {"input": ids, "input_lengths": np.int64([ids.size]), "scales": np.float32([0, 1, 0])}
    assert_matches_onnx_runtime(path, feeds, muntin.Session(path).run(feeds))


def test_kokoro_matches_onnx_runtime_before_its_sine():
    path = kokoro("onnx/model.onnx")
    *ours, waveform = tensors_in_muntin(path, BEFORE_THE_SINE)
    *theirs, their_waveform = tensors_in_onnx_runtime(path, BEFORE_THE_SINE)
    for name, actual, expected in zip(BEFORE_THE_SINE, ours, theirs, strict=True):
        assert distance(actual, expected) <= 1e-4, name
    assert waveform.shape == their_waveform.shape
    assert np.isfinite(waveform).all()


def test_kokoro_makes_the_same_waveform_of_the_same_spectrum():
    """The phases of its silent bins are each runtime's rounding errors, so both get the peer's."""
    path, name = kokoro("onnx/model.onnx"), "/decoder/decoder/generator/Concat_3_output_0"
    spectrum, expected = tensors_in_onnx_runtime(path, [name])
    model = onnx.load(path)
    model.graph.node.remove(next(node for node in model.graph.node if name in node.output))
    model.graph.initializer.append(onnx.numpy_helper.from_array(spectrum, name))
    actual = muntin.Session(model.SerializeToString()).run(kokoro_feeds())["waveform"]
    assert distance(actual, expected) <= 1e-4


def test_quantized_kokoro_is_as_near_the_float_one_as_in_onnx_runtime():
    """One value that rounds the other way moves all that follows, so the two need not agree."""
    path, durations = kokoro("onnx/model_quantized.onnx"), BEFORE_THE_SINE[:1]
    exact, _ = tensors_in_onnx_runtime(kokoro("onnx/model.onnx"), durations)
    theirs, _ = tensors_in_onnx_runtime(path, durations)
    ours, waveform = tensors_in_muntin(path, durations)
    assert distance(ours, exact) <= 1.5 * distance(theirs, exact)
    assert np.isfinite(waveform).all()


def test_the_example_writes_a_sentence_that_can_be_heard(tmp_path):
    example, path = Path(__file__).parents[2] / "examples/speak.py", str(tmp_path / "speech.wav")
    subprocess.run([sys.executable, example, "A cat sits on the mat.", path], check=True)
    with wave.open(path) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        assert 1 < samples.size / file.getframerate() < 3
    assert samples.std() > 500
