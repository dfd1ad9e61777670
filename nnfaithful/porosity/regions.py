"""The mixes that a design may choose from, as a convex region of variables between 0 and 1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import LinearConstraint, linprog, milp
from scipy.sparse import eye_array, kron

from mixdata import Band, Gradation, InputError
from mixdata.sieves import COARSE_LIMIT_MM

MAX_STOCKPILES = 30


@dataclass(frozen=True)
class Region:
    """Points x with `lowest <= rows @ x <= highest`, whose mixes pass `passing @ x` on the band's sieves."""

    band: Band
    passing: np.ndarray
    rows: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    def holds(self, point: np.ndarray) -> bool:
        values = self.rows @ point
        return bool(np.all(values >= self.lowest - 1e-7) and np.all(values <= self.highest + 1e-7))

    def passing_matrix(self, sieves_mm: Sequence[float]) -> np.ndarray:
        """`passing` for other sieves, interpolated as `Gradation.passing_at` does."""
        own, wanted = -np.log(self.band.sieves_mm), -np.log(sieves_mm)
        return np.column_stack([np.interp(wanted, own, column) for column in self.passing.T])

    def within(self, rows: np.ndarray, limits: np.ndarray) -> "Region | None":
        """The part in which `rows @ x` also keeps `limits` (rows, 2), or None if there is none."""
        varies = rows.any(axis=1) | (limits[:, 0] > 0)  # 0 = 0 would make the equations singular
        part = replace(
            self,
            rows=np.vstack([self.rows, rows[varies]]),
            lowest=np.r_[self.lowest, limits[varies, 0]],
            highest=np.r_[self.highest, limits[varies, 1]],
        )
        return None if part._corners(np.zeros((1, rows.shape[1]))) is None else part

    def _corners(self, directions: np.ndarray) -> np.ndarray | None:
        """The furthest point against each row, as columns: all in one programme, since a call costs most."""
        count = len(directions)
        limits = LinearConstraint(
            kron(eye_array(count), self.rows), *np.tile([self.lowest, self.highest], count)
        )
        found = milp(directions.ravel(), constraints=limits, bounds=(0, 1)).x
        return None if found is None else found.reshape(directions.shape).T

    def gradation(self, point: np.ndarray) -> Gradation:
        """The mix at a point, to 0.01% passing."""
        passing = np.clip((self.passing @ point).round(4), self.band.lower.passing, self.band.upper.passing)
        return Gradation(self.band.sieves_mm, tuple(np.minimum.accumulate(passing)))

    def off_centre(self, points: np.ndarray) -> np.ndarray:
        """Squared distance of each column from the band's middle, in band widths."""
        widths = np.maximum(np.subtract(self.band.upper.passing, self.band.lower.passing), 0.01)
        offsets = self.passing @ points - np.array(self.band.middle.passing)[:, None]
        return ((offsets / widths[:, None]) ** 2).sum(axis=0)

    def scatter(self, count: int) -> np.ndarray:
        """Corners of the region and `count` points between them, as columns; the same on every call."""
        random = np.random.default_rng(0)
        directions = random.normal(size=(40, self.rows.shape[1]))
        corners = self._corners(directions)
        assert corners is not None  # a region is never empty
        weights = random.dirichlet(np.full(len(directions), 0.05), count)
        return np.hstack([corners, corners @ weights.T])


def free_region(band: Band) -> Region:
    """Any mix in the band. The variables are the fractions passing its sieves down to 2.36 mm.

    Finer sieves do not affect the stone skeleton. They keep the place in the band of the last variable.
    """
    lower, upper = np.array(band.lower.passing), np.array(band.upper.passing)
    count = 1 + sum(size > COARSE_LIMIT_MM for size in band.sieves_mm[:-1])
    passing = np.eye(len(lower), count)
    width = upper - lower
    if width[count - 1] > 0:
        passing[count:, -1] = width[count:] / width[count - 1]
    # The first variable is always 1, so it carries the constant term.
    passing[count:, 0] = lower[count:] - passing[count:, -1] * lower[count - 1]
    steps = -np.diff(np.eye(count), axis=0)
    lowest = np.concatenate([lower[:count], np.zeros(count - 1)])
    highest = np.concatenate([upper[:count], np.ones(count - 1)])
    return Region(band, passing, np.vstack([np.eye(count), steps]), lowest, highest)


def blend_region(band: Band, stockpiles: Mapping[str, Gradation]) -> Region:
    """Blends that lie in the band. The variables are the stockpiles' shares.

    The band is cut to the sieves on which every stockpile is known.
    """
    if len(stockpiles) > MAX_STOCKPILES:
        raise InputError(f"{len(stockpiles)} stockpiles; a blend is limited to {MAX_STOCKPILES}")
    for name, pile in stockpiles.items():
        if pile.fines > 0 and pile.sieves_mm[-1] > COARSE_LIMIT_MM:
            raise InputError(f"stockpile {name} ends at {pile.sieves_mm[-1]:g} mm; sieve it down to 2.36 mm")
    band = band.coarser_than(max(pile.sieves_mm[-1] if pile.fines else 0 for pile in stockpiles.values()))
    passing = np.array([[pile.passing_at(size) for pile in stockpiles.values()] for size in band.sieves_mm])
    lower, upper = np.array(band.lower.passing), np.array(band.upper.passing)
    _check_reachable(band, passing, lower, upper)
    # Limits that every blend keeps are left out: they would make the optimiser's equations singular.
    binding = (passing.min(axis=1) < lower) | (passing.max(axis=1) > upper)
    rows = np.vstack([np.ones(len(stockpiles)), passing[binding]])
    return Region(band, passing, rows, np.r_[1, lower[binding]], np.r_[1, upper[binding]])


def _check_reachable(band: Band, passing: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Refuse stockpiles of which no blend lies in the band, naming where the nearest blend leaves it."""
    sieves, piles = passing.shape
    slack = -np.eye(sieves)
    nearest = linprog(
        np.r_[np.zeros(piles), np.ones(sieves)],
        np.block([[passing, slack], [-passing, slack]]),
        np.r_[upper, -lower],
        [np.r_[np.ones(piles), np.zeros(sieves)]],
        [1],
    )
    if nearest.fun > 1e-9:
        worst = int(np.argmax(nearest.x[piles:]))
        raise InputError(
            f"no blend of these stockpiles lies in band {band.name}: the nearest passes "
            f"{passing[worst] @ nearest.x[:piles]:.1%} at {band.sieves_mm[worst]:g} mm, "
            f"where the band allows {lower[worst]:.0%} to {upper[worst]:.0%}"
        )
