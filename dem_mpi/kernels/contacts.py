"""The linear contact law, between spheres and against walls.

A run of blocks goes through four short loops (gather, measure, law, scatter) that pass eight columns a
block in `scratch`. As one loop, its chain of square roots and divisions leaves the processor idle.
"""

import math
from typing import Any

from dem_mpi.kernels.lanes import WIDTH, load, prefetch
from dem_mpi.kernels.rows import ROW, gather_pairs, scatter_pairs
from dem_mpi.kernels.state import (
    PAIR_COLUMNS,
    PLATEN_FORCE,
    PLATEN_STIFFNESS,
    RIGIDITY,
    Array,
    Pairs,
    Spheres,
)
from dem_mpi.kernels.vectors import Vector, add, cross, dot, scale, subtract
from mixdata.jit import inline
from mixdata.lanes import absolute, larger, rint, smaller, sqrt, store, total, where, widen

RUN_BLOCKS = 16  # so many blocks stay in the first-level cache
# Relative step, summed spin, and the radii's sum and difference.
_MOTION_SIGNS = (-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, -1.0)
# The force is opposite on the two spheres; torque over radius, stiffness and magnitude are equal.
_LOADING_SIGNS = (-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, 1.0)


@inline
def _load_vector(array: Array, at: int) -> Vector:
    return load(array, at), load(array, at + WIDTH), load(array, at + 2 * WIDTH)


@inline
def _load_columns(scratch: Array, slot: int) -> Any:
    at = slot * ROW * WIDTH
    last = (load(scratch, at + 6 * WIDTH), load(scratch, at + 7 * WIDTH))
    return _load_vector(scratch, at) + _load_vector(scratch, at + 3 * WIDTH) + last


@inline
def _store_columns(array: Array, at: int, columns: Any) -> None:
    for column in range(len(columns)):
        store(array, at + column * WIDTH, columns[column])


@inline
def _prefetch_rows(rows: Array, members: Array, block: int) -> None:
    block = min(block, len(members) - 1)
    for lane in range(WIDTH):
        prefetch(rows, members[block, 1, lane] * ROW)
    for lane in range(0, WIDTH, 8):
        prefetch(rows, members[block, 0, lane] * ROW)


@inline
def _gather(spheres: Spheres, pairs: Pairs, start: int, stop: int, scratch: Array) -> None:
    for block in range(start, stop):
        for side in range(2):
            prefetch(pairs.members, (2 * (block + 2 * RUN_BLOCKS) + side) * WIDTH)
        motion = gather_pairs(spheres.motion, pairs.members, block * 2 * WIDTH, _MOTION_SIGNS)
        _store_columns(scratch, (block - start) * ROW * WIDTH, motion)


@inline
def _store_measures(
    scratch: Array, slot: int, normal: Vector, step: Vector, spin: Vector, overlap: Any, stiffness: Any
) -> None:
    """Leave the normal, the slip at the contact point, the normal force and kn (0 without contact)."""
    stiffness = where(overlap > 0, stiffness, 0)
    slip = subtract(step, cross(spin, normal))
    _store_columns(scratch, slot * ROW * WIDTH, normal + slip + (stiffness * overlap, stiffness))


@inline
def _measure_pairs(
    spheres: Spheres, pairs: Pairs, start: int, stop: int, modulus: float, scratch: Array
) -> None:
    """kn = pi E min(R1, R2)^2 / (R1 + R2).

    Overlaps at full stiffness are too small to be recovered from float32 positions, so each pair carries
    its excess, distance^2 - (R1 + R2)^2, which is small exactly when the spheres touch.
    """
    state = pairs.state
    for block in range(start, stop):
        _prefetch_rows(spheres.motion, pairs.members, block + RUN_BLOCKS)
        at, motion = block * PAIR_COLUMNS * WIDTH, _load_columns(scratch, block - start)
        for column in range(4):
            prefetch(state, at + (RUN_BLOCKS * PAIR_COLUMNS + column) * WIDTH)
        step, span, before = motion[:3], motion[6], _load_vector(state, at)
        separation = add(before, step)
        excess = load(state, at + 3 * WIDTH) + dot(step, add(before, separation))
        _store_columns(state, at, separation + (excess,))
        distance = sqrt(larger(span * span + excess, span * span * 1e-6))
        both = distance + span
        reciprocal = 1 / (distance * span * both)  # one division serves three
        normal, overlap = (
            scale(separation, span * both * reciprocal),
            (0 - excess) * distance * span * reciprocal,
        )
        least_diameter = span - absolute(motion[7])
        stiffness = least_diameter * least_diameter * (math.pi * modulus / 4) * distance * both * reciprocal
        _store_measures(scratch, block - start, normal, step, motion[3:6], overlap, stiffness)


@inline
def _measure_walls(
    state: Array, start: int, stop: int, control: Any, parameters: Any, totals: Array, scratch: Array
) -> None:
    """kn = pi E R. Also adds the walls' terms to `totals`."""
    for block in range(start, stop):
        at, motion = block * PAIR_COLUMNS * WIDTH, _load_columns(scratch, block - start)
        x, y, facing = _load_vector(state, at)
        radius, platen = motion[6], absolute(facing) > 0
        lower, upper = motion[2] - control.platen_step[0], motion[2] - control.platen_step[1]
        step = (motion[0], motion[1], where(platen, where(facing > 0, lower, upper), motion[2]))
        outward = step[0] * (x + x + step[0]) + step[1] * (y + y + step[1])
        x, y = x + step[0], y + step[1]
        excess = load(state, at + 3 * WIDTH) + where(platen, facing * step[2], 0 - outward)
        _store_columns(state, at, (x, y, facing, excess))
        from_axis = sqrt(x * x + y * y)
        inward = where(platen, 0, -1 / larger(from_axis, radius * 1e-6))
        overlap = where(platen, 0 - excess, excess / (radius - parameters.mould_radius - from_axis))
        stiffness = radius * (math.pi * control.modulus)
        normal = (x * inward, y * inward, facing)
        _store_measures(scratch, block - start, normal, step, motion[3:6], overlap, stiffness)
        force = rint(stiffness * overlap * parameters.per_force)
        spring = rint(radius * (math.pi * parameters.per_stiffness))
        for side in range(2):
            pressed = (facing * (1 - 2 * side) > 0) & (overlap > 0)
            totals[PLATEN_FORCE + side] += total(widen(where(pressed, force, 0)))
            totals[PLATEN_STIFFNESS + side] += total(widen(where(pressed, spring, 0)))
        if parameters.wall_friction > 0:
            # The uniform strain also works the mould's shear springs, by up to half the column's height.
            lever = (control.platen_z[1] - control.platen_z[0]) ** 2 / 2
            rigidity = rint(radius * (math.pi * parameters.shear_ratio * lever * parameters.per_rigidity))
            totals[RIGIDITY] += total(widen(where(platen, 0, where(overlap > 0, rigidity, 0))))


@inline
def _apply_law(
    spheres: Spheres, pairs: Pairs, start: int, stop: int, shear_ratio: float, friction: float, scratch: Array
) -> None:
    """Shear force changes by -ks * slip, turns into the tangent plane and is capped at friction * Fn."""
    state = pairs.state
    for block in range(start, stop):
        _prefetch_rows(spheres.loading, pairs.members, block)
        at, measures = (block * PAIR_COLUMNS + 4) * WIDTH, _load_columns(scratch, block - start)
        for column in range(3):
            prefetch(state, at + (RUN_BLOCKS * PAIR_COLUMNS + column) * WIDTH)
        normal, slip, pressing, stiffness = measures[:3], measures[3:6], measures[6], measures[7]
        shear = subtract(_load_vector(state, at), scale(slip, stiffness * shear_ratio))
        shear = subtract(shear, scale(normal, dot(shear, normal)))
        trial = sqrt(dot(shear, shear))
        held = smaller(trial, pressing * friction)
        shear = scale(shear, held / larger(trial, 1e-30))
        _store_columns(state, at, shear)
        force, magnitude = add(shear, scale(normal, pressing)), sqrt(pressing * pressing + held * held)
        _store_columns(
            scratch, (block - start) * ROW * WIDTH, force + cross(shear, normal) + (stiffness, magnitude)
        )


@inline
def _scatter(spheres: Spheres, pairs: Pairs, start: int, stop: int, scratch: Array) -> None:
    for block in range(start, stop):
        loading = _load_columns(scratch, block - start)
        scatter_pairs(spheres.loading, pairs.members, block * 2 * WIDTH, _LOADING_SIGNS, loading)


@inline
def press(
    spheres: Spheres,
    pairs: Pairs,
    walls: bool,
    start: int,
    control: Any,
    parameters: Any,
    totals: Array,
    scratch: Array,
) -> int:
    """Move a run of blocks by their spheres' last steps and add up their forces. Returns the run's end."""
    stop = min(start + RUN_BLOCKS, len(pairs.members))
    _gather(spheres, pairs, start, stop, scratch)
    if walls:
        _measure_walls(pairs.state, start, stop, control, parameters, totals, scratch)
    else:
        _measure_pairs(spheres, pairs, start, stop, control.modulus, scratch)
    friction = parameters.wall_friction if walls else control.friction
    _apply_law(spheres, pairs, start, stop, parameters.shear_ratio, friction, scratch)
    _scatter(spheres, pairs, start, stop, scratch)
    return stop
