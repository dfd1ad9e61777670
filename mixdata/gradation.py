"""The particle size distribution of one mix."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from mixdata.errors import InputError
from mixdata.sieves import COARSE_LIMIT_MM, default_sieves

# Fractions are held to 12 decimals, so that passing and retained values convert back and forth exactly.
_DECIMALS = 12
_SLACK = 1e-9

Sieves = Iterable[float] | str | None


@dataclass(frozen=True)
class Gradation:
    """Fractions of the whole mix that pass each sieve, coarsest first.

    Everything passes the first sieve. What passes the last one is `fines`: it counts towards the whole, so
    `retained` sums to less than 1 and is never rescaled. All sequences are tuples of floats.
    """

    sieves_mm: tuple[float, ...]
    passing: tuple[float, ...]

    def __post_init__(self) -> None:
        sieves = tuple(map(float, self.sieves_mm))
        passing = tuple(round(value, _DECIMALS) + 0.0 for value in _finite(self.passing))
        if len(sieves) != len(passing) or len(sieves) < 2:
            raise InputError(
                f"{len(passing)} passing values for {len(sieves)} sieves; each of 2 or more needs one"
            )
        _check_sieves(sieves)
        if passing[0] != 1:
            raise InputError(
                f"{100 * passing[0]:g}% passes the coarsest sieve, {sieves[0]:g} mm; "
                "start with a sieve that 100% passes, so that the largest size is known"
            )
        for size, (above, below) in zip(sieves[1:], pairwise(passing), strict=True):
            if below < 0:
                raise InputError(f"a negative share, {100 * below:g}%, passes {size:g} mm")
            if below > above:
                raise InputError(
                    f"passing rises from {100 * above:g}% to {100 * below:g}% at {size:g} mm; "
                    "a finer sieve cannot pass more"
                )
        object.__setattr__(self, "sieves_mm", sieves)
        object.__setattr__(self, "passing", passing)

    @classmethod
    def from_passing(cls, passing: Iterable[float], sieves_mm: Sieves = None) -> "Gradation":
        """From the fraction or percent passing each sieve.

        `sieves_mm` is a list in any order, or "chinese" (the default) or "us" for a series down to 2.36 mm.
        """
        values = _finite(passing)
        sieves = _resolve(sieves_mm, len(values))
        if len(sieves) != len(values):
            raise InputError(f"{len(values)} passing values for {len(sieves)} sieves")
        whole = 100 if max(values) > 1 + _SLACK else 1
        pairs = sorted(zip(sieves, values, strict=True), reverse=True)
        return cls(tuple(size for size, _ in pairs), tuple(value / whole for _, value in pairs))

    @classmethod
    def from_retained(cls, retained: Iterable[float], sieves_mm: Sieves = None) -> "Gradation":
        """From the share of the whole mix in each size class; percent if any value exceeds 1.

        n values lie between n + 1 sieves; by default 4 values mean 16 ... 2.36 mm and 5 mean 19 ... 2.36 mm.
        With n sieves, each value is what stays on that sieve, and the coarsest must hold nothing.
        """
        values = _finite(retained)
        sieves = _resolve(sieves_mm, len(values) + 1)
        if len(sieves) > 1 and sieves[0] < sieves[-1]:
            sieves, values = sieves[::-1], values[::-1]
        if len(sieves) == len(values):
            if values[0] != 0:
                raise InputError(
                    f"{values[0]:g} is retained on the coarsest sieve, {sieves[0]:g} mm; "
                    "add the sieve above it, so that the largest size is known"
                )
            values = values[1:]
        if len(sieves) != len(values) + 1 or not values:
            raise InputError(
                f"{len(values)} retained values need {len(values) + 1} sieves, not {len(sieves)}"
            )
        if min(values) < 0:
            raise InputError(f"a retained value is negative: {min(values):g}")
        whole = 100 if max(values) > 1 + _SLACK else 1
        if sum(values) / whole > 1 + _SLACK:
            raise InputError(
                f"the retained values sum to {sum(values):g}, more than the whole mix ({whole}); "
                "give each class's own share, not cumulative or passing values"
            )
        totals = accumulate(round(value / whole, _DECIMALS) for value in values)
        return cls(sieves, (1.0, *(max(0.0, 1 - total) for total in totals)))

    @cached_property
    def retained(self) -> tuple[float, ...]:
        """Fraction of the whole mix between `sieves_mm[i]` and `sieves_mm[i + 1]`."""
        return tuple(round(above - below, _DECIMALS) for above, below in pairwise(self.passing))

    @property
    def fines(self) -> float:
        """Fraction that passes the last sieve."""
        return self.passing[-1]

    @property
    def max_size_mm(self) -> float:
        """The smallest sieve that everything passes."""
        return self.sieves_mm[self.passing.count(1.0) - 1]

    @property
    def nominal_size_mm(self) -> float:
        """Nominal maximum aggregate size: one sieve above the first that holds back more than 10%."""
        return min(size for size, share in zip(self.sieves_mm, self.passing, strict=True) if share >= 0.9)

    def passing_at(self, size_mm: float) -> float:
        """Fraction finer than `size_mm`; between sieves, linear in the logarithm of size."""
        if size_mm >= self.sieves_mm[0]:
            return 1.0
        if size_mm in self.sieves_mm:
            return self.passing[self.sieves_mm.index(size_mm)]
        for (coarse, fine), (above, below) in zip(
            pairwise(self.sieves_mm), pairwise(self.passing), strict=True
        ):
            if size_mm >= fine:
                return below + (above - below) * math.log(size_mm / fine) / math.log(coarse / fine)
        if self.fines == 0:
            return 0.0
        raise InputError(
            f"the share passing {size_mm:g} mm is unknown: the gradation ends at {self.sieves_mm[-1]:g} mm"
        )

    def on_sieves(self, sieves_mm: Iterable[float]) -> "Gradation":
        """The same mix on other sieves (coarsest first), which must reach up to its largest stones."""
        sieves = tuple(sieves_mm)
        if sieves == self.sieves_mm:
            return self
        if sieves[0] < self.max_size_mm:
            raise InputError(
                f"the mix has stone up to {self.max_size_mm:g} mm, above the {sieves[0]:g} mm sieve"
            )
        return Gradation(sieves, tuple(self.passing_at(size) for size in sieves))

    def coarser_than(self, size_mm: float = COARSE_LIMIT_MM) -> "Gradation":
        """The same mix without the sieves below `size_mm`; what they held becomes `fines`."""
        if size_mm <= self.sieves_mm[-1]:
            return self
        if size_mm >= self.sieves_mm[0]:
            raise InputError(f"the mix has no stone above {size_mm:g} mm")
        return self.on_sieves([*(size for size in self.sieves_mm if size > size_mm), size_mm])

    def columns(self) -> dict[str, float]:
        """The retained fractions under the column names that `read_mixes` reads back."""
        return dict(zip(retained_columns(self.sieves_mm), self.retained, strict=True))


def retained_columns(sieves_mm: Iterable[float]) -> list[str]:
    """Column names such as `retained_13.2-16`, one for each size class."""
    return [f"retained_{fine:.12g}-{coarse:.12g}" for coarse, fine in pairwise(sieves_mm)]


def _finite(values: Iterable[float]) -> tuple[float, ...]:
    numbers = tuple(map(float, values))
    if not numbers or not all(map(math.isfinite, numbers)):
        raise InputError(f"a gradation needs finite numbers, not {list(numbers)}")
    return numbers


def _resolve(sieves_mm: Sieves, count: int) -> tuple[float, ...]:
    if sieves_mm is None or isinstance(sieves_mm, str):
        return default_sieves(count, sieves_mm or "chinese")
    return tuple(map(float, sieves_mm))


@lru_cache(maxsize=64)  # the mixes of a table share their sieves
def _check_sieves(sieves: tuple[float, ...]) -> None:
    if not all(0 < size < math.inf for size in sieves) or any(a <= b for a, b in pairwise(sieves)):
        listed = ", ".join(f"{size:g}" for size in sieves)
        raise InputError(f"sieves must be positive, distinct and in order, not {listed}")
