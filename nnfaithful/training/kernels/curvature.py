"""J'J without J, and the damped solve.

Between weights (i, a) and (j, b), where i and j are neurons and a and b their inputs, J'J is the sum over
samples of (sum over outputs of d_i d_j) (x_a x_b). The outputs are thus summed before the large product, and
within one layer each bracket is symmetric on its own, so only a quarter of the entries differ.
"""

import math
from typing import Any

from mixdata.lanes import store, total
from nnfaithful.training.kernels import tables as t
from nnfaithful.training.kernels.compiler import allow_interrupt, at, entry, inner
from nnfaithful.training.kernels.products import STRIP, add_dots, mix_rows
from nnfaithful.training.kernels.simd import LANES, load, repeat

PANEL = 64  # rows of the Cholesky factor finished between updates of the rest


@inner
def _form(
    factors: Any, first: int, count: int, terms: int, work: Any, into: int, slab: int, width: int
) -> None:
    stride = work.shape[1]
    for index in range(count):
        factor = factors[first + index]
        u, v, out = (
            at(work, factor.u * stride),
            at(work, factor.v * stride),
            at(work, (into + index) * stride),
        )
        for q in range(0, width, LANES):
            store(out, q, load(u, q) * load(v, q))
        for _ in range(terms - 1):
            u, v = at(u, slab * stride), at(v, slab * stride)
            for q in range(0, width, LANES):
                store(out, q, load(out, q) + load(u, q) * load(v, q))


@inner
def add_blocks(settings: Any, blocks: Any, factors: Any, work: Any, sums: Any, width: int) -> None:
    """Add a chunk of samples to the sums. Side a waits in cache while b passes, LANES rows at a time."""
    stride, place = work.shape[1], 0
    held, formed = at(work, settings.held * stride), at(work, settings.formed * stride)
    for number in range(len(blocks)):
        block = blocks[number]
        allow_interrupt()
        _form(factors, block.a, block.a_count, block.a_terms, work, settings.held, settings.slab, width)
        for b in range(block.b, block.b + block.b_count, LANES):
            count = min(LANES, block.b + block.b_count - b)
            rows = min(block.a_count, b + LANES - block.b) if block.triangular else block.a_count
            _form(factors, b, count, block.b_terms, work, settings.formed, settings.slab, width)
            add_dots(at(sums, place), LANES, held, rows, formed, stride, width)
            place += block.a_count * LANES


@inner
def assemble(blocks: Any, factors: Any, sums: Any, curvature: Any, scale: float) -> None:
    """Put each sum in its places in the upper triangle."""
    matrix, stride, place = at(curvature, 0), curvature.shape[1], 0
    for number in range(len(blocks)):
        block = blocks[number]
        for b in range(block.b, block.b + block.b_count, LANES):
            count = min(LANES, block.b + block.b_count - b)
            for a in range(min(block.a_count, b + LANES - block.b) if block.triangular else block.a_count):
                left = factors[block.a + a]
                for lane in range(count):
                    right, value = factors[b + lane], sums[place + a * LANES + lane] * scale
                    i, j = left.down + right.down, left.across + right.across
                    matrix[min(i, j) * stride + max(i, j)] = value
                    if block.mirrored:
                        i, j = left.down + right.across, left.across + right.down
                        matrix[min(i, j) * stride + max(i, j)] = value
            place += block.a_count * LANES


@entry
def solve_damped(curvature: Any, factor: Any, vectors: Any, damping: float) -> bool:
    """Solve (curvature + damping I) STEP = -SLOPE / 2 by Cholesky; False if rounding has made it singular.

    The right-hand side rides along as column n, which does the forward substitution.
    """
    n, stride = factor.shape
    width = (n // LANES + 1) * LANES
    u, h = at(factor, 0), at(curvature, 0)
    for i in range(n):
        for q in range(i * stride + i // LANES * LANES, i * stride + width, LANES):
            store(u, q, load(h, q))
        u[i * stride + i] += damping
        u[i * stride + n] = -0.5 * vectors[t.SLOPE, i]
    steps = (1, stride)
    for top in range(0, n, PANEL):
        allow_interrupt()
        bottom = min(top + PANEL, n)
        for i in range(top, bottom):
            left, row = i // LANES * LANES, at(u, i * stride)
            group = i // 4 * 4  # four rows at once take what the panel's earlier groups owe them
            first, count = (top, min(4, n - i)) if i == group else (group, 1)
            mix_rows(at(row, left), count, at(u, first * stride + left), i - first, stride, width - left,
                     at(u, first * stride + i), steps, -1.0, True)  # fmt: skip
            if not row[i] > 0:
                return False
            shrink = 1 / math.sqrt(row[i])
            for q in range(left, width, LANES):
                store(row, q, load(row, q) * shrink)
        for left in range(bottom, width if bottom < n else 0, STRIP):
            across, panel = min(STRIP, width - left), at(u, top * stride)
            mix_rows(at(u, bottom * stride + left), min(left + across, n) - bottom, at(panel, left),
                     bottom - top, stride, across, at(panel, bottom), steps, -1.0, True)  # fmt: skip
    step = at(vectors, t.STEP * vectors.shape[1])
    for i in range(n - 1, -1, -1):
        row, edge, known = at(u, i * stride), (i // LANES + 1) * LANES, repeat(0.0)
        for q in range(edge, width, LANES):  # STEP is zero from n on
            known = known + load(row, q) * load(step, q)
        rest = row[n] - total(known)
        for j in range(min(edge, n) - 1, i, -1):
            rest -= row[j] * step[j]
        step[i] = rest * (1 / row[i])
    return True
