"""Builds small ONNX models from NumPy arrays.

One node:

    model, feeds = single("Add", [x, weight(b)], opset=13)

A few:

    graph = Graph(opset=13)
    y = graph.Relu(graph.Conv(graph.input(x, "x"), w, pads=[1, 1, 1, 1]))
    session = muntin.Session(graph.build(y))
    session.run(graph.feeds)
"""

import zlib
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

DEFAULT_OPSET = 17

INTEGER_DTYPES = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = [*INTEGER_DTYPES, *map(np.dtype, ("float16", "float32", "float64", "bool"))]


def noise(*shape, seed=0, low=-1.0, high=1.0, dtype=np.float32):
    """Uniform values in [low, high): the same for the same arguments, and unrelated otherwise."""
    generator = np.random.default_rng(zlib.crc32(repr((shape, seed, low, high)).encode()))
    return np.asarray(generator.uniform(low, high, shape)).astype(dtype)


def quantized_values(dtype, *shape, seed=0):
    """Uniform, with both extremes among them."""
    limits = np.iinfo(dtype)
    values = noise(*shape, seed=seed, low=limits.min, high=limits.max + 1, dtype=dtype)
    values.flat[0], values.flat[-1] = limits.min, limits.max
    return values


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int64)


def element_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    """A graph under construction. Its values are names; `graph.Relu(x)` adds a Relu node."""

    def __init__(self, opset=DEFAULT_OPSET, prefix=""):
        self.opset = opset
        self.prefix = prefix
        self.nodes = []
        self.inputs = []
        self.initializers = []
        #: The arrays that `input` was given, by name: what to run the model on.
        self.feeds = {}

    def input(self, array, name=None, shape=None):
        """Declares an input like `array`. `shape` may hold strings or None for dynamic sizes."""
        array = np.asarray(array)
        name = name or f"{self.prefix}input{len(self.inputs)}"
        shape = array.shape if shape is None else shape
        self.inputs.append(helper.make_tensor_value_info(name, element_type(array.dtype), shape))
        self.feeds[name] = array
        return name

    def constant(self, array, name=None):
        """Adds an initializer."""
        name = name or f"{self.prefix}weight{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def node(self, operator, /, *operands, outputs=1, name=None, domain=None, **attributes):
        """Adds a node, and returns its output, or a list if it has several.

        An operand is a value, an array (which becomes an initializer) or None (left out).
        `outputs` is a count or a list of names.
        """
        name = name or f"{self.prefix}{operator.lower()}{len(self.nodes)}"
        if isinstance(outputs, int):
            outputs = [f"{name}_{index}" for index in range(outputs)]
        attributes = {
            key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            for key, value in attributes.items()
        }
        inputs = [self._value(operand) for operand in operands]
        self.nodes.append(
            helper.make_node(operator, inputs, outputs, name, domain=domain, **attributes)
        )
        return outputs[0] if len(outputs) == 1 else outputs

    def __getattr__(self, operator):
        if not operator[0].isupper():
            raise AttributeError(operator)
        return lambda *operands, **attributes: self.node(operator, *operands, **attributes)

    def model(self, *outputs):
        """The ModelProto. Outputs get the types that ONNX infers, and no shapes."""
        infos = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, infos, self.initializers)
        opsets = [helper.make_opsetid("", self.opset)]
        # IR version 3 would need every initializer to be listed as an input.
        version = max(4, helper.find_min_ir_version_for(opsets, ignore_unknown=True))
        opsets += [helper.make_opsetid(name, 1) for name in {n.domain for n in self.nodes} if name]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=version)
        _declare_output_types(model)
        return model

    def body(self, prefix):
        """A subgraph, whose names start with `prefix`. It may read this graph's values."""
        return Graph(self.opset, prefix)

    def as_attribute(self, *outputs):
        """An output is a value, or its name and type as `onnx.helper` makes them."""
        infos = [
            helper.make_empty_tensor_value_info(each) if isinstance(each, str) else each
            for each in outputs
        ]
        return helper.make_graph(self.nodes, self.prefix, self.inputs, infos, self.initializers)

    def build(self, *outputs):
        """The bytes of the model's file."""
        return self.model(*outputs).SerializeToString()

    def _value(self, operand):
        if operand is None:
            return ""
        return operand if isinstance(operand, str) else self.constant(operand)


def _declare_output_types(model):
    try:
        inferred = onnx.shape_inference.infer_shapes(model).graph
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        inferred = model.graph  # Some tests build invalid models on purpose.
    types = {tensor.name: tensor.data_type for tensor in inferred.initializer}
    for value in [*inferred.input, *inferred.value_info, *inferred.output]:
        if value.type.tensor_type.elem_type:
            types[value.name] = value.type.tensor_type.elem_type
    for output in model.graph.output:
        output.type.tensor_type.elem_type = types.get(output.name, onnx.TensorProto.FLOAT)


@dataclass(frozen=True)
class Weight:
    """An operand of `single` that is stored in the model."""

    array: np.ndarray


def weight(array):
    return Weight(np.asarray(array))


def single(operator, operands, /, *, opset=DEFAULT_OPSET, outputs=1, **attributes):
    """The bytes of a one-node model, and the feeds for it.

    An array becomes an input ("input0", "input1", ...), a `weight(array)` an initializer, and None
    an omitted operand. The node is named "node", and its outputs "output0", "output1", ...
    """
    graph = Graph(opset)

    def value(operand):
        if operand is None:
            return None
        return operand.array if isinstance(operand, Weight) else graph.input(operand)

    names = [f"output{index}" for index in range(outputs)]
    graph.node(operator, *map(value, operands), outputs=names, name="node", **attributes)
    return graph.build(*names), graph.feeds
