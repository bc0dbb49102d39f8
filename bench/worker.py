"""One runtime with one model loaded, in a process of its own."""

import contextlib
import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

from accuracy import Outputs
from loaders import Job, Loaded
from runtimes import Entrant

MIN_RUNS_PER_ROUND = 3
WARM_UP_SECONDS = 0.01


@dataclass(frozen=True)
class Start:
    """What it took to load the model and get the first result, once the library was imported."""

    milliseconds: float
    #: The most resident memory, beyond what the process had before.
    peak_bytes: int
    activation_bytes: int | None
    outputs: Outputs


@dataclass(frozen=True)
class Round:
    #: The median over the round's runs.
    milliseconds: float
    #: Those of the last run that was timed.
    outputs: Outputs


Reply = TypeVar("Reply", Start, Round)


class WorkerError(Exception):
    """The runtime refused the model, or its process died."""


class Worker:
    """It starts loading at once. Call `wait_for_start` before anything is timed."""

    def __init__(self, entrant: Entrant, job: Job) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, entrant, job), daemon=True)
        self._process.start()
        theirs.close()

    def wait_for_start(self) -> Start:
        return self._receive(Start)

    def time_round(self, seconds: float) -> Round:
        with contextlib.suppress(ConnectionError):  # Receiving reports that the process died.
            self._pipe.send(seconds)
        return self._receive(Round)

    def close(self) -> None:
        self._process.terminate()
        self._process.join()
        self._pipe.close()

    def _receive(self, kind: type[Reply]) -> Reply:
        try:
            reply = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise WorkerError(f"its process ended with status {self._process.exitcode}") from None
        if not isinstance(reply, kind):
            raise WorkerError(reply)
        return reply


def _serve(pipe: Connection, entrant: Entrant, job: Job) -> None:
    os.environ.update(entrant.environment)
    os.dup2(2, 1)  # Some libraries print, and standard output is for the tables.
    try:
        loaded, start = _start(entrant, job)
        _wait_until_idle()
        pipe.send(start)
        while True:
            milliseconds, outputs = _time(loaded.run, pipe.recv())
            _wait_until_idle()
            pipe.send(Round(milliseconds, loaded.read_outputs(outputs)))
    except EOFError:
        return
    except Exception as error:  # Each library has exceptions of its own.
        pipe.send(str(error) or type(error).__name__)


def _start(entrant: Entrant, job: Job) -> tuple[Loaded, Start]:
    library = importlib.import_module(entrant.runtime.module)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets this process's peak so far.
    bytes_before = _memory("VmRSS")
    start = time.perf_counter()
    loaded = entrant.runtime.load(library, job)
    outputs = loaded.run()
    milliseconds = 1e3 * (time.perf_counter() - start)
    peak_bytes = _memory("VmHWM") - bytes_before
    activation_bytes = loaded.activation_bytes() if loaded.activation_bytes else None
    return loaded, Start(milliseconds, peak_bytes, activation_bytes, loaded.read_outputs(outputs))


def _memory(field: str) -> int:
    """In bytes. `getrusage` would not do: its peak starts at that of the parent process."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def _time(run: Callable[[], object], seconds: float) -> tuple[float, object]:
    # The last worker left its own data in the caches, and this one's threads are asleep.
    deadline = time.perf_counter() + WARM_UP_SECONDS
    outputs = run()
    while time.perf_counter() < deadline:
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
