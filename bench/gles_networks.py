"""Checks whole networks on the GPU against the CPU, and times them from host to host.

It exits with 1 if one fails, or computes wrongly.
"""

import argparse
import dataclasses
import functools
import importlib
import sys
from types import ModuleType

from accuracy import RelativeL2
from common import MIN_ROUNDS, Schedule, format_milliseconds, format_ratio, positive
from files import Folders, add_folder_options
from loaders import Job, Loaded, load_muntin
from measure import play
from models import F32, MODELS, Model, classifier
from results import Series
from runtimes import MUNTIN, Entrant, Runtime

ON_GPU = dataclasses.replace(MUNTIN, load=functools.partial(load_muntin, device="gles"))
#: What a software renderer gets through in seconds.
SMALL = {
    "resnet50": classifier("ResNet-50, 32×32", "resnet50_32.onnx", side=32),
    "minilm_16": MODELS["minilm_16"],
    "tiny_resnet8": MODELS["tiny_resnet8"],
}


def load_resnet50(torch: ModuleType, job: Job, allows_tf32: bool) -> Loaded:
    """torchvision's, eager on CUDA, with the weights of the file that stand_ins.py writes."""
    onnx = importlib.import_module("onnx")
    torch.backends.cudnn.allow_tf32 = allows_tf32
    torch.backends.cudnn.benchmark = True
    network = importlib.import_module("torchvision").models.resnet50().eval().cuda()
    weights = onnx.load(job.path).graph.initializer
    state = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in weights}
    network.load_state_dict(network.state_dict() | state)

    def run() -> list[object]:
        with torch.inference_mode():
            return [network(torch.from_numpy(job.feeds["input"]).cuda()).cpu().numpy()]

    return Loaded(run)


PYTORCH = [
    Runtime(title, "torch", functools.partial(load_resnet50, allows_tf32=allows_tf32))
    for title, allows_tf32 in [("PyTorch, eager", False), ("PyTorch, eager with TF32", True)]
]


def describe(series: Series, ours: Series, model: Model) -> str:
    if series.failure:
        return f"{series.title} fails: {series.failure}"
    line = f"{series.title} {format_milliseconds(series.milliseconds)} ms"
    if series is not ours and not ours.failure:
        line += f", {format_ratio(series.milliseconds, ours.milliseconds)}"
    return f"{line}, error {model.check.format(series.error)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", choices=F32, metavar="NAME", help="default: those whose file exists")
    add("--small", action="store_true", help="only small networks, for a software renderer")
    add("--pytorch", action="store_true", help="time ResNet-50 in PyTorch too")
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    add_folder_options(parser)
    arguments = parser.parse_args()
    folders = Folders(arguments.exported_models, arguments.shared_models)
    models = SMALL if arguments.small else F32
    at_hand = [
        n for n, each in models.items() if folders.cover(each) and not folders.missing([each])
    ]

    has_failed = False
    for name in arguments.models or at_hand:
        # TF32 keeps 10 bits of each factor.
        model = dataclasses.replace(models[name], peer_check=RelativeL2(1e-2))
        path = folders.locate(model)
        peers = PYTORCH if arguments.pytorch and name == "resnet50" else []
        entrants = [Entrant(runtime) for runtime in (ON_GPU, *peers)]
        job = Job(path, model.feeds(path.parent), threads=1)
        everyone = play(entrants, Entrant(MUNTIN), job, model, Schedule(arguments.rounds, 0.1))
        print(
            f"{model.title}: {'; '.join(describe(each, everyone[0], model) for each in everyone)}"
        )
        has_failed |= bool(everyone[0].failure)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
