"""A pytest plugin that keeps the small models that the tests load, in MUNTIN_SEEDS."""

import hashlib
import io
import itertools
import os
from pathlib import Path

import numpy as np

import muntin

FOLDER = Path(os.environ["MUNTIN_SEEDS"])
LARGEST = 8192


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

    def load_and_keep(source, *options):
        model = load(source, *options)
        if isinstance(source, bytes) and len(source) <= LARGEST:
            keep("tflite" if source[4:8] == b"TFL3" else "onnx", source)
        return model

    muntin._engine.load = load_and_keep
    keep_arrays()
