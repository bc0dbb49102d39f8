"""Validates the variants of every shader with glslangValidator.

A shader lists its defines in lines such as `// variants: KIND=0..2 SIZE=0,3`. Each line's values
are tried in every combination, while the other lines' take turns. GLSL ES refuses a macro that is
not defined, so none can be left off the lists. A line `// shared bytes: EXPRESSION` tells
which variants a GPU has room for.

It also refuses two things that NVIDIA's compiler has mishandled: ?:, and mix() of integers.
"""

import argparse
import itertools
import math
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

#: GLSL ES converts no argument, so with this any other mix() finds no function.
ONLY_FLOAT_MIX = """
vec4 mix_of_floats(vec4 no, vec4 yes, bvec4 which) { return mix(no, yes, which); }
#define mix mix_of_floats
"""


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


def needs_of(source: str, defines: Defines) -> str:
    """As tests/hardware/shaders.py reads them."""
    invocations = math.prod(defines[f"LOCAL_SIZE_{axis}"] for axis in "XYZ")
    shared = sum(eval(each, {}, defines) for each in re.findall(r"// shared bytes: (.*)", source))
    return f"// needs {invocations} invocations and {shared} shared bytes\n"


def write_variants(shader: Path, expanded: Path, folder: Path, guard: str = "") -> list[Path]:
    prelude, body = ((expanded / name).read_text() for name in ("prelude.glsl", shader.name))
    source = shader.read_text(encoding="utf-8")
    files = []
    for index, defines in enumerate(variants(source)):
        head = "".join(f"#define {name} {value}\n" for name, value in defines.items())
        files.append(folder / f"{shader.stem}{index}.comp")
        files[-1].write_text(
            f"#version 310 es\n{head}{prelude}{guard}{body}{needs_of(source, defines)}"
        )
    return files


def faults_of(shader: Path, expanded: Path) -> str:
    if "?" in (expanded / shader.name).read_text():
        return f"{shader.name}: it uses ?:, or a file that it includes does\n"
    with tempfile.TemporaryDirectory() as folder:
        files = write_variants(shader, expanded, Path(folder), ONLY_FLOAT_MIX)
        result = subprocess.run(["glslangValidator", *files], capture_output=True, text=True)
    print(f"{shader.name}: {len(files)} variants")
    return result.stdout[result.stdout.find("ERROR") :][:2000] if result.returncode != 0 else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the variants")
    arguments = parser.parse_args()
    expanded, shaders = arguments.build / "src/shaders", sorted(SOURCES.glob("*.comp"))
    if arguments.write:
        arguments.write.mkdir()
        for shader in shaders:
            write_variants(shader, expanded, arguments.write)
        return
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = pool.map(lambda path: faults_of(path, expanded), shaders)
    sys.exit("".join(faults) or None)


if __name__ == "__main__":
    main()
