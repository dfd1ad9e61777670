"""Any table file as a grid of cells."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mixdata.errors import InputError
from mixdata.files import StrPath, check_outputs, write_text
from mixdata.tables.cells import Cell, Notation
from mixdata.tables.delimited import format_rows, read_delimited
from mixdata.tables.workbooks import Sheet, read_workbook, sheet_names, write_workbook

MAX_FILE_BYTES = 100_000_000
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def _is_workbook(path: StrPath) -> bool:
    """By content, since instruments save text as .xls and people rename files."""
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: tables are limited to {MAX_FILE_BYTES // 10**6} MB")
    with Path(path).open("rb") as file:
        start = file.read(10)
    if start.startswith((b"MATLAB 5.0", b"MATLAB 7.3")):
        raise InputError(f"{path}: this is a .mat file, and a table is needed here: .csv or .xlsx")
    return start.startswith(_WORKBOOK_STARTS)


def read_cells(path: StrPath, sheet: Sheet = None) -> list[list[Cell]]:
    """The cells as stored: rows may differ in length, and a text file's numbers are still text."""
    return read_workbook(path, sheet) if _is_workbook(path) else read_delimited(path)


def sheet_hint(path: StrPath) -> str:
    """An ending for errors that may only mean that the data is on another sheet."""
    names = sheet_names(path) if _is_workbook(path) else []
    return f"; --sheet chooses among the sheets {', '.join(names)}" if len(names) > 1 else ""


def read_grid(path: StrPath, sheet: Sheet = None) -> list[list[Cell]]:
    """A rectangle of cells from A1: floats, text, booleans, dates, and None where empty.

    `sheet` is a name or an index from 0; by default, the first visible sheet with data. Text files have none.
    """
    rows = read_cells(path, sheet)
    if not _is_workbook(path):
        notation = Notation.of(rows)
        rows = [
            [cell if (number := notation.number(cell)) is None else number for cell in row] for row in rows
        ]
    width = max(map(len, rows), default=0)
    return [row + [None] * (width - len(row)) for row in rows]


def check_table_path(path: StrPath) -> None:
    """Refuse a name that tables cannot be written under; call it before long work."""
    if Path(path).suffix.lower() not in (*_SEPARATORS, ".xlsx"):
        raise InputError(f"{path}: tables are written as .csv, .tsv, .txt or .xlsx")


def check_table_output(path: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
    """`check_table_path` and `check_outputs`, for a command that is to replace the whole file."""
    check_table_path(path)
    check_outputs(path, inputs=inputs)
    if zipfile.is_zipfile(path) and len(names := sheet_names(path)) > 1:
        raise InputError(f"{path}: its sheets {', '.join(names)} would be lost; choose another name")


def write_grid(
    path: StrPath,
    rows: Iterable[Sequence[Any]],
    sheet: Sheet = None,
    *,
    origin: tuple[int, int] = (0, 0),
    update: bool = False,
) -> None:
    """Write cells atomically, in the format that the suffix names.

    In a workbook they start at `origin` (row, column from 0); `update` keeps its other cells and sheets.
    """
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        write_workbook(path, rows, sheet, origin, update)
        return
    if origin != (0, 0):
        raise InputError(f"{path}: only an .xlsx file can be written from a cell other than A1")
    text = format_rows(rows, _SEPARATORS[suffix])
    write_text(path, text if text.isascii() else "\ufeff" + text)  # Excel needs the mark to see UTF-8
