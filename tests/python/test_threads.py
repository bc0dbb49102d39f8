"""Results do not depend on the number of threads. Each case is large enough to be divided."""

import pytest

import muntin
from engines import OPTIMISING_ENGINES, assert_same_network
from graphs import floats, ints, noise, single, weight
from oracles import onnx_runtime

IMAGE = noise(1, 35, 45, 43)
PER_CHANNEL = weight(noise(35))

MODELS = {
    "mean of all": single("ReduceMean", [noise(100_003)]),
    "sums of columns": single("ReduceSum", [noise(4099, 37), weight(ints(0))]),
    "deep matmul": single("MatMul", [noise(1, 4099), weight(noise(4099, 3))]),
    "wide matmul": single("MatMul", [noise(1, 531), weight(noise(531, 1001))]),
    "matmul in a grid": single("MatMul", [noise(131, 97), weight(noise(97, 371))]),
    "batched matmul": single("MatMul", [noise(3, 67, 301), noise(3, 301, 45)]),
    "conv": single("Conv", [IMAGE, weight(noise(37, 35, 3, 3))], pads=[1] * 4),
    "deep conv": single("Conv", [noise(1, 531, 7, 7), weight(noise(131, 531, 1, 1))]),
    "depthwise": single("Conv", [IMAGE, weight(noise(35, 1, 5, 5))], group=35, pads=[2] * 4),
    "transposed conv": single("ConvTranspose", [IMAGE, weight(noise(35, 9, 3, 3))], strides=[2, 2]),
    "average pool": single("AveragePool", [IMAGE], kernel_shape=[3, 3], pads=[1] * 4),
    "global pool": single("GlobalAveragePool", [IMAGE]),
    "instance norm": single("InstanceNormalization", [IMAGE, PER_CHANNEL, PER_CHANNEL]),
    "long softmax": single("Softmax", [noise(3, 100_003)]),
    "channel softmax": single("Softmax", [IMAGE], axis=1),
    "tanh": single("Tanh", [noise(300_007)]),
    "broadcast": single("Mul", [IMAGE, noise(35, 1, 1)]),
    "resize": single("Resize", [IMAGE, None, weight(floats(1, 1, 2, 2))], mode="linear"),
    "transpose": single("Transpose", [noise(531, 301)]),
    "concat": single("Concat", [IMAGE, -IMAGE, IMAGE], axis=3),
    "pad": single("Pad", [IMAGE, weight(ints(0, 1, 2, 3, 0, 3, 2, 1))], mode="reflect"),
}


@pytest.mark.parametrize("engine", OPTIMISING_ENGINES)
@pytest.mark.parametrize("name", MODELS)
def test_every_thread_count_gives_the_same_bits(name, engine):
    model, feeds = MODELS[name]
    alone, *others = (
        muntin.Session(model, threads=threads, **OPTIMISING_ENGINES[engine]).run(feeds)["output0"]
        for threads in (1, 2, 3, 7, 16)
    )
    assert_same_network(alone, *onnx_runtime(model, feeds))
    for output in others:
        assert output.tobytes() == alone.tobytes()
