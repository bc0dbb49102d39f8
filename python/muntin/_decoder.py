from __future__ import annotations

import operator
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muntin import _engine
from muntin._arrays import Input, readable
from muntin._engine import Error
from muntin._model import Model, ModelSource
from muntin._plan import Plan, plan_from
from muntin._serving import Event, Log, checked_log, turn_at


class Decoder:
    """One sequence of tokens, with the cache of its keys and values.

    Args:
        model: A `Model` that was exported with its past, or what to load one from.
        threads: The caller's included. By default MUNTIN_THREADS, or else the usable CPUs.
        isa: One of `isas()`. By default MUNTIN_ISA, or else the best.
        max_length: The most tokens that it may hold. By default only the model and the memory
            limit them.
        f16_cache: Round the cache to float16, which halves its size and the time to read it.
        precision: As for `Session`.
        log: As for `Session`.

    Calls from several threads take turns. One that raises leaves the tokens as they were.
    """

    __module__ = "muntin"

    def __init__(
        self,
        model: Model | ModelSource,
        *,
        threads: int | None = None,
        isa: str | None = None,
        max_length: int | None = None,
        f16_cache: bool = False,
        precision: str = "f32",
        log: Log | None = None,
    ) -> None:
        model = model if isinstance(model, Model) else Model(model)
        self._log = checked_log(log)  # The engine only borrows it.
        self._decoder = _engine.open_decoder(
            model._model,
            operator.index(threads or 0),
            isa,
            None if max_length is None else operator.index(max_length),
            bool(f16_cache),
            precision,
            log,
        )
        self._lock = threading.Lock()

    @property
    def tokens(self) -> list[int]:
        """All so far, fed or generated."""
        with self._lock:
            return self._decoder.tokens()

    @property
    def precision(self) -> str:
        """The one that was asked for, or "f32" where that would gain nothing."""
        return self._decoder.precision()

    def set_encoder_output(self, output: Input) -> None:
        """Starts a new sequence, which attends to a copy of an encoder's output.

        That has the shape (positions, size), or (1, positions, size).
        """
        array = readable(output, "the encoder's output")
        with self._lock:
            self._decoder.set_encoder_output(array)

    def feed(
        self, tokens: Input, *, timeout: float | None = None, cancel: Event | None = None
    ) -> NDArray[np.float32]:
        """Appends a 1-D array of integers, and returns the logits for the token after them.

        `timeout` and `cancel` are as for `Session.run`.
        """
        array = _token_array(tokens)
        with turn_at(self._lock, timeout, cancel) as time_left:
            return self._decoder.feed(array, time_left, cancel)

    def rewind(self, length: int) -> None:
        """Keeps only so many of the first tokens."""
        with self._lock:
            self._decoder.rewind(operator.index(length))

    def generate(
        self,
        tokens: Input,
        *,
        max_new_tokens: int = 256,
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int | None = None,
        stop: Iterable[int] = (),
    ) -> Iterator[int]:
        """Feeds `tokens` at once, and then appends a new token for each that is asked for.

        Args:
            tokens: As for `feed`. There may be none, if it holds some already.
            max_new_tokens: The most that it yields.
            temperature: The logits are divided by it. With 0, the likeliest token is taken.
            top_p: Only the fewest of the likeliest tokens that have this share of the
                probability are drawn from.
            seed: After equal calls, equal seeds give equal tokens on any number of threads.
            stop: Tokens that end it. Such a token is neither yielded nor kept.
        """
        if operator.index(max_new_tokens) < 0:
            raise Error(f"max_new_tokens cannot be {max_new_tokens}")
        sampling = float(temperature), float(top_p)
        seed = None if seed is None else operator.index(seed) % 2**64
        stops = {operator.index(token) for token in stop}
        array = _token_array(tokens)
        with self._lock:
            self._decoder.begin(array, *sampling)

        def new_tokens() -> Iterator[int]:
            for _ in range(max_new_tokens):
                with self._lock:
                    token = self._decoder.sample(*sampling, seed)
                    if token in stops:
                        self._decoder.rewind(self._decoder.length() - 1)
                        return
                yield token

        return new_tokens()

    def plan(self) -> Plan:
        """The steps of the model's last run."""
        with self._lock:
            return plan_from(*self._decoder.plan())


def _token_array(tokens: Input) -> NDArray[Any]:
    array = readable(tokens, "the tokens")
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise Error(
            f"the tokens must be a 1-D array of integers, not {array.dtype} of shape {array.shape}"
        )
    return np.ascontiguousarray(array, np.int64)
