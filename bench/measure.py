"""Times several runtimes on one model, in alternating rounds, and checks what they compute."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from common import Schedule
from models import Model, Tensors
from runtimes import ORACLE, Runtime
from worker import Job, Worker, WorkerError


@dataclass
class Series:
    """One runtime's results."""

    #: One time per round; none at all after a failure.
    milliseconds: list[float] = field(default_factory=list)
    #: The worst relative L2 error of any output in any round.
    error: float = 0.0
    failure: str | None = None

    def fail(self, reason: str) -> None:
        self.milliseconds.clear()
        self.failure = reason


@dataclass(frozen=True)
class Comparison:
    model: str
    threads: int
    #: By the runtime's title.
    series: dict[str, Series]


def relative_error(actual: Tensors, expected: Tensors, noise: float) -> float:
    """The worst output's relative L2 error; infinite if one is missing, misshapen or not finite."""
    worst = 0.0
    for name, wanted in expected.items():
        if name not in actual or actual[name].shape != wanted.shape:
            return math.inf
        exact = wanted.astype(np.float64)
        distance = float(np.linalg.norm(actual[name].astype(np.float64) - exact))
        if not math.isfinite(distance):
            return math.inf
        excess = distance - noise * math.sqrt(wanted.size)
        worst = max(worst, excess / (float(np.linalg.norm(exact)) or 1.0))
    return worst


def compare(model: Model, job: Job, runtimes: Sequence[Runtime], schedule: Schedule) -> Comparison:
    with contextlib.closing(Worker(ORACLE, job)) as oracle:
        expected = oracle.time_round(0).outputs

    def play_round(worker: Worker, series: Series, seconds: float) -> None:
        if series.failure:
            return
        try:
            result = worker.time_round(seconds)
        except WorkerError as failure:
            series.fail(str(failure))
            return
        series.milliseconds.append(result.milliseconds)
        error = relative_error(result.outputs, expected, model.oracle_noise)
        series.error = max(series.error, error)
        if series.error > model.tolerance:
            series.fail(f"its outputs differ from {ORACLE.title}'s by {series.error:.1e}")

    results = {runtime.title: Series() for runtime in runtimes}
    with contextlib.ExitStack() as stack:
        players = []
        for runtime in runtimes:
            worker = stack.enter_context(contextlib.closing(Worker(runtime, job)))
            series = results[runtime.title]
            play_round(worker, series, 0)  # Loads the model, and is not counted.
            series.milliseconds.clear()
            players.append((worker, series))
        for _ in range(schedule.rounds):
            for worker, series in players:
                play_round(worker, series, schedule.seconds)
            players.append(players.pop(0))  # No runtime always goes first.
    return Comparison(model.title, job.threads, results)
