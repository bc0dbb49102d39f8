"""Checks that includes point downward through the layers of docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each layer under src/, and the layers that it may include besides itself and the public headers.
LAYERS = {
    "core": set(),
    "platform": {"core"},
    "microkernels": {"core"},
    "ops": {"core"},
    "graph": {"core", "ops"},
    "program": {"core", "ops"},
    "cpu": {"core", "platform", "microkernels", "ops", "program"},
    "gles": {"core", "ops", "program"},
    "import": {"core", "platform", "ops", "graph"},
    "runtime": {"core", "platform", "ops", "graph", "program", "cpu", "gles", "import"},
    "c_api": {"core"},
}
# These see the public headers alone.
CLIENTS = ["include", "tools", "python", "examples", "bench"]
# Any layer may include the first. Only the others may include the operating system's headers.
SYSTEM_INTERFACE = "platform/os.hpp"
SYSTEM_FILES = ("src/platform/os/", "tools/cli/os.hpp")
SYSTEM_HEADER = re.compile(
    r"(sys|linux|asm|mach)/.*|(unistd|pthread|sched|fcntl|dlfcn|malloc|windows|io)\.h"
)
INCLUDE = re.compile(r'^#include (["<])([^">]+)', re.MULTILINE)


def includes(folder: Path) -> Iterator[tuple[Path, bool, str]]:
    """Yields each file, whether an include of it is quoted, and what that names."""
    for file in sorted(folder.rglob("*.[ch]pp")):
        for opening, header in INCLUDE.findall(file.read_text(encoding="utf-8")):
            yield file.relative_to(ROOT), opening == '"', header


def faults() -> Iterator[str]:
    for layer in sorted(folder.name for folder in (ROOT / "src").iterdir() if folder.is_dir()):
        allowed = LAYERS[layer] | {layer, "muntin"}
        for file, quoted, header in includes(ROOT / "src" / layer):
            if quoted and header.split("/")[0] not in allowed and header != SYSTEM_INTERFACE:
                yield f"{file}: the layer {layer} may not include {header}"
    for folder in ("src", "include", "tools", "python"):
        for file, _, header in includes(ROOT / folder):
            if SYSTEM_HEADER.fullmatch(header) and not str(file).startswith(SYSTEM_FILES):
                yield f"{file}: {header} belongs behind {SYSTEM_INTERFACE}"
    for client in CLIENTS:
        for file, quoted, header in includes(ROOT / client):
            if header.split("/")[0] in LAYERS:
                yield f"{file}: {header} is not public"
            elif client == "include" and not quoted and ("/" in header or "." in header):
                yield f"{file}: a public header may not include the dependency {header}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
