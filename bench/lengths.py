"""Times MiniLM on queries whose length changes, beside ONNX Runtime, through Python.

A ratio is ONNX Runtime's time over Muntin's, so above 1 Muntin is faster. It needs the packages
muntin, onnxruntime and huggingface_hub.
"""

import argparse
import functools
import time
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime

import muntin
from common import format_ratio, format_table, positive
from machine import describe_machine
from models import Tensors, minilm

FILES = {"F32": "onnx/model.onnx", "Dynamic int8": "onnx/model_quantized.onnx"}
LENGTHS = range(4, 129)
SHORT = 32


def query(tokens: int) -> Tensors:
    return minilm("", "", tokens).feeds(Path())


def play(path: str, threads: int, lengths: Sequence[int], is_ours: bool) -> list[list[float]]:
    """The seconds of each length's first query in a new session, and of its second."""
    if is_ours:
        run = muntin.Session(path, threads=threads).run
    else:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.x64quantprecision", "1")
        run = functools.partial(onnxruntime.InferenceSession(path, options).run, None)

    def timed(feeds: Tensors) -> float:
        start = time.perf_counter()
        run(feeds)
        return time.perf_counter() - start

    # Packing the weights is a part of loading.
    for tokens in (LENGTHS.start - 1, LENGTHS.stop):
        run(query(tokens))
    queries = [query(tokens) for tokens in lengths]
    return [[timed(feeds) for feeds in queries] for _ in range(2)]


def row(path: str, threads: int, rounds: int) -> list[str]:
    lengths = np.random.default_rng(0).permutation(LENGTHS)
    both = [
        [play(path, threads, [*lengths], ours) for ours in (False, True)] for _ in range(rounds)
    ]
    # By runtime, first or second query, round and length.
    seconds = np.transpose(both, (1, 2, 0, 3))
    totals = seconds.sum(-1)
    short_totals = seconds[..., lengths < SHORT].sum(-1)
    return [format_ratio(*pair) for pair in (totals[:, 1], totals[:, 0], short_totals[:, 0])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=positive, default=7, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()

    onnxruntime.disable_telemetry_events()
    rows = []
    for title, file in FILES.items():
        path = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", file)
        for threads in arguments.threads:
            rows.append([title, str(threads), *row(path, threads, arguments.rounds)])
    header = ["MiniLM-L6", "Threads", "A known length", "A new length", f"A new one below {SHORT}"]
    print(format_table(header, rows))
    print(f"\n{describe_machine()}; ONNX Runtime {onnxruntime.__version__}.")


if __name__ == "__main__":
    main()
