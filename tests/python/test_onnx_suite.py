"""The node cases that ship with the onnx package."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

import muntin
from cases import FIRST_OPSET
from engines import assert_within, sessions
from graphs import DTYPES, element_type

#: A case made only of these must pass.
OPERATORS = {
    *("Conv", "ConvTranspose", "Gemm", "MatMul"),
    *("MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"),
    *("BatchNormalization", "InstanceNormalization", "LRN", "Softmax", "LogSoftmax"),
    *("Relu", "LeakyRelu", "PRelu", "Clip", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish"),
    *("Elu", "Selu", "Celu", "Softplus", "Softsign", "Mish", "Gelu", "Swish", "ThresholdedRelu"),
    *("Abs", "Neg", "Exp", "Log", "Sqrt", "Reciprocal", "Erf", "Floor", "Ceil", "Round"),
    *("Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum", "Mean"),
    *("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Where"),
    *("Resize", "Upsample", "Pad", "Concat", "Transpose", "Slice", "Split", "Gather"),
    *("Expand", "Tile", "DepthToSpace", "SpaceToDepth"),
    *("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Shape", "Size", "Cast", "CastLike"),
    *("Constant", "ConstantOfShape", "Range", "Identity", "Dropout"),
    *("ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd", "ArgMax", "ArgMin"),
    *("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear", "GatherND"),
    *("QLinearConv", "QLinearMatMul", "ConvInteger", "MatMulInteger"),
}
TYPES = set(map(element_type, DTYPES))


def is_supported(node):
    trains = node.op_type == "Dropout" and len(node.input) == 3
    extra_outputs = node.op_type in ("MaxPool", "BatchNormalization") and len(node.output) > 1
    return node.op_type in OPERATORS and not (node.domain or trains or extra_outputs)


def must_pass(model):
    graph = model.graph
    return (
        all(map(is_supported, graph.node))
        and all(
            value.type.tensor_type.elem_type in TYPES for value in [*graph.input, *graph.output]
        )
        and all(opset.version >= FIRST_OPSET for opset in model.opset_import if not opset.domain)
    )


def read_tensors(folder, prefix, count):
    paths = (folder / f"{prefix}_{index}.pb" for index in range(count))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def check_data_set(engine, session, graph, folder, case):
    names = [value.name for value in graph.input]
    feeds = dict(zip(names, read_tensors(folder, "input", len(names)), strict=True))
    outputs = session.run(feeds)
    expected = read_tensors(folder, "output", len(graph.output))
    for value, wanted in zip(graph.output, expected, strict=True):
        bound = case.atol + case.rtol * np.abs(wanted.astype(np.float64))
        assert_within(outputs[value.name], wanted, bound, f"{value.name} on {engine}")


@pytest.mark.parametrize("case", load_model_tests(kind="node"), ids=lambda case: case.name)
def test_a_case_passes_or_is_refused(case):
    path = Path(case.model_dir) / "model.onnx"
    model = onnx.load(path)
    try:
        for engine, session in sessions(path):
            for folder in path.parent.glob("test_data_set_*"):
                check_data_set(engine, session, model.graph, folder, case)
    except muntin.Error:
        if must_pass(model):
            raise
