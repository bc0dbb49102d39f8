"""Files that ONNX Runtime loads although ranks, sizes or weights are not all settled in them."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

import muntin
from command import call, report, write
from engines import assert_gives
from graphs import Graph, floats, ints, noise
from plans import assert_follows

PARAMETERS = [noise(3, seed=seed, low=0.5) for seed in range(4)]


@pytest.mark.parametrize(
    "layer",
    [
        lambda g, x: g.BatchNormalization(x, *PARAMETERS),
        lambda g, x: g.InstanceNormalization(x, *PARAMETERS[:2]),
        lambda g, x: g.GlobalAveragePool(g.BatchNormalization(x, *PARAMETERS)),
        lambda g, x: g.GlobalMaxPool(x),
        lambda g, x: g.Einsum(x, x, equation="...i,...i->..."),
        lambda g, x: g.Transpose(x),
    ],
)
@pytest.mark.parametrize("has_branches", [True, False])
def test_a_rank_is_settled_when_the_shapes_are_known(layer, has_branches):
    graph = Graph()
    x = graph.input(noise(2, 3, 4, 1), "x", [2, 3, 4, "last"])
    if has_branches:
        squeezed, kept = graph.body("squeezed_"), graph.body("kept_")
        x = graph.If(
            graph.Equal(graph.Gather(graph.Shape(x), ints(3)), ints(1)),
            then_branch=squeezed.as_attribute(squeezed.Squeeze(x, ints(3))),
            else_branch=kept.as_attribute(kept.Identity(x)),
        )
    else:
        x = graph.Squeeze(x)
    assert_follows(graph.build(layer(graph, x)), [{"x": noise(2, 3, 4, n)} for n in (1, 5, 1)])


def test_a_rank_that_an_operator_does_not_take_is_an_error_in_the_run():
    graph = Graph()
    x = graph.Squeeze(graph.input(noise(2, 3), "x", [2, "n"]))
    session = muntin.Session(graph.build(graph.Einsum(x, equation="ij->ji")))
    with pytest.raises(muntin.Error, match=r"Einsum.*of this rank"):
        session.run({"x": noise(2, 1)})
    assert np.array_equal(*session.run(graph.feeds).values(), graph.feeds["x"].T)


@pytest.mark.parametrize("empty", [(1, 0, 0), (2, 0, 9), (0, 5, 4)])
def test_concat_skips_an_empty_operand_whatever_its_other_sizes(empty):
    graph = Graph()
    cache = graph.input(noise(*empty), shape=[None] * 3)
    y = graph.Concat(cache, graph.Relu(graph.input(noise(2, 3, 4))), axis=1)
    assert_gives(graph.build(y), graph.feeds, np.maximum(noise(2, 3, 4), 0))


def with_sparse_weights(indices, shape=(2, 3)):
    graph = Graph()
    model = graph.model(graph.Add(graph.input(np.zeros((2, 3), np.float32)), "w"))
    parts = numpy_helper.from_array(floats(5, 7), "w"), numpy_helper.from_array(np.array(indices))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, shape))
    return model.SerializeToString(), graph.feeds


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_initializer_has_flat_indices_or_coordinates(indices):
    assert_gives(*with_sparse_weights(indices), floats([0, 5, 0], [0, 0, 7]))


@pytest.mark.parametrize(
    ("indices", "shape", "message"),
    [
        ([1, 6], (2, 3), "index 6 is outside"),
        ([-1, 2], (2, 3), "index -1 is outside"),
        ([[0, 3], [1, 2]], (2, 3), "index 3 is outside"),
        ([1], (2, 3), "2 values, but indices"),
        ([1, 2], (2**20, 2**20), "memory limit"),
    ],
)
def test_a_bad_sparse_initializer_is_named(indices, shape, message):
    with pytest.raises(muntin.Error, match=f'initializer "w".*{message}'):
        muntin.Model(with_sparse_weights(indices, shape)[0])


def test_a_feed_overrides_an_initializer_that_is_also_an_input_for_one_run():
    graph = Graph()
    x = graph.input(noise(3, 4), "x")
    for name, shape in (("w", (4, 5)), ("b", (5,))):
        graph.input(noise(*shape), name)
        graph.constant(noise(*shape), name)
    model = graph.build(graph.Add(graph.MatMul(x, graph.Neg("w")), "b"))
    assert [spec.name for spec in muntin.Model(model).inputs] == ["x"]
    assert [spec.name for spec in muntin.Model(model).optional_inputs] == ["w", "b"]
    w, b = ({name: noise(*shape, seed=1)} for name, shape in (("w", (4, 5)), ("b", (5,))))
    extras = [{}, w, w, {}, b, w | b, {"w": noise(4, 5, seed=2)}]
    assert_follows(model, [{"x": noise(3, 4)} | extra for extra in extras])
    with pytest.raises(muntin.Error, match='"w" must have the shape 4x5'):
        muntin.Session(model).run({"x": noise(3, 4), "w": noise(4, 6)})


@pytest.mark.parametrize(
    ("operator", "attributes", "reason"),
    [("Frobnicate", {}, "Frobnicate is not supported"), ("Relu", {"tilt": 1}, "attributes: tilt")],
)
def test_inspect_shows_a_model_that_cannot_run_and_marks_its_nodes(
    tmp_path, operator, attributes, reason
):
    graph = Graph()
    y = graph.node(operator, graph.Neg(graph.input(noise(2), "x")), name="culprit", **attributes)
    path = write(tmp_path / "model.onnx", graph.build(graph.Abs(y)))
    process = call("inspect", path, "--nodes", status=1)
    (marked,) = (line for line in process.stdout.splitlines() if "CANNOT RUN" in line)
    assert "culprit" in marked
    assert reason in marked
    assert "Abs" in process.stdout
    assert operator in process.stderr
    found = report("inspect", path, status=1)
    assert [spec["name"] for spec in found["inputs"]] == ["x"]
    assert [fault["node"]["name"] for fault in found["faults"]] == ["culprit"]
