"""Networks that PyTorch exports with loops, branches and sequences. Their weights are random."""

from collections.abc import Callable
from pathlib import Path

import torch
import torchvision


def export(network: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        # A picture's channels are fixed, and every other size is open.
        dynamic_axes={name: [0] if x.dim() == 1 else [2, 3] for name, x in inputs.items()},
        opset_version=17,
        dynamo=False,
    )


def export_mask_rcnn(path: Path) -> None:
    detection = torchvision.models.detection
    backbone = detection.backbone_utils.resnet_fpn_backbone(backbone_name="resnet18", weights=None)
    # Untrained, the backbone's values would grow from layer to layer until all scores tie. Its
    # normalisations are frozen, so their weights are buffers.
    for name, value in backbone.named_buffers():
        if name.endswith("bn2.weight"):
            value.fill_(0.2)
    sizes = {"min_size": 224, "max_size": 320, "rpn_post_nms_top_n_test": 100}
    network = detection.MaskRCNN(backbone, 4, box_detections_per_img=10, **sizes)
    export(network, {"image": torch.rand(1, 3, 200, 260)}, path)


def export_embedding_bag(path: Path) -> None:
    inputs = {"ids": torch.randint(1000, (20,)), "offsets": torch.tensor([0, 3, 11])}
    export(torch.nn.EmbeddingBag(1000, 64, mode="mean"), inputs, path)


#: What writes each model's file.
CONTROL_FLOW: dict[str, Callable[[Path], None]] = {
    "mask_rcnn": export_mask_rcnn,
    "embedding_bag": export_embedding_bag,
}
