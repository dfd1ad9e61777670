"""Tables of mixes, laid along rows or down columns."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from mixdata.bands import Band, full_band
from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.gradation import Gradation, retained_columns
from mixdata.tables.cells import Cell, Notation, cell_text, is_missing
from mixdata.tables.grid import sheet_hint
from mixdata.tables.labels import Kind, Label, parse_label, stated_kind
from mixdata.tables.layout import Layout, Line, find_layout
from mixdata.tables.table import TOTAL_WORDS, filled_rows, write_table
from mixdata.tables.workbooks import Sheet

_NAME_HEADINGS = ("name", "specimen", "mix", "sample", "id", "名称", "编号")
_LIMITS = re.compile(r"[\d.,]+ *[-–~～] *[\d.,]+")


@dataclass(frozen=True)
class Mix:
    """One mix of a file, with its place there ("mixes.csv, row 4") for messages."""

    name: str
    gradation: Gradation
    place: str


def read_mixes(path: StrPath, sheet: Sheet = None) -> list[Mix]:
    """Every mix in a table whose sieves or size classes head the columns or run down the rows.

    Values may be passing, retained or cumulative retained, in percent or as fractions. Results, remarks,
    totals and specification limits such as 90-100 are passed over.
    """
    rows = filled_rows(path, sheet)
    notation = Notation.of(cells for _, cells in rows)
    layout = find_layout(rows)
    if layout is None:
        raise InputError(
            f"{path}: no row or column names the sieves; head the values with sizes in mm "
            f"(16, 13.2, 9.5, ...) or size classes (13.2-16, ...){sheet_hint(path)}"
        )
    heading_number, heading = layout.heading
    lines = _mix_lines(layout.after, layout)
    if not lines and layout.line_word == "column":
        lines = _mix_lines(layout.before, layout)
    if not lines:
        raise InputError(f"{path}: {layout.line_word} {heading_number} names the sieves, but no mix follows")
    if (gap := _unreadable_sieve(layout, lines[0][1], notation)) is not None:
        raise InputError(f"{path}, {layout.line_word} {heading_number}: {gap!r} is not a sieve size")
    table_kind = _one_kind(cell for _, cells in (*layout.before, layout.heading) for cell in cells)
    name_positions = _name_positions(layout)

    mixes = []
    for count, (number, cells) in enumerate(lines, 1):
        place = f"{path}, {layout.line_word} {number}"
        if any(cell is not None for cell in cells[len(heading) :]):
            raise InputError(f"{place}: more cells than headings; check the separators and decimal commas")
        name = next((cell_text(cells[i]) for i in name_positions if _is_name(cells[i])), str(count))
        kind = _one_kind(cells[: min(layout.labels)]) or table_kind
        try:
            gradation = _gradation([(label, cells[i]) for i, label in layout.labels.items()], kind, notation)
        except InputError as error:
            raise InputError(f"{place} (mix {name}): {error}") from None
        mixes.append(Mix(name, gradation, place))
    return mixes


def _mix_lines(lines: list[Line], layout: Layout) -> list[Line]:
    """The lines that hold a mix, padded to the heading's length."""
    kept = []
    for number, short in lines:
        cells = short + [None] * (len(layout.heading[1]) - len(short))
        texts = [cell_text(cells[i]) for i in layout.labels]
        is_remark = not any(character.isdigit() for text in texts for character in text)
        is_limits = sum(bool(_LIMITS.fullmatch(text)) for text in texts) > 1
        is_total = cell_text(cells[0]).casefold() in TOTAL_WORDS
        if not (is_remark or is_limits or is_total or _repeats_sieves(cells, layout)):
            kept.append((number, cells))
    return kept


def _repeats_sieves(cells: list[Cell], layout: Layout) -> bool:
    """Whether a line only names the sieves again, as where US names stand beside sizes in mm."""
    for position, label in layout.labels.items():
        again = parse_label(cells[position])
        if again is None or again.fine_mm != label.fine_mm:
            return False
    return True


def _unreadable_sieve(layout: Layout, first_mix: list[Cell], notation: Notation) -> str | None:
    """A heading among the sieves that names none although a value stands under it."""
    if not any(label.kind or label.coarse_mm for label in layout.labels.values()):
        for position in range(min(layout.labels), max(layout.labels)):
            if position not in layout.labels and notation.number(first_mix[position]) is not None:
                return cell_text(layout.heading[1][position])
    return None


def _one_kind(cells: Iterable[Cell]) -> Kind | None:
    kinds = {stated_kind(cell) for cell in cells if isinstance(cell, str)} - {None}
    return kinds.pop() if len(kinds) == 1 else None


def _name_positions(layout: Layout) -> list[int]:
    """Where a mix's name may stand, best first."""
    texts = [cell_text(cell).casefold() for cell in layout.heading[1]]
    named = [texts.index(word) for word in _NAME_HEADINGS if word in texts]
    before = range(min(layout.labels))
    return named or list(before if layout.line_word == "row" else reversed(before))


def _is_name(cell: Cell) -> bool:
    return not is_missing(cell) and cell_text(cell).strip("()[]") != "%"


def _numbers(cells: list[tuple[Label, Cell]], kind: Kind | None, notation: Notation) -> list[float]:
    """One mix's values, coarsest first. As in printed tables, sieves outside its size range may be blank."""
    in_percent = any(isinstance(cell, str) and "%" in cell for _, cell in cells)
    numbers: list[float] = []
    blanks_on_top = 0
    for label, cell in cells:
        number = notation.number(cell)
        if is_missing(cell) and not numbers and label.coarse_mm is None:
            blanks_on_top += 1
        elif is_missing(cell) and kind in (None, "passing") and numbers[-1:] == [0]:
            numbers.append(0)
        elif number is None or not math.isfinite(number):
            raise InputError(f"at {label.fine_mm:g} mm, {notation.complaint(cell)}")
        else:
            numbers.append(number / 100 if in_percent and "%" not in str(cell) else number)
    if blanks_on_top and kind in (None, "passing") and numbers[0] not in (1, 100):
        raise InputError(f"at {cells[blanks_on_top - 1][0].fine_mm:g} mm, the value is missing")
    return [numbers[0] if kind in (None, "passing") else 0] * blanks_on_top + numbers


def _gradation(cells: list[tuple[Label, Cell]], kind: Kind | None, notation: Notation) -> Gradation:
    # The pan holds the rest of the mix, so it adds nothing.
    cells = sorted((pair for pair in cells if pair[0].fine_mm > 0), key=lambda pair: -pair[0].fine_mm)
    if all(is_missing(cell) for _, cell in cells):
        raise InputError("it has no values")
    labels = [label for label, _ in cells]
    top_mm = labels[0].coarse_mm
    kind = labels[0].kind or kind or ("retained" if top_mm else None)
    numbers = _numbers(cells, kind, notation)
    sieves = [label.fine_mm for label in labels]
    whole = 100 if max(numbers) > 1 else 1
    if top_mm is not None:
        for above, below in pairwise(labels):
            if below.coarse_mm != above.fine_mm:
                raise InputError(f"the size classes leave a gap or overlap at {above.fine_mm:g} mm")
        # Passing values of a class belong to its lower sieve, as specifications print them.
        sieves, numbers = [top_mm, *sieves], [whole if kind == "passing" else 0, *numbers]
    if kind == "retained":
        return Gradation.from_retained(numbers, sieves)
    if kind == "cumulative":
        return Gradation.from_passing([1 - number / whole for number in numbers], sieves)
    if kind is None and numbers[0] == 0:
        raise InputError("these are not passing values; head them 'retained' or 'cumulative retained'")
    return Gradation.from_passing(numbers, sieves)


def read_named_mixes(path: StrPath, sheet: Sheet = None) -> dict[str, Gradation]:
    """The mixes of a table by name, such as stockpiles; no two may share a name."""
    named = {}
    for mix in read_mixes(path, sheet):
        if mix.name in named:
            raise InputError(f"{mix.place}: another mix is already named {mix.name!r}")
        named[mix.name] = mix.gradation
    return named


def sieves_of_columns(names: Sequence[str]) -> tuple[float, ...] | None:
    """The sieves for which `retained_columns` gives these names, in any letter case, if there are such."""
    labels = [label for name in names if (label := parse_label(name)) and label.coarse_mm]
    sieves = [label.coarse_mm or 0 for label in labels[:1]] + [label.fine_mm for label in labels]
    return tuple(sieves) if names and retained_columns(sieves) == [name.lower() for name in names] else None


def retained_on(mixes: Iterable[Mix], sieves_mm: Sequence[float]) -> list[tuple[float, ...]]:
    """Each mix's retained fractions between these sieves."""
    rows = []
    for mix in mixes:
        try:
            rows.append(mix.gradation.on_sieves(sieves_mm).retained)
        except InputError as error:
            raise InputError(f"{mix.place} (mix {mix.name}): {error}") from None
    return rows


def read_retained(path: StrPath, names: Sequence[str], sheet: Sheet = None) -> list[tuple[float, ...]] | None:
    """Each mix's values for columns named as by `retained_columns`, however the file gives its mixes.

    None if `names` are not such columns.
    """
    sieves = sieves_of_columns(names)
    return None if sieves is None else retained_on(read_mixes(path, sheet), sieves)


def read_band(name_or_path: StrPath) -> Band:
    """A named band on all its sieves, or the band between the two gradations of a table."""
    path = Path(name_or_path)
    if not path.suffix:
        return full_band(str(name_or_path))
    limits = [mix.gradation for mix in read_mixes(path)]
    if len(limits) != 2:
        raise InputError(f"{path}: a band is two gradations, its lower and upper limit, not {len(limits)}")
    return Band(path.stem, *sorted(limits, key=lambda limit: sum(limit.passing)))


def mix_columns(gradations: Iterable[Gradation]) -> dict[str, list[float]]:
    """Columns of retained fractions, on all the sieves that any of the mixes uses."""
    mixes = list(gradations)
    sieves = sorted({size for mix in mixes for size in mix.sieves_mm}, reverse=True)
    rows = [mix.on_sieves(sieves).retained for mix in mixes]
    return {name: [row[i] for row in rows] for i, name in enumerate(retained_columns(sieves))}


def write_mixes(path: StrPath, mixes: Mapping[str, Gradation]) -> None:
    """Write named mixes, one to a row."""
    write_table(path, {"name": list(mixes), **mix_columns(mixes.values())})
