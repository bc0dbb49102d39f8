from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from muntin import _pickling, gles
from muntin._engine import Error
from muntin._model import ModelSource
from muntin.onnxruntime._environment import CPU, GLES
from muntin.onnxruntime._errors import error_of, translated
from muntin.onnxruntime._fallback import FallbackSession, takes_over
from muntin.onnxruntime._native import ModelMetadata, NativeSession, NodeArg, load
from muntin.onnxruntime._options import RunOptions, SessionOptions, own_options
from muntin.onnxruntime._values import IOBinding, OrtValue

_Provider: TypeAlias = str | tuple[str, Mapping[str, Any]]
_Feeds: TypeAlias = Mapping[str, Any]


class InferenceSession:
    """Runs on the first of `providers` that Muntin has, and warns of those before it.

    Threads that share one run side by side.
    """

    # Pickles name the class by this.
    __module__ = "muntin.onnxruntime"

    def __init__(
        self,
        path_or_bytes: ModelSource,
        sess_options: SessionOptions | None = None,
        providers: Sequence[_Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **tuning: object,
    ) -> None:
        self._source = path_or_bytes
        self._sess_options = own_options(sess_options)
        self._provider = _first_available(providers)
        self._runner: NativeSession | FallbackSession
        try:
            model = load(path_or_bytes, self._sess_options)
            self._runner = NativeSession(model, self._sess_options, self._provider)
        except Error as error:
            self._fall_back(error)

    def _fall_back(self, error: Error) -> None:
        if not takes_over(error, self._sess_options):
            raise translated(error) from None
        self._runner = FallbackSession(self._source, self._sess_options, error)
        self._provider = CPU

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self._runner, NativeSession):
            raise TypeError("a session that ONNX Runtime runs does not pickle")
        options = self._sess_options
        return _pickling.versioned(
            model=self._runner.model,
            threads=options.intra_op_num_threads,
            provider=self._provider,
            entries=options._entries,
            sizes=options._sizes,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = _pickling.checked(state)
        options = SessionOptions(intra_op_num_threads=state["threads"])
        options._entries, options._sizes = state.get("entries", {}), state.get("sizes", {})
        options._entries["muntin.fallback"] = "0"  # That would need the file.
        self._source, self._sess_options, self._provider = b"", options, state["provider"]
        self._runner = NativeSession(state["model"], options, self._provider)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: _Feeds,
        run_options: RunOptions | None = None,
    ) -> list[NDArray[Any]]:
        """The named outputs, or all of them. A feed of None is left out."""
        if isinstance(output_names, str):
            raise TypeError(f'the names of the outputs are a list, such as ["{output_names}"]')
        try:
            return self._runner.run(output_names, input_feed, run_options)
        except Error as error:
            self._fall_back(error)
        return self._runner.run(output_names, input_feed, run_options)

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: _Feeds,
        callback: Callable[[list[NDArray[Any]], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls `callback(outputs, user_data, error)`, with "" for no error."""
        feeds = dict(input_feed)

        def serve() -> None:
            try:
                outputs, message = self.run(output_names, feeds, run_options), ""
            except Exception as error:
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        threading.Thread(target=serve).start()

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: _Feeds,
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [*map(OrtValue, self.run(output_names, input_dict_ort_values, run_options))]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._outputs:
            raise error_of("invalid_argument", "no output is bound")
        iobinding._deliver(self.run([*iobinding._outputs], iobinding._inputs, run_options))

    def get_inputs(self) -> list[NodeArg]:
        return self._runner.get_inputs()

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._runner.get_overridable_initializers()

    def get_outputs(self) -> list[NodeArg]:
        return self._runner.get_outputs()

    def get_modelmeta(self) -> ModelMetadata:
        return self._runner.get_modelmeta()

    def end_profiling(self) -> str:
        """Times the nodes on the last run's feeds, and returns the name of the trace's file."""
        return self._runner.end_profiling()

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return [GLES, CPU] if self._provider == GLES else [CPU]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {name: {} for name in self.get_providers()}

    def set_providers(
        self,
        providers: Sequence[_Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        provider = _first_available(providers)
        if isinstance(self._runner, NativeSession):
            self._runner = NativeSession(self._runner.model, self._sess_options, provider)
            self._provider = provider

    def enable_fallback(self) -> None:
        """Has no effect: a run that fails is not tried again on another provider."""

    def disable_fallback(self) -> None:
        """Has no effect, as `enable_fallback`."""

    # Packages read these, though ONNX Runtime does not make them public.

    @property
    def _model_path(self) -> str | None:
        return None if self._model_bytes is not None else str(self._source)

    @property
    def _model_bytes(self) -> bytes | None:
        return (
            bytes(self._source)
            if isinstance(self._source, bytes | bytearray | memoryview)
            else None
        )

    @property
    def _providers(self) -> list[str]:
        return self.get_providers()

    @property
    def _provider_options(self) -> dict[str, dict[str, str]]:
        return self.get_provider_options()


def _first_available(providers: Sequence[_Provider] | None) -> str:
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name == CPU or (name == GLES and gles.adapters()):
            return name
        warnings.warn(f"Muntin has no {name} here, and goes on without it", stacklevel=3)
    return CPU
