"""The nodes that operators.py times: at the sizes of real models, and at awkward ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import helper

from operator_case import Case, Noise, f32, ints, noise, positions, scalar, stored

TOKENS = (1, 384, 768)
IMAGE = (1, 64, 56, 56)
PICTURE = (1, 3, 320, 320)
SCORES = (1, 12, 128, 128)
VOLUME = (1, 16, 16, 32, 32)
F16 = "float16"


def functions() -> Iterator[Case]:
    names = """Relu LeakyRelu Elu Selu Sigmoid HardSigmoid HardSwish Tanh Softplus Mish Gelu Erf Exp
        Abs Neg Floor Round Sign Sin Cos Tan Atan Asin Acos Sinh Cosh Asinh IsNaN IsInf"""
    yield from (Case(name, f32(*TOKENS)) for name in names.split())
    for name in ("Log", "Sqrt", "Reciprocal", "Acosh"):
        yield Case(name, f32(*TOKENS).within(1, 100))
    yield Case("Sin", f32(1, 128, 4000).within(-30000, 30000))
    yield Case("Clip", f32(*IMAGE), scalar(0), scalar(0.5))
    yield Case("Clip", noise("int64", *TOKENS), scalar(0, "int64"), scalar(511, "int64"))
    for name in ("Abs", "Neg", "Sign"):
        yield from (Case(name, noise(dtype, *TOKENS)) for dtype in ("int32", "int64"))
    yield from (Case(name, noise(F16, *TOKENS)) for name in ("Sigmoid", "Relu", "Tanh"))
    for exponent in (2, 3, 0.5, -0.5, 1.5, 0.3):
        yield Case("Pow", f32(*TOKENS).within(0.1, 4), scalar(exponent))
    yield Case("Pow", f32(*TOKENS), scalar(3, "int64"))
    yield Case("Sqrt", noise("float64", *TOKENS).within(1, 100))


def arithmetic() -> Iterator[Case]:
    broadcasts = [
        (TOKENS, TOKENS),
        (TOKENS, (768,)),
        (TOKENS, (1, 384, 1)),
        (IMAGE, (64, 1, 1)),
        ((1, 2048, 7, 7), (1, 2048, 1, 1)),
        ((1, 320, 320, 3), (3,)),
        ((1, 25200, 4), (1, 25200, 1)),
        ((1, 25200, 2), (2,)),
        ((300, 1, 2), (1, 300, 2)),
        (SCORES, (1, 1, 1, 128)),
    ]
    yield from (Case("Mul", f32(*a), f32(*b)) for a, b in broadcasts)
    for name in ("Add", "Sub", "Div", "Max", "Pow"):
        yield Case(name, f32(*TOKENS).within(0.5, 2), f32(*TOKENS).within(0.5, 2))
    yield Case("Sum", f32(*IMAGE), f32(*IMAGE), f32(*IMAGE))
    yield Case("PRelu", f32(*IMAGE), stored(f32(64, 1, 1)))
    yield Case("Mod", f32(*TOKENS).within(0, 100), scalar(6.25), fmod=1)
    for dtype in ("int32", "int64"):
        x = noise(dtype, *TOKENS)
        yield from (Case(name, x, x.within(1, 100)) for name in ("Add", "Mul", "Div", "Min", "Mod"))
        yield Case("Sub", noise(dtype, 512, 1), noise(dtype, 1, 512))
    for dtype in ("uint8", F16, "float64"):
        yield Case("Add", noise(dtype, *TOKENS), noise(dtype, *TOKENS))


def logic() -> Iterator[Case]:
    for dtype in ("float32", "int32", "int64"):
        x = noise(dtype, *TOKENS)
        yield Case("Equal", x, x)
        yield Case("Greater", x, scalar(0, dtype))
        yield Case("LessOrEqual", noise(dtype, 512, 1), noise(dtype, 1, 512))
    yield Case("Less", f32(1, 25200, 4), f32(4))
    yield Case("Greater", noise("uint8", *PICTURE), scalar(127, "uint8"))
    mask = noise("bool", *TOKENS)
    yield Case("Not", mask)
    yield from (Case(name, mask, mask) for name in ("And", "Or", "Xor"))
    yield Case("And", noise("bool", 1, 1, 512, 512), noise("bool", 1, 1, 1, 512))
    words = noise("int32", *TOKENS)
    yield Case("BitwiseAnd", words, words)
    yield Case("BitwiseNot", words)
    yield Case("BitShift", noise("uint8", *TOKENS), scalar(4, "uint8"), direction="RIGHT")
    yield Case("Where", mask, f32(*TOKENS), f32(*TOKENS))
    yield Case("Where", noise("bool", 1, 1, 128, 128), f32(*SCORES), scalar(-1e4))
    yield Case("Where", noise("bool", 1, 25200, 1), f32(1, 25200, 4), scalar(0))
    yield Case("Where", mask, noise("int64", *TOKENS), scalar(0, "int64"))


def conversions() -> Iterator[Case]:
    pairs = {
        "float32": (F16, "float64", "int32", "int64", "uint8", "int8", "bool"),
        F16: ("float32",),
        "float64": ("float32",),
        "int64": ("float32", "int32", "bool"),
        "int32": ("float32", "int64"),
        "int16": ("float32",),
        "uint8": ("float32", "int32"),
        "bool": ("float32", "int64"),
    }
    for source, targets in pairs.items():
        x = noise(source, *TOKENS).within(0, 100 if source != "bool" else 2)
        yield from (
            Case("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(t))) for t in targets
        )
    for name, dtype in (("QuantizeLinear", "float32"), ("DequantizeLinear", "int8")):
        yield Case(name, noise(dtype, *IMAGE), scalar(0.01), scalar(3, "int8"))
        for shape, axis in ((IMAGE, 1), (TOKENS, 2)):
            scales = stored(f32(shape[axis]).within(0.01, 0.02))
            zeros = stored(noise("int8", shape[axis]).within(-5, 5))
            yield Case(name, noise(dtype, *shape), scales, zeros, axis=axis)
        scales = stored(f32(768, 24).within(0.01, 0.02))
        yield Case(name, noise(dtype, 768, 768), scales, axis=1, block_size=32)
    yield from (Case("DynamicQuantizeLinear", f32(1, n, 384), outputs=3) for n in (16, 512))


def reductions() -> Iterator[Case]:
    for name in ("ReduceSum", "ReduceMax"):
        for shape, axes in (
            (TOKENS, (2,)),
            (TOKENS, (1,)),
            (TOKENS, (0, 1, 2)),
            ((1, 320, 320, 3), (3,)),
            ((1, 320, 320, 3), (1, 2)),
            ((1, 25200, 8), (2,)),
            ((8400, 21), (1,)),
        ):
            yield Case(name, f32(*shape), ints(*axes))
        for dtype in ("int32", "int64"):
            yield from (Case(name, noise(dtype, *TOKENS), ints(axis)) for axis in (1, 2))
    yield Case("ReduceMean", f32(1, 2048, 7, 7), ints(2, 3))
    yield Case("ReduceMean", f32(8, 64, 28, 28), ints(0, 2, 3))
    yield Case("ReduceMin", f32(1, 80, 8400), ints(1))
    yield Case("ReduceProd", f32(300, 300, 2), ints(2))
    for name in ("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSumExp"):
        yield Case(name, f32(*TOKENS), ints(2))
    yield Case("ReduceL2", f32(100000, 3), ints(1))
    for shape, axis in (((16, 32000), 1), ((1, 21, 128, 128), 1), ((100000, 2), 1)):
        yield Case("ArgMax", f32(*shape), axis=axis)
    yield Case("ArgMax", noise("int32", *TOKENS), axis=2)
    yield Case("ArgMin", f32(*TOKENS), axis=2, select_last_index=1)
    for axis in (1, 2):
        yield Case("CumSum", f32(*TOKENS), scalar(axis, "int64"))
    yield Case("CumSum", noise("int64", 32, 4096), scalar(1, "int64"))
    yield Case("CumSum", f32(1, 48000, 9), scalar(1, "int64"))


def normalizations() -> Iterator[Case]:
    for shape, axis in (
        (SCORES, 3),
        ((16, 32000), 1),
        ((1, 21, 128, 128), 1),
        ((1, 16, 4, 8400), 1),
        ((1, 16800, 2), 2),
    ):
        yield Case("Softmax", f32(*shape), axis=axis)
    yield Case("Softmax", noise(F16, *SCORES))
    yield Case("LogSoftmax", f32(200, 1024))
    yield Case("Hardmax", f32(200, 1024))
    for shape in (TOKENS, (1, 3136, 96), (1, 16384, 8)):
        yield Case("LayerNormalization", f32(*shape), *[stored(f32(shape[-1]))] * 2)
    yield Case("RMSNormalization", f32(*TOKENS), stored(f32(768)))
    for shape in (IMAGE, (1, 1024, 7, 7), (1, 256, 1000), (512, 256)):
        parameter = stored(f32(shape[1]).within(0.5, 2))
        yield Case("BatchNormalization", f32(*shape), *[parameter] * 4)
        if len(shape) > 2:
            yield Case("InstanceNormalization", f32(*shape), parameter, parameter)
    yield Case("GroupNormalization", f32(*IMAGE), *[stored(f32(64))] * 2, num_groups=32)
    yield Case("LpNormalization", f32(*TOKENS))
    yield Case("LRN", f32(*IMAGE), size=5)


def movement() -> Iterator[Case]:
    for dtype in ("float32", "uint8"):
        yield Case("Transpose", noise(dtype, 1, 480, 640, 3), perm=[0, 3, 1, 2])
        yield Case("Transpose", noise(dtype, 1, 3, 480, 640), perm=[0, 2, 3, 1])
    for dtype in ("float32", F16, "int64", "uint8"):
        yield Case("Transpose", noise(dtype, *TOKENS), perm=[0, 2, 1])
    yield Case("Transpose", f32(1, 384, 12, 64), perm=[0, 2, 1, 3])
    yield Case("Transpose", f32(1, 257, 500, 2), perm=[0, 2, 1, 3])
    yield Case("Concat", f32(*IMAGE), f32(*IMAGE), axis=1)
    yield Case("Concat", f32(1, 25200, 2), f32(1, 25200, 2), f32(1, 25200, 1), axis=2)
    yield Case("Split", f32(1, 128, 2304), axis=2, num_outputs=3, outputs=3)
    yield Case("Slice", f32(1, 25200, 85), ints(0), ints(4), ints(2))
    yield Case("Slice", f32(*PICTURE), ints(0, 0), ints(320, 320), ints(2, 3), ints(2, 2))
    yield Case("Slice", f32(*TOKENS), ints(-1), ints(-1000), ints(2), ints(-1))
    yield Case("Expand", f32(1, 384, 1), ints(*TOKENS))
    yield Case("Expand", f32(1, 25200, 1), ints(1, 25200, 4))
    yield Case("Tile", f32(1, 64, 64), ints(4, 4, 4))
    yield Case("DepthToSpace", f32(*IMAGE), blocksize=2, mode="CRD")
    yield Case("SpaceToDepth", f32(*PICTURE), blocksize=2)
    for mode in ("constant", "reflect", "edge"):
        yield Case("Pad", f32(*IMAGE), ints(0, 0, 1, 1, 0, 0, 1, 1), mode=mode)
    yield Case("Pad", f32(1, 160000), ints(0, 200, 0, 200), mode="reflect")
    yield Case("Trilu", f32(512, 512))
    yield Case("Trilu", noise("bool", 512, 512), upper=0)


def indexing() -> Iterator[Case]:
    for dtype in ("int64", "int32"):
        yield Case("Gather", stored(f32(8000, 384)), positions(8000, 1, 512, dtype=dtype))
    yield Case("Gather", f32(*TOKENS), positions(768, 512), axis=2)
    yield Case("Gather", f32(25200, 4), positions(25200, 20000))
    yield Case("Gather", f32(1, 25200, 6), scalar(4, "int64"), axis=2)
    yield Case("GatherElements", f32(12, 128, 256), positions(256, 12, 128, 128), axis=2)
    yield Case("GatherElements", f32(1, 8400, 80), positions(8400, 1, 300, 80), axis=1)
    yield Case("GatherND", f32(256, 256), positions(256, 50000, 2))
    yield Case("GatherND", f32(64, 64, 64), positions(64, 4000, 2))
    for reduction in ("add", "max"):
        rows = f32(2000, 64), positions(2000, 4000, 64), f32(4000, 64)
        yield Case("ScatterElements", *rows, reduction=reduction)
    counts = noise("int64", 1000), positions(1000, 100000), noise("int64", 100000)
    yield Case("ScatterElements", *counts, reduction="add")
    every_other_row = np.arange(0, 4000, 2).reshape(-1, 1)
    yield Case("ScatterND", f32(4000, 128), every_other_row, f32(2000, 128))
    yield Case("ScatterElements", f32(384, 768), positions(768, 384, 1), f32(384, 1), axis=1)
    yield Case("OneHot", positions(1000, 384), scalar(1000, "int64"), np.array([0, 1], np.float32))
    for dtype in ("int64", "float32"):
        limit = Noise(dtype, (), 100000, 100000)
        yield Case("Range", scalar(0, dtype), limit, scalar(1, dtype))


def selection() -> Iterator[Case]:
    for shape, k in (((1, 32000), 50), ((1, 24000), 300), ((512, 64), 2), ((1024, 1024), 20)):
        yield Case("TopK", f32(*shape), ints(k), outputs=2)
    yield Case("TopK", f32(1, 8400), ints(8400), outputs=2)
    yield Case("TopK", f32(1, 80, 2100), ints(1), axis=1, outputs=2)
    yield Case("Unique", positions(1000, 50000), outputs=4)
    yield Case("Unique", f32(20000), outputs=4)
    yield Case("NonZero", noise("bool", 512, 512))
    yield Case("NonZero", noise("bool", 250000).within(0, 1.01))
    yield Case("Compress", f32(25200, 6), noise("bool", 25200), axis=0)
    for boxes, classes, least in ((8400, 80, 0.99), (5000, 1, 0.0)):
        operands = f32(1, boxes, 4).within(0, 640), f32(1, classes, boxes).within(0, 1)
        yield Case("NonMaxSuppression", *operands, ints(100), scalar(0.5), scalar(least))


def convolution(
    x: tuple[int, ...], w: tuple[int, ...], dtype: str = "float32", **attributes: Any
) -> Case:
    pads = [size // 2 for size in w[2:]] * 2
    group = {"group": x[1] // w[1]} if x[1] != w[1] else {}
    return Case(
        "Conv", noise(dtype, *x), stored(noise(dtype, *w)), pads=pads, **group, **attributes
    )


def convolutions() -> Iterator[Case]:
    yield convolution(PICTURE, (32, 3, 3, 3), strides=[2, 2])
    for filters in ((64, 64, 3, 3), (128, 64, 1, 1), (64, 1, 3, 3), (64, 1, 7, 7), (128, 1, 3, 3)):
        yield convolution(IMAGE, filters)
    yield from (convolution(IMAGE, (64, width, 3, 3)) for width in (2, 4, 16))
    yield convolution((1, 256, 14, 14), (256, 256, 3, 3), dilations=[2, 2])
    yield convolution((1, 1, 256, 256), (1, 1, 5, 5))
    yield convolution((1, 32, 128, 128), (3, 32, 3, 3))
    yield convolution((1, 1, 48000), (1, 1, 63))
    yield convolution((1, 128, 1000), (128, 128, 7))
    yield convolution((1, 256, 500), (256, 1, 31))
    yield from (convolution(VOLUME, (16, width, 3, 3, 3)) for width in (16, 1))
    yield convolution((1, 64, 28, 28), (64, 64, 3, 3), F16)
    for x, w, group in (
        ((1, 64, 28, 28), (64, 32, 4, 4), 1),
        ((1, 64, 28, 28), (64, 1, 4, 4), 64),
        ((1, 128, 500), (128, 64, 16), 1),
        ((1, 64, 2000), (64, 1, 12), 64),
        ((1, 16, 8, 16, 16), (16, 8, 2, 2, 2), 1),
    ):
        strides = [2] * (len(x) - 2)
        yield Case("ConvTranspose", f32(*x), stored(f32(*w)), strides=strides, group=group)
    for width in (64, 1):
        weights = stored(noise("uint8", 64, width, 3, 3))
        zeros = scalar(128, "uint8"), scalar(128, "uint8")
        yield Case("ConvInteger", noise("uint8", *IMAGE), weights, *zeros, group=64 // width)
    yield Case("ConvInteger", noise("uint8", *IMAGE), noise("uint8", 64, 64, 3, 3), noise("uint8"))
    yield Case("Conv", f32(1, 1, 16000), stored(f32(512, 1, 10)), strides=[5])
    yield Case("Conv", f32(*VOLUME), stored(f32(32, 16, 1, 1, 1)))
    yield Case("ConvTranspose", f32(*IMAGE), stored(f32(64, 3, 4, 4)), strides=[2, 2], pads=[1] * 4)
    yield Case("Col2Im", f32(1, 144, 3136), ints(56, 56), ints(3, 3), pads=[1] * 4)


def pools() -> Iterator[Case]:
    for name in ("MaxPool", "AveragePool"):
        yield Case(name, f32(*IMAGE), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        yield Case(name, f32(1, 1, 256, 256), kernel_shape=[9, 9], pads=[4] * 4)
        yield Case(name, f32(1, 128, 2000), kernel_shape=[4], strides=[4])
        yield Case(name, f32(32, 300, 100), kernel_shape=[100])
        yield Case(name, f32(*VOLUME), kernel_shape=[2] * 3, strides=[2] * 3)
    halving: dict[str, Any] = {"kernel_shape": [2, 2], "strides": [2, 2]}
    yield from (Case("MaxPool", noise(dtype, *IMAGE), **halving) for dtype in (F16, "uint8"))
    yield Case("MaxPool", f32(*IMAGE), outputs=2, **halving)
    yield Case("MaxPool", f32(1, 256, 20, 20), kernel_shape=[13, 13], pads=[6] * 4)
    yield Case("LpPool", f32(*IMAGE), **halving)
    yield Case("GlobalAveragePool", f32(1, 2048, 7, 7))
    yield Case("GlobalMaxPool", f32(*IMAGE))


def sampling() -> Iterator[Case]:
    twice = np.array([1, 1, 2, 2], np.float32)
    for mode in ("nearest", "linear", "cubic"):
        yield Case("Resize", f32(1, 64, 40, 40), None, twice, mode=mode)
        yield Case("Resize", f32(1, 3, 480, 640), None, None, ints(1, 3, 224, 224), mode=mode)
    for mode in ("nearest", "linear"):
        yield Case("Resize", noise("uint8", 1, 3, 240, 320), None, twice, mode=mode)
        yield Case("GridSample", f32(1, 32, 64, 64), f32(1, 64, 64, 2), mode=mode)
    yield Case("AffineGrid", f32(1, 2, 3), ints(*PICTURE))
    yield Case("GridSample", f32(*PICTURE), f32(1, 320, 320, 2))
    regions = np.tile(np.array([[2, 3, 30, 40], [10, 5, 50, 25]], np.float32), (25, 1))
    bins: dict[str, Any] = {"output_height": 7, "output_width": 7, "sampling_ratio": 2}
    yield Case("RoiAlign", f32(*IMAGE), regions, np.zeros(50, np.int64), **bins)


def products() -> Iterator[Case]:
    for rows in (1, 128):
        yield Case("MatMul", f32(rows, 768), stored(f32(768, 768)))
        yield Case("MatMul", f32(rows, 768), f32(768, 768))
    yield Case("MatMul", f32(768, 768), f32(768, 1))
    yield Case("MatMul", f32(1, 12, 128, 64), f32(1, 12, 64, 128))
    yield Case("MatMul", f32(10000, 3, 3), f32(10000, 3, 1))
    yield Case("MatMul", f32(100000, 3), stored(f32(3, 3)))
    for dtype in (F16, "float64", "int32"):
        yield Case("MatMul", noise(dtype, 128, 256), stored(noise(dtype, 256, 256)))
    yield Case("Gemm", f32(8, 2048), stored(f32(1000, 2048)), stored(f32(1000)), transB=1)
    yield Case("MatMulInteger", noise("uint8", 128, 768), stored(noise("uint8", 768, 768)))
    queries, keys = noise("uint8", 12, 128, 64), noise("uint8", 12, 64, 128)
    yield Case("MatMulInteger", queries, keys, noise("uint8"), noise("uint8"))
    yield Case("MatMul", f32(8, 4096), f32(4096, 8))
    yield Case("Einsum", f32(1024, 384), f32(1024, 384), equation="bd,bd->b")
    yield Case("Einsum", f32(12, 128, 64), f32(12, 128, 64), equation="hqd,hkd->hqk")
    yield Case("Einsum", f32(512), f32(512), equation="i,j->ij")
    heads = f32(1, 12, 128, 64)
    yield Case("Attention", heads, heads, heads)
    yield Case("Attention", heads, heads, heads, is_causal=1)
    yield Case("Attention", f32(1, 32, 1, 64), f32(1, 8, 1024, 64), f32(1, 8, 1024, 64))
    for name, gates in (("LSTM", 4), ("GRU", 3)):
        weights = stored(f32(1, gates * 128, 128).within(-0.1, 0.1))
        yield Case(name, f32(100, 1, 128), weights, weights, hidden_size=128)


FAMILIES = (
    *(functions, arithmetic, logic, conversions, reductions, normalizations),
    *(movement, indexing, selection, convolutions, pools, sampling, products),
)
