"""Classifies a folder of pictures with Ray Data, on a local cluster, with a session per worker.

pip install 'ray[data]' pillow
python examples/ray_batch_inference.py examples/quickstart
"""

import os

# Ray reads these when it is imported. They turn its usage reports off, and keep it on loopback.
# As it starts, it still asks the clouds' metadata addresses where it runs, unless there is a file
# ~/ray_bootstrap_config.yaml, which may hold just "provider: {type: local}".
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")

import sys
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

import muntin

QUICKSTART = Path(__file__).resolve().parent / "quickstart"
WORKERS = 2


class Classifier:
    """Ray makes one in each worker. The model arrives as a pickle, so a worker needs no file."""

    def __init__(self, model: muntin.Model) -> None:
        self.session = muntin.Session(model, threads=1)

    def __call__(self, batch: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        # This model takes one picture, 1x1x28x28, at a time.
        pictures = (batch["image"][:, None, None].astype(np.float32) / 255 - 0.449) / 0.226
        results = [self.session.run({"picture": picture}) for picture in pictures]
        scores = np.concatenate([result["probabilities"] for result in results])
        return {"path": batch["path"], "class": scores.argmax(axis=1), "score": scores.max(axis=1)}


def main(folder: str) -> None:
    # One CPU more than the workers take, for reading the pictures.
    ray.init(address="local", num_cpus=WORKERS + 1, include_dashboard=False)
    pictures = ray.data.read_images(folder, size=(28, 28), mode="L", include_paths=True)
    results = pictures.map_batches(
        Classifier,
        fn_constructor_args=[muntin.Model(QUICKSTART / "model.onnx")],
        compute=ray.data.ActorPoolStrategy(size=WORKERS),
        num_cpus=1,
        batch_size=32,
    )
    labels = (QUICKSTART / "labels.txt").read_text(encoding="utf-8").splitlines()
    for row in results.iter_rows():
        print(f"{row['path']}\t{labels[row['class']]}\t{row['score']:.4f}")


if __name__ == "__main__":
    main(sys.argv[1])
