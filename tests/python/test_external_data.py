import os
import zlib

import onnx
import pytest

import muntin
from engines import assert_gives
from graphs import Graph, floats

X, W = floats(1, -2, 3), floats(10, 20, 30)


def model_with_weights_in(location, **entries):
    """The bytes of y = x + w."""
    graph = Graph()
    model = graph.model(graph.Add(graph.input(X, "x"), W))
    (tensor,) = model.graph.initializer
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return model.SerializeToString()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The model's folder, which is not the working directory."""
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path / "model"


def save(folder, model):
    (folder / "model.onnx").write_bytes(model)
    return folder / "model.onnx"


@pytest.mark.parametrize("offset", [0, 3, 4, 4096, 5001])
def test_weights_are_read_at_their_offset_beside_the_model(folder, offset):
    (folder / "weights.bin").write_bytes(b"\xff" * offset + W.tobytes() + b"\xff" * 5)
    (folder.parent / "weights.bin").write_bytes(bytes(6000))
    path = save(folder, model_with_weights_in("weights.bin", offset=offset, length=W.nbytes))
    assert_gives(path, {"x": X}, X + W)
    assert_gives(path.relative_to(folder.parent), {"x": X}, X + W)


def test_a_subfolder_is_allowed_and_the_offset_and_length_are_optional(folder, monkeypatch):
    (folder / "data").mkdir()
    (folder / "data" / "w").write_bytes(W.tobytes())
    save(folder, model_with_weights_in("data/w"))
    monkeypatch.chdir(folder)
    assert_gives("model.onnx", {"x": X}, X + W)


def test_a_length_of_0_is_one_that_is_left_out(folder):
    (folder / "weights.bin").write_bytes(W.tobytes())
    assert_gives(save(folder, model_with_weights_in("weights.bin", length=0)), {"x": X}, X + W)


def link_into(store, link, contents):
    """Stores a file, and links to it as a download cache does."""
    store.mkdir(parents=True, exist_ok=True)
    blob = store / f"{zlib.crc32(contents):08x}"
    blob.write_bytes(contents)
    link.symlink_to(os.path.relpath(blob, link.parent))
    return link


@pytest.mark.parametrize("data_store", ["blobs/aa", "blobs/bb", "shared/blobs/cc"])
def test_a_model_and_its_data_may_be_links_into_a_download_caches_stores(folder, data_store):
    link_into(folder.parent / data_store, folder / "model.onnx_data", W.tobytes())
    model = model_with_weights_in("model.onnx_data")
    path = link_into(folder.parent / "blobs/aa", folder / "model.onnx", model)
    assert_gives(path, {"x": X}, X + W)


def test_a_link_out_of_the_folder_is_refused_beside_a_model_that_is_no_link(folder):
    link_into(folder.parent / "blobs", folder / "weights.bin", W.tobytes())
    with pytest.raises(muntin.Error, match="outside the model's folder"):
        muntin.Model(save(folder, model_with_weights_in("weights.bin")))


def test_a_model_in_memory_needs_to_be_told_the_folder(folder):
    (folder.parent / "weights.bin").write_bytes(W.tobytes())
    model = model_with_weights_in("weights.bin")
    with pytest.raises(muntin.Error, match=r"weights\.bin"):
        muntin.Model(model)
    (y,) = muntin.Session(muntin.Model(model, data_folder=folder.parent)).run({"x": X}).values()
    assert y.tolist() == (X + W).tolist()


def test_a_missing_file_is_named(folder):
    with pytest.raises(muntin.Error, match=r"weights\.bin"):
        muntin.Model(save(folder, model_with_weights_in("weights.bin")))


@pytest.mark.parametrize(
    ("size", "entries"),
    [
        (0, {}),
        (11, {}),
        (11, {"length": 12}),
        (12, {"offset": 4, "length": 12}),
        (12, {"offset": 99}),
        (12, {"offset": 2**64 - 4, "length": 12}),
    ],
    ids=str,
)
def test_a_file_that_is_too_short_is_named(folder, size, entries):
    (folder / "weights.bin").write_bytes(bytes(size))
    with pytest.raises(muntin.Error, match=r"weights\.bin"):
        muntin.Model(save(folder, model_with_weights_in("weights.bin", **entries)))


@pytest.mark.parametrize("entries", [{"offset": -4}, {"offset": "four"}, {"length": 8}], ids=str)
def test_a_senseless_offset_or_length_is_refused(folder, entries):
    (folder / "weights.bin").write_bytes(bytes(64))
    with pytest.raises(muntin.Error):
        muntin.Model(save(folder, model_with_weights_in("weights.bin", **entries)))


def test_a_name_with_a_null_character_is_refused(folder):
    (folder / "weights.bin").write_bytes(W.tobytes())
    with pytest.raises(muntin.Error, match="null character"):
        muntin.Model(save(folder, model_with_weights_in("weights.bin\0.txt")))


@pytest.mark.parametrize(
    "location",
    ["../outside.bin", "data/../../outside.bin", "{parent}/outside.bin", "../model2/outside.bin"],
)
def test_a_file_outside_the_models_folder_is_refused(folder, location):
    (folder / "data").mkdir()
    (folder.parent / "model2").mkdir()
    for parent in (folder.parent, folder.parent / "model2"):
        (parent / "outside.bin").write_bytes(W.tobytes())
    model = model_with_weights_in(location.format(parent=folder.parent))
    with pytest.raises(muntin.Error, match=r"outside\.bin"):
        muntin.Model(save(folder, model))
    with pytest.raises(muntin.Error, match=r"outside\.bin"):
        muntin.Model(link_into(folder.parent / "blobs", folder / "link.onnx", model))
