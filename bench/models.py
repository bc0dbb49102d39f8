"""The models that the benchmark can time. A new model is one row of a suite in `SUITES`."""

import dataclasses
import enum
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from accuracy import Check, Duration, Labels, RelativeL2, Steps

Tensors = dict[str, NDArray[np.generic]]


FLOAT = RelativeL2(1e-4)
#: ONNX Runtime's sigmoid is right to one unit in the last place of 1, and where a detector finds
#: nothing its scores are hardly larger than that.
FLOAT_SCORES = RelativeL2(1e-4, oracle_noise=2.0**-23)
#: Correct runtimes round differently, and that compounds to several steps.
STEPS = Steps(10)


class Source(enum.Enum):
    EXPORTED = enum.auto()  # Written by export_models.py.
    SHARED = enum.auto()  # A third party's file, in a folder that the user provides.


@dataclass(frozen=True)
class Input:
    """Uniform random values, over the range that the model's real inputs have."""

    shape: tuple[int, ...]
    #: For all elements, or for each along the last axis.
    low: float | tuple[float, ...] = -2.0
    high: float | tuple[float, ...] = 2.0
    dtype: type[np.generic] = np.float32

    def draw(self, generator: np.random.Generator) -> NDArray[np.generic]:
        return np.asarray(generator.uniform(self.low, self.high, self.shape), self.dtype)


@dataclass(frozen=True)
class Photograph:
    """RGB, for a model whose outputs on noise are all the same, and so prove nothing."""

    #: In the model's own folder.
    file: str
    side: int
    #: Floats up to 1, and not bytes.
    is_real: bool = False

    def read(self, folder: Path) -> NDArray[np.generic]:
        with Image.open(folder / self.file) as image:
            pixels = np.array(image.convert("RGB").resize((self.side, self.side)))[None]
        return pixels / np.float32(255) if self.is_real else pixels


@dataclass(frozen=True)
class Model:
    title: str
    source: Source
    file: str
    #: In the file's order. By name, or "" for a model's only one.
    inputs: Mapping[str, Input | Photograph]
    check: Check = FLOAT
    is_quantized: bool = False
    #: For the peers alone, where they may be further off than Muntin.
    peer_check: Check | None = None
    #: The activations of its ONNX operators are int8, and not uint8.
    has_signed_operators: bool = False
    #: What the runtimes may round, if they can.
    precision: str = "f32"

    def feeds(self, folder: Path) -> Tensors:
        generator = np.random.default_rng(0)
        return {
            name: spec.draw(generator) if isinstance(spec, Input) else spec.read(folder)
            for name, spec in self.inputs.items()
        }


def classifier(title: str, file: str, side: int = 224, batch: int = 1) -> Model:
    return Model(title, Source.EXPORTED, file, {"input": Input((batch, 3, side, side))})


def yunet(title: str, file: str, side: int = 640) -> Model:
    pixels = {"input": Input((1, 3, side, side), 0, 255)}
    return Model(title, Source.SHARED, file, pixels, FLOAT_SCORES)


def minilm(title: str, file: str, tokens: int) -> Model:
    """One sentence, with no padding."""
    inputs = {
        "input_ids": Input((1, tokens), 1000, 30000, np.int64),
        "attention_mask": Input((1, tokens), 1, 1, np.int64),
        "token_type_ids": Input((1, tokens), 0, 0, np.int64),
    }
    return Model(f"{title}, {tokens} tokens", Source.EXPORTED, file, inputs)


def tflite(title: str, file: str, only_input: Input | Photograph) -> Model:
    return Model(title, Source.SHARED, file, {"": only_input})


def quantized(model: Model, check: Check = STEPS, peer_check: Check | None = None) -> Model:
    return dataclasses.replace(model, check=check, is_quantized=True, peer_check=peer_check)


def quantized_mobilenet(title: str, file: str) -> Model:
    return quantized(tflite(title, f"mobilenet/{file}", Input((1, 224, 224, 3), 0, 256, np.uint8)))


F32 = {
    "resnet18": classifier("ResNet-18", "resnet18.onnx"),
    "resnet50": classifier("ResNet-50", "resnet50.onnx"),
    "mobilenet_v2": classifier("MobileNetV2", "mobilenet_v2.onnx"),
    "mobilenet_v3": classifier("MobileNetV3-Large", "mobilenet_v3.onnx"),
    "efficientnet_b0": classifier("EfficientNet-B0", "efficientnet_b0.onnx"),
    "yunet": yunet("YuNet", "yunet/face_detection_yunet_2023mar.onnx"),
    "ultraface": Model(
        "UltraFace RFB-320",
        Source.SHARED,
        "ultraface/version-RFB-320.onnx",
        {"input": Input((1, 3, 240, 320), -1, 1)},
    ),
    "minilm_128": minilm("MiniLM-L6", "minilm.onnx", 128),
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
        FLOAT_SCORES,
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
    "tiny_resnet8": tflite(
        "ResNet-8, TFLite", "tiny_resnet8/pretrainedResnet.tflite", Input((1, 32, 32, 3), 0, 255)
    ),
}

INT8 = {
    # A peer may skip a QDQ pair's rounding. The limit is the float model's own distance.
    "resnet50_qdq": quantized(
        classifier("ResNet-50, QDQ", "resnet50_qdq.onnx"), peer_check=RelativeL2(0.03)
    ),
    "mobilenet_v2_uint8": quantized_mobilenet(
        "MobileNetV2, uint8 TFLite", "mobilenet_v2_1.0_224_quant.tflite"
    ),
    "mobilenet_v2_int8": quantized_mobilenet(
        "MobileNetV2, int8 TFLite", "tf2_mobilenet_v2_1.0_224_ptq.tflite"
    ),
    "deeplab": quantized(
        tflite(
            "DeepLabV3, uint8 TFLite",
            "deeplab/deeplabv3_mnv2_dm05_pascal_quant.tflite",
            Photograph("bird_segmentation.bmp", 513),
        ),
        Labels(0.02),
    ),
    "yunet_int8": dataclasses.replace(
        quantized(yunet("YuNet, QOperator", "yunet/face_detection_yunet_2023mar_int8.onnx")),
        has_signed_operators=True,
    ),
    "tiny_kws": quantized(
        tflite(
            "DS-CNN keywords, int8 TFLite",
            "tiny_kws/kws_ref_model.tflite",
            Input((1, 49, 10, 1), 70, 96, np.int8),
        )
    ),
    "person_detect": quantized(
        tflite(
            "Person detection, int8 TFLite",
            "person_detect/person_detect.tflite",
            Input((1, 96, 96, 1), -128, 128, np.int8),
        )
    ),
    "tiny_resnet8_int8": quantized(
        tflite(
            "ResNet-8, int8 TFLite",
            "tiny_resnet8/pretrainedResnet_quant.tflite",
            Input((1, 32, 32, 3), -128, 128, np.int8),
        )
    ),
    "micro_wakeword": quantized(
        tflite("microWakeWord", "micro_wakeword/alexa.tflite", Input((1, 3, 40), -128, 0, np.int8))
    ),
    # One value that rounds the other way moves all that follows. The float model is 0.2 away.
    "minilm_quantized": quantized(
        minilm("MiniLM-L6, dynamic int8", "minilm_quantized.onnx", 128), RelativeL2(0.1)
    ),
}

OTHER = {
    "squeezenet": classifier("SqueezeNet 1.1", "squeezenet.onnx"),
    "shufflenet": classifier("ShuffleNetV2", "shufflenet.onnx"),
    "inception": classifier("Inception v3", "inception.onnx", side=299),
    "googlenet": classifier("GoogLeNet", "googlenet.onnx"),
    "minilm_16": minilm("MiniLM-L6", "minilm.onnx", 16),
    "minilm_512": minilm("MiniLM-L6", "minilm.onnx", 512),
}

#: Each runtime rounds to 16 bits in other places.
HALF = RelativeL2(0.01)

F16 = {
    "squeezenet_f16": Model(
        "SqueezeNet, F16",
        Source.SHARED,
        "squeezenet_f16/SqueezeNet_fp16.onnx",
        {"data_0": Input((1, 3, 224, 224), dtype=np.float16)},
        HALF,
    ),
    "resnet18_f16": dataclasses.replace(
        classifier("ResNet-18, F16", "resnet18_f16.onnx"), check=HALF
    ),
    "minilm_f16": dataclasses.replace(minilm("MiniLM-L6, F16", "minilm_f16.onnx", 128), check=HALF),
}


def kokoro(title: str, file: str) -> Model:
    inputs = {
        "input_ids": Input((1, 16), 43, 69, np.int64),
        "style": Input((1, 256), -0.17, 0.17),
        "speed": Input((1,), 1, 1),
    }
    return Model(title, Source.EXPORTED, file, inputs, Duration(0.05))


#: Models with state, signals, sparse weights, or another runtime's own operators.
SPECIAL = {
    "openseeface": Model(
        "OpenSeeFace",
        Source.SHARED,
        "openseeface/lm_model0_opt.onnx",
        {"input": Input((1, 3, 224, 224))},
    ),
    "minilm_optimised": minilm("MiniLM-L6, optimised", "minilm_optimised.onnx", 128),
    "piper": Model(
        "Piper, no noise",
        Source.EXPORTED,
        "piper.onnx",
        {
            "input": Input((1, 100), 1, 100, np.int64),
            "input_lengths": Input((1,), 100, 100, np.int64),
            "scales": Input((3,), (0, 1, 0), (0, 1, 0)),
        },
    ),
    "kokoro": kokoro("Kokoro", "kokoro.onnx"),
    "kokoro_quantized": quantized(
        kokoro("Kokoro, dynamic int8", "kokoro_quantized.onnx"), Duration(0.05)
    ),
    "sparse_faces": tflite(
        "BlazeFace, sparse",
        "mediapipe/face_detection_full_range_sparse.tflite",
        Input((1, 192, 192, 3), -1, 1),
    ),
    "selfie": tflite(
        "Selfie segmentation",
        "mediapipe/selfie_segmentation.tflite",
        Photograph("../images/grace_hopper.bmp", 256, is_real=True),
    ),
    "yamnet": dataclasses.replace(
        tflite("YAMNet", "yamnet/yamnet.tflite", Input((15600,), -0.5, 0.5)), check=STEPS
    ),
    "lstm": tflite("LSTM", "lstm/trained_lstm.tflite", Input((1, 28, 28), 0, 1)),
    "lstm_int8": quantized(
        tflite(
            "LSTM, int8", "lstm/keras_lstm_mnist_ptq.tflite", Input((1, 28, 28), 0, 256, np.uint8)
        )
    ),
}


def rounded(name: str, precision: str, limit: float) -> tuple[str, Model]:
    title = f"{F32[name].title}, in {precision}"
    changed = dataclasses.replace(
        F32[name], title=title, precision=precision, check=RelativeL2(limit)
    )
    return f"{name}_in_{precision}", changed


TRANSFORMERS = ("minilm_128", "vit_base")
#: Random tokens lose more in 8 bits than sentences do.
PRECISION = dict(
    [
        rounded(name, "bf16", 0.03)
        for name in ("resnet18", "resnet50", "mobilenet_v2", *TRANSFORMERS)
    ]
    + [rounded(name, "int8", 0.15) for name in TRANSFORMERS]
)

SUITES = {
    "f32": F32,
    "int8": INT8,
    "f16": F16,
    "precision": PRECISION,
    "other": OTHER,
    "special": SPECIAL,
}
#: Those that run by default, and that the chart shows.
MAIN_SUITES = ("f32", "int8")
MODELS = {name: model for suite in SUITES.values() for name, model in suite.items()}
