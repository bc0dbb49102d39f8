"""Compiles shaders in child processes, and reduces those that crash the compiler."""

import argparse
import collections
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hardware.reduction import reduce

OK = "ok"
CRASHES = "crashes the compiler"
HANGS = "hangs the compiler"
UNTRIED = "was not tried in time"
#: In seconds. A small board needs a few for the largest shaders.
LONGEST_COMPILATION = 60


class Compiler(threading.local):
    """For each thread, a gles_compile that is started anew whenever it dies."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self._command = command
        self._file = folder / f"{threading.get_ident()}.comp"
        self._process: subprocess.Popen[str] | None = None

    def verdict_on(self, source: str, deadline: float) -> str:
        patience = min(deadline - time.monotonic(), LONGEST_COMPILATION)
        if patience <= 0:
            return UNTRIED
        self._file.write_text(source, encoding="utf-8")
        pipe = subprocess.PIPE
        process = self._process or subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, text=True
        )
        assert process.stdin
        assert process.stdout
        print(self._file, file=process.stdin, flush=True)
        has_answered = select.select([process.stdout], [], [], patience)[0]
        if has_answered and (verdict := process.stdout.readline().strip()):
            self._process = process
            return verdict

        self._process = None
        if not has_answered:
            process.kill()
        process.communicate()
        if not has_answered:
            return HANGS if patience == LONGEST_COMPILATION else UNTRIED
        if process.returncode >= 0:
            return f"ends the compiler with status {process.returncode}"
        return f"{CRASHES} with {signal.Signals(-process.returncode).name}"


def shader_of(variant: Path) -> str:
    return variant.stem.rstrip("0123456789")


def fits(variant: Path, limits: Sequence[int]) -> bool:
    needs = re.findall(r"// needs (\d+) invocations and (\d+)", variant.read_text(encoding="utf-8"))
    return all(int(need) <= limit for need, limit in zip(needs[0], limits, strict=True))


def check(variants: Sequence[Path], compiler: Compiler, seconds: float) -> bool:
    """A quarter of the time is kept for reducing."""
    start = time.monotonic()

    def try_variant(path: Path) -> str:
        return compiler.verdict_on(path.read_text(encoding="utf-8"), start + 0.75 * seconds)

    def reduce_variant(path: Path, verdict: str) -> str:
        source = path.read_text(encoding="utf-8")
        least = reduce(source, lambda rest: compiler.verdict_on(rest, start + seconds) == verdict)
        return f"\n{path.name}, reduced to {len(least.splitlines())} lines, {verdict}:\n{least}"

    groups = collections.defaultdict(list)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for path, verdict in zip(variants, pool.map(try_variant, variants), strict=True):
            groups[shader_of(path), verdict].append(path)
        for (shader, verdict), paths in sorted(groups.items()):
            print(f"{shader}, {len(paths)} variants such as {paths[0].name}: {verdict}", flush=True)
        reductions = [
            pool.submit(reduce_variant, paths[0], verdict)
            for (_, verdict), paths in sorted(groups.items())
            if verdict.startswith(CRASHES)
        ]
        for reduction in reductions:
            print(reduction.result(), flush=True)
    return all(verdict == OK for _, verdict in groups)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what `.ci/check_shaders.py --write` filled")
    parser.add_argument("limits", type=int, nargs=2, help="on invocations, and on shared bytes")
    parser.add_argument("command", nargs="+", help="gles_compile, and its arguments")
    arguments = parser.parse_args()
    listed = list(arguments.folder.glob("*.comp"))
    variants = [path for path in listed if fits(path, arguments.limits)]
    print(f"{len(variants)} of {len(listed)} variants are within this GPU's limits")
    # The shaders take turns, so that each has been tried if the time runs out.
    variants.sort(key=lambda path: int(path.stem.removeprefix(shader_of(path))))
    with tempfile.TemporaryDirectory() as folder:
        compiler = Compiler(arguments.command, Path(folder))
        # report.py sets it. The end is for printing.
        seconds = 0.95 * (float(os.environ["MUNTIN_DEADLINE"]) - time.monotonic())
        return int(not check(variants, compiler, seconds))


if __name__ == "__main__":
    sys.exit(main())
