"""Neural-network inference on the device at hand.

>>> session = muntin.Session("net.onnx", threads=2)
>>> outputs = session.run({"input": x})
"""

from muntin import _engine, gles
from muntin._decoder import Decoder
from muntin._engine import Error
from muntin._model import Model, Quantization, TensorSpec
from muntin._operators import (
    add,
    divide,
    gemm,
    gemm_lowp,
    log_softmax,
    maximum,
    minimum,
    multiply,
    power,
    prelu,
    softmax,
    squared_difference,
    subtract,
)
from muntin._plan import Plan
from muntin._profile import Profile
from muntin._session import Session

__all__ = [
    "Decoder",
    "Error",
    "Model",
    "Plan",
    "Profile",
    "Quantization",
    "Session",
    "TensorSpec",
    "add",
    "divide",
    "gemm",
    "gemm_lowp",
    "gles",
    "isas",
    "log_softmax",
    "maximum",
    "minimum",
    "multiply",
    "power",
    "prelu",
    "softmax",
    "squared_difference",
    "subtract",
]
__version__: str = _engine.version()


def isas() -> list[str]:
    """The names of the instruction-set tiers that this machine can run, best first."""
    return _engine.isas()
