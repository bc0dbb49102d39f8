"""Runs clang-tidy over a Ninja build's sources, skipping those that have passed as they are.

A source is known by its flags, the checks, and the contents of every file that it includes. Passes
are remembered under the user's cache folder, so they carry over to a fresh clone.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "muntin" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def dependencies(build: Path) -> dict[Path, list[Path]]:
    """The files that each source reads, itself first, as the compiler told Ninja."""
    records = output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n")
    lists = ([build / line.strip() for line in record.splitlines()[1:]] for record in records)
    return {files[0].resolve(): files for files in lists if files}


def passes(build: Path, source: Path, command: str, files: list[Path]) -> bool:
    key = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for file in [ROOT / ".clang-tidy", *files]:
        key.update(digest_of(file))
    stamp = PASSES / key.hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([TIDY, "--quiet", "-p", build, source], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path) -> int:
    PASSES.mkdir(parents=True, exist_ok=True)
    version = output_of(TIDY, "--version").splitlines()[0]
    reads = dependencies(build)
    commands = {
        Path(entry["file"]): version + entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    }
    ours = [
        source
        for source in commands
        if source.is_relative_to(ROOT) and not source.is_relative_to(ROOT / "build")
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda one: passes(build, one, commands[one], reads[one]), ours))
    print(f"clang-tidy accepts {sum(results)} of {len(results)} sources")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
