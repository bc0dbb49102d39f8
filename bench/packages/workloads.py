"""A script that uses one package as its own documentation does, and knows nothing of Muntin.

    python workloads.py NAME RESULT.npy

It saves a first result, and then prints the seconds of a new run for each line that it reads.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from huggingface_hub import hf_hub_download, snapshot_download
from numpy.typing import NDArray

Run: TypeAlias = Callable[[], Any]

MINILM = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A window's bars are called muntins.",
    "The train to the coast leaves at seven, unless it snows.",
    "How long should rice simmer?",
    "Small models answer quickly, and keep their users' data on the device that they run on.",
]


def speech() -> NDArray[np.float32]:
    """The sentences, with pauses, at 16 kHz."""
    parts = []
    for sentence in SENTENCES:
        with wave.open(
            io.BytesIO(subprocess.check_output(["espeak-ng", "--stdout", sentence]))
        ) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
            times = np.arange(0, samples.size, file.getframerate() / 16000)
        parts += [np.interp(times, np.arange(samples.size), samples), np.zeros(40000)]
    return np.concatenate(parts).astype(np.float32)


def magika() -> Run:
    from magika import Magika

    identifier = Magika()
    root = Path(__file__).parents[2]
    names = "README.md", "CMakeLists.txt", "pyproject.toml", "run-tests", "docs/speed.svg"
    contents = [(root / name).read_bytes() for name in names]
    return lambda: [identifier.identify_bytes(each).score for each in contents]


def rapidocr() -> Run:
    from PIL import Image, ImageDraw
    from rapidocr import RapidOCR

    page = Image.new("RGB", (1100, 260), "white")
    ImageDraw.Draw(page).text((20, 20), "\n\n".join(SENTENCES), "black", font_size=24)
    reader, pixels = RapidOCR(), np.asarray(page)
    return lambda: [ord(letter) for letter in " ".join(reader(pixels).txts)]


def fastembed() -> Run:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(MINILM, PoolingType.MEAN, True, ModelSource(hf=MINILM), dim=384)
    model = TextEmbedding(MINILM)
    return lambda: list(model.embed(SENTENCES * 4))


def piper() -> Run:
    from piper import PiperVoice, SynthesisConfig

    file = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", name) for name in (file, f"{file}.json"))
    )
    no_noise = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return lambda: next(iter(voice.synthesize(SENTENCES[1], no_noise))).audio_float_array


def kokoro() -> Run:
    """With a made-up voice. The result is only its length: on ONNX Runtime alone, a change of 1e-6
    in the voice can double the loudness of a syllable. tests/models compares its tensors."""
    from kokoro_onnx import Kokoro

    style = np.random.default_rng(0).normal(0, 0.1, (510, 1, 256)).astype(np.float32)
    with tempfile.NamedTemporaryFile(suffix=".npz") as voices:
        np.savez(voices.name, made_up=style)
        speaker = Kokoro(
            hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"), voices.name
        )

    def run() -> Any:
        samples, _ = speaker.create(SENTENCES[2], "made_up", trim=False)
        return np.isfinite(samples).sum(keepdims=True)

    return run


def silero_vad() -> Run:
    import torch
    from silero_vad import load_silero_vad

    model, sound = load_silero_vad(onnx=True), torch.from_numpy(speech())
    return lambda: model.audio_forward(sound, 16000).numpy()


def faster_whisper() -> Run:
    from faster_whisper.vad import get_speech_timestamps

    sound = speech()
    return lambda: [[part["start"], part["end"]] for part in get_speech_timestamps(sound)]


def optimum() -> Run:
    from optimum.onnxruntime import ORTModelForFeatureExtraction
    from transformers import AutoTokenizer

    folder = snapshot_download(MINILM, allow_patterns=["*.json", "*.txt", "onnx/model.onnx"])
    tokens = AutoTokenizer.from_pretrained(folder)(SENTENCES * 4, padding=True, return_tensors="pt")
    models = [
        ORTModelForFeatureExtraction.from_pretrained(
            folder, subfolder="onnx", file_name="model.onnx", use_io_binding=binds
        )
        for binds in (False, True)
    ]
    return lambda: [model(**tokens).last_hidden_state.numpy() for model in models]


WORKLOADS = {
    each.__name__: each
    for each in (magika, rapidocr, fastembed, piper, kokoro, silero_vad, faster_whisper, optimum)
}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Some packages print.
    run = WORKLOADS[sys.argv[1]]()
    np.save(sys.argv[2], np.asarray(run(), np.float64))
    print("ready", file=answers, flush=True)
    for _ in sys.stdin:
        run()
        start = time.perf_counter()
        run()
        seconds = time.perf_counter() - start
        time.sleep(0.1)  # Idle threads spin for a while.
        print(seconds, file=answers, flush=True)


if __name__ == "__main__":
    main()
