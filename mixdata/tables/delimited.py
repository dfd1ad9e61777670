"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import Any

from mixdata.errors import InputError
from mixdata.files import StrPath, read_text
from mixdata.tables.cells import Cell, Notation

MAX_ROWS = 2_000_000
_BLOCK_ROWS = 500
_SEPARATORS = "\t;|,， "
_NUMBER_LIKE = re.compile(r"[+-]?\d*(?:[.,]\d+)*(?:[eE][+-]?\d+)? ?%?")
# A spreadsheet would run text that starts with one of these as a formula. An apostrophe keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NO_FORMULAS = re.compile(r"(?:(?:-\d++\.?\d*+|\w[^\n]*+)\n)*+")
_QUOTED_FORMULA = re.compile("'" + _FORMULA.pattern)


def _split(text: str, separator: str, strict: bool = False) -> Any:
    if separator == " ":
        text = re.sub(r"(?m)^#.*", "", text)  # a comment's words would pass for cells
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _separator(text: str) -> str:
    """The separator that leaves the most text as numbers, and then the most rows of one width.

    That tells decimal commas between semicolons from semicolons inside a remark.
    """

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in islice(_split(text[:65536], separator), 50) if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or (separator == " " and 2 * widths.total() <= len(rows)):
            return 0, 0
        cells = [cell.strip() for row in rows if len(row) > 1 for cell in row]
        return sum(len(cell) for cell in cells if _NUMBER_LIKE.fullmatch(cell)), max(widths.values())

    return max(_SEPARATORS, key=merit)


def read_delimited(path: StrPath) -> list[list[Cell]]:
    """The cells of a text table, as text or None."""
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path}: this is not a text table; save it as .csv or .xlsx")
    if text.count("\n") > MAX_ROWS:
        raise InputError(f"{path}: tables are limited to {MAX_ROWS:,} rows")
    if declared := re.match(r"sep=(.)(?=\r|\n)", text):  # Excel's hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text)
    reader = _split(text, separator, strict=True)
    try:
        if "'" in text:
            return [
                [cell[1:] if _QUOTED_FORMULA.match(cell) else cell.strip() or None for cell in r]
                for r in reader
            ]
        return [[cell.strip() or None for cell in row] for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, row {reader.line_num}: {error}; check the quotation marks") from None


def _field(value: Any) -> Any:
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, str) and _FORMULA.match(value) and Notation(".").number(value) is None:
        return "'" + value
    return None if value != value else value


def _fields(values: Sequence[Any]) -> Iterable[Any]:
    """`_field` of each value, quickly where none needs a change."""
    kinds = set(map(type, values))
    if kinds == {str}:
        lines = "\n".join(values) + "\n"
        is_plain = lines.count("\n") == len(values) and bool(_NO_FORMULAS.fullmatch(lines))
    else:
        is_plain = kinds <= {float, int} and (total := sum(values)) == total
    return values if is_plain else map(_field, values)


def format_rows(rows: Iterable[Sequence[Any]], separator: str = ",") -> str:
    """Rows as CSV lines. Floats read back exactly; None and NaN are empty."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    for _, alike in groupby(rows, len):
        while block := list(islice(alike, _BLOCK_ROWS)):
            writer.writerows(zip(*map(_fields, zip(*block, strict=True)), strict=True) if block[0] else block)
    return out.getvalue()
