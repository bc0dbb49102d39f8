"""Seeded random QDQ networks, whose quantized values have one right answer.

Every scale and every divisor is a power of two, and every bias a whole number of the sums' steps.
So a layer's only rounding is that of its Quantize, in integers and in floats alike.
"""

import dataclasses
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from traced import Traced, TracedGraph, require

DTYPES = [np.uint8, np.int8]
MAX_CHANNELS = 80
#: Of a sum. With its bias it stays below 2^24, so F32 holds it.
MAX_TERMS = 250

FEW_TAPS = [(1, 1), (1, 1), (3, 3), (3, 3), (2, 3)]
#: More than the GEMM driver takes in one block.
MANY_TAPS = [(5, 5), (7, 7), (13, 1), (1, 15), (4, 4), (5, 3)]


@dataclasses.dataclass(frozen=True)
class Image:
    quantized_values: Traced
    #: What they stand for.
    real: Traced
    #: The scale and the zero point.
    encoding: tuple


def is_varied(quantized_values):
    return len(np.unique(quantized_values)) > min(quantized_values.size, 32) / 4


def windows(image, kernel, *, strides, pads, dilations=(1, 1), filler=0):
    """Its axes are the batch, the channel, the result's two and the kernel's two."""
    padded = np.pad(image, [(0, 0), (0, 0), pads[0::2], pads[1::2]], constant_values=filler)
    spans = [(side - 1) * dilation + 1 for side, dilation in zip(kernel, dilations, strict=True)]
    steps = [slice(None, None, step) for step in (1, 1, *strides, *dilations)]
    return sliding_window_view(padded, spans, axis=(2, 3))[tuple(steps)]


def convolve(image, filters, bias, *, group, **window):
    patches = windows(image, filters.shape[2:], **window)
    batch, _, height, width = patches.shape[:4]
    rows = patches.transpose(0, 1, 4, 5, 2, 3).reshape(batch, group, -1, height * width)
    sums = np.einsum("gnk,bgkm->bgnm", filters.reshape(group, -1, rows.shape[2]), rows)
    return sums.reshape(batch, -1, height, width) + bias[:, None, None]


class RandomQuantizedNetwork(TracedGraph):
    """Each layer method takes an `Image` and returns one."""

    def __init__(self, seed, dynamic):
        super().__init__(seed, dynamic)
        self.dtype = self.random.choice(DTYPES)
        channels = self.random.choice([1, 2, 3, 4, 5, 8, 17])
        shapes = [
            (self.random.choice([1, 1, 2]), channels, *self.random.choices(range(4, 29), k=2))
            for _ in self.feeds
        ]
        self.tensors.append(self.fed(shapes))
        layers = 3 * [self.conv] + 2 * [self.depthwise, self.combine]
        layers += [self.max_pool, self.average_pool, self.join, self.dense, self.product]
        count = self.random.randint(2, 7)
        while len(self.tensors) <= count:
            with self.attempt():
                image = self.random.choice(layers)(self.pick())
                require(all(map(is_varied, image.quantized_values.arrays)))
                self.tensors.append(image)
        ends = self.unread(image.real for image in self.tensors)
        self.outputs = [
            x.quantized_values for x in self.tensors[1:] if x.real in ends or self.chance(0.2)
        ]

    def any_dtype(self):
        return self.dtype if self.chance(0.85) else self.random.choice(DTYPES)

    def quantized_values(self, dtype, shape):
        limits = np.iinfo(dtype)
        return self.numbers.integers(limits.min, limits.max, shape, dtype, endpoint=True)

    def zero_points(self, dtype, shape=()):
        middle = np.iinfo(dtype).min + 128
        return np.asarray(middle + self.numbers.integers(-60, 60, shape)).astype(dtype)

    def dequantize(self, quantized_values, scales, points, axis=0):
        def real(quantized_values, *encoding):
            shape = [-1 if each == axis else 1 for each in range(quantized_values.ndim)]
            scales, points = (each.reshape(shape) for each in encoding)
            return (quantized_values.astype(np.float64) - points) * scales

        return self.apply("DequantizeLinear", real, quantized_values, scales, points, axis=axis)

    def image(self, quantized_values, encoding):
        return Image(quantized_values, self.dequantize(quantized_values, *encoding), encoding)

    def fed(self, shapes):
        dtype = self.any_dtype()
        encoding = np.float32(2.0 ** self.random.randint(-7, -5)), self.zero_points(dtype)
        return self.image(
            self.input([self.quantized_values(dtype, shape) for shape in shapes]), encoding
        )

    def calibrate(self, real):
        """An encoding that about fits the values, so that often a few of them saturate."""
        values = np.concatenate([[0], *(array.ravel() for array in real.arrays)])
        # Within these limits, F32 holds the sum of any two images.
        require(2**-4 < np.ptp(values) < 2**6)
        scale = 2.0 ** round(math.log2(np.ptp(values) / 255))
        limits = np.iinfo(self.any_dtype())
        point = limits.min + 128 - round((values.min() + values.max()) / 2 / scale)
        return np.float32(scale), np.clip(point, limits.min, limits.max).astype(limits.dtype)

    def quantize(self, real, encoding=None):
        def quantized_values(real, scale, point):
            limits = np.iinfo(point.dtype)
            steps = np.round(real / scale) + point
            return np.clip(steps, limits.min, limits.max).astype(point.dtype)

        encoding = encoding or self.calibrate(real)
        return self.image(self.apply("QuantizeLinear", quantized_values, real, *encoding), encoding)

    def activate(self, real):
        """Quantizes, often after a clamp."""
        if self.chance(0.25):
            real = self.apply("Relu", lambda a: np.maximum(a, 0), real)
        elif self.chance(0.25):
            clipped = self.apply("Clip", np.clip, real, np.float32(-0.75), np.float32(1.25))
            return self.quantize(clipped, self.calibrate(real))
        return self.quantize(real)

    def parameters(self, x, shape, axis):
        """Weights with their channels along `axis`, and a bias."""
        terms = math.prod(shape) // shape[axis]
        require(terms <= MAX_TERMS)
        dtype = self.random.choice(DTYPES)
        each = self.random.choice([(), (shape[axis],)])
        exponents = self.numbers.integers(-1, 2, each) - round(math.log2(64 * math.sqrt(terms)))
        scales = np.exp2(exponents).astype(np.float32)
        is_symmetric = dtype == np.int8 and self.chance(0.6)
        points = np.zeros(each, dtype) if is_symmetric else self.zero_points(dtype, each)
        weights = self.dequantize(self.quantized_values(dtype, shape), scales, points, axis)
        steps = self.numbers.integers(-9000, 9000, shape[axis], np.int32)
        return weights, self.dequantize(steps, scales * x.encoding[0], np.zeros(each, np.int32))

    def window(self, kernel):
        """No pad is as large as the kernel, so every window has a pixel of the image."""
        return {
            "strides": self.random.choices([1, 1, 1, 2], k=2),
            "pads": [self.random.choice([0, side // 2, side // 2]) for side in 2 * kernel],
        }

    def convolution(self, x, filters, group):
        require(filters <= MAX_CHANNELS)
        depth = x.real.size(1) // group
        kernel = self.random.choice(MANY_TAPS if depth <= 5 and self.chance(0.6) else FEW_TAPS)
        options = self.window(kernel)
        options |= {"group": group, "dilations": self.random.choices([1, 1, 1, 2], k=2)}
        operands = x.real, *self.parameters(x, (filters, depth, *kernel), axis=0)
        y = self.apply("Conv", lambda *a: convolve(*a, **options), *operands, **options)
        return self.activate(y)

    def conv(self, x):
        channels = x.real.size(1)
        group = self.random.choice([count for count in (1, 1, 2, 4) if channels % count == 0])
        return self.convolution(x, group * self.random.choice([1, 2, 3, 4, 16, 17, 65]), group)

    def depthwise(self, x):
        channels = x.real.size(1)
        return self.convolution(x, channels * self.random.choice([1, 1, 1, 2, 3]), channels)

    def pool(self, operator, x, kernel, reduce, filler, **attributes):
        window = self.window(kernel)

        def pooled(image):
            return reduce(windows(image, kernel, filler=filler, **window), axis=(4, 5))

        y = self.apply(operator, pooled, x.real, kernel_shape=kernel, **window, **attributes)
        return self.quantize(y, x.encoding if self.chance(0.5) else None)

    def max_pool(self, x):
        return self.pool("MaxPool", x, self.random.choice(FEW_TAPS + MANY_TAPS), np.max, -np.inf)

    def average_pool(self, x):
        if self.chance(0.5):
            return self.pool("AveragePool", x, (2, 2), np.nanmean, np.nan)
        kernel = self.random.choices([1, 2, 4], k=2)
        return self.pool("AveragePool", x, kernel, np.mean, 0, count_include_pad=1)

    def partner(self, x, axes):
        """An earlier image that has the same sizes along these axes, or a new input."""

        def sizes(image):
            return [[shape[axis] for axis in axes] for shape in image.real.shapes]

        earlier = [image for image in self.tensors if image != x and sizes(image) == sizes(x)]
        if earlier and self.chance(0.8):
            return self.random.choice(earlier)
        kept = [axis in axes for axis in range(4)]
        return self.fed([tuple(np.where(kept, shape, 1)) for shape in x.real.shapes])

    def combine(self, x):
        functions = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum}
        name = self.random.choice(["Add", "Add", *functions])
        other = self.partner(x, self.random.choice([range(4), range(4), [1], [0, 2, 3]]))
        operands = self.random.sample([x.real, other.real], 2)
        return self.activate(self.apply(name, functions[name], *operands))

    def join(self, x):
        axis = self.random.choice([1, 1, 1, 0, 2, 3])
        others = [each for each in range(4) if each != axis]
        parts = [x, *(self.partner(x, others) for _ in range(self.random.randint(1, 2)))]
        self.random.shuffle(parts)
        y = self.concat([part.real for part in parts], axis)
        require(y.size(1) <= MAX_CHANNELS)
        return self.quantize(y, x.encoding if self.chance(0.5) else None)

    def dense(self, x):
        """A MatMul by constant weights, along the channels."""
        shape = x.real.size(1), self.random.choice([1, 3, 16, 19, 65])
        weights, bias = self.parameters(x, shape, axis=1)
        y = self.apply("MatMul", np.matmul, self.transpose(x.real, [0, 2, 3, 1]), weights)
        y = self.activate(self.apply("Add", np.add, y, bias) if self.chance(0.7) else y)
        return self.quantize(self.transpose(y.real, [0, 3, 1, 2]), y.encoding)

    def product(self, x):
        """A MatMul of two activations."""
        require(max(shape[3] for shape in x.real.shapes) <= MAX_TERMS)
        stacks, columns = self.random.choice([1, x.real.size(1)]), self.random.choice([1, 7, 19])
        other = self.fed([(1, stacks, shape[3], columns) for shape in x.real.shapes])
        return self.activate(self.apply("MatMul", np.matmul, x.real, other.real))
