"""Voids in three dimensions, linked slice by slice so that the volume is never held."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ctmeso.measure.objects import Columns

PATH_CELLS = 4_000_000
"""Paths are traced on a grid of at most about this many cells, whatever the size of the scan."""


@dataclass(frozen=True)
class PoreSystem:
    summary: dict[str, Any]
    table: Columns
    """One row for each void, largest first."""


class PoreLinker:
    """Takes each slice's void labels in turn. Voids that overlap in successive slices are one."""

    def __init__(self, shape: tuple[int, ...], slices: int, pixel_mm: float, spacing_mm: float) -> None:
        self.pixel_mm, self.spacing_mm = pixel_mm, spacing_mm
        cell_mm = (math.prod(shape) * pixel_mm**2 * slices * spacing_mm / PATH_CELLS) ** (1 / 3)
        self.cell_slices = max(1, min(round(cell_mm / spacing_mm), slices // 2))
        layers = -(-slices // self.cell_slices)
        self.cell_px = max(1, round(math.sqrt(math.prod(shape) * layers / PATH_CELLS)))
        # One void profile in each cell; the labels have a border of one pixel.
        self.cells = np.zeros((layers, *((size + 1) // self.cell_px + 1 for size in shape)), np.int32)
        self.profiles: list[np.ndarray] = []
        self.links = [np.empty((0, 2), np.int32)]
        self.previous: np.ndarray | None = None
        self.count = self.previous_count = 0

    def add(self, labels: np.ndarray, voids: Columns, at_side: np.ndarray) -> None:
        layer, area = len(self.profiles), voids["area_mm2"]
        pixels = np.flatnonzero(labels > 0)
        own = labels.reshape(-1)[pixels].astype(np.int64)
        if self.previous is not None:
            above = self.previous.reshape(-1)[pixels]
            keys = (own * (1 << 32) + above)[above > 0]
            keys = np.unique(keys[np.diff(keys, prepend=0) != 0])
            pairs = np.stack([(keys >> 32) + self.count, (keys & 0xFFFFFFFF) + self.previous_count], axis=1)
            self.links.append((pairs - 1).astype(np.int32))
        rows, columns = np.divmod(pixels, labels.shape[1])
        self.cells[layer // self.cell_slices, rows // self.cell_px, columns // self.cell_px] = (
            own + self.count
        )
        self.profiles.append(
            np.stack(
                [np.full(area.size, layer), area, voids["x_mm"], voids["y_mm"], at_side],
                axis=1,
                dtype=np.float32,
            )
        )
        self.previous, self.previous_count, self.count = labels, self.count, self.count + area.size

    def _tortuosity(self, through: np.ndarray) -> float:
        """The mean, over the bottom face, of the shortest path from the top face over the straight one."""
        from ctmeso.measure.paths import lengths_to_last_layer

        layers = (len(self.profiles) - 1) // self.cell_slices + 1
        passable = np.concatenate([[False], through])[self.cells[:layers]]
        if layers < 2 or not passable[0].any():
            return np.nan
        steps_mm = (self.cell_slices * self.spacing_mm, *(self.cell_px * self.pixel_mm,) * 2)
        lengths = lengths_to_last_layer(np.ascontiguousarray(passable), steps_mm)
        reached = lengths[np.isfinite(lengths)]
        return float(reached.mean() / ((layers - 1) * steps_mm[0])) if reached.size else np.nan

    def finish(self, specimen_mm3: float) -> PoreSystem:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        layer, area, x, y, at_side = np.concatenate(self.profiles).T
        links = np.concatenate(self.links)
        graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(self.count,) * 2)
        count, void = connected_components(graph, directed=False)

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(void, values, count)

        volume = summed(area) * self.spacing_mm
        top, bottom, side = (
            summed(flag) > 0 for flag in (layer == 0, layer == len(self.profiles) - 1, at_side)
        )
        through, is_open = top & bottom, top | bottom | side
        diameter = np.cbrt(6 / np.pi * volume)
        table = {
            "volume_mm3": volume,
            "diameter_mm": diameter,
            "x_mm": summed(area * x) / summed(area),
            "y_mm": summed(area * y) / summed(area),
            "depth_mm": summed(area * layer) / summed(area) * self.spacing_mm,
            "open": is_open.astype(int),
            "percolating": through.astype(int),
        }
        median = np.quantile(diameter, 0.5, weights=volume, method="inverted_cdf") if count else np.nan
        summary = {
            "count": int(count),
            "median_diameter_mm": float(median),
            "connected_ratio": float(volume[is_open].sum() / specimen_mm3),
            "isolated_ratio": float(volume[~is_open].sum() / specimen_mm3),
            "percolating_ratio": float(volume[through].sum() / specimen_mm3),
            "percolates": bool(through.any()),
            "tortuosity": self._tortuosity(through[void]) if through.any() else np.nan,
            "tortuosity_cell_mm": self.cell_px * self.pixel_mm,
        }
        order = np.argsort(-volume, kind="stable")
        return PoreSystem(summary, {name: column[order] for name, column in table.items()})
