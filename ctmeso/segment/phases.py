"""One slice, from grey values or a mask to voids and separate stones."""

from dataclasses import dataclass

import cv2
import numpy as np

from ctmeso.segment import outline
from ctmeso.segment.calibration import Calibration
from ctmeso.segment.filters import restore, valleys
from ctmeso.segment.splitting import SEAM_HEIGHT, split_bodies
from ctmeso.settings import AGGREGATE, OUTSIDE, VOID, Settings
from mixdata.errors import InputError
from mixdata.jit import allocating_kernel

BESIDE_STONE = 0.35
"""Under the 0.5 that would be exact, since the stone near a void's edge often lies behind a film."""
LARGEST_PORE_MM = 1.5
SHADE_THRESHOLD = 128
SHADE_CONTRAST = 96
"""`Phases.shade` is 128 at the aggregate threshold and rises by this much from mortar to stone."""
SHADE_CAP = SHADE_THRESHOLD + SHADE_CONTRAST // 2
"""Seams are sought below the stones' usual level, so that bright grains make none."""


@dataclass(frozen=True)
class Phases:
    """Masks of 0 and 1. A phase that the images cannot show is None."""

    specimen: np.ndarray
    void: np.ndarray | None
    stone: np.ndarray | None
    core: np.ndarray | None = None
    """The stones without the seams along which they touch."""
    shade: np.ndarray | None = None
    """The denoised slice in 8 bits."""


def void_score(even: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Grey values lowered beside stones, so that one threshold lies half-way up every edge of a void."""
    smooth = restore(even, calibration.filters.void_denoise_px, calibration.filters.blur_px)
    mortar, stone = calibration.levels.mortar, calibration.levels.stone
    beside = np.clip(
        cv2.dilate(cv2.blur(smooth, (3, 3)), outline.square(2)), mortar, min(stone, 1.6 * mortar)
    )
    lowered = cv2.addWeighted(smooth, 1, beside, -BESIDE_STONE, BESIDE_STONE * mortar)
    return np.maximum(lowered, cv2.erode(smooth, outline.square(1)), out=lowered)  # only next to true void


def threshold_voids(score: np.ndarray, specimen: np.ndarray, threshold: float) -> np.ndarray:
    return (score < threshold).view(np.uint8) & specimen


@allocating_kernel
def _mark_small(holes: np.ndarray, count: int, dark: np.ndarray, largest_px: float) -> None:
    size = np.zeros(count, np.int64)
    for index in range(holes.size):
        if holes[index]:
            size[holes[index]] += holes.size if dark[index] else 1
    size[0] = holes.size
    for index in range(holes.size):
        holes[index] = size[np.uint32(holes[index])] <= min(largest_px, holes.size - 1)


def _pores(core: np.ndarray, dark: np.ndarray, largest_px: float) -> np.ndarray:
    """Small holes with no `dark` pixel: they are noise or texture, and would cut the stone up."""
    count, holes = cv2.connectedComponents(1 - core, connectivity=4)
    _mark_small(holes.reshape(-1), count, dark.reshape(-1), largest_px)
    return holes.astype(np.uint8)


def flattened(
    image: np.ndarray, calibration: Calibration, settings: Settings
) -> tuple[np.ndarray, np.ndarray] | None:
    """The specimen's mask and the evened slice, or None where the slice is blank or fades out."""
    specimen = outline.find_specimen(image, calibration.backdrop, settings)
    if cv2.countNonZero(specimen) < 0.5 * calibration.area_px:
        return None
    even, gain = calibration.flatten(image, specimen, settings)
    return (specimen, even) if gain > 0.75 else None


def classify(
    image: np.ndarray, calibration: Calibration, settings: Settings, pixel_size_mm: float
) -> Phases | None:
    """The phases of a float32 slice, or None if it is blank."""
    prepared = flattened(image, calibration, settings)
    if prepared is None:
        return None
    specimen, even = prepared
    void = None
    if calibration.void_threshold is not None:
        void = threshold_voids(void_score(even, calibration), specimen, calibration.void_threshold)
    if calibration.stone_threshold is None:
        return Phases(specimen, void, None)
    # Voids and dense grains would otherwise spread far into their surroundings.
    levels, filters = calibration.levels, calibration.filters
    reach = max(0.5 * levels.contrast, 3 * filters.raw_noise)
    np.clip(even, levels.mortar - reach, levels.stone + reach, out=even)
    smooth = restore(even, filters.denoise_px, filters.stone_blur_px)
    scale = SHADE_CONTRAST / max(calibration.levels.contrast, 1e-3)
    offset = SHADE_THRESHOLD - 0.5 - scale * calibration.stone_threshold
    shade = cv2.addWeighted(smooth, scale, smooth, 0, offset, dtype=cv2.CV_8U)
    stone = (smooth >= calibration.stone_threshold).view(np.uint8) & specimen
    # A film of binder too thin to reach the threshold still shows as a dark line.
    soft, curvature = valleys(smooth)
    bright = levels.stone - max(0.1 * levels.contrast, 1.5 * levels.spread)
    core = stone & ((curvature <= filters.valley_limit) | (soft > bright))
    floor = calibration.stone_threshold - (
        max(1.5 * filters.noise, 2 * levels.spread) if settings.is_ct else 0.4 * levels.contrast
    )
    core |= _pores(core, soft < floor, (LARGEST_PORE_MM / pixel_size_mm) ** 2)
    core &= specimen if void is None else specimen - void
    stone = core | (stone if void is None else stone & ~void)
    return Phases(specimen, void, stone, core, shade)


def phases_of_mask(
    image: np.ndarray, values: dict[float, int], settings: Settings, name: str
) -> Phases | None:
    """The phases of a mask whose values the user has named, or None if it is blank."""
    phases = np.full(image.shape, 255, np.uint8)
    for value, phase in values.items():
        phases[image == value] = phase
    if phases.max() == 255:
        raise InputError(f"{name}: the labels do not name the value {image[phases == 255][0]:g}")
    specimen = outline.given_outline(image.shape, settings)
    if specimen is None and OUTSIDE in values.values():
        specimen = np.ones_like(phases)
    if specimen is None:
        corner = phases[0, 0]
        if corner != VOID:
            raise InputError(
                f"{name}: the mask does not show where the specimen ends; "
                "name a value for outside, or give --specimen frame or --specimen x,y,radius"
            )
        specimen = outline.enclose((phases != VOID).view(np.uint8), cavities=True)
    specimen = outline.shrink(specimen & (phases != OUTSIDE), settings.margin_px or 0)
    if not specimen.any():
        return None
    void, stone = (
        specimen & (phases == phase) if phase in values.values() else None for phase in (VOID, AGGREGATE)
    )
    return Phases(specimen, void, stone)


def split_stones(phases: Phases, neck_ratio: float, pixel_mm: float) -> tuple[np.ndarray, int]:
    """Stone labels with a border of one pixel, and their count."""
    stone = np.pad(np.zeros_like(phases.specimen) if phases.stone is None else phases.stone, 1)
    height = cv2.distanceTransform(stone if phases.core is None else np.pad(phases.core, 1), cv2.DIST_L2, 5)
    return split_bodies(cv2.scaleAdd(stone.astype(np.float32), SEAM_HEIGHT, height), neck_ratio, pixel_mm)
