"""The published TFLite files and quantized ONNX files."""

import itertools

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter
from faces import PORTRAIT, best_face, on_canvas
from onnx import numpy_helper
from PIL import Image

import muntin


def on_every_tier(path, array):
    """The outputs of a model with one input. Integer ones must be the same bytes everywhere."""
    model = muntin.Model(path)
    first, *others = (
        list(
            muntin.Session(model, isa=isa, threads=threads)
            .run({model.inputs[0].name: array})
            .values()
        )
        for isa, threads in zip(muntin.isas(), itertools.cycle((2, 1, 3)))
    )
    for other in others:
        for ours, theirs in zip(first, other, strict=True):
            assert ours.dtype.kind == "f" or np.array_equal(ours, theirs)
    return first


def litert(path, array):
    runner = Interpreter(str(path))
    (detail,) = runner.get_input_details()
    runner.resize_tensor_input(detail["index"], array.shape)
    runner.allocate_tensors()
    runner.set_tensor(detail["index"], array)
    runner.invoke()
    return [runner.get_tensor(detail["index"]) for detail in runner.get_output_details()]


def noise(*shape):
    return np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def channels_last(picture, name, side):
    return picture(name, (side, side)).transpose(0, 2, 3, 1).copy()


def float_steps(path):
    steps = muntin.Session(path).plan().steps
    return [step.kernel for step in steps if "f32" in step.kernel or "quantize_" in step.kernel]


@pytest.mark.parametrize("name", ["mobilenet_v2_1.0_224_quant", "tf2_mobilenet_v2_1.0_224_ptq"])
def test_mobilenet_sees_the_uniform_in_integers(shared, picture, name):
    path = shared / "mobilenet" / f"{name}.tflite"
    image = channels_last(picture, PORTRAIT, 224).astype(np.uint8)
    (scores,), (theirs,) = on_every_tier(path, image), litert(path, image)
    assert scores.argmax() == 653
    assert np.abs(scores.astype(int) - theirs).max() <= 10
    assert float_steps(path) == []


@pytest.mark.parametrize("name", ["tiny_resnet8/pretrainedResnet_quant", "tiny_kws/kws_ref_model"])
def test_a_tiny_int8_classifier_is_within_ten_steps_of_litert(shared, picture, name):
    path = shared / f"{name}.tflite"
    cat = channels_last(picture, "chelsea.png", 32) - 128
    batch = (
        np.concatenate([cat, cat[:, :, ::-1]])
        if "resnet" in name
        else noise(2, 49, 10, 1) * 20 + 83
    )
    batch = batch.astype(np.int8)
    (scores,), (theirs,) = on_every_tier(path, batch), litert(path, batch)
    assert np.abs(scores.astype(int) - theirs).max() <= 10
    assert scores.argmax(1).tolist() == theirs.argmax(1).tolist()


@pytest.mark.parametrize(
    ("name", "shape"),
    [("tiny_resnet8/pretrainedResnet", (3, 32, 32, 3)), ("basic_pitch/nmp", (2, 43844, 1))],
)
def test_a_float_model_matches_litert(shared, name, shape):
    path = shared / f"{name}.tflite"
    x = noise(*shape) * 100 + 128 if "resnet" in name else noise(*shape)
    for ours, theirs in zip(on_every_tier(path, x), litert(path, x), strict=True):
        assert ours.shape == theirs.shape
        assert np.linalg.norm(ours - theirs) <= 1e-4 * np.linalg.norm(theirs)


def test_the_hybrid_keyword_model_agrees_with_litert(shared):
    path = shared / "tiny_kws" / "kws_ref_model_float32.tflite"
    x = noise(4, 49, 10, 1) * 12
    (scores,), (theirs,) = on_every_tier(path, x), litert(path, x)
    # LiteRT quantizes each layer's input as well, so the bound is that of a quantized classifier.
    assert np.abs(scores - theirs).max() <= 10 / 256


@pytest.mark.parametrize(("name", "sees_one"), [("person", True), ("no_person", False)])
def test_person_detect_gives_its_published_answers(shared, name, sees_one):
    with Image.open(shared / "person_detect" / f"{name}.bmp") as file:
        image = np.asarray(file).view(np.int8).reshape(1, 96, 96, 1)
    ((scores,),) = on_every_tier(shared / "person_detect" / "person_detect.tflite", image)
    assert scores[int(sees_one)] > scores[int(not sees_one)]


def test_deeplab_outlines_the_bird(shared):
    def read(name, resampling):
        with Image.open(shared / "deeplab" / name) as file:
            return np.array(file.resize((513, 513), resampling))

    path = shared / "deeplab" / "deeplabv3_mnv2_dm05_pascal_quant.tflite"
    ((classes,),) = on_every_tier(
        path, read("bird_segmentation.bmp", Image.Resampling.LANCZOS)[None]
    )
    mask = read("bird_segmentation_mask.bmp", Image.Resampling.NEAREST)
    equal = np.count_nonzero(classes == np.where(mask == 255, 0, mask))
    assert equal / (2 * mask.size - equal) > 0.9
    assert float_steps(path) == []


def test_int8_yunet_finds_the_face(shared, picture):
    model = muntin.Model(shared / "yunet" / "face_detection_yunet_2023mar_int8.onnx")
    feeds = on_canvas(picture(PORTRAIT), 640, 640)
    first, *others = (muntin.Session(model, isa=isa).run(feeds) for isa in muntin.isas())
    assert all(np.array_equal(first[name], other[name]) for other in others for name in first)
    # ONNX Runtime's figures are rounded, and a step of the logarithm of a size is 2% of it.
    assert best_face(first, 640)[1] == pytest.approx([269, 225, 171, 212], abs=4.5)


def test_block_quantized_yunet_equals_its_dequantized_graph(
    shared, picture, assert_matches_onnx_runtime, tmp_path
):
    path = shared / "yunet" / "face_detection_yunet_2023mar_int8bq.onnx"
    model = onnx.load(path)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "DequantizeLinear"]:
        quantized_values, scales, zeros = (stored[name].astype(np.float32) for name in node.input)
        settings = {attribute.name: attribute.i for attribute in node.attribute}
        blocks = np.arange(quantized_values.shape[settings["axis"]]) // settings["block_size"]
        scales, zeros = (
            each if each.size == 1 else each.take(blocks, settings["axis"])
            for each in (scales, zeros)
        )
        model.graph.initializer.append(
            numpy_helper.from_array((quantized_values - zeros) * scales, node.output[0])
        )
        model.graph.node.remove(node)
    onnx.save(model, tmp_path / "float.onnx")
    feeds = on_canvas(picture(PORTRAIT), 640, 640)
    assert_matches_onnx_runtime(tmp_path / "float.onnx", feeds, muntin.Session(path).run(feeds))


def assert_near(ours, theirs):
    for actual, expected in zip(ours, theirs, strict=True):
        assert np.linalg.norm(actual - expected) <= 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("name", "side"), [("face_detection_full_range_sparse", 192), ("selfie_segmentation", 256)]
)
def test_mediapipe_matches_litert(shared, picture, name, side):
    path = shared / "mediapipe" / f"{name}.tflite"
    image = channels_last(picture, PORTRAIT, side) / 255
    assert_near(on_every_tier(path, image), litert(path, image))


def test_yamnet_hears_a_tone_as_litert_does(shared):
    path = shared / "yamnet" / "yamnet.tflite"
    tone = np.sin(np.arange(15600, dtype=np.float32) * 0.2) / 2 + noise(15600) / 100
    (scores,), (theirs,) = on_every_tier(path, tone), litert(path, tone)
    assert scores.argmax() == theirs.argmax()
    assert np.abs(scores - theirs).max() <= 10 / 256


def digit_one():
    digit = np.zeros((1, 28, 28), np.float32)
    digit[0, 4:24, 13:16] = 1
    return digit


def test_a_float_lstm_matches_litert(shared):
    path = shared / "lstm" / "trained_lstm.tflite"
    assert_near(on_every_tier(path, digit_one()), litert(path, digit_one()))


def test_an_int8_lstm_reads_a_digit_as_litert_does(shared):
    path, digit = shared / "lstm" / "keras_lstm_mnist_ptq.tflite", np.uint8(digit_one() * 255)
    (scores,), (theirs,) = on_every_tier(path, digit), litert(path, digit)
    assert scores.argmax() == 1
    assert np.abs(scores.astype(int) - theirs).max() <= 10


def test_a_wake_word_detector_keeps_its_state_as_litert_does(shared):
    path = shared / "micro_wakeword" / "alexa.tflite"
    frames = np.random.default_rng(0).integers(-128, 0, (100, 1, 3, 40), np.int8)
    # Its score stays at 0 for noise, so this compares the logit too.
    model = muntin.Model(path)
    name = model.inputs[0].name
    logit = next(node for node in model.nodes if node.operation == "LOGISTIC").inputs[0]
    session = muntin.Session(muntin.Model(path, outputs=[logit]))
    ours = np.int32([session.run({name: frame})[logit] for frame in frames])

    runner = Interpreter(str(path), experimental_preserve_all_tensors=True)
    runner.allocate_tensors()
    indices = {detail["name"]: detail["index"] for detail in runner.get_tensor_details()}
    for frame, actual in zip(frames, ours, strict=True):
        runner.set_tensor(indices[name], frame)
        runner.invoke()
        assert np.abs(actual - runner.get_tensor(indices[logit])).max() <= 10
    assert np.ptp(ours) > 20

    session.reset()
    assert np.array_equal([session.run({name: frame})[logit] for frame in frames], ours)
