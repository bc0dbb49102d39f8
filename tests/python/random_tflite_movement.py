"""The makers of TFLite's operators that only move elements."""

import math

import numpy as np

from random_tflite import (
    ALL_TYPES,
    BOOL,
    FLOAT,
    INT32,
    INT64,
    NUMBERS,
    QUANTIZED,
    UINT8,
    i32,
    makes,
    result_like,
)
from tflite_graphs import TYPES, Output, options


def data(g, shape, dtypes=ALL_TYPES):
    return g.tensor(g.choice(dtypes), shape)


def indices(g, values):
    return np.array(values, g.choice([INT32, INT64]))


@makes("RESHAPE")
def reshape(g):
    shape = g.shape(0)
    x = data(g, shape)
    cut = g.randint(0, len(shape))
    target = g.sample([*shape[:cut], math.prod(shape[cut:]), *[1] * g.randint(0, 1)][::-1], cut + 1)
    target[g.randrange(len(target))] = -1
    if g.chance():
        g.apply([x, i32(target)], g.copy_of(x), either=(1,))
    else:
        g.apply([x], g.copy_of(x), options("Reshape", newShape=target))


@makes("SQUEEZE")
def squeeze(g):
    shape = [g.choice([1, 1, 2, 3]) for _ in range(g.randint(1, 4))]
    ones = [axis for axis in range(-len(shape), len(shape)) if shape[axis] == 1]
    axes = g.sample(ones, g.randint(0, len(ones)))
    x = data(g, shape)
    g.apply([x], g.copy_of(x), options("Squeeze", squeezeDims=axes))


@makes("EXPAND_DIMS")
def expand_dims(g):
    shape = g.shape(0)
    x, axis = data(g, shape), g.axis(len(shape) + 1)
    g.apply([x, indices(g, g.choice([axis, [axis]]))], result_like(x))


@makes("SHAPE")
def shape_of(g):
    dtype = g.choice([INT32, INT64])
    declared = Output(g.choice([dtype, INT32]))
    g.apply([data(g, g.shape(0))], declared, options("Shape", outType=TYPES[dtype]))


@makes("TRANSPOSE")
def transpose(g):
    shape = g.shape(1, 5)
    order = [axis - g.choice([0, len(shape)]) for axis in g.sample(range(len(shape)), len(shape))]
    x = data(g, shape)
    g.apply([x, i32(order)], g.copy_of(x))


@makes("CONCATENATION")
def concatenation(g):
    shape, dtype = g.shape(), g.choice(ALL_TYPES)
    axis, result = g.axis(len(shape)), g.result(dtype)
    rescales = dtype == UINT8 and g.chance()
    parts = []
    for _ in range(g.randint(1, 3)):
        shape[axis] = g.randint(1, 3)
        parts.append(g.tensor(dtype, shape, like=None if rescales else result))
    settings = options("Concatenation", axis=axis)
    g.apply(parts, result, settings, bound=int(rescales), either=(1, 2))


@makes("PACK")
def pack(g):
    shape, dtype = g.shape(0, 3), g.choice(NUMBERS)
    result = g.choice([g.result(dtype), Output(dtype)])
    parts = [g.tensor(dtype, shape, like=result) for _ in range(g.randint(1, 3))]
    settings = options("Pack", valuesCount=len(parts), axis=g.axis(len(shape) + 1))
    g.apply(parts, result, settings, either=(1, 2))


@makes("UNPACK")
def unpack(g):
    shape = g.shape()
    x, axis = data(g, shape, (FLOAT, INT32, BOOL, *QUANTIZED)), g.axis(len(shape))
    g.apply([x], [result_like(x)] * shape[axis], options("Unpack", num=shape[axis], axis=axis))


@makes("SPLIT")
def split(g):
    shape, parts = g.shape(), g.randint(1, 3)
    axis = g.axis(len(shape))
    shape[axis] *= parts
    x = data(g, shape, NUMBERS)
    results = [g.copy_of(x) for _ in range(parts)]
    g.apply([i32(axis), x], results, options("Split", numSplits=parts), computed=(1,))


@makes("SPLIT_V")
def split_by_sizes(g):
    shape, sizes = g.shape(), g.shape(1, 3)
    axis = g.axis(len(shape))
    shape[axis] = sum(sizes)
    if g.chance():
        sizes[g.randrange(len(sizes))] = -1
    x = data(g, shape, NUMBERS)
    settings = options("SplitV", numSplits=len(sizes))
    g.apply([x, indices(g, sizes), i32(axis)], [g.copy_of(x) for _ in sizes], settings, either=(1,))


@makes("SLICE")
def slice_by_sizes(g):
    shape = g.shape(1, 5)
    begins = [g.randrange(size) for size in shape]
    sizes = [g.choice([-1, g.randint(1, a - b)]) for a, b in zip(shape, begins, strict=True)]
    x = data(g, shape)
    g.apply([x, *indices(g, [begins, sizes])], g.copy_of(x), either=(1, 2))


def apply_strided_slice(g, shape, entries, **settings):
    """An entry is a begin, an end, a step, and the names of the masks that it is in."""
    for mask in ("begin", "end", "ellipsis", "newAxis", "shrinkAxis"):
        settings[f"{mask}Mask"] = sum((mask in entry[3]) << at for at, entry in enumerate(entries))
    x = data(g, shape)
    lists = [i32([entry[column] for entry in entries]) for column in range(3)]
    either = (1,) if "offset" in settings else (1, 2)
    g.apply([x, *lists], g.copy_of(x), options("StridedSlice", **settings), either=either)


def entry_for(g, size):
    masks = {mask for mask in ("begin", "end") if g.chance(0.3)}
    begin, end = (g.choice([g.randint(-7, 7)] * 5 + [2**31 - 1, -(2**31)]) for _ in range(2))
    if g.chance(0.25):
        return g.randint(-size - 1, size - 1), end, g.randint(1, 2), masks | {"shrinkAxis"}
    return begin, end, g.choice([1, 1, 2, 3, 9, -1, -1, -2, -9]), masks


def offset_entry_for(g, size):
    """LiteRT leaves elements undefined unless the slice ends within the axis."""
    step = g.choice([1, 1, 2, -1, -2] if size > 1 else [1, 2])
    begin = g.randrange(size) if step > 0 else g.randrange(1, size)
    length = g.randint(1, size - begin) if step > 0 else -g.randint(1, begin)
    if begin == (0 if step > 0 else size - 1) and g.chance():
        return g.randint(-7, 7), length, step, {"begin"}
    return begin - g.choice([0, size]), length, step, {"shrinkAxis"} if step == length == 1 else ()


@makes("STRIDED_SLICE")
def strided_slice(g):
    shape = g.shape(1, 4)
    if g.chance(0.25):
        return apply_strided_slice(g, shape, [offset_entry_for(g, n) for n in shape], offset=True)
    entries = [entry_for(g, size) for size in shape]
    first = g.randrange(len(shape))
    if g.chance(0.4):
        masks = {"ellipsis"} | {mask for mask in ("newAxis", "shrinkAxis") if g.chance(0.2)}
        entries[first : g.randint(first + 1, len(shape))] = [(1, 2, 1, masks)]
    elif g.chance():
        del entries[first + 1 :]
    for _ in range(g.randint(0, min(2, 5 - len(shape)))):
        masks = {"newAxis"} | {mask for mask in ("begin", "shrinkAxis") if g.chance(0.2)}
        entries.insert(g.randint(0, len(entries)), (1, 2, 1, masks))
    return apply_strided_slice(g, shape, entries)


@makes("GATHER")
def gather(g):
    shape = g.shape()
    x, axis = data(g, shape), g.axis(len(shape))
    positions = indices(g, g.arrays.integers(shape[axis], size=g.shape(0, 2)))
    g.apply([x, positions], g.copy_of(x), options("Gather", axis=axis), either=(0, 1), computed=())


@makes("GATHER_ND")
def gather_nd(g):
    shape = g.shape()
    x, depth = data(g, shape), g.randint(1, len(shape))
    positions = indices(g, g.arrays.integers(shape[:depth], size=[*g.shape(0, 2), depth]))
    g.apply([x, positions], g.copy_of(x), either=(1,))


@makes("PAD", "PADV2")
def pad(g):
    shape = g.shape(1, 5)
    x = data(g, shape, NUMBERS)
    result = g.copy_of(x)
    operands = [x, indices(g, g.arrays.integers(3, size=(len(shape), 2)))]
    if g.operator == "PADV2":
        operands.append(g.tensor(result.dtype, g.choice([[], [1]]), like=result))
    g.apply(operands, result, either=(1, 2))


@makes("MIRROR_PAD")
def mirror_pad(g):
    shape, repeats_edge = g.shape(), g.randint(0, 1)
    amounts = [[g.randrange(size + repeats_edge) for _ in range(2)] for size in shape]
    x = data(g, shape, NUMBERS)
    settings = options("MirrorPad", mode=repeats_edge)
    g.apply([x, indices(g, amounts)], result_like(x), settings, either=(1,))


@makes("TILE")
def tile(g):
    shape = g.shape()
    x = data(g, shape)
    g.apply([x, indices(g, [g.randint(1, 3) for _ in shape])], g.copy_of(x), either=(1,))


@makes("BROADCAST_TO")
def broadcast_to(g):
    shape = g.shape(1, 5)
    x = data(g, g.broadcast_to(shape))
    g.apply([x, indices(g, shape)], g.copy_of(x), either=(1,))


@makes("FILL")
def fill(g):
    value = data(g, [], [dtype for dtype in ALL_TYPES if dtype != UINT8])
    g.apply([indices(g, g.shape()), value], result_like(value), computed=(), either=(0, 1))


@makes("RANGE")
def count(g):
    dtype, sign = g.choice([FLOAT, FLOAT, INT32, INT64]), g.choice([1, -1])
    if dtype == FLOAT:
        start, step = g.randint(-10, 10) / 10, sign / g.randint(1, 50)
        limit = start + sign * g.randint(1, 3)
    else:
        start, step = g.randint(-9, 9), sign * g.randint(1, 4)
        limit = start + sign * g.randint(0, 20)
    operands = [np.array(number, dtype) for number in (start, limit, step)]
    g.apply(operands, Output(dtype), computed=(), either=(0, 1, 2))


@makes("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def shuffle_blocks(g):
    block, to_depth = g.randint(1, 3), g.operator == "SPACE_TO_DEPTH"
    factors = [1, block, block, 1] if to_depth else [1, 1, 1, block * block]
    x = data(g, np.multiply(g.image_shape(most=3), factors), NUMBERS)
    settings = options("SpaceToDepth" if to_depth else "DepthToSpace", blockSize=block)
    g.apply([x], g.copy_of(x), settings)


@makes("SPACE_TO_BATCH_ND")
def space_to_batch(g):
    shape = g.shape(3, 4)
    block = [g.randint(1, 3) for _ in shape[1:-1]]
    before = g.arrays.integers(3, size=len(block))
    amounts = np.stack([before, -(before + shape[1:-1]) % block], 1)
    x = data(g, shape, NUMBERS)
    g.apply([x, i32(block), i32(amounts)], result_like(x), either=(2,))


@makes("BATCH_TO_SPACE_ND")
def batch_to_space(g):
    shape = g.shape(3, 4)
    block = [g.randint(1, 3) for _ in shape[1:-1]]
    shape[0] *= math.prod(block)
    limits = (np.multiply(block, shape[1:-1]) + 1) // 2
    amounts = g.arrays.integers(limits, size=(2, len(block))).T
    x = data(g, shape, NUMBERS)
    g.apply([x, i32(block), i32(amounts)], result_like(x), either=(2,))


@makes("SELECT", "SELECT_V2")
def select(g):
    # Where all operands have one element, LiteRT keeps the declared shape.
    shape, dtype = [g.randint(2, 4), *g.shape(0, 3)], g.choice(ALL_TYPES)
    if g.operator == "SELECT":
        shapes = [g.choice([shape, shape[:1], shape[:1], []]), shape, shape]
    else:
        shapes = g.sample([shape, g.broadcast_to(shape), g.broadcast_to(shape)], 3)
    condition, a, b = map(g.tensor, [BOOL, dtype, dtype], shapes)
    g.apply([condition, a, b], g.copy_of(a), either=(1, 2))
