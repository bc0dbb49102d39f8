"""Times text generation and transcription beside llama.cpp, ONNX Runtime and CTranslate2.

A ratio is a peer's time over Muntin's, so above 1 Muntin is faster.
"""

import argparse
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from common import MIN_ROUNDS, TOO_FEW_ROUNDS, format_ratio, format_table, positive
from decoders.contest import Contest, Turn, generating, transcribing
from decoders.export import DEFAULT_FOLDER, exported
from decoders.generators import GENERATORS, ORACLE, OUR_SESSION, OURS
from decoders.transcribers import DECODES, spoken
from machine import describe_machine

#: The relative L2 error of the logits, from ONNX Runtime's. Each runtime rounds the activations of
#: a model in 4 bits in its own way, and llama.cpp the weights too.
MOST_ERROR = 0.25
MODELS = ["smollm", "llama_1b", "smollm_f32", "whisper"]


def bandwidth(threads: int) -> float:
    """The bytes a second that so many threads read from memory, at best."""
    arrays = [np.ones(2**27 // threads, np.float32) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:

        def rate() -> float:
            start = time.perf_counter()
            list(pool.map(lambda array: np.dot(*array.reshape(2, -1)), arrays))
            return 2**29 / (time.perf_counter() - start)

        return max(rate() for _ in range(20))


def seconds_of(turns: Sequence[Turn], part: int) -> list[float]:
    return [turn.seconds[part] for turn in turns]


def generation_rows(turns: dict[str, list[Turn]], context: int) -> list[list[str]]:
    expected = turns[ORACLE][-1].result
    peers = [title for title in turns if not title.startswith(OURS)]
    rows = []
    for title, own in turns.items():
        error = np.linalg.norm(own[-1].result - expected) / np.linalg.norm(expected)
        if not error <= MOST_ERROR:
            raise SystemExit(f"The logits of {title} are {error:.2g} from those of {ORACLE}")
        row = [title, str(context)]
        for part, tokens in enumerate((context, 1)):
            times = {peer: seconds_of(turns[peer], part) for peer in peers}
            fastest = min(peers, key=lambda peer: statistics.median(times[peer]))
            rival = times[ORACLE if title == OUR_SESSION else fastest]
            row.append(f"{tokens / statistics.median(seconds_of(own, part)):.1f}")
            row.append("" if title in peers else format_ratio(rival, seconds_of(own, part)))
        rows.append([*row, f"{own[-1].peak_bytes / 2**20:.0f}", f"{error:.1e}"])
    return rows


def report_generation(folder: Path, threads: int, arguments: argparse.Namespace) -> None:
    titles = list(GENERATORS) if (folder / "model.gguf").exists() else [OURS, OUR_SESSION, ORACLE]
    with Contest(generating, titles, folder, threads) as contest:
        turns = {context: contest.play(context, arguments.rounds) for context in arguments.contexts}
    header = [
        "Runtime",
        "Context",
        "Prompt, tokens/s",
        "Ratio",
        "New tokens/s",
        "Ratio",
        "Peak MiB",
        "Error",
    ]
    print(
        format_table(
            header,
            [row for context, each in turns.items() for row in generation_rows(each, context)],
        )
    )
    size = sum(file.stat().st_size for file in folder.glob("model.onnx*"))
    seconds = statistics.median(seconds_of(turns[min(turns)][OURS], 1))
    most = bandwidth(threads)
    print(
        f"\nThe file has {size / 2**20:.0f} MiB. After {min(turns)} tokens, Muntin reads it at "
        f"{size / seconds / 1e9:.1f} GB/s, which is {size / seconds / most:.0%} of the "
        f"memory's {most / 1e9:.1f} GB/s."
    )


def report_transcription(folder: Path, threads: int, arguments: argparse.Namespace) -> None:
    sound = spoken()
    with Contest(transcribing, DECODES, folder, threads) as contest:
        contest.play(sound, 1)
        turns = contest.play(sound, arguments.rounds)
    rows = [
        [
            title,
            f"{statistics.median(seconds_of(own, 0)) * 1e3:.0f}",
            "" if title == OURS else format_ratio(seconds_of(own, 0), seconds_of(turns[OURS], 0)),
            "yes" if own[-1].result == turns[ORACLE][-1].result else "no",
        ]
        for title, own in turns.items()
    ]
    print(format_table(["Runtime", "Sound to text, ms", "Ratio", f"The text is {ORACLE}'s"], rows))
    if turns[OURS][-1].result != turns[ORACLE][-1].result:
        raise SystemExit(f"Muntin heard {turns[OURS][-1].result!r}")


def main() -> None:
    parser = argparse.ArgumentParser("bench/run --decoders", description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", choices=MODELS, default=MODELS, help="default: all")
    add("--threads", nargs="+", type=positive, default=[1, 2], metavar="N", help="default: 1 2")
    add(
        "--contexts",
        nargs="+",
        type=positive,
        default=[64, 1024],
        metavar="N",
        help="default: 64 1024",
    )
    add("--rounds", type=positive, default=MIN_ROUNDS, metavar="N", help="default: %(default)s")
    add("--exported-models", type=Path, default=DEFAULT_FOLDER, metavar="FOLDER")
    arguments = parser.parse_args()

    folders = {name: exported(name, arguments.exported_models) for name in arguments.models}
    for name, folder in folders.items():
        for threads in arguments.threads:
            print(f"\n## {name}, threads: {threads}\n")
            (report_transcription if name == "whisper" else report_generation)(
                folder, threads, arguments
            )
    print(f"\n{describe_machine()}.")
    if arguments.rounds < MIN_ROUNDS:
        print(TOO_FEW_ROUNDS)


if __name__ == "__main__":
    main()
