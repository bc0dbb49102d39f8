"""Gives Muntin the name `onnxruntime`."""

import functools
import importlib
import importlib.machinery
import importlib.metadata
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from muntin.onnxruntime._environment import INTERFACE_VERSION, defaults
from muntin.onnxruntime.capi import onnxruntime_pybind11_state as errors

NAME = "onnxruntime"


def install(*, fallback: bool = False, cache_folder: str | os.PathLike[str] | None = None) -> None:
    """Makes every later `import onnxruntime` in this process get Muntin.

    Args:
        fallback: Give the real ONNX Runtime the models that Muntin refuses, with a warning.
        cache_folder: As for `muntin.Model`.
    """
    if fallback:
        real_onnxruntime()  # If it is missing, that shows now.
    defaults.entries = {"muntin.fallback": str(int(fallback))}
    if cache_folder is not None:
        defaults.entries["muntin.cache_folder"] = os.fspath(cache_folder)
    if not _is_installed():
        _take_modules()
        _add_modules()
    if _Finder not in sys.meta_path:
        sys.meta_path.append(_Finder)


@functools.cache
def real_onnxruntime() -> ModuleType:
    if not _is_installed():
        return importlib.import_module(NAME)
    ours = _take_modules()
    try:
        sys.modules.update(_real_modules)
        return importlib.import_module(NAME)
    finally:
        _take_modules()
        sys.modules.update(ours)


#: Those that were imported before `install`. An extension cannot be imported twice.
_real_modules: dict[str, ModuleType] = {}


def _is_installed() -> bool:
    return getattr(sys.modules.get(NAME), "install", None) is install


def _take_modules() -> dict[str, ModuleType]:
    is_ours = _is_installed()
    taken = {
        name: sys.modules.pop(name) for name in [*sys.modules] if name.partition(".")[0] == NAME
    }
    if not is_ours:
        _real_modules.update(taken)
    return taken


def _add_module(name: str, contents: dict[str, Any], folders: list[str] | None = None) -> None:
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin="muntin")
    if folders is not None:
        module.__path__ = module.__spec__.submodule_search_locations = folders
    vars(module).update(contents)
    parent, _, last = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], last, module)


def _add_modules() -> None:
    package = sys.modules["muntin.onnxruntime"]
    public = {name: getattr(package, name) for name in package.__all__}
    everything = public | {name: each for name, each in vars(errors).items() if name[0] != "_"}
    # Its tools in plain Python, such as `quantization`, stay at hand, and run on Muntin.
    real = importlib.machinery.PathFinder.find_spec(NAME)
    folders = list(real.submodule_search_locations or []) if real else []
    _add_module(
        NAME, public | {"__version__": INTERFACE_VERSION, "__file__": package.__file__}, folders
    )
    _add_module(f"{NAME}.capi", {}, [])
    for name in "onnxruntime_pybind11_state", "_pybind_state", "onnxruntime_inference_collection":
        _add_module(f"{NAME}.capi.{name}", everything)


class _Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        metadata = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {INTERFACE_VERSION}\n"
        return metadata if filename == "METADATA" else None

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parent / path


class _Finder:
    """Answers packages that ask for the installed version, unless the real one does."""

    @staticmethod
    def find_spec(*arguments: object) -> None:
        return None

    @staticmethod
    def find_distributions(context: Any = None) -> Iterator[importlib.metadata.Distribution]:
        if getattr(context, "name", None) == NAME:
            yield _Distribution()
