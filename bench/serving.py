"""Times a service: clients that share one `InferenceSession`, and send MiniLM mixed queries.

Each client sends its next query as soon as it has an answer. Both runtimes have their default
options. It needs the packages muntin, onnxruntime and huggingface_hub.
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# The libraries read these when they are imported.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")

import huggingface_hub
import numpy as np
import onnxruntime

import muntin.onnxruntime
from accuracy import RelativeL2
from common import MIN_ROUNDS, format_milliseconds, format_ratio, format_table, positive
from machine import describe_machine
from models import Tensors, minilm

QUERIES = 300


def mixed_queries(seed: int) -> list[Tensors]:
    """From 4 to 256 tokens, with each octave as likely as another."""
    lengths = 2 ** np.random.default_rng(seed).uniform(2, 8, QUERIES)
    return [minilm("", "", int(length)).feeds(Path()) for length in lengths]


def serve(session: Any, queries: list[Tensors], clients: int) -> tuple[list[float], list[Any]]:
    """The milliseconds of all, of the median query and of the 99th percentile; and the answers."""

    def ask(feeds: Tensors) -> tuple[float, Any]:
        start = time.perf_counter()
        (answer,) = session.run(None, feeds)
        return time.perf_counter() - start, answer

    time.sleep(0.2)  # The other runtime's threads spin for a while.
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        waits, answers = zip(*pool.map(ask, queries), strict=True)
    seconds = [time.perf_counter() - start, *np.percentile(waits, [50, 99])]
    return [1e3 * each for each in seconds], list(answers)


def row(path: str, clients: int, rounds: int) -> list[str]:
    sessions = [runtime.InferenceSession(path) for runtime in (onnxruntime, muntin.onnxruntime)]
    check, figures = RelativeL2(1e-4), []
    for seed in range(rounds + 1):
        (theirs, expected), (ours, actual) = (
            serve(each, mixed_queries(seed), clients) for each in sessions
        )
        if check.error(actual, expected) > check.limit:
            raise SystemExit("Muntin's answers differ from ONNX Runtime's")
        figures.append([theirs, ours])
    # By figure, runtime and round. The first round warms up.
    total, median, tail = np.transpose(figures[1:], (2, 1, 0))
    rate = f"{1e3 * QUERIES / np.median(total[1]):.0f}"
    waits = [
        cell
        for each in (median, tail)
        for cell in (format_milliseconds(each[1]), format_ratio(*each))
    ]
    return [str(clients), rate, format_ratio(*total), *waits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--clients", nargs="+", type=positive, default=[1, 8], metavar="N", help="default: 1 8")
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()
    path = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    header = [
        "Clients",
        "Queries/s",
        "Ratio",
        "Median, ms",
        "Ratio",
        "99th percentile, ms",
        "Ratio",
    ]
    print(
        format_table(
            header, [row(path, clients, arguments.rounds) for clients in arguments.clients]
        )
    )
    print(f"\n{describe_machine()}; ONNX Runtime {onnxruntime.__version__}.")


if __name__ == "__main__":
    main()
