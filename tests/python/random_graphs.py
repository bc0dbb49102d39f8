"""Seeded random image networks, made to find what passes and the memory plan get wrong together."""

import dataclasses
import random

import numpy as np
import onnx
from onnx import numpy_helper

import layers
from graphs import Graph, element_type, floats, ints, noise

MAX_CHANNELS = 64
MAX_SIDE = 40


@dataclasses.dataclass(frozen=True)
class Image:
    name: str
    channels: int
    #: Its height and width for each of the inputs that the graph will be run on.
    sizes: tuple

    def becomes(self, name, channels=None, resize=lambda height, width: (height, width)):
        return Image(name, channels or self.channels, tuple(resize(*size) for size in self.sizes))

    def smallest_side(self):
        return min(map(min, self.sizes))

    def largest_side(self):
        return max(map(max, self.sizes))


def strided(stride):
    return lambda height, width: (-(-height // stride), -(-width // stride))


def retyped(model, source, target):
    """A copy in which one float type has become another, but in the scales of a Resize."""
    model = onnx.load_from_string(model.SerializeToString())
    graph = model.graph
    scales = {node.input[2] for node in graph.node if node.op_type == "Resize"}
    for tensor in graph.initializer:
        if tensor.data_type == element_type(source) and tensor.name not in scales:
            array = numpy_helper.to_array(tensor).astype(target)
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    for value in [*graph.input, *graph.output]:
        value.type.tensor_type.elem_type = element_type(target)
    return model


class RandomNetwork:
    """Each layer method returns a new image, or None if it does not suit the one it is given."""

    def __init__(self, seed, dynamic):
        self.random = random.Random(seed)
        self.graph = Graph(opset=17)
        channels = self.random.choice([1, 3, 4, 8, 18])
        shapes = [
            (self.random.choice([1, 1, 2]), channels, *self.random.choices(range(3, 25), k=2))
            for _ in range(2 if dynamic else 1)
        ]
        #: What to run it on. A dynamic network returns to its first shape.
        self.feeds = [{"x": noise(*shape, seed=seed)} for shape in [*shapes, shapes[0]]]
        declared = ["batch", channels, "height", "width"] if dynamic else None
        x = self.graph.input(self.feeds[0]["x"], "x", declared)
        self.images = [Image(x, channels, tuple(shape[2:] for shape in shapes))]
        self.grow(self.random.randint(4, 16))
        self.outputs = self.choose_outputs()

    def grow(self, count):
        often = [self.conv, self.conv, self.depthwise, self.activation, self.combine]
        rarely = [self.conv_transpose, self.batch_norm, self.constant, self.pool, self.pad]
        rarely += [self.concat, self.split, self.slice, self.shuffle, self.transpose]
        rarely += [self.resize, self.gate, self.softmax, self.copy]
        while len(self.images) <= count:
            # Mostly extend the newest image, which makes the chains that fuse.
            x = self.images[-1] if self.random.random() < 0.75 else self.random.choice(self.images)
            y = self.random.choice(2 * often + rarely)(x)
            if y:
                self.images.append(y)

    def choose_outputs(self):
        graph = self.graph
        heads = [
            lambda x: x,
            lambda x: x,
            graph.Identity,
            graph.Flatten,
            lambda x: graph.Flatten(graph.GlobalAveragePool(x)),
            lambda x: graph.Transpose(x, perm=self.random.sample(range(4), 4)),
            lambda x: graph.Reshape(graph.Transpose(x, perm=[0, 2, 3, 1]), ints(0, -1)),
            lambda x: graph.ReduceMean(x, axes=self.random.sample(range(4), 2), keepdims=0),
        ]
        # An image may be chosen twice, and the input may be chosen too.
        chosen = [self.images[-1], *self.random.choices(self.images, k=self.random.randint(0, 3))]
        return [self.random.choice(heads)(image.name) for image in chosen]

    def partner(self, x, same_channels):
        return self.random.choice(
            [
                image
                for image in self.images
                if image.sizes == x.sizes and (not same_channels or image.channels == x.channels)
            ]
        )

    def convolve(self, x, filters, group):
        kernel = self.random.choice([(1, 1), (1, 1), (3, 3), (3, 3), (1, 3), (5, 3)])
        stride = self.random.choice([1, 1, 1, 2])
        dilation = self.random.choice([1, 1, 1, 2])
        window = {
            "strides": [stride] * 2,
            "dilations": [dilation] * 2,
            "pads": [dilation * (side // 2) for side in kernel] * 2,
        }
        bias = self.random.random() < 0.7
        y = layers.conv(
            self.graph, x.name, x.channels, filters, kernel, bias=bias, group=group, **window
        )
        return x.becomes(y, filters, strided(stride))

    def conv(self, x):
        filters = self.random.choice([x.channels, x.channels, 1, 6, 16, 19, 32])
        grouped = x.channels % 2 == filters % 2 == 0 and self.random.random() < 0.3
        return self.convolve(x, filters, 2 if grouped else 1)

    def depthwise(self, x):
        multiplier = self.random.choice([1, 1, 2]) if 2 * x.channels <= MAX_CHANNELS else 1
        return self.convolve(x, multiplier * x.channels, x.channels)

    def conv_transpose(self, x):
        if 2 * x.largest_side() > MAX_SIDE:
            return None
        y = layers.conv_transpose(self.graph, x.name, x.channels, 6, 2 - x.channels % 2)
        return x.becomes(y, 6, lambda height, width: (2 * height, 2 * width))

    def batch_norm(self, x):
        return x.becomes(layers.batch_norm(self.graph, x.name, x.channels))

    def activation(self, x):
        name = self.random.choice(["Relu", "Relu", "LeakyRelu", "Tanh", "Sigmoid", "HardSigmoid"])
        y = self.graph.node(name, x.name)
        if "Sigmoid" in name and self.random.random() < 0.7:
            self.images.append(x.becomes(y))
            y = self.graph.Mul(x.name, y)
        return x.becomes(y)

    def combine(self, x):
        name = self.random.choice(["Add", "Add", "Add", "Sub", "Max"])
        operands = self.random.sample([x.name, self.partner(x, same_channels=True).name], 2)
        return x.becomes(self.graph.node(name, *operands))

    def constant(self, x):
        shape = self.random.choice([(), (1,), (x.channels, 1, 1), (1, x.channels, 1, 1)])
        operands = self.random.sample([x.name, layers.weights(self.graph, *shape)], 2)
        return x.becomes(self.graph.node(self.random.choice(["Add", "Sub", "Mul"]), *operands))

    def pool(self, x):
        name = self.random.choice(["MaxPool", "AveragePool"])
        stride = self.random.choice([1, 2])
        y = self.graph.node(name, x.name, kernel_shape=[3, 3], pads=[1] * 4, strides=[stride] * 2)
        return x.becomes(y, resize=strided(stride))

    def pad(self, x):
        mode = self.random.choice(["constant", "constant", "edge"])
        y = self.graph.Pad(x.name, ints(0, 0, 1, 0, 0, 0, 1, 2), mode=mode)
        return x.becomes(y, resize=lambda height, width: (height + 2, width + 2))

    def concat(self, x):
        parts = [x, *(self.partner(x, False) for _ in range(self.random.randint(1, 2)))]
        self.random.shuffle(parts)
        channels = sum(part.channels for part in parts)
        if channels > MAX_CHANNELS:
            return None
        axis = self.random.choice([1, -3])
        return x.becomes(self.graph.Concat(*(part.name for part in parts), axis=axis), channels)

    def split(self, x):
        if x.channels < 2:
            return None
        cut = self.random.randrange(1, x.channels)
        first, second = self.graph.Split(x.name, ints(cut, x.channels - cut), axis=1, outputs=2)
        self.images.append(x.becomes(first, cut))
        return x.becomes(second, x.channels - cut)

    def slice(self, x):
        if x.smallest_side() < 2:
            return None
        start = self.random.randrange(x.channels)
        if self.random.random() < 0.5:
            y = self.graph.Slice(x.name, ints(start), ints(x.channels), ints(1))
            return x.becomes(y, x.channels - start)
        y = self.graph.Slice(x.name, ints(1, -1), ints(999, -999), ints(2, 3), ints(1, -2))
        return x.becomes(y, resize=lambda height, width: (height - 1, (width + 1) // 2))

    def shuffle(self, x):
        """ShuffleNet's, with its shapes computed in the graph as PyTorch exports them."""
        if x.channels % 2:
            return None
        graph = self.graph
        shape = graph.Shape(x.name)
        batch, plane = graph.Gather(shape, ints(0)), graph.Slice(shape, ints(2), ints(4))
        halves = graph.Reshape(x.name, graph.Concat(batch, ints(2, x.channels // 2), plane, axis=0))
        return x.becomes(graph.Reshape(graph.Transpose(halves, perm=[0, 2, 1, 3, 4]), shape))

    def transpose(self, x):
        if self.random.random() < 0.5:
            y = self.graph.Transpose(x.name, perm=[0, 1, 3, 2])
            return x.becomes(y, resize=lambda height, width: (width, height))
        channels_last = self.graph.Transpose(x.name, perm=[0, 2, 3, 1])
        shifted = self.graph.Add(channels_last, layers.weights(self.graph, x.channels))
        return x.becomes(self.graph.Transpose(shifted, perm=[0, 3, 1, 2]))

    def resize(self, x):
        if 2 * x.largest_side() > MAX_SIDE:
            return None
        mode = self.random.choice(["nearest", "linear"])
        y = self.graph.Resize(x.name, None, floats(1, 1, 2, 2), mode=mode)
        return x.becomes(y, resize=lambda height, width: (2 * height, 2 * width))

    def gate(self, x):
        name = self.random.choice(["ReduceMean", "ReduceMax"])
        reduced = self.graph.node(name, x.name, axes=self.random.choice([[2, 3], [1], [-1], [0]]))
        return x.becomes(self.graph.Mul(self.graph.Sigmoid(reduced), x.name))

    def softmax(self, x):
        y = self.graph.Softmax(x.name, axis=self.random.choice([1, 2, -1]))
        return x.becomes(self.graph.Mul(y, np.float32(4)))

    def copy(self, x):
        return x.becomes(self.graph.node(self.random.choice(["Identity", "Dropout"]), x.name))
