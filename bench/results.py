"""The benchmark's results, the figures that follow from them, and their JSON form."""

import dataclasses
import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import Schedule, ratios
from machine import Machine
from models import MODELS, SUITES


@dataclass
class Series:
    """One runtime's results on one model."""

    title: str
    #: Its outputs are then not checked, and it is never taken for the fastest peer.
    saturates: bool = False
    #: One time per round; none at all after a failure.
    milliseconds: list[float] = field(default_factory=list)
    #: The worst of any output in any round that passed, as the model's `check` measures it.
    error: float = 0.0
    failure: str | None = None
    #: Whether the failure is in what it computed, and not in loading or running.
    is_wrong: bool = False

    def fail(self, reason: str, is_wrong: bool = False) -> None:
        self.milliseconds.clear()
        self.failure = reason
        self.is_wrong = is_wrong


@dataclass(frozen=True)
class Comparison:
    #: Its name in `MODELS`.
    model: str
    threads: int
    schedule: Schedule
    muntin: Series
    peers: list[Series]

    def speed(self, peer: Series) -> float:
        """The median over the rounds of the peer's time over Muntin's."""
        return statistics.median(ratios(peer.milliseconds, self.muntin.milliseconds))

    def fastest(self, saturating: bool = False) -> Series | None:
        """The peer against which Muntin does worst; None if there is no pair of times."""
        if self.muntin.failure:
            return None
        timed = [peer for peer in self.peers if not peer.failure and peer.saturates == saturating]
        return min(timed, key=self.speed, default=None)


@dataclass
class Results:
    machine: Machine
    #: By the runtime's title.
    versions: dict[str, str]
    #: By model and thread count.
    comparisons: dict[tuple[str, int], Comparison] = field(default_factory=dict)

    def add(self, comparison: Comparison) -> None:
        self.comparisons[comparison.model, comparison.threads] = comparison

    def of_suite(self, suite: str) -> list[Comparison]:
        """In the suite's order, and then by thread count."""
        keys = sorted(self.comparisons)
        return [self.comparisons[key] for name in SUITES[suite] for key in keys if key[0] == name]

    def save(self, path: Path) -> None:
        data = {
            "machine": dataclasses.asdict(self.machine),
            "versions": self.versions,
            "comparisons": [dataclasses.asdict(each) for each in self.comparisons.values()],
        }
        path.write_text(json.dumps(data, indent=1) + "\n")


def speeds(comparisons: Sequence[Comparison], saturating: bool = False) -> list[float]:
    """Against the fastest peer, of each comparison that has one."""
    return [each.speed(peer) for each in comparisons if (peer := each.fastest(saturating))]


def load_results(paths: Sequence[Path]) -> Results:
    """Merges files. Where several have a model at a thread count, the last one counts.

    Raises ValueError if one cannot be read, or is from another machine or other versions.
    """
    merged: Results | None = None
    for path in paths:
        try:
            results = _parse(json.loads(path.read_text()))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ValueError(f"cannot read results from {path}: {error!r}") from error
        merged = merged or results
        if results.machine != merged.machine:
            raise ValueError(f"{path} is from another machine than {paths[0]}")
        for title, version in results.versions.items():
            if merged.versions.setdefault(title, version) != version:
                raise ValueError(f"{path} has {title} {version}, not {merged.versions[title]}")
        merged.comparisons |= results.comparisons
    if merged is None:
        raise ValueError("no file of results was given")
    return merged


def _parse(data: Any) -> Results:
    machine = data["machine"] | {"unused_extensions": tuple(data["machine"]["unused_extensions"])}
    results = Results(Machine(**machine), data["versions"])
    for each in data["comparisons"]:
        if each["model"] not in MODELS:
            raise ValueError(f"there is no model {each['model']}")
        schedule, muntin = Schedule(**each["schedule"]), Series(**each["muntin"])
        peers = [Series(**peer) for peer in each["peers"]]
        results.add(Comparison(each["model"], each["threads"], schedule, muntin, peers))
    return results
