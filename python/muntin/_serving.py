"""What sessions and decoders share for stopping runs and for their logs."""

import os
import threading
from collections.abc import Callable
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


# Runs on that thread let signal handlers run, and so Ctrl-C stops them.
_engine.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _engine.set_main_thread(threading.get_ident()))
