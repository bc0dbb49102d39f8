"""MiniLM, and the transformers that bench/export_models.py writes to MUNTIN_EXPORTED_MODELS."""

import collections
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime
import pytest

import muntin


def sentences(session, lengths):
    """A batch of random tokens, padded to the longest."""
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    ids = np.random.default_rng(len(lengths)).integers(1000, 30000, mask.shape) * mask
    feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    return {spec.name: feeds[spec.name] for spec in session.inputs}


def operations(session):
    return collections.Counter(step.operation for step in session.plan().steps)


@pytest.mark.parametrize("isa", muntin.isas())
@pytest.mark.parametrize("name", ["minilm", "distilbert"])
def test_an_encoder_matches_onnx_runtime(transformer, assert_matches_onnx_runtime, name, isa):
    path = transformer(name)
    session = muntin.Session(path, isa=isa, threads=1)
    for lengths in ([1], [23, 9, 0]):
        feeds = sentences(session, lengths)
        outputs = session.run(feeds)
        assert_matches_onnx_runtime(path, feeds, outputs)
    fused = operations(session)
    assert (fused["Attention"], fused["LayerNorm"], fused["MatMul+Gelu"]) == (6, 13, 6)

    threaded = muntin.Session(path, isa=isa, threads=3).run(feeds)["last_hidden_state"]
    assert threaded.tobytes() == outputs["last_hidden_state"].tobytes()


def test_minilm_as_onnx_runtime_optimises_it_is_fused_again(exported, assert_matches_onnx_runtime):
    path = exported / "minilm_optimised.onnx"
    session = muntin.Session(path)
    feeds = sentences(session, [23, 9])
    assert_matches_onnx_runtime(path, feeds, session.run(feeds))
    fused = operations(session)
    assert (fused["Attention"], fused["LayerNorm"], fused["MatMul+Gelu"]) == (6, 13, 6)


def test_quantized_minilm_is_as_near_the_float_one_as_in_onnx_runtime(transformer):
    """One value that rounds the other way moves all that follows, so the two need not agree."""
    path = transformer("minilm_quantized")
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = muntin.Session(path)
    feeds = sentences(session, [64, 30])
    (exact,) = onnxruntime.InferenceSession(transformer("minilm")).run(None, feeds)
    (theirs,) = onnxruntime.InferenceSession(path, options).run(None, feeds)
    ours = session.run(feeds)["last_hidden_state"]
    assert np.linalg.norm(ours - exact) <= 1.1 * np.linalg.norm(theirs - exact)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_minilms_embeddings_keep_their_directions_in_a_lower_precision(
    transformer, precision, monkeypatch
):
    monkeypatch.setenv("MUNTIN_BF16", "always")
    path = transformer("minilm")
    vocabulary = Path(huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "vocab.txt"))
    numbers = {
        word: number for number, word in enumerate(vocabulary.read_text("utf-8").splitlines())
    }
    sessions = muntin.Session(path), muntin.Session(path, precision=precision)
    for sentence in (
        "the cat sleeps on the warm roof .",
        "how do i reset my router ?",
        "prices rose by 3 % in march",
    ):
        ids = np.array([[numbers.get(word, 100) for word in ["[CLS]", *sentence.split(), "[SEP]"]]])
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        exact, rounded = (each.run(feeds)["last_hidden_state"][0].mean(0) for each in sessions)
        assert 0.995 < exact @ rounded / np.linalg.norm(exact) / np.linalg.norm(rounded) < 1


def test_vit_matches_onnx_runtime_and_names_the_classes(
    exported, picture, assert_matches_onnx_runtime
):
    path = exported / "vit_base.onnx"
    pictures = [picture(file, (224, 224)) for file in ("chelsea.png", "coffee.png")]
    feeds = {"pixel_values": np.concatenate(pictures) / 127.5 - 1}
    session = muntin.Session(path)
    outputs = session.run(feeds)
    assert_matches_onnx_runtime(path, feeds, outputs)
    assert operations(session)["Attention"] == 12

    labels = (exported / "imagenet.txt").read_text(encoding="utf-8").splitlines()
    assert [labels[best] for best in outputs["logits"].argmax(1)] == ["Egyptian cat", "espresso"]
