"""Excel and OpenDocument workbooks."""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mixdata.errors import InputError
from mixdata.files import StrPath, atomic_path
from mixdata.tables.cells import Cell

MAX_UNPACKED_BYTES = 400_000_000
MAX_CELLS = 20_000_000
_XLSX_ROWS, _XLSX_COLUMNS = 1_048_576, 16_384

Sheet = str | int | None


@contextmanager
def _opened(path: StrPath) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{path}: the workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB"
                    )
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: the workbook is damaged, too large or locked by a password ({error})"
        ) from None


def sheet_names(path: StrPath) -> list[str]:
    """The sheets of a workbook, in order."""
    with _opened(path) as book:
        return list(book.sheet_names)


def _choose(book: Any, path: StrPath, sheet: Sheet) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if sheet is None:
        for about in book.sheets_metadata:
            shown = about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
            if (
                shown
                and (found := book.get_sheet_by_name(about.name, load_merged_cells=False)).end is not None
            ):
                return found
        return book.get_sheet_by_index(0, load_merged_cells=False)
    for index, name in enumerate(names):
        if sheet == index or (name.casefold() == str(sheet).casefold() and isinstance(sheet, str)):
            return book.get_sheet_by_index(index, load_merged_cells=False)
    raise InputError(f"{path}: no such sheet ({sheet!r}); the sheets are {', '.join(names)}")


def read_workbook(path: StrPath, sheet: Sheet) -> list[list[Cell]]:
    """The cells of one sheet, from A1."""
    with _opened(path) as book:
        chosen = _choose(book, path, sheet)
        if chosen.end is None:
            return []
        if (chosen.end[0] + 1) * (chosen.end[1] + 1) > MAX_CELLS:
            raise InputError(f"{path}: sheet {chosen.name} spans more than {MAX_CELLS:,} cells")
        rows = chosen.to_python(skip_empty_area=False)
    return [
        [float(cell) if type(cell) is int else None if cell == "" else cell for cell in row] for row in rows
    ]


def write_workbook(
    path: StrPath, rows: Iterable[Sequence[Any]], sheet: Sheet, origin: tuple[int, int], update: bool
) -> None:
    """Write cells to an .xlsx file; see `write_grid`."""
    import openpyxl
    from openpyxl.utils.exceptions import IllegalCharacterError

    if update and Path(path).exists():
        sheet_names(path)  # refuses a damaged file in plain words
        book = openpyxl.load_workbook(path, rich_text=True)
    else:
        book = openpyxl.Workbook()
        book.worksheets[0].title = "Sheet1"
        if isinstance(sheet, str):
            book.remove(book.worksheets[0])
    target = _sheet_to_write(book, path, sheet or 0)
    for row_number, row in enumerate(rows, origin[0] + 1):
        if row_number > _XLSX_ROWS or origin[1] + len(row) > _XLSX_COLUMNS:
            raise InputError(
                f"{path}: a sheet holds {_XLSX_ROWS:,} rows of {_XLSX_COLUMNS:,} cells; write .csv"
            )
        for column_number, value in enumerate(row, origin[1] + 1):
            try:
                _store(target.cell(row_number, column_number), value)
            except IllegalCharacterError:
                raise InputError(
                    f"{path}, row {row_number}: a workbook cannot hold the text {value!r}"
                ) from None
    if not update:
        for heading in next(target.iter_rows(min_row=origin[0] + 1), ()):
            target.column_dimensions[heading.column_letter].width = min(
                max(len(str(heading.value)) + 2, 10), 40
            )
    with atomic_path(path) as scratch:
        packed = io.BytesIO()  # a zip file that fails on disk complains again when it is collected
        book.save(packed)
        scratch.write_bytes(packed.getbuffer())


def _sheet_to_write(book: Any, path: StrPath, sheet: str | int) -> Any:
    if isinstance(sheet, int):
        while len(book.worksheets) <= sheet:
            book.create_sheet(f"Sheet{len(book.worksheets) + 1}")
        return book.worksheets[sheet]
    for existing in book.worksheets:
        if existing.title.casefold() == sheet.casefold():
            return existing
    try:
        return book.create_sheet(sheet)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _store(cell: Any, value: Any) -> None:
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float):
        # openpyxl would print 16 digits, one too few to read back exactly. Excel has no NaN or infinity.
        cell.value = None if math.isnan(value) else repr(value)
        cell.data_type = "s" if math.isinf(value) else "n"
    else:
        cell.value = value
        if isinstance(value, str):
            cell.data_type = "s"  # never a formula or an error code
