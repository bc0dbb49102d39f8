"""Trains the quick start's model on Fashion-MNIST, and writes it with its labels and a picture."""

import argparse
import gzip
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

LABELS = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)
SIDE = 28
EPOCHS = 3
BATCH = 64

# What `muntin run` applies to a grey picture by default, so that the model needs no flags.
MEAN = 0.449
STD = 0.226


def read_idx(path: Path, header_bytes: int) -> Tensor:
    data = gzip.decompress(path.read_bytes())
    return torch.tensor(np.frombuffer(data, np.uint8, offset=header_bytes))


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    """A split's pictures, N x 1 x 28 x 28 in 0..255, and their classes."""
    pictures = read_idx(folder / f"{split}-images-idx3-ubyte.gz", header_bytes=16)
    classes = read_idx(folder / f"{split}-labels-idx1-ubyte.gz", header_bytes=8)
    return pictures.reshape(-1, 1, SIDE, SIDE), classes.long()


def normalise(pictures: Tensor) -> Tensor:
    return (pictures / 255 - MEAN) / STD


def convolution(input_channels: int, output_channels: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(input_channels, output_channels, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(output_channels),
        nn.ReLU(),
    )


def make_network() -> nn.Module:
    return nn.Sequential(
        convolution(1, 16, stride=2),
        convolution(16, 32),
        nn.MaxPool2d(2),
        convolution(32, 32),
        nn.Flatten(),
        nn.Linear(32 * 7 * 7, len(LABELS)),
    )


def train(network: nn.Module, pictures: Tensor, classes: Tensor) -> None:
    batches = len(pictures) // BATCH
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=EPOCHS * batches)
    for _ in range(EPOCHS):
        for batch in torch.split(torch.randperm(len(pictures)), BATCH)[:batches]:
            logits = network(normalise(pictures[batch]))
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(logits, classes[batch]))
            optimiser.step()
            schedule.step()


def accuracy(network: nn.Module, pictures: Tensor, classes: Tensor) -> float:
    with torch.no_grad():
        logits = torch.cat([network(normalise(batch)) for batch in torch.split(pictures, BATCH)])
    return float((logits.argmax(1) == classes).double().mean())


def export(network: nn.Module, path: Path) -> None:
    program = torch.onnx.export(
        nn.Sequential(network, nn.Softmax(1)).eval(),
        (torch.zeros(1, 1, SIDE, SIDE),),
        input_names=["picture"],
        output_names=["probabilities"],
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    # The exporter notes a stack trace, with local paths, on each node.
    for node in program.model.graph:
        node.metadata_props.clear()
    program.save(path, external_data=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = make_network()
    train(network, *read_split(arguments.data, "train"))
    network.eval()

    pictures, classes = read_split(arguments.data, "t10k")
    print(f"Accuracy on {len(pictures)} test pictures: {accuracy(network, pictures, classes):.2%}")
    print(f"picture.png is labelled {LABELS[classes[0]]}")

    export(network, arguments.out / "model.onnx")
    (arguments.out / "labels.txt").write_text("\n".join(LABELS) + "\n")
    picture = Image.fromarray(pictures[0, 0].numpy())
    enlarged = picture.resize((4 * SIDE, 4 * SIDE), Image.Resampling.NEAREST)
    enlarged.save(arguments.out / "picture.png", optimize=True)


if __name__ == "__main__":
    main()
