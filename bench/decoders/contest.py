"""Runs each runtime in a process of its own, in alternating rounds."""

import contextlib
import multiprocessing
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from decoders.generators import GENERATORS
from decoders.transcribers import Sound, transcriber

NEW_TOKENS = 32
#: Long enough for a peer's threads to stop spinning.
PAUSE_SECONDS = 0.3


@dataclass(frozen=True)
class Turn:
    #: For the prompt and for each new token, or for a whole transcription.
    seconds: tuple[float, ...]
    #: The last logits, or the text.
    result: Any
    peak_bytes: int


Play = Callable[[Any], tuple[tuple[float, ...], Any]]


def generating(title: str, folder: Path, threads: int) -> Play:
    generator = GENERATORS[title](folder, threads)

    def play(context: int) -> tuple[tuple[float, ...], Any]:
        tokens = np.random.default_rng(0).integers(100, 20000, context + NEW_TOKENS).tolist()
        generator.restart()
        start = time.perf_counter()
        generator.feed(tokens[:context])
        middle = time.perf_counter()
        for token in tokens[context:]:
            logits = generator.feed([token])
        return (middle - start, (time.perf_counter() - middle) / NEW_TOKENS), logits

    play(8)
    return play


def transcribing(title: str, folder: Path, threads: int) -> Play:
    transcribe = transcriber(title, folder, threads)

    def play(sound: Sound) -> tuple[tuple[float, ...], Any]:
        start = time.perf_counter()
        text = transcribe(sound)
        return (time.perf_counter() - start,), text

    return play


#: In a runtime's process: what it has loaded.
_loaded: list[Play] = []


def _load(prepare: Callable[[str, Path, int], Play], *arguments: Any) -> None:
    _loaded.append(prepare(*arguments))


def peak_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def _take_turn(task: Any) -> Turn:
    seconds, result = _loaded[0](task)
    return Turn(seconds, result, peak_bytes())


class Contest(contextlib.ExitStack):
    def __init__(
        self,
        prepare: Callable[[str, Path, int], Play],
        titles: Iterable[str],
        folder: Path,
        threads: int,
    ) -> None:
        super().__init__()
        spawn = multiprocessing.get_context("spawn")
        self._players = {
            title: self.enter_context(ProcessPoolExecutor(1, spawn)) for title in titles
        }
        for title, player in self._players.items():
            player.submit(_load, prepare, title, folder, threads).result()

    def play(self, task: Any, rounds: int) -> dict[str, list[Turn]]:
        titles = list(self._players)
        turns: dict[str, list[Turn]] = {title: [] for title in titles}
        for number in range(rounds):
            first = number % len(titles)  # No runtime always goes first.
            for title in titles[first:] + titles[:first]:
                time.sleep(PAUSE_SECONDS)
                turns[title].append(self._players[title].submit(_take_turn, task).result())
        return turns
