"""Fetches and exports the transformers and speech synthesisers that benchmarks and tests run."""

import contextlib
import importlib
import io
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import torch

from stand_ins import MINILM, download

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def fetch(repository: str, file: str, path: Path) -> None:
    shutil.copyfile(download(repository, file), path)


def export(
    network: torch.nn.Module, inputs: Mapping[str, torch.Tensor], axes: int, output: str, path: Path
) -> None:
    """The first `axes` axes of each input stay dynamic."""
    dynamic = dict.fromkeys(range(axes), torch.export.Dim.DYNAMIC)
    with contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(
            network.eval(),
            (),
            path,
            kwargs=dict(inputs),
            output_names=[output],
            dynamic_shapes=dict.fromkeys(inputs, dynamic),
            opset_version=18,
            external_data=False,
        )


def export_distilbert(path: Path) -> None:
    loader = importlib.import_module("transformers").AutoModel
    tokens = torch.randint(1000, (2, 9))
    mask = (torch.arange(9) < torch.tensor([[9], [5]])).long()
    network = loader.from_pretrained("distilbert/distilbert-base-uncased")
    export(network, {"input_ids": tokens, "attention_mask": mask}, 2, "last_hidden_state", path)


def export_vit(path: Path) -> None:
    loader = importlib.import_module("transformers").AutoModelForImageClassification
    network = loader.from_pretrained("google/vit-base-patch16-224")
    export(network, {"pixel_values": torch.randn(2, 3, 224, 224)}, 1, "logits", path)


#: What writes each model's file.
TRANSFORMERS: dict[str, Callable[[Path], None]] = {
    "minilm": partial(fetch, MINILM, "onnx/model.onnx"),
    "minilm_quantized": partial(fetch, MINILM, "onnx/model_quantized.onnx"),
    "distilbert": export_distilbert,
    "vit_base": export_vit,
    "piper": partial(fetch, "rhasspy/piper-voices", PIPER_VOICE),
    "kokoro": partial(fetch, KOKORO, "onnx/model.onnx"),
    "kokoro_quantized": partial(fetch, KOKORO, "onnx/model_quantized.onnx"),
}
