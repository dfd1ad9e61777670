"""Splitting touching stones, in a slice or a volume.

Every pixel climbs the distance map to a summit. Basins are then merged, widest neck first, unless the
neck is clearly narrower than both bodies. The distance map of a convex stone has no neck, so whole
stones stay whole however long or angular they are.
"""

import itertools

import numpy as np

from mixdata.jit import allocating_kernel

SEAM_HEIGHT = 0.01
"""Added to the distance map within stones, so that seams join the nearest body."""
WIDE_NECK_MM = 5.0
WIDE_NECK_SHARE = 0.7
"""Stones seldom touch over such a width, so a wider neck must be narrower in proportion to be cut."""
GRAIN_MM = 6.0
"""Below this width, the ratio rises steadily towards 1."""
LEAST_DIP_PX = 0.35
"""A shallower dip of the distance map comes from the pixel grid."""
_RUN = 512


@allocating_kernel
def _climb(height: np.ndarray, steps: np.ndarray, basin: np.ndarray) -> int:
    """Number the basins from 1 and return their count. Ties go to the later pixel, so no path loops."""
    bits = height.view(np.int32)  # positive floats order as their bits do, so the search needs no branch
    tops = np.empty(_RUN, np.int64)
    for first in range(steps[-1], height.size - steps[-1], _RUN):  # short runs, which vectorise
        size = min(_RUN, height.size - steps[-1] - first)
        own, way = bits[first : first + size], basin[first : first + size]
        for i in range(size):
            tops[i] = 0
        for k in range(steps.size):
            beside = bits[first + steps[k] :]
            for i in range(size):
                tops[i] = max(tops[i], (np.int64(beside[i]) << 5) | k)
        for i in range(size):  # until it is numbered, a pixel holds its way up
            way[i] = -1 - (tops[i] & 31) if own[i] > 0 else 0
    count = 0
    for start in range(height.size):
        here = start
        while basin[here] < 0:
            step = steps[-1 - basin[here]]
            if not step:
                count += 1
                basin[here] = count
            here += step
        number, here = basin[here], start
        while basin[here] < 0:
            step, basin[here] = steps[-1 - basin[here]], number
            here += step
    return count


@allocating_kernel
def _necks(
    height: np.ndarray,
    steps: np.ndarray,
    basin: np.ndarray,
    summit: np.ndarray,
    pairs: np.ndarray,
    necks: np.ndarray,
) -> int:
    """Fill in each basin's summit and the necks between basins; return how many necks there are."""
    found = 0
    # The last few necks of each basin, so that a long border is stored about once.
    recent = np.full((summit.size, 8), -1, np.int32)
    for here in range(height.size):
        own = basin[here]
        if not own:
            continue
        summit[own] = max(summit[own], height[here])
        for step in steps:
            other = basin[np.uint64(here + step)]
            if other == own or not other:
                continue
            neck = min(height[here], height[here + step])
            slot = recent[own, other & 7]
            if slot >= 0 and pairs[slot, 1] == other:
                necks[slot] = max(necks[slot], neck)
                continue
            if found < necks.size:
                pairs[found, 0], pairs[found, 1], necks[found] = own, other, neck
                recent[own, other & 7] = found
            found += 1
    return found


@allocating_kernel
def _root(parent: np.ndarray, node: np.int64) -> np.int64:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@allocating_kernel
def _merge(
    summit: np.ndarray, pairs: np.ndarray, necks: np.ndarray, parent: np.ndarray, ratio: float, wide_px: float
) -> None:
    for index in range(necks.size):
        first, second = _root(parent, np.int64(pairs[index, 0])), _root(parent, np.int64(pairs[index, 1]))
        if summit[first] < summit[second]:
            first, second = second, first
        body = summit[second]
        # A grain that clings to a stone has hardly any neck; cutting off a bump instead costs little.
        share = ratio + (1 - ratio) * ratio * max(0.0, 1 - body / (wide_px * GRAIN_MM / WIDE_NECK_MM))
        limit = min(share * body, max(wide_px, WIDE_NECK_SHARE * ratio * body))
        if necks[index] >= min(limit, body - LEAST_DIP_PX):
            parent[second] = first
    for node in range(parent.size):
        parent[node] = _root(parent, np.int64(node))


@allocating_kernel
def renumber(labels: np.ndarray, numbers: np.ndarray) -> None:
    """Replace each of the flat `labels` by its entry in `numbers`, in place."""
    for index in range(labels.size):
        labels[index] = numbers[np.uint32(labels[index])]


def split_bodies(height: np.ndarray, neck_ratio: float, pixel_mm: float) -> tuple[np.ndarray, int]:
    """Label the bodies of a float32 distance map that is 0 on its border; return labels and count."""
    strides = np.array(height.strides) // height.itemsize
    moves = np.array(list(itertools.product((-1, 0, 1), repeat=height.ndim)))
    steps = moves @ strides  # ascending, with the pixel itself in the middle
    labels = np.zeros(height.shape, np.int32)
    flat, basin = height.reshape(-1), labels.reshape(-1)
    count = _climb(flat, steps, basin)
    summit = np.zeros(count + 1, np.float32)
    forward = steps[steps > 0] if height.ndim == 2 else strides
    found, room = 16 * count, -1
    while found > room:
        room = found
        pairs, necks = np.empty((room, 2), np.int32), np.empty(room, np.float32)
        found = _necks(flat, forward, basin, summit, pairs, necks)
    order = np.argsort(-necks[:found], kind="stable")
    parent = np.arange(count + 1)
    _merge(summit, pairs[order], necks[order], parent, float(neck_ratio), WIDE_NECK_MM / 2 / pixel_mm)
    numbers = np.cumsum(parent == np.arange(count + 1), dtype=np.int32) - 1
    renumber(basin, numbers[parent])
    return labels, int(numbers[-1])
