"""What ONNX Runtime has once for the whole process."""

from dataclasses import dataclass, field

from muntin import _engine

#: The release of ONNX Runtime whose interface this follows. Packages check it.
INTERFACE_VERSION = "1.32.0"

CPU = "CPUExecutionProvider"
GLES = "GlesExecutionProvider"


@dataclass
class Defaults:
    """For the sessions that are made from now on."""

    seed: int | None = None
    #: As `SessionOptions.add_session_config_entry` takes them.
    entries: dict[str, str] = field(default_factory=dict)


defaults = Defaults()


def get_all_providers() -> list[str]:
    return [GLES, CPU]


def get_available_providers() -> list[str]:
    """The CPU's alone. The GPU's, "GlesExecutionProvider", is used only when it is named."""
    return [CPU]


def get_device() -> str:
    return "CPU"


def get_version_string() -> str:
    return INTERFACE_VERSION


def get_build_info() -> str:
    return f"Muntin {_engine.version()}"


def set_seed(seed: int) -> None:
    """For random operators. Their numbers are not ONNX Runtime's."""
    defaults.seed = seed


def set_default_logger_severity(severity: int) -> None:
    """Has no effect: Muntin prints nothing."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Has no effect: Muntin prints nothing."""


def disable_telemetry_events() -> None:
    """Has no effect: Muntin sends nothing."""


def enable_telemetry_events() -> None:
    """Has no effect: Muntin sends nothing."""


def preload_dlls(*arguments: object, **options: object) -> None:
    """Has no effect: Muntin needs none of CUDA's libraries."""
