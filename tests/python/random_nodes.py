"""Seeded single nodes, of the kinds for which sizes and attributes choose among several kernels.

Each function returns a `Case`.
"""

import numpy as np

from cases import case
from graphs import floats, ints, noise


def image(random, channels, rank):
    """Rows are often wide, and channels often few."""
    sizes = [random.randint(1, 6) for _ in range(rank - 1)]
    return noise(random.choice([1, 1, 2]), channels, *sizes, random.choice([2, 7, 25, 67, 300]))


def window(random, sizes):
    """A kernel's shape, and attributes with which it fits the sizes."""
    dilations = [random.choice([1, 1, 1, 2]) for _ in sizes]
    kernel = [
        random.randint(1, min(5, (n - 1) // d + 1)) for n, d in zip(sizes, dilations, strict=True)
    ]
    pads = [random.choice([0, side // 2, side - 1]) for side in 2 * kernel]
    strides = [random.choice([1, 1, 2, 3]) for _ in sizes]
    return kernel, {"dilations": dilations, "pads": pads, "strides": strides}


def convolution(random):
    group = random.choice([1, 1, 2, 9])
    inputs, outputs = random.choices([1, 1, 2, 3, 4, 9], k=2)
    x = image(random, group * inputs, random.randint(1, 3))
    kernel, attributes = window(random, x.shape[2:])
    bias = [noise(group * outputs)] * random.randint(0, 1)
    if random.random() < 0.5:
        filters = noise(group * outputs, inputs, *kernel)
        return case("Conv", x, filters, *bias, group=group, **attributes)
    attributes["pads"] = [pad // 2 for pad in attributes["pads"]]
    attributes["output_padding"] = [random.randrange(step) for step in attributes["strides"]]
    filters = noise(group * inputs, outputs, *kernel)
    return case("ConvTranspose", x, filters, *bias, group=group, **attributes)


def integer_convolution(random):
    group = random.choice([1, 2, 9])
    inputs, outputs = random.choices([1, 1, 3, 9], k=2)
    x = (image(random, group * inputs, random.randint(1, 3)) * 127 + 128).astype(np.uint8)
    kernel, attributes = window(random, x.shape[2:])
    filters = noise(group * outputs, inputs, *kernel, low=0, high=256, dtype=np.uint8)
    return case("ConvInteger", x, filters, np.uint8(99), np.uint8(131), group=group, **attributes)


def pool(random):
    x = image(random, random.choice([1, 3, 17]), random.randint(1, 3))
    kernel, attributes = window(random, x.shape[2:])
    attributes |= {"kernel_shape": kernel, "dilations": [1] * len(kernel)}
    if random.random() < 0.4:
        return case("AveragePool", x, count_include_pad=random.randint(0, 1), **attributes)
    if random.random() < 0.3:
        return case("MaxPool", (x * 127).astype(np.int8), **attributes)
    return case("MaxPool", x, outputs=random.randint(1, 2), **attributes)


def columns_to_image(random):
    sizes = image(random, 1, 2).shape[2:]
    kernel, attributes = window(random, sizes)
    reach = np.multiply(np.subtract(kernel, 1), attributes["dilations"]) + 1
    padded = np.add(sizes, np.reshape(attributes["pads"], (2, 2)).sum(0))
    x = noise(2, 3 * np.prod(kernel), np.prod((padded - reach) // attributes["strides"] + 1))
    return case("Col2Im", x, ints(*sizes), ints(*kernel), **attributes)


def resize(random):
    x = image(random, random.choice([1, 3, 17]), 2)
    scales = floats(1, 1, random.choice([1, 2, 4]), random.choice([0.5, 2, 4]))
    return case("Resize", x, None, scales, mode=random.choice(["nearest", "linear", "cubic"]))


def grid_sample(random):
    x = noise(2, random.choice([1, 3, 17]), random.randint(2, 9), random.randint(2, 40))
    grid = noise(2, random.randint(1, 5), random.randint(1, 70), 2, low=-1.3, high=1.3)
    options = {
        "mode": random.choice(["linear", "nearest"]),
        "padding_mode": random.choice(["zeros", "border", "reflection"]),
        "align_corners": random.randint(0, 1),
    }
    return case("GridSample", x, grid, **options)


def pad(random):
    x = image(random, 3, 2)
    mode = random.choice(["reflect", "edge", "wrap"])
    return case("Pad", x, ints(*(random.randrange(size) for size in 2 * x.shape)), mode=mode)


def lines(random):
    """A tensor, and one of its axes."""
    sizes = [random.choice([1, 3, 70]), random.choice([2, 8, 25, 1100]), random.choice([1, 3, 19])]
    return noise(*sizes), random.choice([1, 1, 0, 2])


def whole(random, x):
    dtype = random.choice([np.float32, np.int32, np.int64])
    return np.round(x * 20).astype(dtype)


def reduction(random):
    x, axis = lines(random)
    name = random.choice(["ReduceSum", "ReduceMax", "ReduceMin", "ArgMax", "ArgMin"])
    if name.startswith("Reduce"):
        return case(name, whole(random, x), ints(axis))
    return case(name, whole(random, x), axis=axis, select_last_index=random.randint(0, 1))


def running_sums(random):
    x, axis = lines(random)
    flags = {name: random.randint(0, 1) for name in ("exclusive", "reverse")}
    return case("CumSum", whole(random, x), np.int64(axis), **flags)


def softmax(random):
    x, axis = lines(random)
    return case(random.choice(["Softmax", "LogSoftmax"]), x * 9, axis=axis)


def instance_norm(random):
    channels = random.choice([1, 3, 17])
    x = image(random, channels, random.randint(1, 3))
    return case("InstanceNormalization", x, noise(channels), noise(channels, seed=1), epsilon=0.01)


def top(random):
    x, axis = lines(random)
    k = min(random.choice([1, 2, 8, 9, 40, 2000]), x.shape[axis])
    return case(
        "TopK", whole(random, x), ints(k), axis=axis, largest=random.randint(0, 1), outputs=2
    )


def element_indexing(random):
    x, axis = lines(random)
    shape = list(x.shape)
    shape[axis] = random.choice([1, 5, 40])
    size, dtype = x.shape[axis], random.choice([np.int32, np.int64])
    indices = noise(*shape, low=-size, high=size, dtype=dtype)
    if random.random() < 0.5:
        return case("GatherElements", x, indices, axis=axis)
    how = random.choice(["add", "max", "min", "mul"])
    return case("ScatterElements", x, indices, noise(*shape), axis=axis, reduction=how)


def matmul(random):
    m, k, n = (random.choice([1, 3, 7, 17, 50, 200]) for _ in range(3))
    batch = random.choice([(), (3,)])
    dtype = random.choice([np.float32, np.float32, np.float64, np.int32])
    a, b = ((noise(*shape) * 9).astype(dtype) for shape in [(*batch, m, k), (k, n)])
    if batch or dtype == np.int32 or random.random() < 0.5:
        return case("MatMul", a, b)
    return case("Gemm", a, b.T.copy(), noise(n, dtype=dtype), transB=1)


KINDS = [
    *(convolution, integer_convolution, pool, columns_to_image, resize, grid_sample, pad),
    *(reduction, running_sums, softmax, instance_norm, top, element_indexing, matmul),
]
