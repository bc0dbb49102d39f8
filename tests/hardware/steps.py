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

    def model_options(self) -> list[object]:
        shared = ROOT / "models/shared"
        return ["--exported-models", self.models, *["--shared-models", shared] * shared.exists()]


def compile_shaders(setting: Setting, seconds: float) -> Iterator[Command]:
    compiler = [BIN / "gles_compile", *filter(None, [setting.planted_crash])]
    limits = [
        setting.adapter["limits"][key] for key in ("work_group_invocations", "shared_memory_bytes")
    ]
    yield Command(
        "Every shader variant",
        [PYTHON, "-m", "hardware.shaders", ROOT / "shaders", 0.95 * seconds, *limits, *compiler],
        # A driver's cache would skip the compiler.
        {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"},
    )


def run_tests(setting: Setting, seconds: float) -> Iterator[Command]:
    yield Command("The C++ tests", [BIN / "muntin_gles_tests", "--gtest_brief=1"])
    networks = [PYTHON, ROOT / "bench/gles_networks.py", *setting.model_options(), "--rounds", 1]
    yield Command("Whole networks against the CPU", networks + ["--small"] * setting.is_software)
    tests = ROOT / "tests/python"
    files = tests.glob("test_gles_*.py") if setting.is_software else [tests]
    yield Command(
        "The Python tests",
        [PYTHON, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "-n", CORES, *files],
        {"MUNTIN_TEST_ENGINES": "gles", "MUNTIN_COMMAND": str(BIN / "muntin")},
    )


def time_tilings(setting: Setting, seconds: float) -> Iterator[Command]:
    problems: list[object] = ["64x64x64", ROOT / "examples/quickstart/model.onnx"]
    if not setting.is_software:
        squares = ["4096x4096x4096", "1024x1024x1024", "1x4096x4096"]
        problems = [*squares, "128x384x384", "128x1536x384", setting.models / "resnet50.onnx"]
    yield Command("The tuner's candidates", [BIN / "gles_tilings", *problems])


def time_gpu(setting: Setting, seconds: float) -> Iterator[Command]:
    yield Command("GEMM, vector by matrix and concatenation", [BIN / "gles_bench"])
    has_pytorch = not setting.is_software and importlib.util.find_spec("torchvision") is not None
    if has_pytorch:
        yield Command("cuBLAS", [PYTHON, ROOT / "bench/gles/cublas.py"])
    networks = [PYTHON, ROOT / "bench/gles_networks.py", *setting.model_options()]
    flags = ["--small", "--rounds=1"] * setting.is_software + ["--pytorch"] * has_pytorch
    yield Command("ResNet-50 on the GPU", [*networks, "--models", "resnet50", *flags])


def thread_counts(cores: int) -> list[int]:
    """Powers of two, the counts halfway between them, and all cores."""
    steps = {base << shift for base in (1, 3) for shift in range(cores.bit_length())}
    return sorted({count for count in steps if count < cores} | {cores})


def time_cpu(setting: Setting, seconds: float) -> Iterator[Command]:
    compare = [PYTHON, ROOT / "bench/compare.py", "--exported-models", setting.models]
    for model in ("resnet50", "minilm_128"):
        options = ["--peers", "onnxruntime", "--seconds", 0.1, "--threads", *thread_counts(CORES)]
        yield Command(f"{model} on the CPU", [*compare, "--models", model, *options])


@dataclass(frozen=True)
class Step:
    commands: Callable[[Setting, float], Iterator[Command]]
    #: Its share of the time. What it leaves goes to those after it.
    weight: int


STEPS = {
    "shaders": Step(compile_shaders, 5),
    "tests": Step(run_tests, 6),
    "tilings": Step(time_tilings, 3),
    "gpu": Step(time_gpu, 2),
    "cpu": Step(time_cpu, 3),
}
