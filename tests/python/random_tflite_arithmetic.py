"""The makers of TFLite's operators that work element by element."""

import dataclasses

import numpy as np

from engines import ROUNDING
from random_tflite import (
    ALL_TYPES,
    BOOL,
    FLOAT,
    INT8,
    INT32,
    INT64,
    NUMBERS,
    QUANTIZED,
    UINT8,
    array_of,
    makes,
    roundings,
)
from tflite_graphs import Output, QuantizedArray, options

#: The types that LiteRT has for each function.
FUNCTIONS = {
    **dict.fromkeys(["CEIL", "FLOOR", "ROUND", "SQUARE"], (FLOAT,)),
    **dict.fromkeys(["ELU", "EXP", "LOG", "RSQRT", "SQRT"], (FLOAT, INT8)),
    **dict.fromkeys(["RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"], (FLOAT, *QUANTIZED)),
    **dict.fromkeys(["GELU", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "TANH"], (FLOAT, *QUANTIZED)),
    "ABS": (FLOAT, INT32, INT8),
}
ARITHMETIC = {
    **dict.fromkeys(["ADD", "SUB", "MUL"], NUMBERS),
    "DIV": (FLOAT, INT32, *QUANTIZED),
    "PRELU": (FLOAT, *QUANTIZED),
    "SQUARED_DIFFERENCE": (FLOAT, INT32, INT8),
}


def probabilities(dtype):
    return Output(dtype, 1 / 256, np.iinfo(dtype).min) if dtype in QUANTIZED else Output(dtype)


def positive(g, dtype, shape):
    """From 0.5 up to 4."""
    if dtype not in QUANTIZED:
        return g.tensor(dtype, shape, 0.5, 4)
    least = np.iinfo(dtype).min
    values = g.arrays.integers(least + 32, least + 256, shape, dtype)
    return QuantizedArray(np.asarray(values), 1 / 64, least)


def bound_for(dtype, terms):
    return 1 if dtype in QUANTIZED else roundings(terms) if dtype == FLOAT else 0


@makes(*FUNCTIONS)
def function(g):
    dtype, shape = g.choice(FUNCTIONS[g.operator]), g.shape(0)
    x = g.tensor(dtype, shape, -2, 2)
    if g.operator in ("LOG", "RSQRT", "SQRT"):
        x = positive(g, dtype, shape)
    elif dtype == FLOAT and g.chance():
        x = np.asarray((x * 2).round() / 2)  # Ties, and the ends of a clamp.
    settings = {
        "GELU": options("Gelu", approximate=g.chance()),
        "LEAKY_RELU": options("LeakyRelu", alpha=g.uniform(0.01, 1.5)),
    }.get(g.operator)
    result = probabilities(dtype) if g.operator == "LOGISTIC" else g.result(dtype)
    # No result exceeds 8, and each side's is within a few roundings.
    g.apply([x], result, settings, bound=bound_for(dtype, 8))


@makes("NEG")
def negation(g):
    x = g.tensor(g.choice([FLOAT, INT32, INT64, INT8]), g.shape(0))
    g.apply([x], g.copy_of(x))


@makes("LOGICAL_NOT")
def logical_not(g):
    g.apply([g.tensor(BOOL, g.shape(0))], Output(BOOL))


@makes("CAST")
def cast(g):
    source, target = g.choice(ALL_TYPES), g.choice(ALL_TYPES)
    x = g.tensor(source, g.shape(0), low=0 if target == UINT8 else -99, high=99)
    g.apply([x], g.result(target))


@makes("QUANTIZE")
def quantize(g):
    x = g.tensor(g.choice([FLOAT, *QUANTIZED]), g.shape(0), -3, 3)
    g.apply([x], g.result(g.choice(QUANTIZED)), bound=1, computed=(), either=(0,))


@makes("DEQUANTIZE")
def dequantize(g):
    shape = g.shape()
    x = g.tensor(g.choice([FLOAT, *QUANTIZED]), shape)
    if array_of(x).dtype == FLOAT:
        return g.apply([x.astype(np.float16)], Output(), computed=())
    if g.chance():
        axis = g.randrange(len(shape))
        x = dataclasses.replace(x, scale=g.arrays.uniform(0.001, 0.01, shape[axis]), axis=axis)
        return g.apply([x], Output(), bound=4 * ROUNDING, computed=())
    return g.apply([x], Output(), bound=4 * ROUNDING)


def broadcasting_shapes(g):
    shape = g.shape(0)
    return g.sample([shape, g.broadcast_to(shape)], 2)


@makes(*ARITHMETIC)
def arithmetic(g):
    dtype, (first, second) = g.choice(ARITHMETIC[g.operator]), broadcasting_shapes(g)
    if g.operator == "PRELU":
        second = g.broadcast_to(first)
    b = positive(g, dtype, second) if g.operator == "DIV" else g.tensor(dtype, second, -2, 2)
    settings = None
    if g.operator in ("ADD", "SUB", "MUL", "DIV"):
        settings = options(g.operator.title(), fusedActivationFunction=g.randint(0, 3))
    operands = [g.tensor(dtype, first, -2, 2), b]
    g.apply(operands, g.result(dtype, 4), settings, bound=bound_for(dtype, 3), either=(1,))


@makes("MAXIMUM", "MINIMUM")
def extreme(g):
    dtype = g.choice(NUMBERS)
    a, b = (g.tensor(dtype, shape) for shape in broadcasting_shapes(g))
    g.apply([a, b], g.copy_of(a), either=(1,))


@makes("POW")
def power(g):
    dtype, (first, second) = g.choice([FLOAT, INT32]), broadcasting_shapes(g)
    if dtype == FLOAT:
        operands = [positive(g, dtype, first), g.tensor(dtype, second)]
    else:
        operands = [g.tensor(dtype, first), g.tensor(dtype, second, 0, 0.6)]
    g.apply(operands, Output(dtype), bound=bound_for(dtype, 4), either=(1,))


@makes("FLOOR_DIV")
def floor_quotient(g):
    """Tenths, whose quotients are often a rounding away from a whole number."""
    first, second = broadcasting_shapes(g)
    a = g.arrays.integers(-30, 30, first)
    b = g.arrays.integers(1, 6, second) * g.arrays.choice([1, -1], second)
    dtype = g.choice([FLOAT, INT32, INT8])
    operands = [np.asarray(each / 10 if dtype == FLOAT else each, dtype) for each in (a, b)]
    g.apply(operands, Output(dtype), either=(1,))


@makes("ADD_N")
def add_several(g):
    dtype, shape = g.choice([FLOAT, INT32]), g.shape()
    operands = [g.tensor(dtype, shape) for _ in range(g.randint(2, 4))]
    g.apply(operands, Output(dtype), bound=bound_for(dtype, 4), either=(1, 2, 3))


@makes("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
def comparison(g):
    """LiteRT compares quantized values in steps of 1/256, so the scales are multiples of that."""
    dtype = g.choice(ALL_TYPES if g.operator in ("EQUAL", "NOT_EQUAL") else NUMBERS)

    def operand(shape):
        values = np.asarray(g.arrays.integers(0, 5, shape)).astype(dtype)
        scale, zero_point = g.choice([0.25, 0.5]), g.randint(0, 2)
        return QuantizedArray(values, scale, zero_point) if dtype in QUANTIZED else values

    g.apply([*map(operand, broadcasting_shapes(g))], Output(g.choice([BOOL, FLOAT])), either=(1,))


@makes("LOGICAL_AND", "LOGICAL_OR")
def logic(g):
    g.apply([g.tensor(BOOL, shape) for shape in broadcasting_shapes(g)], Output(BOOL), either=(1,))
