"""Embeds sentences with all-MiniLM-L6-v2, and prints how similar each is to the first.

    pip install huggingface_hub tokenizers
    python examples/embed_sentences.py "A cat sits on the mat." "A kitten rests on a rug."

The first run downloads the model, 90 MB, from Hugging Face.
"""

import sys
from collections.abc import Sequence

import numpy as np
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]
from numpy.typing import NDArray
from tokenizers import Tokenizer  # type: ignore[import-not-found, unused-ignore]

import muntin

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A cat sits on the mat.",
    "A kitten is resting on a rug.",
    "The central bank raised interest rates again on Thursday.",
]


class Embedder:
    def __init__(self) -> None:
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self.tokenizer.enable_padding()  # To the longest sentence of each batch.
        self.tokenizer.enable_truncation(256)
        self.session = muntin.Session(hf_hub_download(REPOSITORY, "onnx/model.onnx"))

    def embed(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each sentence: the direction of the mean of its tokens' states."""
        encodings = self.tokenizer.encode_batch(sentences)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self.session.run(feeds)["last_hidden_state"]
        sums = (states * mask[:, :, None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


def main() -> None:
    sentences = sys.argv[1:] or SENTENCES
    embeddings = Embedder().embed(sentences)
    for sentence, similarity in zip(sentences, embeddings @ embeddings[0], strict=True):
        print(f"{similarity:5.2f}  {sentence}")


if __name__ == "__main__":
    main()
