"""Measures what a session costs the programs around it, and prints a Markdown table.

It builds its model with the onnx package, so run it in the tests' environment:

    PYTHONPATH=build/dev/python build/venv/bin/python bench/neighbour.py
"""

import argparse
import statistics
import time

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import muntin
from common import (
    MIN_ROUNDS,
    TOO_FEW_ROUNDS,
    format_milliseconds,
    format_ratio,
    format_table,
    positive,
)
from machine import describe_machine

THREADS = 2
FRAMES_PER_SECOND = 30
ROUND_SECONDS = 0.5
SUBNORMAL = 1e-40

#: About 1 ms on two desktop cores.
LAYERS, CHANNELS, SIDE = 8, 32, 40
FEEDS = {"x0": np.random.default_rng(0).random((1, CHANNELS, SIDE, SIDE), np.float32)}

METHOD = (
    "The model is {layers} convolutions on {threads} threads. The time worked is that of the runs "
    "times the threads, so what exceeds 1× is spent between runs. On a busy machine the workers "
    "wait for a CPU, and the figure is too low. Ratios with a range are the median of "
    "{rounds} rounds."
)


def open_session(weight_size: float) -> muntin.Session:
    """Biases keep each layer's input ordinary, whatever the weights are."""
    numbers = np.random.default_rng(1)
    nodes, stored = [], []
    for layer in range(LAYERS):
        operands = {
            f"weights{layer}": weight_size * numbers.uniform(-1, 1, (CHANNELS, CHANNELS, 3, 3)),
            f"bias{layer}": numbers.uniform(-1, 1, CHANNELS),
        }
        for name, values in operands.items():
            stored.append(numpy_helper.from_array(values.astype(np.float32), name))
        inputs = [f"x{layer}", *operands]
        nodes.append(helper.make_node("Conv", inputs, [f"x{layer + 1}"], pads=[1] * 4))
    first, last = (
        helper.make_tensor_value_info(f"x{layer}", TensorProto.FLOAT, FEEDS["x0"].shape)
        for layer in (0, LAYERS)
    )
    graph = helper.make_graph(nodes, "convolutions", [first], [last], stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    session = muntin.Session(model.SerializeToString(), threads=THREADS)
    session.run(FEEDS)
    return session


def run_seconds(session: muntin.Session) -> float:
    start = time.perf_counter()
    session.run(FEEDS)
    return time.perf_counter() - start


def typical_milliseconds(session: muntin.Session) -> float:
    return 1e3 * statistics.median(run_seconds(session) for _ in range(30))


def paced_seconds(session: muntin.Session) -> tuple[float, float]:
    """The process's CPU time over a round of frames, and the threads' time worked."""
    start, worked = time.process_time(), 0.0
    for _ in range(round(FRAMES_PER_SECOND * ROUND_SECONDS)):
        seconds = run_seconds(session)
        worked += THREADS * seconds
        time.sleep(max(1 / FRAMES_PER_SECOND - seconds, 0))
    return time.process_time() - start, worked


def idle_milliseconds() -> float:
    """The process's CPU time for each second in which it calls nothing."""
    start = time.process_time()
    time.sleep(ROUND_SECONDS)
    return 1e3 * (time.process_time() - start) / ROUND_SECONDS


def measure(rounds: int) -> list[list[str]]:
    ordinary, subnormal = open_session(0.1), open_session(SUBNORMAL)
    # The threads of NumPy's BLAS spin for a while after its import.
    time.sleep(ROUND_SECONDS)
    used, worked = zip(*(paced_seconds(ordinary) for _ in range(rounds)), strict=True)
    idle = [idle_milliseconds() for _ in range(rounds)]
    pairs = [list(map(typical_milliseconds, (ordinary, subnormal))) for _ in range(rounds)]
    usual, tiny = zip(*pairs, strict=True)
    return [
        ["One of many runs in a row, ms", format_milliseconds(usual)],
        [f"CPU time at {FRAMES_PER_SECOND} Hz, over the time worked", format_ratio(used, worked)],
        ["CPU time when idle, ms a second", format_milliseconds(idle)],
        [f"Time with weights of {SUBNORMAL:g}, over ordinary ones", format_ratio(tiny, usual)],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s"
    )
    rounds = parser.parse_args().rounds
    print(format_table(("Measure", "Result"), measure(rounds)), end="\n\n")
    print(f"- {describe_machine()}.")
    print(f"- {METHOD.format(layers=LAYERS, threads=THREADS, rounds=rounds)}")
    if rounds < MIN_ROUNDS:
        print(f"- {TOO_FEW_ROUNDS}")


if __name__ == "__main__":
    main()
