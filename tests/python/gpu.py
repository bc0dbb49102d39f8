"""What the tests of the GPU alone share."""

import functools
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

import muntin
from engines import ENGINES, assert_same_network

needs_gpu = pytest.mark.skipif("gles" not in ENGINES, reason='"gles" is not among the engines')

TARGETS = ["generic", "midgard", "bifrost", "valhall", "adreno", "videocore", "nvidia", "software"]

#: The most relative error that rounding to a normal float16 adds.
HALF_ROUNDING = 2.0**-11

#: An environment in which EGL's loader finds no driver.
WITHOUT_DRIVER = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}


@functools.cache
def context_for(target):
    """One for all tests, so that each shader is compiled once."""
    is_clamped = os.environ.get("MUNTIN_GLES_LIMITS") == "minimum"
    return muntin.gles.Context(target=target, minimum_limits=is_clamped)


def on_gpu(model, **options):
    return muntin.Session(model, device="gles", threads=1, **options)


def route(session):
    """Where a run goes, as in "Upload gles Download cpu". Repeats are left out."""
    places = (
        step.kernel if step.kernel in ("Upload", "Download") else step.device
        for step in session.plan().steps
    )
    return " ".join(place for place, _ in itertools.groupby(places))


def run_wholly_on_gpu(model, feeds, **options):
    """The only output of a model, no step of which may run on the CPU."""
    session = on_gpu(model, **options)
    (output,) = session.run(feeds).values()
    assert all(step.device == "gles" for step in session.plan().steps), session.plan()
    return output


def reference(model, feeds):
    """The only output of a model, from the operators that accumulate in float64."""
    (output,) = muntin.Session(model, reference=True, threads=1).run(feeds).values()
    return output


def checked_route(graph, *outputs):
    """Checks two runs on the GPU against the reference, and returns their `route`."""
    model = muntin.Model(graph.build(*outputs))
    expected = muntin.Session(model, reference=True, threads=1).run(graph.feeds)
    session = on_gpu(model)
    for _ in range(2):
        for name, actual in session.run(graph.feeds).items():
            assert_same_network(actual, expected[name], name)
    return route(session)


def run_script(source, *arguments, env=os.environ):
    """What a new interpreter prints. It can import the tests' modules, and must succeed."""
    paths = [Path(__file__).parent, Path(muntin.__file__).parents[1]]
    process = subprocess.run(
        [sys.executable, "-c", source, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=env | {"PYTHONPATH": os.pathsep.join(map(str, paths))},
        timeout=120,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout
