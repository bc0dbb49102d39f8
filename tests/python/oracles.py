"""Independent runtimes to compare with. Each takes a model's bytes and returns its outputs."""

import numpy as np
import onnx
import onnx.reference
import onnxruntime

onnxruntime.disable_telemetry_events()


def onnx_runtime_session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnx_runtime(model, feeds):
    return onnx_runtime_session(model).run(None, feeds)


def onnx_reference(model, feeds):
    """ONNX's own evaluator: slow, but it has what ONNX Runtime lacks."""
    with np.errstate(all="ignore"):
        outputs = onnx.reference.ReferenceEvaluator(onnx.load_from_string(model)).run(None, feeds)
    return [np.asarray(output) for output in outputs]
