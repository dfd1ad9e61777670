"""Finding the specimen in a slice."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ctmeso.settings import Settings

MOST_VOID_SHARE = 0.25
CAVITY_RADIUS = 0.09
"""Air that holds a disc of this radius, as a share of the specimen's width, is a bore or notch."""


class BrightSurroundings(Exception):
    """Taken for CT, the images show a dark specimen in something bright, which air never is."""


@dataclass(frozen=True)
class Backdrop:
    """What surrounds the specimen, in the scan's grey values."""

    level: float
    solid: float
    """Median of the specimen's solid part."""
    padded: bool
    """The surroundings were blanked with a value that no material has."""


def percentile(values: np.ndarray, percent: float = 50) -> float:
    """The nearest-rank percentile: ten times quicker than numpy's on the small samples used here."""
    return float(np.sort(values, axis=None)[round(percent / 100 * (values.size - 1))])


def otsu(values: np.ndarray) -> float:
    """Otsu's threshold on 256 bins, with rare extremes such as dense inclusions clipped."""
    low, high = percentile(values, 0.1), percentile(values, 99)
    if high <= low:
        low, high = float(values.min()), float(values.max())
    scale = 255 / (float(high - low) or 1.0)
    bins = np.clip((values - low) * scale, 0, 255).astype(np.uint8).reshape(1, -1)
    # Averaged from both ends, since a gap between the classes would otherwise give its lower edge.
    upward = cv2.threshold(bins, 0, 1, cv2.THRESH_OTSU)[0] + 1
    downward = 255 - cv2.threshold(255 - bins, 0, 1, cv2.THRESH_OTSU)[0]
    return float(low + (upward + downward) / 2 / scale)


def square(radius: int) -> np.ndarray:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def find_backdrop(images: list[np.ndarray], settings: Settings) -> Backdrop | None:
    """The backdrop of the slices with the most contrast, or None if all are uniform."""
    step = max(1, min(images[0].shape) // 200)
    thumbnails = [cv2.blur(image, (3, 3))[::step, ::step] for image in images]
    spreads = np.array([thumbnail.std() for thumbnail in thumbnails])
    if spreads.max() <= 1e-6 * abs(float(thumbnails[0].mean())):
        return None
    kept = np.flatnonzero(spreads >= 0.6 * spreads.max())
    stack = np.stack([thumbnails[index] for index in kept])
    values = stack.ravel()[:: len(kept)]
    cut = otsu(values)
    border = np.concatenate([stack[:, 0], stack[:, -1], stack[:, :, 0], stack[:, :, -1]], axis=None)
    if not settings.is_ct and np.mean(border > cut) > 0.9:
        return Backdrop(percentile(border), percentile(values[values <= cut]), False)
    if (
        settings.specimen == "auto"
        and np.mean(border > cut) > 0.97
        and np.mean(values < cut) > MOST_VOID_SHARE
    ):
        raise BrightSurroundings
    solid = percentile(values[values >= cut])
    raw = np.concatenate([images[index][::step, ::step] for index in kept], axis=None)[:: len(kept)]
    lowest = float(raw.min())
    above = raw[raw > lowest]
    padded = (
        np.mean(border == lowest) > 0.5
        and np.mean(above < lowest + 0.3 * (solid - lowest)) < 1e-4
        and np.unique(above).size > 20
    )
    darkest = percentile(values, 0.2)
    level = percentile(values[values <= darkest + 0.2 * (solid - darkest)])
    dark, dark_border = np.mean(values < cut), np.mean(border < cut)
    if dark > MOST_VOID_SHARE and dark_border < min(0.9, dark + 0.2):
        # A crop from within a specimen, whose dark class is its mortar: the air lies further down.
        mortar = percentile(values[values < cut])
        level = min(level, mortar - 2 * (solid - mortar))
    return Backdrop(level, solid, bool(padded))


def _contours(solid: np.ndarray) -> tuple[Sequence[np.ndarray], np.ndarray]:
    contours = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return contours, np.array([cv2.contourArea(contour) for contour in contours])


def _bodies(solid: np.ndarray) -> list[np.ndarray]:
    """The outlines of a few convex bodies that make up nearly all of `solid`, or none."""
    contours, areas = _contours(solid)
    large = np.flatnonzero(areas >= 0.1 * areas.max(initial=0))
    if len(large) > 9 or areas[large].sum() <= 0.95 * areas.sum():
        return []
    hulls = [cv2.convexHull(contours[index]) for index in large.tolist()]
    return hulls if (areas[large] >= [0.9 * cv2.contourArea(hull) for hull in hulls]).all() else []


def _pieces(solid: np.ndarray) -> list[np.ndarray]:
    """Convex outlines: one for each of several separate bodies, or one round all fragments of one."""
    # Specimens scanned side by side touch here and there.
    parted = _bodies(cv2.morphologyEx(solid, cv2.MORPH_OPEN, square(max(1, min(solid.shape) // 100))))
    if len(parted) > 1 and sum(map(cv2.contourArea, parted)) > 0.9 * cv2.countNonZero(solid):
        return parted
    if bodies := _bodies(solid):
        return bodies
    contours, areas = _contours(solid)
    if not contours:
        return []
    # An open mix falls apart in section. Its fragments lie close together; captions and holders do not.
    reach = max(1, round(0.025 * np.sqrt(areas.sum())))
    groups = cv2.connectedComponents(cv2.dilate(solid, square(reach)))[1]
    group = np.array([groups[contour[0, 0, 1], contour[0, 0, 0]] for contour in contours])
    totals = np.bincount(group, areas)
    members = np.flatnonzero(totals[group] >= 0.1 * totals.max())
    return [cv2.convexHull(np.concatenate([contours[index] for index in members.tolist()]))]


def _remove_cavities(mask: np.ndarray, solid: np.ndarray) -> None:
    step = max(1, min(mask.shape) // 250)
    air = np.ascontiguousarray(mask[::step, ::step] > solid[::step, ::step]).view(np.uint8)
    radius = CAVITY_RADIUS * np.sqrt(4 / np.pi * cv2.countNonZero(mask)) / step
    deep = cv2.distanceTransform(air, cv2.DIST_L2, 5) > radius
    if deep.any():
        near = cv2.distanceTransform((~deep).view(np.uint8), cv2.DIST_L2, 5) < 1.45 * radius
        zone = cv2.resize(near.view(np.uint8), mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        mask[zone > solid] = 0


def enclose(solid: np.ndarray, cavities: bool) -> np.ndarray:
    """The specimen that the solid pixels (0 or 1) belong to, with its surface voids."""
    mask = np.zeros_like(solid)
    for hull in _pieces(solid):
        cv2.fillConvexPoly(mask, hull, 1)
    if cavities and mask.any():
        _remove_cavities(mask, solid)
    return mask


def given_outline(shape: tuple[int, ...], settings: Settings) -> np.ndarray | None:
    """The specimen as the user stated it, if they did."""
    if circle := settings.circle():
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        return ((columns - circle[0]) ** 2 + (rows - circle[1]) ** 2 <= circle[2] ** 2).view(np.uint8)
    return np.ones(shape, np.uint8) if settings.specimen == "frame" else None


def shrink(mask: np.ndarray, margin_px: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin_px + 1,) * 2)
    return cv2.erode(mask, disc)


def find_specimen(image: np.ndarray, backdrop: Backdrop, settings: Settings) -> np.ndarray:
    """1 inside the specimen and 0 outside, without the blurred rim that would count as void."""
    mask = given_outline(image.shape, settings)
    margin_px = 0
    if mask is None:
        size = min(image.shape)
        # Lettering, scale bars and thin holders are narrower than this; stones are not.
        stroke = square(max(1, round(size / 300)))
        contrast = backdrop.solid - backdrop.level
        if backdrop.padded:
            solid = (image != backdrop.level).view(np.uint8)
        else:
            side = cv2.CMP_GT if contrast > 0 else cv2.CMP_LT
            width = 3 if settings.is_ct else len(stroke)
            cut = backdrop.level + (0.42 if settings.is_ct else 0.15) * contrast
            solid = cv2.compare(cv2.blur(image, (width, width)), cut, side) & 1  # type: ignore[call-overload]
            margin_px = max(2, round(size / 330))
        mask = enclose(cv2.morphologyEx(solid, cv2.MORPH_OPEN, stroke), settings.is_ct)
        if backdrop.padded:
            mask &= solid
    return shrink(mask, margin_px if settings.margin_px is None else settings.margin_px)


def centre_of(mask: np.ndarray) -> tuple[float, float]:
    """The centroid (x, y) of a mask, in pixels."""
    columns = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    rows = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    total = max(1, int(rows.sum()))
    return float(columns @ np.arange(columns.size) / total), float(rows @ np.arange(rows.size) / total)
