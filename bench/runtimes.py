"""The runtimes that the benchmark can time. A new peer is a loader and one row of `PEERS`."""

import dataclasses
import functools
import importlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType

from loaders import Job, Loaded, load_litert, load_mnn, load_muntin, load_onnxruntime, load_openvino
from machine import Machine
from models import Model


@dataclass(frozen=True)
class Runtime:
    title: str
    module: str
    load: Callable[[ModuleType, Job], Loaded]
    #: The kinds of file that it reads, or that its own converter does.
    suffixes: tuple[str, ...] = (".onnx", ".tflite")
    #: Set before the library is imported.
    environment: Mapping[str, str] = field(default_factory=dict)
    #: The variables that hold it to AVX2; None if it has no such switch.
    avx2_cap: Mapping[str, str] | None = None
    #: Whether it adds pairs of 8-bit products in 16 bits, on x86 without VNNI.
    may_saturate: bool = False

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    def version(self) -> str:
        try:
            return importlib.metadata.version(self.package)
        except importlib.metadata.PackageNotFoundError:  # A build tree on PYTHONPATH.
            return str(importlib.import_module(self.package).__version__)


MUNTIN = Runtime("Muntin", "muntin", load_muntin)
#: A peer, where Muntin has another precision.
MUNTIN_IN_F32 = Runtime("Muntin in F32", "muntin", functools.partial(load_muntin, precision="f32"))
ONNX_RUNTIME = Runtime(
    "ONNX Runtime",
    "onnxruntime",
    load_onnxruntime,
    suffixes=(".onnx",),
    environment={"ORT_DISABLE_TELEMETRY": "1"},
    may_saturate=True,
)
#: Only for where the default saturates: with VNNI the default is exact, and this is slower.
EXACT_ONNX_RUNTIME = dataclasses.replace(
    ONNX_RUNTIME, load=functools.partial(load_onnxruntime, widens_products=True), may_saturate=False
)
LITERT = Runtime("LiteRT", "ai_edge_litert.interpreter", load_litert, suffixes=(".tflite",))

PEERS = {
    "onnxruntime": ONNX_RUNTIME,
    "openvino": Runtime(
        "OpenVINO",
        "openvino",
        load_openvino,
        environment={"OPENVINO_TELEMETRY_OPTOUT": "1"},
        avx2_cap={"ONEDNN_MAX_CPU_ISA": "AVX2"},
        may_saturate=True,
    ),
    "litert": LITERT,
    "mnn": Runtime("MNN", "MNN", load_mnn),
}

ORACLES = (ONNX_RUNTIME, LITERT)


@dataclass(frozen=True)
class Entrant:
    """A runtime as it is set up for one model on one machine."""

    runtime: Runtime
    is_capped: bool = False
    saturates: bool = False

    @property
    def title(self) -> str:
        return self.runtime.title + (", saturating" if self.saturates else "")

    @property
    def environment(self) -> dict[str, str]:
        cap = self.runtime.avx2_cap if self.is_capped else None
        return {**self.runtime.environment, **(cap or {})}


def enter(runtime: Runtime, model: Model, machine: Machine) -> Entrant:
    is_capped = bool(machine.unused_extensions and runtime.avx2_cap)
    saturates = model.is_quantized and runtime.may_saturate and (machine.lacks_vnni or is_capped)
    # For those it has only exact kernels, and refuses the option that widens the products.
    is_exact = runtime is ONNX_RUNTIME and model.has_signed_operators
    return Entrant(runtime, is_capped, saturates and not is_exact)


def enter_peers(peers: Iterable[Runtime], model: Model, machine: Machine) -> list[Entrant]:
    """Those that take the model's kind of file."""
    able = [peer for peer in peers if model.file.endswith(peer.suffixes)]
    able += [MUNTIN_IN_F32] if model.precision != "f32" else []
    entrants = [enter(peer, model, machine) for peer in able]
    if Entrant(ONNX_RUNTIME, saturates=True) in entrants:
        entrants.append(Entrant(EXACT_ONNX_RUNTIME))
    return entrants


def enter_oracle(model: Model, machine: Machine) -> Entrant:
    """The runtime whose outputs the others are checked against."""
    return next(each for each in enter_peers(ORACLES, model, machine) if not each.saturates)


def require(runtimes: Iterable[Runtime]) -> None:
    for runtime in runtimes:
        if importlib.util.find_spec(runtime.package) is None:
            sys.exit(f"Python cannot find {runtime.package}; bench/run installs it")
