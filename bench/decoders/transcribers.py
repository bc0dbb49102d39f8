"""Each runtime as a transcriber: from sound at 16 kHz to text, with Whisper."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from decoders.generators import ORACLE, OURS, onnxruntime_session, open_onnxruntime

Sound = NDArray[np.float32]
#: From the spectrogram, the prompt and the token that ends the text, to its tokens.
Decode = Callable[[NDArray[np.float32], list[int], int], list[int]]

RATE = 16000
MOST_TOKENS = 128
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
#: From Lincoln's Gettysburg Address.
TEXT = (
    "Four score and seven years ago our fathers brought forth on this continent a new nation, "
    "conceived in liberty, and dedicated to the proposition that all men are created equal."
)


def spoken(text: str = TEXT) -> Sound:
    import soundfile
    import soxr

    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["espeak-ng", "-s", "140", "-w", file.name, text], check=True)
        samples, rate = soundfile.read(file.name, dtype="float32")
    sound: Sound = soxr.resample(samples, rate, RATE)
    return sound


def with_muntin(folder: Path, threads: int) -> Decode:
    import muntin

    encoder = muntin.Session(folder / "encoder_model.onnx", threads=threads)
    decoder = muntin.Decoder(folder / "decoder_model_merged.onnx", threads=threads)

    def decode(features: NDArray[np.float32], prompt: list[int], end: int) -> list[int]:
        decoder.set_encoder_output(encoder.run({"input_features": features})["last_hidden_state"])
        return list(decoder.generate(prompt, max_new_tokens=MOST_TOKENS, stop=[end]))

    return decode


def with_onnxruntime(folder: Path, threads: int) -> Decode:
    encoder = open_onnxruntime(folder / "encoder_model.onnx", threads)
    decoder = onnxruntime_session(folder / "decoder_model_merged.onnx", threads)

    def decode(features: NDArray[np.float32], prompt: list[int], end: int) -> list[int]:
        decoder.restart(encoder.run(None, {"input_features": features})[0])
        tokens: list[int] = []
        while len(tokens) < MOST_TOKENS:
            if (token := int(decoder.feed(tokens[-1:] or prompt).argmax())) == end:
                break
            tokens.append(token)
        return tokens

    return decode


def with_ctranslate2(folder: Path, threads: int, compute_type: str) -> Decode:
    import ctranslate2

    model = ctranslate2.models.Whisper(
        str(folder / "ctranslate2"), intra_threads=threads, compute_type=compute_type
    )

    def decode(features: NDArray[np.float32], prompt: list[int], _end: int) -> list[int]:
        spectrogram = ctranslate2.StorageView.from_array(features)
        options: dict[str, Any] = {"beam_size": 1, "suppress_blank": False, "suppress_tokens": []}
        return list(model.generate(spectrogram, [prompt], **options)[0].sequences_ids[0])

    return decode


DECODES: dict[str, Callable[[Path, int], Decode]] = {
    OURS: with_muntin,
    ORACLE: with_onnxruntime,
    "CTranslate2": lambda folder, threads: with_ctranslate2(folder, threads, "float32"),
    "CTranslate2, int8": lambda folder, threads: with_ctranslate2(folder, threads, "int8"),
}


def transcriber(title: str, folder: Path, threads: int) -> Callable[[Sound], str]:
    import torch
    import transformers

    torch.set_num_threads(1)  # For the spectrogram. Its idle threads would take the others' cores.
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    decode = DECODES[title](folder, threads)
    prompt = processor.tokenizer.convert_tokens_to_ids(PROMPT)

    def transcribe(sound: Sound) -> str:
        features = processor(sound, sampling_rate=RATE, return_tensors="np").input_features
        tokens = decode(np.ascontiguousarray(features), prompt, processor.tokenizer.eos_token_id)
        return str(processor.decode(tokens, clean_up_tokenization_spaces=False))

    return transcribe
