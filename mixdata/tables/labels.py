"""Headings that name a sieve or a size class."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from mixdata.sieves import parse_sieve
from mixdata.tables.cells import Cell, cell_text

Kind = Literal["passing", "retained", "cumulative"]

_KIND_WORDS: dict[Kind, str] = {
    "cumulative": r"cum(?:ulative|\.)?[ _%]*(?:percent )?retained|累计筛余",
    "retained": r"retained|分计筛余|筛余",
    "passing": r"passing|finer than|通过率|通过",
}
_ANY_KIND = re.compile("|".join(_KIND_WORDS.values()), re.IGNORECASE)
_FILLER = r"percent(?:age)?|fraction|sieve|size|\bon\b|筛孔|百分率|[%_:()\[\]]"
_MASS = re.compile(r"(?:^|[ (\[（/,])(?:k?g|lbs?|grams?)\b|mass|weight|质量|重量", re.IGNORECASE)
_SHARE = re.compile(r"[%％率]|percent|fraction", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    """A sieve (`coarse_mm` is None) or the class between two. The pan is the sieve of size 0."""

    fine_mm: float
    coarse_mm: float | None
    kind: Kind | None


def states_masses(text: str) -> bool:
    """Whether a heading says that its values are masses, not shares."""
    return bool(_MASS.search(text)) and not _SHARE.search(text)


def stated_kind(text: str) -> Kind | None:
    """Whether a heading speaks of passing, retained or cumulative retained values."""
    if not _ANY_KIND.search(text):
        return None
    return next((kind for kind, words in _KIND_WORDS.items() if re.search(words, text, re.IGNORECASE)), None)


def is_only_a_quantity(text: str) -> bool:
    """Whether a heading, such as "% passing" or "(g)", says what values are and names no mix."""
    rest = re.sub(
        _FILLER + r"|\b(?:by|total|individual)\b",
        " ",
        _ANY_KIND.sub(" ", _MASS.sub(" ", text)),
        flags=re.IGNORECASE,
    )
    return not any(map(str.isalnum, rest))


def parse_label(cell: Cell) -> Label | None:
    """Read `4.75`, `P4.75`, `No. 4`, `passing 4.75 mm (%)`, `retained_13.2-16` or `13.2~16 mm`."""
    text = unicodedata.normalize("NFKC", cell_text(cell)).casefold()
    if len(text) > 60 or (text.endswith("%") and text[:-1].replace(".", "").isdigit()):
        return None
    kind = stated_kind(text)
    text = re.sub("|".join([*_KIND_WORDS.values(), _FILLER]), " ", text).strip()
    if re.match(r"p ?\d", text):
        text, kind = text[1:], "passing"
    if text in ("pan", "筛底", "底盘") or re.match(r"< ?\d", text):
        return Label(0.0, None, kind)
    if (size := parse_sieve(text)) is not None:
        return Label(size, None, kind)
    # Both names of one sieve, as in "No. 4 (4.75 mm)".
    if (both := re.fullmatch(r"(.+?) +([\d.,]+ ?mm)", text)) and parse_sieve(both[1]) == parse_sieve(both[2]):
        return Label(parse_sieve(both[2]) or 0.0, None, kind)
    ends = [parse_sieve(part) for part in re.split(r" *(?:[-–—~]|to| (?=\d)) *", text)]
    if len(ends) == 2 and ends[0] is not None and ends[1] is not None and ends[0] != ends[1]:
        return Label(min(ends[0], ends[1]), max(ends[0], ends[1]), kind)
    return None
