"""Newton's law with a time step of 1: loading in, the next displacement out.

Only the resting state is wanted, so each body gets the least mass that keeps a step stable. Bodies
share the column's uniform vertical strain, and damping acts on their motion relative to it; the number
of steps then hardly grows with the specimen.
"""

from typing import Any

import numpy as np

from dem_mpi.kernels.lanes import WIDTH, load, prefetch, repeat
from dem_mpi.kernels.rows import ROW, load_rows, store_rows
from dem_mpi.kernels.state import (
    CARRIED,
    MOMENT,
    RIGIDITY,
    STRAYS,
    UNBALANCED,
    Array,
    Clumps,
    Spheres,
)
from dem_mpi.kernels.vectors import (
    Vector,
    add,
    assign,
    axes_of,
    combine,
    cross,
    dot,
    scale,
    subtract,
    turned,
    vector,
)
from mixdata.jit import inline
from mixdata.lanes import larger, narrow, rint, smaller, sqrt, store, total, where, widen


@inline
def _next_mass(mass: Any, radius: Any, stiffness: Any, control: Any, parameters: Any) -> Any:
    floor = larger(radius * (parameters.mass_floor * control.modulus), mass * parameters.mass_decay)
    return larger(stiffness * parameters.mass_factor, floor)


@inline
def _accelerate(velocity: Vector, force: Vector, mobility: Any, control: Any, parameters: Any) -> Vector:
    # Adding and removing a trifle stops decaying velocities short of the slow subnormal numbers.
    trifle = parameters.smallest_radius * 2.0**-36
    x, y, z = add(scale(velocity, 1 - control.damping), scale(force, mobility))
    return x + trifle - trifle, y + trifle - trifle, z + trifle - trifle


@inline
def _next_velocity(step: Vector, z: Any, force: Vector, mass: Any, control: Any, parameters: Any) -> Vector:
    """The velocity relative to the uniform strain, given the last displacement and the height reached."""
    velocity = (step[0], step[1], step[2] - (z - step[2]) * control.strain)
    velocity = _accelerate(velocity, force, 1 / mass, control, parameters)
    return scale(velocity, smaller(parameters.max_speed / sqrt(dot(velocity, velocity)), 1))


@inline
def _terms(force: Vector, carried: Any, rigidity: Any, z: Any, control: Any, parameters: Any) -> Any:
    """A body's terms of the totals UNBALANCED, CARRIED, MOMENT and RIGIDITY."""
    return (
        rint(sqrt(dot(force, force)) * parameters.per_force),
        rint(carried * parameters.per_force),
        rint(force[2] * z * parameters.per_moment),
        rint(rigidity * (parameters.per_rigidity / control.modulus)),
    )


@inline
def _prefetch_ahead(spheres: Spheres, p: int) -> None:
    """The processor does not follow so many arrays unaided, once they outgrow its caches."""
    ahead, count = p + 8 * WIDTH, len(spheres.mass)
    for axis in range(3):
        prefetch(spheres.position, axis * count + ahead)
        prefetch(spheres.position, axis * count + ahead + WIDTH // 2)
        prefetch(spheres.drift, axis * count + ahead)
    prefetch(spheres.mass, ahead)
    prefetch(spheres.owned, ahead)


@inline
def move_spheres(
    spheres: Spheres, start: int, stop: int, control: Any, parameters: Any, totals: Array
) -> None:
    """Advance the spheres start...stop (whole vectors), clear their loading and add to `totals`."""
    position, drift, count = spheres.position, spheres.drift, len(spheres.mass)
    nothing = repeat(np.float32(0))
    unbalanced = carried = moment = rigidity = widen(nothing)
    strays = nothing
    for p in range(start, stop, WIDTH):
        _prefetch_ahead(spheres, p)
        motion, loading = load_rows(spheres.motion, p), load_rows(spheres.loading, p)
        for row in range(ROW):
            store(spheres.loading, p * ROW + row * WIDTH, nothing)
        force, radius, stiffness, owned = loading[:3], motion[6], loading[6], load(spheres.owned, p)
        z = narrow(load(position, 2 * count + p))
        mass = _next_mass(load(spheres.mass, p), radius, stiffness, control, parameters)
        velocity = _next_velocity(motion[:3], z, force, mass, control, parameters)
        spin = _accelerate(motion[3:6], loading[3:6], 2.5 / mass, control, parameters)
        step = (velocity[0], velocity[1], velocity[2] + z * control.next_strain)
        drifted = (load(drift, p), load(drift, count + p), load(drift, 2 * count + p))
        drifted = add((drifted[0], drifted[1], drifted[2] * (1 + control.next_strain)), velocity)
        for axis in range(3):
            store(position, axis * count + p, load(position, axis * count + p) + widen(step[axis]))
            store(drift, axis * count + p, drifted[axis])
        store(spheres.mass, p, mass)
        store_rows(spheres.motion, p, step + spin + (radius, radius))

        terms = _terms(force, loading[7], stiffness * radius * radius, z, control, parameters)
        mine = owned > 0
        unbalanced = unbalanced + widen(where(mine, terms[0], 0))
        carried = carried + widen(where(mine, terms[1], 0))
        moment = moment + widen(where(mine, terms[2], 0))
        rigidity = rigidity + widen(where(mine, terms[3], 0))
        strays = strays + where(dot(drifted, drifted) < control.skin**2, 0, owned)
    totals[UNBALANCED] += total(unbalanced)
    totals[CARRIED] += total(carried)
    totals[MOMENT] += total(moment)
    totals[RIGIDITY] += total(rigidity)
    totals[STRAYS] += total(strays)


@inline
def _clump_loading(spheres: Spheres, first: int, stop: int, centre: Vector, leverage: Array) -> Any:
    """Collect and clear a clump's pebbles' loading: force, torque, stiffness, that weighted, magnitudes."""
    loading = spheres.loading
    force = torque = (0.0, 0.0, 0.0)
    stiffness = levered = carried = 0.0
    for p in range(first, stop):
        arm = subtract((spheres.position[0, p], spheres.position[1, p], spheres.position[2, p]), centre)
        push, twist = vector(loading[p]), scale(vector(loading[p, 3:]), spheres.motion[p, 6])
        force, torque = add(force, push), add(torque, add(cross(arm, push), twist))
        stiffness += loading[p, 6]
        levered += loading[p, 6] * leverage[p - first]
        carried += loading[p, 7]
        for column in range(ROW):
            loading[p, column] = 0
    return force, torque, stiffness, levered, carried


@inline
def _spin_of(orientation: Any, momentum: Vector, gyration: Array) -> Vector:
    axes = axes_of(orientation)
    along = (dot(axes[0], momentum), dot(axes[1], momentum), dot(axes[2], momentum))
    return combine(axes, (along[0] / gyration[0], along[1] / gyration[1], along[2] / gyration[2]))


@inline
def set_pebble_motion(motion: Array, p: int, step: Vector, spin: Vector, share: float) -> None:
    """Fill a pebble's row; `share` is its radius over its clump's."""
    for axis in range(3):
        motion[p, axis], motion[p, 3 + axis] = step[axis], spin[axis] * share


@inline
def move_clumps(spheres: Spheres, clumps: Clumps, control: Any, parameters: Any, totals: Array) -> None:
    """Advance this rank's clumps and their pebbles, clear the loading and add to `totals`."""
    shapes, position, drift = clumps.shapes, spheres.position, spheres.drift
    for index in range(len(clumps.bodies)):
        body, first, stop = clumps.bodies[index], clumps.first_pebble[index], clumps.first_pebble[index + 1]
        centre, radius = vector(body.position), 1.0 * body.radius
        force, torque, stiffness, levered, carried = _clump_loading(
            spheres, first, stop, centre, shapes.leverage[body.shape]
        )
        if not spheres.owned[first]:
            continue
        mass = _next_mass(body.mass * 1.0, radius, levered, control, parameters)
        velocity = _next_velocity(vector(body.step), centre[2], force, mass, control, parameters)
        momentum = _accelerate(vector(body.momentum), torque, 1 / (mass * radius), control, parameters)
        # The inertia is taken halfway through the turn, or a tumbling clump would gain energy.
        spin = _spin_of(body.orientation, momentum, shapes.gyration[body.shape])
        halfway = turned(body.orientation, scale(spin, 0.5 / radius))
        assign(body.spin, _spin_of(halfway, momentum, shapes.gyration[body.shape]))
        assign(body.step, (velocity[0], velocity[1], velocity[2] + centre[2] * control.next_strain))
        spin = vector(body.spin)
        assign(body.orientation, turned(body.orientation, scale(spin, 1 / radius)))
        assign(body.position, add(centre, body.step))
        assign(body.momentum, momentum)
        body.mass = mass

        terms = _terms(force, carried, stiffness * radius * radius, centre[2], control, parameters)
        for term in range(4):
            totals[UNBALANCED + term] += terms[term]
        axes, centre = axes_of(body.orientation), vector(body.position)
        for p in range(first, stop):
            pebble = shapes.pebbles[body.shape, p - first]
            was = (position[0, p], position[1, p], position[2, p])
            now = add(centre, scale(combine(axes, pebble), radius))
            step = subtract(now, was)
            set_pebble_motion(spheres.motion, p, step, spin, pebble[3])
            strained = (drift[2, p] - was[2]) * control.next_strain
            drifted = add((drift[0, p], drift[1, p], drift[2, p] + strained), step)
            for axis in range(3):
                position[axis, p], drift[axis, p] = now[axis], drifted[axis]
            if not dot(drifted, drifted) < control.skin**2:
                totals[STRAYS] += 1
