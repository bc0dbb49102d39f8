"""The benchmark programs, one for each library, and the processes that run them."""

import json
import os
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

#: Each library's program is called kernels_<name>.
MUNTIN = "muntin"
PEERS = ("loops", "onnxruntime", "onednn", "openblas")


@dataclass(frozen=True)
class Benchmark:
    """One implementation of one case."""

    program: Path
    group: str
    case: str
    implementation: str


@dataclass(frozen=True)
class Program:
    name_and_version: str
    #: The instruction-set tier that Muntin uses here.
    tier: str
    benchmarks: list[Benchmark]


@dataclass(frozen=True)
class Round:
    microseconds: float
    #: Billions of operations or bytes a second.
    rate: float
    #: The largest absolute difference from the reference.
    error: float


class WorkerError(Exception):
    """The result was wrong, the library refused the case, or its process died."""


def find_program(build: Path, name: str) -> Program | None:
    path = build / "bin" / f"kernels_{name}"
    if not path.exists():
        return None

    def ask(option: str) -> list[str]:
        return subprocess.check_output([path, option], text=True).splitlines()

    name_and_version, tier = ask("--about")
    names = ask("--benchmark_list_tests")
    return Program(name_and_version, tier, [Benchmark(path, *n.split("/")[:3]) for n in names])


class Worker:
    """One benchmark in a process of its own.

    The process is stopped between its rounds. Thread pools spin for a while after a run, which
    would slow the next worker, and waiting for them to sleep would pull the rounds apart.
    """

    def __init__(
        self, benchmark: Benchmark, threads: int, seconds: float, environment: Mapping[str, str]
    ) -> None:
        name = f"{benchmark.group}/{benchmark.case}/{benchmark.implementation}"
        options = [f"--threads={threads}", f"--seconds={seconds}", f"--benchmark_filter=^{name}/"]
        self._process = subprocess.Popen(
            [benchmark.program, "--serve", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, **environment},
        )

    def time_round(self) -> Round:
        self._process.send_signal(signal.SIGCONT)
        report = self._request_report()
        if report is None:
            raise WorkerError(f"its process ended with status {self._process.wait()}")
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        self._separate_threads()
        [result] = json.loads(report)["benchmarks"]
        if result.get("error_occurred"):
            raise WorkerError(result["error_message"])
        return Round(result["real_time"] / 1e3, result["items_per_second"] / 1e9, result["error"])

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _separate_threads(self) -> None:
        """Gives the main thread a CPU of its own.

        Threads that are continued together can wake on one CPU, and a pool that spins at a barrier
        then loses whole time slices.
        """
        first, *others = sorted(os.sched_getaffinity(0))
        for task in Path(f"/proc/{self._process.pid}/task").iterdir():
            is_main = int(task.name) == self._process.pid
            os.sched_setaffinity(int(task.name), others if others and not is_main else [first])

    def _request_report(self) -> bytes | None:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(b"\n")
        except BrokenPipeError:
            return None
        report = b""
        while chunk := self._process.stdout.read(1 << 16):
            report += chunk
            if report.endswith(b"\n}\n"):
                return report
        return None
