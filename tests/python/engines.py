"""Runs a model in every way that Muntin can, and compares the results."""

import os

import numpy as np

import muntin

#: Half the gap between 1 and the next float32: the most relative error that one rounding adds.
ROUNDING = 2.0**-24

#: The relative L2 error that whole models are held to.
MODEL_TOLERANCE = 1e-4


def chosen_engines():
    """All that this machine has, or those that MUNTIN_TEST_ENGINES names."""
    engines = {isa: {"isa": isa} for isa in muntin.isas()} | {"reference": {"reference": True}}
    if muntin.gles.adapters():
        engines["gles"] = {"device": "gles"}
    elif os.environ.get("MUNTIN_REQUIRE_GLES") == "1":
        muntin.gles.Context()  # Raises, with the cause.
    chosen = os.environ.get("MUNTIN_TEST_ENGINES")
    names = chosen.split(",") if chosen else engines
    if missing := set(names) - set(engines):
        raise LookupError(f"MUNTIN_TEST_ENGINES names {missing}, but there are only {[*engines]}")
    return {name: engines[name] for name in names}


#: The options of a session on each tier, on the reference and on the GPU.
ENGINES = chosen_engines()

#: Those that run the optimised graph.
OPTIMISING_ENGINES = {name: options for name, options in ENGINES.items() if name != "reference"}


def sessions(model):
    """Yields each engine's name, and a session on it."""
    loaded = muntin.Model(model)
    for name, options in ENGINES.items():
        yield name, muntin.Session(loaded, threads=1, **options)


def assert_within(actual, expected, bound=0, context=""):
    """Each element is within its `bound` of the expected one. NaNs and infinities must match."""
    assert actual.shape == expected.shape, context
    assert actual.dtype == expected.dtype, context
    right = actual == expected
    if expected.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            distance = np.abs(actual.astype(np.float64) - expected)
        right |= np.isfinite(expected) & (distance <= bound)
        right |= np.isnan(expected) & np.isnan(actual)
    if not np.all(right):
        at = tuple(map(int, np.unravel_index(np.argmin(right), expected.shape)))
        raise AssertionError(
            f"{context}: {np.count_nonzero(~right)} of {expected.size} elements are wrong; at {at}"
            f" {actual[at]!r} should be within {np.broadcast_to(bound, expected.shape)[at]:.3g}"
            f" of {expected[at]!r}"
        )


def assert_same_network(actual, expected, context=""):
    """Two runs of a graph whose values are of order one agree as whole models must."""
    assert actual.shape == expected.shape, context
    assert actual.dtype == expected.dtype, context
    # An output that cancels to nearly zero still carries the rounding errors of its terms.
    size = max(np.linalg.norm(expected.astype(np.float64)), np.sqrt(expected.size))
    distance = np.linalg.norm(actual.astype(np.float64) - expected)
    assert distance <= MODEL_TOLERANCE * size, context


def assert_gives(model, feeds, *expected, bound=0, context=""):
    """Every engine gives these outputs."""
    for engine, session in sessions(model):
        outputs = session.run(feeds)
        assert len(outputs) == len(expected)
        for (name, actual), wanted in zip(outputs.items(), expected, strict=True):
            assert_within(actual, np.asarray(wanted), bound, f"{name} on {engine} {context}")
