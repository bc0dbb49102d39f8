"""The .npy files that `muntin run` reads and writes."""

import io
import resource
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command import call, failure, identity_model, input_made_from, report, write
from graphs import Graph, floats, noise


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "code", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]
)
def test_every_type_order_and_byte_order_comes_back_equal(tmp_path, code, order, byte_order):
    values = (np.arange(24).reshape(2, 3, 4) % 11).astype(code)
    file = write(tmp_path / "x.npy", values.astype(byte_order + code, order=order))
    model = identity_model(tmp_path, values.shape, values.dtype)
    assert_array_equal(input_made_from(model, file), values, strict=True)


@pytest.mark.parametrize("shape", [(), (1,), (0, 3), (1, 2, 1, 2, 1, 2, 1, 2)])
def test_scalars_empty_arrays_and_high_ranks_come_back_equal(tmp_path, shape):
    values = noise(*shape)
    model = identity_model(tmp_path, [None] * len(shape))
    assert_array_equal(
        input_made_from(model, write(tmp_path / "x.npy", values)), values, strict=True
    )


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_of_the_format_is_read(tmp_path, version):
    file = write(tmp_path / "x.npy", npy_bytes(noise(5), version))
    assert_array_equal(input_made_from(identity_model(tmp_path, [5]), file), noise(5))


GOOD = npy_bytes(noise(2, 3))
BAD = {
    "ends inside its .npy header": GOOD[:40],
    "takes 24 bytes, but 23 follow": GOOD[:-1],
    "takes 24 bytes, but 25 follow": GOOD + b"\0",
    "takes 24000000000000 bytes": GOOD.replace(b"3), }" + 12 * b" ", b"3000000000000), }"),
    "not a tuple of sizes": GOOD.replace(b"(2, 3)", b"(2,-3)"),
    'has no "shape"': GOOD.replace(b"shape", b"sizes"),
    "version is 9": GOOD.replace(b"NUMPY\1", b"NUMPY\11"),
    "dtype is <c8": npy_bytes(np.ones(2, np.complex64)),
    "holds records": npy_bytes(np.ones(2, [("a", "f4")])),
    'input "x" is F32, not F64': npy_bytes(np.ones((2, 3))),
    'input "x" has the shape 2x3, not 3x2': npy_bytes(noise(3, 2)),
    "neither a .npy file nor": b"",
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_the_cause(tmp_path, cause):
    file = write(tmp_path / "bad.npy", BAD[cause])
    message = failure("run", identity_model(tmp_path, [2, 3]), file)
    assert "bad.npy" in message
    assert cause in message


def test_outputs_get_safe_and_distinct_file_names(tmp_path):
    files = {
        "a/b:0": "a_b_0-2.npy",
        "a_b_0": "a_b_0.npy",
        "A_B_0": "A_B_0-3.npy",
        "../x": "_._x.npy",
        "-rf": "_rf.npy",
        'say "é"\n': "say______.npy",
        300 * "n": 128 * "n" + ".npy",
    }
    graph = Graph()
    x = graph.input(floats(0))
    for number, name in enumerate(files):
        graph.Add(x, floats(number), outputs=[name])
    model = write(tmp_path / "model.onnx", graph.build(*files))
    out = tmp_path / "new" / "folder"

    result = report("run", model, write(tmp_path / "x.npy", floats(10)), "--out", out)

    assert {output["name"]: output["file"] for output in result["outputs"]} == {
        name: str(out / file) for name, file in files.items()
    }
    assert len(list(out.iterdir())) == len(files)
    for number, file in enumerate(files.values()):
        assert np.load(out / file) == 10 + number


def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    model, out = identity_model(tmp_path, [None]), tmp_path / "out"
    call("run", model, write(tmp_path / "small.npy", floats(1)), "--out", out)
    large = write(tmp_path / "large.npy", noise(1000))

    message = failure("run", model, large, "--out", out, preexec_fn=limit_file_size)

    assert f"cannot write {out / 'y.npy'}: File too large" in message
    assert [file.name for file in out.iterdir()] == ["y.npy"]
    assert_array_equal(np.load(out / "y.npy"), floats(1))


def test_an_out_that_is_no_folder_is_an_error(tmp_path):
    file = write(tmp_path / "x.npy", floats(1))
    assert "cannot make the folder" in failure(
        "run", identity_model(tmp_path, [1]), file, "--out", file
    )
