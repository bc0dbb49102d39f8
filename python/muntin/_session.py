from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muntin import _engine, _pickling
from muntin._arrays import Input, is_bfloat16, readable
from muntin._engine import Error
from muntin._model import Model, ModelSource, TensorSpec
from muntin._plan import Plan, plan_from
from muntin._profile import Profile
from muntin._serving import Event, Log, checked_log
from muntin.gles import Context


class Session:
    """Runs a model. Calls from several threads take turns, unless it is `concurrent`.

    Args:
        model: A `Model`, whose packed weights its sessions share, or what to load one from.
        threads: The caller's included. By default MUNTIN_THREADS, or else the usable CPUs.
        device: "cpu", or "gles" for the GPU. Nodes that it has no shader for still run on the CPU.
        isa: One of `isas()`. By default MUNTIN_ISA, or else the best.
        reference: Run the graph as imported, on the plain reference operators. Slow: for checking.
        context: For "gles". By default the process's own, which the MUNTIN_GLES_* variables set up.
        f16_storage: For "gles": store float32 weights and intermediate tensors as float16. Sums,
            inputs and outputs stay float32.
        winograd: Let 3×3 convolutions on the CPU use Winograd's method. It is faster, but spreads a
            NaN, an infinity or the rounding error of a huge pixel over up to 4×4 outputs.
        seed: For random operators: equal seeds give equal numbers, on any tier and any number of
            threads. By default each session draws one.
        precision: What may be rounded on the CPU, for speed. "f32" is nothing. "bf16" is the
            factors of matmuls, convolutions and attention, where this CPU gains from that. "int8"
            is the weights and the data of large matmuls. The property tells what is.
        concurrent: Let threads call `run` side by side, as many at a time as there are cores,
            and each with an arena of its own. The session's threads help only while the callers are
            fewer than `threads`. Runs on the GPU, and those of a model with variables, take turns.
        log: Gets a kind, "new_plan" or "slow_node", and a text, within the call that plans.

    It pickles as its model and these options, but for `log`. What was left to a default is chosen
    anew where it is unpickled, and it starts there as after `reset`.
    """

    # Pickles name the class by this.
    __module__ = "muntin"

    def __init__(
        self,
        model: Model | ModelSource,
        *,
        threads: int | None = None,
        device: str = "cpu",
        isa: str | None = None,
        reference: bool = False,
        context: Context | None = None,
        f16_storage: bool = False,
        winograd: bool = True,
        seed: int | None = None,
        precision: str = "f32",
        concurrent: bool = False,
        log: Log | None = None,
    ) -> None:
        if not isinstance(context, Context | None):
            raise TypeError(f"context is a muntin.gles.Context, not {type(context).__name__}")
        self._model = model if isinstance(model, Model) else Model(model)
        self._log = checked_log(log)  # The engine only borrows it.
        self._session = _engine.open_session(
            self._model._model,
            operator.index(threads or 0),
            device,
            isa,
            bool(reference),
            context._context if context else None,
            bool(f16_storage),
            bool(winograd),
            None if seed is None else operator.index(seed) % 2**64,
            precision,
            bool(concurrent),
            log,
        )
        self._options = {
            "threads": threads,
            "device": device,
            "isa": isa,
            "reference": reference,
            "context": context,
            "f16_storage": f16_storage,
            "winograd": winograd,
            "seed": seed,
            "precision": precision,
            "concurrent": concurrent,
        }
        self._input_names = dict.fromkeys(spec.name for spec in self.inputs).keys()
        self._session.inputs = [(spec.name, spec.dtype.char) for spec in self.inputs]
        self._session.outputs = [spec.name for spec in self.outputs]
        self._bfloat16_outputs = [spec for spec in self.outputs if is_bfloat16(spec.dtype)]

    def __getstate__(self) -> dict[str, Any]:
        return _pickling.versioned(model=self._model, options=self._options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = _pickling.checked(state)
        Session.__init__(self, state["model"], **state["options"])

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self._model.inputs

    @property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return self._model.outputs

    @property
    def threads(self) -> int:
        return self._session.threads()

    @property
    def isa(self) -> str:
        return self._session.isa()

    @property
    def precision(self) -> str:
        """The one that was asked for, or "f32" where that would gain nothing."""
        return self._session.precision()

    def run(
        self,
        inputs: Mapping[str, Input],
        *,
        timeout: float | None = None,
        cancel: Event | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Runs the model, with the GIL released, on an array of the right dtype for each input.

        Returns the outputs by name, in the model's order. They belong to the caller. After
        `timeout` seconds, or once `cancel` is set, it raises an `Error` whose code is "cancelled".
        """
        outputs = self._session.run(inputs, self._arrays, timeout, cancel)
        for spec in self._bfloat16_outputs:
            outputs[spec.name] = outputs[spec.name].view(spec.dtype)
        return outputs

    def reset(self) -> None:
        """Forgets a TFLite model's variables and recurrent state, and the random numbers drawn."""
        self._session.reset()

    def release_memory(self) -> None:
        """Frees its plans and arenas, which the next run makes again. Its state stays."""
        self._session.release_memory()

    def profile(self, inputs: Mapping[str, Input], runs: int = 20) -> Profile:
        """Times each node over `runs` runs, after one that warms up. Print it for a table."""
        nodes = self._session.profile(inputs, self._arrays, runs)
        return Profile(tuple(Profile.Node(*fields) for fields in nodes))

    def plan(self) -> Plan:
        """The steps of a run at the last run's shapes, or at the model's own if they are static."""
        return plan_from(*self._session.plan())

    def _arrays(self, inputs: Mapping[str, Input]) -> tuple[list[NDArray[Any]], list[int]]:
        """The inputs as the engine takes them: in the model's order, and then the optional ones.

        The second list has the positions of those among the model's. The engine calls this unless
        `inputs` is a dict of arrays that it can read as they are.
        """
        if not isinstance(inputs, Mapping):
            raise TypeError(f"run takes a dict of arrays by name, not {type(inputs).__name__}")
        specs, positions = self.inputs, []
        if inputs.keys() != self._input_names:
            optional = self._model.optional_inputs
            positions = [i for i, spec in enumerate(optional) if spec.name in inputs]
            specs += tuple(optional[i] for i in positions)
            if inputs.keys() != {spec.name for spec in specs}:
                names = _quote(self._input_names)
                raise Error(f"the model's inputs are {names}, but run got {_quote(inputs)}")
        return [_checked_array(inputs[spec.name], spec) for spec in specs], positions


def _quote(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names) or "none"


def _checked_array(value: Input, spec: TensorSpec) -> NDArray[Any]:
    role = f'input "{spec.name}"'
    array = readable(value, role)
    if array.dtype != spec.dtype:
        raise Error(f"{role} must be {spec.dtype}, but it is {array.dtype.name}")
    return array.view(np.uint16) if is_bfloat16(spec.dtype) else array
