import math

import numpy as np

from cases import case, check, table
from engines import ROUNDING
from graphs import floats, noise

erf = np.vectorize(math.erf, otypes=[np.float64])

# An odd count, so that every vector width has a tail.
X = np.concatenate(
    [
        floats(0, 1e-20, -1e-20, 1e-4, -1e-4, 0.5, -0.5, 1, -1, 1.5, -1.5, 2.5, -2.5, 3, -3, 6),
        floats(20, -20, 50, -50, 80, -80),
        noise(199, low=-1, high=1),
        noise(200, low=-10, high=10),
    ]
)
POSITIVE = np.abs(X[1:])
HUGE = floats(89, -89, 104, -104, 1e4, -1e4, 1e30, -1e30, 3e38, -3e38)
INTEGERS = noise(3, 7, low=-99, high=99, dtype=np.int32)


def softplus(x):
    return np.logaddexp(x, 0)


def sigmoid(x):
    return np.exp(-softplus(-x))


def hard_sigmoid(x, alpha=0.2, beta=0.5):
    return np.clip(alpha * x + beta, 0, 1)


def elu(x, alpha=1.0):
    return np.where(x < 0, alpha * np.expm1(np.minimum(x, 0)), x)


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + erf(x / math.sqrt(2)))


def result(x, y):
    return np.abs(y)


def one(x, y):
    return np.maximum(np.abs(y), 1)


def argument(x, y):
    return np.abs(x)


#: Each function in float64, and the size that its error is relative to. That is the result's,
#: except where ONNX's formula adds larger terms that cancel, as in exp(x) − 1 or x·(1 + erf).
FUNCTIONS = {
    "Celu": (lambda x, alpha=1.0: alpha * elu(x / alpha), one),
    "Elu": (elu, one),
    "Erf": (erf, result),
    "Exp": (np.exp, result),
    "Gelu": (gelu, argument),
    "HardSigmoid": (hard_sigmoid, one),
    "HardSwish": (lambda x: x * hard_sigmoid(x, 1 / 6), argument),
    "Log": (np.log, result),
    "Mish": (lambda x: x * np.tanh(softplus(x)), argument),
    "Reciprocal": (np.reciprocal, result),
    "Selu": (
        lambda x, alpha=1.6732632423543772, gamma=1.0507009873554805: gamma * elu(x, alpha),
        one,
    ),
    "Sigmoid": (sigmoid, result),
    "Softplus": (softplus, one),
    "Softsign": (lambda x: x / (1 + np.abs(x)), result),
    "Swish": (lambda x, alpha=1.0: x * sigmoid(alpha * x), argument),
    "Tanh": (np.tanh, result),
}

#: Four units in the last place for exp, log, erf or tanh, and as many for the rest of a formula.
ROUNDINGS = 16

BOUNDED = ["Elu", "Erf", "Gelu", "HardSigmoid", "HardSwish", "Mish", "Sigmoid", "Softplus", "Tanh"]


@table(
    *(case(name, POSITIVE if name in ("Log", "Reciprocal") else X) for name in FUNCTIONS),
    *(case(name, HUGE) for name in [*BOUNDED, "Swish"]),
    case("Celu", X, alpha=0.5),
    case("Elu", X, alpha=0.25),
    case("Gelu", X, approximate="tanh"),
    case("Gelu", HUGE, approximate="tanh"),
    case("HardSigmoid", X, alpha=0.125, beta=0.75),
    case("Selu", X, alpha=1.5, gamma=0.75),
    case("Swish", X, alpha=1.75),
    case("Sigmoid", noise(2, 17, 3, 5)),
    case("Tanh", noise()),
    case("Tanh", noise(3, 0)),
    case("Exp", floats(-np.inf, -200, 88.5, 89, np.inf, np.nan)),
    case("Log", floats(0, -1, 1, 3e38, np.inf, np.nan)),
    case("Reciprocal", floats(0, -0.0, -3, np.inf, np.nan)),
    *(case(name, floats(-np.inf, np.inf, np.nan)) for name in ("Erf", "Sigmoid", "Tanh")),
)
def test_a_smooth_function_is_close_to_float64(row):
    function, error_scale = FUNCTIONS[row.operator]
    x = row.operands[0].astype(np.float64)
    with np.errstate(all="ignore"):
        y = function(x, **row.attributes)
        expected = np.asarray(y, np.float32)
    # A subnormal result may be flushed to zero.
    check(row, ROUNDINGS * ROUNDING * error_scale(x, y) + np.finfo(np.float32).tiny, [expected])


WIDE = np.concatenate([X, HUGE, floats(np.inf, -np.inf, 8388607.5, -8388609, 0.49999997)])


@table(
    *(case(name, WIDE) for name in ("Relu", "Abs", "Neg", "Floor", "Ceil", "Round", "LeakyRelu")),
    *(case(name, INTEGERS) for name in ("Abs", "Neg")),
    case("Relu", INTEGERS, since=14),
    case("Relu", noise(2, 17, 3, 5)),
    case("Sqrt", np.append(POSITIVE, floats(0, -1, np.inf))),
    case("LeakyRelu", X, alpha=0.3),
    case("LeakyRelu", X, alpha=-2.5),
    case("ThresholdedRelu", X),
    case("ThresholdedRelu", X, alpha=-1.5),
)
def test_a_function_with_one_rounding_is_exact(row):
    check(row)


@table(
    case("Clip", X),
    case("Clip", X, min=-0.5, max=6.0, until=10),
    case("Clip", X, min=0.25, until=10),
    case("Clip", X, max=0.25, until=10),
    case("Clip", X, np.float32(-0.5), np.float32(6), since=11),
    case("Clip", X, np.float32(0.25), since=11),
    case("Clip", X, None, np.float32(0.25), since=11),
    case("Clip", X, np.float32(2), np.float32(1), since=11),
    case("Clip", INTEGERS, np.int32(-5), np.int32(40), since=12),
    case("Clip", np.int64([2**60 + 1, 2**60 + 5, -1]), None, np.int64(2**60 + 3), since=12),
)
def test_clip_takes_its_limits_from_attributes_or_inputs(row):
    check(row)


@table(
    *(
        case("PRelu", noise(2, 17, 3, 5), noise(*shape, seed=1, low=-2, high=2))
        for shape in [(), (1,), (5,), (17, 1, 1), (1, 17, 1, 1), (2, 1, 3, 1), (2, 17, 3, 5)]
    ),
    case("PRelu", noise(1, 5, 5, 5), noise(5, seed=1)),
)
def test_prelu_broadcasts_its_slope(row):
    check(row)


@table(*(case(name, floats(np.nan, 1, -1)) for name in ("Relu", "LeakyRelu", "Abs", "Round")))
def test_a_nan_stays_one(row):
    check(row)
