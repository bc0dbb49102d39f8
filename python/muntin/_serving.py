"""What sessions and decoders share for stopping runs and for their logs."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeAlias

from muntin import _engine

#: It gets a kind, "new_plan" or "slow_node", and a text for people.
Log: TypeAlias = Callable[[str, str], object]


class Event(Protocol):
    """Such as `threading.Event`."""

    def is_set(self) -> bool: ...


def checked_log(log: Log | None) -> Log | None:
    if log is not None and not callable(log):
        raise TypeError(f"log is a function of a kind and a text, not {type(log).__name__}")
    return log


@contextmanager
def turn_at(
    lock: threading.Lock, timeout: float | None, cancel: Event | None
) -> Iterator[float | None]:
    """Holds the lock, unless the call is stopped first. Gives what is left of the timeout."""
    start = time.monotonic()
    time_left = timeout
    while not lock.acquire(timeout=0.01):
        if timeout is not None:
            time_left = max(timeout - (time.monotonic() - start), 0)
        if time_left == 0 or (cancel is not None and cancel.is_set()):
            error = _engine.Error("the run was cancelled while it waited for its turn")
            error.code = "cancelled"
            raise error
    try:
        yield time_left
    finally:
        lock.release()


# Runs on that thread let signal handlers run, and so Ctrl-C stops them.
_engine.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _engine.set_main_thread(threading.get_ident()))
