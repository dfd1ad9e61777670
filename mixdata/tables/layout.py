"""Finding the row or column of a table that names the sieves."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.sieves import CHINESE_SIEVES_MM, US_SIEVES_MM
from mixdata.tables.cells import Cell, Notation
from mixdata.tables.grid import sheet_hint
from mixdata.tables.labels import Label, parse_label
from mixdata.tables.table import filled_rows
from mixdata.tables.workbooks import Sheet

_LEADING_LINES = 30  # titles and notes that may come before the sieves
_MAX_POSITIONS = 200  # how far along its line a sieve may stand
_INCHES = re.compile(r"(?i)^(?!.*mm).*(\(in\.?\)|, in\b|inch)")
_EUROPEAN_SIEVES_MM = (22.4, 20, 14, 11.2, 10, 8, 6.3, 5.6, 5, 4, 2, 1, 0.5, 0.25, 0.125, 0.063)
_STANDARD_MM = {*CHINESE_SIEVES_MM, *US_SIEVES_MM, *_EUROPEAN_SIEVES_MM}

Line = tuple[int, list[Cell]]  # a row's or column's number in the file, and its cells


@dataclass(frozen=True)
class Layout:
    """A table seen with one mix to a line, after transposing it if need be."""

    line_word: str  # "row" or "column"
    before: list[Line]
    heading: Line
    after: list[Line]
    labels: dict[int, Label]  # by position in the heading

    def coarsest_first(self) -> list[tuple[int, Label]]:
        return sorted(self.labels.items(), key=lambda item: -item[1].fine_mm)

    def padded(self, beside: list[Line]) -> list[Line]:
        """Lines of at least the heading's length."""
        return [(number, cells + [None] * (len(self.heading[1]) - len(cells))) for number, cells in beside]


def read_layout(path: StrPath, sheet: Sheet) -> tuple[Layout, Notation]:
    """A table that names sieves, and the notation of its numbers."""
    rows = filled_rows(path, sheet)
    layout = _best_layout(rows)
    if layout is None:
        raise InputError(
            f"{path}: no row or column names the sieves, once each; head one table with sizes "
            f"in mm (16, 13.2, 9.5, ...) or size classes (13.2-16, ...){sheet_hint(path)}"
        )
    number, heading = layout.heading
    if any(isinstance(cell, str) and _INCHES.search(cell) for cell in heading[: min(layout.labels)]) and any(
        isinstance(heading[i], float) or heading[i] == f"{label.fine_mm:g}"
        for i, label in layout.labels.items()
    ):
        raise InputError(
            f"{path}, {layout.line_word} {number}: the sizes are in inches; "
            "give them in mm, or by name as in 3/8 in and No. 4"
        )
    return layout, Notation.of(cells for _, cells in rows)


def _best_layout(rows: list[Line]) -> Layout | None:
    """The layout whose heading looks most like a list of sieves, if any does."""
    views = {"row": rows}
    if len(rows) <= _MAX_POSITIONS:
        views["column"] = list(enumerate(map(list, zip_longest(*(cells for _, cells in rows))), 1))
    best, best_score = None, 1.5
    for word, lines in views.items():
        for index, (_, cells) in enumerate(lines[:_LEADING_LINES]):
            labels = _labels(cells[:_MAX_POSITIONS])
            if (score := _score(list(labels.values()), cells[:_MAX_POSITIONS])) > best_score:
                best, best_score = (
                    Layout(word, lines[:index], lines[index], lines[index + 1 :], labels),
                    score,
                )
    return best


def _labels(cells: list[Cell]) -> dict[int, Label]:
    labels = {position: label for position, cell in enumerate(cells) if (label := parse_label(cell))}
    for kind in ("retained", "passing"):  # where headings say what they hold, the others are something else
        named = {position: label for position, label in labels.items() if label.kind == kind}
        if len(named) > 1:
            return named
    return labels


def _score(labels: list[Label], cells: list[Cell]) -> float:
    """How much a line looks like sieves and not like a mix's values."""
    sizes = [label.fine_mm for label in labels]
    # Limits such as 90-100 look like size classes, but their ends are not sieves.
    explicit = sum(bool(label.kind) or {label.fine_mm, label.coarse_mm} <= _STANDARD_MM for label in labels)
    if not explicit and (len(labels) < 2 or max(sizes) <= 1):
        return 0
    # Whole numbers may be counters or percentages, so they are weak evidence.
    standard = sum(0.3 if size.is_integer() else 1 for size in set(sizes) if size in _STANDARD_MM)
    words = " ".join(cell for cell in cells if isinstance(cell, str)).casefold()
    in_order = sizes in (sorted(set(sizes)), sorted(set(sizes), reverse=True))
    named = in_order and any(word in words for word in ("sieve", "mm", "筛", "size"))
    if not (explicit or named or 2 * sum(size in _STANDARD_MM for size in set(sizes)) > len(sizes)):
        return 0
    return 2 * explicit + standard + 2 * named
