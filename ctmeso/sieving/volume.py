"""Separating the stones of a full stack in three dimensions, and sieving each."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ctmeso.segment import outline
from ctmeso.segment.phases import SHADE_CAP, SHADE_CONTRAST, Phases
from ctmeso.segment.segmenter import Segmenter, in_order
from ctmeso.segment.splitting import SEAM_HEIGHT, split_bodies
from ctmeso.sieving.sieve import sieve_sizes
from mixdata.jit import allocating_kernel

MOST_VOXELS = 160_000_000
FINEST_VOXEL_MM = 0.18
PEEL_MM, PEEL_SHARES = 0.5, (0.19, 0.3)
"""The peel is this deep, within these shares of the stone's greatest depth."""
LEAST_PEEL = 0.6
"""The centres of the outermost voxels lie about this many voxels under the surface."""
CORE_FILL = 160
CUT_FACE_SHARE = 0.6
"""A face that shows this much of the usual stone share was sawn or cropped, not moulded."""
CUT_MARGIN = 0.45
"""A stone whose centroid is this far inside a cut face, as a share of its size, is taken to be whole."""


@dataclass(frozen=True)
class Volume:
    """Binned voxels (slice, row, column) with an empty border."""

    fill: np.ndarray
    """How much of each voxel is stone, from 0 to 255."""
    core: np.ndarray
    """Likewise, without the seams that were seen within the slices."""
    shade: np.ndarray
    specimen: np.ndarray
    """The outline of the middle slice."""
    voxel_mm: float
    layer_mm: float
    slices: int
    rim_is_cut: bool


def read_volume(
    segmenter: Segmenter, visit: Callable[[Phases, int], None], on_progress: Callable[[int], None]
) -> Volume:
    """Segment and bin the stack; `visit` sees each slice at full resolution, on a worker thread."""
    scan = segmenter.scan
    spacing_mm = scan.slice_spacing_mm or scan.pixel_size_mm
    height, width = scan.shape
    wanted_mm = max(
        FINEST_VOXEL_MM,
        (height * width * scan.pixel_size_mm**2 * len(scan) * spacing_mm / MOST_VOXELS) ** (1 / 3),
    )
    depth = max(1, round(wanted_mm / spacing_mm))
    layers = -(-len(scan) // depth)
    factor = max(
        1,
        round(FINEST_VOXEL_MM / scan.pixel_size_mm),
        math.ceil(math.sqrt(height * width * layers / MOST_VOXELS)),
    )
    rows, columns = height // factor, width // factor

    def binned(image: np.ndarray) -> np.ndarray:
        return cv2.resize(
            image[: rows * factor, : columns * factor], (columns, rows), interpolation=cv2.INTER_AREA
        )

    def work(_: np.ndarray, phases: Phases, index: int) -> list[np.ndarray]:
        visit(phases, index)
        stone = np.zeros_like(phases.specimen) if phases.stone is None else phases.stone
        shade = (
            np.full_like(stone, SHADE_CAP) if phases.shade is None else np.minimum(phases.shade, SHADE_CAP)
        )
        core = stone if phases.core is None else phases.core
        return [
            binned(each) for each in (stone * np.uint8(255), core * np.uint8(255), shade, phases.specimen)
        ]

    grids = np.zeros((3, layers + 2, rows + 2, columns + 2), np.uint8)
    sums, count, specimen, rim = np.zeros((3, rows, columns), np.float32), 0, None, np.zeros(2)
    for index, (stone, core, grey, mask) in segmenter.each(work):
        sums += (stone, core, grey)
        layer, within = divmod(count, depth)
        count += 1
        grids[:, layer + 1, 1:-1, 1:-1] = sums / (within + 1) + 0.5
        if within == depth - 1:
            sums[:] = 0
        if specimen is None or index <= len(scan) // 2:
            specimen = mask
        edge = mask > cv2.erode(mask, outline.square(1), borderValue=0)
        rim += (cv2.mean(stone, edge.view(np.uint8))[0], cv2.mean(stone, mask)[0])
        on_progress(index + 1)
    fill, cores, shade = grids[:, : -(-count // depth) + 2]
    assert specimen is not None  # `each` raises if every slice is blank
    return Volume(
        fill,
        cores,
        shade,
        np.pad(specimen, 1),
        factor * scan.pixel_size_mm,
        depth * spacing_mm,
        count,
        bool(rim[0] > CUT_FACE_SHARE * rim[1]),
    )


def _without_seams(volume: Volume, depth: float) -> np.ndarray:
    """Core voxels, less those that are darker than the layers on both sides: seams that no slice crosses."""
    core, shade = (volume.core >= CORE_FILL).view(np.uint8), volume.shade
    for z in range(1, len(core) - 1):
        above, below = shade[max(0, z - 2) : z].max(axis=0), shade[z + 1 : z + 3].max(axis=0)
        core[z] &= (
            cv2.blur(cv2.subtract(np.minimum(above, below), shade[z]), (3, 3)) < depth
        )  # a seam is a sheet
    return core


@allocating_kernel
def _deepen(distance: np.ndarray, layer_px: float, first_row: int, last_row: int) -> None:
    """Turn distances within each layer into distances in space, in place."""
    layers, _, width = distance.shape
    squares = np.empty((layers, width), np.float32)
    for y in range(first_row, last_row):
        for z in range(layers):
            for x in range(width):
                squares[z, x] = distance[z, y, x] ** 2
        for z in range(layers):
            for x in range(width):
                best, step = squares[z, x], 1
                while (step * layer_px) ** 2 < best:  # the empty border ends the search
                    best = min(best, min(squares[z - step, x], squares[z + step, x]) + (step * layer_px) ** 2)
                    step += 1
                distance[z, y, x] = np.sqrt(best)


def distance_map(core: np.ndarray, layer_px: float, workers: int | None) -> np.ndarray:
    """The exact distance to the nearest empty voxel, in voxel widths."""
    distance = np.empty(core.shape, np.float32)

    def in_layer(z: int) -> None:
        distance[z] = cv2.distanceTransform(core[z], cv2.DIST_L2, cv2.DIST_MASK_PRECISE)

    def in_depth(y: int) -> None:
        _deepen(distance, float(layer_px), y, min(y + 16, core.shape[1]))

    list(in_order(in_layer, range(len(core)), workers))
    list(in_order(in_depth, range(0, core.shape[1], 16), workers))
    return distance


@allocating_kernel
def _sums(labels: np.ndarray, fill: np.ndarray, height: np.ndarray, count: int) -> np.ndarray:
    """For each stone: its volume in voxels, that times x, y and z, and its greatest depth."""
    sums = np.zeros((count, 5))
    for z in range(1, labels.shape[0] - 1):
        for y in range(1, labels.shape[1] - 1):
            for x in range(1, labels.shape[2] - 1):
                if not fill[z, y, x]:
                    continue
                own = labels[z, y, x]
                if not own:  # a voxel that is under half full belongs to the stone beside it
                    own = max(
                        labels[z, y, x - 1],
                        labels[z, y, x + 1],
                        labels[z, y - 1, x],
                        labels[z, y + 1, x],
                        labels[z - 1, y, x],
                        labels[z + 1, y, x],
                    )
                if own:
                    share = fill[z, y, x] / 255
                    sums[own - 1, 0] += share
                    sums[own - 1, 1] += share * x
                    sums[own - 1, 2] += share * y
                    sums[own - 1, 3] += share * z
                    sums[own - 1, 4] = max(sums[own - 1, 4], height[z, y, x])
    return sums


@allocating_kernel
def _peeled(
    labels: np.ndarray, height: np.ndarray, peel: np.ndarray, cursor: np.ndarray, points: np.ndarray
) -> None:
    """Count in `cursor` the row ends of each peeled stone, and store them if `points` has room."""
    for z in range(1, labels.shape[0] - 1):
        for y in range(1, labels.shape[1] - 1):
            row, depth = labels[z, y], height[z, y]
            for x in range(1, labels.shape[2] - 1):
                own = row[x]
                if not own or depth[x] <= peel[own - 1]:
                    continue
                if row[x - 1] != own or row[x + 1] != own or min(depth[x - 1], depth[x + 1]) <= peel[own - 1]:
                    if len(points):
                        points[cursor[own - 1], 0], points[cursor[own - 1], 1], points[cursor[own - 1], 2] = (
                            x,
                            y,
                            z,
                        )
                    cursor[own - 1] += 1


def _whole_stone_weights(volume: Volume, size_mm: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """0 for stones that a saw or the stack's end has cut, else 1 over the chance of being whole."""
    margin = CUT_MARGIN * size_mm
    shares = volume.fill[1:-1].mean(axis=(1, 2))
    top, bottom = shares[[0, -1]] > CUT_FACE_SHARE * np.median(shares)
    height, depth = shares.size * volume.layer_mm, (centres[:, 2] - 0.5) * volume.layer_mm
    whole = (depth >= top * margin) & (height - depth >= bottom * margin)
    chance = 1 - (int(top) + int(bottom)) * margin / height
    if volume.rim_is_cut:
        inward = cv2.distanceTransform(volume.specimen, cv2.DIST_L2, 5) * volume.voxel_mm
        whole &= inward[tuple(np.rint(centres[:, [1, 0]]).astype(int).T)] >= margin
        ranked = np.sort(inward[inward > 0])
        chance = chance * (1 - np.searchsorted(ranked, margin) / ranked.size)
    return whole / np.maximum(chance, 0.2)


def sieve_volume(volume: Volume, segmenter: Segmenter) -> tuple[np.ndarray, np.ndarray]:
    """Each stone's sieve size in mm, and the volume in mm3 that it stands for."""
    calibration = segmenter.calibration
    noise = calibration.filters.noise / calibration.levels.contrast if calibration else 0
    core = _without_seams(volume, SHADE_CONTRAST * max(0.25, 2 * noise))
    height = distance_map(core, volume.layer_mm / volume.voxel_mm, segmenter.workers)
    del core
    for layer, fill in zip(height, volume.fill, strict=True):
        layer += (fill >= 128) * np.float32(SEAM_HEIGHT)
    # Space shows each contact at its widest, where a slice mostly cuts it off centre.
    labels, count = split_bodies(height, segmenter.settings.neck_ratio**0.5, volume.voxel_mm)
    if not count:
        return np.empty(0), np.empty(0)
    sums = _sums(labels, volume.fill, height, count)
    # Grains that cling to a stone would catch in the sieve, so it is peeled first and the peel added back.
    peel = np.clip(PEEL_MM / volume.voxel_mm, *np.outer(PEEL_SHARES, sums[:, 4]))
    cursor = np.zeros(count, np.int64)
    _peeled(labels, height, peel, cursor, np.empty((0, 3), np.float32))
    starts = np.concatenate([[0], np.cumsum(cursor)])
    points = np.empty((starts[-1], 3), np.float32)
    _peeled(labels, height, peel, starts[:-1].copy(), points)
    points *= np.array([volume.voxel_mm, volume.voxel_mm, volume.layer_mm], np.float32)
    size_mm = sieve_sizes(points, starts) + 2 * np.maximum(peel, LEAST_PEEL) * volume.voxel_mm
    weights = _whole_stone_weights(volume, size_mm, sums[:, 1:4] / sums[:, :1])
    return size_mm, weights * sums[:, 0] * volume.voxel_mm**2 * volume.layer_mm
