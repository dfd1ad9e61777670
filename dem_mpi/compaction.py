"""Compacting one specimen, on one process or many."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dem_mpi.assembly import Assembly
from dem_mpi.checkpoint import Checkpoint
from dem_mpi.engine import Engine
from dem_mpi.identity import identity_of
from dem_mpi.kernels.servo import AT_REST, STAGE_NAMES
from dem_mpi.kernels.state import BODY, CLUMP, CONTACT
from dem_mpi.memory import check_memory
from dem_mpi.parallel.launch import team_on
from dem_mpi.parallel.team import Team
from dem_mpi.placement import place_bodies
from dem_mpi.protocol import initial_control, parameters_of, shape_table
from dem_mpi.recipe import Recipe
from dem_mpi.settings import Settings
from dem_mpi.specimen import Specimen, measure
from mixdata import Gradation
from mixdata.errors import GranulabError, InputError
from mixdata.files import StrPath, check_outputs


class NotConverged(GranulabError):
    """The specimen did not come to rest."""


class Stopped(GranulabError):
    """The run was asked to stop."""

    exit_code = 143  # what a shell reports for SIGTERM


@dataclass(frozen=True)
class Status:
    """Where a run stands."""

    stage: str  # closing, stiffening, settling or at rest
    steps: int
    height_mm: float
    pressure_kpa: float
    force_ratio: float


Watcher = Callable[[Status], bool | None]


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must lie between 0 and 2^63 - 1, not {seed}")


def start_engine(recipe: Recipe, seed: int, team: Team, checkpoint: Checkpoint | None = None) -> Engine:
    """An engine at the checkpoint if there is one, and else with a loose column."""
    assembly = Assembly(CLUMP if recipe.settings.shapes else BODY)
    controls = checkpoint.load(assembly) if checkpoint else None
    if controls is None:
        bodies, height_mm = place_bodies(recipe, seed, team)
        assembly.append(bodies, np.empty(0, CONTACT))
        controls = initial_control(recipe, height_mm)
    return Engine(assembly, controls, parameters_of(recipe), shape_table(recipe.settings.shapes), team)


def _status(engine: Engine) -> Status:
    control, area_mm2 = engine.control, math.pi * engine.parameters["mould_radius"] ** 2
    (floor, ceiling), (lower, upper) = control["platen_z"].tolist(), control["platen_force"].tolist()
    pressure_kpa = float((lower + upper) / 2 / area_mm2 * 1e3)
    stage, steps = STAGE_NAMES[control["stage"]], int(control["steps"])
    return Status(stage, steps, ceiling - floor, pressure_kpa, float(control["force_ratio"]))


def compact_on(
    team: Team,
    recipe: Recipe,
    seed: int,
    watch: Watcher | None = None,
    checkpoint: Checkpoint | None = None,
    checkpoint_seconds: float = math.inf,
) -> Specimen:
    """`compact`, for a team that already exists."""
    started = saved = time.perf_counter()
    engine = start_engine(recipe, seed, team, checkpoint)
    while True:
        engine.run_to_rebuild()
        status = _status(engine)
        if not math.isfinite(status.force_ratio + status.height_mm):
            raise NotConverged(f"the run became unstable at step {status.steps}; lower the strain rate")
        wishes = [bool(watch and watch(status)), time.perf_counter() - saved >= checkpoint_seconds]
        if engine.control["stage"] == AT_REST:
            engine.release_scratch()
            return measure(engine, recipe, seed, time.perf_counter() - started, team)
        stop, due = team.sum(np.array(wishes, float))
        exhausted = status.steps >= recipe.settings.max_steps
        if checkpoint and (stop or due or exhausted):
            checkpoint.save(engine)
            saved = time.perf_counter()
        if stop:
            resume = f"; the same command resumes from {checkpoint.folder}" if checkpoint else ""
            raise Stopped(f"stopped at step {status.steps}{resume}")
        if exhausted:
            raise NotConverged(
                f"not at rest after {status.steps} steps: still {status.stage}, at "
                f"{status.pressure_kpa:.4g} kPa with a force ratio of {status.force_ratio:.2g}; "
                "allow more steps (--max-steps)"
            )


def compact(
    gradation: Gradation,
    settings: Settings | None = None,
    *,
    seed: int = 1,
    output: StrPath | None = None,
    checkpoint_seconds: float = 60.0,
    watch: Watcher | None = None,
    comm: Any = None,
) -> Specimen:
    """Compact every size class of `gradation`; what passes its last sieve is left out.

    With `output`, results are written to that folder, and a checkpoint every `checkpoint_seconds`, from
    which the same call resumes. `watch` is called at every list rebuild; if it returns True on any rank,
    the run saves a checkpoint and raises `Stopped`. With an mpi4py `comm`, its ranks share the specimen
    and all must make this call. The result depends on neither the ranks nor the checkpoints.
    """
    with team_on(comm) as team:
        check_seed(seed)
        recipe = Recipe.of(gradation, settings or Settings())
        check_memory(recipe, team, team.size)
        if output is None:
            return compact_on(team, recipe, seed, watch)
        from dem_mpi.output import write_specimen

        team.on_each(lambda: check_outputs(Path(output, "result.json")))
        identity = identity_of(recipe.settings, seed=seed, gradation=gradation.columns())
        checkpoint = Checkpoint(Path(output) / "checkpoint", identity, team)
        specimen = compact_on(team, recipe, seed, watch, checkpoint, checkpoint_seconds)
        write_specimen(specimen, Path(output), team)
        checkpoint.remove()
        return specimen
