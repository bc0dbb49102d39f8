"""The layers of a `RandomTensorGraph` that only move elements."""

import numpy as np

from graphs import ints
from traced import Traced, require

INT64 = np.iinfo(np.int64)


def shape_of(g, x):
    return g.apply("Shape", lambda a: ints(*a.shape), x)


def transpose(g, x):
    require(x.rank >= 2)
    return g.transpose(x, g.random.sample(range(x.rank), x.rank))


def reshape(g, x):
    """Merges neighbouring axes and may cut them anew, with the other sizes from the graph."""
    first = g.random.randint(0, x.rank)
    last = g.random.randint(first, min(first + 3, x.rank))
    middle = g.random.choice([[-1], [-1], [-1, 1], [2, -1], [-1, 2], [-1, 3]])
    shape = shape_of(g, x)
    before, after = (
        g.apply("Slice", lambda a, start, end: a[start[0] : end[0]], shape, ints(start), ints(end))
        for start, end in [(0, first), (last, x.rank)]
    )
    # NumPy refuses a size of 0 beside the -1, so none is taken for "keep this size".
    return g.apply("Reshape", np.reshape, x, g.concat([before, ints(*middle), after], 0))


def squeeze(g, x):
    axes = [axis for axis in range(x.rank) if x.size(axis) == 1 and g.chance(0.7)]
    require(axes)
    return g.apply("Squeeze", lambda a, _: a.squeeze(tuple(axes)), x, ints(*axes))


def unsqueeze(g, x):
    axis = g.random.randint(-x.rank - 1, x.rank)
    return g.apply("Unsqueeze", lambda a, _: np.expand_dims(a, axis), x, ints(axis))


def strided_slice(g, x):
    axes = g.axes(x, g.random.randint(1, 2))
    steps = g.random.choices([1, 1, 2, 3, -1, -1, -2], k=len(axes))
    # Going backwards, ONNX and NumPy differ on a start before the first element.
    starts = [g.random.choice([0, 0, 1, -2] if step > 0 else [-1, -1, 2, 99]) for step in steps]
    ends = [
        g.random.choice([INT64.max, 99, -1, 3] if step > 0 else [INT64.min, -99, 0])
        for step in steps
    ]
    index = [slice(None)] * x.rank
    for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(*bounds)
    operands = (ints(*each) for each in (starts, ends, axes, steps))
    return g.apply("Slice", lambda a, *_: a[tuple(index)], x, *operands)


def expand(g, x):
    def expanded(a, shape):
        return np.broadcast_to(a, np.broadcast_shapes(a.shape, tuple(shape)))

    y = g.apply("Expand", expanded, x, shape_of(g, g.partner(x)))
    require(y.shapes != x.shapes or g.chance(0.2))
    return y


def concat(g, x):
    (axis,) = g.axes(x, 1)

    def part():
        if g.chance(0.5):
            alike = [y for y in g.tensors if (y.dtype, y.rank) == (x.dtype, x.rank)]
            return g.random.choice([x, *alike])
        shapes = np.array(x.shapes)
        shapes[:, axis] = g.random.choice([0, 1, 2, 5])
        return g.operand(shapes.tolist(), x.dtype)

    parts = [x, *(part() for _ in range(g.random.randint(0, 2)))]
    g.random.shuffle(parts)
    return g.concat(parts, axis)


def split(g, x):
    (axis,) = g.axes(x, 1)
    size = x.size(axis)
    require(size is not None)
    cuts = sorted(g.random.choices(range(size + 1), k=g.random.randint(1, 2)))
    sizes = ints(*np.diff([0, *cuts, size]))
    names = g.graph.Split(x.name, sizes, axis=axis, outputs=len(sizes))
    pieces = zip(*(np.split(array, cuts, axis) for array in x.arrays), strict=True)
    parts = [Traced(name, each, x.is_exact) for name, each in zip(names, pieces, strict=True)]
    g.random.shuffle(parts)
    g.keep(parts[0])
    return parts[1]


def gather(g, x):
    (axis,) = g.axes(x, 1)
    size = min(shape[axis] for shape in x.shapes)
    require(size > 0)
    shape = g.random.choice([(), (), (0,), (1,), (3,), (7,), (2, 3)])
    dtype = g.random.choice([np.int64, np.int64, np.int32])
    arrays = [np.asarray(g.numbers.integers(-size, size, shape, dtype)) for _ in x.arrays]
    indices = g.input(arrays) if g.chance(0.4) else arrays[0]
    return g.apply("Gather", lambda a, at: a.take(at, axis), x, indices, axis=axis)


LAYERS = [transpose, transpose, reshape, reshape, squeeze, unsqueeze, strided_slice, strided_slice]
LAYERS += [expand, concat, split, gather]
