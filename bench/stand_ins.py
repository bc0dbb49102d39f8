"""Writes ResNet-50 and MiniLM with seeded random weights: stand_ins.py GRAPH FOLDER.

They take the time of the trained ones, which are too large for a bundle. GRAPH is what
`write_minilm_graph` wrote.
"""

import importlib
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

MINILM = "Xenova/all-MiniLM-L6-v2"


class ResNet50:
    """The layers of torchvision's, with weights under the names that they have there."""

    def __init__(self) -> None:
        self._generator = np.random.default_rng(0)
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []

    def build(self, side: int) -> onnx.ModelProto:
        x = self._node("Relu", self._convolution("input", "conv1", "bn1", (64, 3, 7, 7), 2))
        x = self._node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        channels = 64
        for stage, blocks in enumerate([3, 4, 6, 3]):
            for block in range(blocks):
                stride = 2 if stage > 0 and block == 0 else 1
                x = self._bottleneck(x, f"layer{stage + 1}.{block}", channels, 64 << stage, stride)
                channels = 256 << stage
        x = self._node("Flatten", self._node("GlobalAveragePool", x))
        weights = self._weight("fc.weight", (1000, channels), 0, 0.02)
        x = self._node("Gemm", x, weights, self._weight("fc.bias", (1000,), 0, 0.1), transB=1)

        floats = onnx.TensorProto.FLOAT
        image = helper.make_tensor_value_info("input", floats, [1, 3, side, side])
        logits = helper.make_tensor_value_info(x, floats, [1, 1000])
        graph = helper.make_graph(self._nodes, "resnet50", [image], [logits], self._weights)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])

    def _bottleneck(self, x: str, name: str, channels: int, width: int, stride: int) -> str:
        def layer(y: str, number: int, shape: tuple[int, ...], stride: int = 1) -> str:
            return self._convolution(y, f"{name}.conv{number}", f"{name}.bn{number}", shape, stride)

        y = self._node("Relu", layer(x, 1, (width, channels, 1, 1)))
        y = self._node("Relu", layer(y, 2, (width, width, 3, 3), stride))
        y = layer(y, 3, (4 * width, width, 1, 1))
        if channels != 4 * width:
            shape = (4 * width, channels, 1, 1)
            x = self._convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", shape, stride)
        return self._node("Relu", self._node("Add", y, x))

    def _convolution(
        self, x: str, name: str, norm: str, shape: tuple[int, ...], stride: int
    ) -> str:
        filters = self._weight(f"{name}.weight", shape, 0, 1 / math.sqrt(math.prod(shape[1:])))
        y = self._node("Conv", x, filters, strides=[stride] * 2, pads=[shape[2] // 2] * 4)
        means = {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}
        rest = (self._weight(f"{norm}.{key}", shape[:1], mean, 0.1) for key, mean in means.items())
        return self._node("BatchNormalization", y, *rest)

    def _weight(self, name: str, shape: tuple[int, ...], mean: float, deviation: float) -> str:
        values = mean + deviation * self._generator.standard_normal(shape, np.float32)
        self._weights.append(numpy_helper.from_array(values, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name


def download(repository: str, file: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    return Path(importlib.import_module("huggingface_hub").hf_hub_download(repository, file))


def download_minilm() -> Path:
    return download(MINILM, "onnx/model.onnx")


def write_minilm_graph(path: Path) -> None:
    """All of the model but its matrices' contents."""
    model = onnx.load(download_minilm())
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) == 2:
            tensor.ClearField("raw_data")
    onnx.save(model, path)


def minilm(graph: Path) -> onnx.ModelProto:
    generator = np.random.default_rng(0)
    model = onnx.load(graph)
    for tensor in model.graph.initializer:
        if not tensor.raw_data:
            tensor.raw_data = (0.04 * generator.standard_normal(tensor.dims, np.float32)).tobytes()
    return model


def main(graph: Path, folder: Path) -> None:
    onnx.save(ResNet50().build(224), folder / "resnet50.onnx")
    onnx.save(ResNet50().build(32), folder / "resnet50_32.onnx")
    onnx.save(minilm(graph), folder / "minilm.onnx")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
