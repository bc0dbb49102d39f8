from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What a run does. The names in it are for people to read, and may change between releases."""

    @dataclass(frozen=True)
    class Step:
        """One call of a kernel."""

        node: str
        #: With what was fused into it: "Conv+Add+Relu".
        operation: str
        #: "Upload" or "Download" for a step that moves a tensor to the GPU or from it.
        kernel: str
        #: As the kernel sees it: images are channels-last, and axes may be merged.
        output_shape: tuple[int, ...]
        #: "cpu" or "gles".
        device: str

    steps: tuple[Step, ...]
    #: The memory for intermediate tensors and scratch, on all devices together.
    arena_bytes: int


def plan_from(steps: list[tuple[str, str, str, list[int], str]], arena_bytes: int) -> Plan:
    """From what the engine gives."""
    return Plan(
        tuple(
            Plan.Step(node, operation, kernel, tuple(sizes), device)
            for node, operation, kernel, sizes, device in steps
        ),
        arena_bytes,
    )
