"""Prints the tables of results that compare.py saved.

Of several files that have a model at the same thread count, the last one counts.
"""

import argparse
import statistics
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import MIN_ROUNDS, TOO_FEW_ROUNDS, format_milliseconds, format_ratio, format_table
from models import MODELS, SUITES
from results import Comparison, Results, Series, load_results, speeds
from runtimes import PEERS

METHOD = (
    "Each runtime has its own process, and they alternate over {schedules}. A ratio is the "
    "peer's time over Muntin's: the median of the rounds, and their range. Error is Muntin's "
    "distance from ONNX Runtime, or from LiteRT for a TFLite file, in its worst output: relative "
    "L2 unless it has a unit. A dash means that the peer does not take that kind of file."
)


def format_report(results: Results) -> str:
    suites = {suite: rows for suite in SUITES if (rows := results.of_suite(suite))}
    tables = [format_suite(suite, rows) for suite, rows in suites.items()]
    summary = [row for suite, rows in suites.items() for row in format_summary(suite, rows)]
    header = ["Suite", "Threads", "Models", "Median", "Lowest", "Highest", "Below 1×"]
    remarks = "\n".join(f"- {note}" for note in (*notes(results), *failures(results)))
    return "\n\n".join([*tables, format_table(header, summary), remarks])


def format_suite(suite: str, comparisons: Sequence[Comparison]) -> str:
    peers = sorted({(peer.saturates, peer.title) for each in comparisons for peer in each.peers})
    titles = [title for _, title in peers]
    fastest = "fastest exact" if any(saturates for saturates, _ in peers) else "fastest"
    header = [f"Model, {suite}", "Threads", "Muntin, ms", f"Against the {fastest}", "Which is"]
    rows = [format_row(each, titles) for each in comparisons]
    return format_table([*header, *titles, "Error"], rows)


def format_row(comparison: Comparison, titles: Sequence[str]) -> list[str]:
    model, ours, fastest = MODELS[comparison.model], comparison.muntin, comparison.fastest()
    cells = {peer.title: format_peer(comparison, peer) for peer in comparison.peers}
    return [
        model.title,
        str(comparison.threads),
        format_failure(ours) or format_milliseconds(ours.milliseconds),
        format_ratio(fastest.milliseconds, ours.milliseconds) if fastest else "",
        fastest.title if fastest else "",
        *(cells.get(title, "-") for title in titles),
        "" if ours.failure else model.check.format(ours.error),
    ]


def format_peer(comparison: Comparison, peer: Series) -> str:
    if peer.failure or comparison.muntin.failure:
        return format_failure(peer)
    return f"{comparison.speed(peer):.2f}×"


def format_failure(series: Series) -> str:
    return "wrong" if series.is_wrong else "fails" if series.failure else ""


def format_summary(suite: str, comparisons: Sequence[Comparison]) -> Iterator[list[str]]:
    for saturating, title in ((False, suite), (True, f"{suite}, against saturating peers")):
        for threads in sorted({each.threads for each in comparisons}):
            if values := speeds(
                [each for each in comparisons if each.threads == threads], saturating
            ):
                count = f"{len(values)} of {len(SUITES[suite])}"
                spread = (f"{pick(values):.2f}×" for pick in (statistics.median, min, max))
                yield [title, str(threads), count, *spread, str(sum(each < 1 for each in values))]


def notes(results: Results) -> Iterator[str]:
    machine, comparisons = results.machine, results.comparisons.values()
    schedules = dict.fromkeys(each.schedule for each in comparisons)
    yield f"{machine}."
    yield ", ".join(f"{title} {version}" for title, version in results.versions.items()) + "."
    yield METHOD.format(
        schedules=" or ".join(f"{each.rounds} rounds of {each.seconds:g} s" for each in schedules)
    )
    if any(each.rounds < MIN_ROUNDS for each in schedules):
        yield TOO_FEW_ROUNDS
    if any(peer.saturates for each in comparisons for peer in each.peers):
        yield "Without VNNI, the 8-bit sums of the marked peers saturate. They are not checked."
    elif any(MODELS[each.model].is_quantized for each in comparisons) and not machine.lacks_vnni:
        yield "No peer's 8-bit sums saturate here: that happens only on x86 without VNNI."
    if machine.unused_extensions:
        yield f"The CPU has {', '.join(machine.unused_extensions)}, which Muntin does not use."
        for peer in PEERS.values():
            if peer.title in results.versions:
                yield f"{peer.title} {'is' if peer.avx2_cap else 'cannot be'} capped at AVX2."


def failures(results: Results) -> Iterator[str]:
    """One for each runtime and model."""
    reasons = {
        f"{series.title} on {MODELS[each.model].title}": series.failure
        for each in results.comparisons.values()
        for series in (each.muntin, *each.peers)
        if series.failure
    }
    for case, reason in reasons.items():
        yield f"{case}: {textwrap.shorten(reason, 200)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the merged results")
    arguments = parser.parse_args()
    try:
        results = load_results(arguments.files)
    except ValueError as error:
        parser.error(str(error))
    print(format_report(results))
    if arguments.json:
        results.save(arguments.json)


if __name__ == "__main__":
    main()
