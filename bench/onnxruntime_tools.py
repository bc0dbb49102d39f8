"""Makes a model's QDQ, F16 or optimised form, with ONNX Runtime's own tools."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import quantization
from onnxruntime.transformers import float16, optimizer


class Noise:
    """Calibrates on the kind of input that the benchmark feeds."""

    def __init__(self) -> None:
        generator = np.random.default_rng(1)
        self._images: Iterator[NDArray[np.float32]] = iter(
            generator.uniform(-2, 2, (4, 1, 3, 224, 224)).astype(np.float32)
        )

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        image = next(self._images, None)
        return None if image is None else {"input": image}


def quantize(source: Path, destination: Path) -> None:
    """Unsigned activations and signed per-channel weights, ONNX Runtime's fastest on x86-64."""
    partial = destination.with_suffix(".partial.onnx")
    quantization.quantize_static(
        source, partial, Noise(), per_channel=True, activation_type=quantization.QuantType.QUInt8
    )
    partial.replace(destination)


def convert_to_f16(source: Path, path: Path) -> None:
    partial = path.with_suffix(".partial")
    onnx.save(float16.convert_float_to_float16(onnx.load(source), keep_io_types=True), partial)
    partial.replace(path)


def optimise_bert(source: Path, path: Path) -> None:
    partial = path.with_suffix(".partial")
    onnx.save(optimizer.optimize_model(str(source), "bert", opt_level=0).model, partial)
    partial.replace(path)
