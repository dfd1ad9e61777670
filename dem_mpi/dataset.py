"""Many specimens, one row each."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dem_mpi.compaction import Stopped, check_seed, compact_on
from dem_mpi.identity import identity_of
from dem_mpi.journal import Journal
from dem_mpi.parallel.farm import CheckIn, plan_threads, run_tasks
from dem_mpi.parallel.launch import team_on
from dem_mpi.parallel.team import Team
from dem_mpi.recipe import Recipe
from dem_mpi.settings import Settings
from mixdata import Gradation
from mixdata.commands import progress
from mixdata.errors import GranulabError, InputError
from mixdata.files import StrPath
from mixdata.tables import mix_columns

MAX_SPECIMENS = 1_000_000
_RESULTS = "porosity", "porosity_core", "coordination", "particles", "steps", "height_mm"


@dataclass(frozen=True)
class DatasetReport:
    path: Path
    specimens: int
    computed: int  # by this call; the others were in the file already
    failed: int


@dataclass(frozen=True)
class _Task:
    row: int
    seed: int
    recipe: Recipe | InputError

    def cost(self) -> float:
        return self.recipe.spheres if isinstance(self.recipe, Recipe) else 0


def _specimen_seed(seed: int, mix: int, replicate: int) -> int:
    return int(np.random.SeedSequence([seed, mix, replicate]).generate_state(1)[0])


def _recipe_or_error(gradation: Gradation, settings: Settings) -> Recipe | InputError:
    try:
        return Recipe.of(gradation, settings)
    except InputError as error:
        return error


def _results(task: _Task, team: Team, check_in: CheckIn) -> list[Any]:
    """A row's results and status. What a specimen can fail of is met by all its ranks together."""
    try:
        if isinstance(task.recipe, InputError):
            raise task.recipe
        summary = compact_on(team, task.recipe, task.seed, check_in).summary()
    except Stopped:
        raise
    except GranulabError as error:
        return [*[None] * len(_RESULTS), f"failed: {error}"]
    return [*(summary[name] for name in _RESULTS), "ok"]


def _plan(
    mixes: Sequence[tuple[str, Gradation]], settings: Settings, seed: int, replicates: int
) -> tuple[list[str], list[list[Any]], list[_Task]]:
    """The header, each row's leading cells, and the tasks."""
    check_seed(seed)
    if not 1 <= len(mixes) * replicates <= MAX_SPECIMENS:
        raise InputError(f"a dataset has 1 to {MAX_SPECIMENS:,} specimens, not {len(mixes)} x {replicates}")
    recipes = [_recipe_or_error(gradation, settings) for _, gradation in mixes]
    if not any(isinstance(recipe, Recipe) for recipe in recipes):
        raise InputError(f"no mix can be compacted; mix {mixes[0][0]}: {recipes[0]}")
    retained = mix_columns(gradation for _, gradation in mixes)
    rows: list[list[Any]] = []
    tasks = []
    for index, (name, _) in enumerate(mixes):
        for replicate in range(1, replicates + 1):
            task = _Task(len(rows) + 1, _specimen_seed(seed, index, replicate), recipes[index])
            shares = [column[index] for column in retained.values()]
            rows.append([task.row, " ".join(name.split()), replicate, task.seed, *shares])
            tasks.append(task)
    return ["specimen", "mix", "replicate", "seed", *retained, *_RESULTS, "status"], rows, tasks


def make_dataset(
    mixes: Sequence[Gradation] | Sequence[tuple[str, Gradation]] | Mapping[str, Gradation],
    path: StrPath,
    settings: Settings | None = None,
    *,
    seed: int = 1,
    replicates: int = 1,
    jobs: int | None = None,
    comm: Any = None,
    ranks_per_specimen: int = 1,
) -> DatasetReport:
    """Compact `replicates` specimens of each mix into the CSV file `path`, or finish an earlier such call.

    The work is shared by the ranks of an mpi4py `comm`, or else by `jobs` local threads (default: all
    cores). The file depends on neither. A specimen that fails gets a row that says why, and the next
    call tries it again.
    """
    settings, path = settings or Settings(), Path(path)
    listed: Any = mixes.items() if isinstance(mixes, Mapping) else mixes
    named = [
        (str(number), mix) if isinstance(mix, Gradation) else mix for number, mix in enumerate(listed, 1)
    ]
    with team_on(comm) as team, ExitStack() as stack:
        if path.suffix.lower() != ".csv":
            raise InputError(f"{path}: a dataset is written row by row, so its name must end in .csv")
        header, rows, tasks = _plan(named, settings, seed, replicates)
        largest = max(tasks, key=_Task.cost).recipe
        assert isinstance(largest, Recipe)
        threads = plan_threads(largest, team, jobs, ranks_per_specimen)
        journals: list[Journal] = []  # on rank 0

        def open_journal() -> set[int]:
            identity = identity_of(settings, seed=seed, replicates=replicates)
            journals.append(stack.enter_context(closing(Journal(path, identity, header, rows))))
            return journals[0].succeeded()

        done = team.on_first(open_journal)
        report = stack.enter_context(progress("specimens", len(rows), len(done))) if journals else None

        def collect(task: _Task, results: list[Any]) -> None:
            journals[0].append(task.row, results)
            done.add(task.row)
            if report:
                report(len(done))

        def finish() -> int:
            journals[0].sort()
            return len(rows) - len(journals[0].succeeded())

        missing = [task for task in tasks if task.row not in done]
        run_tasks(missing, _results, collect, _Task.cost, team, threads, ranks_per_specimen)
        return DatasetReport(path, len(rows), len(missing), team.on_first(finish))
