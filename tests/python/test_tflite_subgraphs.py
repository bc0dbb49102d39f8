"""TFLite's variables, branches, loops and signatures."""

import pickle

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import muntin
from engines import ROUNDING, assert_gives
from graphs import floats, noise
from random_tflite import i32
from tflite_graphs import Output, TfliteGraph, check, options

VECTOR = Output(shape=(3,))


def handle(graph):
    return graph.add("VAR_HANDLE", [], Output(object), options("VarHandle", sharedName="total"))


def with_a_variable():
    """Returns the graph and the variable, which starts as [1, 2, 3]."""
    graph = TfliteGraph()
    start = TfliteGraph(graph)
    start.add("ASSIGN_VARIABLE", [handle(start), floats(1, 2, 3)], [])
    graph.add("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=start.giving()))
    return graph, handle(graph)


def add_to(graph, variable, x):
    total = graph.add("ADD", [graph.add("READ_VARIABLE", [variable], VECTOR), x], VECTOR)
    graph.add("ASSIGN_VARIABLE", [variable, total], [])
    return total


def named_like(graph, *runs):
    return [dict(zip(graph.feeds, map(np.asarray, run), strict=True)) for run in runs]


def test_a_variable_lasts_from_run_to_run_and_belongs_to_its_session():
    graph, variable = with_a_variable()
    total = add_to(graph, variable, graph.input(noise(3)))
    check(graph, total, runs=named_like(graph, *[[noise(3, seed=seed)] for seed in range(3)]))
    model = muntin.Model(graph.build(total))
    first, second = muntin.Session(model), muntin.Session(model)
    (ones,) = named_like(graph, [floats(1, 1, 1)])
    totals = [
        next(iter(session.run(ones).values()))[0] for session in (first, first, second, first)
    ]
    assert totals == [2, 3, 2, 4]


def test_a_run_that_fails_leaves_the_variables_as_they_were():
    graph, variable = with_a_variable()
    total = add_to(graph, variable, graph.input(noise(3)))
    y = graph.add("GATHER", [total, graph.input(i32([0]))], Output(), options("Gather"))
    session = muntin.Session(graph.build(y))
    good, bad = named_like(graph, *[[floats(1, 1, 1), i32([at])] for at in (0, 9)])
    assert [*session.run(good).values()] == [2]
    with pytest.raises(muntin.Error, match="GATHER"):
        session.run(bad)
    assert [*session.run(good).values()] == [3]


def test_only_the_branch_that_is_taken_assigns():
    graph, variable = with_a_variable()
    adds, negates = TfliteGraph(graph), TfliteGraph(graph)
    branches = {
        "thenSubgraphIndex": adds.giving(add_to(adds, handle(adds), adds.input(noise(3)))),
        "elseSubgraphIndex": negates.giving(negates.add("NEG", [negates.input(noise(3))], VECTOR)),
    }
    operands = [graph.input(np.array(True)), graph.input(noise(3))]
    y = graph.add("IF", operands, VECTOR, options("If", **branches))
    after = graph.add("READ_VARIABLE", [variable], VECTOR)
    runs = named_like(graph, *[[truth, noise(3)] for truth in (True, False, False, True)])
    check(graph, y, after, runs=runs)


def test_a_loop_carries_its_values_and_the_variables():
    graph, variable = with_a_variable()
    test, body = TfliteGraph(graph), TfliteGraph(graph)
    count, _ = test.input(i32(0)), test.input(noise(3))
    test.giving(test.add("GREATER", [count, i32(0)], Output(np.bool_)))
    count, x = body.input(i32(0)), body.input(noise(3))
    less = body.add("SUB", [count, i32(1)], Output(np.int32))
    body.giving(less, body.add("TANH", [add_to(body, handle(body), x)], VECTOR))
    settings = options("While", condSubgraphIndex=test.number, bodySubgraphIndex=body.number)
    operands = [graph.input(i32(0)), graph.input(noise(3))]
    _, y = graph.add("WHILE", operands, [Output(np.int32), VECTOR], settings)
    after = graph.add("READ_VARIABLE", [variable], VECTOR)
    runs = named_like(graph, *[[i32(count), noise(3)] for count in (3, 0, 1)])
    check(graph, y, after, runs=runs, bound=64 * ROUNDING)


def test_a_subgraph_that_calls_itself_is_refused():
    graph = TfliteGraph()
    truth = graph.input(np.array(True))
    y = graph.add("IF", [truth, truth], Output(np.bool_), options("If"))
    with pytest.raises(muntin.Error, match="subgraph 0 calls itself"):
        muntin.Model(graph.build(y))


def test_a_variable_without_a_value_cannot_be_read():
    graph = TfliteGraph()
    with pytest.raises(muntin.Error, match=r"/total.* is read before it has a value"):
        muntin.Model(graph.build(graph.add("READ_VARIABLE", [handle(graph)], VECTOR)))


def test_a_composite_runs_its_decomposition():
    graph = TfliteGraph()
    inner = TfliteGraph(graph)
    inner.giving(inner.add("NEG", [inner.input(noise(3))], VECTOR))
    y = graph.add("STABLEHLO_COMPOSITE", [graph.input(floats(1, 2, 3))], VECTOR)
    node = graph.graph.operators[-1]
    node.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    node.builtinOptions2 = schema.StableHLOCompositeOptionsT("negate", inner.number)
    assert_gives(graph.build(y), graph.feeds, floats(-1, -2, -3))


def with_two_signatures():
    graph = TfliteGraph()
    other = TfliteGraph(graph)
    graph.model.signatureDefs = []
    for key, each, operator in (("negate", graph, "NEG"), ("square", other, "SQUARE")):
        x = each.input(floats(1, 2, 3))
        y = each.add(operator, [x], VECTOR)
        names = [[schema.TensorMapT(name, index)] for name, index in (("x", x), (key, y))]
        graph.model.signatureDefs.append(schema.SignatureDefT(*names, key, each.giving(y)))
    return graph.build(*graph.graph.outputs)


def test_a_signature_chooses_a_subgraph_and_names_its_tensors():
    assert muntin.Model(with_two_signatures()).signatures == ("negate", "square")
    assert [spec.name for spec in muntin.Model(with_two_signatures()).inputs] == ["t0"]
    model = pickle.loads(pickle.dumps(muntin.Model(with_two_signatures(), signature="square")))
    assert muntin.Session(model).run({"x": floats(1, 2, 3)})["square"].tolist() == [1, 4, 9]


def test_a_wrong_signature_gets_the_list_of_right_ones():
    with pytest.raises(muntin.Error, match=r'no signature "cube".*negate, square') as error:
        muntin.Model(with_two_signatures(), signature="cube")
    assert error.value.code == "invalid_argument"
