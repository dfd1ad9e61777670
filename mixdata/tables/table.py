"""Tables with named columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING, Any, cast

from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.tables.cells import Cell, Notation, cell_text, is_missing
from mixdata.tables.grid import read_cells, sheet_hint, write_grid
from mixdata.tables.workbooks import Sheet

if TYPE_CHECKING:
    import numpy as np

_COMMENT = re.compile(r"# +(?!of )[^\d ]")  # "# 4" is a sieve, and "# of cycles" a heading
_LABEL = re.compile(r"specimen|sample|mix|replicate|seed|name|id|index|no\.?|#|编号|序号", re.IGNORECASE)
_TRANSPOSED = "; the table looks transposed: give each sample a row"
TOTAL_WORDS = ("total", "totals", "sum", "合计", "总计")
_SUMMARY_WORDS = (*TOTAL_WORDS, "mean", "average", "平均", "平均值")


def _key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@dataclass(frozen=True)
class Table:
    """The rows under a header. Columns are found by name, whatever the letter case."""

    path: str
    names: tuple[str, ...]
    rows: list[list[Cell]]
    row_numbers: list[int]  # in the file, from 1
    notation: Notation
    has_header: bool = True

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return _key(name) in map(_key, self.names)

    def index(self, name: str) -> int:
        """The position of a column."""
        found = [i for i, known in enumerate(self.names) if known == name]
        found = found or [i for i, known in enumerate(self.names) if _key(known) == _key(name)]
        if not found:
            known = ", ".join(self.names[:40])
            raise InputError(
                f"{self.path}: no column {name!r}; the columns are {known}"
                + (
                    _TRANSPOSED
                    if _key(name) in (_key(cell_text(row[0])) for row in self.rows[:1000])
                    else sheet_hint(self.path)
                )
            )
        if len(found) > 1:
            raise InputError(f"{self.path}: {len(found)} columns are named {name!r}{self.transposed_hint()}")
        return found[0]

    def _column(self, name: str) -> list[Cell]:
        return list(map(itemgetter(self.index(name)), self.rows))

    def text(self, name: str) -> list[str]:
        """A column as text; empty cells are ""."""
        return list(map(cell_text, self._column(name)))

    def values(self, name: str, *, for_text: bool = False) -> list[Cell]:
        """A column to copy into another table: numbers if it holds numbers, else its cells as they are.

        `for_text`, that is for CSV, plain numbers stay as they were typed.
        """
        cells = self._column(name)
        is_text = for_text and self.notation.mark != "," and set(map(type, cells)) == {str}
        if is_text and not "".join(cast(list[str], cells)).strip("0123456789.-"):
            return cells
        numbers = self.notation.numbers(cells)
        if numbers.count(None) > cells.count(None):
            return cells
        whole = [k for k, number in enumerate(numbers) if number is not None and number.is_integer()]
        values: list[Any] = list(numbers)
        for k in whole:
            cell = cells[k]
            if isinstance(cell, str) and cell.isdigit() and (cell[0] == "0" != cell or len(cell) > 15):
                return cells  # codes such as 007
            if abs(values[k]) < 1e15:
                values[k] = int(values[k])
        return values

    def is_label(self, name: str) -> bool:
        """Whether a column only names or counts the rows."""
        if name == "column1" and self.has_header:  # pandas' index
            return self.text(name) in ([str(k + first) for k in range(len(self))] for first in (0, 1))
        return bool(_LABEL.fullmatch(name))

    def is_numeric(self, name: str) -> bool:
        """Whether most of a column's values are numbers, so that any other is a slip to report."""
        column = self.index(name)
        cells = [row[column] for row in self.rows[:1000] if not is_missing(row[column])]
        return 2 * sum(self.notation.number(cell) is not None for cell in cells) > len(cells)

    def numbers(self, names: Sequence[str], *, allow_missing: bool = False) -> "np.ndarray":
        """Finite numbers, shaped (rows, names). With `allow_missing`, empty cells and NA are NaN."""
        import numpy as np

        out = np.empty((len(self), len(names)))
        for position, name in enumerate(names):
            cells = self._column(name)
            out[:, position] = self.notation.numbers(cells)  # None becomes NaN
            for bad in np.flatnonzero(~np.isfinite(out[:, position])):
                cell = cells[bad]
                if not (allow_missing and is_missing(cell)):
                    place = f"{self.path}, row {self.row_numbers[bad]}, column {name}"
                    raise InputError(f"{place}: {self.notation.complaint(cell)}{self.transposed_hint()}")
        return out

    def transposed_hint(self) -> str:
        """An ending for errors in a table whose names seem to run down its first column."""
        first = [row[0] for row in self.rows[:200]]
        has_names = all(isinstance(cell, str) and self.notation.number(cell) is None for cell in first)
        numbered = sum(self.notation.number(name) is not None for name in self.names[1:200])
        return _TRANSPOSED if has_names and (numbered > 1 or len(self.names) > 2 * len(self) > 4) else ""

    def select(self, keep: Sequence[bool]) -> "Table":
        """The rows for which `keep` is true."""
        kept = [i for i, wanted in zip(range(len(self)), keep, strict=True) if wanted]
        rows, numbers = [self.rows[i] for i in kept], [self.row_numbers[i] for i in kept]
        return Table(self.path, self.names, rows, numbers, self.notation, self.has_header)


def _is_comment(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("#") and bool(_COMMENT.match(cell))


def filled_rows(path: StrPath, sheet: Sheet) -> list[tuple[int, list[Cell]]]:
    """The rows that hold anything, with their numbers in the file. Lines starting "# " are comments."""
    rows = [
        (number, row)
        for number, row in enumerate(read_cells(path, sheet), 1)
        if (any(row) or row.count(None) < len(row)) and not _is_comment(row[0])
    ]
    if not rows:
        raise InputError(f"{path}: the table is empty")
    return rows


def read_table(path: StrPath, sheet: Sheet = None) -> Table:
    """Read a table, passing over titles, a row of units, closing totals, and empty rows and columns.

    A table of numbers alone gets the names column1, column2, ...
    """
    numbered = filled_rows(path, sheet)
    notation = Notation.of(row for _, row in numbered)
    start, has_header = _find_start([row for _, row in numbered[:200]], notation)
    header = numbered[start][1] if has_header else []
    body = numbered[start + has_header :]
    if has_header and len(body) > 1 and _is_a_slip(header, body[0][1], notation):
        header, has_header, body = [], False, numbered[start:]
    if len(body) > 2 and _holds_units(body[0][1], body[1][1], notation):
        del body[0]
    while len(body) > 2 and cell_text(body[-1][1][0]).casefold() in _SUMMARY_WORDS:
        del body[-1]
    if not body:
        raise InputError(f"{path}: there are no rows under the header")
    width = max(len(header), max(len(row) for _, row in body))
    for number, row in body:
        if has_header and len(row) > len(header) and any(cell is not None for cell in row[len(header) :]):
            raise InputError(
                f"{path}, row {number}: {len(row)} cells under a header of {len(header)}; "
                "check the separators and decimal commas"
            )
        if len(row) < width:
            row += [None] * (width - len(row))
    header = header + [None] * (width - len(header))
    used = [i for i in range(width) if header[i] is not None or any(row[i] is not None for _, row in body)]
    names = tuple(cell_text(header[i]) or f"column{position}" for position, i in enumerate(used, 1))
    rows = [row if len(used) == width else [row[i] for i in used] for _, row in body]
    return Table(str(path), names, rows, [number for number, _ in body], notation, has_header)


def _is_a_slip(header: list[Cell], first: list[Cell], notation: Notation) -> bool:
    """Whether a header is a row of numbers, one of which was mistyped, as in 47l4."""
    pairs = zip(header, first, strict=False)
    words = [(cell, below) for cell, below in pairs if not is_missing(cell) and notation.number(cell) is None]
    if len(header) < 3 or len(words) != 1 or notation.number(words[0][1]) is None:
        return False
    text = cell_text(words[0][0])
    return 2 * sum(map(str.isdigit, text)) > len(text)


def _holds_units(row: list[Cell], next_row: list[Cell], notation: Notation) -> bool:
    """Whether a row has no number, and text in several places where the next one has numbers."""
    pairs = zip(row, next_row, strict=False)
    under_text = [below for cell, below in pairs if cell in ("-", "/") or not is_missing(cell)]
    no_digit_first = not any(cell_text(cell).lstrip("+-.")[:1].isdigit() for cell in row)
    return no_digit_first and sum(notation.number(below) is not None for below in under_text) > 1


def _find_start(rows: list[list[Cell]], notation: Notation) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    counts = [len(row) - row.count(None) for row in rows]
    usual = max(Counter(counts).items(), key=lambda item: (item[1] * item[0], item[0]))[0]

    def words(row: list[Cell]) -> int:
        return sum(not is_missing(cell) and notation.number(cell) is None for cell in row)

    # A title is narrower than the table under it.
    start = next(i for i, count in enumerate(counts) if 2 * count > usual or not words(rows[i]))
    while start + 2 < len(rows) and counts[start] < counts[start + 1] == words(rows[start + 1]) > words(
        rows[-1]
    ):
        start += 1
    if start and not words(rows[start]) and words(rows[start - 1]):  # a header too short for its rows
        start -= 1
    labels = {(i, cell) for i, cell in enumerate(rows[start]) if words([cell])}
    # Words that come again further down their column are values, such as classes.
    return start, bool(
        labels - {pair for row in rows[start + 1 :] for pair in enumerate(row) if row != rows[start]}
    )


def write_table(path: StrPath, columns: Mapping[str, Sequence[Any]], sheet: Sheet = None) -> None:
    """Write named columns of equal length (lists or arrays), atomically."""
    write_grid(path, [list(columns), *zip(*columns.values(), strict=True)], sheet)
