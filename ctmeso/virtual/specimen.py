"""A virtual asphalt specimen, its simulated slices and the truth about them."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ctmeso.scans.tiff import SIMULATOR, tiff_stack
from ctmeso.segment.segmenter import in_order
from ctmeso.settings import AGGREGATE, MORTAR, OUTSIDE, VOID, require_between
from ctmeso.sieving.unfolding import SIEVES_MM
from ctmeso.virtual.gaps import Gaps, field_at
from ctmeso.virtual.imaging import Scanner
from ctmeso.virtual.skeleton import SKELETON_MM, pack_skeleton
from ctmeso.virtual.stones import Stones, disc
from mixdata import Gradation, write_table
from mixdata.commands import to_json
from mixdata.errors import InputError
from mixdata.files import StrPath, all_or_none, atomic_path, write_text

TRUTH_FORMAT = 1
FRAME = 1.06
"""The image's width over the specimen's."""
MOST_SLICES = 20_000


@dataclass(frozen=True)
class SimulatedSlice:
    image: np.ndarray
    phases: np.ndarray
    """0 outside, 1 void, 2 mortar, 3 aggregate."""
    stones: np.ndarray
    """Stone k of the specimen has the label k + 1."""


@dataclass(frozen=True)
class VirtualSpecimen:
    stones: Stones
    diameter_mm: float
    height_mm: float
    fines: float
    """The share of the mix under 0.6 mm, which is part of the mortar."""
    void_field: np.ndarray
    seed: int

    def gradation(self, with_fines: bool = True) -> Gradation:
        """The gradation of the stones that were really placed."""
        sieves = SIEVES_MM[: max(np.searchsorted(SIEVES_MM, self.stones.size_mm.max()), 7) + 1]
        finer = np.cumsum(np.histogram(self.stones.size_mm, [0, *sieves], weights=self.stones.volume_mm3)[0])
        fines = self.fines * with_fines
        return Gradation(tuple(sieves[::-1]), tuple(fines + (1 - fines) * finer[::-1] / finer[-1]))

    def depths(self, count: int) -> np.ndarray:
        """The heights of evenly spread slices."""
        require_between("the number of slices", count, 1, MOST_SLICES)
        return (np.arange(count) + 0.5) * self.height_mm / count

    def slice_at(self, z_mm: float, scanner: Scanner | None = None) -> SimulatedSlice:
        scanner = scanner or Scanner()
        pixel_mm = scanner.pixel_size_mm
        width, radius_px = round(FRAME * self.diameter_mm / pixel_mm), self.diameter_mm / 2 / pixel_mm
        inside = disc(width, radius_px)
        stones = self.stones.section(z_mm, width, pixel_mm) * inside
        phases = np.where(
            field_at(self.void_field, z_mm, width, pixel_mm) > 0, np.uint8(VOID), np.uint8(MORTAR)
        )
        phases[stones > 0], phases[~inside] = AGGREGATE, OUTSIDE
        shades = np.random.default_rng([self.seed, 1]).standard_normal(
            self.stones.size_mm.size + 1, np.float32
        )
        rng = np.random.default_rng([self.seed, 2, round(1e4 * abs(z_mm))])
        return SimulatedSlice(scanner.image(phases, shades[stones], radius_px, rng), phases, stones)

    @all_or_none()
    def save(
        self, folder: StrPath, slices: int, scanner: Scanner | None = None, workers: int | None = None,
        on_progress: Callable[[int], None] = lambda done: None,
    ) -> dict[str, Any]:  # fmt: skip
        """Write the scan, the true phases and stone labels, the stones and the truth; return the truth."""
        import tifffile

        folder, scanner, depths = Path(folder), scanner or Scanner(), self.depths(slices)
        pixel_mm, spacing_mm = scanner.pixel_size_mm, self.height_mm / slices
        width, counts = round(FRAME * self.diameter_mm / pixel_mm), np.zeros(4)
        large = slices * width**2 > 1e9
        with (
            atomic_path(folder / "scan.tif") as scratch,
            tiff_stack(folder / "true_phases.tif", pixel_mm, large) as add_phases,
            tiff_stack(folder / "true_stones.tif", pixel_mm, large) as add_stones,
        ):

            def images() -> Iterator[np.ndarray]:
                for done, cut in enumerate(in_order(lambda z: self.slice_at(z, scanner), depths, workers), 1):
                    add_phases(cut.phases)
                    add_stones(cut.stones)
                    counts[:] += np.bincount(cut.phases.ravel(), minlength=4)
                    on_progress(done)
                    yield cut.image

            sizes = zip("XYZ", (pixel_mm, pixel_mm, spacing_mm), strict=True)
            scale = {
                f"PhysicalSize{axis}{key}": value
                for axis, size in sizes
                for key, value in (("", size), ("Unit", "mm"))
            }
            tifffile.imwrite(
                scratch, images(), shape=(slices, width, width), dtype=np.uint16, photometric="minisblack",
                ome=True, bigtiff=large, software=SIMULATOR, metadata={"axes": "ZYX", **scale},
            )  # fmt: skip
        stones = self.stones
        places = dict(zip(("x_mm", "y_mm", "z_mm"), stones.centre_mm.T.round(4), strict=True))
        measures = {"size_mm": stones.size_mm.round(4), "volume_mm3": stones.volume_mm3.round(4)}
        columns: dict[str, Any] = {"label": np.arange(1, stones.size_mm.size + 1), **measures, **places}
        write_table(folder / "true_stones.csv", columns)
        truth = {
            "format": TRUTH_FORMAT,
            "simulated": True,
            "passing": _percent_passing(self.gradation()),
            "passing_without_fines": _percent_passing(self.gradation(with_fines=False)),
            "void_ratio": counts[VOID] / counts[VOID:].sum(),
            "aggregate_ratio": counts[AGGREGATE] / counts[VOID:].sum(),
            "stones": stones.size_mm.size,
            "diameter_mm": self.diameter_mm,
            "height_mm": self.height_mm,
            "slices": slices,
            "pixel_size_mm": pixel_mm,
            "slice_spacing_mm": spacing_mm,
            "seed": self.seed,
            "scanner": asdict(scanner),
        }
        write_text(folder / "truth.json", to_json(truth, indent=1))
        return truth


def _percent_passing(gradation: Gradation) -> dict[str, float]:
    return {
        f"{size:g}": round(100 * share, 3)
        for size, share in zip(gradation.sieves_mm, gradation.passing, strict=True)
    }


def simulate(
    gradation: Gradation,
    *,
    air_voids_percent: float = 4.0,
    binder_percent: float = 11.0,
    diameter_mm: float = 100.0,
    height_mm: float = 63.5,
    seed: int = 0,
    shape_seed: int = 0,
) -> VirtualSpecimen:
    """Pack a mix whose gradation reaches down to 0.6 mm. Percentages are of the specimen's volume."""
    require_between("the air voids in percent", air_voids_percent, 0, 35)
    require_between("the binder in percent", binder_percent, 0, 50)
    require_between("the diameter in mm", diameter_mm, 15, 160)
    require_between("the height in mm", height_mm, 10, 200)
    require_between("the seed", min(seed, shape_seed), 0, 2**63)
    finest = float(SIEVES_MM[0])
    fines = gradation.passing_at(finest)
    visible = gradation.coarser_than(finest)
    if gradation.passing_at(SKELETON_MM) > 0.85 or gradation.max_size_mm > SIEVES_MM[-2]:
        raise InputError(
            f"the mix needs at least 15% of stone over {SKELETON_MM:g} mm, and none over {SIEVES_MM[-2]:g} mm"
        )
    mineral = 1 - (air_voids_percent + binder_percent) / 100
    coarse = 1 - gradation.passing_at(SKELETON_MM)
    stones, height_mm = pack_skeleton(gradation, mineral * coarse, diameter_mm, height_mm, seed, shape_seed)
    whole_mm3 = stones.volume_mm3.sum() / coarse
    rng = np.random.default_rng([seed, 0])
    gaps = Gaps(stones, diameter_mm, height_mm)
    below = [size for size in visible.sieves_mm if size < SKELETON_MM]
    for upper, lower in pairwise([SKELETON_MM, *below]):
        if share := visible.passing_at(upper) - visible.passing_at(lower):
            stones = gaps.fill(stones, lower, upper, share * whole_mm3, rng)
    return VirtualSpecimen(
        stones, diameter_mm, height_mm, fines, gaps.void_field(air_voids_percent / 100, rng), seed
    )
