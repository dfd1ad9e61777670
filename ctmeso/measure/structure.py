"""The stone skeleton of a slice: contacts, orientation and segregation; and phases by radius."""

import cv2
import numpy as np

from ctmeso.measure.objects import Columns
from ctmeso.measure.parameters import mean
from ctmeso.segment.outline import square
from mixdata.jit import allocating_kernel

COARSE_MM = 2.36
"""Stones at least this wide form the skeleton."""


@allocating_kernel
def _facing(labels: np.ndarray, highest: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each edge pixel of a stone that has another within reach: the two labels.

    Only a stone with a higher label near by (in `highest`) looks, so each contact is seen from one side.
    """
    height, width = labels.shape
    pairs = np.empty((labels.size // 2, 2), np.int32)
    found = 0
    for y in range(1, height - 1):
        row, above, below = labels[y], labels[y - 1], labels[y + 1]
        for x in range(1, width - 1):
            own = row[x]
            if not own or highest[y, x] == own or found == len(pairs):
                continue
            if own == row[x - 1] and own == row[x + 1] and own == above[x] and own == below[x]:
                continue
            for k in range(len(offsets)):
                v, u = y + offsets[k, 0], x + offsets[k, 1]
                if 0 <= v < height and 0 <= u < width and labels[np.uint64(v), np.uint64(u)] > own:
                    pairs[found, 0], pairs[found, 1] = own, labels[v, u]
                    found += 1
                    break
    return pairs[:found]


def contacts(
    labels: np.ndarray, stones: Columns, pixel_mm: float, contact_mm: float
) -> tuple[np.ndarray, float]:
    """Each stone's number of coarse neighbours (NaN for fine stones), and the total contact length in mm."""
    coarse = np.concatenate([[False], stones["sieve_mm"] >= COARSE_MM])
    reach = contact_mm / pixel_mm + 1  # centres of touching pixels are one pixel apart
    span = np.arange(-int(reach), int(reach) + 1)
    offsets = np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
    distance = np.hypot(*offsets.T)
    offsets = offsets[np.argsort(distance, kind="stable")[1 : np.sum(distance <= reach + 1e-9)]]
    skeleton = (np.arange(coarse.size, dtype=np.float32) * coarse).take(labels)  # OpenCV dilates no int32
    pairs = _facing(skeleton, cv2.dilate(skeleton, square(int(reach))), offsets).astype(np.int64)
    touching = np.divmod(np.unique(pairs[:, 0] * coarse.size + pairs[:, 1]), coarse.size)
    number = np.bincount(np.concatenate(touching), minlength=coarse.size)
    return np.where(coarse, number, np.nan)[1:], len(pairs) * pixel_mm


def skeleton_parameters(
    stones: Columns, contact_length_mm: float, centre_mm: tuple[float, float], half_area_radius_mm: float
) -> dict[str, float]:
    coarse = stones["sieve_mm"] >= COARSE_MM
    x, y = stones["x_mm"][coarse] - centre_mm[0], centre_mm[1] - stones["y_mm"][coarse]
    area, angle = stones["area_mm2"][coarse], np.radians(stones["angle_deg"][coarse])
    neighbours = stones["contacts"][coarse]
    outer = np.hypot(x, y) > half_area_radius_mm
    quadrants = np.bincount(2 * (x > 0) + (y > 0), area, 4)
    sine, cosine = mean(np.sin(2 * angle)), mean(np.cos(2 * angle))
    diameter = 2 * stones["radius_mm"][coarse]
    return {
        "contact_count": float(neighbours.sum()) / 2,
        "contact_length_mm": contact_length_mm,
        "contacts_per_stone": mean(neighbours),
        "free_stone_share": mean((neighbours == 0).astype(float)),
        "orientation_deg": float(np.degrees(np.arctan2(sine, cosine)) / 2),
        "orientation_strength": float(np.hypot(sine, cosine)),
        "radial_alignment": mean(np.cos(2 * (angle - np.arctan2(y, x)))),
        "radial_segregation": mean(diameter[outer]) / mean(diameter[~outer]) - 1,
        "lateral_segregation": float(quadrants.std() / quadrants.mean()) if area.size else np.nan,
    }


@allocating_kernel
def radial_counts(phases: np.ndarray, x0: float, y0: float) -> np.ndarray:
    """Pixels of each phase at each whole distance from (x0, y0)."""
    counts = np.zeros((int(np.hypot(phases.shape[0], phases.shape[1])) + 1, 4), np.int64)
    for y in range(phases.shape[0]):
        for x in range(phases.shape[1]):
            if phases[y, x]:
                counts[np.uint64(np.sqrt((x - x0) ** 2 + (y - y0) ** 2)), phases[y, x]] += 1
    return counts
