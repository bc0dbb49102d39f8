"""Muntin behind ONNX's backend interface. Unlike the rest of the package, this needs `onnx`.

>>> globals().update(onnx.backend.test.BackendTest(muntin.onnx_backend, __name__).test_cases)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper
from onnx.backend.base import BackendRep, namedtupledict

from muntin._engine import Error
from muntin._session import Session

__all__ = ["PreparedModel", "prepare", "run_model", "run_node", "supports_device"]

#: Arrays by name, or in the model's order, or the only one.
_Inputs: TypeAlias = Mapping[str, ArrayLike] | Sequence[ArrayLike] | NDArray[Any]


class PreparedModel(BackendRep):
    """What `prepare` returns."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._outputs = namedtupledict("Outputs", [spec.name for spec in session.outputs])

    def run(self, inputs: _Inputs, **_: Any) -> tuple[Any, ...]:
        """Returns the outputs in the model's order, in a tuple that takes their names too."""
        names = [spec.name for spec in self.session.inputs]
        outputs = self.session.run(_by_name(names, inputs))
        return self._outputs(*(outputs[spec.name] for spec in self.session.outputs))


def supports_device(device: str) -> bool:
    """ONNX knows "CPU" and "CUDA". `prepare` also takes "GLES"."""
    return device.partition(":")[0] == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> PreparedModel:
    """Loads a model, or raises `muntin.Error`. The options are `muntin.Session`'s."""
    # ONNX's test runner passes a case's tolerances along with its options.
    options = {name: value for name, value in options.items() if name not in ("rtol", "atol")}
    kind = device.partition(":")[0].lower()
    return PreparedModel(Session(model.SerializeToString(), device=kind, **options))


def run_model(
    model: onnx.ModelProto, inputs: _Inputs, device: str = "CPU", **options: Any
) -> tuple[Any, ...]:
    return prepare(model, device, **options).run(inputs)


def run_node(
    node: onnx.NodeProto,
    inputs: _Inputs,
    device: str = "CPU",
    outputs_info: object = None,
    *,
    opset_version: int | None = None,
    **options: Any,
) -> tuple[Any, ...]:
    """Runs one node, by default at the latest opset. Its outputs' types and shapes are inferred."""
    named = _by_name([name for name in node.input if name], inputs)
    feeds = {name: np.asarray(value) for name, value in named.items()}
    graph = helper.make_graph(
        [node],
        node.op_type,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    opset = helper.make_opsetid("", opset_version or onnx.defs.onnx_opset_version())
    return run_model(helper.make_model(graph, opset_imports=[opset]), feeds, device, **options)


def _by_name(names: Sequence[str], inputs: _Inputs) -> Mapping[str, ArrayLike]:
    if isinstance(inputs, Mapping):
        return inputs
    arrays = [inputs] if isinstance(inputs, np.ndarray) else inputs
    if len(arrays) != len(names):
        raise Error(f"the model has {len(names)} inputs, but run got {len(arrays)}")
    return dict(zip(names, arrays, strict=True))
