"""A session lives well with the process around it. bench/neighbour.py has what concerns time."""

import pytest

from gpu import run_script
from graphs import noise, single, weight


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
