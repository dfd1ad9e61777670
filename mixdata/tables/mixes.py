"""Tables of mixes, laid along rows or down columns."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.gradation import Gradation, retained_columns
from mixdata.tables.cells import Cell, Notation, cell_text, is_missing
from mixdata.tables.labels import Kind, is_only_a_quantity, parse_label, stated_kind, states_masses
from mixdata.tables.layout import Layout, Line, read_layout
from mixdata.tables.readings import gradation_of
from mixdata.tables.table import TOTAL_WORDS, write_table
from mixdata.tables.workbooks import Sheet

MAX_MIXES = 1_000_000
LIMITS_DASH = r" *[-–~～] *"
LIMITS = re.compile(rf"[\d.,]+{LIMITS_DASH}[\d.,]+")
_NAME_HEADINGS = ("name", "specimen", "mix", "sample", "id", "名称", "编号")
_NO_MIX = re.compile(
    r"(?i)\b(min|max|lower|upper|limit|spec|tolerance)(imum|s|ification)?\b|0[.,]45|上限|下限"
)
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Mix:
    """One mix of a file, with its place there ("mixes.csv, row 4") for messages."""

    name: str
    gradation: Gradation
    place: str


class _Reading(NamedTuple):
    """A line of values, with what its own leading cells say of them."""

    number: int
    cells: list[Cell]
    name: str | None
    kind: Kind | None
    in_masses: bool


def read_mixes(path: StrPath, sheet: Sheet = None) -> list[Mix]:
    """Every mix in a table whose sieves or size classes head the columns or run down the rows.

    Values may be passing, retained or cumulative retained, in percent, as fractions or as masses. Results,
    remarks, totals and specification limits such as 90-100 are passed over.
    """
    layout, notation = read_layout(path, sheet)
    heading_number, heading = layout.heading
    if len(layout.after) > MAX_MIXES:
        raise InputError(f"{path}: a table is limited to {MAX_MIXES:,} mixes")
    lines = _mix_lines(layout.after, layout, path)
    if not lines and layout.line_word == "column":
        lines = _mix_lines(layout.before, layout, path)
    if not lines:
        raise InputError(f"{path}: {layout.line_word} {heading_number} names the sieves, but no mix follows")
    if (gap := _unreadable_sieve(layout, lines[0][1], notation)) is not None:
        across = "column" if layout.line_word == "row" else "cell"
        raise InputError(
            f"{path}, {layout.line_word} {heading_number}, {across} {gap + 1}: "
            f"{cell_text(heading[gap])!r} is not a sieve size"
        )
    titles = [
        cell for _, cells in (*layout.before, layout.heading) for cell in cells if isinstance(cell, str)
    ]
    table_kind = _one_kind(titles)
    all_masses = any(stated_kind(title) and states_masses(title) for title in titles)
    sieves = layout.coarsest_first()

    mixes = []
    for count, (number, cells, name, kind, in_masses) in enumerate(_one_each(_readings(lines, layout)), 1):
        place, name = f"{path}, {layout.line_word} {number}", name or str(count)
        if any(cell is not None for cell in cells[len(heading) :]):
            raise InputError(f"{place}: more cells than headings; check the separators and decimal commas")
        try:
            values = [(label, cells[position]) for position, label in sieves]
            gradation = gradation_of(
                values, kind or table_kind, in_masses or (all_masses and not kind), notation
            )
        except InputError as error:
            if len(lines) > 1 and _NO_MIX.search(name):
                warnings.warn(
                    f"{place} ({name}) is passed over, as it is no gradation: {error}", stacklevel=2
                )
                continue
            raise InputError(f"{place} (mix {name}): {error}") from None
        mixes.append(Mix(name, gradation, place))
    if not mixes:
        raise InputError(f"{path}: it holds limits, but no mix")
    return mixes


def _mix_lines(lines: list[Line], layout: Layout, path: StrPath) -> list[Line]:
    """The lines that hold values for the sieves."""
    kept, empty = [], []
    for number, cells in layout.padded(lines):
        values = [cells[i] for i in layout.labels]
        texts = [cell for cell in values if type(cell) is str]
        if not (float in map(type, values) or _DIGIT.search("".join(texts))):
            empty += [(number, bool(texts))] if all(map(is_missing, values)) else []
            continue
        is_limits = sum(bool(LIMITS.fullmatch(text)) for text in texts) > 1
        is_total = cell_text(cells[0]).casefold() in TOTAL_WORDS
        if not (is_limits or is_total or _repeats_sieves(cells, layout)):
            kept.append((number, cells))
    named = {number for number, cells in lines if cells and cells[0] is not None} if empty else set()
    for number, says_so in empty:  # a note under the table is blank at the sieves too
        if kept and number in named and (says_so or kept[0][0] < number < kept[-1][0]):
            warnings.warn(
                f"{path}, {layout.line_word} {number}: has no values, and is left out", stacklevel=3
            )
    return kept


def _repeats_sieves(cells: list[Cell], layout: Layout) -> bool:
    """Whether a line only names the sieves again, as where US names stand beside sizes in mm."""
    for position, label in layout.labels.items():
        cell = cells[position]
        try:
            size = float(cell) if isinstance(cell, str | float) else None
        except ValueError:
            size = again.fine_mm if (again := parse_label(cell)) else None
        if size != label.fine_mm:
            return False
    return True


def _unreadable_sieve(layout: Layout, first_mix: list[Cell], notation: Notation) -> int | None:
    """The position of a heading among the sieves that names none although a value stands under it."""
    if not any(label.kind or label.coarse_mm for label in layout.labels.values()):
        first = min(layout.labels)
        if first and notation.number(first_mix[first - 1]) == 100:
            heading, beside = layout.heading[1][first - 1], notation.number(first_mix[first]) or 0
            is_no_word = is_missing(heading) or _DIGIT.search(cell_text(heading))
            if 1 < beside < 100 or (beside == 100 and is_no_word):
                return first - 1
        for position in range(first, max(layout.labels)):
            if position not in layout.labels and notation.number(first_mix[position]) is not None:
                return position
    return None


def _one_kind(texts: Iterable[str]) -> Kind | None:
    kinds = set(map(stated_kind, texts)) - {None}
    return kinds.pop() if len(kinds) == 1 else None


def _readings(lines: list[Line], layout: Layout) -> Iterator[_Reading]:
    headings = [cell_text(cell).casefold() for cell in layout.heading[1]]
    before = range(min(layout.labels))
    name_positions = [headings.index(word) for word in _NAME_HEADINGS if word in headings]
    name_positions = name_positions or list(before if layout.line_word == "row" else reversed(before))
    for number, cells in lines:
        texts = [cell for cell in cells[: len(before)] if type(cell) is str]
        kind = _one_kind(texts)
        names = [cell_text(cells[i]) for i in name_positions if not is_missing(cells[i])]
        names = [
            name for name in names if not (is_only_a_quantity(name) if kind else name.strip("()[]") == "%")
        ]
        yield _Reading(
            number, cells, names[0] if names else None, kind, bool(kind) and states_masses(" ".join(texts))
        )


def _one_each(readings: Iterable[_Reading]) -> list[_Reading]:
    """A worksheet gives one mix in several ways, side by side; its percent passing is preferred."""
    groups: list[dict[tuple[Kind | None, bool], _Reading]] = []
    name = None
    for reading in readings:
        way = reading.kind, reading.in_masses
        if (
            groups
            and reading.kind
            and reading.name in (None, name)
            and not groups[-1].keys() & {way, (None, False)}
        ):
            groups[-1][way] = reading._replace(name=name)
        else:
            groups.append({way: reading})
            name = reading.name
    return [group.get(("passing", False)) or next(iter(group.values())) for group in groups]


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


def mix_columns(gradations: Iterable[Gradation]) -> dict[str, list[float]]:
    """Columns of retained fractions, on all the sieves that any of the mixes uses."""
    mixes = list(gradations)
    sieves = sorted({size for mix in mixes for size in mix.sieves_mm}, reverse=True)
    rows = [mix.on_sieves(sieves).retained for mix in mixes]
    return {name: [row[i] for row in rows] for i, name in enumerate(retained_columns(sieves))}


def write_mixes(path: StrPath, mixes: Mapping[str, Gradation]) -> None:
    """Write named mixes, one to a row."""
    write_table(path, {"name": list(mixes), **mix_columns(mixes.values())})
