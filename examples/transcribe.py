"""Transcribes a sound file with Whisper, and prints the text as it comes.

    pip install transformers soundfile soxr
    python examples/transcribe.py speech.wav FOLDER

FOLDER is what Optimum exports. Given a model's name on Hugging Face instead, it exports that, once:

    pip install optimum-onnx onnxruntime torch
    python examples/transcribe.py speech.wav openai/whisper-tiny

It takes 30 seconds at a time, so a word that spans two such pieces may be lost.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import cached_assets_path  # type: ignore[import-not-found, unused-ignore]
from transformers import TextStreamer, WhisperProcessor

import muntin

DECODER = "decoder_model_merged.onnx"
#: Whisper has 448 positions.
MOST_TOKENS = 440


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    folder: Path = cached_assets_path("muntin", model, "onnx")
    if not (folder / DECODER).exists():
        exporter = [sys.executable, "-m", "optimum.exporters.onnx", "--model", model]
        task = "automatic-speech-recognition-with-past"
        subprocess.run([*exporter, "--task", task, folder], check=True, stdout=sys.stderr)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description="Transcribes a sound file.")
    parser.add_argument("file")
    parser.add_argument("model", nargs="?", default="openai/whisper-tiny")
    parser.add_argument("--language", default="english")
    arguments = parser.parse_args()

    samples, rate = soundfile.read(arguments.file, dtype="float32", always_2d=True)
    folder = folder_of(arguments.model)
    processor = WhisperProcessor.from_pretrained(folder)
    extractor, tokenizer = processor.feature_extractor, processor.tokenizer
    tokenizer.set_prefix_tokens(arguments.language, "transcribe", predict_timestamps=False)
    encoder = muntin.Session(folder / "encoder_model.onnx")
    decoder = muntin.Decoder(folder / DECODER)

    sound = soxr.resample(samples.mean(axis=1), rate, extractor.sampling_rate)
    streamer = TextStreamer(tokenizer, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    for start in range(0, len(sound), extractor.n_samples):
        piece = sound[start : start + extractor.n_samples]
        features = extractor(piece, sampling_rate=extractor.sampling_rate, return_tensors="np")
        decoder.set_encoder_output(encoder.run(dict(features))["last_hidden_state"])
        for token in decoder.generate(
            tokenizer.prefix_tokens, max_new_tokens=MOST_TOKENS, stop=[tokenizer.eos_token_id]
        ):
            streamer.put(np.array([token]))
    streamer.end()


if __name__ == "__main__":
    main()
