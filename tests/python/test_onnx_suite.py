"""The node cases that ship with the onnx package: each one passes, or is refused by name."""

import functools
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

import muntin
from engines import assert_within, sessions
from graphs import DTYPES, element_type
from oracles import onnx_runtime

CASES = load_model_tests(kind="node")
TYPES = {*map(element_type, DTYPES), onnx.TensorProto.BFLOAT16}

#: Operators on strings and files, the losses, and a loop over a sequence.
OUT_OF_SCOPE = re.compile(
    r"String.*|RegexFullMatch|TfIdfVectorizer|ImageDecoder|SequenceMap|.*Loss"
)
#: The cases hold NumPy's numbers, which no runtime draws. test_random_operators.py covers these.
RANDOM = re.compile(r"test_bernoulli.*")


#: These align the corners of a fractional size. Exporters mean the whole one, as in ONNX Runtime.
AS_ONNX_RUNTIME = {
    "test_resize_downsample_scales_linear_align_corners",
    "test_resize_downsample_scales_cubic_align_corners",
}
#: Where the answer is 0, these expect NumPy's rounding error, which is above their tolerance.
AS_FLOAT64 = {"test_dft_inverse", "test_dft_inverse_opset19"}


def obstacles(graph):
    """Yields a word for each thing in a graph that Muntin need not run."""
    for node in graph.node:
        if node.domain or OUT_OF_SCOPE.fullmatch(node.op_type):
            yield node.op_type
        trains = any(a.name == "training_mode" and a.i for a in node.attribute)
        if trains or (node.op_type == "Dropout" and len(node.input) == 3):
            yield "training"
        for attribute in node.attribute:
            yield from obstacles(attribute.g)
    for value in [*graph.input, *graph.output]:
        if value.type.WhichOneof("value") not in ("tensor_type", None):
            yield "only tensors"
        elif (number := value.type.tensor_type.elem_type) and number not in TYPES:
            yield onnx.TensorProto.DataType.Name(number).lower()


@functools.cache
def graph_of(folder):
    return onnx.load(Path(folder) / "model.onnx").graph


def read_tensors(folder, prefix, count):
    paths = (folder / f"{prefix}_{index}.pb" for index in range(count))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def check_data_set(engine, session, graph, folder, case):
    names = [value.name for value in graph.input]
    feeds = dict(zip(names, read_tensors(folder, "input", len(names)), strict=True))
    outputs = session.run(feeds)
    expected = read_tensors(folder, "output", len(graph.output))
    if case.name in AS_ONNX_RUNTIME:
        expected = onnx_runtime((folder.parent / "model.onnx").read_bytes(), feeds)
    if case.name in AS_FLOAT64:
        exact = np.fft.ifft(feeds["x"].astype(np.float64) @ [1, 1j], axis=1)
        expected = [np.stack([exact.real, exact.imag], -1).astype(np.float32)]
    for value, wanted in zip(graph.output, expected, strict=True):
        result = outputs[value.name]
        assert result.dtype == wanted.dtype
        if wanted.dtype.name == "bfloat16":
            result, wanted = result.astype(np.float32), wanted.astype(np.float32)
        bound = case.atol + case.rtol * np.abs(wanted.astype(np.float64))
        assert_within(result, wanted, bound, f"{value.name} on {engine}")


def check_case(case):
    folder = Path(case.model_dir)
    data_sets = list(folder.glob("test_data_set_*"))
    assert data_sets
    for engine, session in sessions(folder / "model.onnx"):
        for data_set in data_sets:
            check_data_set(engine, session, graph_of(case.model_dir), data_set, case)


def check_bernoulli(case):
    folder = Path(case.model_dir)
    (chances,), (wanted,) = (
        read_tensors(folder / "test_data_set_0", kind, 1) for kind in ("input", "output")
    )
    session = muntin.Session(folder / "model.onnx", seed=1)
    draws = np.array([next(iter(session.run({"x": chances}).values())) for _ in range(2500)])
    assert draws.dtype == wanted.dtype
    # ONNX's own function for it compares the wrong way round.
    chances = 1 - chances if case.name.endswith("expanded") else chances
    # Five standard deviations.
    assert np.all(np.abs(draws.mean(0) - chances) < 5 * 0.5 / 50)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_passes_or_is_refused_by_name(case):
    words = set(obstacles(graph_of(case.model_dir)))
    if RANDOM.fullmatch(case.name):
        return check_bernoulli(case)
    if not words:
        return check_case(case)
    with pytest.raises(muntin.Error) as error:
        muntin.Model((Path(case.model_dir) / "model.onnx").read_bytes())
    assert any(word in str(error.value) for word in words)


def test_as_many_cases_pass_as_the_manual_says():
    passing = sum(not any(obstacles(graph_of(case.model_dir))) for case in CASES)
    passing -= len(AS_ONNX_RUNTIME | AS_FLOAT64)
    passing -= sum(bool(RANDOM.fullmatch(case.name)) for case in CASES)
    assert passing >= 1250
    manual = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    assert f"{passing:,} of the {len(CASES):,} node cases of onnx {onnx.__version__}" in manual
