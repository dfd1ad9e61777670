"""Refusing a specimen that cannot fit, before any of it is made."""

import socket
from contextlib import suppress
from pathlib import Path

import psutil

from dem_mpi.parallel.team import Team
from dem_mpi.recipe import Recipe
from mixdata.errors import InputError

BYTES_PER_SPHERE = 1000
BYTES_PER_PROCESS = 250e6
MAX_BODIES = 2**31  # ids fill half of a sort key
MAX_SPHERES_PER_RANK = 10**8  # pairs are counted in int32


def machine_limit_bytes() -> float:
    """The machine's memory, or the smaller share that a batch system or container grants."""
    limits = [float(psutil.virtual_memory().total)]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("::")[2].strip().lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(float(("/sys/fs/cgroup" / folder / "memory.max").read_text()))
    return min(limits)


def _process_limit_bytes() -> float:
    """What `ulimit -v` leaves for this process."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return float("inf")
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return float("inf") if limit < 0 else limit - process.memory_info().vms + BYTES_PER_PROCESS


def check_memory(recipe: Recipe, team: Team, ranks: int) -> int:
    """Refuse a specimen that `ranks` of the team cannot hold. Returns how many such would fit at once."""
    hosts = team.all_gather(socket.gethostname())
    neighbours = hosts.count(hosts[team.rank])
    granted = min(team.all_gather(min(machine_limit_bytes() / neighbours, _process_limit_bytes())))
    share = BYTES_PER_SPHERE * recipe.spheres / ranks
    remedy = "use more nodes, a smaller mould, or a mix without its finest sieves (--finest)"
    if BYTES_PER_PROCESS + share > granted:
        raise InputError(
            f"{recipe.spheres:,} spheres need about {(BYTES_PER_PROCESS + share) / 1e9:,.2f} GB on each of "
            f"{ranks} rank(s), and {granted / 1e9:,.2f} GB is there; {remedy}"
        )
    if recipe.bodies >= MAX_BODIES or recipe.spheres > MAX_SPHERES_PER_RANK * ranks:
        raise InputError(f"{recipe.spheres:,} spheres are over the limit for {ranks} rank(s); {remedy}")
    return int((granted - BYTES_PER_PROCESS) / share)
