import os
from pathlib import Path

import numpy as np
import onnx
import pytest

# The libraries read these when they are first imported.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")

import huggingface_hub
import onnxruntime
from PIL import Image

onnxruntime.disable_telemetry_events()


def path_from(variable):
    """Only an unset variable skips: one that points to nothing must not pass for success."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def shared():
    """The folder of third parties' models and pictures."""
    return path_from("MUNTIN_SHARED_MODELS")


@pytest.fixture(scope="session")
def exported():
    """The folder that bench/export_models.py filled."""
    return path_from("MUNTIN_EXPORTED_MODELS")


@pytest.fixture(scope="session")
def transformer():
    """Finds a transformer's file. MiniLM is downloaded, and so needs no export."""
    files = {"minilm": "onnx/model.onnx", "minilm_quantized": "onnx/model_quantized.onnx"}

    def find(name):
        if name in files:
            return huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", files[name])
        return path_from("MUNTIN_EXPORTED_MODELS") / f"{name}.onnx"

    return find


@pytest.fixture(scope="session")
def command():
    return path_from("MUNTIN_COMMAND")


@pytest.fixture(scope="session")
def picture(shared):
    """Reads a picture as 1×3×height×width: RGB, 0 to 255."""

    def read(name, size=None):
        with Image.open(shared / "images" / name) as file:
            image = file.convert("RGB").resize(size or file.size, Image.Resampling.BILINEAR)
        return np.asarray(image, np.float32).transpose(2, 0, 1)[None].copy()

    return read


def run_onnx_runtime(path, feeds):
    """ONNX Runtime's outputs by name, but with any final sigmoid taken in float64.

    Its own is right only to about 1e-7 absolute, which is 1e-3 of a detector's output where no
    anchor sees an object.
    """
    model = onnx.load(path)
    names = [output.name for output in model.graph.output]
    operands = {name for node in model.graph.node for name in node.input}
    logits = set()
    for node in model.graph.node:
        if node.op_type == "Sigmoid" and node.output[0] not in operands:
            node.op_type = "Identity"
            logits.add(node.output[0])

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    peer = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return {
        name: 1 / (1 + np.exp(-output.astype(np.float64))) if name in logits else output
        for name, output in zip(names, peer.run(names, feeds), strict=True)
    }


@pytest.fixture(scope="session")
def assert_matches_onnx_runtime():
    """Each output must be within 1e-4 relative L2 error of ONNX Runtime's."""

    def check(path, feeds, outputs):
        theirs = run_onnx_runtime(path, feeds)
        assert list(outputs) == list(theirs)
        for name, expected in theirs.items():
            assert outputs[name].shape == expected.shape, name
            assert np.linalg.norm(outputs[name] - expected) <= 1e-4 * np.linalg.norm(expected), name

    return check
