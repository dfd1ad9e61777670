"""The corrections and error terms of a gradation. Their constants were set on simulated specimens."""

from dataclasses import dataclass

import numpy as np

from ctmeso.sieving.unfolding import SAMPLES, SIEVES_MM, typical_shape, unfold

LEVEL = 0.9
CRUSHED_ANGULARITY = 0.033
"""Of the sections of the simulated stones. Corrections fade to nothing for round bodies."""
OVERSIZE = 0.07
"""By how much ragged outlines and clinging grains enlarge the sections."""
SKIN_EXCESS, SKIN_GRADE_MM, SKIN_SECTIONS = 0.15, 4.75, 30
"""Small stones gather at moulded faces, which a few sections miss and this many do not."""
HIDDEN_FINES_PER_PIXEL = 1.4
"""The finest grade's volume that the image loses, over what it shows, for pixels as large as its sieve."""
STONE_PER_CUBE = 0.5
"""A stone's volume over the cube of its sieve size, roughly as for a sphere."""
HOST_EXPONENT = 1.5
MOST_TAKEN = 0.7


@dataclass(frozen=True)
class ErrorModel:
    """Standard deviations that, with the sampling error, make the intervals cover on simulated specimens."""

    size: float
    """Of the logarithm of all stones' sizes."""
    fines: float
    """Of the log odds of passing the finest sieves; it fades towards the coarse ones."""
    sampling: float
    """The factor on the sampling error: sections spread through one specimen vary less than random ones."""


ERRORS = {"sections": ErrorModel(0.021, 0.12, 0.7), "volume": ErrorModel(0.018, 0.1, 1.0)}


def with_errors(
    limits_mm: np.ndarray, curves: np.ndarray, sieves_mm: np.ndarray, errors: ErrorModel
) -> tuple[np.ndarray, np.ndarray]:
    """The share passing each sieve and its interval (2, sieves), from sampled curves."""
    places, wanted = np.log(limits_mm), np.log(sieves_mm)
    at_sieves = np.array([np.interp(wanted, places, curve) for curve in curves])
    centre = np.median(at_sieves, axis=0)
    mean = curves.mean(axis=0)
    scale, shift = np.random.default_rng(0).standard_normal((2, SAMPLES, 1))
    moved = np.interp(wanted + errors.size * scale, places, mean) - np.interp(wanted, places, mean)
    fines = errors.fines * shift * (centre + 0.03) * (1 - centre) * np.sqrt(sieves_mm[1] / sieves_mm)
    interval = np.quantile(
        centre + errors.sampling * (at_sieves - centre) + moved + fines,
        [(1 - LEVEL) / 2, (1 + LEVEL) / 2],
        axis=0,
    )
    interval = np.clip([np.minimum(interval[0], centre), np.maximum(interval[1], centre)], 0, 1)
    interval[:, 0] = 0
    return centre, interval


def in_whole_stones(
    centre: np.ndarray, interval: np.ndarray, sieves_mm: np.ndarray, stone_mm3: float
) -> tuple[np.ndarray, np.ndarray]:
    """A sieve cannot hold back a fraction of a stone: under half of one is none, and under one may be."""
    one_stone = STONE_PER_CUBE * sieves_mm**3 / stone_mm3
    highs = np.where(1 - interval[1] < one_stone, 1, interval[1])
    return np.where(1 - centre < one_stone / 2, 1, centre), np.array([interval[0], highs])


def with_lost_fines(limits_mm: np.ndarray, curves: np.ndarray, finest_share: np.ndarray) -> np.ndarray:
    """Curves whose finest grade is raised to `finest_share`.

    Grains that the image cannot part are counted with the stones they cling to, the more so the smaller
    those stones are, so that is where the volume is taken from.
    """
    volumes = np.diff(curves, axis=1)
    size = np.sqrt(limits_mm[1:] * limits_mm[:-1])
    finest = size < SIEVES_MM[np.searchsorted(SIEVES_MM, 1.01 * limits_mm[0])]
    seen = volumes[:, finest].sum(axis=1, keepdims=True)
    lost = np.clip(np.minimum(finest_share[:, None], 0.9) - seen, 0, None)
    hosts = volumes * ~finest * size**-HOST_EXPONENT
    taken = np.minimum(
        lost * hosts / np.maximum(hosts.sum(axis=1, keepdims=True), 1e-12), MOST_TAKEN * volumes
    )
    volumes = np.cumsum(volumes - taken + lost * finest / finest.sum(), axis=1)
    return np.pad(volumes / volumes[:, -1:], ((0, 0), (1, 0)))


def corrected_unfolding(
    sections: np.ndarray,
    sieves_mm: np.ndarray,
    cut: str,
    count: int,
    independence: float,
    grey_pixel_mm: float,
) -> tuple[np.ndarray, np.ndarray]:
    """`unfold` of `count` slices, less its known biases. `grey_pixel_mm` is 0 for masks."""
    crushed = float(np.clip(typical_shape(sections)[1] / CRUSHED_ANGULARITY, 0, 1))
    scale = 1 - OVERSIZE * crushed
    limits, curves = unfold(sections * (scale, scale**2, 1, 1), sieves_mm, cut, independence)
    skin = SKIN_EXCESS * crushed * max(0, 1 - count / SKIN_SECTIONS) * (cut == "across")
    curves[:, 1:] = np.cumsum(
        np.diff(curves, axis=1) * (1 + skin * (limits[1:] < 1.01 * SKIN_GRADE_MM)), axis=1
    )
    curves /= curves[:, -1:]
    seen = curves[:, np.argmin(np.abs(limits - sieves_mm[1]))]
    return limits, with_lost_fines(
        limits, curves, seen * (1 + HIDDEN_FINES_PER_PIXEL * grey_pixel_mm / sieves_mm[0])
    )
