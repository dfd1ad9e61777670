"""The coarse stones of a virtual specimen, packed by the discrete-element engine."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

import dem_mpi
from ctmeso.virtual.stones import Polyhedra, Stones
from dem_mpi.shapes.shape import sieve_size
from mixdata import Gradation, InputError

SKELETON_MM = 2.36
SHAPES = 30
PEBBLES = 8
STRAIN_RATE = 3e-3
CLUMP_PACKING = 0.65
"""About the share of the mould that the clumps fill."""
LEAST_CLEARANCE = 1.14
"""A clump lies within its stone, so centres are moved at least this much apart to free the corners."""


@lru_cache(maxsize=4)
def _library(seed: int) -> tuple[tuple[dem_mpi.Shape, ...], Polyhedra, float]:
    """The clumps, their stones scaled to a sieve size of 1, and the mean factor that they shrank by."""
    clumps = dem_mpi.shape_library(SHAPES, seed, PEBBLES)
    corners = [np.array(clump.vertices) for clump in clumps]
    sizes = [sieve_size(np.pad(points, ((0, 0), (0, 1)))) for points in corners]
    return (
        clumps,
        Polyhedra.of([points / size for points, size in zip(corners, sizes, strict=True)]),
        float(np.mean(sizes)),
    )


def pack_skeleton(
    gradation: Gradation, share: float, diameter_mm: float, height_mm: float, seed: int, shape_seed: int
) -> tuple[Stones, float]:
    """Stones that fill about `share` of the mould, and the height that they reach.

    In a dense mix the coarse stones float in the mortar: they are packed in a narrower mould and their
    centres then spread, which keeps the packing's arrangement.
    """
    clumps, shapes, shrinkage = _library(shape_seed)
    bulk = float(shapes.volumes.mean() / np.mean([clump.volume for clump in clumps]))
    spread = max(math.cbrt(CLUMP_PACKING * bulk / share), LEAST_CLEARANCE / shrinkage)
    coarse = gradation.coarser_than(SKELETON_MM)
    # Narrow classes, so that volume is spread evenly in the logarithm of size, as `passing_at` has it.
    steps = [
        np.geomspace(a, b, math.ceil(math.log(a / b, 1.2)), endpoint=False)
        for a, b in pairwise(coarse.sieves_mm)
    ]
    coarse = coarse.on_sieves([*np.concatenate(steps).tolist(), coarse.sieves_mm[-1]])
    design_mm = height_mm * CLUMP_PACKING / spread / sum(coarse.retained)
    settings = dem_mpi.Settings(
        diameter_mm=diameter_mm / spread,
        height_mm=design_mm,
        shapes=clumps,
        strain_rate=STRAIN_RATE,
        tolerance=1e-2,
    )
    try:
        packed = dem_mpi.compact(coarse, settings, seed=seed)
    except InputError as error:
        raise InputError(
            f"the stones are packed in a mould {1 - 1 / spread:.0%} narrower than the specimen, and {error}"
        ) from None
    bodies = packed.clumps
    assert bodies is not None
    turns = Rotation.from_quat(np.column_stack([bodies[f"q{part}"] for part in "xyzw"])).as_matrix()
    centres = spread * np.column_stack([bodies[axis] for axis in "xyz"])
    stones = Stones(shapes, bodies["shape"], bodies["size"], turns, centres)
    # Where the packing came out denser than was assumed, the rest of the spreading is upward.
    height_mm = max(
        spread * packed.height_mm, stones.volume_mm3.sum() / share / (math.pi / 4 * diameter_mm**2)
    )
    centres[:, 2] *= height_mm / (spread * packed.height_mm)
    return stones, float(height_mm)
