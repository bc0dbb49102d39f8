"""The limit that a caller sets. Each large case runs where it could not have the memory."""

import resource

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import muntin
from command import failure, report, write
from graphs import Graph, floats, ints, noise

MEGABYTE = 1 << 20


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (512 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def many_constants(graph, x):
    parts = [graph.ConstantOfShape(ints(MEGABYTE), value=floats(n)) for n in range(1000)]
    return graph.Sum(x, *parts)


def many_intermediates(graph, x):
    wide = graph.Expand(x, ints(MEGABYTE))
    return graph.ReduceSum(graph.Concat(*(graph.Exp(wide) for _ in range(1000)), axis=0))


GREEDY = {
    "constant": lambda graph, x: graph.Add(x, graph.ConstantOfShape(ints(1 << 30))),
    "many constants": many_constants,
    "range": lambda graph, x: graph.Range(*ints(0, 1 << 40, 1)),
    "view": lambda graph, x: graph.ReduceSum(graph.Expand(x, ints(1 << 45))),
    "empty": lambda graph, x: graph.Softmax(graph.Expand(x, ints(1 << 50, 0))),
    "resize": lambda graph, x: graph.Resize(x, None, None, ints(1 << 33), mode="linear"),
    "many intermediates": many_intermediates,
}


@pytest.mark.parametrize("kind", GREEDY)
def test_a_small_file_that_wants_much_is_refused_within_the_limit(kind, tmp_path):
    graph = Graph()
    y = GREEDY[kind](graph, graph.input(floats(1), "x"))
    model = write(tmp_path / "greedy.onnx", graph.build(y))
    flags = "--memory-limit", "64M", "--threads", 1
    message = failure("bench", model, *flags, preexec_fn=capped)
    assert f"the memory limit of {64 * MEGABYTE} bytes" in message


def test_a_run_past_the_limit_fails_and_a_smaller_one_then_works():
    graph = Graph()
    x = graph.input(noise(1, 1), "x", ["rows", 1])
    model = graph.build(graph.ReduceMax(graph.MatMul(x, graph.Transpose(x)), outputs=["y"]))
    session = muntin.Session(muntin.Model(model, memory_limit=MEGABYTE))
    with pytest.raises(muntin.Error, match=r"MatMul .*1000x1000 is too large") as raised:
        session.run({"x": noise(1000, 1)})
    assert raised.value.code == "out_of_memory"
    assert_array_equal(session.run({"x": np.float32([[1], [-3]])})["y"], [[9]])


def test_without_a_limit_the_machines_memory_is_one():
    graph = Graph()
    with pytest.raises(muntin.Error, match="too large for the memory limit"):
        muntin.Model(graph.build(graph.ConstantOfShape(ints(1 << 50))))


def test_a_limit_is_a_positive_size(tmp_path):
    graph = Graph()
    model = write(tmp_path / "net.onnx", graph.build(graph.Relu(graph.input(floats(1), "x"))))
    assert report("bench", model, "--runs", 1, "--memory-limit", "4096")["runs"] == 1
    assert "--memory-limit" in failure("bench", model, "--memory-limit", "lots", status=2)
    with pytest.raises(muntin.Error, match="above 0, not -1"):
        muntin.Model(model, memory_limit=-1)


def test_large_tables_are_read_where_they_lie(tmp_path):
    table = noise(8192, 256)
    graph = Graph()
    rows = graph.input(ints(5, -1))
    y = graph.Sub(graph.Gather(table, rows), graph.Gather(-table, rows))
    model = muntin.Model(write(tmp_path / "table.onnx", graph.build(y)), memory_limit=table.nbytes)
    assert_array_equal(muntin.Session(model).run(graph.feeds)[y], 2 * table[[5, -1]])
