"""Tiny decoders with random weights, in the forms that exporters give them."""

import numpy as np
from onnx import TensorProto, helper

from graphs import Graph, floats, ints, noise

VOCABULARY, WIDTH, LAYERS = 50, 24, 2
HEADS, SHARED_HEADS, HEAD_SIZE = 6, 2, 48
LONGEST = 700
WINDOW = 9
I64, F32 = TensorProto.INT64, TensorProto.FLOAT


def scalar(number):
    return np.int64(number)


class Layers:
    """What all forms share. A form says what the positions are, and how a layer attends."""

    opset = 18
    head_size = HEAD_SIZE

    def __init__(self, graph, inputs):
        self.g, self.inputs, self.presents = graph, inputs, {}

    @classmethod
    def declare(cls, graph):
        lists = {"input_ids": ["batch", "new"], "attention_mask": ["batch", "all"]}
        inputs = {name: graph.input(ints(), name, shape) for name, shape in lists.items()}
        for name in cls.cache_names():
            shape = ["batch", SHARED_HEADS, "past", cls.head_size]
            inputs[name] = graph.input(floats(), f"past_key_values.{name}", shape)
        return inputs

    @staticmethod
    def cache_names():
        return [f"{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")]

    @classmethod
    def build(cls):
        graph = Graph(cls.opset)
        layers = cls(graph, cls.declare(graph))
        results = {"logits": layers.logits(), **layers.presents}
        return finished(graph, [graph.Identity(x, outputs=[name]) for name, x in results.items()])

    def size(self, x, axis):
        return self.g.Gather(self.g.Shape(x), scalar(axis))

    def sizes(self, *sizes):
        listed = (ints(x) if isinstance(x, int) else self.g.Unsqueeze(x, ints(0)) for x in sizes)
        return self.g.Concat(*listed, axis=0)

    def project(self, x, rows, columns, seed):
        return self.g.MatMul(x, noise(rows, columns, seed=seed) * np.float32(2 / rows**0.5))

    def split(self, x):
        return self.g.Transpose(self.g.Reshape(x, ints(0, 0, -1, HEAD_SIZE)), perm=[0, 2, 1, 3])

    def merge(self, x):
        return self.g.Reshape(self.g.Transpose(x, perm=[0, 2, 1, 3]), ints(0, 0, -1))

    def embed(self):
        return self.g.Gather(noise(VOCABULARY, WIDTH), self.inputs["input_ids"])

    def after_attention(self, x, layer):
        return x

    def logits(self):
        g, x = self.g, self.embed()
        for layer in range(LAYERS):
            normal = g.LayerNormalization(x, noise(WIDTH, seed=layer) + 2)
            counts = HEADS, SHARED_HEADS, SHARED_HEADS
            parts = [
                self.project(normal, WIDTH, count * HEAD_SIZE, (layer, part))
                for part, count in enumerate(counts)
            ]
            attended = self.attend(layer, *parts)
            x = g.Add(x, self.project(attended, HEADS * HEAD_SIZE, WIDTH, layer))
            x = self.after_attention(x, layer)
        return self.project(g.Tanh(x), WIDTH, VOCABULARY, "head")

    def keep(self, layer, keys, values):
        self.presents |= {f"present.{layer}.key": keys, f"present.{layer}.value": values}

    def pasts(self, layer):
        return self.inputs[f"{layer}.key"], self.inputs[f"{layer}.value"]


def finished(graph, outputs):
    model = graph.model(*outputs)
    declared = helper.make_tensor_value_info("logits", F32, ["batch", "new", VOCABULARY])
    model.graph.output[0].CopyFrom(declared)
    return model.SerializeToString()


class GenAi(Layers):
    """As ONNX Runtime GenAI's builder writes it, which leaves even a head's size open."""

    head_size = "size"
    window = -1

    def attend(self, layer, queries, keys, values):
        g, mask = self.g, self.inputs["attention_mask"]
        last = g.Cast(g.Sub(g.ReduceSum(mask, ints(1), keepdims=0), ints(1)), to=TensorProto.INT32)
        total = g.Cast(self.size(mask, 1), to=TensorProto.INT32)
        angles = np.outer(np.arange(LONGEST), 0.7 ** np.arange(8)).astype(np.float32)
        result, *presents = g.GroupQueryAttention(
            queries, keys, values, *self.pasts(layer), last, total, np.cos(angles), np.sin(angles),
            outputs=3, domain="com.microsoft", num_heads=HEADS, kv_num_heads=SHARED_HEADS,
            do_rotary=1, local_window_size=self.window,
        )  # fmt: skip
        self.keep(layer, *presents)
        return result


class GenAiWithWindow(GenAi):
    window = WINDOW


class Standard(Layers):
    """With ONNX's own Attention."""

    opset = 23

    def attend(self, layer, queries, keys, values):
        seen = self.g.Cast(self.inputs["attention_mask"], to=TensorProto.BOOL)
        shape = self.sizes(1, 1, self.size(queries, 1), 1)
        mask = self.g.Expand(self.g.Unsqueeze(seen, ints(1, 2)), shape)
        result, *presents = self.g.Attention(
            queries, keys, values, mask, *self.pasts(layer),
            outputs=3, is_causal=1, q_num_heads=HEADS, kv_num_heads=SHARED_HEADS,
        )  # fmt: skip
        self.keep(layer, *presents)
        return result


class Traced(Layers):
    """As PyTorch traces it. Its positions come from the past's shape, and bias the scores."""

    def past_length(self):
        return self.size(self.inputs["0.key"], 2)

    def embed(self):
        g, x = self.g, super().embed()
        start = self.past_length()
        self.end = g.Add(start, self.size(x, 1))
        self.positions = g.Range(start, self.end, scalar(1))
        return g.Add(x, g.Gather(noise(LONGEST, WIDTH), self.positions))

    def whole(self, layer, keys, values):
        pairs = zip(self.pasts(layer), (keys, values), strict=True)
        presents = [self.g.Concat(*pair, axis=-2) for pair in pairs]
        self.keep(layer, *presents)
        return presents

    def repeated(self, x):
        batch, heads, length, size = (self.size(x, axis) for axis in range(4))
        group = HEADS // SHARED_HEADS
        x = self.g.Expand(
            self.g.Unsqueeze(x, ints(2)), self.sizes(batch, heads, group, length, size)
        )
        return self.g.Reshape(x, self.sizes(batch, HEADS, length, size))

    def mask(self, keys):
        g = self.g
        places = g.Range(g.Sub(self.end, self.size(keys, 2)), self.end, scalar(1))
        distances = g.Sub(g.Unsqueeze(self.positions, ints(1)), places)
        buckets = g.Clip(distances, scalar(0), scalar(30))
        bias = g.Transpose(g.Gather(noise(31, HEADS), buckets), perm=[2, 0, 1])
        return g.Where(self.is_seen(distances), bias, np.float32(-np.inf))

    def is_seen(self, distances):
        given = self.g.Cast(self.inputs["attention_mask"], to=TensorProto.BOOL)
        return self.g.And(
            self.g.GreaterOrEqual(distances, scalar(0)), self.g.Unsqueeze(given, ints(1, 2))
        )

    def softmax_sum(self, queries, keys, values, mask=None):
        g = self.g
        scores = g.Mul(g.MatMul(queries, g.Transpose(keys, perm=[0, 1, 3, 2])), np.float32(0.2))
        return self.merge(g.MatMul(g.Softmax(g.Add(scores, mask) if mask else scores), values))

    def attend(self, layer, queries, keys, values):
        keys, values = map(self.repeated, self.whole(layer, self.split(keys), self.split(values)))
        return self.softmax_sum(self.split(queries), keys, values, self.mask(keys))


class Flattened(Traced):
    """As older exports of BART: heads are part of the batch, but for where the mask is added."""

    def softmax_sum(self, queries, keys, values, mask=None):
        g, apart = self.g, self.sizes(-1, HEADS, self.size(queries, 2), self.size(keys, 2))

        def flat(x):
            return g.Reshape(x, self.sizes(-1, self.size(x, 2), self.size(x, 3)))

        scores = g.MatMul(
            flat(g.Mul(queries, np.float32(0.2))), g.Transpose(flat(keys), perm=[0, 2, 1])
        )
        sums = g.MatMul(g.Softmax(flat(g.Add(g.Reshape(scores, apart), mask))), flat(values))
        return self.merge(g.Reshape(sums, g.Shape(queries)))


class Truncating(Traced):
    """Its presents keep only a window, so they are no past with rows appended."""

    def past_length(self):
        total, new = (self.size(self.inputs[name], 1) for name in ("attention_mask", "input_ids"))
        return self.g.Sub(total, new)

    def keep(self, layer, *presents):
        super().keep(
            layer, *(self.g.Slice(x, ints(-WINDOW), ints(LONGEST), ints(2)) for x in presents)
        )

    def is_seen(self, distances):
        is_near = self.g.Less(distances, scalar(WINDOW))
        return self.g.And(self.g.GreaterOrEqual(distances, scalar(0)), is_near)


class Switching(Traced):
    """It takes other embeddings from some length on, as Phi-3 takes other angles."""

    def embed(self):
        x = super().embed()
        branches = {}
        for name, factor in (("then_branch", 1), ("else_branch", -1)):
            body = self.g.body(name)
            branches[name] = body.as_attribute(body.Identity(noise(WIDTH) * np.float32(factor)))
        return self.g.Add(x, self.g.If(self.g.Greater(self.end, scalar(12)), **branches))


class Merged(Traced):
    """Optimum's merged encoder-decoder: one branch has a past, and one computes the encoder's."""

    def __init__(self, graph, inputs, has_past):
        super().__init__(graph, inputs)
        self.has_past = has_past

    @classmethod
    def build(cls):
        graph = Graph(cls.opset)
        inputs = cls.declare(graph)
        inputs["encoder"] = graph.input(
            floats(), "encoder_hidden_states", ["batch", "source", WIDTH]
        )
        for part in ("key", "value"):
            shape = ["batch", HEADS, "source", HEAD_SIZE]
            inputs[part] = graph.input(floats(), f"past_key_values.0.encoder.{part}", shape)
        branches = {}
        for name, has_past in (("then_branch", True), ("else_branch", False)):
            layers = cls(graph.body(name), inputs, has_past)
            results = {"logits": layers.logits(), **layers.presents}
            branches[name] = layers.g.as_attribute(*results.values())
        condition = graph.input(np.array([True]), "use_cache_branch")
        return finished(graph, graph.If(condition, outputs=list(results), **branches))

    def past_length(self):
        return super().past_length() if self.has_past else self.g.Identity(scalar(0))

    def whole(self, layer, keys, values):
        if self.has_past:
            return super().whole(layer, keys, values)
        self.keep(layer, keys, values)
        return keys, values

    def after_attention(self, x, layer):
        if layer > 0:
            return x
        both, size = [], HEADS * HEAD_SIZE
        for part in ("key", "value"):
            if self.has_past:
                present = self.g.Identity(np.zeros((0, HEADS, 1, HEAD_SIZE), np.float32))
            else:
                present = self.split(self.project(self.inputs["encoder"], WIDTH, size, part))
            self.presents[f"present.0.encoder.{part}"] = present
            both.append(self.inputs[part] if self.has_past else present)
        attended = self.softmax_sum(self.split(self.project(x, WIDTH, size, "query")), *both)
        return self.g.Add(x, self.project(attended, size, WIDTH, "cross"))


class FedBack:
    """Gives each present back as the past. `run` takes feeds, and returns outputs by name."""

    def __init__(self, run, specs, batch=1, encoder_output=None):
        self.run, self.names, self.length = run, [spec.name for spec in specs], 0
        self.feeds = {
            spec.name: np.zeros((batch, spec.shape[1], 0, HEAD_SIZE), np.float32)
            for spec in specs
            if spec.name.startswith("past")
        } | {"encoder_hidden_states": encoder_output}

    def feed(self, tokens, padding=0):
        """`padding` hides so many of the first sequence's first tokens, but for the very first."""
        tokens = np.atleast_2d(np.int64(tokens))
        mask = np.ones((len(tokens), self.length + tokens.shape[1]), np.int64)
        mask[0, 1 : 1 + padding] = 0
        has_past = np.array([self.length > 0])
        self.feeds |= {"input_ids": tokens, "attention_mask": mask, "use_cache_branch": has_past}
        outputs = self.run({name: self.feeds[name] for name in self.names})
        for name, present in outputs.items():
            if self.length == 0 or ".encoder." not in name:
                self.feeds[name.replace("present", "past_key_values")] = present
        self.length += tokens.shape[1]
        return outputs
