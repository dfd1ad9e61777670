"""Filling the gaps of a packed skeleton: fine stones at random free places, then air voids."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from ctmeso.virtual.stones import Polyhedra, Stones, disc
from mixdata.jit import allocating_kernel

VOXEL_MM = 0.25
SIZES = 6
TEMPLATES = 32
"""Each size class has this many sizes, and each size this many shapes and orientations."""


@allocating_kernel
def _scatter(
    taken: np.ndarray,
    sites: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    volumes: np.ndarray,
    wanted: float,
) -> np.ndarray:
    """Put stones where a template fits, up to a volume; return rows of site and template."""
    placed = np.empty((int(wanted / volumes.min()) + 1, 2), np.int64)
    count = 0
    for site in sites:
        if wanted <= 0:
            break
        for attempt in range(0 if taken[site] else volumes.size):
            template = (count + attempt) % volumes.size
            fits = True
            for k in range(starts[template], starts[template + 1]):
                voxel = site + offsets[k]
                if voxel < 0 or voxel >= taken.size or taken[voxel]:
                    fits = False
                    break
            if fits:
                for k in range(starts[template], starts[template + 1]):
                    taken[site + offsets[k]] = True
                placed[count, 0], placed[count, 1] = site, template
                count += 1
                wanted -= volumes[template]
                break
    return placed[:count]


class Gaps:
    """Which voxels of the mould are taken. Stones that share no voxel centre count as apart."""

    def __init__(self, skeleton: Stones, diameter_mm: float, height_mm: float) -> None:
        self.width = 2 * int(diameter_mm / VOXEL_MM / 2) + 4
        self.mould = disc(self.width, diameter_mm / 2 / VOXEL_MM)
        depths = (np.arange(max(1, round(height_mm / VOXEL_MM))) + 0.5) * VOXEL_MM
        self.taken = np.stack([(skeleton.section(z, self.width, VOXEL_MM) > 0) | ~self.mould for z in depths])

    def _voxels(
        self, shapes: Polyhedra, shape: int, size_mm: float, rotation: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        reach = int(shapes.reaches[shape] * size_mm / VOXEL_MM)
        steps = np.mgrid[(slice(-reach, reach + 1),) * 3].reshape(3, -1).T
        planes = shapes.planes[shapes.starts[shape] : shapes.starts[shape + 1]]
        inside = (steps * (VOXEL_MM / size_mm) @ rotation @ planes[:, :3].T + planes[:, 3] <= 0).all(axis=1)
        # Shuffled, so that a clash is found after a few looks.
        return rng.permutation(steps[inside]) @ (1, self.width, self.width**2)

    def _sites(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Those of `count` random voxels that are free and have free neighbours, in random order."""
        taken = self.taken.reshape(-1)
        sites = np.sort(rng.integers(taken.size, size=min(count, taken.size // 2), dtype=np.int32))
        for step in (0, 1, -1, self.width, -self.width, self.width**2, -(self.width**2)):
            sites = sites[~taken.take(sites + step, mode="clip")]
        return rng.permutation(sites).astype(np.int64)

    def fill(
        self, stones: Stones, fine_mm: float, coarse_mm: float, volume_mm3: float, rng: np.random.Generator
    ) -> Stones:
        """`stones` and this volume more, even in log size. Finer ones make up for any that find no room."""
        shapes, sites, wanted = (
            stones.shapes,
            self._sites(10_000 + int(6 * volume_mm3 / VOXEL_MM**3), rng),
            0.0,
        )
        for turn in range(SIZES):
            wanted += volume_mm3 / SIZES
            shape = rng.integers(shapes.volumes.size, size=TEMPLATES)
            size = coarse_mm * (fine_mm / coarse_mm) ** ((turn + rng.random(TEMPLATES)) / SIZES)
            rotation = Rotation.from_quat(rng.normal(size=(TEMPLATES, 4))).as_matrix()
            voxels = [self._voxels(shapes, *each, rng) for each in zip(shape, size, rotation, strict=True)]
            volumes = shapes.volumes[shape] * size**3
            site, template = _scatter(
                self.taken.reshape(-1), np.roll(sites, turn * sites.size // SIZES), np.concatenate(voxels),
                np.cumsum([0, *map(len, voxels)]), volumes, max(wanted, 0.0),
            ).T  # fmt: skip
            wanted -= volumes[template].sum()
            z, y, x = np.unravel_index(site, self.taken.shape)
            centres = (
                np.column_stack([x - (self.width - 1) / 2, y - (self.width - 1) / 2, z + 0.5]) * VOXEL_MM
            )
            stones = stones.joined(
                Stones(shapes, shape[template], size[template], rotation[template], centres)
            )
        return stones

    def void_field(self, ratio: float, rng: np.random.Generator) -> np.ndarray:
        """A smooth field on voxels twice as large, positive in the voids, which favour the wider gaps."""
        half = (self.width // 2,) * 2
        solid = np.stack(
            [
                cv2.resize(layer.astype(np.float32), half, interpolation=cv2.INTER_AREA)
                for layer in self.taken[::2]
            ]
        )
        noise = gaussian_filter(rng.standard_normal(solid.shape, np.float32), 1.5, truncate=2.5)
        field = noise * np.float32(0.2 / noise.std()) - gaussian_filter(solid, 1.0, truncate=2.5)
        layers = ((np.arange(60) + 0.5) * len(self.taken) / 60).astype(int)
        free = np.concatenate(
            [field_at(field, (k + 0.5) * VOXEL_MM, self.width, VOXEL_MM)[~self.taken[k]] for k in layers]
        )
        share = min(1, ratio * self.mould.sum() * layers.size / free.size)
        return field - np.quantile(free, 1 - share)


def field_at(field: np.ndarray, z_mm: float, width_px: int, pixel_mm: float) -> np.ndarray:
    """The void field on the pixels of a section."""
    depth = float(np.clip((z_mm / VOXEL_MM - 0.5) / 2, 0, len(field) - 1))
    below, blend = int(depth), depth % 1
    layer = (1 - blend) * field[below] + blend * field[min(below + 1, len(field) - 1)]
    scale = pixel_mm / (2 * VOXEL_MM)
    shift = (field.shape[1] - 1 - scale * (width_px - 1)) / 2
    matrix = np.array([[scale, 0, shift], [0, scale, shift]])
    return cv2.warpAffine(
        layer,
        matrix,
        (width_px,) * 2,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
