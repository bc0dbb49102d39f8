from __future__ import annotations

import collections
import itertools
import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

_NODES_LISTED = 20
_SHARE_THAT_MATTERS = 0.05
_SECONDS_THAT_MATTER = 20e-6


@dataclass(frozen=True)
class Profile:
    """Where the time of a run goes. The names in it may change between releases."""

    @dataclass(frozen=True)
    class Node:
        """A node of the optimised graph, with all the steps that it takes."""

        name: str
        #: With what was fused into it: "Conv+Add+Relu".
        operation: str
        #: That of its slowest step.
        kernel: str
        device: str
        #: The median of the runs.
        seconds: float
        #: Two for each multiply-add that its products carry out.
        flops: float
        #: The sizes of the tensors that its steps read and write.
        bytes: int
        #: The time that the device needs at least for those, over `seconds`.
        roofline_share: float

    #: In the order of the run.
    nodes: tuple[Node, ...]

    def __str__(self) -> str:
        """The total, a sum by operator, and the slowest nodes."""
        total = sum(node.seconds for node in self.nodes)
        sums: collections.defaultdict[str, float] = collections.defaultdict(float)
        for node in self.nodes:
            sums[re.split("[+,]", node.operation)[0]] += node.seconds
        lines = [f"{total * 1e3:9.3f} ms in all, in {len(self.nodes)} nodes"]
        for name in sorted(sums, key=lambda name: -sums[name]):
            lines.append(f"{sums[name] * 1e3:9.3f} {sums[name] / (total or 1):8.0%}  {name}")
        lines.append(
            f"{'ms':>9} {'GFLOP/s':>8} {'GB/s':>7} {'Roofline':>8}  Operation, kernel and node"
        )
        for node in sorted(self.nodes, key=lambda node: -node.seconds)[:_NODES_LISTED]:
            nanoseconds = max(node.seconds * 1e9, 1)
            lines.append(
                f"{node.seconds * 1e3:9.3f} {node.flops / nanoseconds:8.1f}"
                f" {node.bytes / nanoseconds:7.1f} {node.roofline_share:8.0%}"
                f"  {node.operation}  {node.kernel}  {node.name}"
            )
        slow = [node for node in self.nodes if node.kernel == "ReferenceKernel"]
        matters = sum(node.seconds for node in slow) >= _SHARE_THAT_MATTERS * total
        lines += [
            f'Slow: {node.operation} "{node.name}" has no fast kernel for this case, and takes'
            f" {node.seconds / total:.0%} of the time"
            for node in slow
            if matters and node.seconds >= _SECONDS_THAT_MATTER
        ]
        return "\n".join(lines)

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the nodes, end to end, as a trace that Perfetto opens."""
        starts = itertools.accumulate((node.seconds for node in self.nodes), initial=0.0)
        events = [
            {"name": node.operation, "ph": "X", "pid": 0, "tid": 0}
            | {"ts": start * 1e6, "dur": node.seconds * 1e6, "args": asdict(node)}
            for node, start in zip(self.nodes, starts, strict=False)
        ]
        Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")
