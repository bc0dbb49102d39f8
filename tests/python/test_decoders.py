"""`Decoder`, and sessions that are fed their past, against ONNX Runtime."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import muntin
import tiny_decoders as tiny
from command import failure, report, write
from engines import assert_same_network, sessions
from graphs import Graph, ints, noise, single
from oracles import onnx_runtime_session
from tiny_decoders import LONGEST, VOCABULARY, FedBack

ONE_PLAN = [
    tiny.GenAi,
    tiny.GenAiWithWindow,
    tiny.Standard,
    tiny.Traced,
    tiny.Flattened,
    tiny.Switching,
    tiny.Merged,
]
FORMS = [*ONE_PLAN, tiny.Truncating]
TOKENS = np.random.default_rng(0).integers(VOCABULARY, size=LONGEST)
SOURCE = noise(1, 37, tiny.WIDTH)


@functools.cache
def model_of(form):
    return muntin.Model(file_of(form))


@functools.cache
def file_of(form):
    return form.build()


def oracle(form, batch=1, source=SOURCE):
    session = onnx_runtime_session(file_of(form))
    names = [output.name for output in session.get_outputs()]

    def run(feeds):
        return dict(zip(names, session.run(None, feeds), strict=True))

    return FedBack(run, model_of(form).inputs, batch, source.repeat(batch, 0))


def decoder_of(form=tiny.Traced, **options):
    decoder = muntin.Decoder(model_of(form), **{"threads": 1} | options)
    if form is tiny.Merged:
        decoder.set_encoder_output(SOURCE)
    return decoder


def pieces(*lengths):
    return np.split(TOKENS[: sum(lengths)], np.cumsum(lengths)[:-1])


def operations(runner):
    return [step.operation for step in runner.plan().steps]


@pytest.mark.parametrize("isa", muntin.isas())
@pytest.mark.parametrize("form", FORMS)
def test_each_token_gets_the_oracles_logits(form, isa):
    decoder, peer = decoder_of(form, isa=isa), oracle(form)
    for piece in pieces(5, *[1] * 12, 3, 1, 1):
        assert_same_network(decoder.feed(piece), peer.feed(piece)["logits"][0, -1])
    assert ("CachedAttention" in operations(decoder)) == (form in ONE_PLAN)
    assert decoder.tokens == list(TOKENS[:22])


@pytest.mark.parametrize("form", [form for form in FORMS if form is not tiny.Switching])
def test_a_long_prompt_runs_in_pieces_and_outgrows_the_cache(form):
    decoder, peer = decoder_of(form, threads=2), oracle(form)
    for piece in pieces(255, 1, 1, 300, 1):
        assert_same_network(decoder.feed(piece), peer.feed(piece)["logits"][0, -1])


@pytest.mark.parametrize("form", ONE_PLAN)
def test_a_token_copies_no_past_and_a_prompt_has_one_row_of_logits(form):
    decoder = decoder_of(form)
    decoder.feed(TOKENS[:101])
    shapes = [step.output_shape for step in decoder.plan().steps]
    assert {np.prod(shape) for shape in shapes if shape[-1] == VOCABULARY} == {VOCABULARY}
    decoder.feed([1])
    first = decoder.plan()
    assert not any({101, 102} & set(step.output_shape) for step in first.steps)
    assert "ReferenceKernel" not in [step.kernel for step in first.steps]
    decoder.feed([2])
    assert decoder.plan() == first


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("form", FORMS)
def test_a_session_gives_the_oracles_presents(form, batch):
    padding = 2 if form in (tiny.Standard, tiny.Traced, tiny.Flattened) else 0
    for engine, session in sessions(file_of(form)):
        ours, peer = (
            FedBack(session.run, session.inputs, batch, SOURCE.repeat(batch, 0)),
            oracle(form, batch),
        )
        for piece in pieces(11, 1, 1, 1):
            tokens = (piece + np.arange(batch)[:, None]) % VOCABULARY
            actual, expected = ours.feed(tokens, padding), peer.feed(tokens, padding)
            for name, array in expected.items():
                assert_same_network(actual[name], array, f"{name} on {engine}")
        has_one_plan = form in ONE_PLAN and engine in muntin.isas()
        assert ("CachedAttention" in operations(session)) == has_one_plan


@pytest.mark.parametrize("form", [tiny.GenAi, tiny.Traced])
def test_a_past_may_have_any_strides(form):
    session = muntin.Session(model_of(form))
    ours, peer = FedBack(session.run, session.inputs), oracle(form)
    layouts = [
        np.asfortranarray,
        lambda x: np.pad(x, 1)[1:-1, 1:-1, 1:-1, 1:-1],
        lambda x: x[:, ::-1].copy()[:, ::-1],
    ]
    for piece, layout in zip(pieces(4, 1, 1, 1), [*layouts, np.copy], strict=True):
        assert_same_network(ours.feed(piece)["logits"], peer.feed(piece)["logits"])
        ours.feeds |= {name: layout(x) for name, x in ours.feeds.items() if name.startswith("past")}


def test_a_past_that_holds_less_than_its_length_is_written_in_the_middle():
    session = muntin.Session(model_of(tiny.GenAi))
    ours, peer = FedBack(session.run, session.inputs), oracle(tiny.GenAi)
    for piece, padding in zip(pieces(6, 1, 1, 1), [0, 0, 3, 0], strict=True):
        actual, expected = ours.feed(piece, padding), peer.feed(piece, padding)
        assert_same_network(actual["logits"], expected["logits"])
        ours.feeds = dict(peer.feeds)


@pytest.mark.parametrize("form", [tiny.GenAi, tiny.Merged, tiny.Truncating])
@pytest.mark.parametrize("length", [0, 1, 14, 20])
def test_rewinding_forgets_the_later_tokens(form, length):
    decoder = decoder_of(form)
    decoder.feed(TOKENS[:17])
    decoder.feed(TOKENS[17:20])
    decoder.rewind(length)
    if length > 0:
        assert_same_network(decoder.feed([]), oracle(form).feed(TOKENS[:length])["logits"][0, -1])
    assert_same_network(
        decoder.feed([7, 8]), oracle(form).feed([*TOKENS[:length], 7, 8])["logits"][0, -1]
    )


def test_a_new_encoder_output_starts_a_new_sequence():
    decoder, source = decoder_of(tiny.Merged), noise(1, 5, tiny.WIDTH)
    list(decoder.generate([1, 2], max_new_tokens=3))
    decoder.set_encoder_output(np.asfortranarray(source[0]))
    peer = oracle(tiny.Merged, source=source)
    for piece in pieces(2, 1):
        assert_same_network(decoder.feed(piece), peer.feed(piece)["logits"][0, -1])


@pytest.mark.parametrize("form", [tiny.GenAi, tiny.Traced, tiny.Merged])
def test_a_cache_in_f16_loses_only_its_rounding(form):
    decoder, peer = decoder_of(form, f16_cache=True), oracle(form)
    for piece in pieces(40, 1, 1, 1 if form is tiny.Merged else 5, 1):
        actual, expected = decoder.feed(piece), peer.feed(piece)["logits"][0, -1]
        # A key that the two round to different neighbours is off by one part in 2^10.
        assert np.linalg.norm(actual - expected) < 2.0**-11 * np.linalg.norm(expected)
        peer.feeds |= {
            name: np.float32(np.float16(x))
            for name, x in peer.feeds.items()
            if name.startswith("past") and "encoder" not in name
        }
    assert any(step.kernel.endswith("attend_f16") for step in decoder.plan().steps)


@pytest.mark.parametrize("form", FORMS)
def test_greedy_tokens_are_the_oracles(form):
    peer, expected = oracle(form), []
    while len(expected) < 20:
        expected.append(int(peer.feed(expected[-1:] or TOKENS[:4])["logits"][0, -1].argmax()))
    assert list(decoder_of(form).generate(TOKENS[:4], max_new_tokens=20)) == expected


def test_a_seed_gives_one_text_on_any_number_of_threads():
    def text(threads, seed):
        decoder = decoder_of(threads=threads)
        return list(
            decoder.generate(TOKENS[:300], max_new_tokens=60, temperature=2, top_p=0.9, seed=seed)
        )

    assert text(1, 1) == text(2, 1) == text(5, 1) != text(1, 2)
    assert text(1, None) != text(1, None)


@pytest.mark.parametrize(
    ("temperature", "top_p"), [(1, 1), (0.5, 1), (3, 0.6), (1, 1e-6), (1e-30, 1)]
)
def test_tokens_are_drawn_with_their_probabilities(temperature, top_p):
    decoder, draws = decoder_of(), 4000
    logits = np.float64(decoder.feed([1, 2]))
    weights = np.exp((logits - logits.max()) / temperature)
    order = np.argsort(-weights)
    weights[order[np.cumsum(weights[order]) - weights[order] >= top_p * weights.sum()]] = 0
    expected = draws * weights / weights.sum()
    counts = np.zeros(VOCABULARY)
    for seed in range(draws):
        counts[next(decoder.generate([], temperature=temperature, top_p=top_p, seed=seed))] += 1
        decoder.rewind(2)
    assert np.all(np.abs(counts - expected) <= 5 * np.sqrt(expected) + (expected > 0))


def test_generated_tokens_are_kept_but_for_the_one_that_stops():
    options = {"max_new_tokens": 12, "temperature": 2, "seed": 3}
    whole = list(decoder_of().generate([1], **options))
    decoder, length = decoder_of(), whole.index(whole[6])
    assert list(decoder.generate([1], stop=[whole[6]], **options)) == whole[:length]
    assert decoder.tokens == [1, *whole[:length]]
    assert next(decoder.generate([], **options)) == whole[length]
    assert_same_network(
        decoder.feed([4]), oracle(tiny.Traced).feed([1, *whole[: length + 1], 4])["logits"][0, -1]
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda d: d.feed([1, VOCABULARY]),
            "the token 50 is out of range: the model's are 0 to 49",
        ),
        (lambda d: d.feed([-1]), "the token -1 is out of range"),
        (lambda d: d.feed(np.uint64([2**63])), "is out of range"),
        (lambda d: d.feed([1] * 6), "the cache is full: it holds 3 tokens .* max_length is 8"),
        (lambda d: d.feed([[1]]), "1-D array of integers"),
        (lambda d: d.feed([1.0]), "1-D array of integers"),
        (lambda d: d.rewind(4), "cannot rewind to 4 tokens, since there are 3"),
        (lambda d: d.rewind(-1), "cannot rewind"),
        (lambda d: d.generate([1], temperature=-1), "temperature"),
        (lambda d: d.generate([1], top_p=0), "top_p"),
        (lambda d: d.generate([1], max_new_tokens=-1), "max_new_tokens"),
        (lambda d: d.set_encoder_output(SOURCE), "takes no encoder's output"),
    ],
)
def test_a_wrong_call_is_named_and_changes_nothing(call, message):
    decoder = decoder_of(max_length=8)
    decoder.feed([1, 2, 3])
    with pytest.raises(muntin.Error, match=message):
        call(decoder)
    assert_same_network(decoder.feed([4]), oracle(tiny.Traced).feed([1, 2, 3, 4])["logits"][0, -1])


def test_generating_stops_at_a_full_cache():
    decoder = decoder_of(max_length=5)
    with pytest.raises(muntin.Error, match="the cache is full"):
        list(decoder.generate([1, 2]))
    assert len(decoder.tokens) == 5


@pytest.mark.parametrize("count", [1, 400])
def test_the_models_own_limit_leaves_the_tokens_before_it(count):
    decoder, kept = decoder_of(), TOKENS[: LONGEST + 1 - count]
    expected = decoder.feed(kept)
    with pytest.raises(muntin.Error, match=f"with {LONGEST + 1} tokens: Gather"):
        decoder.feed([1] * count)
    assert decoder.tokens == list(kept)
    assert_same_network(decoder.feed([]), expected)


def test_an_encoder_decoder_needs_a_fitting_encoder_output():
    decoder = muntin.Decoder(model_of(tiny.Merged))
    with pytest.raises(muntin.Error, match="call set_encoder_output first"):
        decoder.feed([1])
    for wrong in (noise(2, 3, tiny.WIDTH), noise(3, 5), noise(tiny.WIDTH), np.float64(SOURCE)):
        with pytest.raises(muntin.Error, match="encoder"):
            decoder.set_encoder_output(wrong)
    with pytest.raises(muntin.Error, match="no tokens to go on from"):
        decoder.feed([])


def test_a_model_that_is_no_decoder_is_refused():
    with pytest.raises(muntin.Error, match=r"no decoder: .* has the inputs input0"):
        muntin.Decoder(single("Relu", [noise(3)])[0])
    graph = Graph()
    graph.Gather(noise(5, 5), graph.input(ints(1)[None], "input_ids"), outputs=["logits"])
    with pytest.raises(muntin.Error, match="Export it with its past"):
        muntin.Decoder(graph.build("logits"))
    graph.Identity(graph.input(noise(1, 2), "past.0"), outputs=["present.0"])
    graph.input(noise(1), "pixels")
    with pytest.raises(muntin.Error, match='what to give the input "pixels"'):
        muntin.Decoder(graph.build("logits", "present.0"))


def test_threads_take_turns():
    decoder = decoder_of()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(decoder.feed, [[3]] * 40))
    assert_same_network(decoder.feed([]), oracle(tiny.Traced).feed([3] * 40)["logits"][0, -1])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_weights_that_16_bits_hold_are_packed_so_with_the_same_results(dtype):
    class Rounded(tiny.Traced):
        def project(self, x, rows, columns, seed):
            weights = noise(rows, columns, seed=seed) ** 5
            return self.g.MatMul(x, weights.astype(dtype).astype(np.float32))

    decoder = decoder_of(Rounded)
    assert_same_network(decoder.feed(TOKENS[:9]), oracle(Rounded).feed(TOKENS[:9])["logits"][0, -1])
    packed = {"float16": "_f16_", "bfloat16": "_bf16_", "float32": "_f32_"}[dtype]
    if muntin.isas()[0].startswith("avx"):
        assert all(
            packed in step.kernel for step in decoder.plan().steps if "MatMul" in step.operation
        )


@pytest.mark.parametrize("form", [tiny.GenAi, tiny.Merged])
def test_the_command_times_tokens(form, tmp_path):
    path = write(tmp_path / "model.onnx", file_of(form))
    found = report("bench", path, "--runs", 2)
    assert (found["runs"], found["prompt_tokens"], found["new_tokens"]) == (2, 64, 64)
    assert found["prompt_tokens_per_second"] > 0 < found["new_tokens_per_second"]
    assert "with 701 tokens" in failure("bench", path, "--prompt", 690, "--f16-cache")
