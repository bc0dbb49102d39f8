"""Seeded random graphs on tensors of rank 0 to 5, some of them empty.

Inputs and weights are small whole numbers, so most layers are exact in any order of summation. Only
exact tensors are compared or cast, where a rounding error could flip the result. The others stay of
order one.
"""

import numpy as np

import random_arithmetic
import random_movement
from traced import TracedGraph, require

MAX_RANK = 5
MAX_ELEMENTS = 4000
#: F16 holds every whole number up to here, and F32 any sum of MAX_ELEMENTS products of two.
MAX_EXACT = 64
MAX_ROUNDED = 8

SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 17, 33]


def is_varied(array):
    return len(np.unique(array)) > 3


class RandomTensorGraph(TracedGraph):
    """A layer is a function of this graph and a tensor, which returns a new tensor."""

    def __init__(self, seed, dynamic):
        super().__init__(seed, dynamic)
        self.tensors.append(self.fed(self.any_shapes()))
        count = self.random.randint(4, 16)
        while len(self.tensors) <= count or not self.has_varied_end():
            with self.attempt():
                self.grow()
        self.outputs = self.unread(self.tensors)
        self.outputs += [x for x in self.tensors if x not in self.outputs and self.chance(0.1)]

    def has_varied_end(self):
        return any(is_varied(x.arrays[0]) for x in self.unread(self.tensors))

    def grow(self):
        x = self.pick()
        # Little can be made of a tensor with few values, so start afresh now and then.
        if not is_varied(x.arrays[0]) and self.chance(0.2):
            x = self.fed(self.any_shapes())
        self.keep(self.random.choice(random_arithmetic.LAYERS + random_movement.LAYERS)(self, x))

    def keep(self, x):
        """Lets later layers read it."""
        require(x.rank <= MAX_RANK and all(array.size <= MAX_ELEMENTS for array in x.arrays))
        require(x.largest() <= (MAX_EXACT if x.is_exact else MAX_ROUNDED))
        self.tensors.append(x)

    def any_shapes(self):
        """One for each run."""
        rank = self.random.randint(0, MAX_RANK)
        varies = [self.dynamic and self.chance(0.5) for _ in range(rank)]
        while True:
            first, other = (self.random.choices(SIZES, k=rank) for _ in range(2))
            shapes = [first, np.where(varies, other, first).tolist()][: len(self.feeds)]
            if all(np.prod(shape) <= MAX_ELEMENTS / 4 for shape in shapes):
                break
        if rank and self.chance(0.15):
            shapes[-1][self.random.randrange(rank)] = 0
        return shapes

    def whole_numbers(self, shape, dtype=np.float32, most=4):
        if dtype == np.bool_:
            return np.asarray(self.numbers.random(shape) < 0.6)
        least = 0 if dtype == np.uint8 else -most
        return np.asarray(self.numbers.integers(least, most, shape, endpoint=True)).astype(dtype)

    def fed(self, shapes, dtype=np.float32, most=4):
        require(all(np.prod(shape) <= MAX_ELEMENTS for shape in shapes))
        return self.input([self.whole_numbers(shape, dtype, most) for shape in shapes])

    def operand(self, shapes, dtype=np.float32, most=4):
        """A new input, or often a constant if the runs agree on its shape."""
        if len(set(map(tuple, shapes))) == 1 and self.chance(0.6):
            require(np.prod(shapes[0]) <= MAX_ELEMENTS)
            return self.constant(self.whole_numbers(shapes[0], dtype, most))
        return self.fed(shapes, dtype, most)

    def broadcastable(self, shapes):
        """Shapes that broadcast with these. Each may lack axes, and have more of a single one."""
        rank = len(shapes[0])
        first = self.random.choice([0, self.random.randint(0, rank)])
        kept = {axis: self.chance(0.65) for axis in range(first, rank)}
        wider = self.random.choice([1, 1, 3])
        lead = [2] if first == 0 and self.chance(0.1) else []
        return [
            lead + [(shape[at] if shape[at] != 1 else wider) if kept[at] else 1 for at in kept]
            for shape in shapes
        ]

    def partner(self, x, dtype=None):
        """An earlier tensor, which may prove not to fit, or a new one that broadcasts with x."""
        dtype = x.dtype if dtype is None else dtype
        earlier = [tensor for tensor in self.tensors if tensor.dtype == dtype]
        if earlier and self.chance(0.4):
            return self.random.choice(earlier)
        return self.operand(self.broadcastable(x.shapes), dtype)

    def axes(self, x, count):
        """Different ones, each counted from either end."""
        require(count <= x.rank)
        chosen = self.random.sample(range(x.rank), count)
        return [axis - self.random.choice([0, x.rank]) for axis in chosen]

    def some_axes(self, x):
        return self.axes(x, self.random.randint(1, max(x.rank, 1)))
