"""Sequences, which become operators on tensors when a model is loaded."""

import numpy as np
import onnx.parser
import pytest
from onnx import TensorProto, helper

import muntin
from graphs import Graph, ints, noise
from plans import assert_follows
from test_loops import I64, loop_body


def sequence_info(name):
    return helper.make_tensor_sequence_value_info(name, TensorProto.FLOAT, None)


def matrix(graph):
    return graph.input(noise(6, 4), "x", ["rows", "columns"])


def position(graph):
    return graph.input(I64(0), "at")


def runs(*positions):
    return [{"x": noise(6, 4), "at": np.array(at)} for at in positions]


SPLITS = [
    ((), {"keepdims": 0}),
    ((), {"axis": -1}),
    ((I64(4),), {}),
    ((ints(1, 0, 3),), {"axis": 1}),
]


@pytest.mark.parametrize(("sizes", "attributes"), SPLITS)
def test_a_split_gives_its_parts_its_length_and_their_concatenation(sizes, attributes):
    graph = Graph()
    parts = graph.SplitToSequence(matrix(graph), *sizes, **attributes)
    joined = graph.ConcatFromSequence(parts, axis=attributes.get("axis", 0))
    outputs = graph.SequenceAt(parts, position(graph)), graph.SequenceLength(parts), joined
    assert_follows(graph.build(*outputs), runs(0, 1, -1, -2))


def test_a_split_that_is_indexed_by_constants_copies_nothing():
    graph = Graph()
    parts = graph.SplitToSequence(graph.input(noise(6, 40)), I64(20), axis=1)
    y = graph.Mul(graph.SequenceAt(parts, I64(0)), graph.SequenceAt(parts, I64(1)))
    assert [step.operation for step in muntin.Session(graph.build(y)).plan().steps] == ["Mul"]


@pytest.mark.parametrize("is_constant", [True, False])
@pytest.mark.parametrize("at", [0, 1, -1, -3])
def test_items_of_any_shapes_are_inserted_and_erased_anywhere(at, is_constant):
    graph = Graph()
    x = matrix(graph)
    where = position(graph)
    where = I64(at) if is_constant else where
    items = graph.SequenceConstruct(x, graph.Neg(graph.Slice(x, ints(1), ints(3))), noise(1, 4))
    longer = graph.SequenceInsert(items, graph.Abs(x), where)
    shorter = graph.SequenceErase(graph.SequenceErase(longer), where)
    mixed = graph.SequenceInsert(items, noise(2, 1, 3), where)
    outputs = [graph.ConcatFromSequence(each, axis=0) for each in (longer, shorter)]
    assert_follows(graph.build(*outputs, graph.SequenceAt(mixed, I64(1))), runs(at))


@pytest.mark.parametrize("operator", ["SequenceAt", "SequenceErase", "SequenceInsert"])
@pytest.mark.parametrize("at", [3, -3])
def test_a_position_outside_a_sequence_is_an_error(operator, at):
    graph = Graph()
    x = matrix(graph)
    item = [x] if operator == "SequenceInsert" else []
    y = graph.node(operator, graph.SequenceConstruct(x, x), *item, position(graph))
    y = y if operator == "SequenceAt" else graph.ConcatFromSequence(y, axis=0)
    with pytest.raises(muntin.Error, match=f"{operator}.*(outside|range)"):
        muntin.Session(graph.build(y)).run(*runs(at))


def collecting(graph, make_item, first):
    body, step, goes_on = loop_body(graph)
    body.inputs.append(sequence_info("so_far"))
    longer = body.SequenceInsert("so_far", make_item(body, step))
    attribute = body.as_attribute(body.Identity(goes_on), sequence_info(longer))
    return graph.Loop(position(graph), None, first, body=attribute)


@pytest.mark.parametrize(("axis", "new_axis"), [(0, 0), (1, 0), (-1, 1), (0, 1)])
def test_a_loop_collects_items(axis, new_axis):
    graph = Graph()
    x = matrix(graph)

    def item(body, step):
        scaled = body.Mul(x, body.Cast(step, to=TensorProto.FLOAT))
        end = body.Unsqueeze(step, ints(0))
        return scaled if new_axis else body.Slice(scaled, ints(0), end, ints(axis))

    items = collecting(graph, item, graph.SequenceConstruct(x))
    y = graph.ConcatFromSequence(items, axis=axis, new_axis=new_axis)
    assert_follows(graph.build(y, graph.SequenceLength(items)), runs(3, 0, 5))


def test_a_loop_may_read_what_it_has_collected():
    graph = Graph()
    x = matrix(graph)
    rows = graph.SplitToSequence(x, keepdims=0)

    def running_sum(body, step):
        return body.Add(body.SequenceAt("so_far", I64(-1)), body.SequenceAt(rows, step))

    items = collecting(graph, running_sum, graph.SequenceConstruct(noise(4)))
    assert_follows(graph.build(graph.ConcatFromSequence(items, axis=0, new_axis=1)), runs(6, 2))


def test_a_branch_may_give_a_sequence():
    graph = Graph()
    x = matrix(graph)
    items = graph.SequenceInsert(graph.SequenceEmpty(), x)
    more, same = graph.body("more_"), graph.body("same_")
    chosen = graph.If(
        graph.Greater(position(graph), I64(0)),
        then_branch=more.as_attribute(sequence_info(more.SequenceInsert(items, more.Neg(x)))),
        else_branch=same.as_attribute(sequence_info(same.Identity(items))),
    )
    assert_follows(graph.build(graph.ConcatFromSequence(chosen, axis=1)), runs(1, 0))


def test_a_long_list_keeps_its_order():
    graph = Graph()
    x = graph.input(noise(2))
    items = graph.SequenceConstruct(*(graph.Add(x, np.float32(i)) for i in range(600)))
    assert_follows(graph.build(graph.ConcatFromSequence(items, axis=0)), [graph.feeds])


def test_a_sequence_is_no_output():
    graph = Graph()
    with pytest.raises(muntin.Error, match="only tensors"):
        muntin.Model(graph.build(graph.SequenceConstruct(matrix(graph))))


def parsed(graph):
    header = '<ir_version: 9, opset_import: ["": 18]> graph '
    return onnx.parser.parse_model(header + graph).SerializeToString()


@pytest.mark.parametrize(
    ("kind", "wrap", "unwrap"),
    [
        ("float[?]", "Identity(x)", "Neg(got)"),
        ("seq(float[?])", "SequenceConstruct(x, x)", "ConcatFromSequence<axis=0>(got)"),
    ],
)
def test_a_branch_decides_whether_an_optional_has_an_element(kind, wrap, unwrap):
    model = parsed(f"""(bool fills, float[N] x) => (bool has, float[M] y) {{
        maybe = If(fills) <
            then_branch = full() => (optional({kind}) a) {{ held = {wrap} a = Optional(held) }},
            else_branch = empty() => (optional({kind}) b) {{ b = Optional<type={kind}>() }}>
        has = OptionalHasElement(maybe)
        y = If(has) <
            then_branch = read() => (c) {{ got = OptionalGetElement(maybe) c = {unwrap} }},
            else_branch = other() => (d) {{ d = Abs(x) }}>
    }}""")
    assert_follows(model, [{"fills": np.array(fills), "x": noise(3)} for fills in (True, False)])


def test_a_loop_fills_an_optional_and_widens_a_scalar_sum():
    model = parsed("""(int64 count, float[N] x) => (bool has, y) {
        none = Optional<type=float[?]>()
        zero = Constant<value=float{0}>()
        last, y = Loop(count, "", none, zero) <
            body = step(int64 i, bool go, optional(float[?]) a, sum)
            => (bool go, optional(float[?]) b, next) { b = Optional(x) next = Add(sum, x) }>
        has = OptionalHasElement(last)
    }""")
    session = muntin.Session(model)
    for count, expected in [(0, 0), (2, [2, 4])]:
        has, total = session.run({"count": np.array(count), "x": np.float32([1, 2])}).values()
        assert (has, total.tolist()) == (count > 0, expected)
