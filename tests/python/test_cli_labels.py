"""`muntin run --labels`."""

import numpy as np
import pytest

from command import call, failure, identity_model, report, write
from graphs import Graph, floats

SCORES = floats(0.25, 0.625, 0.125)


def classify(folder, labels, scores=SCORES):
    """The arguments that rank these scores by a label file with these bytes."""
    model = identity_model(folder, scores.shape)
    files = write(folder / "scores.npy", scores), write(folder / "labels.txt", labels)
    return "run", model, files[0], "--labels", files[1]


def top_labels(*arguments):
    rankings = report(*arguments)["outputs"][0]["top"]
    return [[entry["label"] for entry in ranking] for ranking in rankings]


def test_classes_are_printed_best_first_with_score_and_index(tmp_path):
    arguments = classify(tmp_path, b"ant\nbee\ncat\n")
    assert call(*arguments).stdout.splitlines()[2:] == [
        "    0.6250  bee (1)",
        "    0.2500  ant (0)",
        "    0.1250  cat (2)",
    ]
    assert report(*arguments, "--top", 1)["outputs"][0]["top"] == [
        [{"index": 1, "label": "bee", "score": 0.625}]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "ant\nbée, wild\ncat",
        "ant\r\nbée, wild\r\ncat\r\n",
        "ant\rbée, wild\rcat\r",
        "\ufeffant\nbée, wild\ncat\n",
        " ant \nbée, wild\t\ncat\n\n \n",
        "background\nant\nbée, wild\ncat\n",
        "\ufeff__Background__\r\nant\r\nbée, wild\r\ncat\r\n",
    ],
)
def test_the_ways_to_write_a_label_file_agree(tmp_path, text):
    assert top_labels(*classify(tmp_path, text.encode())) == [["bée, wild", "ant", "cat"]]


def test_background_is_a_class_if_the_model_has_room_for_it(tmp_path):
    assert top_labels(*classify(tmp_path, b"background\nant\nbee")) == [
        ["ant", "background", "bee"]
    ]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (b"ant\nbee", 'has 2 labels, but no output has that many classes: "y" is 3'),
        (b"ant\nbee\ncat\ndog", "has 4 labels"),
        (b"ant\n\nbee\ncat", "has 4 labels"),
        (b"background\nant\nbee\ncat\ndog", "has 5 labels"),
        (b"\n", "holds no labels"),
        ("ant\nbee\ncat".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_any_other_label_file_is_an_error(tmp_path, labels, message):
    assert message in failure(*classify(tmp_path, labels))


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 1, 1), (2, 1, 1, 3)])
def test_each_item_of_a_batch_is_ranked(tmp_path, shape):
    scores = floats(1, 2, 3, 6, 5, 4).reshape(shape)
    assert top_labels(*classify(tmp_path, b"a\nb\nc", scores)) == [list("cba"), list("abc")]


def test_a_map_of_scores_is_not_taken_for_a_classifier(tmp_path):
    assert "1x3x2x2" in failure(*classify(tmp_path, b"a\nb\nc", np.ones((1, 3, 2, 2), np.float32)))


def test_five_classes_are_shown_with_ties_in_order_and_nan_last(tmp_path):
    scores = floats(np.nan, 1, 2, 1, -3, 2)
    assert top_labels(*classify(tmp_path, b"a\nb\nc\nd\ne\nf", scores)) == [list("cfbde")]


def test_labels_go_to_the_output_that_they_fit(tmp_path):
    graph = Graph()
    x = graph.input(SCORES)
    model = write(tmp_path / "two.onnx", graph.build(graph.Concat(x, x, axis=0), graph.Neg(x)))
    run, _, *arguments = classify(tmp_path, b"a\nb\nc")
    features, scores = report(run, model, *arguments)["outputs"]
    assert "top" not in features
    assert [entry["label"] for entry in scores["top"][0]] == list("cab")


def test_json_stays_valid_when_a_label_is_not_utf_8(tmp_path):
    assert top_labels(*classify(tmp_path, b"a\nb\xe9e\nc")) == [["b\ufffde", "a", "c"]]
