"""The GPU, through OpenGL ES 3.1. `Session(model, device="gles")` works without any of this.

>>> context = muntin.gles.Context(tune=True, cache_folder="shaders")
>>> session = muntin.Session("net.onnx", device="gles", context=context)
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from muntin import _engine, _pickling

__all__ = ["Adapter", "Context", "Limits", "adapters"]


@dataclass(frozen=True)
class Limits:
    """What a compute shader may use."""

    work_group_count: tuple[int, int, int]
    work_group_size: tuple[int, int, int]
    work_group_invocations: int
    shared_memory_bytes: int
    #: How many tensors one shader can take, and how far each can reach.
    storage_blocks: int
    storage_block_bytes: int
    storage_alignment: int


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a software renderer, with its driver."""

    renderer: str
    vendor: str
    #: Of OpenGL ES and of the driver.
    version: str
    #: The family that tile shapes are chosen for, such as "bifrost", "nvidia" or "generic".
    target: str
    limits: Limits


def adapters() -> list[Adapter]:
    """Those that offer OpenGL ES 3.1 with no window, hardware first.

    It is empty if there is no driver. `Context()` then raises an error that names the cause.
    """
    return [_adapter(fields) for fields in _engine.adapters()]


class Context:
    """An OpenGL ES context and the programs built in it. Its sessions keep it alive.

    Any thread may use it, and calls on its sessions take turns. The child of a fork cannot use it.

    Args:
        adapter: A position in `adapters()`. By default the first.
        tune: Time the variants of each new matrix product or convolution, and take the fastest.
        cache_folder: Where to keep compiled programs and the tuner's choices. What was kept by
            another driver or version, or is damaged, is made anew.
        target: Use the tile shapes of this family of GPUs. Any family's are correct on any GPU.
        minimum_limits: Keep to the limits that OpenGL ES 3.1 guarantees.

    It pickles as these options.
    """

    def __init__(
        self,
        adapter: int | None = None,
        *,
        tune: bool = False,
        cache_folder: str | os.PathLike[str] | None = None,
        target: str | None = None,
        minimum_limits: bool = False,
    ) -> None:
        self._context = _engine.open_context(adapter, tune, cache_folder, target, minimum_limits)
        self._options = {
            "adapter": adapter,
            "tune": tune,
            "cache_folder": None if cache_folder is None else os.fspath(cache_folder),
            "target": target,
            "minimum_limits": minimum_limits,
        }

    def __getstate__(self) -> dict[str, Any]:
        return _pickling.versioned(options=self._options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        Context.__init__(self, **_pickling.checked(state)["options"])

    @property
    def adapter(self) -> Adapter:
        """With `target` and `minimum_limits` applied."""
        return _adapter(self._context.adapter())


def _adapter(fields: _engine._Adapter) -> Adapter:
    renderer, vendor, version, target, limits = fields
    return Adapter(renderer, vendor, version, target, Limits(*limits))
