"""The makers of TFLite's scatters, selections, scans, rarer functions and 3-D layers."""

import numpy as np

from engines import ROUNDING
from random_tflite import (
    BOOL,
    FLOAT,
    INT8,
    INT32,
    INT64,
    NUMBERS,
    i32,
    makes,
    result_like,
    roundings,
)
from tflite_graphs import Output, options


def whole_numbers(g, low, high, shape):
    return np.asarray(g.arrays.integers(low, high, shape), np.int32)


@makes("SIN", "COS", "SIGN")
def function(g):
    g.apply([g.tensor(FLOAT, g.shape(), -9, 9)], Output(), bound=8 * ROUNDING)


@makes("ATAN2")
def atan2(g):
    shape = g.shape()
    y, x = (np.round(g.tensor(FLOAT, shape, -2, 2)) * np.float32(g.random()) for _ in range(2))
    g.apply([y, x], Output(), either=(1,), bound=16 * ROUNDING)


@makes("FLOOR_MOD")
def floor_mod(g):
    shape, dtype = g.shape(), g.choice([FLOAT, INT32, INT64])
    divisor = g.tensor(dtype, g.broadcast_to(shape), 0.2, 1) * dtype.type(g.choice([-1, 1]))
    g.apply([g.tensor(dtype, shape, -5, 5), divisor], Output(dtype), either=(1,))


@makes("BITWISE_XOR", "RIGHT_SHIFT")
def bits(g):
    shape = g.shape()
    amounts = whole_numbers(g, 0, 31, g.broadcast_to(shape))
    g.apply([whole_numbers(g, -(2**31), 2**31, shape), amounts], Output(INT32), either=(1,))


@makes("BITCAST")
def bit_cast(g):
    g.apply([g.tensor(FLOAT, g.shape())], Output(INT32))


@makes("FAKE_QUANT")
def fake_quant(g):
    bounds = {"min": g.uniform(-1, 0.1), "max": g.uniform(0.2, 1)}
    settings = options("FakeQuant", numBits=g.randint(2, 8), **bounds)
    g.apply([g.tensor(FLOAT, g.shape())], Output(), settings, bound=4 * ROUNDING)


@makes("ZEROS_LIKE", "RANK")
def of_a_shape(g):
    x = g.tensor(g.choice([FLOAT, INT32, INT64]), g.shape())
    g.apply([x], Output(INT32) if g.operator == "RANK" else result_like(x))


@makes("BROADCAST_ARGS")
def broadcast_args(g):
    shape = g.shape()
    g.apply([i32(shape), i32(g.broadcast_to(shape) or [1])], Output(INT32), either=(1,))


@makes("REVERSE_V2")
def reverse(g):
    shape = g.shape()
    x = g.tensor(g.choice(NUMBERS), shape)
    g.apply([x, i32([g.axis(len(shape))])], result_like(x))


@makes("REVERSE_SEQUENCE")
def reverse_sequence(g):
    shape = g.shape(2)
    time, batch = g.sample(range(len(shape)), 2)
    lengths = whole_numbers(g, 0, shape[time] + 1, shape[batch])
    settings = options("ReverseSequence", seqDim=time, batchDim=batch)
    g.apply([g.tensor(FLOAT, shape), lengths], Output(), settings, either=(1,))


@makes("CUMSUM")
def cumsum(g):
    shape, dtype = g.shape(), g.choice([FLOAT, INT32, INT64])
    settings = options("Cumsum", exclusive=g.chance(), reverse=g.chance())
    g.apply(
        [g.tensor(dtype, shape), i32(g.axis(len(shape)))],
        Output(dtype),
        settings,
        bound=roundings(5),
    )


@makes("TOPK_V2")
def top_k(g):
    shape = g.shape()
    x = g.tensor(g.choice(NUMBERS), shape)
    g.apply([x, i32(g.randint(1, shape[-1]))], [result_like(x), Output(INT32)], either=(1,))


@makes("UNIQUE")
def unique(g):
    x = g.tensor(g.choice([INT32, INT64]), [g.randint(1, 30)])
    g.apply([x], [result_like(x), Output(INT32)], options("Unique"))


@makes("WHERE")
def where(g):
    g.apply([g.tensor(g.choice([BOOL, INT32]), g.shape())], Output(INT64))


@makes("ONE_HOT")
def one_hot(g):
    shape, dtype = g.shape(0, 3), g.choice([FLOAT, INT32])
    operands = [whole_numbers(g, -2, 6, shape), i32(4), g.tensor(dtype, []), g.tensor(dtype, [])]
    g.apply(operands, Output(dtype), options("OneHot", axis=g.randint(-1, len(shape))))


@makes("BUCKETIZE")
def bucketize(g):
    settings = options("Bucketize", boundaries=sorted(g.sample(range(-9, 9), 4)))
    g.apply([g.tensor(g.choice([FLOAT, INT32]), g.shape())], Output(INT32), settings)


@makes("EMBEDDING_LOOKUP")
def embedding_lookup(g):
    shape, dtype = g.shape(2), g.choice([FLOAT, INT8])
    table = g.tensor(dtype, shape, like=Output(INT8, 0.02))
    g.apply([whole_numbers(g, 0, shape[0], 7), table], Output(), bound=8 * ROUNDING)


@makes("SCATTER_ND")
def scatter_nd(g):
    shape, dtype = g.shape(), g.choice([FLOAT, INT32])
    depth = g.randint(1, len(shape))
    indices = whole_numbers(g, 0, shape[:depth], (6, depth))
    operands = [indices, g.tensor(dtype, [6, *shape[depth:]]), i32(shape)]
    g.apply(operands, Output(dtype), either=(1, 2), bound=roundings(6))


@makes("SPARSE_TO_DENSE")
def sparse_to_dense(g):
    shape = g.shape()
    indices = i32(np.argwhere(g.tensor(BOOL, shape) | (np.indices(shape).sum(0) == 0)))
    values = g.tensor(FLOAT, g.choice([[], [len(indices)]]))
    g.apply([indices, i32(shape), values, g.tensor(FLOAT, [])], Output(), either=(2,))


@makes("SEGMENT_SUM")
def segment_sum(g):
    shape = g.shape()
    steps = whole_numbers(g, 0, 2, shape[0])
    segments = i32(np.cumsum(steps) - steps[0])
    g.apply([g.tensor(FLOAT, shape), segments], Output(), either=(1,), bound=roundings(5))


@makes(*(f"UNSORTED_SEGMENT_{name}" for name in ("SUM", "PROD", "MAX", "MIN")))
def unsorted_segments(g):
    shape, dtype = g.shape(), g.choice([FLOAT, INT32])
    segments = whole_numbers(g, -1, 4, shape[: g.randint(1, min(len(shape), 2))])
    operands = [g.tensor(dtype, shape), segments, i32(4)]
    g.apply(operands, Output(dtype), either=(1,), bound=roundings(25))


@makes("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(g):
    shape = g.shape()
    update = g.tensor(FLOAT, [g.randint(1, size) for size in shape])
    operands = [g.tensor(FLOAT, shape), update, whole_numbers(g, -1, 5, len(shape))]
    g.apply(operands, Output(), either=(1, 2))


@makes("MATRIX_DIAG")
def matrix_diag(g):
    g.apply([g.tensor(FLOAT, g.shape(1, 3))], Output())


@makes("MATRIX_SET_DIAG")
def matrix_set_diag(g):
    shape = g.shape(2)
    diagonal = g.tensor(FLOAT, [*shape[:-2], min(shape[-2:])])
    g.apply([g.tensor(FLOAT, shape), diagonal], Output(), either=(1,))


@makes("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def suppression(g):
    corners = g.tensor(FLOAT, [20, 2])
    boxes = np.concatenate([corners, corners + g.tensor(FLOAT, [20, 2], 0.5, 1)], 1)
    operands = [
        boxes,
        g.tensor(FLOAT, [20]),
        i32(g.randint(1, 12)),
        np.float32(0.2),
        np.float32(-0.3),
    ]
    is_v5 = g.operator.endswith("5")
    results = [Output(INT32), *[Output()] * is_v5, Output(INT32)]
    g.apply(operands + [np.float32(0)] * is_v5, results, computed=(0, 1))


@makes("L2_POOL_2D")
def l2_pool(g):
    sizes = {
        name: g.randint(1, 3) for name in ("strideW", "strideH", "filterWidth", "filterHeight")
    }
    settings = options("Pool2D", padding=g.randint(0, 1), **sizes)
    g.apply([g.tensor(FLOAT, g.image_shape(3))], Output(), settings, bound=roundings(9))


@makes("LOCAL_RESPONSE_NORMALIZATION")
def response_normalization(g):
    settings = options(
        "LocalResponseNormalization", radius=g.randint(0, 3), bias=1.5, alpha=0.3, beta=0.7
    )
    g.apply([g.tensor(FLOAT, g.image_shape())], Output(), settings, bound=roundings(7))


@makes("CONV_3D", "CONV_3D_TRANSPOSE")
def convolution_3d(g):
    kernel, strides = ([g.randint(1, 3) for _ in range(3)] for _ in range(2))
    large, is_valid = [g.randint(3, 6) for _ in range(3)], g.randint(0, 1)
    fields = dict(zip(("strideD", "strideH", "strideW"), strides, strict=True))
    settings = options(
        "Conv3D", padding=is_valid, fusedActivationFunction=g.randint(0, 1), **fields
    )
    weights, bound = g.tensor(FLOAT, [*kernel, 2, 3]), roundings(82)
    if g.operator == "CONV_3D":
        operands = [g.tensor(FLOAT, [2, *large, 2]), weights, g.tensor(FLOAT, [3])]
        return g.apply(operands, Output(), settings, bound=bound)
    small = (np.subtract(large, 1) - is_valid * np.subtract(kernel, 1)) // strides + 1
    operands = [
        i32([2, *large, 2]),
        weights,
        g.tensor(FLOAT, [2, *small.tolist(), 3]),
        g.tensor(FLOAT, [2]),
    ]
    return g.apply(operands, Output(), settings, bound=bound, computed=(2,))
