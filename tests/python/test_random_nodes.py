"""Seeded single nodes, against ONNX Runtime."""

import dataclasses
import os
import random

import pytest

import muntin
from engines import ENGINES, assert_same_network, assert_within
from oracles import onnx_runtime
from random_nodes import KINDS

#: Raise it for a longer search.
COUNT = int(os.environ.get("MUNTIN_RANDOM_GRAPHS", "150")) // 3
#: Each new node compiles shaders, so the GPU takes only one seed in this many.
GPU_STRIDE = 25


@pytest.mark.parametrize("seed", range(COUNT))
@pytest.mark.parametrize("kind", KINDS)
def test_a_node_is_right_with_the_same_bits_on_any_threads(kind, seed):
    row = dataclasses.replace(kind(random.Random(seed)), opsets=range(21, 22))
    feeds_weights = seed % 4 == 0 and row.operator != "Col2Im"
    file, feeds = row.build(lambda position: position > 0 and not feeds_weights, seed % 3 == 0)
    model, expected = muntin.Model(file), onnx_runtime(file, feeds)
    for engine, options in ENGINES.items():
        if engine == "gles" and seed % GPU_STRIDE:
            continue
        alone, team = (muntin.Session(model, threads=count, **options) for count in (1, 3))
        results = zip(alone.run(feeds).values(), team.run(feeds).values(), expected, strict=True)
        for result, threaded, wanted in results:
            compare = assert_same_network if wanted.dtype.kind == "f" else assert_within
            compare(result, wanted, context=f"{row} on {engine}")
            assert threaded.tobytes() == result.tobytes(), f"{row} on {engine}"
