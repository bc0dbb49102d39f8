"""Runs side by side, stopping them, giving memory back, and the log."""

import gc
import os
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import TensorProto, helper

import muntin
import tiny_decoders
from engines import assert_within
from graphs import Graph, noise, single, weight

FOREVER = {"count": np.int64(2**62)}
THRICE = {"count": np.int64(3)}


def counting():
    graph = Graph()
    body = graph.body("body")
    body.input(np.int64(0))
    goes_on, total = body.input(np.bool_(True)), body.input(np.float32(0))
    outputs = body.Identity(goes_on), body.Add(total, np.float32(1))
    loop = body.as_attribute(
        *map(
            helper.make_tensor_value_info, outputs, (TensorProto.BOOL, TensorProto.FLOAT), ([], [])
        )
    )
    count = graph.input(np.int64(0), "count")
    return graph.build(
        graph.Loop(count, np.bool_(True), np.float32(0), body=loop, outputs=["total"])
    )


def two_layers():
    graph = Graph()
    x = graph.input(noise(1, 64), "x", ["rows", 64])
    return graph.build(
        graph.MatMul(graph.Tanh(graph.MatMul(x, noise(64, 1024))), noise(1024, 8), outputs=["y"])
    )


def code_of(call, *arguments, **options):
    with pytest.raises(muntin.Error) as raised:
        call(*arguments, **options)
    return raised.value.code


class SetOnQuestion:
    """An event that is set once it has been asked so often."""

    def __init__(self, count):
        self.left = count

    def is_set(self):
        self.left -= 1
        return self.left <= 0


@pytest.mark.parametrize("concurrent", [False, True])
def test_an_endless_loop_stops_and_the_session_still_works(concurrent):
    session = muntin.Session(counting(), concurrent=concurrent)
    assert code_of(session.run, FOREVER, timeout=0.01) == "cancelled"
    event = threading.Event()
    threading.Timer(0.01, event.set).start()
    assert code_of(session.run, FOREVER, cancel=event) == "cancelled"
    assert code_of(session.run, THRICE, cancel=event) == "cancelled"
    assert session.run(THRICE, timeout=float("inf"), cancel=threading.Event())["total"] == 3


@pytest.mark.parametrize("timeout", [-1, float("nan")])
def test_a_timeout_is_not_negative(timeout):
    assert code_of(muntin.Session(counting()).run, THRICE, timeout=timeout) == "invalid_argument"


def test_ctrl_c_stops_a_run():
    # A process that a script starts in the background ignores that signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    session = muntin.Session(counting())
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        session.run(FOREVER, timeout=60)
    assert session.run(THRICE)["total"] == 3


def test_one_long_kernel_stops_midway():
    """Each model is one long step, so only a check within it can stop the run."""
    tokens = np.broadcast_to(noise(1, 1, 1, 64), (1, 1, 500_000, 64))
    series = np.zeros((10_000, 1, 1), np.float32)
    matrices = weight(noise(2, 2048, 1)), weight(noise(2, 2048, 2048))
    for model, feeds in (
        single("Attention", [tokens] * 3, opset=23),
        single("RNN", [series, *matrices], hidden_size=2048, direction="bidirectional"),
    ):
        assert (
            code_of(muntin.Session(model, threads=2).run, feeds, cancel=SetOnQuestion(4))
            == "cancelled"
        )


@pytest.mark.parametrize("concurrent", [False, True])
def test_only_a_concurrent_session_serves_beside_a_long_run(concurrent):
    started, ended = threading.Event(), threading.Event()
    session = muntin.Session(counting(), threads=1, concurrent=concurrent)

    class Watch:
        questions = 0

        def is_set(self):
            self.questions += 1
            if self.questions > 1:
                started.set()
            return ended.is_set()

    with ThreadPoolExecutor() as pool:
        long_run = pool.submit(code_of, session.run, FOREVER, cancel=Watch())
        try:
            assert started.wait(60)
            if concurrent:
                assert session.run(THRICE, timeout=60)["total"] == 3
            else:
                assert code_of(session.run, THRICE, timeout=0.05) == "cancelled"
        finally:
            ended.set()
        assert long_run.result() == "cancelled"


def test_callers_side_by_side_get_their_own_results():
    session = muntin.Session(two_layers(), threads=3, concurrent=True)
    cases = [{"x": noise(rows, 64)} for rows in range(1, 400, 7)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(session.run, cases))
    alone = muntin.Session(two_layers(), threads=1)
    for feeds, result in zip(cases, results, strict=True):
        assert_within(result["y"], alone.run(feeds)["y"])


def test_a_cancelled_prompt_leaves_the_tokens_as_they_were():
    decoder, other = (muntin.Decoder(tiny_decoders.GenAi.build()) for _ in range(2))
    decoder.feed([1, 2])
    other.feed([1, 2])
    assert code_of(decoder.feed, np.arange(600) % 50, timeout=0) == "cancelled"
    assert decoder.tokens == [1, 2]
    assert_within(decoder.feed([3]), other.feed([3]))


def test_a_session_gives_its_memory_back():
    session, feeds = muntin.Session(two_layers()), {"x": noise(100, 64)}
    before = session.run(feeds)["y"]
    assert session.plan().arena_bytes > 0
    session.release_memory()
    assert session.plan().arena_bytes == 0
    assert_within(session.run(feeds)["y"], before)


def test_an_idle_session_does_not_starve_another():
    model, feeds = muntin.Model(two_layers(), memory_limit=12e6), {"x": noise(2000, 64)}
    sessions = [muntin.Session(model) for _ in range(3)]
    for session in sessions * 2:
        assert session.run(feeds)["y"].shape == (2000, 8)
        assert session.plan().arena_bytes > 8e6


def test_the_log_tells_of_new_plans_and_slow_nodes():
    graph = Graph()
    x = graph.input(noise(1, 1, 1, 1, dtype=np.float64), "x", [1, 1, "side", "side"])
    model = graph.build(graph.Conv(x, noise(1, 1, 1, 1, dtype=np.float64), name="wide"))
    heard = []
    session = muntin.Session(model, log=lambda *message: heard.append(message))
    for side in (2, 2, 64, 2):
        session.run({"x": noise(1, 1, side, side, dtype=np.float64)})
    assert [kind for kind, _ in heard] == ["new_plan", "new_plan", "slow_node"]
    assert "1x1x64x64" in heard[1][1]
    assert '"wide"' in heard[2][1]


def test_a_log_that_calls_its_session_gets_an_error_and_is_collected():
    class Service:
        def __init__(self):
            self.session = muntin.Session(two_layers(), log=self.hear)

        def hear(self, kind, text):
            self.session.plan()

    service = Service()
    with pytest.raises(muntin.Error, match="within one of its own calls"):
        service.session.run({"x": noise(1, 64)})
    watched = weakref.ref(service)
    del service
    gc.collect()
    assert watched() is None


def test_a_run_that_lacks_memory_beside_others_runs_alone():
    graph = Graph()
    x = y = graph.input(noise(900, 900), "x")
    for _ in range(3):
        y = graph.Softmax(graph.MatMul(y, x))
    model = muntin.Model(graph.build(graph.ReduceSum(y, outputs=["y"])), memory_limit=14_000_000)
    session = muntin.Session(model, threads=1, concurrent=True)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(session.run, [graph.feeds] * 8):
            assert result["y"].item() == pytest.approx(900, 1e-4)


def test_long_runs_are_at_most_twice_the_cores():
    planners = set()
    cores = muntin.Session(counting()).threads
    session = muntin.Session(
        counting(), concurrent=True, log=lambda *_: planners.add(threading.get_ident())
    )
    planners.clear()
    event = threading.Event()
    with ThreadPoolExecutor(4 * cores) as pool:
        runs = [pool.submit(code_of, session.run, FOREVER, cancel=event) for _ in range(4 * cores)]
        event.wait(0.5)
        started = len(planners)
        event.set()
    assert [run.result() for run in runs] == ["cancelled"] * len(runs)
    assert started <= 2 * cores


def test_slow_references_stop_midway():
    boxes = noise(1, 200_000, 4), noise(1, 1, 200_000), np.array([200_000]), np.float32([0.99])
    for model, feeds in (
        single("NonMaxSuppression", boxes),
        single("MatMul", [np.ones((2000, 2000), np.int64)] * 2),
        single("Det", [noise(3000, 3000)]),
    ):
        assert code_of(muntin.Session(model).run, feeds, cancel=SetOnQuestion(4)) == "cancelled"


def test_a_decoder_stops_waiting_for_its_turn():
    is_planning, may_go_on = threading.Event(), threading.Event()
    decoder = muntin.Decoder(
        tiny_decoders.GenAi.build(), log=lambda *_: (is_planning.set(), may_go_on.wait())
    )
    with ThreadPoolExecutor() as pool:
        pool.submit(decoder.feed, [1, 2])
        try:
            assert is_planning.wait(60)
            assert code_of(decoder.feed, [3], timeout=0.02) == "cancelled"
            assert code_of(decoder.feed, [3], cancel=SetOnQuestion(2)) == "cancelled"
        finally:
            may_go_on.set()
    assert decoder.tokens == [1, 2]


def test_python_may_exit_while_a_daemon_thread_is_in_the_log():
    program = """if True:
        import sys, threading, time, numpy, muntin
        session = muntin.Session(sys.stdin.buffer.read(), log=lambda *_: time.sleep(0.01))
        def serve():
            for rows in range(1, 10_000):
                session.run({"x": numpy.zeros((rows, 64), "f")})
        threading.Thread(target=serve, daemon=True).start()
        class SlowToEnd:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        last = SlowToEnd()
        time.sleep(0.1)
    """
    child = subprocess.run([sys.executable, "-c", program], input=two_layers(), check=False)
    assert child.returncode == 0
