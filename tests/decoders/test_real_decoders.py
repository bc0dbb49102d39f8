"""Published decoders beside ONNX Runtime. They need the packages of bench/decoders, and export the
models that are missing."""

import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import soundfile
import transformers

import muntin
from decoders import transcribers
from decoders.export import DEFAULT_FOLDER, exported
from decoders.generators import muntin_session, onnxruntime_session, open_onnxruntime

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def folder_of(name):
    return exported(name, DEFAULT_FOLDER)


def tokens_of(folder, text):
    return transformers.AutoTokenizer.from_pretrained(folder)(text).input_ids


def greedy(generator, prompt, count):
    tokens = []
    while len(tokens) < count:
        tokens.append(int(generator.feed(tokens[-1:] or prompt).argmax()))
    return tokens


def has_one_plan(decoder):
    return "CachedAttention" in [step.operation for step in decoder.plan().steps]


@pytest.mark.parametrize("name", ["smollm_f32", "gpt2"])
def test_greedy_tokens_are_the_oracles(name):
    path, prompt = folder_of(name) / "model.onnx", tokens_of(folder_of(name), transcribers.TEXT)
    expected = greedy(onnxruntime_session(path, 2), prompt, 60)
    decoder = muntin.Decoder(path)
    assert list(decoder.generate(prompt, max_new_tokens=60)) == expected
    assert has_one_plan(decoder)
    assert greedy(muntin_session(path, 2), prompt, 60) == expected


def test_a_translation_is_the_oracles():
    folder = folder_of("flan_t5")
    source = np.array([tokens_of(folder, f"Translate to German: {transcribers.TEXT}")])
    feeds = {"input_ids": source, "attention_mask": np.ones_like(source)}
    peer = onnxruntime_session(folder / "decoder_model_merged.onnx", 2)
    peer.restart(open_onnxruntime(folder / "encoder_model.onnx", 2).run(None, feeds)[0])
    decoder = muntin.Decoder(folder / "decoder_model_merged.onnx")
    decoder.set_encoder_output(
        muntin.Session(folder / "encoder_model.onnx").run(feeds)["last_hidden_state"]
    )
    assert list(decoder.generate([0], max_new_tokens=50)) == greedy(peer, [0], 50)
    assert has_one_plan(decoder)


def test_a_transcript_is_the_oracles():
    sound = transcribers.spoken()
    ours, theirs = (
        transcribers.transcriber(title, folder_of("whisper"), 2)(sound)
        for title in ("Muntin", "ONNX Runtime")
    )
    assert ours == theirs
    assert "all men are created equal" in ours


def test_an_older_export_of_whisper_has_one_plan_too():
    path = huggingface_hub.hf_hub_download("Xenova/whisper-tiny", "onnx/decoder_model_merged.onnx")
    source, prompt = (
        np.random.default_rng(0).standard_normal((1, 1500, 384), np.float32),
        [50258, 50259, 50359],
    )
    peer, decoder = onnxruntime_session(path, 2), muntin.Decoder(path)
    peer.restart(source)
    decoder.set_encoder_output(source)
    assert list(decoder.generate(prompt, max_new_tokens=20)) == greedy(peer, prompt, 20)
    assert has_one_plan(decoder)


@pytest.mark.parametrize("f16_cache", [False, True])
def test_the_perplexity_in_4_bits_is_within_a_hundredth_of_the_oracles(f16_cache):
    folder = folder_of("smollm")
    genesis = subprocess.check_output(["bible", "-l9999", "Ge1:1-5:32"], text=True)
    tokens = tokens_of(folder, genesis)[:3000]
    assert len(tokens) == 3000

    def perplexity(logits):
        top = logits.max(1, keepdims=True)
        totals = np.log(np.exp(logits - top).sum(1)) + top[:, 0]
        return np.exp(np.mean(totals - logits[np.arange(len(logits)), tokens[1:]]))

    peer = open_onnxruntime(folder / "model.onnx", 2)
    feeds = {spec.name: np.zeros((1, 3, 0, 64), np.float32) for spec in peer.get_inputs()}
    feeds |= {"input_ids": np.array([tokens[:-1]]), "attention_mask": np.ones((1, 2999), np.int64)}
    expected = perplexity(peer.run(["logits"], feeds)[0][0])
    decoder = muntin.Decoder(folder / "model.onnx", f16_cache=f16_cache)
    actual = perplexity(np.array([decoder.feed([token]) for token in tokens[:-1]]))
    print(f"Perplexity {actual:.3f}, and ONNX Runtime's {expected:.3f}")
    assert actual == pytest.approx(expected, rel=0.01)


def run_example(name, *arguments, lines=""):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(
        command, input=lines, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def test_the_chat_remembers_its_first_turn():
    lines = "What is the capital of France?\nWhich river flows through that city?\n"
    answers = run_example("chat.py", folder_of("smollm"), "--temperature", "0", lines=lines)
    assert "Paris" in answers
    assert "Seine" in answers


def test_the_transcriber_takes_a_long_sound(tmp_path):
    sound = transcribers.spoken()
    soundfile.write(
        tmp_path / "speech.flac",
        np.concatenate([sound, np.zeros(30 * 16000 - len(sound)), sound]),
        16000,
    )
    assert (
        run_example("transcribe.py", tmp_path / "speech.flac", folder_of("whisper")).count(
            "created equal"
        )
        == 2
    )
