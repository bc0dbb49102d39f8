"""Times Muntin against other runtimes on whole models, and prints a Markdown table.

bench/run installs what this needs and then calls it. To time a build of your own, call it
directly with PYTHONPATH=<build>/python. It exits with 1 if Muntin fails or computes wrongly.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from common import MIN_ROUNDS, Schedule, positive
from machine import describe_machine
from measure import compare
from models import MODELS, Model, Source
from report import Report
from runtimes import MUNTIN, PEERS, Runtime
from worker import Job, WorkerError

BENCH = Path(__file__).resolve().parent


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--models",
        nargs="+",
        choices=MODELS,
        metavar="NAME",
        help=f"of {', '.join(MODELS)} (default: all whose folder is known)",
    )
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="default: all")
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    add("--seconds", type=float, default=0.3, help="per runtime and round (default: %(default)s)")
    add("--json", type=Path, metavar="FILE", help="save every round's times")
    add(
        "--exported-models",
        type=Path,
        default=os.environ.get("MUNTIN_EXPORTED_MODELS") or BENCH.parent / "build" / "models",
        metavar="FOLDER",
        help="missing ones are exported to it (default: MUNTIN_EXPORTED_MODELS, or build/models)",
    )
    add(
        "--shared-models",
        type=Path,
        default=os.environ.get("MUNTIN_SHARED_MODELS") or None,
        metavar="FOLDER",
        help="holds ultraface/, yunet/ and the like (default: MUNTIN_SHARED_MODELS)",
    )
    add("--list-missing", action="store_true", help="only name the models that need exporting")
    return parser


def locate_models(arguments: argparse.Namespace) -> list[tuple[Model, Path]]:
    folders = {Source.EXPORTED: arguments.exported_models, Source.SHARED: arguments.shared_models}
    names = arguments.models or [name for name, model in MODELS.items() if folders[model.source]]
    located = []
    for name in dict.fromkeys(names):
        model = MODELS[name]
        if folders[model.source] is None:
            sys.exit(f"{name} needs --shared-models or MUNTIN_SHARED_MODELS")
        path = folders[model.source] / model.file
        if model.source is Source.SHARED and not path.exists():
            sys.exit(f"{name} needs {path}, which does not exist")
        located.append((model, path))
    return located


def export(names: list[str], folder: Path) -> None:
    command = [sys.executable, str(BENCH / "export_models.py"), "--out", str(folder), *names]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        sys.exit("The export failed; it needs the packages in bench/requirements-export.txt")


def measure(arguments: argparse.Namespace, models: list[tuple[Model, Path]]) -> Report:
    def peers_of(model: Model) -> list[Runtime]:
        return [PEERS[name] for name in model.peers if name in arguments.peers]

    peers = list({peer.title: peer for model, _ in models for peer in peers_of(model)}.values())
    for runtime in (MUNTIN, *(PEERS[model.peers[0]] for model, _ in models), *peers):
        if importlib.util.find_spec(runtime.package) is None:
            sys.exit(f"Python cannot find {runtime.package}; bench/run installs it")

    machine = describe_machine()
    schedule = Schedule(arguments.rounds, arguments.seconds)
    comparisons = []
    for model, path in models:
        for threads in arguments.threads:
            print(f"Timing {model.title}, threads: {threads}", file=sys.stderr)
            job = Job(path, model.feeds(), threads, cap_at_avx2=bool(machine.unused_extensions))
            try:
                comparisons.append(compare(model, job, [MUNTIN, *peers_of(model)], schedule))
            except WorkerError as error:
                sys.exit(f"{model.peers[0]} gives no outputs to check against for {path}: {error}")
    return Report(machine, schedule, peers, comparisons)


def main() -> int:
    arguments = make_parser().parse_args()
    models = locate_models(arguments)
    missing = list(dict.fromkeys(path.stem for _, path in models if not path.exists()))
    if arguments.list_missing:
        print(*missing)
        return 0
    if missing:
        export(missing, arguments.exported_models)

    report = measure(arguments, models)
    print(report.to_markdown())
    if arguments.json:
        arguments.json.write_text(report.to_json())
    return int(any(comparison.series[MUNTIN.title].failure for comparison in report.comparisons))


if __name__ == "__main__":
    sys.exit(main())
