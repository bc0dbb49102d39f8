"""Times single ONNX nodes beside ONNX Runtime, through Python, and lists them worst first.

A ratio is Muntin's time over ONNX Runtime's, so below 1 is ahead. In a case's name, an operand in
brackets is stored in the model. It needs the packages muntin, onnx and onnxruntime.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime

import muntin
from common import format_table, positive
from machine import describe_machine
from operator_case import Array, Case
from operator_cases import FAMILIES

#: No case should take more than this times as long as in ONNX Runtime.
TARGET = 1.5

Run = Callable[[], Sequence[Array]]
#: Opens a session of a file on so many threads, and returns the call that runs it on the feeds.
Opener = Callable[[bytes, dict[str, Array], int], Run]


def open_muntin(file: bytes, feeds: dict[str, Array], threads: int) -> Run:
    session = muntin.Session(file, threads=threads)
    return lambda: [*session.run(feeds).values()]


def open_peer(file: bytes, feeds: dict[str, Array], threads: int) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    return lambda: session.run(None, feeds)


def median_seconds(run: Run, seconds: float) -> float:
    run()
    marks = [time.perf_counter()]
    while marks[-1] - marks[0] < seconds:
        run()
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks)))


def agrees(case: Case, ours: Array, theirs: Array) -> bool:
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return False
    distance = np.abs(ours.astype(np.float64) - theirs)
    if ours.dtype.kind == "f":
        tolerance = 2e-3 if ours.dtype == np.float16 else 1e-4
        return bool(np.linalg.norm(distance) <= tolerance * np.linalg.norm(theirs.astype(float)))
    # ONNX Runtime truncates a blend of integers, and Muntin rounds it.
    return bool(distance.max(initial=0) <= (case.operator == "Resize"))


class Contest:
    """One case, and its times so far."""

    def __init__(self, case: Case, thread_counts: Sequence[int]) -> None:
        self.file, self.feeds = case.build()
        session = muntin.Session(self.file, threads=max(thread_counts))
        theirs = open_peer(self.file, self.feeds, 1)()
        outputs = zip(session.run(self.feeds).values(), theirs, strict=True)
        self.is_wrong = not all(agrees(case, *pair) for pair in outputs)
        uses_reference = any(step.kernel == "ReferenceKernel" for step in session.plan().steps)
        self.title = str(case) + " (reference)" * uses_reference + " (WRONG)" * self.is_wrong
        #: Muntin's seconds and ONNX Runtime's, by number of threads and round.
        self.rounds: dict[int, list[tuple[float, float]]] = {count: [] for count in thread_counts}

    def play_round(self, seconds: float) -> None:
        def timed(opener: Opener, threads: int) -> float:
            # The session ends here, so that its spinning threads cannot slow the other's.
            return median_seconds(opener(self.file, self.feeds, threads), seconds)

        for threads, pairs in self.rounds.items():
            pairs.append((timed(open_muntin, threads), timed(open_peer, threads)))

    @property
    def seconds(self) -> list[tuple[float, float]]:
        """For each number of threads, the round with the median ratio."""
        return [
            sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]
            for pairs in self.rounds.values()
        ]

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in self.seconds]

    def row(self) -> list[str]:
        cells = [f"{1e6 * a:,.0f} / {1e6 * b:,.0f} = {a / b:.2f}" for a, b in self.seconds]
        return [self.title, *cells]


def report(results: list[Contest], thread_counts: Sequence[int]) -> None:
    results = sorted(results, key=lambda result: max(result.ratios), reverse=True)
    header = ["Muntin / ONNX Runtime, in µs", *(f"Threads: {count}" for count in thread_counts)]
    print(format_table(header, [result.row() for result in results]), end="\n\n")
    for column, count in enumerate(thread_counts):
        ratios = [result.ratios[column] for result in results]
        print(
            f"- Threads: {count}. The median of {len(ratios)} ratios is"
            f" {statistics.median(ratios):.2f}, and {sum(ratio > TARGET for ratio in ratios)} are"
            f" over {TARGET}."
        )
    print(f"- {describe_machine()}; ONNX Runtime {onnxruntime.__version__}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    families = ", ".join(family.__name__ for family in FAMILIES)
    add("only", nargs="?", default="", help=f"a regular expression for names, or for {families}")
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=positive, default=9, metavar="N", help="the median counts; default: 9")
    add("--seconds", type=float, default=0.01, help="for each runtime and round; default: 0.01")
    arguments = parser.parse_args()

    onnxruntime.disable_telemetry_events()
    results = [
        Contest(case, arguments.threads)
        for family in FAMILIES
        for case in family()
        if re.search(arguments.only, str(case)) or re.fullmatch(arguments.only, family.__name__)
    ]
    if not results:
        parser.error(f"no case matches {arguments.only}")
    # A case's rounds lie far apart, so that a busy spell of the machine spoils only one.
    for _ in range(arguments.rounds):
        for contest in results:
            contest.play_round(arguments.seconds)
    report(results, arguments.threads)
    sys.exit(any(result.is_wrong for result in results))


if __name__ == "__main__":
    main()
