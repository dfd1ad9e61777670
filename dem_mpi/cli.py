"""The `dem-mpi` command."""

import os
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import dem_mpi
from dem_mpi.options import FinestOption, JobsOption, SeedOption, with_settings
from dem_mpi.parallel.launch import launched, team_on, world
from dem_mpi.settings import Settings
from dem_mpi.signals import stop_at_once_on_interrupt, watcher
from mixdata import Gradation
from mixdata.commands import JsonFlag, make_app, run_app, to_json, warn
from mixdata.errors import GranulabError, InputError
from mixdata.options import (
    PassingOption,
    RetainedOption,
    SheetOption,
    SievesOption,
    check_one_source,
    gradation_from_options,
)

app = make_app("Discrete-element compaction of graded aggregate. Put `mpirun -n N` in front to use N ranks.")
_HEAD_START_S = 1


def _cut(gradation: Gradation, finest: float | None, place: str = "--finest") -> Gradation:
    try:
        return gradation if finest is None else gradation.coarser_than(finest)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _mix_in(file: Path, name: str | None, sheet: str | None) -> Gradation:
    from mixdata.tables import read_named_mixes

    mixes = read_named_mixes(file, sheet)
    if name not in mixes and (name is not None or len(mixes) > 1):
        raise InputError(f"{file}: choose with --mix from {', '.join(list(mixes)[:20])}")
    return mixes[name or next(iter(mixes))]


@app.command()
@with_settings()
def compact(
    settings: Settings,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table that holds the mix.")] = None,
    mix: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which mix, if the table has several.")
    ] = None,
    sheet: SheetOption = None,
    retained: RetainedOption = None,
    passing: PassingOption = None,
    sieves: SievesOption = None,
    finest: FinestOption = None,
    seed: SeedOption = 1,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Folder for results and checkpoints.")
    ] = None,
    checkpoint_every: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="With -o.")] = 60,
    as_json: JsonFlag = False,
) -> None:
    """Compact one specimen, split between the ranks. Rerun the command to resume from a checkpoint."""
    check_one_source(file, retained, passing, sieves)
    gradation = _mix_in(file, mix, sheet) if file else gradation_from_options(retained, passing, sieves)
    gradation, comm = _cut(gradation, finest), world()
    stop_at_once_on_interrupt("stopped")
    watch = watcher(stop_on_signal=output is not None)
    specimen = dem_mpi.compact(
        gradation,
        settings,
        seed=seed,
        output=output,
        checkpoint_seconds=checkpoint_every,
        watch=watch,
        comm=comm,
    )
    if as_json:
        print(to_json(specimen.summary()))
        return
    core = f"{specimen.porosity_core:.4f}" if specimen.porosity_core >= 0 else "not measurable"
    print(
        f"porosity {specimen.porosity:.4f} (away from the walls: {core})\n"
        f"{specimen.recipe.bodies:,} bodies, coordination number {specimen.coordination:.2f}, "
        f"{specimen.height_mm:.2f} mm high at {specimen.pressure_kpa:.0f} kPa\n"
        f"achieved retained fractions {', '.join(f'{share:.4f}' for share in specimen.retained)}\n"
        f"friction {settings.friction:g}, and {settings.friction_while_closing:g} while the platens close\n"
        f"at rest after {specimen.steps} steps, {specimen.seconds:.1f} s"
    )


def _named_mixes(
    path: Path | None, sheet: str | None, band_name: str | None, count: int | None, seed: int
) -> list[tuple[str, Gradation]]:
    from dem_mpi.compaction import check_seed
    from dem_mpi.dataset import MAX_SPECIMENS
    from mixdata import read_mixes
    from mixdata.tables import read_band

    if path is not None and band_name is None and count is None:
        return [(mix.name, mix.gradation) for mix in read_mixes(path, sheet)]
    if path is not None or band_name is None:
        raise InputError("give either a file of mixes, or --band with -n, such as --band G13 -n 200")
    count = 200 if count is None else count
    check_seed(seed)
    if not 1 <= count <= MAX_SPECIMENS:
        raise InputError(f"-n must lie between 1 and {MAX_SPECIMENS:,}, not {count}")
    chosen = read_band(band_name).coarser_than()
    return [(f"{chosen.name}-{number}", mix) for number, mix in enumerate(chosen.sample(count, seed), 1)]


@app.command()
@with_settings()
def dataset(
    settings: Settings,
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write or continue.")],
    mixes: Annotated[Path | None, typer.Argument(help="A table of mixes.")] = None,
    sheet: SheetOption = None,
    band: Annotated[
        str | None, typer.Option(help="Sample this band, such as G13 or SMA-13, or a table of limits.")
    ] = None,
    count: Annotated[
        int | None, typer.Option("-n", "--count", help="Mixes to sample.  [default: 200]")
    ] = None,
    replicates: Annotated[int, typer.Option(help="Specimens of each mix.")] = 1,
    finest: FinestOption = None,
    seed: SeedOption = 1,
    jobs: JobsOption = None,
    ranks_per_specimen: Annotated[int, typer.Option(help="Ranks that share each specimen.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Compact many mixes, one row a specimen. Rerun the command to resume."""
    comm = world()
    stop_at_once_on_interrupt(f"stopped; the same command resumes {output}")
    with team_on(comm) as team:
        named = team.on_first(lambda: _named_mixes(mixes, sheet, band, count, seed))
    report = dem_mpi.make_dataset(
        [(name, _cut(gradation, finest, f"{mixes or band}, mix {name}")) for name, gradation in named],
        output,
        settings,
        seed=seed,
        replicates=replicates,
        jobs=jobs,
        comm=comm,
        ranks_per_specimen=ranks_per_specimen,
    )
    if report.failed == report.specimens:
        raise GranulabError(f"{output}: every specimen failed; its status column says why")
    if report.failed:
        warn(f"{output}: {report.failed} specimen(s) failed; the status column says why")
    summary = f"{output}: {report.specimens - report.failed} simulated specimens, {report.computed} run now"
    print(to_json(asdict(report)) if as_json else summary)


@app.command()
@with_settings(default_shapes=15)
def shapes(
    settings: Settings,
    retained: RetainedOption = None,
    passing: PassingOption = None,
    sieves: SievesOption = None,
    seed: SeedOption = 1,
    jobs: JobsOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A table with one row a shape.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare one specimen of each stone shape with one of spheres.

    By default 15 library shapes, in the porosity paper's gradation of 1:5:4:1.
    """
    comm = world()
    stop_at_once_on_interrupt("stopped")
    from dem_mpi.shapes.study import PAPER_GRADATION
    from mixdata.tables import check_table_output, write_table

    gradation = (
        gradation_from_options(retained, passing, sieves)
        if retained or passing or sieves
        else PAPER_GRADATION
    )
    if output:
        check_table_output(output)
    study = dem_mpi.study_shapes(settings.shapes, gradation, settings, seed=seed, jobs=jobs, comm=comm)
    summary, rows = study.summary(), study.rows()
    if as_json:
        print(to_json(summary))
    else:
        for row in [*rows, {"shape": "spheres", "porosity": study.sphere_porosity}]:
            print(f"{row['shape']:<20} porosity {row['porosity']:.4f}")
        if len(rows) > 1:
            print("mean {mean:.4f}, standard deviation {standard_deviation:.4f}".format(**summary))
            print("95% interval {:.4f} to {:.4f}".format(*summary["interval"]))
            print("reduction factor {:.3f} to {:.3f}".format(*summary["reduction_factor"]))
    if output and launched()[1] == 0:
        write_table(output, {name: [row[name] for row in rows] for name in rows[0]})


def _join_and_run() -> None:
    world()  # first, so that a mistake in the options cannot leave the other ranks waiting to start
    app()


def _run_quietly() -> None:
    """All ranks meet the same bad input, so rank 0 speaks for them and gives the exit status.

    A launcher ends the job as soon as any process fails, which could cut that message off.
    """
    try:
        world()
    except InputError as error:
        time.sleep(_HEAD_START_S)
        sys.exit(error.exit_code)
    with (
        Path(os.devnull).open("w") as void,
        redirect_stdout(void),
        redirect_stderr(void),
        suppress(SystemExit),
    ):
        run_app(app)


def main() -> None:
    # Nothing here gains from BLAS threads, and under MPI they would crowd the other ranks.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    if launched()[1] == 0:
        run_app(_join_and_run)
    else:
        _run_quietly()
