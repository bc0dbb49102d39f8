"""What models, sessions and contexts pickle as: a dict of plain values, with a version."""

from typing import Any

from muntin._engine import Error

#: Raise it when a state changes, and have `checked` upgrade every earlier one.
#: Version 1 lacks some options, and gets their defaults.
VERSION = 2


def versioned(**fields: Any) -> dict[str, Any]:
    return {"version": VERSION, **fields}


def checked(state: dict[str, Any]) -> dict[str, Any]:
    if state["version"] > VERSION:
        error = Error(
            f"the pickle has format {state['version']}, and this Muntin reads up to {VERSION}"
        )
        error.code = "unsupported"
        raise error
    return state
