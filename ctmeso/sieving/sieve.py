"""The sieve size of a stone: the side of the smallest square opening that it passes."""

from functools import partial

import numpy as np

from mixdata.jit import allocating_kernel

ANGLES = 8
"""Turns of the square that are tried about each direction of travel."""
TILTS_DEG = ((0, 1), (14, 6), (28, 11), (44, 14))
"""Directions of travel: their angle to the stone's long axis, and how many there are at that angle."""
ZOOMS = (1, 0.25, 0.06)


def _frames(zoom: float) -> np.ndarray:
    """Rotations (frame, row, column) whose first two columns are the normals of a square's sides."""
    tilt, heading = np.array(
        [(np.radians(zoom * tilt), 2 * np.pi * k / count) for tilt, count in TILTS_DEG for k in range(count)]
    ).T[:, :, None]
    first = np.array([np.cos(tilt) * np.cos(heading), np.cos(tilt) * np.sin(heading), -np.sin(tilt)])
    second = np.array([-np.sin(heading), np.cos(heading), 0 * tilt])
    turn = zoom * np.pi / 2 * (np.arange(ANGLES) / ANGLES - 0.5) - heading
    u, v = (
        side.reshape(3, -1).T
        for side in (
            first * np.cos(turn) + second * np.sin(turn),
            second * np.cos(turn) - first * np.sin(turn),
        )
    )
    return np.stack([u, v, np.cross(u, v)], axis=2).astype(np.float32)


@partial(allocating_kernel, fastmath=True)
def _smallest_openings(
    points: np.ndarray, starts: np.ndarray, axes: np.ndarray, openings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = openings.shape[1]
    sizes, choices = np.full(len(axes), 1e30), np.zeros(len(axes), np.int64)
    first, second, third = openings[0], openings[1], openings[2]
    low, high = np.empty(count, np.float32), np.empty(count, np.float32)
    for stone in range(len(axes)):
        turn = axes[stone]
        low[:], high[:] = 1e30, -1e30
        for k in range(starts[stone], starts[stone + 1]):
            x, y, z = points[k, 0], points[k, 1], points[k, 2]
            a = x * turn[0, 0] + y * turn[1, 0] + z * turn[2, 0]
            b = x * turn[0, 1] + y * turn[1, 1] + z * turn[2, 1]
            c = x * turn[0, 2] + y * turn[1, 2] + z * turn[2, 2]
            for j in range(count):
                reach = a * first[j] + b * second[j] + c * third[j]
                low[j], high[j] = min(low[j], reach), max(high[j], reach)
        for j in range(count // 2):
            side = max(high[j] - low[j], high[j + count // 2] - low[j + count // 2])
            if side < sizes[stone]:
                sizes[stone], choices[stone] = side, j
    return sizes, choices


def sieve_sizes(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The size of each stone; stone k's surface points are rows starts[k] to starts[k + 1]."""
    counts = np.diff(starts)
    means = np.add.reduceat(points, starts[:-1], dtype=float) / counts[:, None]
    spread = np.empty((counts.size, 3, 3))
    for i in range(3):
        for j in range(i + 1):
            products = np.add.reduceat(points[:, i].astype(float) * points[:, j], starts[:-1])
            spread[:, i, j] = products / counts - means[:, i] * means[:, j]
    axes, points = np.linalg.eigh(spread)[1].astype(np.float32), np.ascontiguousarray(points, np.float32)
    for zoom in ZOOMS:  # each round searches more finely round the best of the last
        frames = _frames(zoom)
        openings = np.ascontiguousarray(np.concatenate([frames[:, :, 0], frames[:, :, 1]]).T)
        sizes, choices = _smallest_openings(points, starts, axes, openings)
        axes = axes @ frames[choices]
    return sizes
