"""Random operators: their distributions, and what their numbers depend on."""

import math
import pickle

import numpy as np
import pytest

import muntin
from engines import ENGINES
from graphs import Graph, floats, noise, single
from test_loops import loop_body

COUNT = 100_000
#: Kolmogorov's bound on the distance from the true distribution, which holds but once in a million.
DISTANCE = 2.7 / np.sqrt(COUNT)


def draw(model, feeds=None, **options):
    return next(iter(muntin.Session(model, **options).run(feeds or {}).values()))


def test_uniform_numbers_fill_their_range_evenly():
    model, _ = single("RandomUniform", [], shape=[COUNT], low=-1.0, high=3.0)
    numbers = np.sort(draw(model, seed=1))
    assert numbers[0] >= -1
    assert numbers[-1] <= 3
    assert np.abs((numbers + 1) / 4 - np.arange(COUNT) / COUNT).max() < DISTANCE


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_normal_numbers_are_normal_and_independent(dtype):
    model, feeds = single(
        "RandomNormalLike", [np.zeros((COUNT + 1, 1), dtype)], mean=2.0, scale=3.0
    )
    numbers = draw(model, feeds, seed=1)
    assert numbers.dtype == dtype
    standard = (numbers[:COUNT, 0] - 2) / 3
    shares = [(1 + math.erf(x / math.sqrt(2))) / 2 for x in np.sort(standard)]
    assert np.abs(shares - np.arange(COUNT) / COUNT).max() < DISTANCE
    assert abs(np.mean(standard[1:] * standard[:-1])) < 5 / np.sqrt(COUNT)


def test_classes_are_drawn_by_their_probabilities():
    chances = np.array([[0.5, 0, 0.2, 0.3], [0, 0, 1, 0]])
    with np.errstate(divide="ignore"):
        model, feeds = single("Multinomial", [np.float32(np.log(chances) + 7)], sample_size=COUNT)
    shares = [np.bincount(row, minlength=4) / COUNT for row in draw(model, feeds, seed=1)]
    assert np.all(np.abs(shares - chances) <= 2 * DISTANCE * (chances > 0))


def noisy(**attributes):
    graph = Graph()
    return graph.build(*(graph.RandomNormal(shape=[50_001], **attributes) for _ in range(2)))


def runs_of(session, count=2):
    return np.array([[*session.run({}).values()] for _ in range(count)])


def test_a_seed_gives_the_same_numbers_on_any_engine_and_threads():
    expected = runs_of(muntin.Session(noisy(), seed=7, threads=1))
    for options in ENGINES.values():
        assert np.array_equal(
            runs_of(muntin.Session(noisy(), seed=7, threads=3, **options)), expected
        )


def test_nodes_runs_seeds_and_unseeded_sessions_all_differ():
    numbers = [runs_of(muntin.Session(noisy(), seed=seed)) for seed in (0, 1, None, None)]
    correlations = np.corrcoef(np.reshape(numbers, (16, -1))) - np.eye(16)
    assert np.abs(correlations).max() < 6 / np.sqrt(50_001)


def test_reset_and_pickling_start_the_numbers_again_and_a_profile_draws_none():
    session = muntin.Session(noisy(), seed=7)
    session.profile({}, runs=1)
    first = runs_of(session)
    assert np.array_equal(runs_of(pickle.loads(pickle.dumps(session))), first)
    session.reset()
    assert np.array_equal(runs_of(session), first)


def test_a_node_s_own_seed_takes_the_place_of_the_session_s():
    first, second = (runs_of(muntin.Session(noisy(seed=3.0), seed=seed)) for seed in (1, 2))
    assert np.array_equal(first, second)
    assert not np.array_equal(first[0], first[1])


def test_each_iteration_of_a_loop_draws_other_numbers():
    graph = Graph()
    body, _, goes_on = loop_body(graph)
    attribute = body.as_attribute(body.Identity(goes_on), body.RandomUniformLike(floats(0, 0)))
    session = muntin.Session(graph.build(graph.Loop(np.int64(20), None, body=attribute)), seed=1)
    assert len(np.unique(runs_of(session))) == 80


def test_runs_with_and_without_an_optional_input_draw_other_numbers():
    graph = Graph()
    graph.input(noise(4), "w")
    graph.constant(noise(4), "w")
    session = muntin.Session(graph.build(graph.RandomUniformLike("w")), seed=1)

    def draws():
        return [tuple(*session.run(feeds).values()) for feeds in [{}, {"w": noise(4)}] * 2]

    first = draws()
    session.reset()
    assert len(set(first)) == 4
    assert draws() == first
