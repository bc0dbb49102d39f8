"""The layers of a `RandomTensorGraph` that compute."""

import numpy as np

from graphs import element_type, ints
from traced import require

F = np.float32
SUMMABLE = [np.float32, np.int32, np.int64]

ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply}
ARITHMETIC |= {"Min": np.minimum, "Max": np.maximum}
COMPARISONS = {"Equal": np.equal, "Less": np.less, "GreaterOrEqual": np.greater_equal}
LOGIC = {"And": np.logical_and, "Or": np.logical_or, "Xor": np.logical_xor}
REDUCTIONS = {"ReduceSum": np.sum, "ReduceMax": np.max, "ReduceMin": np.min, "ReduceMean": np.mean}


def binary(g, name, a, b):
    return g.apply(name, (ARITHMETIC | COMPARISONS | LOGIC)[name], a, b)


def arithmetic(g, x):
    name = g.random.choice([*(LOGIC if x.dtype == np.bool_ else ARITHMETIC)])
    return binary(g, name, *g.random.sample([x, g.partner(x)], 2))


def comparison(g, x):
    other = g.partner(x)
    require(x.dtype != np.bool_ and x.is_exact and other.is_exact)
    return binary(g, g.random.choice([*COMPARISONS]), x, other)


def where(g, x):
    if x.dtype == np.bool_:
        return g.apply("Where", np.where, x, g.partner(x, F), g.partner(x, F))
    condition = comparison(g, x) if g.chance(0.5) else g.partner(x, np.bool_)
    return g.apply("Where", np.where, condition, *g.random.sample([x, g.partner(x)], 2))


def unary(g, x):
    require(x.dtype == F)
    functions = {"Relu": lambda a: np.maximum(a, 0), "Neg": np.negative, "Tanh": np.tanh}
    name = g.random.choice([*functions])
    return g.apply(name, functions[name], x, rounds=name == "Tanh")


def cast(g, x):
    dtype = g.random.choice([F, np.float16, np.int8, np.uint8, np.int32, np.int64, np.bool_])
    dtype = F if x.dtype != F and g.chance(0.6) else dtype
    require(x.is_exact)
    if x.dtype == F and np.dtype(dtype).kind == "i" and g.chance(0.5):
        x = binary(g, "Mul", x, F(0.75))  # Still exact, and leaves something to truncate.
    # ONNX leaves open what a negative float becomes.
    require(dtype != np.uint8 or x.dtype.kind != "f" or all((a >= 0).all() for a in x.arrays))
    return g.apply("Cast", lambda a: a.astype(dtype), x, to=element_type(dtype))


def reduce(g, name, x, axes, keepdims=1):
    is_mean = name == "ReduceMean"
    require(not is_mean or (x.dtype == F and all(np.take(s, axes).all() for s in x.shapes)))

    def reduced(a, _):
        return REDUCTIONS[name](a, axis=tuple(axes), keepdims=bool(keepdims)).astype(a.dtype)

    return g.apply(name, reduced, x, ints(*axes), keepdims=keepdims, rounds=is_mean)


def reduction(g, x):
    require(x.dtype in SUMMABLE)
    return reduce(g, g.random.choice([*REDUCTIONS]), x, g.some_axes(x), g.random.randint(0, 1))


def matmul(g, x):
    """The other factor is on either side, and is a vector, a matrix or a stack of them."""
    require(x.dtype in SUMMABLE and x.rank > 0)
    is_left = g.chance(0.7)
    depths = [shape[-1 if is_left or x.rank == 1 else -2] for shape in x.shapes]
    width = g.random.choice([0, 1, 2, 3, 5, 16, 19, 19])
    shapes = [[depth, width] if is_left else [width, depth] for depth in depths]
    if g.chance(0.15):
        shapes = [[depth] for depth in depths]
    elif g.chance(0.5):
        stacks = g.broadcastable([shape[:-2] for shape in x.shapes])
        shapes = [stack + shape for stack, shape in zip(stacks, shapes, strict=True)]
    other = g.operand(shapes, x.dtype, most=1)
    y = g.apply("MatMul", np.matmul, *((x, other) if is_left else (other, x)))
    return arithmetic(g, y) if g.chance(0.4) else y


def of_order_one(g, x):
    require(x.dtype == F)
    if x.largest() <= 4:
        return x
    return g.apply("Div", np.divide, x, F(x.largest() / 3), rounds=True)


def normalise(g, x, axis):
    def shares(a):
        powers = np.exp(a - a.max(axis, keepdims=True, initial=-np.inf))
        return powers / powers.sum(axis, keepdims=True)

    return g.apply("Softmax", shares, x, axis=axis, rounds=True)


def softmax(g, x):
    return normalise(g, of_order_one(g, x), *g.axes(x, 1))


def layer_norm(g, x):
    """As PyTorch spells it, or RMSNorm. Along another axis than the last it is a near miss."""
    x = of_order_one(g, x)
    require(x.rank > 0)
    axes = [-1] if g.chance(0.8) else g.axes(x, 1)
    if g.chance(0.75):
        x = binary(g, "Sub", x, reduce(g, "ReduceMean", x, axes))
    variance = reduce(g, "ReduceMean", g.apply("Pow", np.power, x, F(2)), axes)
    if g.chance(0.1):
        g.keep(variance)
    # So large an epsilon keeps a row of equal values from magnifying its rounding errors.
    deviation = g.apply("Sqrt", np.sqrt, binary(g, "Add", variance, F(0.25)))
    y = g.apply("Div", np.divide, x, deviation)
    for name in ("Mul", "Add")[: g.random.randint(0, 2)]:
        y = binary(g, name, y, g.operand([shape[-1:] for shape in x.shapes], most=2))
    return y


def attention(g, x):
    """Spelled out, with x for the queries. Keys, values and the mask may be shared by heads."""
    queries = of_order_one(g, x)
    require(x.rank >= 2)
    counts = g.random.choices([0, 1, 2, 3, 7, 7, 19, 19], k=len(x.shapes))

    def projected(widths):
        stacks = g.broadcastable([shape[:-2] for shape in x.shapes])
        sizes = zip(stacks, counts, widths, strict=True)
        return g.operand([[*stack, count, width] for stack, count, width in sizes], most=1)

    if g.chance(0.3):
        keys = values = queries
    else:
        keys = projected([shape[-1] for shape in x.shapes])
        values = projected([g.random.choice([1, 4, 17])] * len(counts))
    require(keys.rank >= 2)
    keys = g.transpose(keys, [*range(keys.rank - 2), keys.rank - 1, keys.rank - 2])
    scores = g.apply("MatMul", np.matmul, queries, keys)
    divisor = F(1 + scores.largest() / 4)
    scores = g.apply("Div", np.divide, scores, divisor, rounds=True)
    weights = normalise(g, masked(g, scores) if g.chance(0.7) else scores, axis=-1)
    if g.chance(0.1):
        g.keep(weights)
    return g.apply("MatMul", np.matmul, weights, values)


def masked(g, scores):
    lowest = np.finfo(F).min
    present = g.operand(g.broadcastable(scores.shapes), np.bool_)
    if g.chance(0.5):
        return g.apply("Where", np.where, present, scores, lowest)
    return binary(g, "Add", scores, g.apply("Where", np.where, present, F(0), lowest))


LAYERS = [arithmetic, arithmetic, arithmetic, comparison, where, unary, cast, reduction, reduction]
LAYERS += [matmul, matmul, softmax, layer_norm, attention]
