"""Vector operations for the kernels: log and exp, level-1 BLAS, and two ways to sample."""

import math
from typing import Any

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.selector.search.core.compiled import kernel

# Enough terms for full precision, once the argument has been brought near 1 or 0.
_LOG_SERIES = tuple(2 / odd for odd in range(21, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_LOG_2 = math.log(2)
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@kernel
def log(x: float) -> float:
    """The logarithm of a positive number. Unlike the C library's, loops over it vectorise."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return float(np.int32(exponent) * _LOG_2 + ratio * _polynomial(_LOG_SERIES, ratio * ratio))


@kernel
def exp(x: float) -> float:
    """The exponential of x <= 0, vectorisable, and 0 below -300 to avoid slow subnormals."""
    clipped = x if x > -300.0 else -300.0
    exponent = np.floor(clipped * (1 / _LOG_2) + 0.5)
    scale = np.int64((np.int32(exponent) + 1023) << 52).view(np.float64)
    value = scale * _polynomial(_EXP_SERIES, clipped - exponent * _LOG_2)
    return float(value) if x > -300.0 else 0.0


@kernel
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """By Horner's rule, with the highest power first."""
    value = 0.0
    for i in range(len(coefficients)):
        value = value * x + coefficients[i]
    return value


@kernel
def dot(a: Floats, b: Floats, length: int) -> float:
    """The inner product of the first `length` entries."""
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@kernel
def add_scaled(target: Floats, factor: float, source: Floats, length: int) -> None:
    """target += factor * source, over the first `length` entries."""
    for i in range(length):
        target[i] += factor * source[i]


@kernel
def copy(target: Any, source: Any, length: int) -> None:
    """target = source, over the first `length` entries."""
    for i in range(length):
        target[i] = source[i]


@kernel
def fill(target: Any, value: Any, length: int) -> None:
    """target = value, over the first `length` entries."""
    for i in range(length):
        target[i] = value


@kernel
def pick(weights: Floats, length: int, target: float) -> int:
    """Inverse-transform sampling: the index at which the sum of the weights passes the `target`.

    If it never does, rounding is to blame, and it is the last index with any weight.
    """
    last = 0
    for i in range(length):
        if weights[i] > 0:
            target -= weights[i]
            last = i
            if target < 0:
                return last
    return last


@kernel
def thin(copies: float, running: Floats) -> float:
    """Systematic sampling of a stream: what to multiply an item's weight by, or 0 to skip it.

    `copies` is how often the item would be drawn on average. One that is certain to be drawn keeps
    its weight. The others advance the single number in `running`, and are kept when it passes 1.
    """
    if copies >= 1:
        return 1.0
    running[0] += copies
    if running[0] < 1:
        return 0.0
    running[0] -= 1
    return 1 / copies
