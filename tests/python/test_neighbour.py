"""A session lives well with the process around it. bench/neighbour.py has what concerns time."""

import numpy as np
import pytest

import muntin
from command import write
from gpu import run_script
from graphs import Graph, noise, single, weight


@pytest.fixture
def model_file(tmp_path):
    """Large enough to be divided among threads."""
    model, _ = single("MatMul", [noise(200, 300), weight(noise(300, 200))])
    (tmp_path / "model.onnx").write_bytes(model)
    return tmp_path / "model.onnx"


FORKING = """
import os, signal, sys, numpy, muntin
session = muntin.Session(sys.argv[1], threads=2)
feeds = {"input0": numpy.random.default_rng(0).random((200, 300), "f4")}
expected = session.run(feeds)["output0"]

def is_right():
    return (session.run(feeds)["output0"] == expected).all()

if os.fork() == 0:
    signal.alarm(60)  # A child that waits for its parent's workers must not outlive the test.
    runs = int(sys.argv[2])
    was_right = all(is_right() for _ in range(runs))
    print(len(os.listdir("/proc/self/task")), flush=True)
    del session
    os._exit(0 if was_right else 1)
assert os.wait()[1] == 0
assert is_right()
"""


@pytest.mark.parametrize(("runs", "threads"), [(0, 1), (3, 2)])
def test_the_child_of_a_fork_runs_a_session_on_its_own_workers_and_destroys_it(
    model_file, runs, threads
):
    assert int(run_script(FORKING, model_file, runs)) == threads


PACKING = """
import os, signal, sys, threading, numpy, muntin
model = muntin.Model(sys.argv[1])
idle = muntin.Session(model, threads=1)
feeds = {"input0": numpy.ones((1, 1024), "f4")}
packer = threading.Thread(target=muntin.Session(model, threads=1).run, args=[feeds])
packer.start()
children = []
while not children or (packer.is_alive() and len(children) < 8):
    children.append(os.fork())
    if children[-1] == 0:
        signal.alarm(60)
        os._exit(0 if (*idle.run(feeds).values(),)[0][0, 0] == 1024 else 1)
print(sum(os.waitpid(child, 0)[1] for child in children))
"""


def test_a_fork_may_come_while_another_session_packs_weights(tmp_path):
    graph = Graph()
    x = graph.input(noise(1, 1024), shape=["rows", 1024])
    model = graph.build(graph.MatMul(x, np.ones((1024, 8192), np.float32)))
    assert int(run_script(PACKING, write(tmp_path / "model.onnx", model))) == 0


def test_a_freed_result_gives_its_memory_to_a_later_one_and_a_kept_one_does_not():
    model, feeds = single("Neg", [noise(300, 1000)])
    session = muntin.Session(model)
    kept = session.run(feeds)["output0"]
    addresses = {session.run({"input0": kept})["output0"].ctypes.data for _ in range(5)}
    assert len(addresses) == 1
    assert (kept == -feeds["input0"]).all()


CONFINED = """
import os, sys, muntin
os.environ.pop("MUNTIN_THREADS", None)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
before = os.listdir("/proc/self/task")
session = muntin.Session(sys.argv[1])
assert os.listdir("/proc/self/task") == before
print(session.threads)
"""


def test_an_affinity_mask_of_one_cpu_gives_one_thread_by_default(model_file):
    assert int(run_script(CONFINED, model_file)) == 1
