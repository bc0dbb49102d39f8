"""Graphs that the GPU shares with the CPU."""

import numpy as np

from engines import assert_same_network
from gpu import checked_route, needs_gpu, on_gpu, reference, route
from graphs import Graph, floats, ints, noise
from layers import conv

pytestmark = needs_gpu

GPU = "Upload gles Download"


def start():
    graph = Graph()
    return graph, graph.input(noise(1, 4, 6, 5), "x")


def product(graph, x):
    return conv(graph, x, 4, 4)


def without_shader(graph, x):
    return graph.Gather(x, ints(3, 1, 0, 2), axis=1)


def test_a_chain_leaves_the_gpu_once_for_each_run_of_other_nodes():
    graph, y = start()
    for layer in (product, product, without_shader, without_shader, product):
        y = layer(graph, y)
    assert checked_route(graph, y) == f"{GPU} cpu {GPU}"


def test_parallel_branches_leave_the_gpu_together():
    graph, x = start()
    branches = [product(graph, without_shader(graph, product(graph, x))) for _ in range(3)]
    assert checked_route(graph, graph.Sum(*branches)) == f"{GPU} cpu {GPU}"


def test_the_cpu_starts_if_that_saves_a_partition():
    graph, x = start()
    first, second = product(graph, x), product(graph, without_shader(graph, x))
    places = checked_route(graph, graph.Add(first, second))
    assert places.endswith(f"cpu {GPU}")
    assert places.count("gles") == 1


def test_light_nodes_between_those_of_the_cpu_stay_there():
    graph, x = start()
    y = graph.Tanh(without_shader(graph, product(graph, x)))
    assert checked_route(graph, graph.Sigmoid(without_shader(graph, y))) == f"{GPU} cpu"


def test_a_tensor_may_skip_a_partition():
    graph, x = start()
    early = product(graph, x)
    late = product(graph, without_shader(graph, early))
    assert checked_route(graph, graph.Mul(early, late), early) == f"{GPU} cpu {GPU}"


def test_a_graph_of_integers_never_visits_the_gpu():
    graph = Graph()
    x = graph.input(ints(1, 2, 3))
    assert checked_route(graph, graph.Mul(x, x)) == "cpu"


def test_an_integer_side_branch_costs_no_second_visit_to_the_gpu():
    graph, x = start()
    counts = graph.input(ints(1, 2, 3))
    y = product(graph, x)
    squares = graph.Mul(counts, counts)
    y = product(graph, y)
    assert checked_route(graph, y, squares, graph.ArgMax(y, axis=1)) == f"{GPU} cpu"


def test_shape_arithmetic_does_not_interrupt_the_gpu():
    graph = Graph()
    y = product(graph, graph.input(noise(2, 4, 6, 5), shape=[None, 4, None, None]))
    shape = graph.Concat(graph.Gather(graph.Shape(y), ints(0)), ints(-1), axis=0)
    assert checked_route(graph, graph.Softmax(graph.Reshape(y, shape))) == GPU


def test_an_input_may_also_be_an_output():
    graph, x = start()
    assert "gles" in checked_route(graph, x, product(graph, x))


def test_one_result_may_be_two_outputs():
    graph, x = start()
    y = product(graph, x)
    assert checked_route(graph, y, graph.Identity(y)) == GPU


def test_a_shape_may_depend_on_what_the_gpu_computed():
    graph, x = start()
    y = product(graph, x)
    scores = graph.MatMul(graph.input(floats([1, 0, 0]), "choice"), np.eye(3, dtype=np.float32))
    end = graph.Add(graph.ArgMax(scores, axis=1, keepdims=0), ints(2))
    model = graph.build(product(graph, graph.Slice(y, ints(0), end, ints(2))))

    session = on_gpu(model)
    for choice in (0, 2, 1, 0):
        feeds = graph.feeds | {"choice": np.eye(3, dtype=np.float32)[[choice]]}
        (actual,) = session.run(feeds).values()
        assert actual.shape == (1, 4, choice + 2, 5)
        assert_same_network(actual, reference(model, feeds))
        assert route(session) == f"{GPU} cpu {GPU}"
