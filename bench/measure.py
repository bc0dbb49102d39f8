"""Times several runtimes on one model, in alternating rounds, and checks what they compute."""

import contextlib
import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from common import Schedule
from models import Model, Tensors
from runtimes import PEERS, Runtime
from worker import Job, Worker, WorkerError


@dataclass
class Series:
    """One runtime's results."""

    #: One time per round; none at all after a failure.
    milliseconds: list[float] = field(default_factory=list)
    #: The worst of any output in any round: its relative L2 error, or for a quantized one, codes.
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
    is_quantized: bool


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


def distance_in_codes(actual: Tensors, expected: Tensors) -> float:
    """A dequantized output's scale is taken from the smallest gap between its values."""
    worst = 0.0
    for name, wanted in expected.items():
        if name not in actual or actual[name].shape != wanted.shape:
            return math.inf
        exact = wanted.astype(np.float64)
        step = np.diff(np.unique(exact)).min() if wanted.dtype.kind == "f" else 1
        distance = np.nan_to_num(np.abs(actual[name].astype(np.float64) - exact), nan=math.inf)
        worst = max(worst, float(np.round(distance.max() / step)))
    return worst


def compare(model: Model, job: Job, runtimes: Sequence[Runtime], schedule: Schedule) -> Comparison:
    oracle = PEERS[model.peers[0]]
    with contextlib.closing(Worker(oracle, job)) as worker:
        expected = worker.time_round(0).outputs
    float_job = dataclasses.replace(job, path=job.path.with_name(model.float_file or job.path.name))
    results = {runtime.title: Series() for runtime in runtimes}

    def play_round(worker: Worker, runtime: Runtime, seconds: float) -> None:
        series = results[runtime.title]
        if series.failure:
            return
        try:
            result = worker.time_round(seconds)
        except WorkerError as failure:
            series.fail(str(failure))
            return
        series.milliseconds.append(result.milliseconds)
        if not runtime.is_exact:
            return
        if model.codes is None:
            error = relative_error(result.outputs, expected, model.oracle_noise)
        else:
            error = distance_in_codes(result.outputs, expected)
        series.error = max(series.error, error)
        if series.error > (model.codes or model.tolerance):
            series.fail(f"its outputs differ from {oracle.title}'s by {series.error:.1e}")

    with contextlib.ExitStack() as stack:
        players = []
        for runtime in runtimes:
            worker = Worker(runtime, float_job if runtime.runs_float_file else job)
            stack.enter_context(contextlib.closing(worker))
            play_round(worker, runtime, 0)  # Loads the model, and is not counted.
            results[runtime.title].milliseconds.clear()
            players.append((worker, runtime))
        for _ in range(schedule.rounds):
            for worker, runtime in players:
                play_round(worker, runtime, schedule.seconds)
            players.append(players.pop(0))  # No runtime always goes first.
    return Comparison(model.title, job.threads, results, model.codes is not None)
