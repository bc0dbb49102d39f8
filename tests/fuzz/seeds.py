"""A pytest plugin that keeps the small models that the tests load, in MUNTIN_SEEDS."""

import hashlib
import io
import itertools
import os
from collections import Counter
from pathlib import Path

import numpy as np

import muntin

FOLDER = Path(os.environ["MUNTIN_SEEDS"])
LARGEST = 8192
#: Of ONNX models with the same operators and input types.
MOST_ALIKE = 4


def keep(kind, contents):
    (FOLDER / kind).mkdir(parents=True, exist_ok=True)
    (FOLDER / kind / hashlib.sha1(contents).hexdigest()).write_bytes(contents)


def keep_arrays():
    dtypes = ["<f4", ">f8", "<f2", "?", "u1", ">i2", "<i8"]
    for dtype, shape, order in itertools.product(dtypes, [(), (0, 3), (5,), (2, 3, 2)], "CF"):
        for version in (1, 0), (2, 0), (3, 0):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.ones(shape, dtype, order), version)
            keep("npy", file.getvalue())


def pytest_configure():
    load = muntin._engine.load
    seen = Counter()

    def load_and_keep(source, *options):
        model = load(source, *options)
        if not isinstance(source, bytes) or len(source) > LARGEST:
            return model
        kind = frozenset(node[1] for node in model.nodes()), *(spec[3] for spec in model.inputs())
        seen[kind] += 1
        if source[4:8] == b"TFL3":
            keep("tflite", source)
        elif seen[kind] <= MOST_ALIKE:
            keep("onnx", source)
        return model

    muntin._engine.load = load_and_keep
    keep_arrays()
