"""What a user gets from pip. It needs the package installed, and nothing else but pytest."""

import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

import muntin

QUICKSTART = Path(__file__).resolve().parents[2] / "examples/quickstart"


def test_it_is_installed_with_its_types_and_needs_only_numpy():
    assert Path(muntin.__file__).is_relative_to(sys.prefix)
    assert {"py.typed", "_engine.pyi"} <= {file.name for file in metadata.files("muntin")}
    assert [name for name in metadata.requires("muntin") if "extra" not in name] == ["numpy>=1.23"]
    assert metadata.version("muntin") == muntin.__version__


def test_the_package_runs_a_model():
    session = muntin.Session(QUICKSTART / "model.onnx")
    outputs = session.run({"picture": np.ones((1, 1, 28, 28), np.float32)})
    assert np.isclose(outputs["probabilities"].sum(), 1)


def test_the_command_runs_a_model():
    arguments = ["run", "model.onnx", "picture.png", "--labels", "labels.txt", "--json"]
    command = [*os.environ.get("MUNTIN_EMULATOR", "").split(), Path(sys.prefix, "bin/muntin")]
    printed = subprocess.check_output([*command, *arguments], cwd=QUICKSTART)
    assert json.loads(printed)["outputs"][0]["top"][0][0]["label"] == "Ankle boot"
