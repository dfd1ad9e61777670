"""Convex stones in space, and their sections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from mixdata.jit import allocating_kernel


@dataclass(frozen=True)
class Polyhedra:
    """Shapes of sieve size 1."""

    planes: np.ndarray
    """Rows of outward normal and offset; shape k has rows starts[k] to starts[k + 1]."""
    starts: np.ndarray
    volumes: np.ndarray
    reaches: np.ndarray
    """Distance from the origin to the farthest corner."""

    @staticmethod
    def of(corners: Sequence[np.ndarray]) -> "Polyhedra":
        hulls = [ConvexHull(points) for points in corners]
        planes = [np.unique(hull.equations.round(9), axis=0) for hull in hulls]
        return Polyhedra(
            np.concatenate(planes),
            np.cumsum([0, *map(len, planes)]),
            np.array([hull.volume for hull in hulls]),
            np.array([np.linalg.norm(points, axis=1).max() for points in corners]),
        )


@allocating_kernel
def _paint(
    labels: np.ndarray, numbers: np.ndarray, centres: np.ndarray, rotations: np.ndarray, sizes: np.ndarray,
    reaches: np.ndarray, spans: np.ndarray, planes: np.ndarray,
) -> None:  # fmt: skip
    """Draw the stones' sections at z = 0; lengths are in pixels. The earlier stone keeps a shared pixel."""
    limits = np.empty((len(planes), 3))
    for stone in range(len(numbers)):
        x0, y0, z0 = centres[stone, 0], centres[stone, 1], centres[stone, 2]
        faces, turn = spans[stone, 1] - spans[stone, 0], rotations[stone]
        for face in range(faces):
            plane = planes[spans[stone, 0] + face]
            nx = turn[0, 0] * plane[0] + turn[0, 1] * plane[1] + turn[0, 2] * plane[2]
            ny = turn[1, 0] * plane[0] + turn[1, 1] * plane[1] + turn[1, 2] * plane[2]
            nz = turn[2, 0] * plane[0] + turn[2, 1] * plane[1] + turn[2, 2] * plane[2]
            inverse = 1 / nx if abs(nx) > 1e-12 else 1e12
            limits[face, 0], limits[face, 1], limits[face, 2] = (
                inverse,
                -ny * inverse,
                (nz * z0 - plane[3] * sizes[stone]) * inverse,
            )
        half = np.sqrt(max(reaches[stone] ** 2 - z0 * z0, 0.0))
        for y in range(max(0, int(np.ceil(y0 - half))), min(labels.shape[0], int(y0 + half) + 1)):
            left, right = -half, half
            for face in range(faces):
                bound = limits[face, 1] * (y - y0) + limits[face, 2]
                right = min(right, bound if limits[face, 0] > 0 else right)
                left = max(left, left if limits[face, 0] > 0 else bound)
            if left <= right:
                for x in range(
                    max(0, int(np.ceil(x0 + left))), min(labels.shape[1], int(np.floor(x0 + right)) + 1)
                ):
                    if not labels[y, x]:
                        labels[y, x] = numbers[stone]


@dataclass(frozen=True)
class Stones:
    """The specimen's axis is x = y = 0 and its base is z = 0."""

    shapes: Polyhedra
    shape: np.ndarray
    size_mm: np.ndarray
    rotation: np.ndarray
    """Matrices that take a shape's coordinates to the specimen's."""
    centre_mm: np.ndarray

    @property
    def volume_mm3(self) -> np.ndarray:
        return self.shapes.volumes[self.shape] * self.size_mm**3

    def joined(self, other: "Stones") -> "Stones":
        fields = ("shape", "size_mm", "rotation", "centre_mm")
        return Stones(
            self.shapes, *(np.concatenate([getattr(self, name), getattr(other, name)]) for name in fields)
        )

    def section(self, z_mm: float, width_px: int, pixel_mm: float) -> np.ndarray:
        """A square image, centred on the axis, in which stone k has the label k + 1."""
        reach = self.shapes.reaches[self.shape] * self.size_mm
        cut = np.flatnonzero(np.abs(self.centre_mm[:, 2] - z_mm) < reach)
        centres = self.centre_mm[cut] / pixel_mm + ((width_px - 1) / 2, (width_px - 1) / 2, -z_mm / pixel_mm)
        spans = self.shapes.starts[self.shape[cut, None] + (0, 1)]
        labels = np.zeros((width_px, width_px), np.int32)
        _paint(
            labels,
            cut + 1,
            centres,
            self.rotation[cut],
            self.size_mm[cut] / pixel_mm,
            reach[cut] / pixel_mm,
            spans,
            self.shapes.planes,
        )
        return labels


def disc(width_px: int, radius_px: float) -> np.ndarray:
    offsets = (np.arange(width_px, dtype=np.float32) - (width_px - 1) / 2) ** 2
    return offsets[:, None] + offsets <= radius_px**2
