"""From a scan to the parameters of each slice and of the specimen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ctmeso.measure.objects import GRADE_NAMES, Columns
from ctmeso.measure.parameters import mean, statistics
from ctmeso.measure.pores import PoreLinker, PoreSystem
from ctmeso.measure.slices import SliceResult, measure_slice, voids_at_side
from ctmeso.scans.scan import Scan, open_scan
from ctmeso.segment.calibration import WANTED_CONTRAST_TO_NOISE
from ctmeso.segment.phases import Phases
from ctmeso.segment.segmenter import Segmenter
from ctmeso.settings import AGGREGATE, VOID, Settings

SUMMARY_FORMAT = 1
RINGS = 10
VOID_DIAMETER_EDGES_MM = np.geomspace(0.0125, 102.4, 40)
CONTIGUOUS_SPACING_MM = 1.5
"""Slices farther apart than this do not show the same voids and stones."""


class SliceSink(Protocol):
    """Receives the slices as they are measured, since an analysis keeps no images."""

    def prepare(self, index: int, image: np.ndarray, result: SliceResult) -> Any:
        """Do the slow part, on a worker thread."""

    def add(self, prepared: Any) -> None:
        """Take what `prepare` returned, in slice order."""


@dataclass(frozen=True)
class Analysis:
    summary: dict[str, Any]
    """The specimen's ratios, the mean and deviation of each parameter, and the settings used."""
    slices: Columns
    """The parameters of each slice."""
    radial: Columns
    """Void and aggregate ratios in rings of equal area."""
    void_area_by_diameter_mm2: np.ndarray
    pores: PoreSystem | None


def is_contiguous(scan: Scan) -> bool:
    spacing = scan.slice_spacing_mm
    return not scan.sections and len(scan) > 1 and spacing is not None and spacing <= CONTIGUOUS_SPACING_MM


def _radial_profile(counts: np.ndarray, pixel_mm: float, ratios: dict[str, float]) -> Columns:
    within = np.vstack([np.zeros(4), np.cumsum(counts[: np.flatnonzero(counts.any(axis=1))[-1] + 1], axis=0)])
    area = within.sum(axis=1)
    limits = np.linspace(0, area[-1], RINGS + 1)
    radius = np.interp(limits, area, np.arange(area.size)) * pixel_mm
    profile = {"inner_radius_mm": radius[:-1], "outer_radius_mm": radius[1:]}
    for name, phase in (("void_ratio", VOID), ("aggregate_ratio", AGGREGATE)):
        shares = np.diff(np.interp(limits, area, within[:, phase])) / np.diff(limits)
        profile[name] = np.full(RINGS, np.nan) if np.isnan(ratios[name]) else shares
    return profile


def _vertical_segregation(table: Columns) -> float:
    """The share of stone area over 4.75 mm in the last third of the slices, less that in the first."""
    coarse = np.sum([table[f"area_share_{grade}"] for grade in GRADE_NAMES[:5]], axis=0)
    third = coarse.size // 3
    return mean(coarse[coarse.size - third :]) - mean(coarse[:third])


def notes_on(segmenter: Segmenter, has_stones: bool) -> list[str]:
    """What a user should know before trusting the numbers."""
    scan, notes = segmenter.scan, []
    if scan.source.simulated:
        notes.append("This is a simulated specimen.")
    if scan.ignored:
        notes.append(f"Left out, as not part of the series: {', '.join(scan.ignored[:10])}.")
    if (stated_mm := scan.source.pixel_size_mm) and abs(stated_mm / scan.pixel_size_mm - 1) > 0.01:
        notes.append(
            f"The files state pixels of {stated_mm:g} mm; {scan.pixel_size_mm:g} mm is used, as given."
        )
    if segmenter.settings.photo and segmenter.settings.stones == "bright":
        notes.append(
            "The bright parts are taken for stones; if the stones are the darker, give --stones dark."
        )
    if not (segmenter.settings.is_ct or segmenter.settings.seeks_given_voids or segmenter.settings.labels):
        notes.append(
            "Voids are not measured in photos or with dark stones, unless --void-threshold is given."
        )
    if not has_stones and not segmenter.settings.labels:
        notes.append(
            "Stones cannot be told from mortar in these images, so aggregate is not measured; "
            "--aggregate-threshold forces a threshold."
        )
    elif (ratio := segmenter.record().get("contrast_to_noise")) and ratio < 0.9 * WANTED_CONTRAST_TO_NOISE:
        notes.append(f"Stones stand out by only {ratio:.1f} times the noise: check the overlay.")
    if has_stones and scan.pixel_size_mm > 0.2:
        notes.append(
            f"Stones under about {3 * scan.pixel_size_mm:.2g} mm are not resolved at this pixel size."
        )
    return notes


def analyze(
    scan: Scan,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    sinks: Sequence[SliceSink] = (),
    on_progress: Callable[[int], None] | None = None,
) -> Analysis:
    """Segment and measure every slice. `workers` (all cores by default) affects speed alone."""
    segmenter = Segmenter(scan, settings or Settings(), workers)
    pixel_mm, spacing_mm = scan.pixel_size_mm, scan.slice_spacing_mm
    linker = (
        PoreLinker(scan.shape, len(scan), pixel_mm, spacing_mm)
        if spacing_mm and is_contiguous(scan)
        else None
    )

    def work(image: np.ndarray, phases: Phases, index: int) -> tuple[SliceResult, Any, list[Any]]:
        result = measure_slice(phases, segmenter.settings, pixel_mm)
        return (
            result,
            linker and voids_at_side(result),
            [sink.prepare(index, image, result) for sink in sinks],
        )

    numbers, rows = [], []
    radial = np.zeros((0, 4), np.int64)
    void_sizes = np.zeros(VOID_DIAMETER_EDGES_MM.size - 1)
    for index, (result, at_side, prepared) in segmenter.each(work):
        numbers.append(index + 1)
        rows.append(np.array(list(result.parameters.values())))
        radial = np.pad(radial, ((0, max(0, len(result.radial_px) - len(radial))), (0, 0)))
        radial[: len(result.radial_px)] += result.radial_px
        diameters = np.clip(2 * result.voids["radius_mm"], *VOID_DIAMETER_EDGES_MM[[0, -1]])
        void_sizes += np.histogram(diameters, VOID_DIAMETER_EDGES_MM, weights=result.voids["area_mm2"])[0]
        if linker:
            linker.add(result.void_labels, result.voids, at_side)
        for sink, item in zip(sinks, prepared, strict=True):
            sink.add(item)
        if on_progress:
            on_progress(index + 1)

    table = dict(zip(result.parameters, np.array(rows).T, strict=True))
    area = table["section_area_mm2"]
    ratios = {
        name: mean(table[name] * area) / mean(area + 0 * table[name])  # over the slices that show the phase
        for name in ("void_ratio", "aggregate_ratio", "mortar_ratio")
    }
    pores = None
    if linker and len(rows) > 1 and not np.isnan(ratios["void_ratio"]):
        pores = linker.finish(float(area.sum()) * linker.spacing_mm)
    notes = notes_on(segmenter, not np.isnan(ratios["aggregate_ratio"]))
    if len(scan) > 1 and spacing_mm is None and not segmenter.separately:
        notes.append("Give --slice-spacing for depths in mm and for voids in three dimensions.")
    summary = {
        "format": SUMMARY_FORMAT,
        "scan": scan.name,
        "simulated": scan.source.simulated,
        "slices": len(rows),
        "blank_slices": len(scan) - len(rows),
        "pixel_size_mm": pixel_mm,
        "slice_spacing_mm": spacing_mm,
        **ratios,
        "vertical_segregation": _vertical_segregation(table),
        "voids_3d": pores.summary if pores else None,
        "notes": notes,
        "settings": segmenter.settings.record(),
        "calibration": segmenter.record(),
        "parameters": statistics(table),
    }
    number = np.array(numbers)
    place = {"slice": number, "depth_mm": (number - number[0]) * (spacing_mm or np.nan)}
    return Analysis(summary, place | table, _radial_profile(radial, pixel_mm, ratios), void_sizes, pores)


def analyze_slice(image: np.ndarray, pixel_size_mm: float, settings: Settings | None = None) -> SliceResult:
    """One image's phases, labels, object tables and parameters."""
    segmenter = Segmenter(open_scan([image], pixel_size_mm), settings or Settings())
    [(_, result)] = segmenter.each(
        lambda _, phases, __: measure_slice(phases, segmenter.settings, pixel_size_mm)
    )
    return result
