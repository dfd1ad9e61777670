"""Real ranks, under the mpich wheel's launcher and under Open MPI's."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.ranks
BIN = Path(sys.executable).parent
DEM = str(BIN / "dem-mpi")
ONE = ["compact", "--retained", "0.06,0.27,0.33,0.07", "--json"]
MANY = ["dataset", "--band", "G13", "-n", "12", "--diameter", "50", "--height", "40"]


def mpich(ranks):
    return [str(BIN / "mpiexec"), "-n", str(ranks)]


def open_mpi(ranks):
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Debian's Open MPI is not installed")
    return ["mpirun.openmpi", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none", "-n", str(ranks)]


def run(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=os.environ | environment)


def succeed(*command, **environment):
    finished = run(*command, **environment)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def start(*command, until):
    """A running job, and its ranks, once `until()` holds."""
    job = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while not until():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.005)
    return job, [
        child for child in psutil.Process(job.pid).children(recursive=True) if DEM in child.cmdline()
    ]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    program = Path(__file__).with_name("ranks_program.py")
    return json.loads(succeed(*mpich(8), sys.executable, program, tmp_path_factory.mktemp("ranks")))


@pytest.mark.parametrize(
    "name",
    [*(f"spheres-{ranks}" for ranks in (2, 3, 4, 8, "resumed")), "clumps-2", "clumps-3", "clumps-resumed"],
)
def test_any_rank_count_gives_the_same_bits(report, name):
    split, alone = report[name], report[name.split("-")[0] + "-1"]
    assert split["result"] == alone["result"]
    assert split["files"] == alone["files"]
    assert split["sheared_across"] > 0 == alone["sheared_across"]
    assert split["migrated_with_contacts"] > 0


@pytest.mark.parametrize("ranks", [2, 3, 4, 8])
def test_a_rank_holds_only_its_share(report, ranks):
    split, share = report[f"spheres-{ranks}"], report["spheres-1"]["owned"] / ranks
    assert split["owned"] == pytest.approx(share, rel=0.25)
    assert split["held"] < 2.2 * share


def test_sigterm_and_a_killed_rank_both_resume_to_the_same_bits(tmp_path):
    succeed(DEM, *ONE, "-o", tmp_path / "unbroken")
    command, index = [DEM, *ONE, "-o", tmp_path / "broken"], tmp_path / "broken/checkpoint/checkpoint.json"

    job, ranks = start(*mpich(2), *command, "--checkpoint-every", "0", until=index.exists)
    ranks[1].kill()
    job.communicate(timeout=60)
    assert job.returncode != 0
    killed_at = json.loads(index.read_text())["control"]["steps"]

    stamp = index.stat().st_mtime_ns
    job, ranks = start(
        *mpich(2), *command, "--checkpoint-every", "0", until=lambda: index.stat().st_mtime_ns > stamp
    )
    ranks[1].send_signal(signal.SIGTERM)
    assert job.communicate(timeout=60)[1].count("the same command resumes") == 1
    assert job.returncode == 143
    assert json.loads(index.read_text())["control"]["steps"] > killed_at

    assert json.loads(succeed(*open_mpi(3), *command))["ranks"] == 3
    assert (tmp_path / "broken/particles.csv").read_bytes() == (
        tmp_path / "unbroken/particles.csv"
    ).read_bytes()


def test_a_dataset_depends_on_neither_ranks_nor_kills(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("alone", "killed", "grouped")]
    succeed(DEM, *MANY, "-o", paths[0])
    job, ranks = start(
        *mpich(2),
        DEM,
        *MANY,
        "-o",
        paths[1],
        until=lambda: paths[1].exists() and paths[1].read_text().count("\n") > 2,
    )
    for rank in ranks:
        rank.kill()
    job.communicate(timeout=60)
    assert 0 < json.loads(succeed(*mpich(3), DEM, *MANY, "-o", paths[1], "--json"))["computed"] <= 10
    succeed(*mpich(4), DEM, *MANY, "-o", paths[2], "--ranks-per-specimen", "2")
    assert paths[0].read_bytes() == paths[1].read_bytes() == paths[2].read_bytes()


@pytest.mark.parametrize("launcher", [mpich, open_mpi])
def test_bad_input_gives_one_message(launcher):
    finished = run(*launcher(2), DEM, *ONE, "--friction", "-1")
    assert (finished.returncode, finished.stdout) == (2, "")
    assert finished.stderr.count("friction must lie") == 1
    assert "Traceback" not in finished.stderr


def test_an_error_on_some_ranks_ends_the_job_with_one_message():
    program = """
from dem_mpi import compact
from dem_mpi.parallel.launch import world
from mixdata import GranulabError, Gradation
def watch(status):
    if world().rank > 0:
        raise GranulabError("out of luck")
compact(Gradation.from_retained([0.1, 0.3, 0.3, 0]), watch=watch, comm=world())
"""
    finished = run(*mpich(3), sys.executable, "-c", program)
    assert finished.returncode != 0
    assert finished.stderr.count("out of luck") == 1


def test_a_launcher_that_does_not_match_the_library_is_named():
    finished = run(*open_mpi(2), DEM, *ONE, MPI4PY_LIBMPI=str(BIN.parent / "lib"))
    assert finished.returncode == 2
    assert finished.stderr.count("Open MPI's mpirun, does not match the MPI library, MPICH") == 1


def test_one_process_needs_no_mpi_library(tmp_path):
    output = succeed(DEM, *ONE, "--height", "30", MPI4PY_LIBMPI=str(tmp_path / "absent.so"))
    assert json.loads(output)["converged"] is True


@pytest.mark.parametrize("writable", [True, False])
def test_many_ranks_share_a_cold_cache_or_do_without(tmp_path, writable):
    program = """
import numpy as np
from dem_mpi.kernels.placement import draw_uniform
draw_uniform(1, np.arange(3), 0, np.empty(3))
print(f"compiled={len(draw_uniform.stats.cache_misses)}")
"""
    if not writable:
        (tmp_path / "cache").write_text("a file, in which even root can make no folder")
    output = succeed(*mpich(3), sys.executable, "-c", program, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert output.count("compiled=1") == (1 if writable else 3)


def test_ctrl_c_ends_a_dataset_with_one_line(tmp_path):
    path = tmp_path / "data.csv"
    command = (*mpich(2), DEM, *MANY, "-n", "500", "-o", path)
    job, ranks = start(*command, until=lambda: path.exists() and path.read_text().count("\n") > 2)
    job.send_signal(signal.SIGINT)
    errors = job.communicate(timeout=20)[1]
    assert job.returncode != 0 and f"the same command resumes {path}" in errors and "Traceback" not in errors
    assert not psutil.wait_procs(ranks, timeout=10)[1]


def test_a_mix_from_a_table(tmp_path):
    (tmp_path / "mixes.csv").write_text("mix,16,13.2,9.5,4.75,2.36\nA,100,95,70,21,16\nB,100,94,67,34,27")
    command = (*mpich(2), DEM, "compact", tmp_path / "mixes.csv", "--json")
    assert "choose with --mix from A, B" in run(*command).stderr
    assert (
        json.loads(succeed(*command, "--mix", "B"))["porosity"] == json.loads(succeed(DEM, *ONE))["porosity"]
    )
