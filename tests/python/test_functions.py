"""A model's local functions."""

import numpy as np
import pytest
from onnx import AttributeProto, TensorProto, helper

import muntin
from engines import assert_gives
from graphs import floats

OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]


def node(operator, inputs, output="y", references=(), **attributes):
    """Operators in lower case are functions."""
    domain = "local" if operator.islower() else ""
    made = helper.make_node(operator, inputs, [output], domain=domain, **attributes)
    for name, reference in dict(references).items():
        made.attribute.add(name=name, ref_attr_name=reference, type=AttributeProto.FLOAT)
    return made


def function(name, inputs, *nodes, opsets=OPSETS, **options):
    return helper.make_function("local", name, inputs, ["y"], nodes, opsets, **options)


def model_of(nodes, *functions):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    graph = helper.make_graph(nodes, "test", [x], [y])
    return helper.make_model(graph, opset_imports=OPSETS, functions=functions).SerializeToString()


@pytest.mark.parametrize(
    ("given", "defaults", "slope"),
    [({"outer": 0.5}, {"inner": 0.25}, 0.5), ({}, {"inner": 0.25}, 0.25), ({}, {}, 0.01)],
)
def test_an_attribute_comes_from_the_call_the_function_or_the_operator(given, defaults, slope):
    leak = function(
        "leak",
        ["x"],
        node("LeakyRelu", ["x"], references={"alpha": "inner"}),
        attribute_protos=[helper.make_attribute(*default) for default in defaults.items()],
    )
    twice = function(
        "twice",
        ["x"],
        node("leak", ["x"], "t", references={"inner": "outer"}),
        node("leak", ["t"], references={"inner": "outer"}),
    )
    model = model_of([node("twice", ["x"], **given)], twice, leak)
    assert_gives(model, {"x": floats(-1, 3)}, floats(-(np.float32(slope) ** 2), 3))


def test_an_input_may_be_left_out():
    bound = function("bound", ["x", "low", "high"], node("Clip", ["x", "low", "high"]))
    nodes = [
        node("Constant", [], "one", value_float=1.0),
        node("bound", ["x", "", "one"], "t"),
        node("bound", ["t"]),
    ]
    assert_gives(model_of(nodes, bound), {"x": floats(-5, 5)}, floats(-5, 1))


def test_a_function_has_its_own_opset():
    old = function("old", ["x"], node("Softmax", ["x"]), opsets=[helper.make_opsetid("", 11)])
    x = np.zeros((1, 2, 4), np.float32)
    assert_gives(model_of([node("old", ["x"])], old), {"x": x}, x + np.float32(1 / 8))


def test_overloads_are_told_apart():
    versions = [function("f", ["x"], node(name, ["x"]), overload=name) for name in ("Abs", "Neg")]
    model = model_of([node("f", ["x"], overload="Neg")], *versions)
    assert_gives(model, {"x": floats(2)}, floats(-2))


def test_a_branch_in_a_function_sees_its_inputs_and_attributes():
    def branch(made):
        return helper.make_graph([made], "b", [], [helper.make_empty_tensor_value_info("z")])

    pick = function(
        "pick",
        ["v"],
        node("Cast", ["v"], "c", to=TensorProto.BOOL),
        node(
            "If",
            ["c"],
            then_branch=branch(node("LeakyRelu", ["v"], "z", references={"alpha": "slope"})),
            else_branch=branch(node("Exp", ["v"], "z")),
        ),
    )
    model = model_of([node("pick", ["x"], slope=0.5)], pick)
    assert_gives(model, {"x": floats(-4)}, floats(-2))
    assert_gives(model, {"x": floats(0)}, floats(1))


def chain(length, calls):
    """Functions that each call the next so many times."""
    links = [
        function(f"f{i}", ["x"], *(node(f"f{i + 1}", ["x"], "y" * (n + 1)) for n in range(calls)))
        for i in range(length)
    ]
    return [*links, function(f"f{length}", ["x"], node("Neg", ["x"]))]


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ([*chain(2, 1)[:2], function("f2", ["x"], node("f0", ["x"]))], '"f0" calls itself'),
        ([function("f0", ["x"], node("Frobnicate", ["x"]))], "Frobnicate"),
        ([function("f0", [], node("Neg", ["x"]))], "only 0"),
        ([function("f0", ["v"], node("Neg", ["x"]))], 'nothing defines the tensor "x"'),
        ([function("f0", ["x", "y"])], "left out"),
        (2 * chain(0, 1), "defined twice"),
    ],
)
def test_a_bad_function_is_refused(functions, message):
    with pytest.raises(muntin.Error, match=message):
        muntin.Model(model_of([node("f0", ["x"])], *functions))
