"""Measures the time to a first result, the memory, and how both grow with the input.

Muntin against ONNX Runtime, as Markdown tables. It is run in the same way as compare.py, and exits
with 1 if either fails or computes wrongly.
"""

import argparse
import contextlib
import dataclasses
import itertools
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import (
    MIN_ROUNDS,
    TOO_FEW_ROUNDS,
    format_milliseconds,
    format_ratio,
    format_table,
    positive,
)
from files import Folders, add_folder_options
from loaders import Job
from machine import describe_machine
from models import MODELS, Model, classifier, yunet
from runtimes import MUNTIN, ONNX_RUNTIME, Entrant, Runtime, require
from worker import Start, Worker, WorkerError

RUNTIMES = (MUNTIN, ONNX_RUNTIME)
ROUND_SECONDS = 0.2

LOADED = (MODELS["resnet50"], MODELS["minilm_128"])
#: Each pair is one file, with a small input and a large one.
GROWN = {
    "ResNet-50, batch 1 to 10": [
        classifier("ResNet-50", "resnet50_dynamic.onnx", batch=batch) for batch in (1, 10)
    ],
    "YuNet, 320×320 to 1024×1024": [
        yunet("YuNet", "yunet_dynamic/yunet_n_dynamic.onnx", side) for side in (320, 1024)
    ],
}

LOADING_HEADER = (
    "Model",
    "Threads",
    "First result, ms",
    "ONNX Runtime",
    "Share",
    "Peak memory, MB",
    "ONNX Runtime",
    "Share",
)
GROWTH_HEADER = (
    "Model",
    "Threads",
    "Runtime",
    "Time, ms",
    "Growth",
    "Activations, MB",
    "Peak memory, MB",
)
METHOD = (
    "Each start is in a fresh process, with the file in the page cache. Its time and its peak "
    "resident memory run from after the import of the package to the first result. A share is "
    "Muntin's figure over ONNX Runtime's, so lower is better. Activations are the arena of "
    "Muntin's plan, scratch included. Ratios with a range are the median of {rounds} rounds."
)


def start_worker(runtime: Runtime, job: Job) -> contextlib.closing[Worker]:
    return contextlib.closing(Worker(Entrant(runtime), job))


def verify(model: Model, ours: Start, theirs: Start) -> None:
    error = model.check.error(ours.outputs, theirs.outputs)
    if error > model.check.limit:
        sys.exit(f"{model.title}: Muntin differs from ONNX Runtime by {model.check.format(error)}")


def measure_loading(model: Model, job: Job, rounds: int) -> list[str]:
    def start(runtime: Runtime) -> Start:
        with start_worker(runtime, job) as worker:
            return worker.wait_for_start()

    verify(
        model, *map(start, RUNTIMES)
    )  # This also brings the files into the page cache, and fills Muntin's.
    starts = [[start(runtime) for runtime in RUNTIMES] for _ in range(rounds)]
    ours, theirs = zip(*starts, strict=True)
    times = [[each.milliseconds for each in series] for series in (ours, theirs)]
    peaks = [[each.peak_bytes / 1e6 for each in series] for series in (ours, theirs)]
    return [
        *map(format_milliseconds, times),
        format_ratio(*times),
        *(f"{statistics.median(series):.0f}" for series in peaks),
        format_ratio(*peaks),
    ]


def measure_growth(model: Model, jobs: Sequence[Job], rounds: int) -> Iterator[list[str]]:
    """A row for each runtime. The small job and the large one alternate."""
    with contextlib.ExitStack() as stack:
        workers = [
            [stack.enter_context(start_worker(runtime, job)) for job in jobs]
            for runtime in RUNTIMES
        ]
        starts = [[worker.wait_for_start() for worker in pair] for pair in workers]
        for ours, theirs in zip(*starts, strict=True):
            verify(model, ours, theirs)
        for runtime, pair, (small, large) in zip(RUNTIMES, workers, starts, strict=True):
            times = [
                [each.time_round(ROUND_SECONDS).milliseconds for each in pair]
                for _ in range(rounds)
            ]
            before, after = zip(*times, strict=True)
            yield [
                runtime.title,
                f"{format_milliseconds(before)} to {format_milliseconds(after)}",
                format_ratio(after, before),
                format_growth(small.activation_bytes, large.activation_bytes),
                format_growth(small.peak_bytes, large.peak_bytes),
            ]


def format_growth(before: int | None, after: int | None) -> str:
    if not before or not after:
        return ""
    return f"{before / 1e6:.1f} to {after / 1e6:.1f} ({after / before:.1f}×)"


def measure(folders: Folders, thread_counts: Sequence[int], rounds: int) -> Iterator[str]:
    """The two tables."""

    def job(model: Model, threads: int) -> Job:
        print(f"Measuring {model.title}, threads: {threads}", file=sys.stderr)
        path = folders.locate(model)
        return Job(path, model.feeds(path.parent), threads)

    loading = []
    with tempfile.TemporaryDirectory(dir=folders.exported) as cache:
        for model, threads, is_cached in itertools.product(LOADED, thread_counts, (False, True)):
            chosen = dataclasses.replace(
                job(model, threads), cache_folder=Path(cache) if is_cached else None
            )
            title = model.title + (", from a warm cache" if is_cached else "")
            loading.append([title, str(threads), *measure_loading(model, chosen, rounds)])
    yield format_table(LOADING_HEADER, loading)
    growth = [
        [title, str(threads), *cells]
        for title, pair in GROWN.items()
        if folders.cover(pair[0])
        for threads in thread_counts
        for cells in measure_growth(pair[0], [job(model, threads) for model in pair], rounds)
    ]
    yield format_table(GROWTH_HEADER, growth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    add_folder_options(parser)
    arguments = parser.parse_args()
    folders = Folders(arguments.exported_models, arguments.shared_models)
    models = [*LOADED, *(small for small, _ in GROWN.values() if folders.cover(small))]
    if arguments.list_missing:
        print(*folders.missing(models))
        return
    folders.export_missing(models)
    require(RUNTIMES)

    try:
        for table in measure(folders, arguments.threads, arguments.rounds):
            print(table, end="\n\n", flush=True)
    except WorkerError as error:
        sys.exit(f"A runtime failed: {error}")
    print(f"- {describe_machine()}.")
    print(f"- {', '.join(f'{each.title} {each.version()}' for each in RUNTIMES)}.")
    print(f"- {METHOD.format(rounds=arguments.rounds)}")
    if arguments.rounds < MIN_ROUNDS:
        print(f"- {TOO_FEW_ROUNDS}")


if __name__ == "__main__":
    main()
