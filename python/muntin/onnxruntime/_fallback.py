"""The real ONNX Runtime, for the models that Muntin refuses."""

import dataclasses
import enum
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from muntin._engine import Error
from muntin._model import ModelSource
from muntin.onnxruntime._environment import CPU
from muntin.onnxruntime._errors import as_own_classes
from muntin.onnxruntime._install import real_onnxruntime
from muntin.onnxruntime._native import entries_of
from muntin.onnxruntime._options import RunOptions, SessionOptions
from muntin.onnxruntime._values import OrtValue


def takes_over(error: Error, options: SessionOptions) -> bool:
    return error.code == "unsupported" and entries_of(options).get("muntin.fallback") == "1"


@contextmanager
def _following(options: RunOptions | None) -> Iterator[Any]:
    """The real ONNX Runtime's options, which terminate when these do."""
    if options is None:
        yield None
        return
    theirs = real_onnxruntime().RunOptions()
    theirs.terminate = options.terminate
    has_ended = threading.Event()

    def follow() -> None:
        while not has_ended.wait(0.025):
            theirs.terminate = options.terminate

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield theirs
    finally:
        has_ended.set()


class FallbackSession:
    """As `NativeSession`."""

    def __init__(self, source: ModelSource, options: SessionOptions, refusal: Error) -> None:
        real = real_onnxruntime()
        warnings.warn(f"ONNX Runtime runs a model that Muntin refuses: {refusal}", stacklevel=3)
        theirs = real.SessionOptions()
        for name in (each.name for each in dataclasses.fields(options) if each.init):
            value = getattr(options, name)
            if isinstance(value, enum.Enum):
                value = getattr(getattr(real, type(value).__name__), value.name)
            if hasattr(theirs, name):
                setattr(theirs, name, value)
        for entry in options._entries.items():
            theirs.add_session_config_entry(*entry)
        for size in options._sizes.items():
            theirs.add_free_dimension_override_by_name(*size)
        for library in options._libraries:
            theirs.register_custom_ops_library(library)
        with as_own_classes():
            self._session = real.InferenceSession(source, theirs, providers=[CPU])

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None,
    ) -> Any:
        feeds = {
            name: x.numpy() if isinstance(x, OrtValue) else x for name, x in input_feed.items()
        }
        with as_own_classes(), _following(run_options) as theirs:
            return self._session.run(output_names, feeds, theirs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)
