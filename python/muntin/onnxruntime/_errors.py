"""From Muntin's errors to ONNX Runtime's."""

from collections.abc import Iterator
from contextlib import contextmanager

from muntin._engine import Error
from muntin.onnxruntime.capi import onnxruntime_pybind11_state as classes

_CLASSES: dict[str, type[Error]] = {
    "invalid_argument": classes.InvalidArgument,
    "invalid_model": classes.InvalidGraph,
    "unsupported": classes.NotImplemented,
    "io": classes.NoSuchFile,
    "out_of_memory": classes.RuntimeException,
    "device": classes.EPFail,
}


class MissingInputs(classes.InvalidArgument, ValueError):
    """ONNX Runtime raises a ValueError for these."""


def error_of(code: str, message: str) -> Error:
    is_no_model = code == "invalid_model" and ("not an ONNX" in message or "corrupt" in message)
    error = (classes.InvalidProtobuf if is_no_model else _CLASSES.get(code, classes.Fail))(message)
    error.code = code
    return error


def translated(error: Error) -> Error:
    return error_of(error.code, str(error)) if type(error) is Error else error


@contextmanager
def as_own_classes() -> Iterator[None]:
    """Raises the real ONNX Runtime's errors as those of the same name here, which callers catch."""
    try:
        yield
    except Exception as theirs:
        own = getattr(classes, type(theirs).__name__, None)
        if own is None:
            raise
        error = own(*theirs.args)
        error.code = {kind: code for code, kind in _CLASSES.items()}.get(own, "invalid_argument")
        raise error from None
