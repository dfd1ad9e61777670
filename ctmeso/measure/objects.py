"""The tables of single voids and single stones in a slice, in mm."""

from functools import partial

import cv2
import numpy as np

from ctmeso.measure import shapes
from ctmeso.segment.splitting import renumber
from mixdata.jit import allocating_kernel

Columns = dict[str, np.ndarray]

GRADE_SIEVES_MM = (19.0, 16.0, 13.2, 9.5, 4.75, 2.36, 1.18, 0.6)
"""The lower limits of the paper's eight grades. Anything finer is mortar."""
GRADE_NAMES = ("over_19", "16-19", "13.2-16", "9.5-13.2", "4.75-9.5", "2.36-4.75", "1.18-2.36", "0.6-1.18")


def grade_of(size_mm: np.ndarray) -> np.ndarray:
    """The index of each size's grade, coarsest first, or 8 below the finest sieve."""
    return np.searchsorted(-np.array(GRADE_SIEVES_MM), -size_mm - 1e-9)


def _keep(labels: np.ndarray, kept: np.ndarray) -> None:
    renumber(labels.reshape(-1), np.concatenate([[0], np.cumsum(kept) * kept]).astype(np.int32))


def body_columns(sums: np.ndarray, pixel_mm: float) -> Columns:
    """Area, centroid and the ellipse of equal second moments, with pixels as unit squares."""
    area = sums[:, 0]
    x, y = sums[:, 1] / area, sums[:, 2] / area
    xx, yy = sums[:, 3] / area - x * x + 1 / 12, sums[:, 4] / area - y * y + 1 / 12
    xy = sums[:, 5] / area - x * y
    gap = np.hypot(xx - yy, 2 * xy)
    return {
        "area_mm2": area * pixel_mm**2,
        "x_mm": (x - 1) * pixel_mm,  # label images have a border of one pixel
        "y_mm": (y - 1) * pixel_mm,
        "radius_mm": np.sqrt(area / np.pi) * pixel_mm,
        "major_axis_mm": np.sqrt(8 * (xx + yy + gap)) * pixel_mm,
        "minor_axis_mm": np.sqrt(8 * (xx + yy - gap)) * pixel_mm,
        "eccentricity": np.sqrt(2 * gap / (xx + yy + gap)),
        "angle_deg": np.degrees(np.arctan2(-2 * xy, xx - yy)) / 2,
    }


def label_voids(void: np.ndarray, least_px: int) -> tuple[np.ndarray, int]:
    """The 8-connected voids of at least this size, with a border of one pixel, and their count."""
    count, labels = cv2.connectedComponents(np.pad(void, 1), connectivity=8)
    kept = shapes.moments(shapes.row_runs(labels), count - 1)[0][:, 0] >= least_px
    if not kept.all():
        _keep(labels, kept)
    return labels, int(kept.sum())


def measure_voids(labels: np.ndarray, count: int, pixel_mm: float) -> Columns:
    runs = shapes.row_runs(labels)
    sums, box = shapes.moments(runs, count)
    area = sums[:, 0]
    edge = shapes.edge_measures(labels, box, int(area.max(initial=0)))
    rectangle = (box[:, 1] - box[:, 0] + 1) * (box[:, 3] - box[:, 2] + 1)
    return {
        **body_columns(sums, pixel_mm),
        "rectangle_area_mm2": rectangle * pixel_mm**2,
        "rectangle_ratio": rectangle / area,
        "perimeter_mm": edge[:, 1] * pixel_mm,
        "edge_x_mm": (edge[:, 2] - 1) * pixel_mm,
        "edge_y_mm": (edge[:, 3] - 1) * pixel_mm,
        "edge_distance_mm": edge[:, 4] * pixel_mm,
        "edge_variance_mm2": edge[:, 5] * pixel_mm**2,
        **{f"gaussian_{k + 1}": edge[:, 6 + k] for k in range(shapes.DESCRIPTOR_RADII)},
        "convex_area_mm2": shapes.hull_measures(runs, box, False)[:, 0] * pixel_mm**2,
        "area_per_edge_mm": area / edge[:, 0] * pixel_mm,
    }


@partial(allocating_kernel, fastmath={"reassoc", "nsz", "contract", "nnan"})
def _neighbours(
    x: np.ndarray, y: np.ndarray, radius: np.ndarray, area: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Distances within each grade and the finer stones near by, for stones sorted by grade."""
    result = np.zeros((x.size, 5))
    for grade in range(ends.size - 1):
        start, stop = ends[grade], ends[grade + 1]
        if stop - start < 2:
            continue
        xs, ys, radii = x[start:stop], y[start:stop], radius[start:stop]
        finer_x, finer_y, finer_area = x[stop:], y[stop:], area[stop:]
        for i in range(xs.size):
            total, nearest, gap = 0.0, 1e30, 1e30
            for j in range(xs.size):
                distance = np.sqrt((xs[j] - xs[i]) ** 2 + (ys[j] - ys[i]) ** 2)
                total += distance
                apart = distance + (1e30 if i == j else 0.0)
                nearest, gap = min(nearest, apart), min(gap, apart - radii[j])
            out = result[start + i]
            out[0], out[1], out[2] = total / (xs.size - 1), nearest, gap - radii[i]
            covered, found = 0.0, 0.0
            for j in range(finer_x.size):
                near = 1.0 if (finer_x[j] - xs[i]) ** 2 + (finer_y[j] - ys[i]) ** 2 <= nearest**2 else 0.0
                covered += near * finer_area[j]
                found += near
            out[3], out[4] = covered / area[start + i], found
    return result


NEIGHBOUR_COLUMNS = (
    "mean_distance_mm",
    "nearest_distance_mm",
    "edge_gap_mm",
    "finer_area_ratio",
    "finer_count",
)


def neighbour_columns(stones: Columns, grade: np.ndarray) -> Columns:
    """Each stone's distances to its grade, and the finer stones within the nearest of those distances."""
    order = np.argsort(grade, kind="stable")
    counts = np.bincount(grade, minlength=len(GRADE_NAMES))
    values = np.empty((grade.size, len(NEIGHBOUR_COLUMNS)))
    x, y, radius, area = (stones[name][order] for name in ("x_mm", "y_mm", "radius_mm", "area_mm2"))
    values[order] = _neighbours(x, y, radius, area, np.concatenate([[0], np.cumsum(counts)]))
    values[counts[grade] < 2] = np.nan
    return dict(zip(NEIGHBOUR_COLUMNS, values.T, strict=True))


def measure_stones(labels: np.ndarray, count: int, pixel_mm: float) -> Columns:
    """Measure the stones, and take those finer than the last sieve out of `labels`."""
    runs = shapes.row_runs(labels)
    sums, box = shapes.moments(runs, count)
    width, length = shapes.hull_measures(runs, box, True).T * pixel_mm
    grade = grade_of(width)
    kept = grade < len(GRADE_NAMES)
    _keep(labels, kept)
    stones = {
        "sieve_mm": np.array(GRADE_SIEVES_MM)[grade[kept]],
        "width_mm": width[kept],
        "length_mm": length[kept],
        **body_columns(sums[kept], pixel_mm),
    }
    return stones | neighbour_columns(stones, grade[kept])
