"""Measures how the time to a first result grows with the size of a graph, as a Markdown table.

It times the model's loading, a session and one run, on graphs whose tensors are tiny. If that is
linear, the figures along a row stay about level. It needs the packages muntin and onnx.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

import muntin
from common import format_table, positive
from machine import describe_machine

INPUT = np.ones((1, 4, 2, 2), np.float32)
CONSTANTS: dict[str, NDArray[Any]] = {
    "filters": np.eye(4, dtype=np.float32).reshape(4, 4, 1, 1),
    "one": np.array(1, np.float32),
}


class Graph:
    """Its values are names. The input is "x", and the output is the last node's result."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def serialize(self) -> bytes:
        graph = helper.make_graph(
            self.nodes,
            "scaling",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, INPUT.shape)],
            [helper.make_tensor_value_info(self.nodes[-1].output[0], TensorProto.FLOAT, None)],
            [numpy_helper.from_array(array, name) for name, array in CONSTANTS.items()],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return bytes(model.SerializeToString())


#: Adds about so many nodes.
Form = Callable[[Graph, int], None]
#: Adds a few nodes after a value, and returns their result.
Link = Callable[[Graph, str], str]


def chain(link: Link, head: Link = lambda _, x: x) -> Form:
    def form(graph: Graph, nodes: int) -> None:
        x = head(graph, "x")
        while len(graph.nodes) < nodes:
            x = link(graph, x)

    return form


def fan(branch: Link) -> Form:
    """Every branch reads the input, and all their results are alive before any is added up."""

    def form(graph: Graph, nodes: int) -> None:
        total, *rest = [branch(graph, "x") for _ in range(max(nodes // 2, 1))]
        for result in rest:
            total = graph.add("Add", total, result)

    return form


def convolve(graph: Graph, x: str) -> str:
    return graph.add("Conv", x, "filters")


def reshape_by_data(graph: Graph, x: str) -> str:
    """The shape comes from the elements, which are all 1, so each of these starts a stage."""
    peak = graph.add("Cast", graph.add("ReduceMax", x, keepdims=0), to=TensorProto.INT64)
    return graph.add("Reshape", x, graph.add("Mul", graph.add("Shape", x), peak))


FORMS = {
    "Chain of activations": chain(lambda graph, x: graph.add("Tanh", x)),
    "Chain of convolutions": chain(lambda graph, x: graph.add("Relu", convolve(graph, x))),
    "Chain of transposes": chain(lambda graph, x: graph.add("Transpose", x, perm=[0, 2, 3, 1])),
    "Scales after one convolution": chain(lambda graph, x: graph.add("Mul", x, "one"), convolve),
    "Chain of stages": chain(reshape_by_data),
    "Values alive together": fan(lambda graph, x: graph.add("Tanh", x)),
    "Sibling convolutions": fan(convolve),
}


def microseconds_per_node(form: Form, nodes: int, rounds: int) -> float:
    graph = Graph()
    form(graph, nodes)
    file = graph.serialize()

    def seconds() -> float:
        start = time.perf_counter()
        session = muntin.Session(muntin.Model(file), threads=1)
        session.run({"x": INPUT})
        return time.perf_counter() - start

    return 1e6 * min(seconds() for _ in range(rounds)) / len(graph.nodes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    sizes = [1_000, 10_000, 100_000]
    add("--nodes", nargs="+", type=positive, default=sizes, metavar="N", help=f"default: {sizes}")
    add("--rounds", type=positive, default=3, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()

    def row(form: Form) -> list[str]:
        return [f"{microseconds_per_node(form, n, arguments.rounds):.1f}" for n in arguments.nodes]

    header = ["Microseconds per node", *(f"{nodes:,} nodes" for nodes in arguments.nodes)]
    print(format_table(header, [[title, *row(form)] for title, form in FORMS.items()]), end="\n\n")
    print(f"- {describe_machine()}.")
    print(f"- Each figure is the best of {arguments.rounds}, on one thread.")


if __name__ == "__main__":
    main()
