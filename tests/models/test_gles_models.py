"""Whole networks on the GPU. With MUNTIN_REQUIRE_GLES=1, having no adapter is a failure."""

import itertools
import os

import numpy as np
import pytest
from faces import PORTRAIT

import muntin

pytestmark = pytest.mark.skipif(
    not muntin.gles.adapters() and os.environ.get("MUNTIN_REQUIRE_GLES") != "1",
    reason="there is no OpenGL ES adapter",
)


def assert_runs_wholly_on_the_gpu(path, *images):
    model = muntin.Model(path)
    cpu, gpu = muntin.Session(model), muntin.Session(model, device="gles")
    # A view with gaps would add a step on the CPU, which gathers it for the upload.
    for image in map(np.ascontiguousarray, images):
        outputs = gpu.run({"input": image})
        for name, expected in cpu.run({"input": image}).items():
            assert outputs[name].shape == expected.shape, name
            assert np.linalg.norm(outputs[name] - expected) <= 1e-4 * np.linalg.norm(expected), name

        places = [
            step.kernel if step.kernel in ("Upload", "Download") else step.device
            for step in gpu.plan().steps
        ]
        assert [place for place, _ in itertools.groupby(places)] == ["Upload", "gles", "Download"]
        assert (places.count("Upload"), places.count("Download")) == (1, len(outputs))


def test_ultraface_stays_on_the_gpu(shared, picture):
    image = (picture(PORTRAIT, (320, 240)) - 127) / 128
    assert_runs_wholly_on_the_gpu(shared / "ultraface/version-RFB-320.onnx", image)


def test_yunet_stays_on_the_gpu(shared, picture):
    path = shared / "yunet/face_detection_yunet_2023mar.onnx"
    assert_runs_wholly_on_the_gpu(path, picture(PORTRAIT, (640, 640))[:, ::-1])


def test_dynamic_yunet_stays_on_the_gpu_at_changing_sizes(shared, picture):
    sizes = [(64, 64), (320, 192), (32, 96), (64, 64)]
    images = [picture(PORTRAIT, size)[:, ::-1] for size in sizes]
    assert_runs_wholly_on_the_gpu(shared / "yunet_dynamic/yunet_n_dynamic.onnx", *images)


@pytest.mark.parametrize(
    "name", ["resnet18", "resnet50", "mobilenet_v2", "mobilenet_v3", "squeezenet"]
)
def test_a_classifier_stays_on_the_gpu(exported, picture, name):
    image = picture("chelsea.png", (224, 224)) / 64 - 2
    assert_runs_wholly_on_the_gpu(exported / f"{name}.onnx", image)
