"""Builds small TFLite models, and runs them on LiteRT.

graph = TfliteGraph()
y = graph.add("ADD", [graph.input(x), b], Output(), options("Add", fusedActivationFunction=1))
check(graph, y)
"""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema

import muntin
from engines import ENGINES, assert_within

TYPES = {
    np.dtype(name.lower()): getattr(schema.TensorType, name)
    for name in ("FLOAT32", "FLOAT16", "INT32", "UINT8", "INT64", "BOOL", "INT16", "INT8")
} | {
    np.dtype("complex64"): schema.TensorType.COMPLEX64,
    np.dtype(object): schema.TensorType.RESOURCE,
}


@dataclass(frozen=True)
class QuantizedArray:
    """Integers, with a scale and a zero point for all of them or for each index along `axis`."""

    quantized_values: np.ndarray
    scale: object
    zero_point: int = 0
    axis: int = 0


@dataclass(frozen=True)
class Output:
    """What the file says about a result. LiteRT and Muntin both work out its sizes."""

    dtype: object = np.float32
    scale: object = None
    zero_point: int = 0
    shape: tuple = ()


def options(kind, **fields):
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        assert hasattr(table, name), name
        setattr(table, name, value)
    return getattr(schema.BuiltinOptions, f"{kind}Options"), table


class TfliteGraph:
    """A graph under construction. Its values are the numbers of its tensors."""

    def __init__(self, outer=None):
        """With `outer`, it is another subgraph of that one's model."""
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        empty = schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
        self.model = outer.model if outer else empty
        self.number = len(self.model.subgraphs)
        self.model.subgraphs.append(self.graph)
        self.feeds = {}

    def _tensor(self, shape, dtype, scale=None, zero_point=0, axis=0):
        tensor = schema.TensorT(shape=list(shape), type=TYPES[np.dtype(dtype)])
        tensor.name = f"t{len(self.graph.tensors)}"
        if scale is not None:
            scales = np.atleast_1d(scale).tolist()
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[zero_point] * len(scales), quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def _like(self, value):
        quantized_array = (
            value if isinstance(value, QuantizedArray) else QuantizedArray(np.asarray(value), None)
        )
        array = quantized_array.quantized_values
        return self._tensor(
            array.shape,
            array.dtype,
            quantized_array.scale,
            quantized_array.zero_point,
            quantized_array.axis,
        ), array

    def input(self, value, signature=None):
        index, array = self._like(value)
        self.graph.tensors[index].shapeSignature = signature
        self.graph.inputs.append(index)
        self.feeds[f"t{index}"] = array
        return index

    def state(self, value):
        """A variable tensor, which starts as zeros."""
        index, _ = self._like(value)
        self.graph.tensors[index].isVariable = True
        return index

    def giving(self, *outputs):
        """Ends a subgraph, and returns its number."""
        self.graph.outputs = list(outputs)
        return self.number

    def constant(self, value):
        index, array = self._like(value)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return index

    def add(self, operator, operands, results, settings=None, custom=None):
        """An operand is a value, an array or `QuantizedArray` (a constant), or None (left out)."""
        builtin = getattr(schema.BuiltinOperator, operator, schema.BuiltinOperator.CUSTOM)
        code = schema.OperatorCodeT(deprecatedBuiltinCode=min(builtin, 127), builtinCode=builtin)
        code.customCode = None if hasattr(schema.BuiltinOperator, operator) else operator
        code.version = 2 if operator == "BROADCAST_TO" else 1
        inputs = [
            -1 if each is None else each if type(each) is int else self.constant(each)
            for each in operands
        ]
        several = isinstance(results, list)
        outputs = [
            self._tensor(each.shape, each.dtype, each.scale, each.zero_point)
            for each in (results if several else [results])
        ]
        node = schema.OperatorT(
            len(self.model.operatorCodes), inputs, outputs, customOptions=custom
        )
        if settings:
            node.builtinOptionsType, node.builtinOptions = settings
        self.model.operatorCodes.append(code)
        self.graph.operators.append(node)
        return outputs if several else outputs[0]

    def build(self, *outputs):
        self.graph.outputs = list(outputs)
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def litert_runs(model, runs, resolver=interpreter.OpResolverType.BUILTIN_REF):
    """The outputs of LiteRT's reference kernels, or of `resolver`'s, for each of these feeds."""
    runner = interpreter.Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    for detail in runner.get_input_details():
        runner.resize_tensor_input(detail["index"], runs[0][detail["name"]].shape)
    runner.allocate_tensors()
    for feeds in runs:
        for detail in runner.get_input_details():
            runner.set_tensor(detail["index"], feeds[detail["name"]])
        runner.invoke()
        # LiteRT computes an empty tensor, but refuses to hand it over.
        yield [
            np.empty(each["shape"], each["dtype"])
            if 0 in each["shape"]
            else runner.get_tensor(each["index"])
            for each in runner.get_output_details()
        ]


def litert(model, feeds, resolver=interpreter.OpResolverType.BUILTIN_REF):
    return next(litert_runs(model, [feeds], resolver))


def check(graph, *outputs, bound=0, engines=ENGINES, context="", runs=None, **oracle):
    """Every engine gives what LiteRT does, within `bound` for floats and quantized values.

    With `runs`, one session gets each of those feeds in turn, and does so again after a reset.
    """
    file = graph.build(*outputs)
    all_feeds = runs or [graph.feeds]
    expected = [*litert_runs(file, all_feeds, **oracle)]
    model = muntin.Model(file)
    for engine in engines:
        session = muntin.Session(model, threads=1, **ENGINES[engine])
        for _ in range(2 if runs else 1):
            for feeds, theirs in zip(all_feeds, expected, strict=True):
                for actual, wanted in zip(session.run(feeds).values(), theirs, strict=True):
                    assert actual.dtype == wanted.dtype, f"{engine} {context}"
                    kind = np.float32 if wanted.dtype.itemsize <= 2 else wanted.dtype
                    assert_within(
                        actual.astype(kind), wanted.astype(kind), bound, f"{engine} {context}"
                    )
            session.reset()
