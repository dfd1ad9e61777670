"""The self-contained HTML report of one specimen."""

import base64
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import jinja2
import numpy as np

from ctmeso.analysis import VOID_DIAMETER_EDGES_MM, Analysis
from ctmeso.measure.objects import GRADE_NAMES
from ctmeso.measure.slices import SliceResult
from ctmeso.scans.scan import Scan
from ctmeso.settings import AGGREGATE, OUTSIDE, VOID
from mixdata.charts import plain_figure
from mixdata.files import StrPath, write_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PREVIEWS = 120
_VOID_COLOUR, _STONE_COLOUR = "#d55e00", "#0072b2"
# Blue, green, red, alpha. Neighbouring stones get different tints, so that a wrong split shows.
_STONE_TINTS = [
    (178, 114, 0),
    (115, 158, 0),
    (66, 228, 240),
    (233, 180, 86),
    (167, 121, 204),
    (90, 220, 130),
    (220, 90, 120),
]
_PALETTE = np.array(
    [
        (0, 0, 0, 0),
        (60, 30, 20, 130),
        (0, 50, 255, 230),
        *((*tint, 105) for tint in _STONE_TINTS),
        (255, 255, 255, 150),
    ],
    np.uint8,
)


def _data_url(kind: str, data: Any) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def overlay(result: SliceResult, size: tuple[int, int]) -> np.ndarray:
    """A BGRA picture of the phases at `size` (width, height), with each stone tinted and outlined."""
    phases, stones = (
        cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (result.phases, result.stone_labels[1:-1, 1:-1])
    )
    tints = (3 + np.arange(result.stones["area_mm2"].size + 1) % len(_STONE_TINTS)).astype(np.uint8)
    code = np.where(
        phases == AGGREGATE,
        tints[stones.astype(np.intp)],
        (phases == OUTSIDE) + np.uint8(2) * (phases == VOID),
    )
    edge = (stones != np.roll(stones, 1, 0)) | (stones != np.roll(stones, 1, 1))
    code[edge & (phases != VOID)] = len(_PALETTE) - 1
    return _PALETTE.take(code, axis=0)


class Previews:
    """Small pictures of evenly spaced slices, so that the report's size is bounded."""

    def __init__(self, scan: Scan) -> None:
        self.names = scan.source.names
        self.every = -(-len(scan) // MOST_PREVIEWS)
        self.longest_px = 1400 if len(scan) <= 12 else 720
        self.frames: list[dict[str, Any]] = []

    def prepare(self, index: int, image: np.ndarray, result: SliceResult) -> dict[str, Any] | None:
        if index % self.every:
            return None
        scale = min(1, self.longest_px / max(image.shape))
        size = (max(1, round(scale * image.shape[1])), max(1, round(scale * image.shape[0])))
        low, high = np.percentile(image[::4, ::4], (0.5, 99.7))
        grey = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) - low) * (255 / (high - low or 1))
        photo = cv2.imencode(".jpg", np.clip(grey, 0, 255).astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, 75))[
            1
        ]
        layer = cv2.imencode(
            ".png",
            overlay(result, size),
            (cv2.IMWRITE_PNG_COMPRESSION, 2, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
        )[1]
        shares = ", ".join(
            f"{name} {_percent(result.parameters[f'{name}_ratio'])}" for name in ("void", "aggregate")
        )
        return {
            "caption": f"Slice {index + 1} of {len(self.names)} ({Path(self.names[index]).name}): {shares}",
            "image": _data_url("jpeg", photo),
            "overlay": _data_url("png", layer),
        }

    def add(self, prepared: dict[str, Any] | None) -> None:
        if prepared:
            self.frames.append(prepared)


def _percent(ratio: float) -> str:
    return "not measured" if np.isnan(ratio) else f"{100 * ratio:.1f}%"


def _number(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value != value:
        return "–"
    return (
        (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}")
        if isinstance(value, float)
        else str(value)
    )


def _depth(axes: "Axes", analysis: Analysis, phase: str, colour: str) -> None:
    known = analysis.summary["slice_spacing_mm"] is not None
    place, ratio = analysis.slices["depth_mm" if known else "slice"], analysis.slices[f"{phase}_ratio"]
    axes.plot(place, 100 * ratio, color=colour, marker="o" if place.size < 30 else "")
    axes.set(
        xlabel="Depth, mm" if known else "Slice",
        ylabel=f"{phase.capitalize()} ratio, %",
        ylim=(0, 115 * np.nanmax(ratio) or 1),
    )


def _radius(axes: "Axes", analysis: Analysis, phase: str, colour: str) -> None:
    radial = analysis.radial
    edges = [radial["inner_radius_mm"][0], *radial["outer_radius_mm"]]
    axes.stairs(100 * radial[f"{phase}_ratio"], edges, color=colour, fill=True)
    axes.set(xlabel="Distance from the centre, mm", ylabel=f"{phase.capitalize()} ratio, %")


def _void_sizes(axes: "Axes", amounts: np.ndarray, measure: str, body: str) -> None:
    used = np.flatnonzero(amounts)
    edges = VOID_DIAMETER_EDGES_MM[used[0] : used[-1] + 2]
    axes.stairs(100 * amounts[used[0] : used[-1] + 1] / amounts.sum(), edges, color=_VOID_COLOUR, fill=True)
    axes.set(xscale="log", xlabel=f"Diameter of the equal {body}, mm", ylabel=f"Share of void {measure}, %")
    ticks = [
        tick
        for tick in (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
        if edges[0] <= tick <= edges[-1]
    ]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


def _grades(axes: "Axes", analysis: Analysis) -> None:
    shares = [100 * analysis.summary["parameters"][f"area_share_{grade}"]["mean"] for grade in GRADE_NAMES]
    axes.barh([grade.replace("_", " ") for grade in GRADE_NAMES], shares, color=_STONE_COLOUR)
    axes.set(xlabel="Share of stone area, %", ylabel="Width in section, mm")


def _charts(analysis: Analysis) -> dict[str, str]:
    drawings: dict[str, Callable[[Axes], None]] = {}
    summary = analysis.summary
    for phase, colour in (("void", _VOID_COLOUR), ("aggregate", _STONE_COLOUR)):
        if np.isnan(summary[f"{phase}_ratio"]):
            continue
        for name, draw in (("depth", _depth), ("radius", _radius))[summary["slices"] == 1 :]:
            drawings[f"{phase.capitalize()} ratio against {name}"] = partial(
                draw, analysis=analysis, phase=phase, colour=colour
            )
    if analysis.void_area_by_diameter_mm2.any():
        drawings["Void sizes in section"] = partial(
            _void_sizes, amounts=analysis.void_area_by_diameter_mm2, measure="area", body="circle"
        )
        if analysis.pores:
            table = analysis.pores.table
            diameters = np.clip(table["diameter_mm"], *VOID_DIAMETER_EDGES_MM[[0, -1]])
            volumes = np.histogram(diameters, VOID_DIAMETER_EDGES_MM, weights=table["volume_mm3"])[0]
            drawings["Void sizes in three dimensions"] = partial(
                _void_sizes, amounts=volumes, measure="volume", body="sphere"
            )
    if summary["aggregate_ratio"] > 0:
        drawings["Stone sizes in section"] = partial(_grades, analysis=analysis)
    charts = {}
    for title, drawing in drawings.items():
        with plain_figure((4.6, 2.9)) as figure:
            drawing(axes := figure.add_subplot())
            axes.spines[["top", "right"]].set_visible(False)
            figure.savefig(picture := io.BytesIO(), format="svg")
        charts[title] = _data_url("svg+xml", picture.getvalue())
    return charts


def write_report(path: StrPath, analysis: Analysis, previews: Previews) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("ctmeso"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"percent": _percent, "number": _number}
    parameters = analysis.summary["parameters"]
    finest = f"_{GRADE_NAMES[-2]}"
    graded = [name.removesuffix(finest) for name in parameters if name.endswith(finest)]
    page = pages.get_template("report.html").render(
        summary=analysis.summary,
        title=Path(analysis.summary["scan"]).resolve().name,
        frames=previews.frames,
        every=previews.every,
        charts=_charts(analysis),
        grades=GRADE_NAMES,
        graded=graded,
        plain=[name for name in parameters if not name.endswith(GRADE_NAMES)],
    )
    write_text(path, page)
