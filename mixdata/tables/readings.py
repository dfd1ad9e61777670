"""One mix's cells, as a sieve analysis records them, to its gradation."""

import math
from itertools import pairwise
from typing import cast

from mixdata.errors import InputError
from mixdata.gradation import Gradation
from mixdata.tables.cells import Cell, Notation, is_missing
from mixdata.tables.labels import Kind, Label

_LOSS = 0.01  # of the whole, by which rounding and lost dust may leave a sieve analysis open


def _numbers(cells: list[tuple[Label, Cell]], kind: Kind | None, notation: Notation) -> list[float]:
    """One mix's values, coarsest first. As in printed tables, sieves outside its size range may be blank."""
    in_percent = any(type(cell) is str and "%" in cell for _, cell in cells)
    plain = notation.numbers([cell for _, cell in cells])
    if None not in plain and math.isfinite(sum(known := cast(list[float], plain))) and not in_percent:
        return known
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


def _shares_of_masses(masses: list[float], pan: float | None, kind: Kind | None) -> list[float]:
    if kind == "passing":
        whole = masses[0]
    elif pan is None:
        raise InputError("masses need the pan's too, or the whole is unknown; add it, or give percentages")
    else:
        whole = pan if kind == "cumulative" else sum(masses) + pan
    if whole <= 0:
        raise InputError("the masses add up to nothing")
    return [mass / whole for mass in masses]


def _check_pan(shares: list[float], pan: float, kind: Kind) -> None:
    total = pan if kind == "cumulative" else sum(shares) + pan
    if abs(total / (100 if max(*shares, pan) > 1 + _LOSS else 1) - 1) > _LOSS:
        raise InputError(
            f"with the pan, the retained values come to {total:g}, not 100% of the mix; "
            "if they are masses, head them so, as in 'retained (g)'"
        )


def gradation_of(
    cells: list[tuple[Label, Cell]], kind: Kind | None, in_masses: bool, notation: Notation
) -> Gradation:
    """`cells` run from the coarsest sieve down. `kind` holds where their labels state none."""
    pan = None
    if cells[-1][0].fine_mm == 0:
        pan, cells = notation.number(cells[-1][1]), [pair for pair in cells if pair[0].fine_mm > 0]
    if all(is_missing(cell) for _, cell in cells):
        raise InputError("it has no values")
    labels = [label for label, _ in cells]
    top_mm = labels[0].coarse_mm
    kind = labels[0].kind or kind or ("retained" if top_mm or in_masses else None)
    numbers = _numbers(cells, kind, notation)
    if in_masses:
        numbers = _shares_of_masses(numbers, pan, kind)
    elif pan and kind in ("retained", "cumulative"):
        _check_pan(numbers, pan, kind)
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
