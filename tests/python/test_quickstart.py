"""The bundled example."""

import numpy as np
import onnx.reference
from numpy.testing import assert_allclose
from PIL import Image

import muntin
from command import ROOT, call, report

FOLDER = ROOT / "examples/quickstart"
ARGUMENTS = ["run", "model.onnx", "picture.png", "--labels", "labels.txt"]


def test_the_model_is_under_200_kb():
    assert (FOLDER / "model.onnx").stat().st_size < 200_000


def test_the_command_prints_what_the_readme_shows():
    printed = call(*ARGUMENTS, cwd=FOLDER).stdout
    assert "Ankle boot" in printed.splitlines()[3]
    assert printed in (FOLDER / "README.md").read_text(encoding="utf-8")


def test_the_command_and_the_package_agree_with_onnxs_reference():
    with Image.open(FOLDER / "picture.png") as picture:
        pixels = np.asarray(picture.convert("F").resize((28, 28), Image.Resampling.BILINEAR))
    feeds = {"picture": (pixels[None, None] / 255 - 0.449) / 0.226}
    (expected,) = onnx.reference.ReferenceEvaluator(str(FOLDER / "model.onnx")).run(None, feeds)

    outputs = muntin.Session(FOLDER / "model.onnx").run(feeds)
    assert_allclose(outputs["probabilities"], expected, rtol=1e-4)
    (ranking,) = report(*ARGUMENTS, cwd=FOLDER)["outputs"][0]["top"]
    classes = np.argsort(-expected[0])[:5]
    assert [entry["index"] for entry in ranking] == list(classes)
    assert_allclose([entry["score"] for entry in ranking], expected[0, classes], rtol=1e-4)
