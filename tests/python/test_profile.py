"""A profile names each node and counts its work. How long that takes is for benchmarks."""

import json

import numpy as np
import pytest

import muntin
from command import call, report, write
from engines import OPTIMISING_ENGINES
from graphs import Graph, noise


def network():
    graph = Graph()
    hidden = graph.Relu(graph.MatMul(graph.input(noise(24, 32), "x"), noise(32, 64), name="a/b:0"))
    return graph.build(graph.Softmax(hidden, name="last")), graph.feeds


@pytest.mark.parametrize("engine", OPTIMISING_ENGINES)
def test_it_lists_the_fused_nodes_with_their_work(engine):
    model, feeds = network()
    session = muntin.Session(model, **OPTIMISING_ENGINES[engine])
    before = session.run(feeds)
    nodes = session.profile(feeds, runs=2).nodes
    product, softmax = (node for node in nodes if node.operation not in ("Upload", "Download"))
    assert (product.name, product.operation) == ("a/b:0", "MatMul+Relu")
    assert product.flops >= 2 * 24 * 32 * 64
    assert product.bytes >= 4 * (24 * 32 + 32 * 64 + 24 * 64)
    assert (softmax.name, softmax.flops, softmax.bytes) == ("last", 0, 2 * 4 * 24 * 64)
    assert all(node.seconds > 0 and 0 < node.roofline_share < np.inf for node in nodes)
    np.testing.assert_equal(session.run(feeds), before)


def test_an_embedding_counts_only_the_rows_that_it_reads():
    graph = Graph()
    model = graph.build(graph.Gather(noise(1000, 16), graph.input(np.arange(3))))
    (lookup,) = muntin.Session(model).profile(graph.feeds, runs=1).nodes
    assert lookup.bytes == 2 * 4 * 3 * 16


def test_it_needs_a_run():
    model, feeds = network()
    with pytest.raises(muntin.Error, match="at least one run"):
        muntin.Session(model).profile(feeds, runs=0)


def assert_is_a_trace(path):
    first, second = json.loads(path.read_text())["traceEvents"]
    assert (first["name"], first["ph"], first["args"]["name"]) == ("MatMul+Relu", "X", "a/b:0")
    assert second["ts"] == pytest.approx(first["ts"] + first["dur"])


def test_it_prints_a_table_and_writes_a_trace(tmp_path):
    model, feeds = network()
    profile = muntin.Session(model).profile(feeds, runs=1)
    slowest = max(profile.nodes, key=lambda node: node.seconds)
    sums, table = str(profile).split("kernel and node\n")
    assert "ms in all" in sums
    assert table.splitlines()[0].endswith(slowest.name)
    profile.write_trace(tmp_path / "trace.json")
    assert_is_a_trace(tmp_path / "trace.json")


def test_the_command_lists_the_slowest_first_and_writes_a_trace(tmp_path):
    model = write(tmp_path / "net.onnx", network()[0])
    nodes = report("profile", model, "--runs", 2, "--trace", tmp_path / "trace.json")["nodes"]
    assert {node["name"] for node in nodes} == {"a/b:0", "last"}
    assert nodes[0]["seconds"] >= nodes[1]["seconds"]
    assert_is_a_trace(tmp_path / "trace.json")
    assert "MatMul+Relu  GemmKernel" in call("profile", model).stdout


def test_a_reference_that_matters_is_named(tmp_path):
    graph = Graph()
    x = graph.input(noise(300, 300, dtype=np.float64), "x")
    model = write(tmp_path / "net.onnx", graph.build(graph.Neg(graph.Tanh(x, name="squash"))))
    warning = 'Slow: Tanh "squash" has no fast kernel for this case'
    assert warning in str(muntin.Session(model).profile(graph.feeds, runs=1))
    for command in ("inspect", "bench", "profile"):
        assert warning in call(command, model).stdout
    assert [node["name"] for node in report("inspect", model)["slow_nodes"]] == ["squash"]


def test_fast_kernels_get_no_warning(tmp_path):
    model = write(tmp_path / "net.onnx", network()[0])
    assert report("inspect", model)["slow_nodes"] == []
