"""The models that the benchmark can time. A new model is one row of `MODELS`."""

import dataclasses
import enum
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[np.generic]]


class Source(enum.Enum):
    EXPORTED = enum.auto()  # Written by export_models.py.
    SHARED = enum.auto()  # A third party's file, in a folder that the user provides.


@dataclass(frozen=True)
class Input:
    """Uniform random values, over the range that the model's real inputs have."""

    shape: tuple[int, ...]
    low: float = -2.0
    high: float = 2.0
    dtype: type[np.generic] = np.float32


@dataclass(frozen=True)
class Model:
    title: str
    source: Source
    file: str
    #: By name, or "" for a model's only one.
    inputs: Mapping[str, Input]
    #: The most relative L2 error that any output may have against the oracle's.
    tolerance: float = 1e-4
    #: The oracle's own absolute error in each element, which is not held against a runtime.
    oracle_noise: float = 0.0
    #: Those that can run it, by their names in `PEERS`. The first is the oracle.
    peers: tuple[str, ...] = ("onnxruntime", "openvino")
    #: For a quantized ONNX file, the one that it was made from.
    float_file: str | None = None
    #: For a quantized output, by how many codes it may differ, in place of `tolerance`.
    codes: int | None = None

    def feeds(self) -> Tensors:
        generator = np.random.default_rng(0)
        return {
            name: np.asarray(generator.uniform(spec.low, spec.high, spec.shape), spec.dtype)
            for name, spec in self.inputs.items()
        }


def classifier(title: str, file: str, side: int = 224) -> Model:
    return Model(title, Source.EXPORTED, file, {"input": Input((1, 3, side, side))})


def quantized_mobilenet(title: str, file: str) -> Model:
    """Correct runtimes round differently, and that compounds to several codes."""
    pixels = {"": Input((1, 224, 224, 3), 0, 256, np.uint8)}
    return Model(title, Source.SHARED, f"mobilenet/{file}", pixels, peers=("litert",), codes=10)


def minilm(tokens: int) -> Model:
    """One sentence, with no padding."""
    inputs = {
        "input_ids": Input((1, tokens), 1000, 30000, np.int64),
        "attention_mask": Input((1, tokens), 1, 1, np.int64),
        "token_type_ids": Input((1, tokens), 0, 0, np.int64),
    }
    return Model(f"MiniLM-L6, {tokens} tokens", Source.EXPORTED, "minilm.onnx", inputs)


MODELS = {
    "resnet18": classifier("ResNet-18", "resnet18.onnx"),
    "resnet50": classifier("ResNet-50", "resnet50.onnx"),
    "mobilenet_v2": classifier("MobileNetV2", "mobilenet_v2.onnx"),
    "mobilenet_v3": classifier("MobileNetV3-Large", "mobilenet_v3.onnx"),
    "efficientnet_b0": classifier("EfficientNet-B0", "efficientnet_b0.onnx"),
    "squeezenet": classifier("SqueezeNet 1.1", "squeezenet.onnx"),
    "shufflenet": classifier("ShuffleNetV2", "shufflenet.onnx"),
    "inception": classifier("Inception v3", "inception.onnx", side=299),
    "googlenet": classifier("GoogLeNet", "googlenet.onnx"),
    "ultraface": Model(
        "UltraFace RFB-320",
        Source.SHARED,
        "ultraface/version-RFB-320.onnx",
        {"input": Input((1, 3, 240, 320), -1, 1)},
    ),
    "yunet": Model(
        "YuNet",
        Source.SHARED,
        "yunet/face_detection_yunet_2023mar.onnx",
        {"input": Input((1, 3, 640, 640), 0, 255)},
        # ONNX Runtime's sigmoid is right to one unit in the last place of 1, and where there is
        # no face the scores are hardly larger than that.
        oracle_noise=2.0**-23,
    ),
    **{f"minilm_{tokens}": minilm(tokens) for tokens in (16, 128, 512)},
    "vit_base": Model(
        "ViT-base", Source.EXPORTED, "vit_base.onnx", {"pixel_values": Input((1, 3, 224, 224))}
    ),
    "silero_vad": Model(
        "Silero VAD, one frame",
        Source.SHARED,
        "silero_vad/silero_vad.onnx",
        {
            "input": Input((1, 576), -0.5, 0.5),
            "state": Input((2, 1, 128), -0.5, 0.5),
            "sr": Input((), 16000, 16000, np.int64),
        },
        oracle_noise=2.0**-23,  # Its score is such a sigmoid too.
        peers=("onnxruntime",),  # OpenVINO cannot convert its branches.
    ),
    "gtcrn": Model(
        "GTCRN, one frame",
        Source.SHARED,
        "gtcrn/gtcrn_simple.onnx",
        {
            "mix": Input((1, 257, 1, 2)),
            "conv_cache": Input((2, 1, 16, 16, 33), -0.5, 0.5),
            "tra_cache": Input((2, 3, 1, 1, 16), -0.5, 0.5),
            "inter_cache": Input((2, 1, 33, 16), -0.5, 0.5),
        },
    ),
    "resnet50_qdq": dataclasses.replace(
        classifier("ResNet-50, int8 QDQ", "resnet50_qdq.onnx"),
        peers=("onnxruntime", "onnxruntime_saturating", "onnxruntime_float"),
        float_file="resnet50.onnx",
        codes=10,
    ),
    "mobilenet_v2_uint8": quantized_mobilenet(
        "MobileNetV2, uint8 TFLite", "mobilenet_v2_1.0_224_quant.tflite"
    ),
    "mobilenet_v2_int8": quantized_mobilenet(
        "MobileNetV2, int8 TFLite", "tf2_mobilenet_v2_1.0_224_ptq.tflite"
    ),
}
