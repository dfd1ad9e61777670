"""An Octave that stays open beside a Python program."""

import os
import signal
import threading
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import numpy as np

from mixdata.errors import GranulabError, InputError
from mixdata.files import StrPath
from nnfaithful.model import Network
from nnfaithful.octave.host import Host, Outcome, ScriptError
from nnfaithful.octave.process import environment_for, find_octave
from nnfaithful.octave.runner import find_script
from nnfaithful.octave.services.values import pack, unpack
from nnfaithful.octave.source.syntax import quoted
from nnfaithful.octave.stopping import OutOfTime, time_limit
from nnfaithful.octave.wire import Instance, cell
from nnfaithful.structs import Struct


class Session:
    """An oct2py session with the toolbox loaded, which runs MATLAB code as `nnfaithful run` does.

    `session["x"] = value` and `session["x"]` pass variables. Arrays keep MATLAB's shapes, a single number
    is a float, a struct is a dict and a network is a Network. Indices inside values still count from 1.
    """

    def __init__(
        self, folder: StrPath = ".", *, figures: StrPath = "figures", encoding: str | None = None
    ) -> None:
        executable, start = find_octave(), Path(folder).resolve(strict=True)
        with patch.dict(
            os.environ, environment_for(executable), OCTAVE_EXECUTABLE=str(executable)
        ):  # oct2py starts Octave in our own environment
            from oct2py import Oct2Py

            self.oct2py = Oct2Py(executable=str(executable), backend="disable", load_octaverc=False)
        self._host = Host(Path(figures).absolute(), encoding)
        self._is_open = True
        self.oct2py.eval(self._host.prepare(start))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def eval(self, code: str, timeout_s: float | None = None) -> None:
        """Run a snippet in the base workspace."""
        self._execute(self._host.mirror.add_snippet(code), timeout_s)

    def run(self, script: StrPath, timeout_s: float | None = None) -> None:
        """Run a file in its own folder; its variables stay in the base workspace."""
        self.eval(f"run({quoted(str(find_script(script)))})", timeout_s)

    def call(self, function: str, *arguments: Any, outputs: int = 1, timeout_s: float | None = None) -> Any:
        """Call a function; several outputs come as a tuple."""
        self["arguments__"] = cell(arguments)
        targets = f"[results__{{1:{outputs}}}] = " if outputs else ""
        self.eval(f"results__ = {{}}; {targets}{_checked(function)}(arguments__{{:}});", timeout_s)
        results = tuple(self["results__"].flat)
        self.eval("clear arguments__ results__")
        return results[0] if outputs == 1 else results or None

    def __setitem__(self, name: str, value: Any) -> None:
        self._host.transfer = {"value": _sent(value)}
        self._execute(f"{_checked(name)} = call__('push_values').value;")

    def __getitem__(self, name: str) -> Any:
        self._execute(f"call__('pull_value', {_checked(name)});")
        return _received(self._host.transfer.pop("value"))

    def save_figures(self) -> list[Path]:
        """Save and close the open figures; returns the files."""
        before = len(self._host.saved_figures)
        self._execute("save_figures__(allchild(0)); delete(allchild(0));")
        return self._host.saved_figures[before:]

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self.oct2py.exit()
            self._host.close()

    def _execute(self, command: str, timeout_s: float | None = None) -> None:
        """oct2py waits for Octave in a thread, while this one answers Octave's calls."""
        if not self._is_open:
            raise GranulabError("the session is closed")
        failures: list[Exception] = []

        def wait_for_octave() -> None:
            try:
                self.oct2py.eval(f"execute__({quoted(command)});", stream_handler=print, timeout=1e9)
            except Exception as error:
                failures.append(error)

        waiter = threading.Thread(target=wait_for_octave, daemon=True)
        waiter.start()
        outcome = self._serve(waiter, timeout_s)
        if outcome is None or outcome.kind == "exited":
            self.close()
            if outcome is None:
                raise GranulabError(f"Octave ended unexpectedly: {failures[0] if failures else ''}")
            return
        waiter.join()
        if outcome.kind == "failed":
            raise ScriptError(outcome.message)

    def _serve(self, waiter: threading.Thread, timeout_s: float | None) -> Outcome | None:
        """The command's outcome. Ctrl-C and the time limit stop the command and keep the session."""
        try:
            with time_limit(timeout_s) as in_time:
                outcome = self._host.serve(lambda: waiter.is_alive() and in_time())
            if outcome is None and waiter.is_alive():
                raise OutOfTime
        except (KeyboardInterrupt, OutOfTime) as stop:
            self.oct2py._engine.repl.child.kill(signal.SIGINT)  # oct2py has no public way to interrupt
            self._host.serve(waiter.is_alive)
            waiter.join()
            if isinstance(stop, OutOfTime):
                raise GranulabError(f"stopped at the time limit of {timeout_s:g} s") from None
            raise
        return outcome


def _checked(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise InputError(f"{name!r} is not a MATLAB name")
    return name


def _sent(value: Any) -> Any:
    if isinstance(value, Network):
        return pack(value.copy())
    if isinstance(value, dict):
        return {_checked(name): _sent(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        is_numbers = bool(value) and all(isinstance(item, int | float | np.number) for item in value)
        return np.array(value, float) if is_numbers else cell(map(_sent, value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return cell(map(_sent, value.ravel("F")), np.atleast_2d(value).shape)
    # numpy's default integers would make Octave round every result.
    return value.astype(float) if getattr(value, "dtype", None) == np.int64 else value


def _received(value: Any) -> Any:
    if isinstance(value, Instance):
        if value.class_name == "network":
            return unpack(value, to_change=True)
        if value.class_name == "table":
            return Struct(zip(value["names"].flat, map(_received, value["columns"].flat), strict=True))
        if value.class_name == "string":
            return value["text"] if value.fields["text"].size == 1 else value.fields["text"]
        raise InputError(f"a {value.class_name} cannot be passed to Python")
    if isinstance(value, dict):
        return Struct({name: _received(item) for name, item in value.items()})
    if isinstance(value, np.ndarray) and value.dtype.names:
        return cell(
            (_received(dict(zip(value.dtype.names, item, strict=True))) for item in value.ravel("F")),
            value.shape,
        )
    if isinstance(value, np.ndarray) and value.dtype == object:
        return cell(map(_received, value.ravel("F")), value.shape)
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
