"""Times several runtimes on one model, in alternating rounds, and checks what they compute."""

import contextlib
import math
from collections.abc import Sequence

from accuracy import Outputs
from common import Schedule
from loaders import Job
from models import Model
from results import Series
from runtimes import MUNTIN, Entrant
from worker import Start, Worker, WorkerError


class Player:
    """A worker, and the record of what it did. After a failure it does nothing more."""

    def __init__(self, entrant: Entrant, job: Job, model: Model) -> None:
        self.series = Series(entrant.title, entrant.saturates)
        self._worker = Worker(entrant, job)
        is_ours = entrant.runtime.module == MUNTIN.module
        self._check = model.check if is_ours else model.peer_check or model.check

    def wait_for_start(self) -> Start | None:
        try:
            return self._worker.wait_for_start()
        except WorkerError as failure:
            self.series.fail(str(failure))
            return None

    def play_round(self, seconds: float, expected: Outputs) -> None:
        if self.series.failure:
            return
        try:
            result = self._worker.time_round(seconds)
        except WorkerError as failure:
            self.series.fail(str(failure))
            return
        self.series.milliseconds.append(result.milliseconds)
        if not self.series.saturates:
            self.judge(result.outputs, expected)

    def judge(self, actual: Outputs, expected: Outputs) -> None:
        error = self._check.error(actual, expected)
        if math.isinf(error):
            self.series.fail("an output is missing, misshapen or not finite", is_wrong=True)
        elif error > self._check.limit:
            amount, limit = self._check.format(error), self._check.format(self._check.limit)
            self.series.fail(f"its error is {amount}, and the limit is {limit}", is_wrong=True)
        else:
            self.series.error = max(self.series.error, error)

    def close(self) -> None:
        self._worker.close()


def play(
    entrants: Sequence[Entrant], oracle: Entrant, job: Job, model: Model, schedule: Schedule
) -> list[Series]:
    """Raises WorkerError if the oracle cannot run the model."""
    everyone = [*entrants] if oracle in entrants else [*entrants, oracle]
    with contextlib.ExitStack() as stack:
        # They all load at once, and no round begins before the last has finished.
        players = [
            stack.enter_context(contextlib.closing(Player(each, job, model))) for each in everyone
        ]
        starts = [player.wait_for_start() for player in players]
        index = everyone.index(oracle)
        if (expected := starts[index]) is None:
            reason = players[index].series.failure
            raise WorkerError(f"{oracle.title} gives no outputs to check against: {reason}")
        players = players[: len(entrants)]
        for turn in range(schedule.rounds):
            first = turn % len(players)  # No runtime always goes first.
            for player in players[first:] + players[:first]:
                player.play_round(schedule.seconds, expected.outputs)
    return [player.series for player in players]
