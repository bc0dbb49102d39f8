"""One runtime with one model loaded, in a process of its own."""

import multiprocessing
import os
import statistics
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from models import Tensors
from runtimes import Run, Runtime

MIN_RUNS_PER_ROUND = 3
WARM_UP_RUNS = 2


@dataclass(frozen=True)
class Job:
    path: Path
    feeds: Tensors
    threads: int
    cap_at_avx2: bool


@dataclass(frozen=True)
class Round:
    #: The median over the round's runs.
    milliseconds: float
    #: Those of the last run that was timed.
    outputs: Tensors


class WorkerError(Exception):
    """The runtime refused the model, or its process died."""


class Worker:
    def __init__(self, runtime: Runtime, job: Job) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, runtime, job), daemon=True)
        self._process.start()
        theirs.close()

    def time_round(self, seconds: float) -> Round:
        try:
            self._pipe.send(seconds)
            reply: Round | str = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise WorkerError(f"its process ended with status {self._process.exitcode}") from None
        if isinstance(reply, str):
            raise WorkerError(reply)
        return reply

    def close(self) -> None:
        self._process.terminate()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection, runtime: Runtime, job: Job) -> None:
    os.environ.update(runtime.environment)
    if job.cap_at_avx2:
        os.environ.update(runtime.avx2_cap or {})
    # Do nothing until asked, so that loading never overlaps another worker's round.
    seconds = pipe.recv()
    try:
        loaded = runtime.load(job.path, job.feeds, job.threads)
        while True:
            milliseconds, outputs = _time(loaded.run, seconds)
            _wait_until_idle()
            pipe.send(Round(milliseconds, loaded.name_outputs(outputs)))
            seconds = pipe.recv()
    except EOFError:
        return
    except Exception as error:  # Each library has exceptions of its own.
        pipe.send(f"{type(error).__name__}: {error}")


def _time(run: Run, seconds: float) -> tuple[float, object]:
    for _ in range(WARM_UP_RUNS):  # The last worker left its own data in the caches.
        outputs = run()
    durations: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(durations) < MIN_RUNS_PER_ROUND or time.perf_counter() < deadline:
        start = time.perf_counter()
        outputs = run()
        durations.append(time.perf_counter() - start)
    return 1e3 * statistics.median(durations), outputs


def _wait_until_idle() -> None:
    """Thread pools spin for a while after a run, which would slow the next worker's round."""
    interval = 0.02
    for _ in range(100):
        before = time.process_time()
        time.sleep(interval)
        if time.process_time() - before < interval / 10:
            return
    raise RuntimeError("its threads still spin two seconds after a run")
