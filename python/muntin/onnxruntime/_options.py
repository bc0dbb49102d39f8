"""The options of sessions and of runs."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import NoReturn

from muntin.onnxruntime._errors import error_of


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


def _entry(entries: dict[str, str], key: str) -> str:
    if key not in entries:
        raise error_of("invalid_argument", f'there is no entry "{key}"')
    return entries[key]


def _refuse(what: str) -> NoReturn:
    raise error_of("unsupported", f"Muntin does not support {what}")


class _Options:
    __slots__ = ()

    def __setstate__(self, state: tuple[None, dict[str, object]]) -> None:
        """What an earlier release did not have gets its default."""
        type(self).__init__(self)
        for name, value in state[1].items():
            setattr(self, name, value)


@dataclass(slots=True)
class SessionOptions(_Options):
    """Those that only tune what Muntin does not have are accepted, and have no effect."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    #: It gets the model as it is, since Muntin optimises as it loads.
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_per_session_threads: bool = True
    _entries: dict[str, str] = field(default_factory=dict, init=False)
    _sizes: dict[str, int] = field(default_factory=dict, init=False)
    _libraries: list[str] = field(default_factory=list, init=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._sizes[name] = size

    def register_custom_ops_library(self, path: str) -> None:
        """Muntin refuses such a session, but ONNX Runtime may take it as the fallback."""
        self._libraries.append(path)

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        _refuse("sizes by their denotation; give them by name")

    def add_initializer(self, name: str, value: object) -> None:
        _refuse("replacing an initializer in the options; a run takes one that is also an input")

    def add_external_initializers(self, names: Sequence[str], values: Sequence[object]) -> None:
        _refuse("initializers in the options; it reads external data from files")


def own_options(options: object) -> SessionOptions:
    """The real ONNX Runtime's give their attributes, but cannot list their entries."""
    if isinstance(options, SessionOptions):
        return options
    names = [each.name for each in fields(SessionOptions) if hasattr(options, each.name)]
    return SessionOptions(**{name: getattr(options, name) for name in names})


@dataclass(slots=True)
class RunOptions(_Options):
    """Only `terminate` has an effect, and another thread may set it during a run."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    terminate: bool = False
    only_execute_path_to_fetches: bool = False
    _entries: dict[str, str] = field(default_factory=dict, init=False)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_active_adapter(self, adapter: object) -> None:
        _refuse("LoRA adapters")


@dataclass(frozen=True)
class Termination:
    """A run's options as the event that cancels it."""

    options: RunOptions

    def is_set(self) -> bool:
        return self.options.terminate
