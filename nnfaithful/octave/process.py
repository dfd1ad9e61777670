"""Finding, starting and ending Octave."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from mixdata.errors import GranulabError

EXECUTABLE_VARIABLE = "OCTAVE_EXECUTABLE"
INSTALL_HELP = (
    "GNU Octave is needed to run MATLAB scripts and was not found. Install it with `sudo apt install octave "
    "gnuplot-nox` (Debian, Ubuntu), `brew install octave` (macOS) or `conda install -c conda-forge octave`, "
    f"or set {EXECUTABLE_VARIABLE} to its path"
)
_PR_SET_PDEATHSIG = 1


def has_display() -> bool:
    return sys.platform == "darwin" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def find_octave(windows: bool = False) -> Path:
    """The program to start. `octave-cli` starts faster, but only `octave` has the best figure windows."""
    if os.name != "posix":
        raise GranulabError("MATLAB scripts run on Linux and macOS; on Windows, use WSL")
    chosen = os.environ.get(EXECUTABLE_VARIABLE)
    names = [chosen] if chosen else ["octave", "octave-cli"] if windows else ["octave-cli", "octave"]
    for name in names:
        if found := shutil.which(name):
            return Path(found).absolute()
    raise GranulabError(f"{EXECUTABLE_VARIABLE}={chosen} is not a program" if chosen else INSTALL_HELP)


def environment_for(executable: Path) -> dict[str, str]:
    """What must be added to the environment: a conda build works only as if it had been activated."""
    prefix = executable.resolve().parents[1]
    if not (prefix / "conda-meta").is_dir():
        return {}
    return {"OCTAVE_HOME": str(prefix), "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}"}


class OctaveProcess:
    """An Octave that takes commands from a pipe and prints straight to our own output."""

    def __init__(self, scratch: Path, windows: bool, interactive: bool) -> None:
        executable = find_octave(windows)
        options = ["--norc", "--quiet", "--no-history", "--no-line-editing", "--no-gui", "--persist"]
        options += [] if windows else ["--no-window-system"]
        options += ["--interactive"] if interactive else []
        self.process = subprocess.Popen(
            [executable, *options, "--eval", "PS1('');"],
            stdin=subprocess.PIPE,
            cwd=scratch,  # in the user's folder, Octave would start by warning of files such as test.m
            env=os.environ | environment_for(executable) | {"TMPDIR": str(scratch)},
            start_new_session=True,  # so that gnuplot, and whatever a script starts, ends with it
            preexec_fn=_die_with_parent(),
        )

    def send(self, command: str) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # noticed by whoever waits for the answer
            os.write(self.process.stdin.fileno(), command.encode() + b"\n")

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def signal(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def close(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.communicate()


def _die_with_parent() -> Callable[[], object] | None:
    """On Linux the kernel ends Octave even if we are killed outright."""
    if sys.platform != "linux":
        return None
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
