"""How the commands report progress and answer Ctrl-C and the signals of batch systems."""

import os
import signal
import sys
import time
from typing import TYPE_CHECKING

from dem_mpi.parallel.launch import launched

if TYPE_CHECKING:
    from dem_mpi.compaction import Status, Watcher

_REPORT_EVERY_S = 5


def stop_at_once_on_interrupt(message: str) -> None:
    """For work that keeps nothing in hand. Rank 0 leaves, and the launcher then ends the others.

    An exception raised on every rank, each at another point, could leave them waiting for each other.
    """

    def leave(*_: object) -> None:
        print(f"\n{message}", file=sys.stderr, flush=True)
        os._exit(128 + signal.SIGINT)

    _, rank, size = launched()
    if size > 1:
        signal.signal(signal.SIGINT, leave if rank == 0 else signal.SIG_IGN)


def watcher(stop_on_signal: bool) -> "Watcher":
    """Reports now and then, and turns the signals that batch systems send into a wish to stop."""
    reported, signalled = time.monotonic(), False

    def note_signal(number: int, _: object) -> None:
        nonlocal signalled
        signalled = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait for the checkpoint

    for name in ("SIGTERM", "SIGINT", "SIGUSR1") if stop_on_signal else ():
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), note_signal)

    def watch(status: "Status") -> bool:
        nonlocal reported
        if time.monotonic() - reported >= _REPORT_EVERY_S:
            reported = time.monotonic()
            print(
                f"step {status.steps}: {status.stage}, {status.height_mm:.2f} mm, "
                f"{status.pressure_kpa:.0f} kPa, force ratio {status.force_ratio:.1e}",
                file=sys.stderr,
            )
        return signalled

    return watch
