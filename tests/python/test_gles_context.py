"""Adapters, contexts, the cache folder, threads and processes."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import muntin
from gpu import WITHOUT_DRIVER, needs_gpu, on_gpu, run_script
from graphs import noise, single, weight


def whole_numbers(*shape, seed=0):
    """Their products are exact in any order of summation."""
    return np.floor(noise(*shape, seed=seed, low=-8, high=8))


A, B = whole_numbers(9, 24), whole_numbers(24, 12)
MODEL, FEEDS = single("MatMul", [A, weight(B)])


def assert_works(session, a=A):
    assert_array_equal(session.run({"input0": a})["output0"], a @ B)


@pytest.fixture
def model_file(tmp_path):
    (tmp_path / "model.onnx").write_bytes(MODEL)
    return tmp_path / "model.onnx"


@needs_gpu
def test_a_context_is_on_the_adapter_asked_for():
    adapters = muntin.gles.adapters()
    assert muntin.gles.Context().adapter == adapters[0]
    assert muntin.gles.Context(len(adapters) - 1).adapter == adapters[-1]
    assert "OpenGL ES 3." in adapters[0].version
    with pytest.raises(dataclasses.FrozenInstanceError):
        adapters[0].limits.storage_blocks = 0
    for missing in (-1, len(adapters)):
        with pytest.raises(muntin.Error, match=f"no OpenGL ES adapter {missing}"):
            muntin.gles.Context(missing)


@needs_gpu
def test_a_context_shows_its_target_and_limits():
    adapter = muntin.gles.Context(target="bifrost", minimum_limits=True).adapter
    assert adapter.target == "bifrost"
    assert adapter.limits == muntin.gles.Limits(
        (65535,) * 3, (128, 128, 64), 128, 16384, 4, 2**27, 256
    )


def test_a_wrong_option_is_named():
    with pytest.raises(muntin.Error, match="bifrost"):
        muntin.gles.Context(target="abacus")
    with pytest.raises(muntin.Error, match='need the device "gles"'):
        muntin.Session(MODEL, f16_storage=True)
    with pytest.raises(muntin.Error, match="reference"):
        on_gpu(MODEL, reference=True)
    with pytest.raises(TypeError, match="Context, not int"):
        on_gpu(MODEL, context=0)


@needs_gpu
def test_the_cpu_takes_no_context():
    with pytest.raises(muntin.Error, match='need the device "gles"'):
        muntin.Session(MODEL, context=muntin.gles.Context())


@needs_gpu
def test_sessions_of_one_model_keep_their_own_contexts_alive():
    model = muntin.Model(MODEL)
    sessions = [on_gpu(model, context=muntin.gles.Context()) for _ in range(2)]
    while sessions:
        assert_works(sessions.pop())


def test_with_no_driver_the_gpu_is_refused_and_the_cpu_works(model_file):
    script = """
import sys, numpy, muntin
assert muntin.gles.adapters() == []
for attempt in (muntin.gles.Context, lambda: muntin.Session(sys.argv[1], device="gles")) * 2:
    try:
        attempt()
    except muntin.Error as error:
        print(error)
muntin.Session(sys.argv[1]).run({"input0": numpy.ones((9, 24), "f4")})
"""
    printed = run_script(script, model_file, env=WITHOUT_DRIVER)
    assert printed.count("there is no OpenGL ES 3.1 adapter: ") == 4


def test_with_no_driver_the_suite_fails_if_it_requires_the_gpu():
    environment = WITHOUT_DRIVER | {"MUNTIN_TEST_ENGINES": "", "MUNTIN_REQUIRE_GLES": "1"}
    with pytest.raises(AssertionError, match=r"there is no OpenGL ES 3\.1 adapter"):
        run_script("import engines", env=environment)


def files_in(folder):
    """A file that is written again gets a new inode, since it replaces the old one."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def tune_into(folder):
    assert_works(on_gpu(MODEL, context=muntin.gles.Context(tune=True, cache_folder=folder)))
    return files_in(folder)


@needs_gpu
def test_a_second_context_finds_everything_in_the_cache_folder(tmp_path):
    folder = tmp_path / "new" / "folder"
    first = tune_into(folder)
    assert any(b"tiling of" in path.read_bytes() for path in first)
    assert tune_into(folder) == first


@needs_gpu
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1])],
    ids=["emptied", "cut short", "one bit"],
)
def test_damaged_cache_files_are_rebuilt(tmp_path, damage):
    damaged = {path: damage(path.read_bytes()) for path in tune_into(tmp_path)}
    for path, contents in damaged.items():
        path.write_bytes(contents)
    before = files_in(tmp_path)
    after = tune_into(tmp_path)
    assert all(after[path] != before[path] for path in damaged)


@needs_gpu
def test_a_cache_folder_that_cannot_be_made_is_named(model_file):
    with pytest.raises(muntin.Error, match=r"cache folder .*model\.onnx"):
        muntin.gles.Context(cache_folder=model_file)


def on_many_threads(action):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(action, (whole_numbers(*A.shape, seed=seed) for seed in range(120))))


@needs_gpu
def test_threads_may_share_a_session():
    session = on_gpu(MODEL)
    on_many_threads(lambda a: assert_works(session, a))


@needs_gpu
def test_threads_may_make_run_and_drop_sessions_on_shared_contexts():
    model = muntin.Model(MODEL)
    contexts = [None, muntin.gles.Context()]
    on_many_threads(lambda a: assert_works(on_gpu(model, context=contexts[int(a[0, 0]) % 2]), a))


@needs_gpu
def test_threads_may_make_contexts_at_once():
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda _: assert_works(on_gpu(MODEL, context=muntin.gles.Context())), range(4))
        )


FORKING = """
import os, signal, sys, threading, numpy, muntin
feeds = {"input0": numpy.ones((9, 24), "f4")}
busy, idle = (muntin.Session(sys.argv[1], device="gles", threads=1) for _ in range(2))
expected = idle.run(feeds)["output0"]
stop = threading.Event()

def keep_busy():
    while not stop.is_set():
        busy.run(feeds)

other = threading.Thread(target=keep_busy)
if sys.argv[2] == "busy":
    other.start()
for _ in range(5):
    stop.wait(0.02)
    if os.fork() == 0:
        signal.alarm(10)
        new_session = lambda: muntin.Session(sys.argv[1], device="gles")
        for attempt in (lambda: idle.run(feeds), new_session, muntin.gles.Context):
            try:
                attempt()
            except muntin.Error as error:
                print(error, flush=True)
        del idle
        os._exit(int((muntin.Session(sys.argv[1]).run(feeds)["output0"] != expected).any()))
    if status := os.wait()[1]:
        break
stop.set()
assert status == 0
assert (idle.run(feeds)["output0"] == expected).all()
"""


@needs_gpu
@pytest.mark.parametrize("parent", ["idle", "busy"])
def test_the_child_of_a_fork_is_refused_the_gpu_and_has_the_cpu(model_file, parent):
    assert run_script(FORKING, model_file, parent).count("before a fork") == 15


@needs_gpu
def test_the_interpreter_exits_cleanly_with_sessions_alive(model_file):
    script = """
import sys, muntin
contexts = [None, muntin.gles.Context()]
sessions = [muntin.Session(sys.argv[1], device="gles", context=context) for context in contexts]
sessions.append(sessions)
"""
    run_script(script, model_file)
