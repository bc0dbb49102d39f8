"""The groups of cases, and each one's results as Markdown."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from contests import Contest, Entry

from common import format_ratio, format_table


def format_number(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def format_time(entry: Entry) -> str:
    return "failed" if entry.failure else format_number(entry.median_time)


def format_rate(entry: Entry) -> str:
    return "" if entry.failure else format_number(statistics.median(r.rate for r in entry.rounds))


def format_times_over(above: Entry, below: Entry) -> str:
    return "" if above.failure or below.failure else format_ratio(above.times, below.times)


def row_against_peers(ours: Entry, contest: Contest) -> list[str]:
    title = ours.benchmark.case
    if len(contest.ours) > 1:
        title += f", {ours.benchmark.implementation}"
    row = [title, str(ours.threads), format_time(ours), format_rate(ours)]

    finishers = [peer for peer in contest.rivals if not peer.failure]
    fastest = min(finishers, key=lambda peer: peer.median_time) if len(finishers) > 1 else None
    for peer in contest.rivals:
        speed = format_times_over(peer, ours)
        row += [format_time(peer), f"**{speed}**" if speed and peer is fastest else speed]
    return [*row, "" if ours.failure else f"{ours.rounds[-1].error:.1g}"]


def table_against_peers(contests: Sequence[Contest], unit: str) -> str:
    header = ["Case", "Threads", "Muntin, µs", unit]
    for peer in contests[0].rivals:
        title = peer.benchmark.implementation
        header += [f"{title}, µs", f"Speed against {title}"]
    rows = [row_against_peers(ours, contest) for contest in contests for ours in contest.ours]
    return format_table([*header, "Error"], rows)


def table_against_one_thread(contests: Sequence[Contest], unit: str) -> str:
    header = ["Case", "1 thread, µs", unit]
    for entry in contests[0].ours:
        header += [f"{entry.threads} threads, µs", "Time over 1 thread's"]
    rows = []
    for contest in contests:
        [alone] = contest.rivals
        row = [alone.benchmark.case, format_time(alone), format_rate(alone)]
        for entry in contest.ours:
            row += [format_time(entry), format_times_over(entry, alone)]
        rows.append(row)
    return format_table(header, rows)


@dataclass(frozen=True)
class Group:
    heading: str
    caption: str
    unit: str
    table: Callable[[Sequence[Contest], str], str] = table_against_peers

    def to_markdown(self, contests: Sequence[Contest]) -> str:
        return f"## {self.heading}\n\n{self.caption}\n\n{self.table(contests, self.unit)}\n"


GROUPS = {
    "softmax": Group(
        "Softmax",
        "F32, along the rows: through the two public kernels, and as a graph of one node.",
        "GB/s",
    ),
    "arithmetic": Group(
        "Arithmetic",
        "Rows of 256. Sizes count all tensors, and suit L1, L2, L3 and DRAM. The loop adds F16 and "
        "QASYMM8 as integers of the same width, and uses every thread at any size.",
        "GB/s",
    ),
    "sums": Group(
        "Row sums",
        "QASYMM8 to S32. The loop only reads the matrix, and uses every thread at any size.",
        "GB/s",
    ),
    "threads": Group(
        "Threads", "Muntin against itself; lower is better.", "GB/s", table_against_one_thread
    ),
    "gemm": Group(
        "Gemm",
        "F32, M x N x K. B is constant, and prepared by every library but OpenBLAS, which cannot.",
        "GFLOP/s",
    ),
    "lowp": Group(
        "GemmLowp", "U8 by U8 with zero points, to S32; M x N x K. B is prepared.", "GOP/s"
    ),
}
