"""Times Muntin's kernels against other libraries and plain loops, and prints Markdown tables.

bench/kernels/run installs the peers, builds the programs and then calls this. After that it can be
called directly. It exits with 1 if Muntin fails or computes wrongly.
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

from contests import Contest, Entry
from programs import MUNTIN, PEERS, Program, find_program
from tables import GROUPS

from common import MIN_ROUNDS, TOO_FEW_ROUNDS, Schedule, positive
from machine import Machine, describe_machine

ROOT = Path(__file__).resolve().parents[2]
AVX2_CAP = {"ONEDNN_MAX_CPU_ISA": "AVX2", "OPENBLAS_CORETYPE": "Haswell"}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--groups", nargs="+", choices=GROUPS, default=list(GROUPS), help="default: all")
    add("--cases", type=re.compile, default="", metavar="REGEX", help="only the cases that match")
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    add("--seconds", type=float, default=0.02, help="per library and round (default: %(default)s)")
    add(
        "--build",
        type=Path,
        default=ROOT / "build" / "bench-kernels",
        metavar="FOLDER",
        help="a build with MUNTIN_BUILD_BENCHMARKS (default: build/bench-kernels)",
    )
    return parser


def arrange_contests(
    group: str, muntin: Program, peers: Sequence[Program], arguments: argparse.Namespace
) -> Iterator[Contest]:
    def entries(programs: Sequence[Program], case: str, counts: Sequence[int]) -> list[Entry]:
        return [
            Entry(benchmark, threads)
            for program in programs
            for benchmark in program.benchmarks
            if (benchmark.group, benchmark.case) == (group, case)
            for threads in counts
        ]

    cases = dict.fromkeys(each.case for each in muntin.benchmarks if each.group == group)
    for case in filter(arguments.cases.search, cases):
        if group != "threads":
            for threads in arguments.threads:
                yield Contest(entries([muntin], case, [threads]), entries(peers, case, [threads]))
        elif several := [threads for threads in arguments.threads if threads > 1]:
            yield Contest(entries([muntin], case, several), entries([muntin], case, [1]))


def notes(machine: Machine, programs: Sequence[Program], schedule: Schedule) -> Iterator[str]:
    yield f"{machine}."
    yield "; ".join(program.name_and_version for program in programs) + "."
    yield (
        "Each implementation has its own process, whose main thread is pinned apart from the rest. "
        f"They alternate over {schedule.rounds} rounds of at least {schedule.seconds:g} s."
    )
    yield (
        "Speed is the peer's time over Muntin's: the median of the rounds' ratios, and their "
        "range. Bold marks the fastest of several peers. Every result is checked; Error is "
        "Muntin's largest absolute difference from the reference."
    )
    if schedule.rounds < MIN_ROUNDS:
        yield TOO_FEW_ROUNDS
    if machine.unused_extensions:
        yield f"The CPU has {', '.join(machine.unused_extensions)}, which Muntin does not use."
        yield "oneDNN and OpenBLAS are capped at AVX2; ONNX Runtime cannot be."


def failures(contests: Sequence[Contest]) -> Iterator[str]:
    for contest in contests:
        for entry in contest.entries:
            if entry.failure:
                benchmark = entry.benchmark
                case = f"{benchmark.group}, {benchmark.case}, threads: {entry.threads}"
                yield f"{benchmark.implementation} failed ({case}): {entry.failure}"


def main() -> int:
    arguments = make_parser().parse_args()
    muntin = find_program(arguments.build, MUNTIN)
    if muntin is None:
        sys.exit(f"{arguments.build} has no kernel benchmarks; bench/kernels/run builds them")
    found = {name: find_program(arguments.build, name) for name in PEERS}
    peers = [program for program in found.values() if program]
    machine = describe_machine(muntin.tier)
    schedule = Schedule(arguments.rounds, arguments.seconds)

    played: list[Contest] = []
    for group in dict.fromkeys(arguments.groups):
        contests = list(arrange_contests(group, muntin, peers, arguments))
        for contest in contests:
            contest.play(schedule, AVX2_CAP if machine.unused_extensions else {})
        if contests:
            print(GROUPS[group].to_markdown(contests), flush=True)
        played += contests
    if not played:
        sys.exit("No case matches these groups, cases and threads")

    absent = [f"Not built, and so left out: {name}." for name in PEERS if not found[name]]
    for note in (*notes(machine, [muntin, *peers], schedule), *absent, *failures(played)):
        print(f"- {note}")
    entries = (entry for contest in played for entry in contest.entries)
    return int(any(entry.failure for entry in entries if entry.benchmark in muntin.benchmarks))


if __name__ == "__main__":
    sys.exit(main())
