"""Stereological unfolding: from the sizes of sections to the sizes of the stones that were cut.

The area that stones of one size leave in a section equals their share of the volume, and is spread over
smaller apparent sizes in a way that depends on their shape. `sections.json` holds that spread for
families of shapes. The volumes are sampled from their posterior, which also gives the intervals.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ctmeso.measure import shapes
from ctmeso.measure.objects import body_columns
from mixdata.jit import allocating_kernel

SIEVES_MM = np.array([0.6, 1.18, 2.36, 4.75, 9.5, 13.2, 16, 19, 26.5, 31.5, 37.5, 53, 75])
CUTS = ("across", "along", "random")
"""Compaction lays stones flat, so they look larger in sections across its direction than along it."""
WIDEST_CLASS = 1.3
"""The span between two sieves is cut into size classes of at most this ratio."""
BIN_RATIO = 1.08
KERNEL_ERROR = 0.08
"""The relative error of a bin's expected area that no number of stones reduces."""
SHAPE_TOLERANCE = (0.07, 0.02)
"""How far a family's elongation and angularity may be from the sections' for it to count."""
CLEAR_MM = 3.0
STIFFNESS = (0.3, 5.0)
"""Of the prior on steps in log density, at a sieve and between sieves."""
SAMPLES = 1500


@cache
def _families(cut: str) -> dict[str, np.ndarray]:
    stored: dict[str, Any] = json.loads(files("ctmeso.sieving").joinpath("sections.json").read_bytes())
    return {
        name: np.array(values)
        for name, values in (stored[cut] | {"log_ratios": stored["log_ratios"]}).items()
    }


def section_shapes(labels: np.ndarray, count: int) -> np.ndarray:
    """Rows of the equal circle's diameter and the area in pixels, elongation and angularity.

    All come from moments, which a ragged outline or a clinging grain hardly changes.
    """
    body = body_columns(shapes.moments(shapes.row_runs(labels), count)[0], 1.0)
    area, major, minor = body["area_mm2"], body["major_axis_mm"], body["minor_axis_mm"]
    return np.column_stack(
        [2 * body["radius_mm"], area, np.log(major / minor), np.log(np.pi / 4 * major * minor / area)]
    )


def typical_shape(sections: np.ndarray) -> np.ndarray:
    """The mean elongation and angularity of the sections, in mm, that are large enough to show them."""
    size = sections[:, 0]
    clear = size >= min(CLEAR_MM, np.sort(size)[-min(25, size.size)])
    return np.average(sections[clear, 2:], axis=0, weights=size[clear])


def _area_below(descriptors: np.ndarray, log_ratios: np.ndarray, cut: str) -> np.ndarray:
    """The share of section area below each ratio of apparent to sieve size, for stones like these."""
    families = _families(cut)
    distance = (((families["descriptors"] - descriptors) / SHAPE_TOLERANCE) ** 2).sum(axis=1)
    weights = np.exp((distance.min() - distance) / 2)
    return np.interp(log_ratios, families["log_ratios"], weights @ families["area_below"] / weights.sum())


@allocating_kernel
def _sample(
    counts: np.ndarray, kernel: np.ndarray, weights: np.ndarray, stiffness: np.ndarray, start: np.ndarray,
    moves: np.ndarray, picks: np.ndarray, odds: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Metropolis steps on the logarithm of volume density; one state is kept for each row of `moves`."""
    state, trial, best = start.copy(), start.copy(), -np.inf
    kept = np.empty((len(moves), start.size))
    density = np.empty(start.size)
    for row in range(len(moves)):
        for step in range(moves.shape[1]):
            for k in range(start.size):
                trial[k] = state[k]
            k, kind = picks[row, step] // 3, picks[row, step] % 3
            if (
                kind == 0 and k + 1 < start.size
            ):  # trade volume with the next class, which the data barely see
                total = np.log(np.exp(state[k]) + np.exp(state[k + 1]))
                gap = state[k + 1] - state[k] + 3 * moves[row, step]
                trial[k] = total - np.log1p(np.exp(gap))
                trial[k + 1] = trial[k] + gap
            else:
                for j in range(k, k + 1 if kind == 1 else start.size):
                    trial[j] += moves[row, step]
            score = 0.0
            for k in range(start.size):
                density[k] = np.exp(trial[k])
                if k:  # heavy tails let the curve break off at a gap or at the largest size
                    score -= 1.5 * np.log1p((stiffness[k] * (trial[k] - trial[k - 1])) ** 2)
                score -= 0.5 * max(0.0, start[0] - 12 - trial[k]) ** 2
            for size in range(counts.size):
                expected = 0.02
                for k in range(start.size):
                    expected += kernel[size, k] * density[k]
                score += weights[size] * (counts[size] * np.log(expected) - expected)
            if score - best > odds[row, step]:
                best = score
                state, trial = trial, state
        for k in range(start.size):
            kept[row, k] = state[k]
    return kept


def unfold(
    sections: np.ndarray, sieves_mm: np.ndarray, cut: str = "across", independence: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Class limits in mm, and samples of the share finer than each, from `section_shapes` in mm.

    `independence` is below 1 where many sections cut the same stones.
    """
    sections = sections[sections[:, 0] >= sieves_mm[0]]
    size, area = sections[:, 0], sections[:, 1]
    sieves = sieves_mm[: max(2, np.searchsorted(sieves_mm, 1.15 * size.max()) + 1)]
    parts = np.ceil(np.log(sieves[1:] / sieves[:-1]) / np.log(WIDEST_CLASS)).astype(int)
    spans = [np.geomspace(sieves[k], sieves[k + 1], count + 1)[1:] for k, count in enumerate(parts)]
    limits = np.concatenate([sieves[:1], *spans])
    widths = np.diff(np.log(limits))
    bins = np.exp(
        np.arange(np.log(sieves[0]), np.log(max(1.8 * sieves[-1], 1.2 * size.max())), np.log(BIN_RATIO))
    )

    descriptors = typical_shape(sections)
    within = np.log(limits[:-1, None]) + widths[:, None] * (np.arange(6) + 0.5) / 6
    shares = np.diff(_area_below(descriptors, np.log(bins)[:, None, None] - within, cut).mean(axis=2), axis=0)
    # Areas as numbers of typical sections, whose scatter is Poisson's.
    typical = np.pi / 4 * bins[:-1] * bins[1:]
    counts = np.histogram(size, bins, weights=area)[0] / typical
    kernel = shares * widths / typical[:, None]
    weights = 1 / (1 / independence + KERNEL_ERROR**2 * counts)
    # Gradations bend at sieves, and run smoothly between them.
    stiffness = np.where(np.isin(limits[:-1], sieves), *STIFFNESS)

    rng = np.random.default_rng(0)
    shape = (SAMPLES + SAMPLES // 4, 3 * widths.size)
    moves = rng.standard_normal(shape) * rng.choice([0.04, 0.15, 0.5, 1.5], shape)
    start = np.full(widths.size, np.log(area.sum() / widths.sum()))
    states = _sample(
        counts,
        kernel,
        weights,
        stiffness,
        start,
        moves,
        rng.integers(3 * widths.size, size=shape),
        -rng.exponential(size=shape),
    )
    volumes = np.cumsum(np.exp(states[-SAMPLES:]) * widths, axis=1)
    return limits, np.pad(volumes / volumes[:, -1:], ((0, 0), (1, 0)))
