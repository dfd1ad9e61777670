"""What a cell can hold, and numbers as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

Cell = float | str | bool | date | time | timedelta | None

_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)", re.IGNORECASE | re.ASCII)
# For each decimal mark, a number that uses it, with or without the other mark between thousands.
_MARKED = {
    ".": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d+)?(?:[eE][+-]?\d+)?"),
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "—", "–", "/"}


def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty or says that there is no value."""
    return cell is None or cell != cell or (isinstance(cell, str) and cell.strip().casefold() in _MISSING)


def cell_text(cell: Cell) -> str:
    """A cell as a label: the number 7 reads "7"."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def _bare(text: str) -> tuple[str, bool]:
    """The text without width variants, grouping spaces and percent sign, and whether it had that sign."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    bare = text.removesuffix("%").strip()
    return re.sub(r"(?<=\d) (?=\d{3}\b)", "", bare), text.endswith("%")


@dataclass(frozen=True)
class Notation:
    """The decimal mark of one file; None where nothing settles whether 1,234 is about 1 or about 1000."""

    mark: str | None

    @classmethod
    def of(cls, rows: Iterable[Iterable[Cell]]) -> "Notation":
        """The mark that the file's unambiguous numbers use."""
        texts = [cell for row in rows for cell in row if type(cell) is str]
        commas = [_bare(text)[0] for text in texts if "," in text] if "," in "".join(texts) else []
        if any(_MARKED[","].fullmatch(text) and not _MARKED["."].fullmatch(text) for text in commas):
            return cls(",")
        dots = (_bare(text)[0] for text in texts if "." in text)
        if any(_MARKED["."].fullmatch(text) and not _MARKED[","].fullmatch(text) for text in dots):
            return cls(".")
        return cls(None)

    def number(self, cell: Cell) -> float | None:
        """The cell's number, or None if it has none or is ambiguous. `6%` is 0.06, as in a spreadsheet."""
        if not isinstance(cell, str):
            return float(cell) if isinstance(cell, float | bool) else None
        if self.mark != "," and _PLAIN.fullmatch(cell):
            return float(cell)
        text, percent = _bare(cell)
        if self.mark is not None and _MARKED[self.mark].fullmatch(text):
            text = text.replace("." if self.mark == "," else ",", "").replace(",", ".")
        if not _PLAIN.fullmatch(text):
            return None
        return float(Decimal(f"{float(text)!r}") / 100) if percent else float(text)

    def numbers(self, cells: Sequence[Cell]) -> Sequence[float | None]:
        """`number` of each cell, quickly where all are plain numbers."""
        texts: Sequence[Any] = cells
        with suppress(TypeError, ValueError):
            if self.mark != "," and "_" not in "".join(texts):  # float() reads 1_2 as 12
                return list(map(float, texts))
        return [self.number(cell) for cell in cells]

    def complaint(self, cell: Cell) -> str:
        """Why a cell gives no finite number."""
        if is_missing(cell):
            return "the value is missing"
        if self.mark is None and isinstance(cell, str) and _MARKED["."].fullmatch(_bare(cell)[0]):
            return f"{cell!r} may have a decimal comma or a thousands comma; write it with a decimal point"
        return f"{cell_text(cell)[:40]!r} is not a finite number"
