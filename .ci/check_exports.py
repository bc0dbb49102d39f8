"""Checks that a shared library exports what the public headers declare, and nothing else."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "include"
# A definition in namespace muntin, or the tables of a class there.
SYMBOL = re.compile(r"(?:(?:typeinfo|typeinfo name|vtable) for )?muntin::((?:[\w~]|::)+)")


def symbols(library: str, *flags: str) -> set[str]:
    command = ["nm", "--demangle", "--defined-only", *flags, library]
    rows = (line.split(" ", 2) for line in subprocess.check_output(command, text=True).splitlines())
    kinds = "TWVuBDR" if "--dynamic" in flags else "T"
    names = (row[2] for row in rows if len(row) == 3 and row[1] in kinds)
    # check_c_abi.py sees to the C interface.
    return {name.partition("@")[0] for name in names if not name.startswith("muntin_")}


def faults(shared: str, static: str) -> Iterator[str]:
    text = "".join(file.read_text(encoding="utf-8") for file in HEADERS.rglob("*.hpp"))
    code = re.sub(r"//.*", "", text)
    hidden = set(re.findall(r"MUNTIN_HIDDEN (\w+)", code))
    words = set(re.findall(r"\w+", code)) - hidden
    classes = set(re.findall(r"(?:class|struct) (?:MUNTIN_API )?(\w+)", code)) - hidden

    def path_of(symbol: str) -> list[str]:
        found = SYMBOL.match(symbol)
        return found[1].replace("~", "").split("::") if found else [symbol]

    exported = symbols(shared, "--dynamic")
    for symbol in sorted(exported):
        if not words.issuperset(path_of(symbol)):
            yield f"exported, but in no public header: {symbol}"
    for symbol in sorted(symbols(static) - exported):
        owners = [name for name in path_of(symbol)[:-1] if name not in ("cpu", "gles")]
        if owners and classes.issuperset(owners):
            yield f"a member of a public class, but not exported: {symbol}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(*sys.argv[1:])) or None)
