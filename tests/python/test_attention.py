"""ONNX's Attention, at sizes that fill tiles. Its node cases and RotaryEmbedding's are small."""

import numpy as np
import pytest

import muntin
from engines import OPTIMISING_ENGINES, ROUNDING, assert_gives
from graphs import Graph, ints, noise
from oracles import onnx_reference, onnx_runtime
from plans import optimise

LOWEST = np.finfo(np.float32).min


def dynamic(operator, *operands, outputs=1, **attributes):
    graph = Graph(opset=24)
    inputs = [None if x is None else graph.input(x, shape=[None] * x.ndim) for x in operands]
    names = [f"output{index}" for index in range(outputs)]
    graph.node(operator, *inputs, outputs=names, name="node", **attributes)
    return graph.build(*names), graph.feeds


def heads(queries, keys, depth=8, width=8, count=2, shared=None, batch=2):
    return (
        noise(batch, count, queries, depth, seed=1),
        noise(batch, shared or count, keys, depth, seed=2),
        noise(batch, shared or count, keys, width, seed=3),
    )


def check(*operands, oracle=onnx_runtime, **attributes):
    model, feeds = dynamic("Attention", *operands, **attributes)
    depth, keys = operands[1].shape[-1], operands[1].shape[-2]
    # A score is a sum of `depth` terms whose sizes add up to sqrt(depth) at most. Its error is a
    # weight's relative one, above and below the line. A weighted mean of values within 1 follows.
    roundings = 2 * ((depth + 2) * np.sqrt(depth) + 8) + 2 * keys
    assert_gives(model, feeds, *oracle(model, feeds), bound=2 * roundings * ROUNDING)


@pytest.mark.parametrize("is_causal", [0, 1])
@pytest.mark.parametrize(
    "sizes", [(1, 1, 1, 1), (1, 37, 16, 16), (53, 53, 12, 35), (7, 300, 33, 5), (50, 3, 4, 131)]
)
def test_every_tail_of_a_tile_is_right(sizes, is_causal):
    check(*heads(*sizes), is_causal=is_causal)


@pytest.mark.parametrize("shape", [(13, 21), (2, 1, 13, 21), (1, 4, 13, 21), (2, 4, 13, 21)])
@pytest.mark.parametrize("kind", ["numbers", "truths"])
def test_a_mask_broadcasts_over_shared_heads(shape, kind):
    mask = noise(*shape) if kind == "numbers" else noise(*shape) > -0.5
    check(*heads(13, 21, count=4, shared=2), mask)


def test_a_masks_rank_need_not_be_known():
    """PyTorch makes masks with GatherND, whose rank depends on a size."""
    graph = Graph(opset=23)
    q, k, v = map(graph.input, heads(5, 5))
    places = graph.input(np.arange(25).reshape(5, 5, 1) % 3, shape=[None] * 3)
    mask = graph.GatherND(graph.input(np.array([True, False, True])), places)
    assert "Attention" in optimise(graph, graph.Attention(q, k, v, mask))


def test_a_short_mask_hides_the_last_keys():
    check(*heads(5, 21), noise(1, 17), oracle=onnx_reference)


@pytest.mark.parametrize("softcap", [0.0, 2.0])
@pytest.mark.parametrize("hidden", [False, np.float32(-np.inf), LOWEST])
def test_a_wholly_masked_row_gives_zeros(hidden, softcap):
    mask = np.ones((9, 20), np.asarray(hidden).dtype)
    mask[2], mask[5, 1:] = hidden, hidden
    model, feeds = dynamic("Attention", *heads(9, 20), mask, softcap=softcap)
    assert not onnx_runtime(model, feeds)[0][:, :, 2].any()
    check(*heads(9, 20), mask, softcap=softcap)


def test_a_nan_is_not_taken_for_a_masked_row():
    q, k, v = heads(9, 20)
    q[0, 1, 3, 2] = np.nan
    check(q, k, v, np.ones((9, 20), bool), oracle=onnx_reference)


@pytest.mark.parametrize("is_causal", [0, 1])
def test_a_padded_cache_counts_only_up_to_each_length(is_causal):
    check(*heads(3, 40, batch=3), None, None, None, ints(40, 17, 3), is_causal=is_causal)


def test_a_past_is_seen_by_every_query():
    _, past_keys, past_values = heads(1, 19)
    check(*heads(9, 9), None, past_keys, past_values, is_causal=1, outputs=3)


@pytest.mark.parametrize(("queries", "keys"), [(0, 5), (5, 0)])
def test_an_empty_sequence_gives_nothing_or_zeros(queries, keys):
    expected = np.zeros((2, 2, queries, 8), np.float32)
    assert_gives(*dynamic("Attention", *heads(queries, keys)), expected)


@pytest.mark.parametrize("engine", OPTIMISING_ENGINES)
def test_every_thread_count_gives_the_same_bits(engine):
    model, feeds = dynamic("Attention", *heads(131, 131, count=5, batch=1), is_causal=1)
    options = OPTIMISING_ENGINES[engine]
    results = (muntin.Session(model, threads=n, **options).run(feeds) for n in (1, 2, 3, 7))
    assert len({result["output0"].tobytes() for result in results}) == 1


Q, K, V = heads(3, 5, count=4, shared=2)
CACHE = noise(7, 4)


@pytest.mark.parametrize(
    ("operator", "operands", "attributes"),
    [
        ("Attention", (Q[0, 0], K, V), {}),
        ("Attention", (Q[0], K[0], V[0]), {}),
        ("Attention", (Q[0], K[0], V[0]), {"q_num_heads": 3, "kv_num_heads": 3}),
        ("Attention", (Q[:, :3], K, V), {}),
        ("Attention", (Q, K[..., :7], V), {}),
        ("Attention", (Q, K, V[:, :, :4]), {}),
        ("Attention", (Q, K, V, noise(3, 6)), {}),
        ("Attention", (Q, K, V, noise(2, 5)), {}),
        ("Attention", (Q, K, V, None, K), {}),
        ("Attention", (Q, K, V, None, None, None, ints(1, 2, 3)), {}),
        ("Attention", (Q, K, V), {"qk_matmul_output_mode": 4}),
        ("RotaryEmbedding", (Q, CACHE, CACHE, ints([0, 1, 7], [0, 1, 2])), {}),
        ("RotaryEmbedding", (Q, CACHE[:, :3], CACHE[:, :3], ints([0, 1, 2], [0, 1, 2])), {}),
        ("RotaryEmbedding", (Q, CACHE, CACHE), {}),
        ("RotaryEmbedding", (Q[0], CACHE, CACHE), {"num_heads": -1}),
    ],
)
def test_inputs_that_do_not_go_together_are_refused(operator, operands, attributes):
    model, feeds = dynamic(operator, *operands, **attributes)
    with pytest.raises(muntin.Error, match=f'{operator} "node"'):
        muntin.Session(model).run(feeds)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_a_rotary_embedding_takes_dynamic_shapes(interleaved):
    operands = (noise(2, 5, 30), CACHE, noise(7, 4, seed=1), ints([6, 0, 1, 2, 3], [4, 4, 5, 0, 1]))
    model, feeds = dynamic(
        "RotaryEmbedding", *operands, num_heads=3, rotary_embedding_dim=8, interleaved=interleaved
    )
    # Two products within 1 and their sum, on either side.
    assert_gives(model, feeds, *onnx_runtime(model, feeds), bound=8 * ROUNDING)
