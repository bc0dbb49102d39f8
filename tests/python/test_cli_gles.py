"""The command on the GPU."""

import dataclasses
import json
import os

import numpy as np
import pytest

import muntin
from command import call, failure, identity_model, report, write
from engines import assert_same_network
from gpu import WITHOUT_DRIVER, needs_gpu, reference
from graphs import Graph, ints, noise

X = noise(5, 8)


@pytest.fixture
def model(tmp_path):
    """Two products, with a node between them that only the CPU has."""
    graph = Graph()
    y = graph.MatMul(graph.input(X, "x"), noise(8, 8), name="first")
    y = graph.Gather(y, ints(4, 0, 2), name="between")
    graph.MatMul(y, noise(8, 4), name="second", outputs=["y"])
    return write(tmp_path / "model.onnx", graph.build("y"))


def output_of(model, *flags, **options):
    call("run", model, write(model.parent / "x.npy", X), "--out", model.parent, *flags, **options)
    return np.load(model.parent / "y.npy")


@needs_gpu
def test_run_gives_what_the_package_gives(model):
    for flags in ([], ["--f16"]):
        session = muntin.Session(model, device="gles", f16_storage=bool(flags))
        actual = output_of(model, "--device", "gles", *flags)
        assert actual.tobytes() == session.run({"x": X})["y"].tobytes()


@needs_gpu
def test_the_tuner_keeps_its_choices_in_the_cache_folder(model, tmp_path):
    actual = output_of(model, "--device", "gles", "--tune", "--cache", tmp_path / "cache")
    assert_same_network(actual, reference(model, {"x": X}))
    assert any(b"tiling of" in path.read_bytes() for path in (tmp_path / "cache").iterdir())


@needs_gpu
def test_a_flag_for_the_context_overrides_the_environment(model):
    arguments = ["inspect", model, "--device", "gles"]
    assert "no OpenGL ES adapter 99" in failure(*arguments, "--adapter", 99)
    environment = os.environ | {"MUNTIN_GLES_ADAPTER": "98"}
    assert "no OpenGL ES adapter 98" in failure(*arguments, env=environment)
    call(*arguments, "--adapter", 0, env=environment)


@needs_gpu
def test_bench_names_the_renderer(model):
    renderer = muntin.gles.adapters()[0].renderer
    arguments = ["bench", model, "--device", "gles", "--adapter", 0, "--runs", 2]
    result = report(*arguments)
    assert (result["device"], result["renderer"]) == ("gles", renderer)
    assert renderer in call(*arguments).stdout
    assert report("bench", model, "--runs", 1)["renderer"] is None


@needs_gpu
def test_inspect_shows_where_each_node_runs(model):
    plan = report("inspect", model, "--device", "gles")["plan"]
    assert (plan["partitions"], plan["uploads"], plan["downloads"]) == (3, 2, 2)
    work = [step for step in plan["steps"] if step["kernel"] not in ("Upload", "Download")]
    places = {("first", "gles"), ("between", "cpu"), ("second", "gles")}
    assert {(step["node"], step["device"]) for step in work} == places

    lines = call("inspect", model, "--device", "gles").stdout.splitlines()
    assert places <= {(line.split()[-1], line.split()[0]) for line in lines}
    assert lines[-1] == "Partitions 3, uploads 2, downloads 2"


@needs_gpu
def test_inspect_asks_for_the_shapes_that_a_plan_needs(tmp_path):
    arguments = ["inspect", identity_model(tmp_path, [2, None]), "--device", "gles"]
    assert "--shape" in call(*arguments).stdout
    assert "plan" not in report(*arguments)
    assert "plan" in report(*arguments, "--shape", "2x3")


@needs_gpu
def test_info_lists_each_adapter_with_its_limits():
    adapters = muntin.gles.adapters()
    result = report("info")
    assert (result["devices"], result["gles_error"]) == (["cpu", "gles"], None)
    assert result["adapters"] == json.loads(json.dumps(list(map(dataclasses.asdict, adapters))))
    printed = call("info").stdout
    assert all(adapter.renderer in printed for adapter in adapters)
    assert "x".join(map(str, adapters[0].limits.work_group_size)) in printed


def test_with_no_driver_the_gpu_is_refused_and_the_cpu_works(model):
    result = report("info", env=WITHOUT_DRIVER)
    assert (result["devices"], result["adapters"]) == (["cpu"], [])
    cause = result["gles_error"]
    assert cause.startswith("there is no OpenGL ES 3.1 adapter: ")
    assert cause in call("info", env=WITHOUT_DRIVER).stdout
    assert_same_network(output_of(model, env=WITHOUT_DRIVER), reference(model, {"x": X}))
    for arguments in (["run", model, model.parent / "x.npy"], ["bench", model], ["inspect", model]):
        assert cause in failure(*arguments, "--device", "gles", env=WITHOUT_DRIVER)
