"""One chunk of samples forward through the layers, and derivatives back."""

import math
from typing import Any

from mixdata.lanes import store, total, where
from nnfaithful.training.kernels import tables as t
from nnfaithful.training.kernels.compiler import at, inner
from nnfaithful.training.kernels.products import mix_rows
from nnfaithful.training.kernels.simd import LANES, clip, exp, load, repeat

EPSILON = 2.0**-52


@inner
def _activate(kind: int, values: Any, slopes: Any, rows: int, stride: int, width: int) -> None:
    """Turn net inputs into outputs, and note the slopes. The normalised kinds get their exponent only."""
    for row in range(rows):
        for q in range(row * stride, row * stride + width, LANES):
            n = load(values, q)
            a, slope = n, repeat(1.0)
            if kind == t.TANSIG:
                a = 2.0 / (1.0 + exp(-2.0 * n)) - 1.0
                slope = 1.0 - a * a
            elif kind == t.LOGSIG:
                a = 1.0 / (1.0 + exp(-1.0 * n))
                slope = a * (1.0 - a)
            elif kind == t.POSLIN or kind == t.SATLIN or kind == t.SATLINS:
                low, high = -1.0 if kind == t.SATLINS else 0.0, math.inf if kind == t.POSLIN else 1.0
                a, slope = clip(n, low, high), where(n < low, 0.0, where(high < n, 0.0, 1.0))
            elif kind == t.RADBAS:
                a = exp(-1.0 * n * n)
                slope = -2.0 * n * a
            elif kind == t.RADBASN:
                a, slope = -1.0 * n * n, -2.0 * n
            elif kind == t.TRIBAS:
                sign = where(n < 0.0, -1.0, 1.0)
                a, slope = clip(1.0 - sign * n, 0.0, 1.0), where(sign * n > 1.0, 0.0, -1.0 * sign)
            elif kind == t.ELLIOTSIG:
                shrink = 1.0 / (1.0 + n * where(n < 0.0, -1.0, 1.0))
                a, slope = n * shrink, shrink * shrink
            elif kind == t.HARDLIM or kind == t.HARDLIMS:
                a, slope = where(n < 0.0, 0.0 if kind == t.HARDLIM else -1.0, 1.0), repeat(0.0)
            elif kind == t.NETINV:
                a, slope = 1.0 / n, -1.0 / (n * n)
            store(values, q, a)
            store(slopes, q, slope)


@inner
def _normalise(values: Any, rows: int, stride: int, width: int) -> None:
    for column in range(0, width, LANES):
        peak, mass, end = load(values, column), repeat(0.0), rows * stride
        for q in range(column, end, stride):
            peak = clip(load(values, q), peak, math.inf)
        for q in range(column, end, stride):
            power = exp(load(values, q) - peak)
            store(values, q, power)
            mass = mass + power
        for q in range(column, end, stride):
            store(values, q, load(values, q) / mass)


@inner
def forward(layers: Any, links: Any, work: Any, weights: Any, width: int) -> None:
    stride = work.shape[1]
    for number in range(len(layers)):
        layer = layers[number]
        values = at(work, layer.value * stride)
        for index in range(layer.first, layer.last):
            link = links[index]
            source, w = at(work, link.row * stride), at(weights, link.weight)
            steps = (1, layer.size)
            mix_rows(
                values, layer.size, source, link.count, stride, width, w, steps, 1.0, index > layer.first
            )
        _activate(layer.transfer, values, at(work, layer.slope * stride), layer.size, stride, width)
        if layer.transfer >= t.SOFTMAX:
            _normalise(values, layer.size, stride, width)


@inner
def backward(layers: Any, links: Any, work: Any, weights: Any, width: int, shift: int) -> None:
    """From derivatives by the last layer's outputs to those by every net input, `shift` rows down."""
    stride = work.shape[1]
    for number in range(len(layers) - 1, -1, -1):
        layer = layers[number]
        delta, end = at(work, (layer.delta + shift) * stride), layer.size * stride
        values, slopes = at(work, layer.value * stride), at(work, layer.slope * stride)
        if layer.transfer >= t.SOFTMAX:
            for column in range(0, width, LANES):
                mean = repeat(0.0)
                for q in range(column, end, stride):
                    mean = mean + load(delta, q) * load(values, q)
                for q in range(column, end, stride):
                    store(delta, q, (load(delta, q) - mean) * load(values, q))
        if layer.transfer != t.PURELIN:
            for start in range(0, end, stride):
                for q in range(start, start + width, LANES):
                    store(delta, q, load(delta, q) * load(slopes, q))
        for index in range(layer.first, layer.last):
            link = links[index]
            if link.back >= 0:
                earlier, w = (
                    at(work, (link.back + shift) * stride),
                    at(weights, link.weight + link.ones * layer.size),
                )
                steps = (layer.size, 1)
                mix_rows(
                    earlier,
                    link.count - link.ones,
                    delta,
                    layer.size,
                    stride,
                    width,
                    w,
                    steps,
                    1.0,
                    link.adds > 0,
                )


@inner
def output_loss(
    kind: int, a: Any, delta: Any, target: Any, weight: Any, gain: float, offset: float, width: int
) -> float:
    """One output's summed loss; `delta` gets its derivative. A squared loss takes the weights' roots."""
    losses, entropy = repeat(0.0), 0.0
    for q in range(0, width, LANES):
        y, wanted, share = load(a, q) * gain + offset, load(target, q), load(weight, q)
        error = (y - wanted) * share
        if kind == t.SQUARED:
            losses, slope = losses + error * error, 2.0 * error
        elif kind == t.ABSOLUTE:
            slope = where(error < 0.0, -1.0, where(error > 0.0, 1.0, 0.0))
            losses = losses + error * slope
        else:
            y = clip(y, EPSILON, 1.0 - EPSILON)
            slope = -1.0 * wanted / y
            if kind == t.BINARY_ENTROPY:
                slope = slope + (1.0 - wanted) / (1.0 - y)
            store(delta, q, y)
            for i in range(q, q + LANES):
                if target[i] != 0:
                    entropy -= weight[i] * target[i] * math.log(delta[i])
                if target[i] != 1 and kind == t.BINARY_ENTROPY:
                    entropy -= weight[i] * (1 - target[i]) * math.log(1 - delta[i])
        store(delta, q, slope * share * gain)
    return total(losses) + entropy
