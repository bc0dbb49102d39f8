"""Seeded random graphs, which find what passes, kernels and the memory plan get wrong together."""

import os

import numpy as np
import pytest

import muntin
import random_quantized
import random_tensors
from engines import ENGINES, MODEL_TOLERANCE, OPTIMISING_ENGINES, assert_same_network, assert_within
from oracles import onnx_runtime
from plans import stays_quantized
from random_graphs import RandomNetwork, retyped

#: Raise it for a longer search.
COUNT = int(os.environ.get("MUNTIN_RANDOM_GRAPHS", "150"))
#: Each new graph compiles shaders, so the GPU takes only one seed in this many.
GPU_STRIDE = 50
GPU_NETWORK_STRIDE = 1 if os.environ.get("MUNTIN_GPU_SEEDS") == "all" else 5

static_and_dynamic = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


@static_and_dynamic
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
        if engine == "gles" and seed % GPU_NETWORK_STRIDE:
            continue
        # Threads matter to the GPU only for nodes that fall back to the CPU.
        counts = (1, 3) if engine == "gles" else (1, 2, 3, 7)
        alone, *teams = (muntin.Session(model, threads=count, **options) for count in counts)
        for run, (feeds, wanted) in enumerate(zip(network.feeds, expected, strict=True)):
            outputs = alone.run(feeds)
            for name in network.outputs:
                assert_same_network(outputs[name], wanted[name], f"{name} on {engine}, run {run}")
            for team in teams:
                for name, output in team.run(feeds).items():
                    context = f"{name} on {engine} and {team.threads} threads, run {run}"
                    assert output.tobytes() == outputs[name].tobytes(), context


def optimised_runs(model, feeds, seed, **more):
    """Yields each engine's name and outputs."""
    for engine, options in OPTIMISING_ENGINES.items():
        if engine != "gles" or seed % GPU_STRIDE == 0:
            yield engine, muntin.Session(model, threads=2, **options, **more).run(feeds)


@pytest.mark.parametrize("seed", range(COUNT))
def test_an_f16_network_rounds_only_its_outputs(seed):
    network = RandomNetwork(seed, dynamic=seed % 2)
    narrow = retyped(network.graph.model(*network.outputs), np.float32, np.float16)
    x = network.feeds[0]["x"].astype(np.float16)
    wide = retyped(narrow, np.float16, np.float32).SerializeToString()
    expected = onnx_runtime(wide, {"x": x.astype(np.float32)})
    for engine, outputs in optimised_runs(muntin.Model(narrow.SerializeToString()), {"x": x}, seed):
        for name, wanted in zip(network.outputs, expected, strict=True):
            output = outputs[name]
            assert output.dtype == np.float16
            size = max(np.linalg.norm(wanted), np.sqrt(wanted.size))
            distance = np.linalg.norm(output - wanted)
            assert distance <= (2**-11 + MODEL_TOLERANCE) * size, f"{name} on {engine}"


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_pixel_that_is_not_finite_reaches_what_it_does_in_the_reference(seed):
    network = RandomNetwork(seed, dynamic=False)
    model = muntin.Model(network.graph.build(*network.outputs))
    x = network.feeds[0]["x"].copy()
    x.flat[network.random.randrange(x.size)] = [np.nan, np.inf, -np.inf][seed % 3]
    expected = muntin.Session(model, reference=True).run({"x": x})
    for engine, outputs in optimised_runs(model, {"x": x}, seed, winograd=False):
        for name, output in outputs.items():
            is_finite = np.isfinite(expected[name])
            assert_within(output[~is_finite], expected[name][~is_finite], 0, f"{name} on {engine}")
            assert_same_network(output[is_finite], expected[name][is_finite], f"{name} on {engine}")


def assert_follows_trace(traced, seed):
    """Every engine gives NumPy's outputs, with the same bits on 3 threads. Returns the model."""
    model = muntin.Model(traced.graph.build(*(y.name for y in traced.outputs)))
    for engine, options in ENGINES.items():
        if engine == "gles" and seed % GPU_STRIDE:
            continue
        alone, team = (muntin.Session(model, threads=count, **options) for count in (1, 3))
        # The last run returns to the first one's shapes.
        for run in [*range(len(traced.feeds)), 0]:
            outputs, threaded = alone.run(traced.feeds[run]), team.run(traced.feeds[run])
            for y in traced.outputs:
                context = f"{y.name} on {engine}, run {run}"
                compare = assert_within if y.is_exact else assert_same_network
                compare(outputs[y.name], y.arrays[run], context=context)
                assert threaded[y.name].tobytes() == outputs[y.name].tobytes(), context
    return model


@static_and_dynamic
@pytest.mark.parametrize("seed", range(COUNT // 2))
def test_a_quantized_network_gives_the_exact_values_in_integers(seed, dynamic):
    network = random_quantized.RandomQuantizedNetwork(2 * seed + dynamic, dynamic)
    assert all(y.is_exact and random_quantized.is_varied(y.arrays[0]) for y in network.outputs)
    session = muntin.Session(assert_follows_trace(network, seed), threads=1)
    session.run(network.feeds[0])
    assert stays_quantized(session)


@static_and_dynamic
@pytest.mark.parametrize("seed", range(COUNT))
def test_a_graph_of_tensors_gives_what_numpy_does(seed, dynamic):
    graph = random_tensors.RandomTensorGraph(2 * seed + dynamic, dynamic)
    assert any(random_tensors.is_varied(y.arrays[0]) for y in graph.outputs)
    assert_follows_trace(graph, seed)
