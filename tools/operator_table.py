"""Rewrites the table of operators in docs/operators.md from what the built library does.

    PYTHONPATH=build/dev/python build/venv/bin/python tools/operator_table.py

The registry is asked about each name that ONNX or ONNX Runtime defines. Each operator's node cases
are then planned in float32 and in 8 bits, and on both devices. The steps say what it has.
"""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.backend.test.loader import load_model_tests

import muntin

MANUAL = Path(__file__).parents[1] / "docs/operators.md"
GENERATED = re.compile(r"(?<=operator_table.py writes this. -->\n).*(?=<!-- End)", re.DOTALL)

#: The operators that have no node cases, and whose they borrow.
STAND_INS = {"GlobalLpPool": "GlobalAveragePool"}

#: They all draw in one reference, and most have no node cases.
RANDOM = re.compile("Bernoulli|Multinomial|Random.*")

#: A plan holds no step of these, so it says nothing about them.
PLANNED_AWAY = re.compile("Constant|EyeLike|If|Optional.*|Shape|Size")
#: Their steps are those of other operators.
STRUCTURAL = re.compile("Loop|Scan|Sequence.*|ConcatFromSequence|SplitToSequence")


def is_registered(name: str, domain: str) -> bool:
    graph = helper.make_graph([helper.make_node(name, [], ["y"], domain=domain)], "empty", [], [])
    try:
        muntin.Model(helper.make_model(graph).SerializeToString())
    except muntin.Error as error:
        return "operators that are not supported" not in str(error)
    return True


def registered(schemas: Iterable[Any], domain: str) -> list[str]:
    names = {schema.name for schema in schemas if schema.domain == domain}
    return sorted(name for name in names if is_registered(name, domain))


def devices_of(session: muntin.Session) -> set[str]:
    return {step.device for step in session.plan().steps}


@dataclass
class Probe:
    """A node with data for its inputs. The first is fed, and the others are weights."""

    node: onnx.NodeProto
    opsets: list[onnx.OperatorSetIdProto]
    inputs: dict[str, NDArray[Any]]
    outputs: dict[str, NDArray[Any]]

    def takes(self, *dtypes: type) -> bool:
        return any(array.dtype in dtypes for array in [*self.inputs.values()][:1])

    def does_work(self) -> bool:
        arrays = [*self.inputs.values(), *self.outputs.values()]
        changes = not self.inputs or not np.array_equal(arrays[0], arrays[len(self.inputs)])
        return changes and all(array.size for array in arrays)

    def is_data(self, position: int, array: NDArray[Any]) -> bool:
        """Whether a quantized model would hold integers for this input."""
        formal = onnx.defs.get_schema(self.node.op_type).inputs
        has_first_type = formal[min(position, len(formal) - 1)].type_str == formal[0].type_str
        return position == 0 or (array.ndim > 0 and has_first_type)

    def in_float32(self) -> Probe:
        inputs, outputs = (
            {n: x.astype(np.float32) if x.dtype == np.float64 else x for n, x in arrays.items()}
            for arrays in (self.inputs, self.outputs)
        )
        return Probe(self.node, self.opsets, inputs, outputs)

    def model(self, quantized: bool) -> tuple[muntin.Model, dict[str, NDArray[Any]]]:
        """The node between neighbours that run anywhere, or between (de)quantizations."""
        before, after = ("DequantizeLinear", "QuantizeLinear") if quantized else ("Neg", "Exp")
        scale = ["$scale", "$zero"] if quantized else []
        arrays: dict[str, NDArray[Any]] = {}
        nodes = [self.node]
        for position, (name, array) in enumerate(self.inputs.items()):
            if array.dtype == np.float32 and self.is_data(position, array):
                nodes.append(helper.make_node(before, [f"_{name}", *scale], [name]))
                arrays[f"_{name}"] = np.ones_like(array, np.uint8) if quantized else -array
            else:
                # A whole number is one of the quantized values, as the value of a Pad has to be.
                is_setting = array.dtype == np.float32 and array.ndim == 0
                arrays[name] = np.asarray(np.ceil(array)) if is_setting else array
        results = []
        for name, array in self.outputs.items():
            results.append(f"_{name}" if array.dtype == np.float32 else name)
            if array.dtype == np.float32:
                nodes.append(helper.make_node(after, [name, *scale], results[-1:]))

        feeds = {name: arrays.pop(name) for name in [*arrays][:1]}
        arrays |= {"$scale": np.array(0.5, np.float32), "$zero": np.array(0, np.uint8)}
        graph = helper.make_graph(
            nodes,
            "probe",
            [
                helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
                for n, x in feeds.items()
            ],
            [*map(helper.make_empty_tensor_value_info, results)],
            [numpy_helper.from_array(array, name) for name, array in arrays.items()],
        )
        model = helper.make_model(graph, opset_imports=self.opsets)
        return muntin.Model(model.SerializeToString()), feeds

    def is_vectorised(self, quantized: bool = False) -> bool:
        model, feeds = self.model(quantized)
        session = muntin.Session(model, threads=1)
        session.run(feeds)  # Shapes that depend on data are planned only then.
        steps = session.plan().steps
        dequantizes = quantized and any(step.operation == "Dequantize" for step in steps)
        return not dequantizes and all(step.kernel != "ReferenceKernel" for step in steps)

    def is_quantized(self) -> bool:
        return self.takes(np.float32, np.uint8, np.int8) and self.is_vectorised(quantized=True)

    def is_on_gpu(self) -> bool:
        model, feeds = self.model(quantized=False)
        session = muntin.Session(model, threads=1, device="gles")
        # A run compiles shaders, which is slow. A plan that reaches the last neighbour needs none.
        with contextlib.suppress(muntin.Error):
            if any("Exp" in step.operation.split("+") for step in session.plan().steps):
                return devices_of(session) == {"gles"}
        session.run(feeds)
        return devices_of(session) == {"gles"}


def read_probes() -> dict[str, list[Probe]]:
    """By operator, those of the cases of one node that Muntin loads."""
    probes = defaultdict(list)
    for case in load_model_tests(kind="node"):
        folder = Path(str(case.model_dir))
        if "_expanded" in case.name:
            continue
        try:
            muntin.Model(folder / "model.onnx")
        except muntin.Error:
            continue
        model = onnx.load(folder / "model.onnx")
        inputs, outputs = (
            {
                value.name: numpy_helper.to_array(
                    onnx.load_tensor(folder / f"test_data_set_0/{role}_{index}.pb")
                )
                for index, value in enumerate(values)
            }
            for role, values in (("input", model.graph.input), ("output", model.graph.output))
        )
        node = model.graph.node[0]
        probes[node.op_type].append(Probe(node, [*model.opset_import], inputs, outputs))
    for name, lender in STAND_INS.items():
        for probe in probes[lender]:
            node = helper.make_node(name, probe.node.input, probe.node.output)
            probes[name].append(Probe(node, probe.opsets, probe.inputs, probe.outputs))
    return probes


def verdicts(name: str, probes: list[Probe]) -> tuple[str, ...]:
    if not probes:
        raise LookupError(f"{name} has no node cases; add it to STAND_INS")
    probes = [probe for probe in probes if probe.does_work()] or probes
    if not any(probe.takes(np.float32) for probe in probes):
        probes = [probe.in_float32() for probe in probes]
    probes = [probe for probe in probes if probe.takes(np.float32)] or probes
    questions = (Probe.is_vectorised, Probe.is_quantized, Probe.is_on_gpu)
    answers = ([question(probe) for probe in probes] for question in questions)
    return tuple("yes" if all(some) else "some" if any(some) else "no" for some in answers)


def table() -> str:
    probes = read_probes()
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    names = registered(onnx.defs.get_all_schemas(), "")
    for name in names:
        if RANDOM.fullmatch(name):
            groups["no", "no", "no"].append(name)
        elif not PLANNED_AWAY.fullmatch(name) and not STRUCTURAL.fullmatch(name):
            groups[verdicts(name, probes[name])].append(name)
    lines = ["| Vectorised | Quantized | GPU | Operators |", "|---|---|---|---|"]
    for row in sorted(groups, reverse=True):
        lines.append(f"| {' | '.join(row)} | {', '.join(groups[row])} |")
    away = ", ".join(filter(PLANNED_AWAY.fullmatch, names))
    lines += ["", f"Resolved when a model is loaded or planned, with no kernel: {away}."]
    lines += ["", f"Loops and sequences: {', '.join(filter(STRUCTURAL.fullmatch, names))}."]
    onnxruntime.disable_telemetry_events()
    theirs = onnxruntime.capi.onnxruntime_pybind11_state.get_all_operator_schema()
    lines += ["", f"Of the domain com.microsoft: {', '.join(registered(theirs, 'com.microsoft'))}."]
    return "\n".join(lines) + "\n"


def current_manual() -> str:
    """The page, with the table that it should have."""
    return GENERATED.sub(table(), MANUAL.read_text())


if __name__ == "__main__":
    MANUAL.write_text(current_manual())
