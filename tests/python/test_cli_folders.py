"""`muntin run` on a folder of pictures."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from command import COMMAND, call, failure, identity_model, write
from graphs import Graph

NAMES = ["a.png", "b é.PNG", "cats/a.bmp"]


@pytest.fixture
def folder(tmp_path):
    """Picture number n is all 10 × n."""
    for number, name in enumerate([*NAMES, ".hidden/c.png", "._a.png"]):
        path = tmp_path / "pictures" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), 10 * number).save(path)
    write(tmp_path / "pictures/notes.txt", b"not a picture")
    return tmp_path / "pictures"


@pytest.fixture
def model(tmp_path):
    return identity_model(tmp_path, (1, 1, 2, 2), np.uint8)


def lines_of(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_each_picture_gets_a_line_and_a_folder_of_outputs(model, folder, tmp_path):
    process = call("run", model, folder, "--out", tmp_path / "out")
    assert not process.stderr
    found = [(line["file"], line["outputs"][0]["max"]) for line in lines_of(process)]
    assert found == [(str(folder / name), 10 * number) for number, name in enumerate(NAMES)]
    assert_array_equal(np.load(tmp_path / "out/cats/a.bmp/y.npy"), np.full((1, 1, 2, 2), 20))


def test_a_bad_picture_is_reported_and_the_rest_go_on(model, folder):
    write(folder / "b.jpg", b"\xff\xd8 cut")
    (folder / "b.png").symlink_to("b.png")
    process = call("run", model, folder, status=1)
    errors = [line.get("error", "") for line in lines_of(process)]
    assert [bool(error) for error in errors] == [False, False, True, True, False]
    assert "cannot be decoded" in errors[2]
    assert errors[2] in process.stderr
    assert "2 of 5 pictures failed" in process.stderr


def test_the_other_inputs_are_the_same_for_every_picture(folder, tmp_path):
    graph = Graph()
    offset = graph.input(np.uint8([1]), "offset")
    file = graph.build(graph.Add(offset, graph.input(np.zeros((1, 1, 2, 2), np.uint8), "x")))
    model = write(tmp_path / "add.onnx", file)
    process = call("run", model, f"x={folder}", write(tmp_path / "one.npy", np.uint8([1])))
    assert [line["outputs"][0]["max"] for line in lines_of(process)] == [1, 11, 21]
    assert "only one input can take a folder" in failure("run", model, folder, folder)


def test_a_folder_without_pictures_is_an_error(model, tmp_path):
    assert "holds no JPEG, PNG or BMP picture" in failure("run", model, tmp_path)


def test_a_terminal_gets_a_progress_bar_which_is_gone_at_the_end(model, folder):
    ours, theirs = pty.openpty()
    process = subprocess.run([COMMAND, "run", model, folder], stdout=subprocess.PIPE, stderr=theirs)
    os.write(theirs, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(ours, 4096)
    assert len(lines_of(process)) == 3
    assert b"[" + b"#" * 20 + b" " * 10 + b"] 2/3" in shown
    assert shown.endswith(b"\r\x1b[K$")
