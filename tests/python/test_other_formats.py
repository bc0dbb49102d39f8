"""Files that people give in place of a model."""

import gzip
import io
import pickle
import zipfile

import pytest

import muntin
from graphs import Graph, floats


def archive(member):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as contents:
        contents.writestr(member, pickle.dumps({"weight": [1.0]}, protocol=2))
    return file.getvalue()


@pytest.mark.parametrize(
    ("contents", "named"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
        (b"\n\n\n<!DOCTYPE html>\n<html>", "an HTML page"),
        (b'\xef\xbb\xbf<html lang="en">', "an HTML page"),
        (archive("resnet50/data.pkl"), "a PyTorch checkpoint"),
        (pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2), "a PyTorch checkpoint"),
        (archive("config.json"), "a ZIP archive"),
        (gzip.compress(b"model", mtime=0), "a gzip archive"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"GGUF\x03\0\0\0", "GGUF"),
        (b'\x08\0\0\0\0\0\0\0{"a":{}}', "safetensors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_the_error_says_what_the_file_is(contents, named):
    with pytest.raises(muntin.Error, match=f"not an ONNX or TFLite model: .*{named}") as raised:
        muntin.Model(contents)
    assert raised.value.code == "invalid_model"


def test_a_model_may_hold_another_formats_mark():
    graph = Graph()
    model = graph.model(graph.Relu(graph.input(floats(1), "x"), outputs=["y"]))
    model.producer_name = "<html>/data.pkl"
    assert muntin.Session(model.SerializeToString()).run(graph.feeds)["y"] == 1
