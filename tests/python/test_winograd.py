"""Convolutions that run by Winograd's method."""

import numpy as np
import pytest

import muntin
from cases import case, check_sums
from graphs import Graph, noise, single, weight
from plans import optimise

#: The image, the number of filters, the padding, and the tile that it should get.
LAYERS = [
    ((1, 32, 16, 16), 32, [1, 1, 1, 1], "4x4"),
    ((3, 19, 21, 30), 37, [0, 0, 0, 0], "4x4"),
    ((1, 35, 41, 14), 17, [2, 0, 1, 2], "4x4"),
    ((1, 131, 35, 35), 67, [1, 1, 1, 1], "4x4"),
    ((1, 67, 7, 7), 131, [1, 1, 1, 1], "2x2"),
    ((2, 40, 5, 8), 33, [1, 0, 0, 1], "2x2"),
]


@pytest.mark.parametrize("image, filters, pads, tile", LAYERS)
def test_it_keeps_to_the_error_bound_of_a_direct_sum(image, filters, pads, tile):
    x, weights = noise(*image), noise(filters, image[1], 3, 3)
    check_sums(case("Conv", x, weights, noise(filters), pads=pads, at=22), terms=9 * image[1])

    model, feeds = single("Conv", [x, weight(weights)], pads=pads)
    alone, *others = (muntin.Session(model, threads=threads) for threads in (1, 2, 3, 7))
    assert any(f"WinogradKernel/{tile}" in step.kernel for step in alone.plan().steps)
    for session in others:
        assert session.run(feeds)["output0"].tobytes() == alone.run(feeds)["output0"].tobytes()


@pytest.mark.parametrize("activation", ["Relu", "Sigmoid"])
def test_it_takes_in_a_residual_and_an_activation_and_writes_into_a_concatenation(activation):
    graph = Graph()
    x = graph.Tanh(graph.input(noise(2, 35, 18, 13)))
    branches = [graph.Conv(x, noise(35, 35, 3, 3, seed=seed), pads=[1] * 4) for seed in (1, 2)]
    block = graph.node(activation, graph.Add(branches[0], graph.Neg(x)))
    operations = optimise(graph, graph.Abs(graph.Concat(block, branches[1], axis=1)))
    assert f"Conv+Add+{activation}" in operations
    assert "Concat" not in operations


@pytest.mark.parametrize("image", [(1, 600, 13, 14), (2, 600, 5, 7)])
def test_many_threads_share_few_tiles_in_stages_and_get_the_same_bits(image):
    graph = Graph()
    x = graph.input(noise(*image) / 64)
    residual = graph.Conv(x, noise(75, 600, 1, 1))
    y = graph.Conv(x, noise(75, 600, 3, 3), noise(75), pads=[1] * 4)
    model = muntin.Model(graph.build(graph.Sigmoid(graph.Add(y, residual))))
    for isa in muntin.isas():
        alone, staged = (muntin.Session(model, threads=threads, isa=isa) for threads in (1, 61))
        assert sum("WinogradKernel" in step.kernel for step in alone.plan().steps) == 1
        assert sum("WinogradKernel" in step.kernel for step in staged.plan().steps) == 3
        (expected,), (actual,) = (session.run(graph.feeds).values() for session in (alone, staged))
        assert actual.tobytes() == expected.tobytes()


def test_an_infinity_spoils_no_more_than_the_tiles_that_see_it():
    x = noise(1, 32, 24, 24)
    x[0, 5, 9, 9] = np.inf
    model, feeds = single("Conv", [x, weight(noise(32, 32, 3, 3))], pads=[1] * 4)
    is_finite = np.isfinite(muntin.Session(model).run(feeds)["output0"])
    assert not is_finite[..., 8:11, 8:11].any()
    is_finite[..., 8:12, 8:12] = True
    assert is_finite.all()


def test_without_it_an_infinity_reaches_only_the_windows_that_hold_it():
    x = noise(1, 32, 24, 24)
    x[0, 5, 9, 9] = np.inf
    model, feeds = single("Conv", [x, weight(noise(32, 32, 3, 3))], pads=[1] * 4)
    is_finite = np.isfinite(muntin.Session(model, winograd=False).run(feeds)["output0"])
    assert not is_finite[..., 8:11, 8:11].any()
    assert np.count_nonzero(~is_finite) == 32 * 9
