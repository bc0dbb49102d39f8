"""The hardware that the benchmark runs on."""

import importlib
import os
import platform
from dataclasses import dataclass
from pathlib import Path

#: x86 extensions past AVX2 that the peers have kernels for, as Linux spells them.
BEYOND_AVX2 = ("avx512f", "avx_vnni", "amx_tile")
VNNI = ("avx512_vnni", "avx_vnni")


@dataclass(frozen=True)
class Machine:
    processor: str
    cpus: int
    system: str
    #: The instruction-set tier that Muntin uses here.
    tier: str
    #: What the CPU has beyond that tier. If anything, the peers are held to AVX2.
    unused_extensions: tuple[str, ...]
    #: Whether it is an x86 CPU without VNNI, whose fastest 8-bit multiply-add saturates.
    lacks_vnni: bool

    def __str__(self) -> str:
        return f"{self.processor}, {self.cpus} CPUs, {self.system}; tier {self.tier}"


def read_cpuinfo() -> dict[str, str]:
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.exists() else []
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def describe_machine(tier: str | None = None) -> Machine:
    """If Muntin's tier is not given, its Python package is asked."""
    cpuinfo = read_cpuinfo()
    tier = tier or os.environ.get("MUNTIN_ISA") or importlib.import_module("muntin").isas()[0]
    flags = cpuinfo.get("flags", "").split()
    return Machine(
        processor=cpuinfo.get("model name") or platform.processor() or platform.machine(),
        cpus=len(os.sched_getaffinity(0)),
        system=f"{platform.system()} {platform.machine()}",
        tier=tier,
        unused_extensions=tuple(name for name in BEYOND_AVX2 if name in flags and tier == "avx2"),
        lacks_vnni="sse2" in flags and not any(name in flags for name in VNNI),
    )
