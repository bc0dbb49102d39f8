"""It needs the package installed, and Ray."""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_ray_classifies_each_picture(tmp_path, tmp_path_factory, monkeypatch):
    # Without this file, Ray asks the clouds' metadata addresses where it runs, reports or not.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    monkeypatch.setenv("HOME", str(home))
    for number in range(70):
        shutil.copy(EXAMPLES / "quickstart/picture.png", tmp_path / f"{number}.png")
    Image.new("L", (28, 28), 255).save(tmp_path / "white.png")
    command = [sys.executable, EXAMPLES / "ray_batch_inference.py", tmp_path]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=300)
    rows = [line.split("\t") for line in printed.stdout.splitlines() if line.count("\t") == 2]
    labels = {Path(path).stem: label for path, label, _ in rows}
    assert labels.pop("white") != "Ankle boot"
    assert labels == {str(number): "Ankle boot" for number in range(70)}
