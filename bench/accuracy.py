"""How far a runtime's outputs are from the oracle's, and how far they may be."""

import abc
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

#: In the model's order, because not every runtime keeps their names.
Outputs = Sequence[NDArray[np.generic]]
Values = NDArray[np.float64]


def length(values: Values) -> float:
    """`np.linalg.norm` would wake OpenBLAS's threads, which then spin through the next round."""
    return math.sqrt(np.square(values).sum())


@dataclass(frozen=True)
class Check(abc.ABC):
    #: A result with a larger error is wrong.
    limit: float

    def error(self, actual: Outputs, expected: Outputs) -> float:
        """That of the worst output; infinite if one is missing, misshapen or not finite."""
        if [each.shape for each in actual] != [each.shape for each in expected]:
            return math.inf
        if not all(np.isfinite(each).all() for each in actual):
            return math.inf
        return max(
            self.distance(given.astype(np.float64), wanted.astype(np.float64))
            for given, wanted in zip(actual, expected, strict=True)
        )

    @abc.abstractmethod
    def distance(self, actual: Values, expected: Values) -> float: ...

    @abc.abstractmethod
    def format(self, error: float) -> str: ...


@dataclass(frozen=True)
class RelativeL2(Check):
    #: The oracle's own absolute error in each element, which is not held against a runtime.
    oracle_noise: float = 0.0

    def distance(self, actual: Values, expected: Values) -> float:
        noise = self.oracle_noise * math.sqrt(expected.size)
        excess = max(length(actual - expected) - noise, 0.0)
        return excess / (length(expected) or 1.0)

    def format(self, error: float) -> str:
        return f"{error:.0e}" if error else "0"


class Steps(Check):
    """The largest difference, in steps of a quantized output."""

    def distance(self, actual: Values, expected: Values) -> float:
        # A dequantized output's scale is taken from the smallest gap between its values.
        is_dequantized = (expected != np.round(expected)).any()
        gaps = np.diff(np.unique(expected))
        step = gaps.min() if is_dequantized and gaps.size else 1.0
        return float(np.round(np.abs(actual - expected).max() / step))

    def format(self, error: float) -> str:
        return "1 step" if error == 1 else f"{error:.0f} steps"


class Labels(Check):
    """The share of the elements that differ, where each names a class."""

    def distance(self, actual: Values, expected: Values) -> float:
        return float(np.mean(actual != expected))

    def format(self, error: float) -> str:
        return f"{error:.1%} of labels"


class Duration(Check):
    """Only how much longer or shorter a waveform is, for one in which rounding errors explode."""

    def error(self, actual: Outputs, expected: Outputs) -> float:
        given, wanted = (outputs[0].astype(np.float64) for outputs in (actual, expected))
        return self.distance(given, wanted) if np.isfinite(given).all() else math.inf

    def distance(self, actual: Values, expected: Values) -> float:
        return abs(actual.size / expected.size - 1)

    def format(self, error: float) -> str:
        return f"{error:.1%} of its length"
