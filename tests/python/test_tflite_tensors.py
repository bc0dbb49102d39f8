"""TFLite's sparse, 4-bit, 16-bit and complex tensors, and the operators that come with them."""

import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import muntin
from engines import ROUNDING, assert_gives
from graphs import noise, quantized_values, single
from oracles import onnx_runtime
from random_tflite import i32
from tflite_graphs import Output, QuantizedArray, TfliteGraph, check, options

DENSE = np.float32([[1, 2, 0, 0], [0, 0, 0, 0], [3, 4, 5, 6]])


def dense_level(size):
    return schema.DimensionMetadataT(schema.DimensionType.DENSE, size)


def sparse_level(segments, indices, kind="Int32Vector"):
    number, table = getattr(schema.SparseIndexVector, kind), getattr(schema, f"{kind}T")
    lists = number, table(segments), number, table(indices)
    return schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0, *lists)


def densifying(values, order, block_axes, *levels):
    graph = TfliteGraph()
    stored = graph.constant(np.float32(values))
    graph.graph.tensors[stored].shape = list(DENSE.shape)
    graph.graph.tensors[stored].sparsity = schema.SparsityParametersT(order, block_axes, [*levels])
    dense = graph.add("DENSIFY", [stored], Output())
    return graph, graph.add("ADD", [graph.input(0 * DENSE), dense], Output())


ROWS = [0, 2, 2, 6], [0, 1, 0, 1, 2, 3]


@pytest.mark.parametrize(
    "form",
    [
        (range(1, 7), [0, 1], [], dense_level(3), sparse_level(*ROWS)),
        (range(1, 7), [0, 1], [], dense_level(3), sparse_level(*ROWS, "Uint8Vector")),
        (
            [1, 3, 2, 4, 5, 6],
            [1, 0],
            [],
            dense_level(4),
            sparse_level([0, 2, 4, 5, 6], [0, 2, 0, 2, 2, 2]),
        ),
        (
            range(1, 7),
            [0, 1, 2],
            [1],
            dense_level(3),
            sparse_level([0, 1, 1, 3], [0, 0, 1], "Uint16Vector"),
            dense_level(2),
        ),
    ],
)
def test_sparse_weights_in_rows_columns_and_blocks(form):
    graph, y = densifying(*form)
    assert_gives(graph.build(y), graph.feeds, DENSE)


@pytest.mark.parametrize(
    ("values", "order", "level", "message"),
    [
        (range(5), [0, 1], sparse_level(*ROWS), "fewer values than indices"),
        (range(6), [0, 0], sparse_level(*ROWS), "levels do not suit"),
        (range(6), [0, 1], sparse_level([0, 2, 2], ROWS[1]), "too short"),
        (range(6), [0, 1], sparse_level([0, 2, 1, 5], ROWS[1]), "cannot go from 2 to 1"),
        (range(6), [0, 1], sparse_level(ROWS[0], [0, 1, 0, 1, 2, 4]), "index 4 is outside"),
    ],
)
def test_bad_sparse_indices_are_named(values, order, level, message):
    graph, y = densifying(values, order, [], dense_level(3), level)
    with pytest.raises(muntin.Error, match=f"sparse tensor.*{message}"):
        muntin.Model(graph.build(y))


def test_4_bit_weights_come_two_to_a_byte():
    graph = TfliteGraph()
    weights = graph.constant(QuantizedArray(np.uint8([0x81, 0x7F, 0x02]), 0.5))
    graph.graph.tensors[weights].shape, graph.graph.tensors[weights].type = (
        [1, 5],
        schema.TensorType.INT4,
    )
    y = graph.add("FULLY_CONNECTED", [graph.input(np.eye(5, dtype=np.float32)), weights], Output())
    assert_gives(graph.build(y), graph.feeds, np.float32([[0.5], [-4], [-0.5], [3.5], [1]]))


def test_int16_activations_are_within_a_step_of_litert_s():
    graph = TfliteGraph()
    x = graph.input(QuantizedArray(quantized_values(np.int16, 1, 6, 6, 3), 1e-4))
    filters = QuantizedArray(quantized_values(np.int8, 4, 3, 3, 3), [0.01, 0.02, 0.01, 0.03])
    bias = QuantizedArray(np.int64([5e5, -5e5, 0, 9e4]), [1e-6, 2e-6, 1e-6, 3e-6])
    result = Output(np.int16, 0.004)
    y = graph.add("CONV_2D", [x, filters, bias], result, options("Conv2D", strideW=1, strideH=1))
    sizes = dict.fromkeys(("strideW", "strideH", "filterWidth", "filterHeight"), 2)
    pooled = graph.add("MAX_POOL_2D", [y], result, options("Pool2D", **sizes))
    check(graph, pooled, graph.add("ADD", [x, x], Output(np.int16, 3e-4)), bound=1)
    assert muntin.Model(graph.build(y)).inputs[0].quantization.scale == np.float32(1e-4)


@pytest.mark.parametrize("lengths", [(1, 16), (4, 8), (8, 32)])
def test_a_spectrum_passes_through_a_reshape_to_its_parts(lengths):
    graph = TfliteGraph()
    spectrum = graph.add(
        "RFFT2D", [graph.input(noise(2, 5, 12)), i32(lengths)], Output(np.complex64)
    )
    rows = graph.add("RESHAPE", [spectrum, i32([2, -1])], Output(np.complex64))
    parts = [graph.add(name, [rows], Output()) for name in ("REAL", "IMAG", "COMPLEX_ABS")]
    # Each of 8 stages rounds sums of up to 60 numbers.
    check(graph, *parts, bound=8 * 60 * ROUNDING)


def test_arithmetic_on_complex_tensors_is_refused():
    graph = TfliteGraph()
    spectrum = graph.add("RFFT2D", [graph.input(noise(1, 8)), i32([1, 8])], Output(np.complex64))
    square = graph.add("MUL", [spectrum, spectrum], Output(np.complex64))
    with pytest.raises(muntin.Error, match=r"MUL.*complex"):
        muntin.Model(graph.build(graph.add("REAL", [square], Output())))


@pytest.mark.parametrize(("padding", "pads"), [(1, 1), (2, 0)])
def test_mediapipe_s_transposed_convolution(padding, pads):
    x, filters, bias = noise(1, 5, 6, 3), noise(2, 4, 4, 3), noise(2)
    operands = [x.transpose(0, 3, 1, 2), filters.transpose(3, 0, 1, 2), bias]
    (expected,) = onnx_runtime(*single("ConvTranspose", operands, strides=[2, 2], pads=[pads] * 4))
    graph = TfliteGraph()
    custom = list(struct.pack("<3i", padding, 2, 2))
    y = graph.add(
        "Convolution2DTransposeBias", [graph.input(x), filters, bias], Output(), custom=custom
    )
    bound = 2 * 13 * 13 * ROUNDING
    assert_gives(graph.build(y), graph.feeds, expected.transpose(0, 2, 3, 1), bound=bound)


@pytest.mark.parametrize(("axis", "batch_axes"), [(1, 1), (2, 1), (3, 2), (-1, -1)])
def test_gather_takes_batches(axis, batch_axes):
    graph = TfliteGraph()
    operands = [graph.input(noise(2, 3, 4, 5)), noise(2, 3, 6, low=0, high=3, dtype=np.int32)]
    check(
        graph,
        graph.add("GATHER", operands, Output(), options("Gather", axis=axis, batchDims=batch_axes)),
    )


@pytest.mark.parametrize(
    ("operator", "mean", "variance"),
    [("RANDOM_UNIFORM", 0.5, 1 / 12), ("RANDOM_STANDARD_NORMAL", 0, 1)],
)
def test_random_numbers_have_their_moments(operator, mean, variance):
    graph = TfliteGraph()
    model = graph.build(graph.add(operator, [i32([100, 100])], Output()))
    (numbers,) = muntin.Session(model, seed=1).run({}).values()
    assert abs(numbers.mean() - mean) < 5 * np.sqrt(variance) / 100
    assert abs(numbers.var() - variance) < 5 * np.sqrt(2) * variance / 100


def test_multinomial_draws_only_what_is_possible():
    graph = TfliteGraph()
    logits = graph.input(np.float32([[0, -np.inf, 0]]))
    model = graph.build(graph.add("MULTINOMIAL", [logits, i32(100)], Output(np.int64)))
    (classes,) = muntin.Session(model, seed=1).run(graph.feeds).values()
    assert set(classes.flat) == {0, 2}
