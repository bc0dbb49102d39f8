"""Validates the variants of every shader with glslangValidator. The argument is a build folder.

A shader lists its defines in lines such as `// variants: KIND=0..2 SIZE=0,3`. Each line's values
are tried in every combination, while the other lines' take turns. GLSL ES refuses a macro that is
not defined, so none can be left off the lists.
"""

import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src/gles/shaders"
Defines = dict[str, int]


def values_of(text: str) -> list[int]:
    first, dots, last = text.partition("..")
    return list(range(int(first), int(last) + 1) if dots else map(int, text.split(",")))


def combinations(line: str) -> list[Defines]:
    domains = dict(entry.split("=") for entry in line.split())
    rows = itertools.product(*map(values_of, domains.values()))
    return [dict(zip(domains, row, strict=True)) for row in rows]


def variants(source: str) -> Iterator[Defines]:
    lines = [combinations(line) for line in re.findall(r"// variants: (.*)", source)]
    for seed, line in enumerate(lines):
        random.Random(seed).shuffle(line)  # Or else some values of two lines would never meet.
    for turn in range(max(map(len, lines))):
        defines = {"LOCAL_SIZE_X": 8, "LOCAL_SIZE_Y": 8, "LOCAL_SIZE_Z": 1}
        for line in lines:
            defines |= line[turn % len(line)]
        tensors = [name.removesuffix("_FORMAT") for name in defines if name.endswith("_FORMAT")]
        yield defines | {f"{name}_BINDING": point for point, name in enumerate(tensors)}


def faults_of(shader: Path, expanded: Path) -> str:
    body = (expanded / "prelude.glsl").read_text() + (expanded / shader.name).read_text()
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for index, defines in enumerate(variants(shader.read_text(encoding="utf-8"))):
            head = "".join(f"#define {name} {value}\n" for name, value in defines.items())
            files.append(Path(folder, f"{shader.stem}{index}.comp"))
            files[-1].write_text(f"#version 310 es\n{head}{body}")
        result = subprocess.run(["glslangValidator", *files], capture_output=True, text=True)
    print(f"{shader.name}: {len(files)} variants")
    return result.stdout[:2000] if result.returncode != 0 else ""


def main() -> None:
    expanded = Path(sys.argv[1], "src/shaders")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = pool.map(lambda path: faults_of(path, expanded), sorted(SOURCES.glob("*.comp")))
    sys.exit("".join(faults) or None)


if __name__ == "__main__":
    main()
