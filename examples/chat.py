"""Chats with a small language model, and prints each answer as it comes.

    pip install transformers jinja2
    python examples/chat.py FOLDER

FOLDER has model.onnx and its tokenizer, as GenAI's builder and Optimum write them. Given a model's
name on Hugging Face instead, it builds that folder in 4 bits, once:

    pip install onnxruntime-genai onnx-ir onnx torch
    python examples/chat.py HuggingFaceTB/SmolLM2-135M-Instruct
"""

import argparse
import operator
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path  # type: ignore[import-not-found, unused-ignore]
from transformers import AutoTokenizer, TextStreamer

import muntin


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    folder: Path = cached_assets_path("muntin", model, "int4")
    if not (folder / "tokenizer_config.json").exists():
        with tempfile.TemporaryDirectory() as cache:
            builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-m", model]
            options = ["-p", "int4", "-e", "cpu", "--extra_options", "hf_token=false"]
            subprocess.run(
                [*builder, "-o", folder, "-c", cache, *options], check=True, stdout=sys.stderr
            )
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description="Answers each line of its input.")
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--temperature", type=float, default=0.3)
    parser.add_argument("--seed", type=int)
    arguments = parser.parse_args()

    folder = folder_of(arguments.model)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    decoder = muntin.Decoder(folder / "model.onnx")
    messages = []
    print("Type a message, or Ctrl-D to end.", file=sys.stderr)
    for line in sys.stdin:
        messages.append({"role": "user", "content": line.strip()})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=False
        )
        # The earlier turns are in the cache already.
        known = sum(takewhile(bool, map(operator.eq, decoder.tokens, prompt)))
        decoder.rewind(known)
        streamer = TextStreamer(tokenizer, skip_special_tokens=True)
        for token in decoder.generate(
            prompt[known:],
            temperature=arguments.temperature,
            top_p=0.9,
            seed=arguments.seed,
            stop=[tokenizer.eos_token_id],
        ):
            streamer.put(np.array([token]))
        streamer.end()
        messages.append(
            {"role": "assistant", "content": tokenizer.decode(decoder.tokens[len(prompt) :])}
        )


if __name__ == "__main__":
    main()
