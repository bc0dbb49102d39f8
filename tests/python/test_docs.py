"""The snippets in the README and under docs/, on stand-ins for the files that they name."""

import os
import re
import shlex
import shutil
import subprocess
import textwrap

import numpy as np
import pytest
from PIL import Image

import muntin
from command import ROOT, call
from graphs import Graph, floats, ints, noise
from tiny_decoders import Traced

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

#: What the C++ fragments take as given.
CPP_CONTEXT = """
#include <atomic>
#include <cstdio>
#include <muntin/kernels.hpp>
#include <muntin/muntin.hpp>
using namespace muntin;
extern Model model;
extern Session session;
extern ThreadPool pool;
extern gles::Context context;
extern std::vector<float> pixels, means;
extern Tensor image, weights, scales, a, b, bias, dst, host_a, host_b;
extern TensorInfo dst_info;
"""


def snippets(page, language):
    text = page.read_text(encoding="utf-8")
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(snippet) for snippet in found]


def pages_with(language):
    pages = [page for page in PAGES if snippets(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def classifier(shape):
    graph = Graph()
    x = graph.Conv(graph.input(floats(), "input", shape), noise(4, 3, 1, 1), outputs=["stem"])
    means = graph.Flatten(graph.GlobalAveragePool(x))
    return graph.build(graph.MatMul(means, noise(4, 1000), outputs=["logits"]))


def two_inputs():
    graph = Graph()
    return graph.build(graph.Sub(graph.input(noise(3), "left"), graph.input(noise(3), "right")))


def stream():
    graph = Graph()
    graph.input(ints(), "sr", ())
    speech = graph.ReduceMean(graph.input(noise(1, 576), "input"))
    return graph.build(speech, graph.Add(graph.input(noise(2, 1, 128), "state"), speech))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, contents in {
        "net.onnx": classifier(["batch", 3, 224, 224]),
        "detector.onnx": classifier(["batch", 3, "height", "width"]),
        "model.onnx": Traced.build(),
        "stereo.onnx": two_inputs(),
        "silero_vad.onnx": stream(),
        "labels.txt": b"a class\n" * 1000,
    }.items():
        (tmp_path / name).write_bytes(contents)
    for name in "a.npy", "b.npy":
        np.save(name, noise(3))
    (tmp_path / "photos").mkdir()
    for name in "photo.jpg", "photos/one.jpg":
        Image.new("RGB", (32, 32), "teal").save(name)
    shutil.copytree(ROOT / "examples/quickstart", "examples/quickstart")


@pages_with("python")
def test_the_python_runs(page, files):
    feeds = {"input": noise(1, 3, 224, 224)}
    names = {"np": np, "muntin": muntin, "feeds": feeds, "frames": noise(2, 1, 576)}
    names |= {"session": muntin.Session("net.onnx"), "__name__": __name__}
    for snippet in snippets(page, "python"):
        exec(snippet, names)


def test_the_muntin_commands_succeed(files):
    lines = [line for page in PAGES for text in snippets(page, "sh") for line in text.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("muntin ")]
    assert len(commands) > 5
    for _, *arguments in commands:
        if "gles" not in arguments or muntin.gles.adapters():
            assert call(*arguments).stdout


def test_the_cpp_compiles():
    fragments = [snippet for page in PAGES for snippet in snippets(page, "cpp")]
    assert len(fragments) > 5
    source = CPP_CONTEXT + "".join(
        text if "int main" in text else f"void fragment_{number}() {{\n{text}}}\n"
        for number, text in enumerate(fragments)
    )
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include"]
    subprocess.run([*compiler, "-xc++", "-"], input=source, text=True, check=True)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[)#]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pages_with("c")
def test_the_c_compiles(page):
    compiler = ["cc", "-std=c99", "-pedantic-errors", "-fsyntax-only", f"-I{ROOT}/include"]
    for source in snippets(page, "c"):
        subprocess.run([*compiler, "-xc", "-"], input=source, text=True, check=True)
