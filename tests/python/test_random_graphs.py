import os

import pytest

import muntin
from engines import OPTIMISING_ENGINES, assert_same_network
from oracles import onnx_runtime
from random_graphs import RandomNetwork

#: Raise it for a longer search.
COUNT = int(os.environ.get("MUNTIN_RANDOM_GRAPHS", "150"))


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("seed", range(COUNT))
def test_an_optimised_network_equals_the_reference_on_any_thread_count(seed, dynamic):
    network = RandomNetwork(2 * seed + dynamic, dynamic)
    file = network.graph.build(*network.outputs)
    model = muntin.Model(file)

    reference = muntin.Session(model, reference=True)
    expected = [reference.run(feeds) for feeds in network.feeds]
    for name, theirs in zip(network.outputs, onnx_runtime(file, network.feeds[0]), strict=True):
        assert_same_network(expected[0][name], theirs, f"{name} on the reference")

    for engine, options in OPTIMISING_ENGINES.items():
        alone, *teams = (muntin.Session(model, threads=count, **options) for count in (1, 2, 3, 7))
        for run, (feeds, wanted) in enumerate(zip(network.feeds, expected, strict=True)):
            outputs = alone.run(feeds)
            for name in network.outputs:
                assert_same_network(outputs[name], wanted[name], f"{name} on {engine}, run {run}")
            for team in teams:
                for name, output in team.run(feeds).items():
                    context = f"{name} on {engine} and {team.threads} threads, run {run}"
                    assert output.tobytes() == outputs[name].tobytes(), context
