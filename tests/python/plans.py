"""Checks that an optimised graph equals the reference, and tells what it was optimised into."""

import itertools

import muntin
from engines import OPTIMISING_ENGINES, assert_same_network, assert_within, sessions
from oracles import onnx_runtime


def assert_follows(model, runs, oracle=onnx_runtime):
    """On each engine, one session gives the oracle's outputs for each of these feeds in turn."""
    expected = [oracle(model, feeds) for feeds in runs]
    for engine, session in sessions(model):
        for run, (feeds, wanted) in enumerate(zip(runs, expected, strict=True)):
            for actual, theirs in zip(session.run(feeds).values(), wanted, strict=True):
                assert_same_network(actual, theirs, f"run {run} on {engine}")


def optimise(graph, *outputs):
    """Runs the graph on every engine against the reference, and returns the CPU's operations."""
    model = graph.build(*outputs)
    expected = muntin.Session(model, reference=True).run(graph.feeds)
    for name, theirs in zip(outputs, onnx_runtime(model, graph.feeds), strict=True):
        assert_same_network(expected[name], theirs, f"{name} on the reference")

    for engine, options in OPTIMISING_ENGINES.items():
        session = muntin.Session(model, threads=1, **options)
        first, second = session.run(graph.feeds), session.run(graph.feeds)
        for name in outputs:
            assert_same_network(first[name], expected[name], f"{name} on {engine}")
            # A run that works in place must not have overwritten a weight or an input.
            assert_within(second[name], first[name], context=f"{name} on {engine}, again")

    session = muntin.Session(model, isa=muntin.isas()[0], threads=1)
    session.run(graph.feeds)
    return [operation_of(step) for step in session.plan().steps]


def operation_of(step):
    """A change of layout is listed under the operation that needs it, so its kernel tells."""
    return "Transpose" if "transposing" in step.kernel else step.operation


def passes(operations):
    """The steps that compute, each by the operator that leads it: one per pass over memory."""
    leaders = (operation.split("+")[0] for operation in operations)
    return [leader for leader in leaders if leader not in ("Transpose", "Reshape")]


def operators(operations):
    """Like `passes`, for graphs with an operator that takes several kernels, such as Pad."""
    return [leader for leader, _ in itertools.groupby(passes(operations))]


def transposes(operations):
    return sum(operation.startswith("Transpose") for operation in operations)


def stays_quantized(session):
    """Whether all nodes are fused into integer operators, and have kernels."""
    return not any(
        "uantize" in step.operation.removeprefix("Quantized") or step.kernel == "ReferenceKernel"
        for step in session.plan().steps
    )
