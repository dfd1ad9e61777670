"""Grading curves from a few sections, and from a full stack."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ctmeso.segment.phases import Phases, split_stones
from ctmeso.segment.segmenter import Segmenter
from ctmeso.sieving.corrections import corrected_unfolding, with_lost_fines
from ctmeso.sieving.unfolding import SAMPLES, section_shapes
from mixdata.errors import InputError

LEAST_STONES = 20
INDEPENDENT_MM, INDEPENDENT_SECTIONS = 5.0, 12
"""Nearer sections cut the same coarse stones; a specimen holds about this many that do not."""
FINES_SECTIONS = 40
_STONE_SHARE = 0.7  # of a section, roughly


class Curves(NamedTuple):
    limits_mm: np.ndarray
    finer: np.ndarray
    """Samples (rows) of the share that is finer than each limit."""
    slices: int
    stones: int
    stone_mm3: float
    """The volume of the specimen's stones; from sections, that of a specimen as high as wide."""


def _require_stones(segmenter: Segmenter, count: int, smallest_mm: float) -> None:
    if count < LEAST_STONES:
        raise InputError(
            f"{segmenter.scan.name}: only {count} stones over {smallest_mm:g} mm were found, and a gradation "
            f"needs {LEAST_STONES}; check the pixel size, and the overlay from ctmeso analyze"
        )


def _sections(segmenter: Segmenter, phases: Phases, smallest_mm: float) -> np.ndarray:
    pixel_mm = segmenter.scan.pixel_size_mm
    found = section_shapes(*split_stones(phases, segmenter.settings.neck_ratio, pixel_mm)) * (
        pixel_mm,
        pixel_mm**2,
        1,
        1,
    )
    return found[found[:, 0] >= smallest_mm]


def _unfolded(
    segmenter: Segmenter, parts: list[np.ndarray], sieves_mm: np.ndarray, cut: str, independent: float
) -> Curves:
    sections = np.concatenate(parts)
    _require_stones(segmenter, len(sections), sieves_mm[0])
    grey_pixel_mm = 0 if segmenter.settings.labels else segmenter.scan.pixel_size_mm
    curves = corrected_unfolding(
        sections, sieves_mm, cut, len(parts), min(1, independent / len(parts)), grey_pixel_mm
    )
    area_mm2 = float(sections[:, 1].sum()) / len(parts)
    return Curves(*curves, len(parts), len(sections), area_mm2 * (4 / np.pi * area_mm2 / _STONE_SHARE) ** 0.5)


def curves_from_sections(
    segmenter: Segmenter, sieves_mm: np.ndarray, on_progress: Callable[[int], None], cut: str
) -> Curves:
    parts = []
    for index, found in segmenter.each(lambda _, phases, __: _sections(segmenter, phases, sieves_mm[0])):
        parts.append(found)
        on_progress(index + 1)
    independent: float = len(parts) if segmenter.separately else INDEPENDENT_SECTIONS
    if spacing_mm := segmenter.scan.slice_spacing_mm:
        independent = 1 + (len(parts) - 1) * spacing_mm / INDEPENDENT_MM
    return _unfolded(segmenter, parts, sieves_mm, cut, independent)


def _resampled(size_mm: np.ndarray, volume_mm3: np.ndarray, limits_mm: np.ndarray) -> np.ndarray:
    """Curves that scatter as if each stone might be missed or counted twice, as by a wrong split."""
    total, squares = (np.histogram(size_mm, limits_mm, weights=volume_mm3**power)[0] for power in (1, 2))
    deviations = np.random.default_rng(0).standard_normal((SAMPLES // 2, total.size)) * np.sqrt(squares)
    deviations = np.clip(deviations, -total, total)
    finer = np.cumsum(total + np.vstack([deviations, -deviations]), axis=1)
    return np.pad(finer / finer[:, -1:], ((0, 0), (1, 0)))


def curves_from_volume(
    segmenter: Segmenter, sieves_mm: np.ndarray, on_progress: Callable[[int], None], cut: str
) -> Curves:
    from ctmeso.sieving.volume import read_volume, sieve_volume

    every = max(1, len(segmenter.scan) // FINES_SECTIONS)
    parts: dict[int, np.ndarray] = {}

    def sample(phases: Phases, index: int) -> None:
        if index % every == every // 2:
            parts[index] = _sections(segmenter, phases, sieves_mm[0])

    volume = read_volume(segmenter, sample, on_progress)
    size, amount = sieve_volume(volume, segmenter)
    seen = (size >= sieves_mm[0]) & (amount > 0)
    _require_stones(segmenter, int(seen.sum()), sieves_mm[0])
    limits = np.exp(
        np.interp(np.arange(8 * sieves_mm.size - 7) / 8, np.arange(sieves_mm.size), np.log(sieves_mm))
    )
    curve = _resampled(np.minimum(size[seen], 0.999 * limits[-1]), amount[seen], limits)
    sections = [parts[index] for index in sorted(parts)]
    if sum(map(len, sections)) >= LEAST_STONES and volume.voxel_mm > sieves_mm[0] / 5:
        # Voxels are too coarse for the finest grade, whose share the slices show better.
        flat = _unfolded(segmenter, sections, sieves_mm, cut, len(sections))
        curve = with_lost_fines(
            limits, curve, np.interp(sieves_mm[1:2], flat.limits_mm, np.median(flat.finer, axis=0))
        )
    return Curves(limits, curve, volume.slices, int(seen.sum()), float(amount[seen].sum()))
