"""Which images of a folder form the stack, and in what order."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from mixdata.errors import InputError

# A name ends in the slice's number or in its depth. In "slice-1" the dash is no sign; in "z_-1" it is.
_NUMBER = re.compile(r"(.*?)(\d+)(\D*)")
_DEPTH = re.compile(r"(.*?)((?:(?<![^\W_])[-+])?\d+(?:\.\d+)?)(\D*)")
_ROUNDING = 0.2  # of a step, by which printed depths may be uneven

Series = list[tuple[float, Path]]


def _grouped(paths: list[Path], pattern: re.Pattern[str]) -> list[Series]:
    """The files whose names differ only in that number, the largest group first."""
    groups = defaultdict(list)
    for path in paths:
        if found := pattern.fullmatch(path.stem):
            groups[found[1].lower(), found[3].lower(), path.suffix.lower()].append((float(found[2]), path))
    return sorted(map(sorted, groups.values()), key=len, reverse=True) or [[]]


def _fault(series: Series) -> str | None:
    """What keeps these numbers from being those of a whole stack."""
    steps = [(after - before, before, first, second) for (before, first), (after, second) in pairwise(series)]
    least = min((step for step, *_ in steps), default=0)
    slack = 0 if all(number.is_integer() for number, _ in series) else _ROUNDING * least
    for step, before, first, second in sorted(steps, key=lambda item: item[0] > 0):
        if step == 0:
            return f"{first} and {second.name} have the same slice number"
        if step > least + slack:
            return (
                f"{first.parent}: slice {before + least:.12g} is missing, between {first.name} and "
                f"{second.name}; if the images are separate sections, give --sections"
            )
    return None


def numbered_series(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """The series that dominates a folder, in order, and the stray images such as previews."""
    readings = [_grouped(paths, pattern) for pattern in (_NUMBER, _DEPTH)]
    series, *others = max(readings, key=lambda groups: (len(groups[0]), not _fault(groups[0])))
    if others and len(others[0]) >= 3:
        raise InputError(
            f"{paths[0].parent}: holds several series of images, such as {series[0][1].name} and "
            f"{others[0][0][1].name}; put each in a folder of its own, or give --sections to use them all"
        )
    if len(series) < max(3, 0.75 * len(paths)):
        return paths, []
    if fault := _fault(series):
        raise InputError(fault)
    members = [path for _, path in series]
    return members, sorted(set(paths) - set(members))
