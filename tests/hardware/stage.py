"""Gathers all that the check needs in one folder: stage.py BUILD FOLDER.

The folder is laid out like the checkout, and runs wherever this Python and this C library do.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from models import F32, Source
from stand_ins import write_minilm_graph

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ["muntin", "muntin_gles_tests", "gles_bench", "gles_compile", "gles_tilings"]
SOURCES = ["bench", "tests/hardware", "tests/python", "examples/quickstart", "docs/operators.md"]
#: What is large, and never loaded.
UNUSED = [
    "ai_edge_litert/libLiteRtWebGpuAccelerator.so",
    "ai_edge_litert/tools",
    "nanobind",
    "numpy/**/tests",
    "onnx/backend/test/data/pytorch-*",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/transformers",
]
#: A driver may need newer ones than these, so the machine's own serve.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|gcc_s|stdc\+\+)\.so")
LAUNCHER = """#!/bin/sh
root=$(dirname "$(readlink -f "$0")")
PYTHONPATH=$root/site:$root/tests exec "${{PYTHON:-{python}}}" -m hardware "$@"
"""


def output_of(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), cwd=ROOT, text=True)


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, destination, ignore=ignore, dirs_exist_ok=True)
    else:
        shutil.copy(source, destination)


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def stage_python(build: Path, folder: Path) -> None:
    site, requirements = folder / "site", ROOT / "tests/requirements.txt"
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "install"]
    output_of(*pip, "--no-compile", "--target", site, "--requirement", requirements)
    remove(path for pattern in UNUSED for path in site.glob(pattern))
    copy(build / "python/muntin", site / "muntin")
    for source in [*SOURCES, "pyproject.toml"]:
        copy(ROOT / source, folder / source)
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    (folder / "check-hardware").write_text(LAUNCHER.format(python=python), encoding="utf-8")
    (folder / "check-hardware").chmod(0o755)


def stage_programs(build: Path, folder: Path) -> None:
    for name in PROGRAMS:
        copy(build / "bin" / name, folder / "bin" / name)
    output_of("strip", *folder.glob("bin/*"))
    for library, path in re.findall(r"(\S+) => (\S+)", output_of("ldd", *folder.glob("bin/*"))):
        if not SYSTEM_LIBRARIES.match(library):
            copy(Path(path), folder / "lib" / library)
    for library in ("libEGL.so.1", "libGLESv2.so.2", "libGLdispatch.so.0"):
        path = output_of("c++", f"-print-file-name={library}").strip()
        copy(Path(path), folder / "lib/loaders" / library)
    output_of(sys.executable, ROOT / ".ci/check_shaders.py", build, "--write", folder / "shaders")


def stage_models(folder: Path) -> None:
    folder.mkdir()
    write_minilm_graph(folder / "minilm.graph.onnx")
    if shared := os.getenv("MUNTIN_SHARED_MODELS"):
        for model in F32.values():
            if model.source is Source.SHARED:
                copy(Path(shared, model.file), folder / "shared" / model.file)


def main(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    is_clone = (ROOT / ".git").exists()
    revision = (
        output_of("git", "describe", "--always", "--dirty") if is_clone else "from an archive\n"
    )
    (folder / "revision").write_text(revision, encoding="utf-8")
    stage_python(build, folder)
    stage_programs(build, folder)
    stage_models(folder / "models")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:3]))
