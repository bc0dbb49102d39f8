"""The command's calls, inputs and reports."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from command import call, failure, identity_model, report, write
from graphs import Graph, floats, noise


@pytest.fixture
def difference(tmp_path):
    """A model of a − b, run in a folder with the files five.npy and two.npy."""
    graph = Graph()
    graph.Sub(graph.input(floats(0), "a"), graph.input(floats(0), "b"), outputs=["y"])
    write(tmp_path / "five.npy", floats(5))
    write(tmp_path / "two.npy", floats(2))
    return write(tmp_path / "difference.onnx", graph.build("y"))


@pytest.fixture
def convolution(tmp_path):
    """A model whose batch and image size are dynamic."""
    graph = Graph()
    x = graph.input(noise(1, 3, 8, 8), "x", ["batch", 3, "height", "width"])
    graph.Relu(graph.Conv(x, noise(4, 3, 3, 3), name="stem"), outputs=["y"])
    return write(tmp_path / "convolution.onnx", graph.build("y"))


def test_version_is_the_one_that_info_gives():
    version = report("info")["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert call("--version").stdout == f"muntin {version}\n"


@pytest.mark.parametrize("command", ["run", "bench", "inspect", "info"])
def test_every_command_has_help(command):
    assert command in call("--help").stdout
    assert "--json" in call(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "Usage"),
        ("walk", "walk"),
        ("run", "MODEL"),
        ("run m --colour", "--colour"),
        ("run m --threads", "--threads"),
        ("run m --threads two", "two"),
        ("run m --threads -1", "-1"),
        ("run m --device abacus", "cpu"),
        ("run m --isa abacus", "portable"),
        ("run m --shape x=1x", "x=1x"),
        ("run m --shape x=1,3", "x=1,3"),
        ("run m --shape x=1x-3", "x=1x-3"),
        ("run m --shape 1x1x1x1x1x1x1x1x1", "--shape"),
        ("run m --std 0", "--std"),
        ("run m --mean nan", "--mean"),
        ("run m --f16", "--f16 requires --device gles"),
        ("run m --device cpu --tune", "--tune requires --device gles"),
        ("inspect m --adapter 0", "--adapter requires --device gles"),
        ("run m --device gles --adapter -1", "-1"),
        ("bench m --runs 0", "--runs"),
        ("bench m --runs 1 --seconds 1", "--seconds"),
    ],
)
def test_a_wrong_call_exits_with_2_and_names_the_cause(arguments, named):
    assert named in failure(*arguments.split(), status=2)


@pytest.mark.parametrize("command", ["run", "bench", "inspect"])
def test_a_missing_or_corrupt_model_exits_with_1(tmp_path, command):
    assert "absent.onnx" in failure(command, tmp_path / "absent.onnx")
    assert "page.onnx" in failure(command, write(tmp_path / "page.onnx", b"<html></html>"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("five.npy two.npy", 3),
        ("b=five.npy a=two.npy", -3),
        ("five.npy a=two.npy", -3),
    ],
)
def test_files_go_to_inputs_by_name_and_then_in_order(difference, files, expected):
    result = report("run", difference, *files.split(), cwd=difference.parent)
    assert result["outputs"][0]["first"] == [expected]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("five.npy", 'input "b" needs a file'),
        ("five.npy two.npy two.npy", "no input is left for two.npy"),
        ("a=five.npy a=two.npy", 'input "a" is given twice'),
        ("a=five.npy c=two.npy", 'no input "c"; its inputs are "a", "b"'),
        ("five.npy six.npy", "cannot read six.npy: No such file"),
        ("five.npy .", ". holds no JPEG, PNG or BMP picture"),
        ("five.npy difference.onnx", "difference.onnx: this is neither a .npy file nor"),
        ("five.npy two.npy --shape 1", "--shape needs a name"),
        ("five.npy two.npy --shape a=2", 'input "a" has the shape 1, not 2'),
        ("five.npy two.npy --mean 1", "are for pictures"),
    ],
)
def test_files_and_flags_that_do_not_match_the_inputs_are_errors(difference, files, message):
    assert message in failure("run", difference, *files.split(), cwd=difference.parent)


@pytest.mark.parametrize("argument", ["lr=0.1 café.npy", "x=lr=0.1 café.npy"])
def test_a_path_may_hold_spaces_accents_and_equals_signs(tmp_path, argument):
    write(tmp_path / "lr=0.1 café.npy", floats(7))
    result = report("run", identity_model(tmp_path, [1]), argument, cwd=tmp_path)
    assert result["inputs"][0]["file"] == "lr=0.1 café.npy"
    assert result["outputs"][0]["first"] == [7]


def test_run_summarises_each_output(tmp_path):
    values = write(tmp_path / "x.npy", floats(1, 2, 3, 4, 5, 6, 7, np.inf, np.nan))
    model = identity_model(tmp_path, [9])
    assert call("run", model, values).stdout.splitlines()[1:] == [
        "Output y: F32 9",
        "  1, 2, 3, 4, 5, 6, 7, inf, ...",
        "  min 1, mean 4, max 7; 2 not finite",
    ]
    assert report("run", model, values)["outputs"] == [
        {
            "name": "y",
            "type": "F32",
            "shape": [9],
            "min": 1,
            "mean": 4,
            "max": 7,
            "not_finite": 2,
            "first": [1, 2, 3, 4, 5, 6, 7, None],
        }
    ]


def test_a_result_that_cannot_be_printed_is_an_error():
    with Path("/dev/full").open("w") as full:
        assert "No space left" in failure("info", stdout=full)


def test_bench_times_the_runs_asked_for_as_asked(convolution):
    flags = ["--shape", "x=2x3x9x7", "--runs", 5, "--threads", 2, "--isa", "portable"]
    result = report("bench", convolution, *flags, "--device", "cpu")
    assert (result["runs"], result["threads"], result["isa"]) == (5, 2, "portable")
    assert result["inputs"] == [{"name": "x", "type": "F32", "shape": [2, 3, 9, 7]}]
    assert 0 < result["min_ms"] <= result["median_ms"] <= result["p90_ms"] <= result["max_ms"]
    assert "of 5 runs" in call("bench", convolution, *flags).stdout


def test_bench_fills_the_time_asked_for(difference):
    result = report("bench", difference, "--seconds", 0.02)
    assert result["runs"] * result["max_ms"] >= 20


def test_bench_takes_a_batch_of_one_but_guesses_no_other_size(tmp_path, convolution):
    batched = identity_model(tmp_path, [None, 4])
    assert report("bench", batched, "--runs", 1)["inputs"][0]["shape"] == [1, 4]
    assert "--shape height=N --shape width=N" in failure("bench", convolution)


def test_bench_takes_files_too(tmp_path, convolution):
    values = write(tmp_path / "x.npy", noise(1, 3, 5, 6))
    assert report("bench", convolution, values, "--runs", 1)["inputs"][0]["shape"] == [1, 3, 5, 6]


def test_inspect_describes_the_file(convolution):
    result = report("inspect", convolution)
    assert result["inputs"] == [{"name": "x", "type": "F32", "shape": [None, 3, None, None]}]
    assert result["operators"] == {"Conv": 1, "Relu": 1}
    assert result["weight_bytes"] == 4 * 3 * 3 * 3 * 4
    assert "  x  F32  ?x3x?x?" in call("inspect", convolution).stdout.splitlines()


def test_inspect_gives_the_outputs_and_the_plan_for_a_shape(convolution):
    arguments = ["inspect", convolution, "--shape", "1x3x9x7", "--plan"]
    result = report(*arguments)
    assert result["outputs"][0]["shape"] == [1, 4, 7, 5]
    assert "Conv+Relu" in [step["operation"] for step in result["plan"]["steps"]]
    assert "Conv+Relu" in call(*arguments).stdout


def test_info_shows_the_defaults_that_the_environment_sets():
    environment = os.environ | {"MUNTIN_ISA": "portable", "MUNTIN_THREADS": "3"}
    result = report("info", env=environment)
    assert (result["default_isa"], result["default_threads"]) == ("portable", 3)
    assert ", ".join(result["isas"]) in call("info").stdout


def test_bench_shares_named_sizes_between_inputs(tmp_path):
    graph = Graph()
    a, b = (graph.input(noise(1, 4), name, ["batch", 4]) for name in "ab")
    model = write(tmp_path / "joined.onnx", graph.build(graph.Concat(a, b, axis=1)))
    rows = write(tmp_path / "rows.npy", noise(3, 4))
    for given in ([f"a={rows}"], ["--shape", "a=3x4"]):
        inputs = report("bench", model, *given, "--runs", "1")["inputs"]
        assert [each["shape"] for each in inputs] == [[3, 4], [3, 4]]
    assert "its open sizes batch" in failure("bench", model, "--shape", "bacth=3")
