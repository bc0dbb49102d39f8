"""Runs published packages on ONNX Runtime and on Muntin, compares their results, and times them.

`.ci/full packages` installs what this needs and calls it. It exits with 1 if a result differs. A
ratio is ONNX Runtime's time over Muntin's, with each package's own work and its own thread count.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from common import MIN_ROUNDS, format_milliseconds, format_ratio, format_table, positive
from machine import describe_machine
from models import FLOAT
from packages import workloads


@contextlib.contextmanager
def started(name: str, result: Path, *flags: str) -> Iterator["subprocess.Popen[str]"]:
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}
    if name == "optimum":  # It needs older packages than the others, which lie apart.
        environment["PYTHONPATH"] = os.pathsep.join([f"{sys.prefix}/optimum", *sys.path])
    command = [sys.executable, *flags, workloads.__file__, name, str(result)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        answer(process)
        yield process


def answer(process: "subprocess.Popen[str]") -> str:
    if not (line := process.stdout.readline() if process.stdout else ""):
        sys.exit(f"{process.args!r} failed")
    return line


def milliseconds(process: "subprocess.Popen[str]") -> float:
    print(file=process.stdin, flush=True)
    return 1e3 * float(answer(process))


def measure(name: str, rounds: int, folder: Path) -> tuple[list[str], bool]:
    """A row of the table, and whether the results agree."""
    files = folder / "ours.npy", folder / "theirs.npy"
    with (
        started(name, files[0], "-m", "muntin.onnxruntime") as ours,
        started(name, files[1]) as theirs,
    ):
        times = [(milliseconds(theirs), milliseconds(ours)) for _ in range(rounds)]
    their_times, our_times = zip(*times, strict=True)
    actual, expected = map(np.load, files)
    error = FLOAT.error([actual], [expected]) if expected.size else np.inf
    row = [
        name,
        format_milliseconds(our_times),
        format_ratio(their_times, our_times),
        FLOAT.format(error),
    ]
    return row, error <= FLOAT.limit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--packages", nargs="+", choices=workloads.WORKLOADS, default=list(workloads.WORKLOADS))
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(name, arguments.rounds, Path(folder)) for name in arguments.packages]
    print(format_table(["Package", "On Muntin, ms", "Ratio", "Error"], [row for row, _ in results]))
    print(f"\n{describe_machine()}.")
    return int(not all(agrees for _, agrees in results))


if __name__ == "__main__":
    sys.exit(main())
