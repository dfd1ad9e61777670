"""Finding the pairs of balls that intersect, on one grid for each octave of size.

A ball looks in its own grid and the finer ones, so sand never scans cells made for stones.
"""

import math
from typing import Any

import numpy as np

from dem_mpi.kernels.lanes import WIDTH, load, repeat, store_where
from dem_mpi.kernels.state import Array
from mixdata.jit import inline, kernel
from mixdata.lanes import store

MAX_LEVELS = 12
GRID = np.dtype(
    [
        ("count", "i8"),
        ("reach", "f8"),  # of its largest ball
        ("origin", "f8", 3),
        ("per_mm", "f8", 3),  # cells
        ("cells", "i8", 3),
        ("first_cell", "i8"),
    ]
)
_LANE_NUMBERS = np.arange(WIDTH, dtype=np.float32)


@kernel
def plan_grids(balls: Array, count: int, levels: Array, grids: Array) -> int:
    """Give each of `balls` (x, y, z and reach in rows) a level, size the grids and count their cells."""
    low_x = low_y = low_z = least = np.float32(np.inf)
    high_x = high_y = high_z = np.float32(-np.inf)
    for ball in range(count):
        x, y, z, least = balls[0, ball], balls[1, ball], balls[2, ball], min(least, balls[3, ball])
        low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
        high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
    for grid in grids:
        grid.count = grid.reach = 0
    for ball in range(count):
        octaves = (np.float32(balls[3, ball] / least).view(np.int32) >> 23) - 127  # the exponent
        level = min(int(octaves), MAX_LEVELS - 1)
        levels[ball] = level
        grids[level].count += 1
        grids[level].reach = max(grids[level].reach, balls[3, ball])
    low, size = (
        (low_x, low_y, low_z),
        (high_x - low_x + least, high_y - low_y + least, high_z - low_z + least),
    )
    cells = 0
    for grid in grids:
        # A run of cells along x is tested a vector at a time, so sparse balls get cells that fill one.
        edge = max(2 * grid.reach, 1.5 * (1.0 * size[0] * size[1] * size[2] / max(grid.count, 1)) ** (1 / 3))
        for axis in range(3):
            grid.origin[axis], grid.per_mm[axis] = low[axis], (2 if axis == 0 else 1) / edge
            grid.cells[axis] = math.floor(size[axis] * grid.per_mm[axis]) + 1
        grid.first_cell = cells
        cells += grid.cells[0] * grid.cells[1] * grid.cells[2]
    return cells


@inline
def _cell(grid: Any, axis: int, coordinate: float) -> int:
    return min(max(int((coordinate - grid.origin[axis]) * grid.per_mm[axis]), 0), grid.cells[axis] - 1)


@kernel
def fill_grids(
    balls: Array, count: int, cell_of: Array, grids: Array, starts: Array, binned: Array, names: Array
) -> None:
    """Sort the balls by cell into `binned`, with their indices in `names`. `cell_of` brings the levels."""
    for cell in range(len(starts)):
        starts[cell] = 0
    for ball in range(count):
        grid = grids[cell_of[ball]]
        row = _cell(grid, 2, balls[2, ball]) * grid.cells[1] + _cell(grid, 1, balls[1, ball])
        cell_of[ball] = grid.first_cell + row * grid.cells[0] + _cell(grid, 0, balls[0, ball])
        starts[np.uintp(cell_of[ball] + 2)] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    for ball in range(count):
        cursor = np.uintp(cell_of[ball] + 1)
        slot = np.uintp(starts[cursor])
        starts[cursor] += 1
        names[slot] = ball
        for row in range(4):
            binned[row, slot] = balls[row, ball]


@kernel
def scan_grids(grids: Array, starts: Array, binned: Array, names: Array, found: Array) -> int:
    """List each intersecting pair once in the two rows of `found`. The count, or -1 if they do not fit."""
    stride, room, count, slot = binned.shape[1], found.shape[1], 0, 0
    lane_numbers = load(_LANE_NUMBERS, 0)
    for own_level in range(MAX_LEVELS):
        for _ in range(grids[own_level].count):
            x, y, z, reach = binned[0, slot], binned[1, slot], binned[2, slot], binned[3, slot]
            name = repeat(names[slot])
            for level in range(own_level + 1):
                grid = grids[level]
                span = (reach + grid.reach) * (1 + 1e-6)
                low_x, high_x = _cell(grid, 0, x - span), _cell(grid, 0, x + span) + 1
                low_y, high_y = _cell(grid, 1, y - span), _cell(grid, 1, y + span) + 1
                # In its own grid a ball looks only at those that follow it.
                earliest, low_z = (slot + 1, z) if level == own_level else (0, z - span)
                for layer in range(_cell(grid, 2, low_z), _cell(grid, 2, z + span) + 1):
                    for row in range(low_y, high_y):
                        cell = grid.first_cell + (layer * grid.cells[1] + row) * grid.cells[0]
                        at, stop = (
                            max(starts[np.uintp(cell + low_x)], earliest),
                            starts[np.uintp(cell + high_x)],
                        )
                        while True:
                            if count + WIDTH > room:
                                return -1
                            dx, dy = load(binned, at) - x, load(binned, stride + at) - y
                            dz, limit = (
                                load(binned, 2 * stride + at) - z,
                                load(binned, 3 * stride + at) + reach,
                            )
                            near = (dx * dx + dy * dy + dz * dz < limit * limit) & (lane_numbers < stop - at)
                            store(found, count, name)
                            count += store_where(found, room + count, load(names, at), near)
                            at += WIDTH
                            if at >= stop:
                                break
            slot += 1
    return count


@kernel
def order_pairs(found: Array, count: int, owned: Array, body_of: Array, starts: Array, spare: Array) -> int:
    """Sort pairs by lower and then higher index, dropping those inside one body or between two ghosts."""
    for row in range(2):
        for index in range(starts.shape[1]):
            starts[row, index] = 0
    kept = 0
    for pair in range(count):
        low, high = (
            np.uintp(min(found[0, pair], found[1, pair])),
            np.uintp(max(found[0, pair], found[1, pair])),
        )
        if owned[low] + owned[high] > 0 and body_of[low] != body_of[high]:
            found[0, kept], found[1, kept] = low, high
            starts[0, low] += 1
            starts[1, high] += 1
            kept += 1
    for row in range(2):
        running = 0
        for index in range(starts.shape[1]):
            running, starts[row, index] = running + starts[row, index], running
    for row, source, target in ((1, found, spare), (0, spare, found)):
        for pair in range(kept):
            key = np.uintp(source[row, pair])
            slot = np.uintp(starts[row, key])
            starts[row, key] += 1
            target[0, slot], target[1, slot] = source[0, pair], source[1, pair]
    return kept
