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
from runtimes import MUNTIN, ORACLE, Runtime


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
        header = ["Model", "Threads", "Muntin, ms"]
        for peer in self.peers:
            header += [f"{peer.title}, ms", f"Speed against {peer.title}"]
        header.append("Error")
        table = format_table(header, [self._row(comparison) for comparison in self.comparisons])
        return "\n".join([table, "", *(f"- {note}" for note in self._notes())])

    def _row(self, comparison: Comparison) -> list[str]:
        ours = comparison.series[MUNTIN.title]
        row = [comparison.model, str(comparison.threads), format_time(ours)]
        for peer in self.peers:
            theirs = comparison.series[peer.title]
            row += [format_time(theirs), format_speed(ours, theirs)]
        return [*row, "" if ours.failure else f"{ours.error:.0e}"]

    def _notes(self) -> Iterator[str]:
        machine, schedule = self.machine, self.schedule
        yield f"{machine}."
        yield ", ".join(f"{title} {version}" for title, version in self.versions().items()) + "."
        yield (
            f"Each runtime has its own process; they alternate over {schedule.rounds} rounds of "
            f"{schedule.seconds:g} s. Speed is the peer's time over Muntin's: the median of the "
            f"rounds' ratios, and their range. Error is Muntin's relative L2 distance from "
            f"{ORACLE.title}, in its worst output."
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


def format_time(series: Series) -> str:
    if series.failure:
        return "failed"
    milliseconds = statistics.median(series.milliseconds)
    return f"{milliseconds:.3g}" if milliseconds < 10 else f"{milliseconds:.1f}"


def format_speed(ours: Series, theirs: Series) -> str:
    if ours.failure or theirs.failure:
        return ""
    return format_ratio(theirs.milliseconds, ours.milliseconds)
