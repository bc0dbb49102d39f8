"""One ONNX node with its operands, which are made only when the case is run."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


@dataclass(frozen=True)
class Noise:
    """Uniform values in [low, high)."""

    dtype: str
    shape: tuple[int, ...]
    low: float
    high: float
    #: Whether it is in the model, rather than an input.
    is_stored: bool = False

    def __str__(self) -> str:
        return "x".join(map(str, self.shape)) or "scalar"

    def within(self, low: float, high: float) -> "Noise":
        return replace(self, low=low, high=high)

    def make(self, generator: np.random.Generator) -> Array:
        unit = generator.random(self.shape, np.float32)
        values = np.asarray(self.low + unit * (self.high - self.low))
        return np.asarray(values if "float" in self.dtype else np.floor(values), self.dtype)


def noise(dtype: str, *shape: int) -> Noise:
    ranges = {"bool": (0, 2), "uint8": (0, 256), "int8": (-128, 128)}
    return Noise(dtype, shape, *ranges.get(dtype, (-1, 1) if "float" in dtype else (-1000, 1000)))


def f32(*shape: int) -> Noise:
    return noise("float32", *shape)


def stored(operand: Noise) -> Noise:
    return replace(operand, is_stored=True)


def positions(size: int, *shape: int, dtype: str = "int64") -> Noise:
    return Noise(dtype, shape, 0, size - 0.5)


def ints(*values: int) -> Array:
    return np.array(values, np.int64)


def scalar(value: float, dtype: str = "float32") -> Array:
    return np.array(value, dtype)


class Case:
    """An operand that is an array is stored in the model, and None is one that is left out."""

    def __init__(
        self, operator: str, *operands: Noise | Array | None, outputs: int = 1, **attributes: Any
    ) -> None:
        self.operator = operator
        self.operands = operands
        self.outputs = outputs
        self.attributes = attributes

    def __str__(self) -> str:
        def short(value: Any) -> str:
            return str(value.tolist() if isinstance(value, np.ndarray) else value).replace(" ", "")

        dtypes = dict.fromkeys(each.dtype for each in self.operands if isinstance(each, Noise))
        words = [self.operator, ",".join(dtypes).replace("float", "f")]
        for operand in self.operands:
            if isinstance(operand, Noise):
                words.append(f"({operand})" if operand.is_stored else str(operand))
            elif operand is not None and operand.size <= 10:
                words.append(short(operand))
        for key, value in self.attributes.items():
            is_type = key == "to"
            words.append(
                f"{key}={helper.tensor_dtype_to_np_dtype(value) if is_type else short(value)}"
            )
        return " ".join([*filter(None, words), *[f"outputs={self.outputs}"] * (self.outputs > 1)])

    def build(self) -> tuple[bytes, dict[str, Array]]:
        """The model's file, and what to run it on."""
        generator = np.random.default_rng(0)
        names = ["" if each is None else f"x{i}" for i, each in enumerate(self.operands)]
        feeds, constants = {}, []
        for name, operand in zip(names, self.operands, strict=True):
            if isinstance(operand, Noise) and not operand.is_stored:
                feeds[name] = operand.make(generator)
            elif operand is not None:
                array = operand.make(generator) if isinstance(operand, Noise) else operand
                constants.append(numpy_helper.from_array(array, name))
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        results = [f"y{index}" for index in range(self.outputs)]
        node = helper.make_node(self.operator, names, results, **self.attributes)
        outputs = [helper.make_empty_tensor_value_info(name) for name in results]
        graph = helper.make_graph([node], "case", inputs, outputs, constants)
        # ONNX Runtime lacks the later forms of some operators.
        opset = helper.make_opsetid("", 21 if onnx.defs.has(self.operator, 21) else 23)
        model = helper.make_model(graph, opset_imports=[opset], ir_version=10)
        return bytes(onnx.shape_inference.infer_shapes(model).SerializeToString()), feeds
