from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
# Name, sizes (-1 if dynamic), dtype, and the quantization's scales, zero point and axis.
_Spec: TypeAlias = tuple[str, list[int] | None, str, list[float], int, int | None]
# Node, operation, kernel, the output's sizes and the device.
_Step: TypeAlias = tuple[str, str, str, list[int], str]
# The fields of Profile.Node.
_Node: TypeAlias = tuple[str, str, str, str, float, float, int, float]
_Range: TypeAlias = tuple[int, int, int]
# The fields of gles.Adapter, and within them those of gles.Limits.
_Adapter: TypeAlias = tuple[str, str, str, str, tuple[_Range, _Range, int, int, int, int, int]]

class Error(RuntimeError): ...

class Model:
    def inputs(self) -> list[_Spec]: ...
    def outputs(self) -> list[_Spec]: ...

class Context:
    def adapter(self) -> _Adapter: ...

class Session:
    def threads(self) -> int: ...
    def isa(self) -> str: ...
    def plan(self) -> tuple[list[_Step], int]: ...
    def profile(self, inputs: list[NDArray[Any]], runs: int, /) -> list[_Node]: ...
    def run(self, inputs: list[NDArray[Any]], /) -> list[NDArray[Any]]: ...

def load_file(path: _Path, copy: bool, data_folder: _Path | None, /) -> Model: ...
def load_bytes(contents: bytes, copy: bool, data_folder: _Path | None, /) -> Model: ...
def open_context(
    adapter: int | None,
    tune: bool,
    cache_folder: _Path | None,
    target: str | None,
    minimum_limits: bool,
    /,
) -> Context: ...
def open_session(
    model: Model,
    threads: int,
    device: str,
    isa: str | None,
    reference: bool,
    context: Context | None,
    f16_storage: bool,
    /,
) -> Session: ...
def adapters() -> list[_Adapter]: ...
def isas() -> list[str]: ...
def version() -> str: ...
