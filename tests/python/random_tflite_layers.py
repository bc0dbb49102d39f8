"""The makers of TFLite's GEMMs, and of its operators along axes."""

import math

import numpy as np

from random_tflite import (
    BOOL,
    FLOAT,
    INT8,
    INT32,
    INT64,
    NUMBERS,
    QUANTIZED,
    UINT8,
    i32,
    makes,
    result_like,
    roundings,
)
from random_tflite_arithmetic import bound_for, probabilities
from tflite_graphs import TYPES, Output, QuantizedArray, options

SAME, VALID = 0, 1

#: The types of a layer's data and weights. Old hybrid files call int8 weights UINT8.
FORMS = [(FLOAT, FLOAT), (INT8, INT8), (UINT8, UINT8), (FLOAT, INT8)]
OLD_HYBRID = (FLOAT, UINT8)


class Layer:
    """The operands of a GEMM. `axis` is that of the weights' output channels."""

    def __init__(self, g, form, shape, weights_shape, axis=0, per_channel=None):
        data_type, weights_type = form
        channels = weights_shape[axis]
        terms = math.prod(weights_shape) // channels + 1
        self.data = g.tensor(data_type, shape)
        self.result = g.result(data_type, reach=2 * math.sqrt(terms))
        self.weights, self.bias = g.tensor(FLOAT, weights_shape), g.tensor(FLOAT, [channels])
        self.bound = bound_for(data_type, terms)
        if weights_type == FLOAT:
            return
        per_channel = weights_type == INT8 and (g.chance() if per_channel is None else per_channel)
        scale = g.arrays.uniform(0.5, 1, channels if per_channel else 1) / 127
        values = (self.weights * 127).round().astype(INT8).view(weights_type)
        zero_point = g.zero_point(UINT8) if data_type == UINT8 else 0
        self.weights = QuantizedArray(values, scale, zero_point, axis)
        if data_type == FLOAT:
            # LiteRT rounds a hybrid layer's data to 8 bits: by a step at most, at the ends.
            self.bound += terms / 127
            return
        # LiteRT checks the bias's scale only where the weights have a single one.
        steps, scale = (self.bias * 9000).astype(INT32), scale * self.data.scale
        stated = g.choice([scale, None, scale[0], 1.0]) if len(scale) > 1 else scale
        self.bias = QuantizedArray(steps, stated)


def window(g, kind, **fields):
    strides = {"strideH": g.randint(1, 3), "strideW": g.randint(1, 3)}
    return options(
        kind,
        padding=g.choice([SAME, VALID]),
        fusedActivationFunction=g.randint(0, 3),
        **strides,
        **fields,
    )


def dilations(g):
    return {"dilationHFactor": g.randint(1, 2), "dilationWFactor": g.randint(1, 2)}


def kernel(g):
    return [g.randint(1, 3), g.randint(1, 3)]


@makes("CONV_2D")
def convolution(g):
    form, shape = g.choice([*FORMS, OLD_HYBRID]), g.image_shape(least=5)
    is_hybrid = form[0] != form[1]
    groups = 1 if is_hybrid else g.choice([1, 1, 2, 3])
    filters = [groups * g.randint(1, 4), *kernel(g), shape[3]]
    shape[3] *= groups
    layer = Layer(g, form, shape, filters)
    settings = window(g, "Conv2D", **dilations(g))
    operands = [layer.data, layer.weights, layer.bias]
    either = (1, 2) if form == (FLOAT, FLOAT) else ()
    g.apply(operands, layer.result, settings, bound=layer.bound, either=either)


@makes("DEPTHWISE_CONV_2D")
def depthwise(g):
    form, shape, multiplier = g.choice(FORMS), g.image_shape(least=5), g.choice([1, 1, 2, 3])
    filters = [1, *kernel(g), shape[3] * multiplier]
    layer = Layer(g, form, shape, filters, axis=3, per_channel=form == (FLOAT, INT8) or None)
    stated = g.choice([multiplier, 0, 7])
    settings = window(g, "DepthwiseConv2D", depthMultiplier=stated, **dilations(g))
    g.apply([layer.data, layer.weights, layer.bias], layer.result, settings, bound=layer.bound)


@makes("TRANSPOSE_CONV")
def transposed_convolution(g):
    shape, channels = g.image_shape(most=4), g.randint(1, 4)
    filters = [channels, g.randint(1, 4), g.randint(1, 4), shape[3]]
    layer = Layer(g, g.choice(FORMS), shape, filters)
    settings = window(g, "TransposeConv")
    strides = [settings[1].strideH, settings[1].strideW]
    # Any size from which a convolution gives the image's.
    sizes = np.multiply(np.subtract(shape[1:3], 1), strides) + g.arrays.integers(strides)
    sizes += filters[1:3] if settings[1].padding == VALID else 1
    operands = [i32([shape[0], *sizes, channels]), layer.weights, layer.data, layer.bias]
    declared = g.choice([(), (shape[0], 1, 1, channels)])
    result = Output(layer.result.dtype, layer.result.scale, layer.result.zero_point, declared)
    operands = operands[: g.randint(3, 4)]
    g.apply(operands, result, settings, bound=layer.bound, computed=(2,), either=(0,))


@makes("FULLY_CONNECTED")
def fully_connected(g):
    form, shape, keeps_axes = g.choice([*FORMS, OLD_HYBRID]), g.shape(2), g.chance()
    depth = shape[-1] if keeps_axes else math.prod(shape[g.randint(-2, -1) :])
    layer = Layer(g, form, shape, [g.randint(1, 9), depth])
    settings = options(
        "FullyConnected",
        keepNumDims=keeps_axes,
        fusedActivationFunction=g.randint(0, 3),
        asymmetricQuantizeInputs=g.chance(),
    )
    operands = [layer.data, layer.weights, g.choice([layer.bias, None])]
    either = (1,) if form[0] == form[1] and np.size(getattr(layer.weights, "scale", 1)) == 1 else ()
    g.apply(operands, layer.result, settings, bound=layer.bound, either=either)


@makes("BATCH_MATMUL")
def batch_matmul(g):
    batch, (m, k, n) = g.shape(0, 3), g.shape(3, 3)
    transposes_a, transposes_b = g.chance(), g.chance()
    first, second = g.sample([batch, g.broadcast_to(batch)], 2)
    first = [*first, *([k, m] if transposes_a else [m, k])]
    second = [*second, *([n, k] if transposes_b else [k, n])]
    settings = options("BatchMatMul", adjX=transposes_a, adjY=transposes_b)
    # LiteRT's reference mixes up the data's scales in a hybrid one with several batch axes.
    if len(batch) <= 1 and g.chance(0.3):
        layer = Layer(g, (FLOAT, INT8), first, second, per_channel=False)
        return g.apply([layer.data, layer.weights], Output(), settings, bound=(k + 1) / 127)
    dtype, result_type = g.choice([(FLOAT, FLOAT), (INT8, INT8), (INT8, INT32)])
    operands, result = [g.tensor(dtype, first), g.tensor(dtype, second)], g.result(result_type, 6)
    return g.apply(operands, result, settings, bound=bound_for(result_type, k), either=(1,))


@makes("AVERAGE_POOL_2D", "MAX_POOL_2D")
def pool(g):
    dtype = g.choice([FLOAT, *QUANTIZED])
    x = g.tensor(dtype, g.image_shape(least=4))
    settings = window(g, "Pool2D", filterHeight=g.randint(1, 4), filterWidth=g.randint(1, 4))
    result = g.copy_of(x)
    if dtype in QUANTIZED and result.scale is None:
        settings[1].fusedActivationFunction = 0
    g.apply([x], result, settings, bound=0 if g.operator == "MAX_POOL_2D" else bound_for(dtype, 16))


@makes("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ALL", "REDUCE_ANY")
def reduction(g):
    shape = g.shape()
    axes = [g.axis(len(shape)) for _ in range(g.randint(0, 3))]
    terms = math.prod(shape[axis] for axis in {axis % len(shape) for axis in axes})
    dtype = g.choice(
        {"REDUCE_ALL": [BOOL], "REDUCE_ANY": [BOOL], "REDUCE_PROD": [FLOAT, INT32, INT64]}.get(
            g.operator, NUMBERS
        )
    )
    x = g.tensor(dtype, shape, *([-0.3, 0.3] if g.operator == "REDUCE_PROD" else []))
    result, bound = result_like(x), 0
    if g.operator in ("MEAN", "SUM", "REDUCE_PROD"):
        result = g.result(dtype, 2 * math.sqrt(terms) if g.operator == "SUM" else 2)
        bound = bound_for(dtype, terms)
    listed = axes[0] if len(axes) == 1 and g.chance() else axes
    g.apply([x, i32(listed)], result, options("Reducer", keepDims=g.chance()), bound=bound)


@makes("ARG_MAX", "ARG_MIN")
def position(g):
    shape, dtype = g.shape(), g.choice([INT32, INT64])
    x = g.tensor(g.choice([FLOAT, INT32, BOOL, *QUANTIZED]), shape)
    settings = options(g.operator.title().replace("_", ""), outputType=TYPES[dtype])
    g.apply([x, i32([g.axis(len(shape))])], Output(g.choice([dtype, INT32])), settings)


@makes("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION")
def normalization(g):
    dtype = g.choice([FLOAT, *QUANTIZED])
    least = np.iinfo(dtype).min if dtype in QUANTIZED else None
    result, settings = {
        "SOFTMAX": (probabilities(dtype), options("Softmax", beta=g.uniform(0.3, 2))),
        "LOG_SOFTMAX": (Output() if least is None else Output(dtype, 1 / 16, least + 255), None),
        "L2_NORMALIZATION": (
            Output() if least is None else Output(dtype, 1 / 128, least + 128),
            options("L2Norm"),
        ),
    }[g.operator]
    g.apply([g.tensor(dtype, g.shape())], result, settings, bound=bound_for(dtype, 5))


@makes("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def resize(g):
    dtype = g.choice([FLOAT, *QUANTIZED])
    most = 8 if dtype == INT8 else 50
    shape, sizes = g.image_shape(most=most), [g.randint(1, most), g.randint(1, most)]
    mapping = g.choice([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
    settings, bound = options("ResizeNearestNeighbor", **mapping), 0
    if g.operator == "RESIZE_BILINEAR":
        settings = options("ResizeBilinear", **mapping)
        # LiteRT's positions are float32; for int8 they move in steps rounded to 10 bits.
        bound = (
            roundings(most) if dtype == FLOAT else 1 + (dtype == INT8) * 255 * sum(sizes) / 2**11
        )
    x = g.tensor(dtype, shape)
    g.apply([x, i32(sizes)], g.copy_of(x), settings, bound=bound, either=(1,))
