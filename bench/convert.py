"""Brings a model into the form that a peer takes."""

import hashlib
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parents[1] / "build" / "converted-models"

#: This calls the native converter. Its wrapper, `mnnconvert` or anything else in `MNN.tools`,
#: installs a logging client and reports each use, and has no switch to stop that.
CONVERTER = "import sys, _tools; _tools.mnnconvert(sys.argv)"
#: By default it replaces GELU with an approximation, whose error is far above that of f32.
OPTIONS = ("--useGeluApproximation", "0")


class ConversionError(Exception):
    """The converter does not take the model."""


def convert_for_mnn(source: Path) -> Path:
    status = source.stat()
    version = importlib.metadata.version("MNN")
    key = (source.resolve(), status.st_size, status.st_mtime_ns, version, OPTIONS)
    path = CACHE / f"{source.stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.mnn"
    if path.exists():
        return path

    CACHE.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    model = ["-f", source.suffix[1:].upper(), "--modelFile", str(source.resolve())]
    result = subprocess.run(
        [sys.executable, "-c", CONVERTER, *OPTIONS, *model, "--MNNModel", str(partial)],
        cwd=CACHE,  # It leaves scratch files.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if result.returncode:
        raise ConversionError(f"its converter ended with status {result.returncode}")
    if not partial.exists():  # It exits with 0 even then.
        last_words = " ".join(result.stdout.splitlines()[-2:])
        raise ConversionError(re.sub(r"\[[\d:]+\] :\d+: ", "", last_words))  # The log's prefixes.
    return partial.replace(path)


def repair_for_litert(source: Path) -> bytes:
    """Old converters gave a depthwise bias its filter's channel axis, which LiteRT now refuses."""
    schema = importlib.import_module("ai_edge_litert.schema_py_generated")
    contents = bytearray(source.read_bytes())
    graph = schema.Model.GetRootAs(contents).Subgraphs(0)
    for tensor in map(graph.Tensors, range(graph.TensorsLength())):
        quantization = tensor.Quantization()
        if tensor.ShapeLength() == 1 and quantization and quantization.QuantizedDimension():
            table, field = quantization._tab, 16  # Its place in the table of offsets.
            contents[table.Pos + table.Offset(field)] = 0
    return bytes(contents)
