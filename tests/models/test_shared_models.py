"""Published models, from the folder that MUNTIN_SHARED_MODELS names."""

import numpy as np
import onnx
import pytest
from faces import PORTRAIT, best_face, on_canvas
from onnx import numpy_helper

import muntin

ENGINES = {isa: {"isa": isa} for isa in muntin.isas()} | {"reference": {"reference": True}}
each_engine = pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)
each_tier = pytest.mark.parametrize("isa", muntin.isas())


@each_engine
@pytest.mark.parametrize(("data_set", "digit"), [(0, 2), (1, 0), (2, 9)])
def test_mnist_gives_its_published_outputs(shared, engine, data_set, digit):
    folder = shared / "mnist" / f"test_data_set_{data_set}"
    image, published = (
        numpy_helper.to_array(onnx.load_tensor(folder / name))
        for name in ("input_0.pb", "output_0.pb")
    )
    session = muntin.Session(shared / "mnist" / "mnist-8.onnx", **engine)
    (scores,) = session.run({"Input3": image}).values()
    assert scores.shape == published.shape
    assert np.linalg.norm(scores - published) <= 1e-4 * np.linalg.norm(published)
    assert scores.argmax() == digit


@each_engine
def test_ultraface_finds_the_one_face(shared, picture, assert_matches_onnx_runtime, engine):
    path = shared / "ultraface" / "version-RFB-320.onnx"
    feeds = {"input": (picture(PORTRAIT, (320, 240)) - 127) / 128}
    outputs = muntin.Session(path, **engine).run(feeds)
    assert_matches_onnx_runtime(path, feeds, outputs)

    confident = outputs["boxes"][0, outputs["scores"][0, :, 1] > 0.9]
    assert len(confident) > 0
    # Several anchors see the same face. They must agree to a tenth of its size.
    assert np.abs(confident - [0.33, 0.20, 0.69, 0.55]).max() < 0.035


@each_tier
def test_yunet_finds_the_face(shared, picture, assert_matches_onnx_runtime, isa):
    path = shared / "yunet" / "face_detection_yunet_2023mar.onnx"
    feeds = on_canvas(picture(PORTRAIT), 640, 640)
    outputs = muntin.Session(path, isa=isa).run(feeds)
    assert_matches_onnx_runtime(path, feeds, outputs)

    score, box = best_face(outputs, 640)
    assert score > 0.9
    assert box == pytest.approx([268, 227, 168, 212], abs=1)


@each_engine
def test_dynamic_yunet_follows_changing_sizes(shared, picture, assert_matches_onnx_runtime, engine):
    path = shared / "yunet_dynamic" / "yunet_n_dynamic.onnx"
    session = muntin.Session(path, **engine)
    results = []
    for width, height in [(64, 64), (320, 192), (32, 96), (64, 64)]:
        feeds = on_canvas(picture(PORTRAIT, (width, height)), height, width)
        results.append(session.run(feeds))
        assert_matches_onnx_runtime(path, feeds, results[-1])
    for name, first in results[0].items():
        assert first.tobytes() == results[-1][name].tobytes(), name


@pytest.mark.parametrize("isa", muntin.isas())
def test_openseeface_as_onnx_runtime_saved_it(shared, picture, assert_matches_onnx_runtime, isa):
    path = shared / "openseeface" / "lm_model0_opt.onnx"
    session = muntin.Session(path, isa=isa)
    feeds = {session.inputs[0].name: picture(PORTRAIT, (224, 224)) / 64 - 2}
    assert_matches_onnx_runtime(path, feeds, session.run(feeds))
