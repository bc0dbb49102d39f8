"""Seeded TFLite operators against LiteRT's reference kernels, over their options and types."""

import re
import zlib
from pathlib import Path

import pytest
from ai_edge_litert.interpreter import OpResolverType

import random_tflite_arithmetic  # noqa: F401
import random_tflite_indexing  # noqa: F401
import random_tflite_layers  # noqa: F401
import random_tflite_movement  # noqa: F401
from engines import ENGINES
from random_tflite import MAKERS, RandomTfliteGraph
from test_random_graphs import COUNT, GPU_STRIDE
from tflite_graphs import check

ON_THE_CPU = [engine for engine in ENGINES if engine != "gles"]


@pytest.mark.parametrize("operator", sorted(MAKERS))
def test_an_operator_gives_what_litert_does_whatever_is_declared(operator):
    # This one's reference kernel leaves out the last channel of its window.
    is_flawed = operator == "LOCAL_RESPONSE_NORMALIZATION"
    resolver = OpResolverType.BUILTIN if is_flawed else OpResolverType.BUILTIN_REF
    for seed in range(COUNT // 6):
        case = RandomTfliteGraph(operator, seed)
        uses_gpu = (zlib.crc32(operator.encode()) + seed) % GPU_STRIDE == 0
        engines = ENGINES if uses_gpu else ON_THE_CPU
        settings = {"engines": engines, "resolver": resolver, "context": f"seed {seed}"}
        check(case.graph, *case.outputs, bound=case.bound, **settings)


def test_every_builtin_operator_in_the_manual_is_drawn():
    manual = (Path(__file__).parents[2] / "docs/tflite.md").read_text()
    table = manual[manual.index("| GEMMs") : manual.index("| Recurrent")]
    assert set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", table)) == set(MAKERS)
