"""Running one script in an Octave of its own."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from mixdata.errors import GranulabError, InputError
from mixdata.files import StrPath
from nnfaithful.octave.host import Host, Outcome, ScriptError, shown_path
from nnfaithful.octave.process import OctaveProcess, has_display
from nnfaithful.octave.source.syntax import quoted
from nnfaithful.octave.stopping import OutOfTime, exit_on_termination, time_limit

_NUMBERS = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\[[-+\d.eE,; ]*\]")


def run_script(
    script: StrPath,
    arguments: Sequence[str] = (),
    *,
    figures: StrPath | None = None,
    keep_figures: bool = True,
    timeout_s: float | None = None,
    encoding: str | None = None,
    path: Sequence[StrPath] = (),
) -> int:
    """Run a script or function file in its own folder, printing as it goes; returns its exit status.

    Figures open as windows where there is a display and no `figures` folder is named. Otherwise they are
    saved there, by default in `NAME_figures` beside the script. `path` lists folders of functions, as
    MATLAB's path does. An error in the script raises ScriptError.
    """
    file = find_script(script)
    added = [Path(folder).resolve(strict=True) for folder in path]
    windows = keep_figures and figures is None and has_display()
    folder = Path(figures).absolute() if figures else file.with_name(f"{file.stem}_figures")
    with exit_on_termination(), Host(folder if keep_figures else None, encoding, windows) as host:
        octave = OctaveProcess(host.scratch, windows, interactive=False)

        def execute(command: str) -> Outcome:
            octave.send(command)
            outcome = host.serve(lambda: octave.is_alive() and in_time())
            if outcome is None and octave.is_alive():
                raise OutOfTime
            if outcome is None:
                raise GranulabError(
                    f"{script}: Octave ended unexpectedly (status {octave.process.returncode})"
                )
            return outcome

        try:
            with time_limit(timeout_s) as in_time:
                octave.send(host.prepare(file.parent, added))
                host.mirror.look_in([file.parent, *added])
                values = [text if _NUMBERS.fullmatch(text) else quoted(text) for text in arguments]
                outcome = last = execute(f"execute__('{host.mirror.add_script(file, values)}')")
                if outcome.kind == "done" and windows and sys.stdin and sys.stdin.isatty():
                    execute("execute__('wait_for_windows__')")
                    host.figures = None
                if outcome.kind != "exited":
                    last = execute("execute__('finish__(0)')")
        except OutOfTime:
            raise GranulabError(f"{script}: stopped at the time limit of {timeout_s:g} s") from None
        finally:
            octave.close()
            report_figures(host)
    for ending in (outcome, last):
        if ending.kind in ("failed", "interrupted"):
            raise ScriptError(ending.message or f"{script}: interrupted")
    return last.exit_status


def find_script(script: StrPath) -> Path:
    path = Path(script).absolute()
    if not path.exists() and path.with_name(path.name + ".m").exists():
        path = path.with_name(path.name + ".m")
    if path.suffix.lower() == ".mlx":
        raise InputError(f"{script}: live scripts are not supported; save it from MATLAB as a .m file")
    if not path.is_file():
        raise InputError(
            f"{script}: " + ("this is a folder; name a .m file in it" if path.is_dir() else "no such file")
        )
    return path.parent.resolve() / path.name


def report_figures(host: Host) -> None:
    if count := len(host.saved_figures):
        folder = shown_path(host.saved_figures[0].parent)
        print(f"{count} figure{'s' * (count > 1)} saved in {folder}", file=sys.stderr)
