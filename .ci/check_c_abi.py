"""Checks muntin.h against c_abi.txt, and that a shared library exports its functions.

    check_c_abi.py LIBRARY [--add]

Each line of that file is a promise, so none may change or go. `--add` appends what is new.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HEADER = Path(__file__).resolve().parent.parent / "include/muntin/muntin.h"
PROMISES = Path(__file__).with_name("c_abi.txt")


def constant_in(node: dict[str, Any]) -> str:
    return str(node["value"]) if "value" in node else constant_in(node["inner"][0])


def declarations() -> Iterator[str]:
    """Every type has a fixed size or a pointer's, so the fields' order settles a layout."""
    command = [
        "clang-19",
        "-std=c99",
        "-pedantic-errors",
        "-fsyntax-only",
        "-Xclang",
        "-ast-dump=json",
    ]
    for node in json.loads(subprocess.check_output([*command, HEADER]))["inner"]:
        kind, name, parts = node["kind"], node.get("name", ""), node.get("inner", [])
        if kind == "EnumDecl":
            constants = (part for part in parts if part["kind"] == "EnumConstantDecl")
            yield from (f"constant {each['name']}: {constant_in(each)}" for each in constants)
        elif not name.startswith("muntin_"):
            continue
        elif kind == "RecordDecl":
            fields = [part for part in parts if part["kind"] == "FieldDecl"]
            for position, field in enumerate(fields):
                yield f"field {position} of {name}, {field['name']}: {field['type']['qualType']}"
            if fields and fields[0]["name"] != "size":
                yield f"fields of {name}: {len(fields)}"
        else:
            word = "function" if kind == "FunctionDecl" else "type"
            yield f"{word} {name}: {node['type']['qualType']}"


def faults(library: str, *flags: str) -> Iterator[str]:
    promised, declared = PROMISES.read_text(encoding="utf-8").splitlines(), [*declarations()]
    yield from (f"changed or gone: {line}" for line in promised if line not in declared)
    new = [line for line in declared if line not in promised]
    if "--add" in flags:
        PROMISES.write_text("".join(f"{line}\n" for line in promised + new), encoding="utf-8")
    else:
        yield from (f"not in {PROMISES.name} yet: {line}" for line in new)

    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    for name in (line.split()[1][:-1] for line in declared if line.startswith("function ")):
        if f" {name}@@MUNTIN_C\n" not in symbols:
            yield f"not exported: {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(*sys.argv[1:])) or None)
