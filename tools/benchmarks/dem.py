"""dem_mpi beside LAMMPS. The parts `large` and `fine` take nine minutes, and run only when named."""

import json
import time
from functools import partial
from pathlib import Path

import numpy as np
from lammps_peer import lammps_command, seconds_per_step
from side_by_side import (
    BIN,
    command_seconds,
    fastest,
    first_run_seconds,
    print_row,
    run_measured,
    run_parts,
    run_timed,
)

import dem_mpi
from dem_mpi.compaction import start_engine
from dem_mpi.kernels.servo import AT_REST, SETTLING
from dem_mpi.parallel.team import Team
from dem_mpi.recipe import Recipe
from dem_mpi.specimen import measure
from matlab_ref import tables
from mixdata import Gradation, band

DEM, TWO_RANKS = BIN / "dem-mpi", (BIN / "mpiexec", "-n", 2)
COARSE, FINE_RICH = tables.gradations(7)[1], tables.gradations(7)[-1]
SKINS_MM = (0.6, 0.05)  # LAMMPS gets whichever is faster


def options(gradation: Gradation, size_mm: float = 100) -> list[object]:
    retained, sieves = (",".join(map(str, values)) for values in (gradation.retained, gradation.sieves_mm))
    return [
        "compact",
        "--retained",
        retained,
        "--sieves",
        sieves,
        "--diameter",
        size_mm,
        "--height",
        size_mm,
        "--json",
    ]


def lammps_step(folder: Path, steps: int, ranks: int = 1) -> float:
    result = json.loads((folder / "result.json").read_text())
    spheres = np.genfromtxt(folder / "particles.csv", delimiter=",", names=True)
    mould = result["settings"]["diameter_mm"], result["height_mm"]
    return min(seconds_per_step(spheres, *mould, steps, skin, ranks) for skin in SKINS_MM)


def packed_step(feature: str, gradation: Gradation, settings: dem_mpi.Settings, peer: str) -> None:
    """Both codes go on stepping the same specimen at rest; granulab's time includes its list rebuilds."""
    recipe = Recipe.of(gradation, settings)
    engine = start_engine(recipe, 1, Team())
    while engine.control["stage"] != AT_REST:
        engine.run_to_rebuild()
    specimen = measure(engine, recipe, 1, 0, Team())
    count = len(specimen.particles)
    engine.control["stage"], engine.parameters["tolerance"] = SETTLING, 0
    started = time.perf_counter()
    while (steps := engine.control["steps"] - specimen.steps) < 5e7 / count:
        engine.run_to_rebuild()
    ours = (time.perf_counter() - started) / steps
    mould = settings.diameter_mm, specimen.height_mm
    theirs = min(seconds_per_step(specimen.particles, *mould, int(8e6 / count), skin) for skin in SKINS_MM)
    print_row(feature, "Python", f"{count:,} spheres", ours / count, peer, theirs / count)


def steps(_: Path) -> None:
    for gradation in (COARSE, FINE_RICH):
        packed_step("particle-step, packed", gradation, dem_mpi.Settings(), "LAMMPS")


def clumps(_: Path) -> None:
    settings = dem_mpi.Settings(shapes=dem_mpi.shape_library())
    packed_step("pebble-step, packed clumps", COARSE, settings, "LAMMPS rigid/small")


def with_memory(*command: object) -> tuple[float, dict, float]:
    """A compaction's seconds, its results, and the most MB that any of its processes held."""
    seconds, output, megabytes = run_measured(*command)
    return seconds, json.loads(output), megabytes


def whole(folder: Path) -> None:
    """LAMMPS takes as many steps on the finished packing, which is far less than its own compaction."""
    cold = first_run_seconds(DEM, *options(COARSE), "-o", folder)
    print_row("whole compaction", "command, first run", "1,545 spheres", cold)
    run_timed(*TWO_RANKS, DEM, *options(COARSE, 50))
    for gradation in (COARSE, FINE_RICH):
        _, result, megabytes = with_memory(DEM, *options(gradation), "-o", folder)
        size = f"{result['particles']:,} spheres"
        peer = f"{result['steps']:,} LAMMPS steps"
        stepping = {count: result["steps"] * lammps_step(folder, 500, count) for count in (1, 2)}
        in_python = fastest(partial(dem_mpi.compact, gradation))
        print_row("whole compaction", "Python", size, in_python, peer, stepping[1])
        for count, interface, launch in (
            (1, f"command, {megabytes:.0f} MB", ()),
            (2, "mpirun -n 2", TWO_RANKS),
        ):
            seconds = command_seconds(*launch, DEM, *options(gradation), "-o", folder)
            start_up = command_seconds(*lammps_command(count), "-in", "/dev/null", "-log", "none")
            print_row(
                "whole compaction",
                interface,
                size,
                seconds,
                f"{peer} and start-up",
                start_up + stepping[count],
            )


def shapes(_: Path) -> None:
    run_timed(DEM, "shapes", "--shapes", 1, "--diameter", 50, "--height", 30)
    for count in (2, 15):
        print_row("shapes", "command", f"{count} shapes", run_timed(DEM, "shapes", "--shapes", count)[0])


def ranks(folder: Path, size_mm: float = 186) -> None:
    run_timed(*TWO_RANKS, DEM, *options(COARSE, 50), "-o", folder)
    alone, split = (
        with_memory(*launch, DEM, *options(FINE_RICH, size_mm), "-o", folder) for launch in ((), TWO_RANKS)
    )
    count, taken = split[1]["particles"], split[1]["steps"]
    size = f"{count:,} spheres"
    print_row("whole compaction", "command", f"{size}, {alone[2]:.0f} MB", alone[0])
    print_row(
        "whole compaction", "mpirun -n 2", f"{size}, {split[2]:.0f} MB a rank", split[0], "one rank", alone[0]
    )
    own_times = split[1]["seconds"], "one rank", alone[1]["seconds"]
    print_row("the same, less start-up and output", "mpirun -n 2", size, *own_times)
    print_row("particle-step, whole compaction", "command", size, alone[1]["seconds"] / taken / count)
    theirs = lammps_step(folder, int(2e7 / count), ranks=2) / count
    ours = split[1]["seconds"] / taken / count
    print_row(
        "particle-step, whole compaction", "mpirun -n 2", size, ours, "LAMMPS on 2 ranks, packed", theirs
    )


def large(folder: Path) -> None:
    ranks(folder, 400)


def fine(_: Path) -> None:
    seconds, result, megabytes = with_memory(
        *TWO_RANKS, DEM, *options(band("AC-13", fines=True).middle.coarser_than(0.6))
    )
    size = f"{result['particles']:,} spheres, {result['steps']:,} steps, {megabytes:.0f} MB a rank"
    print_row("AC-13 down to 0.6 mm", "mpirun -n 2", size, seconds)


def dataset(folder: Path) -> None:
    for count in (10, 100):
        job = DEM, "dataset", "--band", "G13", "-n", count, "-o"
        alone = run_timed(*job, folder / f"alone{count}.csv", "--jobs", 1)[0]
        for interface, words in (("mpirun -n 2", (*TWO_RANKS, *job)), ("command, 2 threads", job)):
            seconds = run_timed(*words, folder / f"{count}-{len(words)}.csv")[0]
            print_row("dataset", interface, f"{count} G13 specimens", seconds, "one rank", alone)


if __name__ == "__main__":
    run_parts([whole, steps, clumps, shapes, ranks, dataset], [large, fine])
