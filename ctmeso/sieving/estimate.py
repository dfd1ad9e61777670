"""The gradation of a scanned specimen, with its intervals."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ctmeso.analysis import is_contiguous, notes_on
from ctmeso.scans.scan import Scan
from ctmeso.segment.segmenter import Segmenter
from ctmeso.settings import Settings, require_between
from ctmeso.sieving.corrections import ERRORS, LEVEL, in_whole_stones, with_errors
from ctmeso.sieving.curves import curves_from_sections, curves_from_volume
from ctmeso.sieving.unfolding import CUTS, SIEVES_MM
from mixdata import Band, Gradation
from mixdata.errors import InputError
from mixdata.files import StrPath

LEAST_PIXELS = 4
"""A sieve finer than this many pixels is not seen."""
LEAST_STACK_MM = 20.0
THICKEST_LAYER_MM = 0.65


@dataclass(frozen=True)
class GradationEstimate:
    passing: dict[str, float]
    """Percent by volume, for each sieve in mm."""
    prediction_interval: dict[str, list[float]]
    level: float
    method: str
    smallest_size_mm: float
    fines_percent: float | None
    slices: int
    stones: int
    notes: list[str]

    def record(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def gradation(self) -> Gradation:
        return Gradation(
            tuple(map(float, self.passing)), tuple(value / 100 for value in self.passing.values())
        )

    def comparable(self, band: Band) -> Band:
        """The band on this curve's basis: without its fines, unless the specimen's were given."""
        if self.fines_percent is not None:
            return band
        if band.sieves_mm[-1] > self.smallest_size_mm:
            raise InputError(
                f"band {band.name} ends at {band.sieves_mm[-1]:g} mm; give --fines to compare with it"
            )

        def visible(limit: Gradation) -> Gradation:
            coarse = limit.coarser_than(self.smallest_size_mm)
            return Gradation(
                coarse.sieves_mm,
                tuple((share - coarse.fines) / (1 - coarse.fines) for share in coarse.passing),
            )

        return replace(band, lower=visible(band.lower), upper=visible(band.upper))

    def _beyond(self, band: Band, spans: dict[str, list[float]]) -> list[str]:
        band, sieves = self.comparable(band), []
        for size, (low, high) in spans.items():
            if float(size) <= self.smallest_size_mm or float(size) < band.sieves_mm[-1]:
                continue
            least, most = (100 * limit.passing_at(float(size)) for limit in (band.lower, band.upper))
            if high < least - 0.5 or low > most + 0.5:
                sieves.append(size)
        return sieves

    def outside(self, band: Band) -> list[str]:
        """The sieves at which the whole interval lies outside the band, whose limits are whole percents."""
        return self._beyond(band, self.prediction_interval)

    def doubtful(self, band: Band) -> list[str]:
        """The sieves at which the estimate lies outside the band, but its interval reaches the band."""
        strays = self._beyond(band, {size: [value, value] for size, value in self.passing.items()})
        outside = self.outside(band)
        return [size for size in strays if size not in outside]

    def plot(self, path: StrPath, band: Band | None = None) -> None:
        from mixdata.charts import draw_gradations, saved_figure

        values, (low, high) = (
            np.array(list(self.passing.values())),
            np.array(list(self.prediction_interval.values())).T,
        )
        with saved_figure(path) as figure:
            axes = figure.add_subplot()
            draw_gradations(
                axes,
                {f"From {self.slices} slices, with 90% intervals": self.gradation},
                band and self.comparable(band),
            )
            axes.errorbar(
                np.array(self.gradation.sieves_mm) ** 0.45,
                values,
                (values - low, high - values),
                fmt="none",
                capsize=3,
            )
            basis = (
                f"the material above {self.smallest_size_mm:g} mm"
                if self.fines_percent is None
                else "the whole mix"
            )
            axes.set_title(f"Percent of {basis}; intervals are calibrated on simulated specimens", fontsize=9)


def estimate_gradation(
    scan: Scan,
    settings: Settings | None = None,
    *,
    method: str = "auto",
    cut: str = "across",
    fines_percent: float | None = None,
    workers: int | None = None,
    on_progress: Callable[[int], None] = lambda done: None,
) -> GradationEstimate:
    """Unfold a few "sections", or sieve the stones of a full "volume", which "auto" prefers.

    `cut` says how sections lie to the direction of compaction, or that the stones lie at "random".
    `fines_percent` is the share of the whole mix that passes the smallest visible sieve.
    """
    require_between("the fines in percent", fines_percent, 0, 99)
    spacing_mm = scan.slice_spacing_mm or 0
    is_volume = (
        is_contiguous(scan) and spacing_mm <= THICKEST_LAYER_MM and len(scan) * spacing_mm >= LEAST_STACK_MM
    )
    if method not in ("auto", *ERRORS):
        raise InputError(f"the method must be auto, sections or volume, not {method!r}")
    if cut not in CUTS:
        raise InputError(f"the cut must be across, along or random, not {cut!r}")
    if method == "volume" and not is_volume:
        raise InputError(
            f"{scan.name}: sieving in three dimensions needs a stack at least {LEAST_STACK_MM:g} mm deep, "
            f"with a --slice-spacing of at most {THICKEST_LAYER_MM:g} mm"
        )
    if method == "auto":
        method = "volume" if is_volume else "sections"
    smallest_mm = max(LEAST_PIXELS * scan.pixel_size_mm, 2 * spacing_mm * (method == "volume"))
    sieves = SIEVES_MM[np.searchsorted(SIEVES_MM, smallest_mm - 1e-9) :]
    segmenter = Segmenter(scan, settings or Settings(), workers)
    find = curves_from_volume if method == "volume" else curves_from_sections
    limits, curves, slices, stones, stone_mm3 = find(segmenter, sieves, on_progress, cut)
    centre, interval = in_whole_stones(
        *with_errors(limits, curves, sieves, ERRORS[method]), sieves, stone_mm3
    )
    fines = fines_percent or 0
    values, lows, highs = (np.round(fines + (100 - fines) * shares, 2) for shares in (centre, *interval))
    count = max(int(np.searchsorted(sieves, 26.5)), int(np.argmax(values >= 100))) + 1
    names = {f"{sieves[k]:g}": k for k in reversed(range(min(count, sieves.size)))}
    basis = (
        f"Percentages refer to the material above {sieves[0]:g} mm, the smallest size seen; "
        "--fines puts them on the whole mix."
    )
    if fines_percent is not None:
        basis = (
            f"Percentages refer to the whole mix, of which {fines:g}% was given as passing {sieves[0]:g} mm."
        )
    notes = [
        basis,
        "The corrections and intervals were trained on simulated specimens.",
        *notes_on(segmenter, True),
    ]
    if len(scan) > 30 and not spacing_mm and not segmenter.separately:
        notes.append("Give --slice-spacing to sieve this stack in three dimensions, which is more accurate.")
    return GradationEstimate(
        {name: float(values[k]) for name, k in names.items()},
        {name: [float(lows[k]), float(highs[k])] for name, k in names.items()},
        LEVEL, method, float(sieves[0]), fines_percent, slices, stones, notes,
    )  # fmt: skip
