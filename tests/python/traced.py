"""Random graphs whose values NumPy computes as they grow.

A layer can so look at its input's values, and the expected outputs owe nothing to Muntin.
"""

import contextlib
import dataclasses
import random

import numpy as np

from graphs import Graph


class Unsuitable(Exception):
    """A layer does not suit the tensor that it was given."""


def require(condition):
    if not condition:
        raise Unsuitable


@dataclasses.dataclass(frozen=True, eq=False)
class Traced:
    name: str
    #: Its values in each run. They have one type and one rank.
    arrays: tuple
    #: Whether nothing that it depends on was rounded, in whatever order an engine works.
    is_exact: bool = True

    @property
    def dtype(self):
        return self.arrays[0].dtype

    @property
    def rank(self):
        return self.arrays[0].ndim

    @property
    def shapes(self):
        return [array.shape for array in self.arrays]

    def size(self, axis):
        """None if it differs between runs."""
        first, *others = {shape[axis] for shape in self.shapes}
        return None if others else first

    def largest(self):
        return max(np.abs(array.astype(np.float64)).max(initial=0) for array in self.arrays)


def as_view(array, choices):
    """`array` with other strides. Broadcasting also repeats its first slice along one axis."""
    if array.ndim == 0 or array.size == 0:
        return array
    axis = choices.randrange(array.ndim)
    match choices.choice(["transposed", "stepped", "reversed", "broadcast"]):
        case "transposed":
            order = choices.sample(range(array.ndim), array.ndim)
            return array.transpose(order).copy().transpose(np.argsort(order))
        case "stepped":
            spread = np.stack([array[::-1], array], axis + 1)
            return spread[(slice(None),) * (axis + 1) + (1,)]
        case "reversed":
            return np.flip(np.flip(array, axis).copy(), axis)
        case _:
            return np.broadcast_to(array.take([0], axis), array.shape)


class TracedGraph:
    """A dynamic one has two runs, with different shapes."""

    def __init__(self, seed, dynamic):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.graph = Graph(opset=18)
        self.dynamic = dynamic
        self.feeds = [{} for _ in range(1 + dynamic)]
        #: What the next layer may read.
        self.tensors = []

    def chance(self, probability):
        return self.random.random() < probability

    def input(self, arrays):
        """Half of all inputs are fed as views."""
        arrays = [as_view(array, self.random) if self.chance(0.5) else array for array in arrays]
        x = Traced(f"input{len(self.graph.inputs)}", tuple(arrays))
        hides_sizes = self.dynamic and self.chance(0.5)
        shape = [None if hides_sizes else x.size(axis) for axis in range(x.rank)]
        self.graph.input(arrays[0], x.name, shape)
        for feeds, array in zip(self.feeds, arrays, strict=True):
            feeds[x.name] = array
        return x

    def constant(self, array):
        array = np.asarray(array)
        return Traced(self.graph.constant(array), (array,) * len(self.feeds))

    def compute(self, function, *operands, rounds=False):
        """The fields of a `Traced` but its name. F32 is computed in float64, and rounded once."""

        def recast(array, source, target):
            array = np.asarray(array)
            return array.astype(target) if array.dtype == source else array

        results = []
        for arrays in zip(*(x.arrays for x in operands), strict=True):
            try:
                result = function(*(recast(array, np.float32, np.float64) for array in arrays))
            except (ValueError, IndexError) as error:  # NumPy's verdict on the shapes.
                raise Unsuitable from error
            results.append(recast(result, np.float64, np.float32))
        return tuple(results), not rounds and all(x.is_exact for x in operands)

    def apply(self, operator, function, *operands, rounds=False, **attributes):
        """Adds a node that computes what `function` does. An array becomes an initializer."""
        operands = [x if isinstance(x, Traced) else self.constant(x) for x in operands]
        fields = self.compute(function, *operands, rounds=rounds)
        return Traced(self.graph.node(operator, *(x.name for x in operands), **attributes), *fields)

    def transpose(self, x, order):
        return self.apply("Transpose", lambda a: a.transpose(order), x, perm=order)

    def concat(self, parts, axis):
        return self.apply("Concat", lambda *a: np.concatenate(a, axis), *parts, axis=axis)

    def pick(self):
        """Mostly the newest, which makes the chains that fuse."""
        return self.tensors[-1] if self.chance(0.75) else self.random.choice(self.tensors)

    @contextlib.contextmanager
    def attempt(self):
        """Takes back a layer that proves unsuitable. Only its inputs stay, unread."""
        lists = self.tensors, self.graph.nodes, self.graph.initializers
        lengths = [len(each) for each in lists]
        try:
            yield
        except Unsuitable:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]

    def unread(self, tensors):
        operands = {name for node in self.graph.nodes for name in node.input}
        return [x for x in tensors if x.name not in operands]
