"""If."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto, helper

import muntin
from engines import assert_within, sessions
from graphs import Graph, floats, ints, noise
from layers import conv
from plans import assert_follows, optimise, passes, transposes

YES, NO = np.array(True), np.array(False)


def branch(graph, build):
    """The nodes that `build` adds, as a graph that gives its floats. Weights stay outside."""
    first = len(graph.nodes)
    results = build()
    outputs = [graph.Identity(y) for y in (results if isinstance(results, tuple) else [results])]
    nodes = graph.nodes[first:]
    # Stand-ins keep the names of later nodes apart from these.
    graph.nodes[first:] = [
        helper.make_node("Constant", [], [f"gap_{node.name}"], f"gap_{node.name}", value_int=0)
        for node in nodes
    ]
    infos = [helper.make_tensor_value_info(y, TensorProto.FLOAT, None) for y in outputs]
    return helper.make_graph([node for node in nodes if "gap_" not in node.name], "b", [], infos)


def either(graph, condition, if_true, if_false):
    first, second = branch(graph, if_true), branch(graph, if_false)
    return graph.If(condition, then_branch=first, else_branch=second, outputs=len(first.output))


def test_a_constant_condition_leaves_one_branch():
    graph = Graph()
    x = graph.input(noise(2, 3))
    y = either(graph, NO, lambda: graph.Exp(x), lambda: graph.Tanh(x))
    assert optimise(graph, y) == ["Tanh"]


def test_nested_branches_follow_their_inputs():
    graph = Graph()
    x, outer, inner = graph.input(noise(2, 3), "x"), graph.input(YES, "a"), graph.input(YES, "b")
    shared = graph.Exp(x)
    y, z = either(
        graph,
        outer,
        lambda: (either(graph, inner, lambda: graph.Add(shared, x), lambda: floats(7)), x),
        lambda: (graph.Concat(x, shared, axis=0), graph.Neg(shared)),
    )
    cases = 2 * list(itertools.product([YES, NO], repeat=2))
    runs = [{"x": noise(2, 3, seed=i), "a": a, "b": b} for i, (a, b) in enumerate(cases)]
    assert_follows(graph.build(graph.Relu(y), z, y), runs)


def test_a_condition_from_data_with_a_shape_from_data_in_a_branch():
    graph = Graph()
    x, count = graph.input(noise(1, 2, 4, 4), "x"), graph.input(ints(1), "count")
    features = conv(graph, x, 2, 3)
    y = either(
        graph,
        graph.Greater(graph.ReduceSum(x), floats(0)),
        lambda: graph.Slice(conv(graph, features, 3, 3), ints(0), graph.Abs(count), ints(2)),
        lambda: graph.Sigmoid(features),
    )
    cases = [(1, 2), (-1, 2), (1, 3), (-1, 1), (1, 0), (1, 2)]
    runs = [{"x": noise(1, 2, 4, 4, seed=n) + np.float32(s), "count": ints(n)} for s, n in cases]
    assert_follows(graph.build(graph.Neg(y), features), runs)


def test_a_condition_from_shapes_costs_no_step():
    graph = Graph()
    x = graph.input(noise(3, 1), "x", [3, None])
    is_single = graph.Equal(graph.Gather(graph.Shape(x), ints(1)), ints(1))
    y = either(graph, is_single, lambda: graph.Squeeze(x, ints(1)), lambda: x)
    model = graph.build(graph.Exp(y))
    runs = [{"x": noise(3, size)} for size in (1, 4, 1)]
    assert_follows(model, runs)
    session = muntin.Session(model)
    for feeds in runs:
        session.run(feeds)
        assert [step.operation for step in session.plan().steps] == ["Exp"]


def test_fusion_and_layout_reach_into_a_branch():
    graph = Graph()
    features = conv(graph, graph.input(noise(1, 3, 6, 6)), 3, 8)
    y = either(
        graph,
        graph.input(YES),
        lambda: graph.Relu(conv(graph, features, 8, 8)),
        lambda: graph.Exp(features),
    )
    operations = optimise(graph, conv(graph, y, 8, 9))
    assert passes(operations) == ["Conv"] * 3
    assert transposes(operations) == 2


@pytest.mark.parametrize("shape", [[2, 3], [None, None]], ids=["static", "dynamic"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_branch_that_does_not_fit_fails_only_when_taken(shape, is_first):
    graph = Graph()
    x = graph.input(noise(2, 3), "x", shape)
    builders = [lambda: graph.MatMul(x, noise(5, 2), name="misfit"), lambda: graph.Neg(x)]
    y = either(graph, graph.input(YES, "c"), *builders[:: 1 if is_first else -1])
    for engine, session in sessions(graph.build(y)):
        for _ in range(2):
            actual = session.run(graph.feeds | {"c": np.array(not is_first)})[y]
            assert_within(actual, -graph.feeds["x"], context=engine)
            with pytest.raises(muntin.Error, match='MatMul "misfit"'):
                session.run(graph.feeds | {"c": np.array(is_first)})


def test_a_branch_may_have_weights_and_read_what_the_file_defines_later():
    graph = Graph()
    x = graph.input(floats(1, 2), "x")
    y = either(graph, graph.input(YES, "c"), lambda: graph.Mul("late", "own"), lambda: x)
    graph.Neg(x, outputs=["late"])
    model = graph.model(y)
    (taken,) = (a.g for node in model.graph.node for a in node.attribute if a.name == "then_branch")
    taken.initializer.append(helper.make_tensor("own", TensorProto.FLOAT, [2], [3, 4]))
    assert muntin.Session(model.SerializeToString()).run(graph.feeds)[y].tolist() == [-3, -8]


@pytest.mark.parametrize(
    ("condition", "other", "message"),
    [
        (np.array([True, False]), floats(1), "one boolean"),
        (floats(1), floats(1), "a boolean"),
        (YES, ints(1), "different types"),
        (YES, "nowhere", "nothing defines"),
        (YES, (floats(1), floats(1)), "else_branch has 2"),
    ],
)
def test_a_malformed_node_is_refused(condition, other, message):
    graph = Graph()
    y = either(graph, graph.input(condition), lambda: floats(2), lambda: other)
    with pytest.raises(muntin.Error, match=message):
        muntin.Session(graph.build(y)).run(graph.feeds)
