"""Kernels that measure labelled regions, in pixels. Label images have an empty border."""

import numpy as np

from mixdata.jit import allocating_kernel

DESCRIPTOR_RADII = 8
DESCRIPTOR_ANGLES = 8
DESCRIPTOR_SIGMA = 0.5
"""Width of the Gaussian potential, as a share of the mean distance from the edge to its centre."""

_STEP_X = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_STEP_Y = np.array([0, 1, 1, 1, 0, -1, -1, -1])


@allocating_kernel
def row_runs(labels: np.ndarray) -> np.ndarray:
    """Every horizontal run of one label, in reading order: rows of label, y, first x, last x."""
    room = 0
    for y in range(labels.shape[0]):
        row = labels[y]
        for x in range(1, row.size):
            room += row[x] != row[x - 1]
    runs = np.empty((room, 4), np.int32)
    found = 0
    for y in range(labels.shape[0]):
        row, start = labels[y], 0
        for x in range(1, row.size):
            if row[x] != row[x - 1]:
                if row[x - 1]:
                    runs[found, 0], runs[found, 1], runs[found, 2], runs[found, 3] = (
                        row[x - 1],
                        y,
                        start,
                        x - 1,
                    )
                    found += 1
                start = x
    return runs[:found]


@allocating_kernel
def moments(runs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each label, the sums of 1, x, y, xx, yy and xy, and its top, bottom, left, right and first x."""
    sums = np.zeros((count, 6))
    box = np.zeros((count, 5), np.int64)
    for run in range(len(runs)):
        index, y, first, last = runs[run, 0] - 1, runs[run, 1], runs[run, 2], runs[run, 3]
        if sums[index, 0] == 0:
            box[index, 0], box[index, 2], box[index, 3], box[index, 4] = y, first, last, first
        box[index, 1], box[index, 2], box[index, 3] = y, min(box[index, 2], first), max(box[index, 3], last)
        length, middle = last - first + 1.0, (first + last) / 2
        sums[index, 0] += length
        sums[index, 1] += length * middle
        sums[index, 2] += length * y
        sums[index, 3] += length * (middle * middle + (length * length - 1) / 12)
        sums[index, 4] += length * y * y
        sums[index, 5] += length * middle * y
    return sums, box


@allocating_kernel
def _row_extents(runs: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last x of each row of each connected region, and where each region's rows start."""
    starts = np.zeros(len(box) + 1, np.int64)
    for index in range(len(box)):
        starts[index + 1] = starts[index] + box[index, 1] - box[index, 0] + 1
    extents = np.zeros((starts[-1], 2), np.int64)
    for run in range(len(runs)):
        index = runs[run, 0] - 1
        row = starts[index] + runs[run, 1] - box[index, 0]
        if not extents[row, 0]:
            extents[row, 0] = runs[run, 2]
        extents[row, 1] = runs[run, 3]
    return extents, starts


@allocating_kernel
def _hull_side(
    extents: np.ndarray, side: np.int64, corner: np.int64, points: np.ndarray, start: np.int64
) -> np.int64:
    """Append the hull's left (-1) or right (1) side, top down, in half pixels; return the new length.

    Pixels count by their corners if `corner` is 1, and by the middles of their sides if it is 0.
    """
    size = start
    for row in range(len(extents)):
        for dy in range(-1, 2):
            x, y = 2 * extents[row, (side + 1) // 2] + side * (corner if dy else 1), 2 * row + dy
            if size > start and points[size - 1, 1] == y:
                if side * (x - points[size - 1, 0]) <= 0:
                    continue
                size -= 1
            while size - start >= 2:
                ax, ay = points[size - 2, 0], points[size - 2, 1]
                if side * ((points[size - 1, 0] - ax) * (y - ay) - (points[size - 1, 1] - ay) * (x - ax)) > 0:
                    break
                size -= 1
            points[size, 0], points[size, 1] = x, y
            size += 1
    return size


@allocating_kernel
def hull_measures(runs: np.ndarray, box: np.ndarray, rectangles: bool) -> np.ndarray:
    """Width and length of the rectangle of least area round each region, or its convex area in column 0."""
    extents, starts = _row_extents(runs, box)
    result = np.zeros((len(box), 2))
    points = np.empty((6 * len(extents) + 6, 2), np.int64)
    for index in range(len(box)):
        rows = extents[starts[index] : starts[index + 1]]
        left = _hull_side(rows, np.int64(-1), np.int64(rectangles), points, np.int64(0))
        size = _hull_side(rows, np.int64(1), np.int64(rectangles), points, left)
        least = np.inf
        for edge in range(size - 1):
            x, y = points[edge, 0], points[edge, 1]
            dx, dy = points[edge + 1, 0] - x, points[edge + 1, 1] - y
            if edge == left - 1:  # between the two sides: stands for the flat top and bottom
                dx, dy = 1, 0
            if not rectangles:
                for level in range(y + (y & 1), y + dy, 2):  # pixel centres lie at even half pixels
                    reach = x * dy + dx * (level - y)
                    result[index, 0] += -reach // (2 * dy) if edge < left else reach // (2 * dy) + 1
                continue
            back = front = low = high = 0
            for point in range(size):
                along = (points[point, 0] - x) * dx + (points[point, 1] - y) * dy
                across = (points[point, 0] - x) * dy - (points[point, 1] - y) * dx
                back, front, low, high = (
                    min(back, along),
                    max(front, along),
                    min(low, across),
                    max(high, across),
                )
            scale = 2 * np.sqrt(dx * dx + dy * dy)
            first, second = (front - back) / scale, (high - low) / scale
            # Of equal areas the narrower wins, whatever the region's orientation.
            score = first * second + 1e-7 * min(first, second)
            if score < least:
                least, result[index, 0], result[index, 1] = score, min(first, second), max(first, second)
    return result


@allocating_kernel
def _trace(labels: np.ndarray, x0: int, y0: int, contour: np.ndarray) -> int:
    """Follow the outer edge from a region's first pixel. Rows: x, y, distance to the next pixel."""
    x, y, heading, first, size = x0, y0, 0, -1, 0
    while True:
        turn = -1
        for attempt in range(8):
            candidate = (heading + 6 + attempt) & 7
            if labels[y + _STEP_Y[candidate], x + _STEP_X[candidate]] == labels[y0, x0]:
                turn = candidate
                break
        if size and x == x0 and y == y0 and turn == first:
            return size
        contour[size, 0], contour[size, 1] = x, y
        contour[size, 2] = 0.0 if turn < 0 else np.sqrt(2.0) if turn & 1 else 1.0
        size += 1
        if turn < 0:
            return size
        if first < 0:
            first = turn
        x, y, heading = x + _STEP_X[turn], y + _STEP_Y[turn], turn


@allocating_kernel
def edge_measures(labels: np.ndarray, box: np.ndarray, largest_area: int) -> np.ndarray:
    """Edge pixels, perimeter, edge centre x and y, mean and variance of the distance to it, descriptors."""
    result = np.zeros((len(box), 6 + DESCRIPTOR_RADII))
    contour = np.empty((2 * largest_area + 2, 3))
    falloff = 1 / (2 * DESCRIPTOR_SIGMA**2)
    for index in range(len(box)):
        out = result[index]
        size = _trace(labels, box[index, 4], box[index, 0], contour)
        out[0] = size
        if size == 1:
            out[2], out[3] = contour[0, 0], contour[0, 1]
            out[6:] = np.nan
            continue
        for k in range(size):
            out[1] += contour[k, 2]
        for k in range(size):
            contour[k, 2] /= out[1]
            out[2] += contour[k, 0] * contour[k, 2]
            out[3] += contour[k, 1] * contour[k, 2]
        for k in range(size):
            out[4] += np.hypot(contour[k, 0] - out[2], contour[k, 1] - out[3]) * contour[k, 2]
        for k in range(size):
            x, y = (contour[k, 0] - out[2]) / out[4], (contour[k, 1] - out[3]) / out[4]
            out[5] += (out[4] * (np.hypot(x, y) - 1)) ** 2 * contour[k, 2]
            if x * x + y * y > 100:
                continue
            # exp(-|p - r u|^2 f) = exp(-|p|^2 f) exp(2 r p.u f) exp(-r^2 f): one exp serves all radii.
            base = contour[k, 2] * np.exp(-falloff * (x * x + y * y))
            for angle in range(DESCRIPTOR_ANGLES):
                along = (x * _STEP_X[angle] + y * _STEP_Y[angle]) * (np.sqrt(0.5) if angle & 1 else 1.0)
                factor, term = np.exp(0.5 * falloff * along), base
                for radius in range(DESCRIPTOR_RADII):
                    term *= factor
                    out[6 + radius] += term
        for radius in range(DESCRIPTOR_RADII):
            out[6 + radius] *= np.exp(-falloff * (0.25 * (radius + 1)) ** 2) / DESCRIPTOR_ANGLES
    return result
