"""Loop and Scan, against ONNX Runtime."""

import numpy as np
import pytest
from onnx import TensorProto, helper

import muntin
from engines import assert_gives, sessions
from graphs import Graph, floats, ints, noise
from plans import assert_follows

I64 = np.int64


def loop_body(graph, prefix="body_"):
    """Returns the body, its iteration's number and its condition."""
    body = graph.body(prefix)
    return body, body.input(I64(0)), body.input(np.array(True))


def test_a_recurrence_carries_its_state_and_stacks_its_steps():
    graph = Graph()
    x = graph.input(noise(5, 3, 40), "x", ["steps", "batch", 40])
    first = graph.input(noise(3, 40), "h", ["batch", 40])
    weights = graph.constant(noise(40, 40) / 4)
    body, step, goes_on = loop_body(graph)
    state = body.input(noise(3, 40), shape=[None, 40])
    after = body.Tanh(body.Add(body.MatMul(state, weights), body.Gather(x, step)))
    attribute = body.as_attribute(body.Identity(goes_on), after, body.Neg(after))
    count = graph.Gather(graph.Shape(x), I64(0))
    last, steps = graph.Loop(count, None, first, body=attribute, outputs=2)
    # The main graph has other weights under the same number.
    model = graph.build(graph.MatMul(last, noise(40, 40, seed=1)), steps)
    sizes = [(5, 3), (1, 1), (9, 2), (5, 3)]
    assert_follows(model, [{"x": noise(t, b, 40), "h": noise(b, 40)} for t, b in sizes])


def doubling(limit):
    """Doubles a list's length while it is below the limit."""
    graph = Graph()
    x = graph.input(floats(1), "x", ["n"])
    body, _, _ = loop_body(graph)
    items = body.input(floats(1), shape=[None])
    longer = body.Concat(items, body.Add(items, np.float32(1)), axis=0)
    attribute = body.as_attribute(body.Less(body.Size(longer), I64(limit)), longer)
    return graph.build(graph.Loop(None, graph.input(np.array(True), "go"), x, body=attribute))


def test_a_condition_ends_a_loop_whose_value_grows():
    runs = [{"x": noise(n), "go": np.array(go)} for n, go in ((1, True), (7, True), (3, False))]
    assert_follows(doubling(100), runs)


def test_a_value_that_grows_without_end_meets_the_memory_limit_and_the_session_recovers():
    session = muntin.Session(muntin.Model(doubling(2**62), memory_limit=2**22))
    with pytest.raises(muntin.Error, match=r"Loop.*memory limit") as error:
        session.run({"x": floats(1), "go": np.array(True)})
    assert error.value.code == "out_of_memory"
    (result,) = session.run({"x": floats(1, 2), "go": np.array(False)}).values()
    assert result.tolist() == [1, 2]


def stacking(make_item, declared=None):
    graph = Graph()
    count = graph.input(I64(0), "count")
    body, step, goes_on = loop_body(graph)
    item = helper.make_tensor_value_info(make_item(body, step), TensorProto.FLOAT, declared)
    attribute = body.as_attribute(body.Identity(goes_on), item)
    return graph.build(graph.Loop(count, None, body=attribute))


def test_what_an_endless_loop_collects_meets_the_memory_limit():
    model = stacking(lambda body, step: body.Add(body.Cast(step, to=1), noise(1000)))
    with pytest.raises(muntin.Error, match="memory limit"):
        muntin.Session(muntin.Model(model, memory_limit=2**22)).run({"count": np.array(2**62)})


def test_no_iterations_give_an_empty_stack_of_the_item_s_shape():
    model = stacking(lambda body, step: body.Add(body.Cast(step, to=1), noise(2, 3)), [2, 3])
    assert_follows(model, [{"count": np.array(count)} for count in (2, 0, -1, 1)])


def test_stacked_items_must_have_one_shape():
    model = stacking(lambda body, step: body.ConstantOfShape(body.Unsqueeze(step, ints(0))))
    with pytest.raises(muntin.Error, match="collects has the shape 0 and then 1"):
        muntin.Session(model).run({"count": np.array(3)})


def test_nested_loops_and_branches_see_the_values_around_them():
    graph = Graph()
    x = graph.input(noise(6), "x", ["n"])
    outer, row, outer_goes_on = loop_body(graph, "outer_")
    total = outer.input(noise(6), shape=[None])
    inner, column, inner_goes_on = loop_body(outer, "inner_")
    part = inner.input(noise(6), shape=[None])
    even, odd = inner.body("even_"), inner.body("odd_")
    chosen = inner.If(
        inner.Equal(inner.Mod(inner.Add(row, column), I64(2)), I64(0)),
        then_branch=even.as_attribute(even.Add(part, x)),
        else_branch=odd.as_attribute(odd.Tanh(part)),
    )
    attribute = inner.as_attribute(inner.Identity(inner_goes_on), chosen)
    summed = outer.Loop(row, None, total, body=attribute)
    attribute = outer.as_attribute(outer.Identity(outer_goes_on), summed)
    model = graph.build(graph.Loop(I64(5), None, x, body=attribute))
    assert_follows(model, [{"x": noise(6)}, {"x": noise(2)}])


def test_a_loop_in_a_branch_that_is_not_taken_does_not_run():
    graph = Graph()
    x, spins = graph.input(noise(3), "x"), graph.input(np.array(False), "spins")
    endless, other = graph.body("endless_"), graph.body("other_")
    body, _, goes_on = loop_body(endless)
    attribute = body.as_attribute(body.Identity(goes_on), body.Neg(body.input(noise(3))))
    y = graph.If(
        spins,
        then_branch=endless.as_attribute(endless.Loop(None, None, x, body=attribute)),
        else_branch=other.as_attribute(other.Abs(x)),
    )
    assert_gives(graph.build(y), graph.feeds, np.abs(graph.feeds["x"]))


def test_a_float16_body_computes_in_float32():
    graph = Graph()
    x = graph.input(np.float16([300]))
    body, _, goes_on = loop_body(graph)
    item = body.input(np.float16([300]))
    attribute = body.as_attribute(body.Identity(goes_on), body.Sqrt(body.Mul(item, item)))
    model = graph.build(graph.Loop(I64(3), None, x, body=attribute))
    assert_gives(model, graph.feeds, np.float16([300]))


def test_a_profile_counts_every_iteration():
    graph = Graph()
    x = graph.input(noise(16, 32))
    body, _, goes_on = loop_body(graph)
    product = body.MatMul(body.input(noise(16, 32)), noise(32, 32) / 9)
    attribute = body.as_attribute(body.Identity(goes_on), product)
    session = muntin.Session(graph.build(graph.Loop(I64(7), None, x, body=attribute)))
    flops = sum(node.flops for node in session.profile(graph.feeds, runs=2).nodes)
    assert flops == 7 * 2 * 16 * 32 * 32


def test_loops_may_nest_thirty_deep():
    attribute = None
    for depth in range(30):
        body, _, goes_on = loop_body(Graph(), f"level{depth}_")
        item = body.input(floats(0))
        item = body.Loop(I64(1), None, item, body=attribute) if attribute else item
        attribute = body.as_attribute(body.Identity(goes_on), body.Add(item, floats(1)))
    graph = Graph()
    y = graph.Loop(I64(2), None, graph.input(floats(5)), body=attribute)
    assert_gives(graph.build(y), graph.feeds, floats(65))


def scan_body(graph):
    body = graph.body("body_")
    state, a, b = (body.input(noise(2, 3), shape=[None, None]) for _ in range(3))
    after = body.Add(body.Mul(state, a), b)
    return body.as_attribute(after, body.Identity(after), body.Sub(a, b))


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"scan_input_directions": [1, 0], "scan_output_directions": [0, 1]},
        {"scan_input_axes": [0, -1], "scan_output_axes": [1, -1]},
    ],
)
def test_a_scan_follows_its_axes_and_directions(attributes):
    graph = Graph()
    second = noise(2, 3, 5) if "scan_input_axes" in attributes else noise(5, 2, 3, seed=1)
    inputs = [graph.input(each) for each in (noise(2, 3), noise(5, 2, 3), second)]
    results = graph.Scan(*inputs, body=scan_body(graph), num_scan_inputs=2, outputs=3, **attributes)
    assert_follows(graph.build(*results), [graph.feeds])


def test_a_scan_of_opset_8_has_a_length_for_each_item():
    graph = Graph(opset=8)
    shapes = (3, 2, 3), (3, 5, 2, 3), (3, 5, 2, 3)
    inputs = [graph.input(noise(*shape, seed=seed)) for seed, shape in enumerate(shapes)]
    lengths = graph.input(ints(5, 2, 4))
    results = graph.Scan(
        lengths, *inputs, body=scan_body(graph), num_scan_inputs=2, directions=[0, 1], outputs=3
    )
    assert_follows(graph.build(*results), [graph.feeds])


def test_a_scan_s_inputs_must_be_equally_long():
    graph = Graph()
    inputs = [graph.input(noise(2, 3))]
    inputs += [graph.input(noise(steps, 2, 3), shape=[None, 2, 3]) for steps in (4, 5)]
    results = graph.Scan(*inputs, body=scan_body(graph), num_scan_inputs=2, outputs=3)
    for _, session in sessions(graph.build(*results)):
        with pytest.raises(muntin.Error, match="lengths differ"):
            session.run(graph.feeds)
