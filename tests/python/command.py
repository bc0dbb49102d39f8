"""Calls the `muntin` command: MUNTIN_COMMAND, or else the one that the dev preset builds."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from graphs import Graph

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("MUNTIN_COMMAND", ROOT / "build/dev/bin/muntin")).resolve()


def call(*arguments, status=0, **options):
    """The finished process, which must have exited with `status`."""
    options.setdefault("stdout", subprocess.PIPE)
    process = subprocess.run(
        [COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        timeout=60,
        **options,
    )
    assert process.returncode == status, process.stderr
    return process


def report(*arguments, **options):
    """What a call prints with --json."""
    return json.loads(call(*arguments, "--json", **options).stdout)


def failure(*arguments, status=1, **options):
    """The message of a call that fails, and so prints no result."""
    process = call(*arguments, status=status, **options)
    assert not process.stdout
    return process.stderr


def write(path, contents):
    """Writes bytes, or an array as a .npy file, and returns the path."""
    if isinstance(contents, bytes):
        path.write_bytes(contents)
    else:
        np.save(path, contents)
    return path


def identity_model(folder, shape, dtype=np.float32):
    """The path of a model whose output "y" is its input "x". `shape` may hold None."""
    graph = Graph()
    graph.Identity(graph.input(np.zeros((), dtype), "x", shape), outputs=["y"])
    return write(folder / "identity.onnx", graph.build("y"))


def input_made_from(model, file, *flags):
    """The array that `muntin run` makes of a file, as an `identity_model` hands it back."""
    out = model.parent / "out"
    call("run", model, file, "--out", out, *flags)
    return np.load(out / "y.npy")
