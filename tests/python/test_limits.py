"""A small file cannot cost much time, memory or stack: beyond a limit it is refused by name."""

import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import muntin
from graphs import Graph, floats, ints, noise, single
from test_functions import chain, function, model_of, node
from tflite_graphs import Output, QuantizedArray, TfliteGraph

NODES = TENSORS = 1_000_000
OPERANDS = 10_000
ATTRIBUTES = 100
NESTING = 32
EXPANSION = "more than 268435456 bytes of repeated"

LONG = "n" * 2**20

# The caps are several times what any case needs, and far below what it would take unchecked.
CAPPED_LOAD = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
import muntin
try:
    muntin.Model(sys.stdin.buffer.read())
    print("loaded")
except muntin.Error as error:
    print(error)
"""


def load_under_caps(model):
    """The error's message, or "loaded"."""
    # Each of NumPy's threads would take address space.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(
        [sys.executable, "-c", CAPPED_LOAD], input=model, capture_output=True, env=environment
    )
    assert child.returncode == 0, child.stderr
    return child.stdout.decode().strip()


def field(number, payload):
    """One field of a protobuf message, for what ONNX's own writer would refuse or be slow at."""
    size, length = len(payload), b""
    while size >= 128:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def empty_nodes(count):
    return field(7, field(1, b"") * count)


def nested_branches(depth):
    graph = b""
    for _ in range(depth):
        graph = field(1, field(4, b"If") + field(5, field(6, graph)))
    return field(7, graph)


def names(count):
    return [f"n{index}" for index in range(count)]


def interface(inputs, outputs):
    def values(count):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, []) for name in names(count)]

    graph = helper.make_graph([], "test", values(inputs), values(outputs))
    return helper.make_model(graph).SerializeToString()


def calling(*functions, **attributes):
    return model_of([node("f0", ["x"], **attributes)], *functions)


def function_with(inputs=1, outputs=1, defaults=0):
    attributes = [helper.make_attribute(name, 0) for name in names(defaults)]
    made = function("f0", names(inputs), attribute_protos=attributes)
    made.output[:] = names(outputs)
    return calling(made)


def long_name_in_many_calls():
    return calling(*chain(15, 2)[:-1], function("f15", ["x"], node("Neg", ["x"], name=LONG)))


def long_attribute_in_many_nodes():
    users = [node("Dropout", ["x"], y, references={"a": "a"}) for y in ["y", *names(OPERANDS)]]
    return calling(function("f0", ["x"], *users), a=LONG)


class Shared:
    """A TFLite table that is stored once, however often it is listed."""

    def __init__(self, table):
        self.table = table
        self.offset = None

    def Pack(self, builder):
        self.offset = self.offset or self.table.Pack(builder)
        return self.offset


def tflite_relu(
    *, name="x", scales=1, tensors=1, nodes=1, inputs=1, outputs=1, node_inputs=1, node_outputs=1
):
    """Its input's table, its operator's and the entries of its lists are repeated so often."""
    builder = TfliteGraph()
    x = builder.input(QuantizedArray(np.int8([1]), [0.5] * scales))
    y = builder.add("RELU", [x], Output())
    graph = builder.graph
    graph.tensors[x].name = name
    graph.operators[0].inputs *= node_inputs
    graph.operators[0].outputs *= node_outputs
    graph.tensors += [Shared(graph.tensors[x])] * (tensors - 1)
    graph.operators = [Shared(graph.operators[0])] * nodes
    graph.inputs *= inputs
    return builder.build(*[y] * outputs)


#: How to make a model that passes a limit, and the words that name the limit.
BEYOND = {
    "nodes": (lambda: empty_nodes(NODES + 1), f"more than {NODES} nodes"),
    "nodes of functions": (lambda: calling(*chain(30, 2)), f"more than {NODES} nodes"),
    "initializers": (lambda: field(7, field(5, b"") * (TENSORS + 1)), f"{TENSORS} tensors"),
    "tensors of compositions": (
        lambda: model_of([node("LRN", ["x"], y, size=1024) for y in ["y", *names(5000)]]),
        f"more than {TENSORS} tensors",
    ),
    "node inputs": (
        lambda: model_of([node("Sum", ["x"] * (OPERANDS + 1))]),
        f"more than {OPERANDS} inputs in a node",
    ),
    "node outputs": (
        lambda: model_of([helper.make_node("Split", ["x"], names(OPERANDS + 1))]),
        f"more than {OPERANDS} outputs in a node",
    ),
    "node attributes": (
        lambda: model_of([node("Neg", ["x"], **dict.fromkeys(names(ATTRIBUTES + 1), 0))]),
        f"more than {ATTRIBUTES} attributes in a node",
    ),
    "inputs": (lambda: interface(OPERANDS + 1, 1), f"more than {OPERANDS} inputs"),
    "outputs": (lambda: interface(1, OPERANDS + 1), f"more than {OPERANDS} outputs"),
    "function inputs": (
        lambda: function_with(inputs=OPERANDS + 1),
        f"more than {OPERANDS} inputs in a function",
    ),
    "function outputs": (
        lambda: function_with(outputs=OPERANDS + 1),
        f"more than {OPERANDS} outputs in a function",
    ),
    "function attributes": (
        lambda: function_with(defaults=ATTRIBUTES + 1),
        f"more than {ATTRIBUTES} attributes in a function",
    ),
    "nested branches": (lambda: nested_branches(5000), f"more than {NESTING} levels"),
    "nested functions": (lambda: calling(*chain(NESTING, 1)), f"more than {NESTING} levels"),
    "repeated name": (long_name_in_many_calls, EXPANSION),
    "repeated attribute": (long_attribute_in_many_nodes, EXPANSION),
    "Einsum": (
        lambda: single("Einsum", [floats(1)] * 65, equation=",".join("i" * 65))[0],
        "more than 64 inputs",
    ),
    "kernel": (
        lambda: single("MaxPool", [noise(1, 1, 2)], kernel_shape=[2**40], auto_pad="SAME_UPPER")[0],
        f"from 1 to {2**24}",
    ),
    "samples": (
        lambda: single("RoiAlign", [noise(1, 1, 2, 2), noise(1, 4), ints(0)], sampling_ratio=65)[0],
        "from 0 to 64",
    ),
    "TFLite nodes": (lambda: tflite_relu(nodes=NODES + 1), f"more than {NODES} nodes"),
    "TFLite tensors": (lambda: tflite_relu(tensors=TENSORS), f"more than {TENSORS} tensors"),
    "TFLite node inputs": (
        lambda: tflite_relu(node_inputs=OPERANDS + 1),
        f"more than {OPERANDS} inputs in a node",
    ),
    "TFLite node outputs": (
        lambda: tflite_relu(node_outputs=OPERANDS + 1),
        f"more than {OPERANDS} outputs in a node",
    ),
    "TFLite inputs": (lambda: tflite_relu(inputs=OPERANDS + 1), f"more than {OPERANDS} inputs"),
    "TFLite outputs": (lambda: tflite_relu(outputs=OPERANDS + 1), f"more than {OPERANDS} outputs"),
    "TFLite shared name": (lambda: tflite_relu(name=LONG, tensors=10_000), EXPANSION),
    "TFLite repeated name": (lambda: tflite_relu(name=LONG, node_inputs=OPERANDS), EXPANSION),
    "TFLite repeated scales": (lambda: tflite_relu(scales=10_000, node_inputs=OPERANDS), EXPANSION),
}


@pytest.mark.parametrize(("make", "words"), BEYOND.values(), ids=BEYOND)
def test_a_refusal_names_the_limit(make, words):
    assert words in load_under_caps(make())


WITHIN = {
    "inputs and outputs": lambda: interface(OPERANDS, OPERANDS),
    "nested functions": lambda: calling(*chain(NESTING - 1, 1)),
    "a long name for many nodes": lambda: model_of([node("Sum", ["x"] * OPERANDS, name=LONG)]),
    "TFLite repeated output": lambda: tflite_relu(outputs=OPERANDS),
}


@pytest.mark.parametrize("make", WITHIN.values(), ids=WITHIN)
def test_a_model_at_a_limit_loads(make):
    assert load_under_caps(make()) == "loaded"


def test_initializers_that_are_listed_as_inputs_do_not_count_as_such():
    model = onnx.load_from_string(interface(OPERANDS + 1, 1))
    for name in names(OPERANDS):
        model.graph.initializer.add(name=name, data_type=TensorProto.FLOAT, float_data=[1])
    assert len(muntin.Session(model.SerializeToString()).inputs) == 1


def test_a_long_name_loses_its_middle_and_no_part_of_a_character():
    with pytest.raises(muntin.Error, match=r'"head€+\.\.\.€+tail"') as error:
        muntin.Model(model_of([node("Add", ["x"], name=f"head{'€' * 5000}tail")]))
    assert len(str(error.value).encode()) < 1100


@pytest.mark.parametrize("operator", ["DequantizeLinear", "MatMulInteger"])
def test_the_tables_of_nodes_that_share_weights_count_against_the_memory_limit(operator):
    def model(nodes):
        graph = Graph()
        x = graph.input(np.ones((1, 1), np.int8))
        quantized_values = graph.constant(np.ones((1, 10_000), np.int8))
        scales = graph.constant(np.ones(10_000, np.float32))
        for _ in range(nodes):
            graph.node(
                operator,
                *(
                    (x, quantized_values)
                    if operator == "MatMulInteger"
                    else (quantized_values, scales)
                ),
            )
        return graph.build(graph.Identity(x))

    muntin.Model(model(1), memory_limit=2**22)
    with pytest.raises(muntin.Error) as error:
        muntin.Model(model(100), memory_limit=2**22)
    assert error.value.code == "out_of_memory"
