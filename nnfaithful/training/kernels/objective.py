"""The performance on one set of samples, with its gradient and Gauss-Newton curvature."""

from typing import Any

from mixdata.lanes import store
from nnfaithful.training.kernels import tables as t
from nnfaithful.training.kernels.compiler import allow_interrupt, at, entry, inner
from nnfaithful.training.kernels.curvature import add_blocks, assemble
from nnfaithful.training.kernels.passes import backward, forward, output_loss
from nnfaithful.training.kernels.products import add_dots
from nnfaithful.training.kernels.simd import LANES, load, repeat


@inner
def _add_gradient(layers: Any, links: Any, work: Any, slope: Any, scratch: Any, width: int) -> None:
    stride = work.shape[1]
    for number in range(len(layers)):
        layer = layers[number]
        for index in range(layer.first, layer.last):
            link = links[index]
            for neuron in range(0, layer.size, LANES):
                for a in range(link.count):
                    store(scratch, a * LANES, repeat(0.0))
                delta = at(work, (layer.delta + neuron) * stride)
                add_dots(scratch, LANES, at(work, link.row * stride), link.count, delta, stride, width)
                for a in range(link.count):
                    for lane in range(min(LANES, layer.size - neuron)):
                        slope[link.weight + a * layer.size + neuron + lane] += scratch[a * LANES + lane]


@entry
def evaluate(job: t.Job, weights: Any, subset: int, order: int) -> float:
    """The performance. Order GRADIENT also fills SLOPE; CURVATURE adds half the Gauss-Newton Hessian."""
    settings, samples, last = job.settings[0], job.subsets[subset], job.layers[len(job.layers) - 1]
    layers, links, work, vectors = job.layers, job.links, job.work, job.vectors
    stride, columns, n = work.shape[1], job.data.shape[1], len(weights)
    w, slope, loss = at(weights, 0), at(vectors, t.SLOPE * vectors.shape[1]), samples.constant
    for i in range(n if order >= t.GRADIENT else 0):
        slope[i] = 0.0
    for q in range(0, len(job.sums) if order == t.CURVATURE else 0, LANES):
        store(at(job.sums, 0), q, repeat(0.0))
    for start in range(samples.start, samples.stop, stride):
        allow_interrupt()
        width = min(stride, samples.stop - start)
        for row in range(settings.inputs):
            source, target = at(job.data, row * columns + start), at(work, (1 + row) * stride)
            for q in range(0, width, LANES):
                store(target, q, load(source, q))
        forward(layers, links, work, w, width)
        shares = at(job.data, (settings.inputs + last.size) * columns + start)
        for k in range(last.size):
            a, delta = at(work, (last.value + k) * stride), at(work, (last.delta + k) * stride)
            wanted, share = at(job.data, (settings.inputs + k) * columns + start), at(shares, k * columns)
            loss += output_loss(
                settings.loss, a, delta, wanted, share, job.unscale[k, 0], job.unscale[k, 1], width
            )
        if order >= t.GRADIENT:
            backward(layers, links, work, w, width, 0)
            _add_gradient(layers, links, work, slope, at(work, settings.held * stride), width)
        if order == t.CURVATURE:
            for k in range(last.size):  # each output's own derivatives, in a slab of rows of its own
                for i in range(last.size):
                    delta, gain = (
                        at(work, (last.delta + k * settings.slab + i) * stride),
                        job.unscale[k, 0] * (i == k),
                    )
                    for q in range(0, width, LANES):
                        store(delta, q, load(shares, k * columns + q) * gain)
                backward(layers, links, work, w, width, k * settings.slab)
            add_blocks(settings, job.blocks, job.factors, work, job.sums, width)
    loss *= samples.scale
    if order == t.CURVATURE:
        assemble(job.blocks, job.factors, job.sums, job.curvature, samples.scale)
    for i in range(n if order >= t.GRADIENT else 0):
        slope[i] *= samples.scale * vectors[t.FREE, i]
    for i in range(n if settings.penalty or settings.frozen else 0):
        value, absolute = weights[i] * vectors[t.FREE, i], settings.loss == t.ABSOLUTE
        loss += settings.penalty * (abs(value) if absolute else value * value)
        if order >= t.GRADIENT:
            slope[i] += settings.penalty * (1.0 * (value > 0) - (value < 0) if absolute else 2 * value)
        if order == t.CURVATURE:
            for j in range(i, n if settings.frozen else i):
                job.curvature[i, j] *= vectors[t.FREE, i] * vectors[t.FREE, j]
            job.curvature[i, i] += settings.penalty
    return loss
