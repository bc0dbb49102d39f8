"""Exports image classifiers and transformers to ONNX, for the benchmarks and the whole-model tests.

The ResNets and the transformers get trained weights, from Hugging Face. The others get seeded
random weights: they take the same time to run, and need no download.
"""

import argparse
import contextlib
import functools
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# The libraries read these when they are imported.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")

import timm
import torch
import torchvision
from timm.data.imagenet_info import ImageNetInfo
from torch import nn

from export_control_flow import CONTROL_FLOW
from export_transformers import TRANSFORMERS
from onnxruntime_tools import convert_to_f16, optimise_bert, quantize

OPSET = 18
CLASSES = 1000
LABELS = "imagenet.txt"


@dataclass(frozen=True)
class Network:
    create: Callable[[], nn.Module]
    trained: bool
    side: int = 224
    has_dynamic_batch: bool = False


def trained(name: str, has_dynamic_batch: bool = False) -> Network:
    create = functools.partial(timm.create_model, name, pretrained=True)
    return Network(create, trained=True, has_dynamic_batch=has_dynamic_batch)


def untrained(name: str, side: int = 224, **options: bool) -> Network:
    create = functools.partial(torchvision.models.get_model, name, **options)
    return Network(create, trained=False, side=side)


NETWORKS = {
    "resnet18": trained("resnet18.a1_in1k"),
    "resnet50": trained("resnet50.a1_in1k"),
    "resnet50_dynamic": trained("resnet50.a1_in1k", has_dynamic_batch=True),
    "mobilenet_v2": untrained("mobilenet_v2"),
    "mobilenet_v3": untrained("mobilenet_v3_large"),
    "efficientnet_b0": untrained("efficientnet_b0"),
    "squeezenet": untrained("squeezenet1_1"),
    "shufflenet": untrained("shufflenet_v2_x1_0"),
    "inception": untrained("inception_v3", side=299, aux_logits=False, init_weights=False),
    "googlenet": untrained("googlenet", aux_logits=False, init_weights=False),
}


def pictures(side: int) -> torch.Tensor:
    """A batch of noise, from broad patches of colour down to single pixels."""
    return torch.cat(
        [
            nn.functional.interpolate(torch.randn(2, 3, cells, cells), side, mode="bilinear")
            for cells in (2, 8, 32, side)
        ]
    )


#: Each is made from another model's file.
CONVERTED = {
    "resnet50_qdq": ("resnet50", quantize),
    "resnet18_f16": ("resnet18", convert_to_f16),
    "minilm_f16": ("minilm", convert_to_f16),
    "minilm_optimised": ("minilm", optimise_bert),
}

NAMES = (*NETWORKS, *CONVERTED, *TRANSFORMERS, *CONTROL_FLOW)


def calibrate(network: nn.Module, side: int) -> None:
    """Gives a network random weights through which its input reaches its output.

    With PyTorch's default weights the signal dies out, and a runtime that got the first layers
    wrong would still give the right answer.
    """
    network.eval()
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
            if layer.bias is not None:
                nn.init.normal_(layer.bias, std=0.1)
        elif isinstance(layer, nn.BatchNorm2d):
            nn.init.uniform_(layer.weight, 0.5, 1.0)
            # Centred on the activations' kink, a deep random network is chaotic, and amplifies
            # rounding errors as no trained one does.
            nn.init.uniform_(layer.bias, 0.0, 1.0)
            layer.momentum = 1.0  # Take the statistics of the one batch below.
            layer.train()
    network(pictures(side))
    network.eval()


def check_sensitivity(name: str, network: nn.Module, side: int) -> None:
    first, second = network(pictures(side)[2:4])
    difference = float((first - second).norm() / first.norm())
    if not difference > 1e-2:
        raise RuntimeError(f"{name} ignores its input: two outputs differ by only {difference:.1e}")


def export_classifier(name: str, path: Path) -> None:
    entry = NETWORKS[name]
    network = entry.create().eval()
    if not entry.trained:
        calibrate(network, entry.side)
    check_sensitivity(name, network, entry.side)

    # PyTorch takes an example's size of 1 for a constant.
    batch, axes = (2, ({0: "batch"},)) if entry.has_dynamic_batch else (1, None)
    with contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(
            network,
            (torch.randn(batch, 3, entry.side, entry.side),),
            path,
            input_names=["input"],
            output_names=["logits"],
            dynamic_shapes=axes,
            opset_version=OPSET,
            external_data=False,
        )


def export(name: str, path: Path) -> None:
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    # An interrupted export must not leave a file that the next one takes for finished.
    partial = path.with_suffix(".partial")
    (TRANSFORMERS | CONTROL_FLOW).get(name, functools.partial(export_classifier, name))(partial)
    partial.replace(path)


def write_labels(path: Path) -> None:
    info = ImageNetInfo("imagenet-1k")
    names = (info.index_to_description(index) for index in range(CLASSES))
    path.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)}; by default, all")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(__file__).resolve().parents[1] / "build" / "models",
        help="the folder to fill; files already there are kept (default: build/models)",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"no such network: {', '.join(unknown)}")

    torch.set_num_threads(1)  # The calibration's sums, and so the files, depend on the count.
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_labels(arguments.out / LABELS)
    for name in arguments.names or NAMES:
        source, convert = CONVERTED.get(name, (name, quantize))
        float_path, path = (arguments.out / f"{each}.onnx" for each in (source, name))
        if not float_path.exists():
            print(f"Exporting {float_path}", flush=True)
            export(source, float_path)
        if not path.exists():
            convert(float_path, path)


if __name__ == "__main__":
    main()
