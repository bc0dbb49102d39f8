"""Times Muntin against other runtimes on whole models, and prints Markdown tables.

bench/run installs what this needs and then calls it. To time a build of your own, call it
directly with PYTHONPATH=<build>/python. It exits with 1 if Muntin fails, computes wrongly, or
cannot be checked.
"""

import argparse
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

from common import MIN_ROUNDS, Schedule, positive
from files import Folders, add_folder_options
from loaders import Job
from machine import describe_machine
from measure import play
from models import MAIN_SUITES, MODELS, SUITES
from report import format_report
from results import Comparison, Results
from runtimes import MUNTIN, PEERS, Entrant, enter_oracle, enter_peers, require
from worker import WorkerError


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--suites",
        nargs="+",
        choices=SUITES,
        default=MAIN_SUITES,
        help=f"those of their models whose folder is known (default: {' '.join(MAIN_SUITES)})",
    )
    which.add_argument(
        "--models", nargs="+", choices=MODELS, metavar="NAME", help=f"of {', '.join(MODELS)}"
    )
    add = parser.add_argument
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="default: all")
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    add("--seconds", type=float, default=0.2, help="per runtime and round (default: %(default)s)")
    add("--json", type=Path, metavar="FILE", help="save every round, for report.py and chart.py")
    add_folder_options(parser)
    return parser


def choose_models(arguments: argparse.Namespace, folders: Folders) -> list[str]:
    in_suites = (name for suite in arguments.suites for name in SUITES[suite])
    names = arguments.models or [name for name in in_suites if folders.cover(MODELS[name])]
    return list(dict.fromkeys(names))


def measure(arguments: argparse.Namespace, names: Sequence[str], folders: Folders) -> Results:
    """If it is interrupted, it returns what it has."""
    paths = {name: folders.locate(MODELS[name]) for name in names}
    suffixes = {path.suffix for path in paths.values()}
    chosen = (peer for name, peer in PEERS.items() if name in arguments.peers)
    peers = [peer for peer in chosen if suffixes.intersection(peer.suffixes)]
    require([MUNTIN, *peers])

    schedule = Schedule(arguments.rounds, arguments.seconds)
    results = Results(describe_machine(), {each.title: each.version() for each in (MUNTIN, *peers)})
    for name, path in paths.items():
        model = MODELS[name]
        entrants = [Entrant(MUNTIN), *enter_peers(peers, model, results.machine)]
        oracle = enter_oracle(model, results.machine)
        require([oracle.runtime])
        for threads in arguments.threads:
            print(f"Timing {model.title}, threads: {threads}", file=sys.stderr)
            job = Job(path, model.feeds(path.parent), threads, model.precision)
            try:
                ours, *theirs = play(entrants, oracle, job, model, schedule)
            except WorkerError as error:
                print(f"Skipping {model.title}: {error}", file=sys.stderr)
                break
            except KeyboardInterrupt:
                return results
            results.add(Comparison(name, threads, schedule, ours, theirs))
            if arguments.json:  # Each time, so that an interrupted run keeps what it has.
                results.save(arguments.json)
    return results


def main() -> int:
    arguments = make_parser().parse_args()
    folders = Folders(arguments.exported_models, arguments.shared_models)
    names = choose_models(arguments, folders)
    if arguments.list_missing:
        print(*folders.missing(MODELS[name] for name in names))
        return 0
    folders.export_missing(MODELS[name] for name in names)

    results = measure(arguments, names, folders)
    print(format_report(results))
    passed = {key for key, each in results.comparisons.items() if not each.muntin.failure}
    return int(passed != set(itertools.product(names, arguments.threads)))


if __name__ == "__main__":
    sys.exit(main())
