"""The steps of the check, most important first."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hardware.report import Command

#: The staged folder, which is laid out like the checkout.
ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "bin"
CORES = len(os.sched_getaffinity(0))
PYTHON = sys.executable


@dataclass(frozen=True)
class Setting:
    #: As `muntin info --json` describes it.
    adapter: Mapping[str, Any]
    #: Holds resnet50.onnx and minilm.onnx.
    models: Path
    planted_crash: str | None

    @property
    def is_software(self) -> bool:
        """Such a renderer gets small sizes, and its times mean nothing."""
        return bool(self.adapter["target"] == "software")

    @property
    def largest_side(self) -> int:
        """Of a square GEMM that takes well under a second."""
        sides = {"software": 128, "nvidia": 4096, "generic": 1024, "valhall": 1024, "adreno": 1024}
        return sides.get(self.adapter["target"], 512)

    def model_options(self) -> list[object]:
        shared = ROOT / "models/shared"
        return ["--exported-models", self.models, *["--shared-models", shared] * shared.exists()]


def compile_shaders(setting: Setting) -> Iterator[Command]:
    compiler = [BIN / "gles_compile", *filter(None, [setting.planted_crash])]
    limits = [
        setting.adapter["limits"][key] for key in ("work_group_invocations", "shared_memory_bytes")
    ]
    yield Command(
        "Every shader variant",
        [PYTHON, "-m", "hardware.shaders", ROOT / "shaders", *limits, *compiler],
        # A driver's cache would skip the compiler.
        {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"},
        weight=10,
    )


def run_tests(setting: Setting) -> Iterator[Command]:
    yield Command("The C++ tests", [BIN / "muntin_gles_tests", "--gtest_brief=1"], weight=7)
    networks = [PYTHON, ROOT / "bench/gles_networks.py", *setting.model_options(), "--rounds", 1]
    yield Command(
        "Whole networks against the CPU", networks + ["--small"] * setting.is_software, weight=2
    )
    tests = ROOT / "tests/python"
    files = tests.glob("test_gles_*.py") if setting.is_software else [tests]
    yield Command(
        "The Python tests",
        [PYTHON, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "-n", CORES, *files],
        {"MUNTIN_TEST_ENGINES": "gles", "MUNTIN_COMMAND": str(BIN / "muntin")},
        weight=6,
    )


def time_tilings(setting: Setting) -> Iterator[Command]:
    problems: list[object] = ["64x64x64", ROOT / "examples/quickstart/model.onnx"]
    if not setting.is_software:
        side = setting.largest_side
        problems = ["128x384x384", "128x1536x384", f"1x{side}x{side}", f"{side}x{side}x{side}"]
        problems.append(setting.models / "resnet50.onnx")
    yield Command("The tuner's candidates", [BIN / "gles_tilings", *problems], weight=6)


def time_gpu(setting: Setting) -> Iterator[Command]:
    yield Command(
        "GEMM, vector by matrix and concatenation",
        [BIN / "gles_bench", setting.largest_side],
        weight=2,
    )
    has_pytorch = not setting.is_software and importlib.util.find_spec("torchvision") is not None
    if has_pytorch:
        yield Command("cuBLAS", [PYTHON, ROOT / "bench/gles/cublas.py", setting.largest_side])
    networks = [PYTHON, ROOT / "bench/gles_networks.py", *setting.model_options()]
    flags = ["--small", "--rounds=1"] * setting.is_software + ["--pytorch"] * has_pytorch
    yield Command("ResNet-50 on the GPU", [*networks, "--models", "resnet50", *flags], weight=2)


def thread_counts(cores: int) -> list[int]:
    """Powers of two, the counts halfway between them, and all cores."""
    steps = {base << shift for base in (1, 3) for shift in range(cores.bit_length())}
    return sorted({count for count in steps if count < cores} | {cores})


def time_cpu(setting: Setting) -> Iterator[Command]:
    compare = [PYTHON, ROOT / "bench/compare.py", "--exported-models", setting.models]
    for model in ("resnet50", "minilm_128"):
        options = ["--peers", "onnxruntime", "--seconds", 0.1, "--threads", *thread_counts(CORES)]
        yield Command(f"{model} on the CPU", [*compare, "--models", model, *options], weight=2)


STEPS: dict[str, Callable[[Setting], Iterator[Command]]] = {
    "shaders": compile_shaders,
    "tests": run_tests,
    "tilings": time_tilings,
    "gpu": time_gpu,
    "cpu": time_cpu,
}
