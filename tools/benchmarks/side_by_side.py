"""Timing commands, and the table that the benchmarks print."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

BIN = Path(sys.executable).parent
PEERS = Path(__file__).with_name("peers")
_REPEATS, _PATIENCE_S = 5, 3.0

Part = Callable[[Path], None]


def fastest(work: Callable[[], object]) -> float:
    """The shortest of up to five runs; none starts after three seconds."""
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _PATIENCE_S:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def command_seconds(*command: object, **environment: str) -> float:
    """`fastest`, of a whole command."""
    return fastest(lambda: run_timed(*command, **environment))


def peer_seconds(script: str, *arguments: object) -> float:
    """Likewise, of a script in `peers`."""
    return command_seconds(sys.executable, PEERS / script, *arguments)


def first_run_seconds(*command: object) -> float:
    """Of a command that must compile its kernels. It is then run again, to fill the usual cache."""
    with tempfile.TemporaryDirectory() as cache:
        seconds = run_timed(*command, NUMBA_CACHE_DIR=cache)[0]
    run_timed(*command)
    return seconds


def run_timed(*command: object, **environment: str) -> tuple[float, str]:
    """A command's wall-clock seconds, start-up included, and its output."""
    started = time.perf_counter()
    finished = subprocess.run(
        [str(word) for word in command],
        input="",
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    if finished.returncode:
        raise SystemExit(f"{command[0]} failed:\n{finished.stdout[-2000:]}{finished.stderr[-2000:]}")
    return time.perf_counter() - started, finished.stdout


def run_measured(*command: object, **environment: str) -> tuple[float, str, float]:
    """As `run_timed`, and the most MB that any of the command's processes held.

    A fresh parent reads that when the command ends. Polling would take a core from an MPI rank.
    """
    parent = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    parent += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    seconds, output = run_timed(sys.executable, "-c", parent, *command, **environment)
    output, _, kibibytes = output.rstrip().rpartition("\n")
    return seconds, output, int(kibibytes) * 1024 / 1e6


def run_parts(usual: Sequence[Part], long: Sequence[Part] = ()) -> None:
    """Run the parts named on the command line, or else the usual ones, each with a folder to work in."""
    parts = {part.__name__: part for part in (*usual, *long)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        raise SystemExit(f"no part {', '.join(unknown)}; choose from {', '.join(parts)}")
    print("| Feature | Interface | Size | granulab | Peer | Peer's time | Ratio |\n" + "|---" * 7 + "|")
    for part in [parts[name] for name in sys.argv[1:]] or usual:
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def print_row(
    feature: str, interface: str, size: str, seconds: float, peer: str = "", peer_s: float | None = None
) -> None:
    theirs = ("", "") if peer_s is None else (_duration(peer_s), f"{peer_s / seconds:.3g}")
    print("| " + " | ".join([feature, interface, size, _duration(seconds), peer, *theirs]) + " |", flush=True)
