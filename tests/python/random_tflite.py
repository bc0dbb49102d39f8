"""A seeded TFLite graph around one operator, which declares as little as LiteRT lets it.

A maker is a function of a `RandomTfliteGraph` that draws the operands and options, and calls
`apply`. It keeps to what LiteRT's kernels define, so a refusal on either side is a failure.
"""

import random

import numpy as np

from engines import ROUNDING
from tflite_graphs import Output, QuantizedArray, TfliteGraph

FLOAT, INT32, INT64, BOOL, INT8, UINT8 = map(np.dtype, ("f4", "i4", "i8", "?", "i1", "u1"))
QUANTIZED = (INT8, UINT8)
NUMBERS = (FLOAT, INT32, INT64, *QUANTIZED)
ALL_TYPES = (*NUMBERS, BOOL)

#: For each operator, the function that makes a node of it.
MAKERS = {}


def makes(*operators):
    def register(maker):
        MAKERS.update(dict.fromkeys(operators, maker))
        return maker

    return register


def i32(values):
    return np.array(values, np.int32)


def array_of(tensor):
    return tensor.quantized_values if isinstance(tensor, QuantizedArray) else np.asarray(tensor)


def result_like(tensor):
    if isinstance(tensor, QuantizedArray):
        return Output(tensor.quantized_values.dtype, tensor.scale, tensor.zero_point)
    return Output(tensor.dtype)


def roundings(terms):
    """The bound for a float sum of that many numbers within ±1, which both sides round."""
    return 2 * terms * terms * ROUNDING


class RandomTfliteGraph(random.Random):
    def __init__(self, operator, seed):
        super().__init__(f"{operator} {seed}")
        self.operator = operator
        self.arrays = np.random.default_rng(self.getrandbits(32))
        self.graph = TfliteGraph()
        self.has_open_sizes = self.chance(0.4)
        MAKERS[operator](self)

    def chance(self, probability=0.5):
        return self.random() < probability

    def shape(self, least_rank=1, most_rank=4):
        return [self.randint(1, 5) for _ in range(self.randint(least_rank, most_rank))]

    def image_shape(self, least=1, most=8):
        height, width = (self.randint(least, most) for _ in range(2))
        return [self.randint(1, 2), height, width, self.randint(1, 5)]

    def broadcast_to(self, shape):
        """A shape that broadcasts to this one."""
        kept = shape[self.choice([0, self.randint(0, len(shape))]) :]
        return [1 if self.chance(0.25) else size for size in kept]

    def axis(self, rank):
        return self.randrange(-rank, rank)

    def zero_point(self, dtype):
        return self.randint(-30, 30) + (128 if dtype == UINT8 else 0)

    def tensor(self, dtype, shape, low=-1, high=1, like=None):
        """Floats are in [low, high), and integers in 9 times that. `like` lends its scale."""
        if dtype in QUANTIZED:
            limits = np.iinfo(dtype)
            values = self.arrays.integers(limits.min, limits.max, shape, dtype, endpoint=True)
            like = like or self.result(dtype)
            return QuantizedArray(np.asarray(values), like.scale, like.zero_point)
        values = np.asarray(self.arrays.uniform(low, high, shape))
        if dtype == BOOL:
            return np.asarray(values > 0)
        return np.asarray(values if dtype == FLOAT else 9 * values).astype(dtype)

    def result(self, dtype, reach=2):
        """If it is quantized, it spans about ±`reach`."""
        if dtype not in QUANTIZED:
            return Output(dtype)
        return Output(dtype, reach * self.uniform(0.7, 1.3) / 128, self.zero_point(dtype))

    def copy_of(self, tensor):
        """The result of a kernel that ignores scales: it has the input's, another, or none."""
        same = result_like(tensor)
        return self.choice([same, self.result(same.dtype), Output(same.dtype)])

    def computed(self, tensor):
        """An input of the graph, or an intermediate that is equal to one."""
        shape = list(array_of(tensor).shape)
        # A list's length and an image's channels are fixed, as they are in converted files.
        signature = [-1 if self.chance() else size for size in shape[:-1]] + shape[-1:]
        x = self.graph.input(tensor, signature if self.has_open_sizes else None)
        if self.chance(0.3):
            return x
        result = result_like(tensor)
        identity = "LOGICAL_OR" if result.dtype == BOOL else "MAXIMUM"
        y = self.graph.add(identity, [x, x], result)
        self.graph.graph.tensors[y].shape = self.choice([[], [], shape, [1] * len(shape)])
        return y

    def apply(self, operands, results, settings=None, *, bound=0, computed=(0,), either=()):
        """Adds the node. Its operands are constants, but for those that the positions name."""
        values = [
            self.computed(each) if at in computed or (at in either and self.chance()) else each
            for at, each in enumerate(operands)
        ]
        outputs = self.graph.add(self.operator, values, results, settings)
        self.outputs = outputs if isinstance(outputs, list) else [outputs]
        #: How far a result may be from LiteRT's, in quantization steps if it has them.
        self.bound = bound
