"""Packed weights on disk: shared when they match, and never misread."""

import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

import muntin
from command import report, write
from engines import assert_within
from graphs import Graph, noise

FEEDS = {"x": noise(1, 64, 12, 12)}


def network(seed=0):
    """With weights that are folded, transformed and packed."""
    graph = Graph()
    x = graph.Conv(graph.input(FEEDS["x"], "x"), noise(64, 64, 3, 3, seed=seed), outputs=["first"])
    x = graph.Conv(graph.Mul(x, noise(1, 64, 1, 1)), noise(256, 64, 1, 1))
    return graph.model(graph.MatMul(graph.Flatten(x, axis=2), noise(100, 300), outputs=["y"]))


def result(source, cache=None, outputs=(), **options):
    model = muntin.Model(source, cache_folder=cache, outputs=outputs)
    return next(iter(muntin.Session(model, **options).run(FEEDS).values()))


def entries(cache):
    """But for the model's digest, which is kept only once its file is a little older."""
    return {file: file.stat().st_ino for file in cache.iterdir() if file.stat().st_size > 1000}


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "net.onnx", network().SerializeToString())


@pytest.fixture
def cache(path, tmp_path):
    """A warm one."""
    result(path, tmp_path / "cache")
    return tmp_path / "cache"


def test_a_second_load_maps_what_the_first_wrote(path, cache):
    before = entries(cache)
    assert len(before) >= 4
    for source in (path, path.read_bytes()):
        session = muntin.Session(
            pickle.loads(pickle.dumps(muntin.Model(source, cache_folder=cache)))
        )
        assert_within(session.run(FEEDS)["y"], result(path))
        assert entries(cache) == before
        assert all(str(file) in Path("/proc/self/maps").read_text() for file in before)


def test_a_file_that_changes_is_noticed_whatever_its_size_and_time(path, cache):
    for seed, pause in enumerate([0, 0, 0.1, 0.1, 0]):
        before = path.stat()
        path.write_bytes(network(seed).SerializeToString())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        time.sleep(pause)
        assert_within(result(path, cache), result(path))


def test_external_data_that_changes_is_noticed(tmp_path):
    for seed in range(2):
        (tmp_path / "weights").unlink(missing_ok=True)
        onnx.save(
            network(seed), tmp_path / "net.onnx", save_as_external_data=True, location="weights"
        )
        assert_within(
            result(tmp_path / "net.onnx", tmp_path / "cache"), result(tmp_path / "net.onnx")
        )


@pytest.mark.parametrize(
    "options",
    [
        {"isa": "portable"},
        {"winograd": False},
        {"precision": "int8"},
        {"reference": True},
        {"outputs": ["first"]},
    ],
    ids=str,
)
def test_other_options_share_a_folder(path, cache, options):
    for _ in range(2):
        assert_within(result(path, cache, **options), result(path, **options))
    assert_within(result(path, cache), result(path))


DAMAGES = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[:-1],
    "longer": lambda data: data + b"0",
    "zeros": lambda data: bytes(len(data)),
    "header": lambda data: data[:40] + b"x" + data[41:],
    "another version": lambda data: data.replace(b"Muntin ", b"Muntin_", 1),
    "one weight": lambda data: data[:2000] + np.float32(1e9).tobytes() + data[2004:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_made_anew(path, cache, damage):
    sizes = {file: file.stat().st_size for file in entries(cache)}
    for file in cache.iterdir():
        file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert_within(result(path, cache), result(path))
    assert {file: file.stat().st_size for file in entries(cache)} == sizes


def test_a_file_under_another_ones_name_is_not_taken(path, cache):
    first, *others = entries(cache)
    for file in others:
        shutil.copy2(first, file)
    assert_within(result(path, cache), result(path))


def test_a_copy_of_the_folder_serves(path, cache, tmp_path):
    copy = shutil.copytree(cache, tmp_path / "copy", copy_function=shutil.copyfile)
    before = entries(copy)
    assert_within(result(path, copy), result(path))
    assert entries(copy) == before


def test_a_folder_that_cannot_be_made_only_costs_time(path):
    assert_within(result(path, path / "cache"), result(path))


def test_processes_fill_a_folder_at_once_though_one_finds_the_disk_full(path, tmp_path):
    script = """if True:
        import resource, sys, numpy, muntin
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
        session = muntin.Session(muntin.Model(sys.argv[1], cache_folder=sys.argv[2]))
        sys.stdout.buffer.write(session.run({"x": numpy.ones((1, 64, 12, 12), "f")})["y"].tobytes())
    """
    command = [sys.executable, "-c", script, path, tmp_path / "cache"]
    processes = [
        subprocess.Popen([*command, limit], stdout=subprocess.PIPE)
        for limit in ("5000", "99999999", "99999999")
    ]
    expected = muntin.Session(path).run({"x": np.ones_like(FEEDS["x"])})["y"].tobytes()
    assert [process.communicate()[0] == expected for process in processes] == [True] * 3
    assert not list((tmp_path / "cache").glob("*.part"))


def test_the_command_shares_it(path, cache, tmp_path):
    report("bench", path, "--runs", "1", "--cache", tmp_path / "other")
    assert {file.name for file in entries(tmp_path / "other")} == {
        file.name for file in entries(cache)
    }
