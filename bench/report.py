"""The benchmark's results, as Markdown and as JSON."""

import dataclasses
import json
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from common import MIN_ROUNDS, TOO_FEW_ROUNDS, Schedule, format_ratio, format_table
from machine import Machine
from measure import Comparison, Series
from runtimes import MUNTIN, Runtime


@dataclass(frozen=True)
class Report:
    machine: Machine
    schedule: Schedule
    peers: Sequence[Runtime]
    comparisons: Sequence[Comparison]

    def versions(self) -> dict[str, str]:
        return {runtime.title: runtime.version() for runtime in (MUNTIN, *self.peers)}

    def to_json(self) -> str:
        comparisons = [dataclasses.asdict(comparison) for comparison in self.comparisons]
        for comparison in comparisons:
            for series in comparison["series"].values():
                if math.isinf(series["error"]):  # JSON has no infinity.
                    series["error"] = None
        data = {
            "machine": dataclasses.asdict(self.machine),
            "schedule": dataclasses.asdict(self.schedule),
            "versions": self.versions(),
            "comparisons": comparisons,
        }
        return json.dumps(data, indent=2) + "\n"

    def to_markdown(self) -> str:
        """One table for each set of peers."""
        tables: dict[tuple[str, ...], list[list[str]]] = {}
        for comparison in self.comparisons:
            tables.setdefault(tuple(comparison.series)[1:], []).append(format_row(comparison))
        parts = [format_table(header_for(peers), rows) for peers, rows in tables.items()]
        return "\n\n".join([*parts, "\n".join(f"- {note}" for note in self._notes())])

    def _notes(self) -> Iterator[str]:
        machine, schedule = self.machine, self.schedule
        yield f"{machine}."
        yield ", ".join(f"{title} {version}" for title, version in self.versions().items()) + "."
        yield (
            f"Each runtime has its own process; they alternate over {schedule.rounds} rounds of "
            f"{schedule.seconds:g} s. Speed is the peer's time over Muntin's: the median of the "
            f"rounds' ratios, and their range. Error is Muntin's distance from the first peer, in "
            f"its worst output: relative L2, or in codes."
        )
        if schedule.rounds < MIN_ROUNDS:
            yield TOO_FEW_ROUNDS
        if machine.unused_extensions:
            yield f"The CPU has {', '.join(machine.unused_extensions)}, which Muntin does not use."
            for peer in self.peers:
                verdict = "is capped at AVX2" if peer.avx2_cap else "cannot be capped at AVX2"
                yield f"{peer.title} {verdict}."
        for comparison in self.comparisons:
            for title, series in comparison.series.items():
                if series.failure:
                    case = f"{comparison.model}, threads: {comparison.threads}"
                    yield f"{title} failed ({case}): {' '.join(series.failure.split())}"


def header_for(peers: Sequence[str]) -> list[str]:
    columns = (column for peer in peers for column in (f"{peer}, ms", f"Speed against {peer}"))
    return ["Model", "Threads", "Muntin, ms", *columns, "Error"]


def format_row(comparison: Comparison) -> list[str]:
    ours, *others = comparison.series.values()
    row = [comparison.model, str(comparison.threads), format_time(ours)]
    for theirs in others:
        row += [format_time(theirs), format_speed(ours, theirs)]
    error = f"{ours.error:.0f} codes" if comparison.is_quantized else f"{ours.error:.0e}"
    return [*row, "" if ours.failure else error]


def format_time(series: Series) -> str:
    if series.failure:
        return "failed"
    milliseconds = statistics.median(series.milliseconds)
    return f"{milliseconds:.3g}" if milliseconds < 10 else f"{milliseconds:.1f}"


def format_speed(ours: Series, theirs: Series) -> str:
    if ours.failure or theirs.failure:
        return ""
    return format_ratio(theirs.milliseconds, ours.milliseconds)
