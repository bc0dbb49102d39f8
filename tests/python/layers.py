"""Layers with random weights, scaled so that a graph's values stay of order one."""

import math

from graphs import noise


def weights(graph, *shape, **limits):
    """Values that no other layer of this graph has."""
    return noise(*shape, seed=len(graph.initializers), **limits)


def conv(graph, x, channels, filters, kernel=(3, 3), *, bias=True, **attributes):
    """Unless it is told how to pad, it keeps the image's size."""
    shape = (filters, channels // attributes.get("group", 1), *kernel)
    limit = math.sqrt(3 / math.prod(shape[1:]))
    if "auto_pad" not in attributes:
        attributes.setdefault("pads", [side // 2 for side in kernel] * 2)
    biases = [weights(graph, filters)] if bias else []
    return graph.Conv(x, weights(graph, *shape, low=-limit, high=limit), *biases, **attributes)


def conv_transpose(graph, x, channels, filters, group=1):
    """Doubles the image's size."""
    limit = math.sqrt(3 * group / channels)
    kernel = weights(graph, channels, filters // group, 2, 2, low=-limit, high=limit)
    return graph.ConvTranspose(x, kernel, weights(graph, filters), strides=[2, 2], group=group)


def batch_norm(graph, x, channels):
    scale, bias, mean = weights(graph, 3, channels, low=-1.5, high=1.5)
    variance = weights(graph, channels, low=0.5, high=2)
    return graph.BatchNormalization(x, scale, bias, mean, variance, epsilon=0.1)
