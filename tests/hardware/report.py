"""Runs commands within a deadline, and writes what they print to the report as they go."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

PASSED = "passed"
GRACE_SECONDS = 3


@dataclass(frozen=True)
class Command:
    title: str
    arguments: Sequence[object]
    environment: Mapping[str, str] = field(default_factory=dict)
    #: Its share of the time. What it leaves goes to those after it.
    weight: int = 1


class Report:
    """A Markdown file. Whatever ends the check, a hung machine included, it has all up to then."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._outcomes: list[tuple[str, str, float]] = []
        path.write_text("# Muntin's hardware check\n", encoding="utf-8")

    def write(self, text: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())

    def run(self, command: Command, deadline: float) -> None:
        print(f"{command.title}: ", end="", flush=True)
        self.write(f"\n## {command.title}\n\n```\n")
        start = time.monotonic()
        outcome = self._outcome_of(command, deadline - start)
        seconds = time.monotonic() - start
        self._outcomes.append((command.title, outcome, seconds))
        self.write(f"```\n\nOutcome: {outcome}, after {seconds:.0f} s.\n")
        print(f"{outcome}, after {seconds:.0f} s", flush=True)

    def _outcome_of(self, command: Command, seconds: float) -> str:
        with self._path.open("ab") as file:
            process = subprocess.Popen(
                [str(argument) for argument in command.arguments],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                env={
                    "MUNTIN_DEADLINE": str(time.monotonic() + seconds),
                    **os.environ,
                    **command.environment,
                },
                start_new_session=True,
            )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            # pytest and compare.py print what they have when they are interrupted.
            os.killpg(process.pid, signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS)
            return "OUT OF TIME"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        if status < 0:
            return f"CRASHED with {signal.Signals(-status).name}"
        return PASSED if status == 0 else "FAILED"

    def conclude(self) -> bool:
        """Returns whether all passed."""
        self.write("\n## Summary\n\n| Part | Outcome | Seconds |\n|---|---|---:|\n")
        for title, outcome, seconds in self._outcomes:
            self.write(f"| {title} | {outcome} | {seconds:.0f} |\n")
        return all(outcome == PASSED for _, outcome, _ in self._outcomes)
