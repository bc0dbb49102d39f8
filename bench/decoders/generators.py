"""Each runtime as a generator of text, behind one interface."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]
Run = Callable[[dict[str, Any]], Mapping[str, Any]]
MAX_LENGTH = 2048


class Generator(Protocol):
    def restart(self) -> None: ...
    def feed(self, tokens: Sequence[int]) -> Logits: ...


class MuntinDecoder:
    def __init__(self, folder: Path, threads: int, f16_cache: bool = False) -> None:
        import muntin

        self._decoder = muntin.Decoder(folder / "model.onnx", threads=threads, f16_cache=f16_cache)

    def restart(self) -> None:
        self._decoder.rewind(0)

    def feed(self, tokens: Sequence[int]) -> Logits:
        return self._decoder.feed(tokens)


class FedBack:
    """A session whose caller gives each present back as the past."""

    def __init__(self, run: Run, shapes: Mapping[str, Sequence[Any]], head_size: int = 64) -> None:
        self._run = run
        self._names = shapes.keys()
        self._empty = {
            name: np.zeros((1, shape[1], 0, head_size), np.float32)
            for name, shape in shapes.items()
            if name.startswith("past")
        }
        self.restart()

    def restart(self, encoder_output: NDArray[np.float32] | None = None) -> None:
        self._feeds: dict[str, Any] = dict(self._empty)
        self._length = 0
        if encoder_output is not None:
            self._feeds["encoder_hidden_states"] = encoder_output
            self._feeds["encoder_attention_mask"] = np.ones(encoder_output.shape[:2], np.int64)

    def feed(self, tokens: Sequence[int]) -> Logits:
        start, end = self._length, self._length + len(tokens)
        self._feeds |= {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(start, end)[None],
            "use_cache_branch": np.array([start > 0]),
        }
        outputs = self._run({name: self._feeds[name] for name in self._names})
        for name, present in outputs.items():
            if start == 0 or ".encoder." not in name:
                self._feeds[name.replace("present", "past_key_values")] = present
        self._length = end
        logits: Logits = outputs["logits"][0, -1]
        return logits


def muntin_session(path: Path, threads: int) -> FedBack:
    import muntin

    session = muntin.Session(path, threads=threads)
    return FedBack(session.run, {spec.name: spec.shape or () for spec in session.inputs})


def open_onnxruntime(path: Path, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options)


def onnxruntime_session(path: Path, threads: int) -> FedBack:
    session = open_onnxruntime(path, threads)
    names = [output.name for output in session.get_outputs()]
    return FedBack(
        lambda feeds: dict(zip(names, session.run(None, feeds), strict=True)),
        {spec.name: spec.shape for spec in session.get_inputs()},
    )


class GenAi:
    def __init__(self, folder: Path, threads: int) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime_genai as genai

        config = genai.Config(str(folder))
        options = f'{{"session_options": {{"intra_op_num_threads": {threads}}}}}'
        config.overlay(f'{{"model": {{"decoder": {options}}}}}')
        self._model = genai.Model(config)
        parameters = genai.GeneratorParams(self._model)
        parameters.set_search_options(max_length=MAX_LENGTH)
        self._generator = genai.Generator(self._model, parameters)

    def restart(self) -> None:
        self._generator.rewind_to(0)

    def feed(self, tokens: Sequence[int]) -> Logits:
        self._generator.append_tokens(np.array(tokens, np.int32))
        logits: Logits = self._generator.get_logits().ravel()
        return logits


class LlamaCpp:
    def __init__(self, folder: Path, threads: int, flash_attention: bool) -> None:
        import llama_cpp

        self._library = llama_cpp
        self._llama = llama_cpp.Llama(
            str(folder / "model.gguf"),
            n_ctx=MAX_LENGTH,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=flash_attention,
            verbose=False,
        )

    def restart(self) -> None:
        self._llama.reset()

    def feed(self, tokens: Sequence[int]) -> Logits:
        self._llama.eval(tokens)
        logits = self._library.llama_get_logits_ith(self._llama.ctx, -1)
        return np.ctypeslib.as_array(logits, (self._llama.n_vocab(),)).copy()


OURS = "Muntin"
OUR_SESSION = "Muntin, `Session.run`"
ORACLE = "ONNX Runtime"
GENERATORS: dict[str, Callable[[Path, int], Generator]] = {
    OURS: MuntinDecoder,
    "Muntin, F16 cache": lambda folder, threads: MuntinDecoder(folder, threads, f16_cache=True),
    OUR_SESSION: lambda folder, threads: muntin_session(folder / "model.onnx", threads),
    ORACLE: lambda folder, threads: onnxruntime_session(folder / "model.onnx", threads),
    "ONNX Runtime GenAI": GenAi,
    "llama.cpp": lambda folder, threads: LlamaCpp(folder, threads, flash_attention=False),
    "llama.cpp, flash attention": lambda folder, threads: LlamaCpp(
        folder, threads, flash_attention=True
    ),
}
