"""Checks and times Muntin on this machine's GPU and processor, and writes one report.

It exits with 0 if every part passed.
"""

import argparse
import ctypes.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from hardware.report import Command, Report
from hardware.steps import BIN, PYTHON, ROOT, STEPS, Setting


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="check-hardware", description=__doc__)
    add = parser.add_argument
    add("--report", type=Path, default="hardware-report.md", help="default: %(default)s")
    add("--minutes", type=float, default=8.75, help="the most to take (default: %(default)s)")
    add("--steps", nargs="+", choices=STEPS, default=list(STEPS), help="default: all")
    add("--plant-crash", metavar="TEXT", help="act as if shaders with this crashed the compiler")
    return parser


def set_environment() -> None:
    """Some servers have a GPU's driver, but not the loaders in front of it."""
    has_loaders = all(map(ctypes.util.find_library, ["EGL", "GLESv2"]))
    libraries = [ROOT / "lib", *[ROOT / "lib/loaders"] * (not has_loaders)]
    os.environ.update(
        LD_LIBRARY_PATH=":".join(
            filter(None, [*map(str, libraries), os.getenv("LD_LIBRARY_PATH")])
        ),
        MUNTIN_REQUIRE_GLES="1",
        ORT_DISABLE_TELEMETRY="1",
        PYTHONUNBUFFERED="1",
    )


def chosen_adapter() -> dict[str, Any]:
    """Empty if there is none."""
    info = subprocess.run([BIN / "muntin", "info", "--json"], capture_output=True, check=False)
    adapters = json.loads(info.stdout)["adapters"] if info.returncode == 0 else []
    by_number = {str(number): adapter for number, adapter in enumerate(adapters)}
    return dict(by_number.get(os.getenv("MUNTIN_GLES_ADAPTER") or "0", {}))


def check(arguments: argparse.Namespace, models: Path) -> bool:
    end = time.monotonic() + 60 * arguments.minutes
    report = Report(arguments.report)
    report.write(f"\nMuntin {(ROOT / 'revision').read_text(encoding='utf-8')}")
    report.run(Command("The machine", [BIN / "muntin", "info"]), end)
    names = [name for name in STEPS if name in arguments.steps]
    if not (adapter := chosen_adapter()) and names != ["cpu"]:
        report.run(Command("Opening the GPU", [BIN / "gles_compile"]), end)
        names = [name for name in names if name == "cpu"]
    if names != ["shaders"]:
        command = [PYTHON, ROOT / "bench/stand_ins.py", ROOT / "models/minilm.graph.onnx", models]
        report.run(Command("Giving the networks weights", command), end)

    setting = Setting(adapter, models, arguments.plant_crash)
    if adapter:
        warning = ", a software renderer. If there is a GPU, are you in the group render?"
        print(f"The adapter is {adapter['renderer']}{warning * setting.is_software}")
    commands = [each for name in names for each in STEPS[name](setting)]
    for index, each in enumerate(commands):
        now = time.monotonic()
        share = each.weight / sum(later.weight for later in commands[index:])
        report.run(each, now + (end - now) * share)
    return report.conclude()


def main() -> int:
    arguments = make_parser().parse_args()
    set_environment()
    with tempfile.TemporaryDirectory() as models:
        has_passed = check(arguments, Path(models))
    print(f"The report is {arguments.report}")
    return int(not has_passed)


if __name__ == "__main__":
    sys.exit(main())
