"""Tables of one-node test cases.

A row runs at every opset at which its operator changed, on every engine, with its operands both
stored in the model and fed at run time.
"""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import onnx
import pytest

from engines import ROUNDING, assert_gives
from graphs import Graph
from oracles import onnx_runtime

FIRST_OPSET = 7
LAST_OPSET = 27

#: Which operands are initializers. Each arrangement takes another path through the engine.
ARRANGEMENTS = {
    "nothing stored": lambda position: False,
    "weights stored": lambda position: position > 0,
    "first operand stored": lambda position: position == 0,
    "everything stored": lambda position: True,
}


@dataclasses.dataclass(frozen=True)
class Case:
    operator: str
    operands: tuple
    attributes: dict
    outputs: int
    oracle: Callable
    #: The opsets at which the row is valid; `table` narrows it to one.
    opsets: range

    def build(self, is_stored, dynamic=False):
        """The model's bytes, and its feeds."""
        graph = Graph(self.opsets.start)
        values = [
            operand
            if operand is None or is_stored(position)
            else graph.input(operand, shape=[None] * operand.ndim if dynamic else None)
            for position, operand in enumerate(self.operands)
        ]
        names = [f"output{index}" for index in range(self.outputs)]
        graph.node(self.operator, *values, outputs=names, **self.attributes)
        return graph.build(*names), graph.feeds

    def expected(self):
        return self.oracle(*self.build(ARRANGEMENTS["weights stored"]))

    def __str__(self):
        operands = [describe(operand) for operand in self.operands]
        attributes = [f"{name}={describe(value)}" for name, value in self.attributes.items()]
        return f"{self.operator}-{self.opsets.start}({','.join(operands + attributes)})"


def describe(value):
    if not isinstance(value, np.ndarray):
        return str(value).replace(" ", "")
    if value.ndim <= 1 and value.size <= 8 and value.dtype == np.int64:
        return describe(value.tolist())
    dtype = "" if value.dtype == np.float32 else f"{value.dtype}:"
    return dtype + ("x".join(map(str, value.shape)) or "scalar")


def case(operator, /, *operands, **options):
    """A row. Any option but these is an attribute of the node:

    since, until: the first and the last opset. `at` gives both.
    outputs: how many the node has.
    oracle: what gives the expected outputs; by default ONNX Runtime.
    """
    at = options.pop("at", None)
    since, until = options.pop("since", at or FIRST_OPSET), options.pop("until", at or LAST_OPSET)
    operands = tuple(None if operand is None else np.asarray(operand) for operand in operands)
    outputs, oracle = options.pop("outputs", 1), options.pop("oracle", onnx_runtime)
    return Case(operator, operands, options, outputs, oracle, range(since, until + 1))


def known(*outputs):
    """An oracle that gives these outputs."""
    return lambda model, feeds: [np.asarray(output) for output in outputs]


@functools.cache
def revisions():
    """The opsets at which each operator was defined anew."""
    opsets = defaultdict(set)
    for schema in onnx.defs.get_all_schemas_with_history():
        if not schema.domain:
            opsets[schema.name].add(schema.since_version)
    return opsets


def at_each_opset(row):
    changes = revisions()[row.operator]
    first, last = max(row.opsets[0], min(changes)), row.opsets[-1]
    for opset in sorted({first, last} | {change for change in changes if first < change < last}):
        yield dataclasses.replace(row, opsets=range(opset, opset + 1))


def table(*rows):
    """Runs a test, whose argument is `row`, on each row at each of its opsets."""
    return pytest.mark.parametrize(
        "row", [single for row in rows for single in at_each_opset(row)], ids=str
    )


def check(row, bound=0, expected=None):
    """However the node is arranged, every engine is within `bound` of the oracle."""
    expected = row.expected() if expected is None else expected
    checked = set()
    for name, is_stored in ARRANGEMENTS.items():
        for dynamic in (False, True):
            # Rows with few operands have the same model under several arrangements.
            stored = tuple(map(is_stored, range(len(row.operands))))
            key = (stored, dynamic and not all(stored))
            if key not in checked:
                checked.add(key)
                context = f"with {name}" + (" and dynamic shapes" if dynamic else "")
                assert_gives(
                    *row.build(is_stored, dynamic), *expected, bound=bound, context=context
                )


def check_sums(row, terms):
    """Checks an operator whose every result is a sum of at most `terms` products.

    In any order of summation, each term is rounded at most `terms` times, and twice more for a
    scale and a bias. So the error is at most that many roundings of the sum of the terms'
    magnitudes, which the operator itself gives on the operands' magnitudes. The oracle may be as
    far off in the other direction.
    """
    operands = tuple(
        np.abs(operand) if operand is not None and operand.dtype.kind == "f" else operand
        for operand in row.operands
    )
    attributes = {
        name: abs(value) if isinstance(value, float) else value
        for name, value in row.attributes.items()
    }
    (magnitudes,) = dataclasses.replace(row, operands=operands, attributes=attributes).expected()
    check(row, bound=2 * (terms + 2) * ROUNDING * magnitudes.astype(np.float64))
