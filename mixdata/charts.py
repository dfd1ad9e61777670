"""Figures without a display, and the gradation chart."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from mixdata.bands import Band
from mixdata.errors import InputError
from mixdata.files import StrPath, atomic_path
from mixdata.gradation import Gradation

_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "WenQuanYi Zen Hei",
)
_MAX_LABELLED = 10


def plain_text_style() -> dict[Any, Any]:
    """Matplotlib settings under which labels may be Chinese and are never read as mathematics."""
    installed = font_manager.get_font_names()
    family = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)]
    return {"font.family": family, "text.parse_math": False}


@contextmanager
def plain_figure(size_in: tuple[float, float]) -> Iterator[Figure]:
    """A figure to draw and save within the block. Its labels are plain text and may be Chinese."""
    with matplotlib.rc_context(plain_text_style()):
        yield Figure(figsize=size_in, dpi=110, layout="constrained")


@contextmanager
def saved_figure(path: StrPath, size_in: tuple[float, float] = (6.4, 4.2)) -> Iterator[Figure]:
    """Yield a `plain_figure` that is then written to `path`."""
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{path}: name the picture .png, .svg or .pdf")
    with plain_figure(size_in) as figure:
        yield figure
        with atomic_path(path) as scratch:
            figure.savefig(scratch)


def draw_gradations(axes: Axes, mixes: Mapping[str, Gradation], band: Band | None = None) -> None:
    """Draw percent passing against sieve size to the power 0.45, the usual chart for asphalt mixes."""

    def curve(gradation: Gradation) -> tuple[list[float], list[float]]:
        return [size**0.45 for size in gradation.sieves_mm], [100 * share for share in gradation.passing]

    if band is not None:
        axes.fill_between(*curve(band.lower), curve(band.upper)[1], color="0.87", label=f"{band.name} band")
    for name, gradation in mixes.items():
        if len(mixes) <= _MAX_LABELLED:
            axes.plot(*curve(gradation), marker="o", markersize=4, label=name)
        else:
            axes.plot(*curve(gradation), linewidth=0.5, alpha=0.6)
    sieves = sorted({size for item in (*mixes.values(), band) if item for size in item.sieves_mm})
    axes.set_xticks([size**0.45 for size in sieves], [f"{size:g}" for size in sieves])
    axes.tick_params("x", labelrotation=90 if len(sieves) > 8 else 0)
    axes.set(xlabel="Sieve size, mm (0.45 power scale)", ylabel="Passing, %", ylim=(0, 102))
    axes.grid(color="0.75", linewidth=0.4)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left")


def gradation_chart(path: StrPath, mixes: Mapping[str, Gradation], band: Band | None = None) -> None:
    """Write a chart of named mixes against a band."""
    with saved_figure(path) as figure:
        draw_gradations(figure.add_subplot(), mixes, band)
