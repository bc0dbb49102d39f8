"""What the benchmarks of models and of kernels share: the rounds, and how results are written."""

import argparse
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

MIN_ROUNDS = 7
TOO_FEW_ROUNDS = f"Fewer than {MIN_ROUNDS} rounds: these figures are too noisy to quote."


@dataclass(frozen=True)
class Schedule:
    rounds: int
    #: How long each contestant runs in each round. Short, so that all meet the same noise.
    seconds: float


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators, strict=True)]


def format_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> str:
    """The median of the rounds' ratios, and their range."""
    each = ratios(numerators, denominators)
    return f"{statistics.median(each):.2f}× ({min(each):.2f} to {max(each):.2f})"


def format_milliseconds(rounds: Sequence[float]) -> str:
    median = statistics.median(rounds)
    return f"{median:#.3g}" if median < 10 else f"{median:.1f}"


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown, with all columns but the first aligned to the right."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
