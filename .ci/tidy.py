"""Runs clang-tidy over the sources of Ninja builds, skipping those that have passed as they are.

Each source is checked in the first build that compiles it. Name a unity build first: most of the
time goes to the standard library's headers, which it reads once for a whole folder.

A unit is known by its flags, the checks, and the contents of every file that it includes. Passes
are remembered under the user's cache folder, so they carry over to a fresh clone.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "muntin" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes().replace(bytes(ROOT), b"")).digest()


def dependencies(build: Path) -> dict[Path, list[Path]]:
    """The files that each source reads, itself first, as the compiler told Ninja."""
    records = output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n")
    lists = ([build / line.strip() for line in record.splitlines()[1:]] for record in records)
    return {files[0].resolve(): files for files in lists if files}


@dataclass
class Unit:
    build: Path
    command: str
    files: list[Path]

    def sources(self) -> set[Path]:
        """Ours, of those that it compiles."""
        found = {file.resolve() for file in self.files if file.suffix == ".cpp"}
        return {
            source
            for source in found
            if source.is_relative_to(ROOT) and not source.is_relative_to(ROOT / "build")
        }

    def passes(self) -> bool:
        key = hashlib.sha256(self.command.replace(str(ROOT), "").encode())
        for file in [ROOT / ".clang-tidy", *self.files]:
            key.update(digest_of(file))
        stamp = PASSES / key.hexdigest()
        if stamp.exists():
            return True
        result = subprocess.run(
            [TIDY, "--quiet", "-p", self.build, self.files[0].resolve()],
            capture_output=True,
            text=True,
        )
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0


def units_of(builds: list[Path]) -> list[Unit]:
    version = output_of(TIDY, "--version").splitlines()[0]
    units = []
    covered: set[Path] = set()
    for build in builds:
        reads = dependencies(build)
        for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
            unit = Unit(build, version + entry["command"], reads[Path(entry["file"])])
            if not unit.sources() <= covered:
                covered |= unit.sources()
                units.append(unit)
    return units


def main(builds: list[Path]) -> int:
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(Unit.passes, units_of(builds)))
    print(f"clang-tidy accepts {sum(results)} of {len(results)} units")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main([Path(build).resolve() for build in sys.argv[1:]]))
