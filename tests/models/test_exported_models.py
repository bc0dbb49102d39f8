"""The networks that bench/export_models.py writes, from MUNTIN_EXPORTED_MODELS.

The tests on real pictures also need MUNTIN_SHARED_MODELS, and the command's MUNTIN_COMMAND.
"""

import re
import subprocess

import numpy as np
import pytest
from PIL import Image

import muntin

TRAINED = ["resnet18", "resnet50"]
UNTRAINED = [
    *("mobilenet_v2", "mobilenet_v3", "efficientnet_b0"),
    *("squeezenet", "shufflenet", "inception", "googlenet"),
]
CLASSES = {"chelsea.png": "Egyptian cat", "coffee.png": "espresso"}

IMAGENET_MEAN = np.float32([0.485, 0.456, 0.406]).reshape(3, 1, 1)
IMAGENET_STD = np.float32([0.229, 0.224, 0.225]).reshape(3, 1, 1)


def patches(side, seed):
    """Squares of random colours. Finer noise would look the same to a network for any seed."""
    colours = np.random.default_rng(seed).standard_normal((1, 3, 8, 8), np.float32)
    cells = np.arange(side) * 8 // side
    return {"input": colours[:, :, cells[:, None], cells].copy()}


@pytest.mark.parametrize("isa", muntin.isas())
@pytest.mark.parametrize("name", TRAINED + UNTRAINED)
def test_a_network_matches_onnx_runtime(exported, assert_matches_onnx_runtime, name, isa):
    path = exported / f"{name}.onnx"
    model = muntin.Model(path)
    feeds, other_feeds = (patches(model.inputs[0].shape[-1], seed) for seed in (1, 2))
    session = muntin.Session(model, isa=isa, threads=1)
    other = session.run(other_feeds)["logits"]
    outputs = session.run(feeds)
    assert_matches_onnx_runtime(path, feeds, outputs)

    # That match would prove little of a network that ignores its input.
    logits = outputs["logits"]
    assert np.linalg.norm(logits - other) > 1e-2 * np.linalg.norm(logits)

    threaded = muntin.Session(model, isa=isa, threads=3).run(feeds)["logits"]
    assert threaded.tobytes() == logits.tobytes()


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_network_names_the_class(exported, picture, name):
    labels = (exported / "imagenet.txt").read_text(encoding="utf-8").splitlines()
    session = muntin.Session(exported / f"{name}.onnx")
    for file, label in CLASSES.items():
        image = (picture(file, (224, 224)) / 255 - IMAGENET_MEAN) / IMAGENET_STD
        assert labels[session.run({"input": image})["logits"].argmax()] == label


@pytest.mark.parametrize(("file", "label"), CLASSES.items())
def test_the_command_names_the_class_of_a_photo(exported, shared, command, tmp_path, file, label):
    photo, labels = tmp_path / "photo.jpg", exported / "imagenet.txt"
    with Image.open(shared / "images" / file) as image:
        image.convert("RGB").save(photo, quality=90)
    arguments = [command, "run", exported / "resnet50.onnx", photo, "--labels", labels]
    printed = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    ranking = re.findall(r"^ +-?[\d.]+ +(.+) \(\d+\)$", printed, re.MULTILINE)
    assert ranking[:1] == [label], printed


def test_mask_rcnn_matches_onnx_runtime(exported, assert_matches_onnx_runtime):
    path = exported / "mask_rcnn.onnx"
    session = muntin.Session(path)
    for shape in [(200, 260), (180, 150)]:
        feeds = {"image": np.random.default_rng(0).random((1, 3, *shape), np.float32)}
        outputs = session.run(feeds)
        assert all(output.size for output in outputs.values())
        assert_matches_onnx_runtime(path, feeds, outputs)


def test_an_embedding_bag_matches_onnx_runtime(exported, assert_matches_onnx_runtime):
    path = exported / "embedding_bag.onnx"
    session = muntin.Session(path)
    for offsets in ([0], [0, 1, 7, 30]):
        feeds = {"ids": np.arange(40) * 23, "offsets": np.array(offsets)}
        assert_matches_onnx_runtime(path, feeds, session.run(feeds))
