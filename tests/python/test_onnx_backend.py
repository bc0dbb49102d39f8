"""`muntin.onnx_backend`, and the page that lists the operators."""

import subprocess
import sys
import unittest

import numpy as np
import onnx.backend.test
import operator_table
import pytest
from onnx import helper

import muntin
import muntin.onnx_backend as backend
from engines import ENGINES, assert_within
from graphs import Graph, floats, ints


def test_importing_muntin_does_not_import_onnx():
    code = "import sys, muntin; sys.exit('onnx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_onnxs_own_runner_passes_cases_and_reports_refusals():
    cases = onnx.backend.test.BackendTest(backend).test_cases["OnnxBackendNodeModelTest"]
    names = ["top_k_cpu", "constant_cpu", "einsum_scalar_cpu", "add_cuda", "string_concat_cpu"]
    result = unittest.TestResult()
    unittest.TestSuite(cases(f"test_{name}") for name in names).run(result)
    assert (result.testsRun, len(result.skipped), result.failures) == (5, 1, [])
    ((_, trace),) = result.errors
    assert "not supported: StringConcat" in trace


def test_inputs_come_in_order_or_by_name_and_outputs_have_both():
    graph = Graph()
    a, b = graph.input(floats(5, 7), "a"), graph.input(floats(1, 2), "b")
    model = graph.model(graph.Sub(a, b, outputs=["a - b"]), graph.Neg(b, outputs=["minus"]))
    for inputs in (graph.feeds, [*graph.feeds.values()]):
        outputs = backend.prepare(model, "CPU:0", threads=1).run(inputs)
        assert_within(outputs[0], floats(4, 5))
        assert_within(outputs["minus"], floats(-1, -2))
    with pytest.raises(muntin.Error, match="2 inputs"):
        backend.run_model(model, floats(5, 7))


def test_a_node_runs_alone_at_any_opset():
    clip = helper.make_node("Clip", ["x", "", "most"], ["y"])
    assert_within(backend.run_node(clip, [ints(1, 5), np.int64(3)])["y"], ints(1, 3))
    softmax = helper.make_node("Softmax", ["x"], ["y"], axis=1)
    zeros = np.zeros((1, 2, 2), np.float32)
    assert_within(backend.run_node(softmax, zeros)[0], zeros + 0.5)
    assert_within(backend.run_node(softmax, zeros, opset_version=11)[0], zeros + 0.25)


@pytest.mark.skipif(not {"gles", "reference"} <= ENGINES.keys(), reason="it needs every engine")
def test_the_table_of_operators_is_current():
    assert operator_table.MANUAL.read_text() == operator_table.current_manual(), (
        "run tools/operator_table.py"
    )
