"""Speaks a sentence into a WAV file, with one of Piper's voices.

    apt install espeak-ng
    pip install huggingface_hub
    python examples/speak.py "A cat sits on the mat." speech.wav

The first run downloads the voice, 64 MB, from Hugging Face.
"""

import argparse
import json
import subprocess
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]
from numpy.typing import NDArray

import muntin

REPOSITORY = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
START, PAUSE, END = "^", "_", "$"


class Voice:
    def __init__(self) -> None:
        self.config = json.loads(Path(hf_hub_download(REPOSITORY, f"{VOICE}.json")).read_bytes())
        self.sample_rate: int = self.config["audio"]["sample_rate"]
        # The voice draws noise, which varies its melody. With a seed it always speaks alike.
        self.session = muntin.Session(hf_hub_download(REPOSITORY, VOICE), seed=1)

    def phoneme_ids(self, sentence: str) -> list[int]:
        command = ["espeak-ng", "-q", "--ipa", "-v", self.config["espeak"]["voice"], "--", sentence]
        clauses = subprocess.check_output(command, encoding="utf-8").strip().splitlines()
        table = self.config["phoneme_id_map"]
        phonemes = [phoneme for phoneme in ", ".join(clauses) + "." if phoneme in table]
        return [table[symbol][0] for symbol in PAUSE.join([START, *phonemes, END])]

    def speak(self, sentence: str) -> NDArray[np.float32]:
        """Samples between -1 and 1."""
        ids = np.array([self.phoneme_ids(sentence)], np.int64)
        scales = [
            self.config["inference"][key] for key in ("noise_scale", "length_scale", "noise_w")
        ]
        feeds: dict[str, NDArray[np.generic]] = {
            "input": ids,
            "input_lengths": np.array([ids.size], np.int64),
            "scales": np.array(scales, np.float32),
        }
        return self.session.run(feeds)["output"].ravel()


def main() -> None:
    parser = argparse.ArgumentParser(description="Speaks a sentence into a WAV file.")
    parser.add_argument("sentence")
    parser.add_argument("file")
    arguments = parser.parse_args()

    voice = Voice()
    samples = voice.speak(arguments.sentence)
    with wave.open(arguments.file, "wb") as file:
        file.setparams((1, 2, voice.sample_rate, samples.size, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    print(f"{arguments.file}: {samples.size / voice.sample_rate:.1f} seconds")


if __name__ == "__main__":
    main()
