"""A prompt that takes MATLAB code, translated as a script is."""

import contextlib
import signal
import sys
from pathlib import Path

from mixdata.errors import GranulabError, InputError
from nnfaithful.octave.host import Host, Outcome
from nnfaithful.octave.process import OctaveProcess, has_display
from nnfaithful.octave.runner import report_figures
from nnfaithful.octave.source.translate import is_unfinished
from nnfaithful.octave.stopping import exit_on_termination


def run_shell(figures: Path | None = None, encoding: str | None = None) -> int:
    """Read and run commands until `exit` or the end of input; returns the exit status."""
    is_typed = sys.stdin.isatty()
    windows = figures is None and has_display()
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  # gives `input` its history and editing keys

    with Host((figures or Path("figures")).absolute(), encoding, windows) as host, exit_on_termination():
        octave = OctaveProcess(host.scratch, windows, interactive=True)
        if is_typed:
            print("GNU Octave with MATLAB's shallow-network toolbox. Leave with exit or Ctrl-D.")
        failed = False
        try:
            octave.send(host.prepare(Path.cwd()))
            while True:
                outcome = _read_and_run(host, octave, is_typed)
                if outcome.kind == "exited":
                    return outcome.exit_status or int(failed and not is_typed)
                if outcome.kind == "failed":
                    failed = True
                    print(f"error: {outcome.message.removeprefix('<input>, line 1: ')}", file=sys.stderr)
        finally:
            octave.close()
            report_figures(host)


def _read_and_run(host: Host, octave: OctaveProcess, is_typed: bool) -> Outcome:
    try:
        text = input(">> " if is_typed else "")
        while is_unfinished(text):
            text += "\n" + input("   " if is_typed else "")
        entry = host.mirror.add_snippet(text)
    except EOFError:
        entry = "finish__(0)"
    except KeyboardInterrupt:
        print()
        return Outcome("interrupted")
    except InputError as error:
        return Outcome("failed", str(error))
    octave.send(f"execute__('{entry}')")
    while True:
        try:
            outcome = host.serve(octave.is_alive)
            break
        except KeyboardInterrupt:
            octave.process.send_signal(signal.SIGINT)
    if outcome is None:
        raise GranulabError(f"Octave ended unexpectedly (status {octave.process.returncode})")
    if entry == "finish__(0)" and outcome.kind != "exited":
        raise GranulabError(outcome.message)
    return outcome
