"""The gradation inside a band that gives the lowest, the highest or a chosen porosity."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import LinearConstraint, minimize

from mixdata import BaileyRatios, Band, Gradation, GranulabError, InputError, bailey_ratios
from nnfaithful import Network
from nnfaithful.porosity import dem_model
from nnfaithful.porosity.own_model import OwnModel
from nnfaithful.porosity.prediction import Prediction, predict_porosity
from nnfaithful.porosity.regions import Region, blend_region, free_region

Goal = Literal["lowest", "highest"] | float

_CANDIDATES = 4000
_POLISHED = 4
_STEP = 1e-6
_UNIT = 0.01  # of porosity, so that the optimiser's tolerances apply to numbers near 1


@dataclass(frozen=True)
class Design:
    """A designed mix. `blend` gives each stockpile's fraction by mass, if stockpiles were given."""

    gradation: Gradation
    prediction: Prediction
    bailey: BaileyRatios
    blend: dict[str, float] | None


def design_gradation(
    band: Band, goal: Goal, stockpiles: Mapping[str, Gradation] | None = None, net: Network | None = None
) -> Design:
    """Search the band, or the blends of `stockpiles` that lie in it, with the model fitted to DEM specimens.

    With `net`, a network trained on a dataset's retained_ columns, search with that instead, and only
    within the range of its inputs. Many mixes share one porosity; for a target, the one nearest the middle
    of the band is returned.
    """
    own = None if net is None else OwnModel.of(net)
    model, sieves_mm = own or dem_model, own.sieves_mm if own else dem_model.SIEVES_MM
    if band.lower.max_size_mm > sieves_mm[0]:
        raise InputError(
            f"band {band.name} allows stone up to {band.lower.max_size_mm:g} mm; "
            f"{'the network' if own else 'design'} covers stone up to {sieves_mm[0]:g} mm"
        )
    if not own and 1 - band.upper.passing_at(dem_model.SIEVES_MM[-1]) < dem_model.LEAST_STONE:
        raise InputError(
            f"band {band.name} allows mixes with under {dem_model.LEAST_STONE:.0%} of stone above 2.36 mm, "
            "which the model does not cover"
        )
    region = blend_region(band, stockpiles) if stockpiles else free_region(band)
    to_classes = -np.diff(region.passing_matrix(sieves_mm), axis=0)
    if own:
        region = own.trained_part(region, to_classes)

    def porosity(points: np.ndarray) -> np.ndarray:
        return model.porosity(to_classes @ points) / _UNIT

    candidates = region.scatter(_CANDIDATES)
    if goal in ("lowest", "highest"):
        best = _extreme(region, porosity, candidates, 1 if goal == "lowest" else -1)
    elif isinstance(goal, str):
        raise InputError(f"the goal is 'lowest', 'highest' or a porosity, not {goal!r}")
    else:
        best = _at_target(region, porosity, candidates, goal / _UNIT)
    gradation = region.gradation(best)
    blend = dict(zip(stockpiles, np.maximum(best, 0).round(6).tolist(), strict=True)) if stockpiles else None
    bailey = bailey_ratios(gradation, band.middle.nominal_size_mm)
    prediction = own.predict(gradation) if own else predict_porosity(gradation, "dem")
    return Design(gradation, prediction, bailey, blend)


def _gradient(function: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray:
    steps = _STEP * np.eye(len(point))
    return (function(point[:, None] + steps) - function(point[:, None] - steps)) / (2 * _STEP)


def _polish(
    region: Region, cost: Callable[[np.ndarray], np.ndarray], start: np.ndarray, *constraints: dict
) -> np.ndarray:
    """A local minimum near `start`, or `start` itself if the search left the region."""
    fixed = region.lowest == region.highest
    linear = [
        LinearConstraint(region.rows[kept], region.lowest[kept], region.highest[kept])
        for kept in (fixed, ~fixed)
        if kept.any()
    ]
    found = minimize(
        lambda point: cost(point[:, None])[0],
        start,
        jac=lambda point: _gradient(cost, point),
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints=[*linear, *constraints],
        options={"ftol": 1e-9},
    )
    return found.x if region.holds(found.x) else start


def _extreme(
    region: Region, porosity: Callable[[np.ndarray], np.ndarray], candidates: np.ndarray, sign: int
) -> np.ndarray:
    def cost(points: np.ndarray) -> np.ndarray:
        return sign * porosity(points)

    starts = candidates[:, np.argsort(cost(candidates))[: 10 * _POLISHED : 10]]
    points = np.column_stack([starts, *(_polish(region, cost, start) for start in starts.T)])
    return points[:, np.argmin(cost(points))]


def _at_target(
    region: Region, porosity: Callable[[np.ndarray], np.ndarray], candidates: np.ndarray, target: float
) -> np.ndarray:
    ends = np.column_stack([_extreme(region, porosity, candidates, sign) for sign in (1, -1)])
    lowest, highest = porosity(ends)
    if not lowest <= target <= highest:
        raise InputError(
            f"porosity {target * _UNIT:g} cannot be reached in band {region.band.name}: "
            f"the mixes on offer give {lowest * _UNIT:.4f} to {highest * _UNIT:.4f}"
        )

    def miss(points: np.ndarray) -> np.ndarray:
        return porosity(points) - target

    on_target = {"type": "eq", "fun": lambda x: miss(x[:, None]), "jac": lambda x: _gradient(miss, x)}
    # The region is convex, so the line between the two extremes crosses the target.
    line = np.linspace(ends[:, 0], ends[:, 1], 2001, axis=1)
    starts = [
        line[:, np.argmin(abs(miss(line)))],
        *candidates.T[np.argsort(abs(miss(candidates)))[:_POLISHED]],
    ]
    points = np.column_stack([starts[0], *(_polish(region, region.off_centre, x, on_target) for x in starts)])
    points = points[:, abs(miss(points)) < 0.01]
    if not points.size:
        raise GranulabError(f"the search found no mix with porosity {target * _UNIT:g}")
    return points[:, np.argmin(region.off_centre(points))]


def simulate_porosity(
    gradation: Gradation, replicates: int = 5, report: Callable[[int], None] | None = None
) -> list[float]:
    """Compact the mix's stone above 2.36 mm by DEM, with seeds 1, 2, ...; `report` gets the count done."""
    import dem_mpi

    porosities = []
    for seed in range(1, replicates + 1):
        porosities.append(dem_mpi.compact(gradation.coarser_than(), seed=seed).porosity)
        if report:
            report(seed)
    return porosities
