"""Times the implementations of one case against each other, in alternating rounds."""

import contextlib
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field

from programs import Benchmark, Round, Worker, WorkerError

from common import Schedule


@dataclass
class Entry:
    """One benchmark on some number of threads, and its results."""

    benchmark: Benchmark
    threads: int
    rounds: list[Round] = field(default_factory=list)
    failure: str | None = None

    @property
    def times(self) -> list[float]:
        return [each.microseconds for each in self.rounds]

    @property
    def median_time(self) -> float:
        return statistics.median(self.times)


@dataclass(frozen=True)
class Contest:
    ours: list[Entry]
    #: What they are measured against: the peers, or Muntin itself on one thread.
    rivals: list[Entry]

    @property
    def entries(self) -> list[Entry]:
        return self.ours + self.rivals

    def play(self, schedule: Schedule, environment: Mapping[str, str]) -> None:
        with contextlib.ExitStack() as stack:
            players = []
            for entry in self.entries:
                worker = Worker(entry.benchmark, entry.threads, schedule.seconds, environment)
                stack.callback(worker.close)
                play_round(worker, entry)  # Prepares the case and checks it, and is not counted.
                entry.rounds.clear()
                players.append((worker, entry))
            for _ in range(schedule.rounds):
                for worker, entry in players:
                    play_round(worker, entry)
                players.append(players.pop(0))  # No one always goes first.


def play_round(worker: Worker, entry: Entry) -> None:
    if entry.failure:
        return
    try:
        entry.rounds.append(worker.time_round())
    except WorkerError as failure:
        entry.failure = str(failure)
