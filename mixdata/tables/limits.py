"""A project's own band, from a table of its limits."""

import re
from itertools import accumulate
from pathlib import Path

from mixdata.bands import Band, full_band
from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.gradation import Gradation
from mixdata.tables.cells import Cell, Notation, cell_text, is_missing
from mixdata.tables.layout import read_layout
from mixdata.tables.mixes import LIMITS, LIMITS_DASH, read_mixes


def _between_control_points(
    lows: list[Cell], highs: list[Cell], sieves_mm: list[float], notation: Notation
) -> list[Gradation]:
    """A blank, at least 0% or at most 100% sets no limit, but a sieve passes no less than a finer one."""

    def shares(cells: list[Cell], blank: float) -> list[float]:
        numbers = [None if is_missing(cell) else notation.number(cell) for cell in cells]
        for size, cell, number in zip(sieves_mm, cells, numbers, strict=True):
            if number is None and not is_missing(cell):
                raise InputError(f"at {size:g} mm, {notation.complaint(cell)}")
        whole = 100 if max(filter(None, numbers), default=0) > 1 else 1
        return [blank if number is None else number / whole for number in numbers]

    lower, upper = shares(lows, 0), shares(highs, 1)
    least, most = list(accumulate(lower[::-1], max))[::-1], accumulate(upper, min)
    return [
        Gradation(tuple(sieves_mm), tuple(own or wide for own, wide in zip(lower, least, strict=True))),
        Gradation(
            tuple(sieves_mm), tuple(wide if own == 1 else own for own, wide in zip(upper, most, strict=True))
        ),
    ]


def _read_limits(path: Path) -> list[Gradation]:
    layout, notation = read_layout(path, None)
    sieves = [(place, label.fine_mm) for place, label in layout.coarsest_first() if label.fine_mm]
    lines = [[cells[place] for place, _ in sieves] for _, cells in layout.padded(layout.after)]
    ranges = [line for line in lines if any(LIMITS.fullmatch(cell_text(cell)) for cell in line)]
    if len(ranges) == 1:
        ends = [re.split(LIMITS_DASH, cell_text(cell)) for cell in ranges[0]]
        lines = [[end[side] for end in ends] for side in (0, -1)]
    elif len(lines) == 2 and any(is_missing(cell) for line in lines for cell in line):
        both = [list(map(notation.number, pair)) for pair in zip(*lines, strict=True)]
        if sum(first - second for first, second in both if first is not None and second is not None) > 0:
            lines.reverse()
    else:
        return sorted((mix.gradation for mix in read_mixes(path)), key=lambda limit: sum(limit.passing))
    try:
        return _between_control_points(lines[0], lines[1], [size for _, size in sieves], notation)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_band(name_or_path: StrPath) -> Band:
    """A named band on all its sieves, or a table's: two gradations, or one line of limits such as 90-100."""
    path = Path(name_or_path)
    if not path.suffix:
        return full_band(str(name_or_path))
    limits = _read_limits(path)
    if len(limits) != 2:
        raise InputError(f"{path}: a band is two gradations, its lower and upper limit, not {len(limits)}")
    return Band(path.stem, *limits)
