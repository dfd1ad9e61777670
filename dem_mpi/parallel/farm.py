"""Working through independent tasks: on local threads, or on groups of MPI ranks that balance themselves."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import Any

from dem_mpi.memory import check_memory
from dem_mpi.parallel.launch import launched
from dem_mpi.parallel.team import Team
from dem_mpi.recipe import Recipe
from mixdata.errors import InputError
from mixdata.machine import usable_cores

# A task is done by `work(task, team, check_in)`, which calls `check_in` often and stops if it returns True.
CheckIn = Callable[[Any], bool]
Work = Callable[[Any, Team, CheckIn], Any]
Collect = Callable[[Any, Any], None]

_TAIL = 4  # tasks a worker, at the end, that are ordered by cost and not handed out in advance


def plan_threads(largest: Recipe, team: Team, jobs: int | None, group_size: int = 1) -> int:
    """Refuse a layout that cannot work, and return how many specimens one process takes at once."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}")
    if team.size > 1 and (jobs or 1) > 1:
        raise InputError("--jobs is for runs without MPI; under mpirun each rank is one job")
    if group_size < 1 or team.size % group_size:
        raise InputError(
            f"{team.size} rank(s) cannot be split into groups of {group_size} (--ranks-per-specimen)"
        )
    room = check_memory(largest, team, group_size)
    return min(jobs or (1 if launched()[0] else usable_cores()), room)


def _queue(tasks: Sequence[Any], cost: Callable[[Any], float], workers: int) -> list[Any]:
    """The tasks in their own order, but ending on cheap ones, so that the workers finish together."""
    tail = max(len(tasks) - _TAIL * workers, 0)
    return [*tasks[:tail], *sorted(tasks[tail:], key=cost, reverse=True)]


def _on_threads(tasks: list[Any], work: Work, collect: Collect, jobs: int) -> None:
    """Kernels release the interpreter lock, and threads need no start-up and leave no orphans."""
    stop, pool = threading.Event(), ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(work, task, Team(), lambda _: stop.is_set()): task for task in tasks}
        for future in as_completed(futures):
            collect(futures[future], future.result())
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


class _Dealer:
    """Rank 0's side. It computes too, so it answers the other groups whenever its own task checks in."""

    def __init__(self, comm: Any, tasks: list[Any], collect: Collect, leaders: range) -> None:
        self._comm, self._tasks, self._collect, self._leaders = comm, tasks, collect, leaders
        self.waiting, self._owed = deque(range(len(tasks))), dict.fromkeys(leaders, 0)

    def _deal(self, leader: int, ahead: int) -> None:
        """A second task in hand spares a group the wait for an answer."""
        while self.waiting and self._owed[leader] <= ahead * (len(self.waiting) > _TAIL * len(self._leaders)):
            self._comm.send(self.waiting.popleft(), leader)
            self._owed[leader] += 1

    def start(self) -> None:
        for ahead in (0, 1):
            for leader in self._leaders:
                self._deal(leader, ahead)

    def serve(self, _: Any = None) -> bool:
        while message := self._comm.improbe():
            leader, index, result = message.recv()
            self._owed[leader] -= 1
            self._deal(leader, 1)
            self._collect(self._tasks[index], result)
        return False

    def finish(self) -> None:
        while any(self._owed.values()):
            self.serve()
            time.sleep(0.001)
        for leader in self._leaders:
            self._comm.send(None, leader)


def _on_ranks(world: Any, tasks: list[Any], work: Work, collect: Collect, group_size: int) -> None:
    from dem_mpi.parallel.mpi_team import MpiTeam

    comm, split = world.comm, world.comm.Split(world.rank // group_size)
    with closing(MpiTeam(split)) as shared:
        group = shared if group_size > 1 else Team()
        dealer = (
            _Dealer(comm, tasks, collect, range(group_size, world.size, group_size))
            if world.rank == 0
            else None
        )
        if dealer:
            dealer.start()

        def next_task() -> int | None:
            if dealer:
                return dealer.waiting.popleft() if dealer.waiting else None
            return comm.recv(source=0)

        while (index := group.on_first(next_task)) is not None:
            result = work(tasks[index], group, dealer.serve if dealer else lambda _: False)
            if dealer:
                collect(tasks[index], result)
            elif group.rank == 0:
                comm.send((world.rank, index, result), 0)
        if dealer:
            dealer.finish()
    split.Free()


def run_tasks(
    tasks: Sequence[Any],
    work: Work,
    collect: Collect,
    cost: Callable[[Any], float],
    team: Team,
    threads: int,
    group_size: int = 1,
) -> None:
    """Do every task once, calling `collect(task, result)` on rank 0 as each is finished."""
    if team.size > 1:
        _on_ranks(team, _queue(tasks, cost, team.size // group_size), work, collect, group_size)
    else:
        _on_threads(_queue(tasks, cost, threads), work, collect, threads)
