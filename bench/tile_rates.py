"""Estimates each GEMM tile's rate with llvm-mca, from the inner loop that the compiler made of it.

    python3 bench/tile_rates.py build/release build/aarch64

A figure is the cycles of the loop's multiplications alone over those of the whole loop, in LLVM's
model of a processor whose loads all hit L1. It exits with 1 if a tile spills or misses the target.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import format_table

TARGET = 0.9
ITERATIONS = 100

#: LLVM's names.
PROCESSORS = {
    "icelake-server": "Ice Lake server",
    "znver4": "Zen 4",
    "alderlake": "Alder Lake",
    "neoverse-n1": "Neoverse N1",
    "neoverse-v1": "Neoverse V1",
    "cortex-a53": "Cortex-A53",
    "cortex-a55": "Cortex-A55",
}
#: LLVM models these in-order cores too poorly for a target.
UNRELIABLE = ("cortex-a53", "cortex-a55")
#: These widen their weights as they load them, on ports that multiply too. They trade that for
#: half the memory traffic, and have no target.
NARROW_WEIGHTS = [f"{file} {kind}" for file in ("avx2", "avx512") for kind in ("F16", "BF16", "S8")]

#: Each file of tiles under src/microkernels/gemm/, and the processors that can run it.
X86: dict[str, tuple[str, ...]] = {
    "avx512_vnni": ("icelake-server", "znver4"),
    "avx512": ("icelake-server", "znver4"),
    "avx_vnni": ("alderlake",),
    "avx2": ("icelake-server", "znver4", "alderlake"),
}
ARM: dict[str, tuple[str, ...]] = {
    "neon_i8mm": ("neoverse-v1",),
    "neon_f16": ("neoverse-n1", "neoverse-v1", "cortex-a55"),
    "neon_dot": ("neoverse-n1", "neoverse-v1", "cortex-a55"),
    "neon": ("neoverse-n1", "neoverse-v1", "cortex-a53", "cortex-a55"),
}

#: vpaddd is the last part of a multiply-add that starts with vpmaddwd or vpmaddubsw.
MULTIPLICATION = re.compile(r"\b(vfmadd\w+|vpdpbusd|vpmadd\w+|vpaddd|fmla|smlal|sdot|smmla)\b")
STACK = re.compile(r"\(%rsp|-\w+\(%rbp\)|\[(sp|x29)\b")
FUNCTION = re.compile(r"<void muntin::micro::multiply_rows<.*?::(\w+), (\d+)>.*>:\n((?:.+\n)+)")
BROADCAST = re.compile(r"v(broadcastss|pbroadcastd)(?=\s+\w*\()")
JUMP = re.compile(r"(j\w+|b\.\w+|cbn?z)\s.*?0x([0-9a-f]+)")


@dataclass(frozen=True)
class Tile:
    file: str
    name: str
    #: The inner loop, with its jump going to `loop`.
    loop: list[str]

    @property
    def multiplications(self) -> list[str]:
        return [line for line in self.loop if MULTIPLICATION.search(line)]

    @property
    def spills(self) -> int:
        return sum(bool(STACK.search(line)) for line in self.loop)

    def rates(self, processor: str) -> list[float]:
        """One, and for Zen a second, with broadcasts as plain loads.

        LLVM charges a broadcast from memory to an arithmetic pipe there, which Zen 3 does not.
        """
        loops = [self.loop]
        if processor == "znver4":
            loops.append([BROADCAST.sub("vmovups", line) for line in self.loop])
        ideal = self.cycles(self.multiplications, processor)
        return [ideal / self.cycles(loop, processor) for loop in loops]

    def cycles(self, lines: list[str], processor: str) -> int:
        triple = "x86_64" if self.file in X86 else "aarch64"
        options = f"-mtriple={triple}", f"-mcpu={processor}", f"-iterations={ITERATIONS}"
        report = output_of("llvm-mca-19", *options, text="\n".join(["loop:", *lines]))
        return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0])


def output_of(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def innermost_loops(listing: str) -> Iterator[list[str]]:
    """The runs of instructions that end in a jump to their own start, and hold no other."""
    code = {int(at, 16): line for at, line in re.findall(r"(\w+):\s+([^<\n]+).*", listing)}
    for end, line in code.items():
        if (jump := JUMP.match(line)) and (start := int(jump[2], 16)) < end:
            body = [code[at] for at in code if start <= at < end]
            if not any(map(JUMP.match, body)):
                yield [*body, line.replace(f"0x{jump[2]}", "loop")]


def tiles_in(build: Path, file: str) -> Iterator[Tile]:
    """Nothing if the build is for another architecture."""
    compiled = build / f"src/CMakeFiles/muntin_microkernels.dir/microkernels/gemm/{file}.cpp.o"
    listing = output_of("llvm-objdump-19", "-d", "--demangle", "--no-show-raw-insn", compiled)
    by_height = sorted(FUNCTION.findall(listing), key=lambda function: int(function[1]))
    for name, highest in sorted({name: body for name, _, body in by_height}.items()):
        yield Tile(file, name, max(innermost_loops(highest), key=len))


def table_of(build: Path, files: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """Prints the table, and yields each miss."""
    columns = [name for name in PROCESSORS if any(name in some for some in files.values())]
    rows = []
    for tile in (tile for file in files for tile in tiles_in(build, file)):
        title = f"{tile.file.replace('_', '-')} {tile.name}"
        cells = dict.fromkeys(columns, "")
        for processor in files[tile.file]:
            rates = tile.rates(processor)
            cells[processor] = " / ".join(f"{rate:.0%}" for rate in rates)
            if rates[-1] < TARGET and processor not in UNRELIABLE and title not in NARROW_WEIGHTS:
                yield f"{title} is below {TARGET:.0%} on {PROCESSORS[processor]}"
        if tile.spills:
            yield f"{title} uses the stack"
        rows.append([title, str(tile.spills), *cells.values()])
    if rows:
        print(format_table(["Tile", "Spills", *(PROCESSORS[name] for name in columns)], rows), "\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("builds", nargs="+", type=Path, help="build folders")
    builds = parser.parse_args().builds
    misses = [miss for build in builds for files in (X86, ARM) for miss in table_of(build, files)]
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
