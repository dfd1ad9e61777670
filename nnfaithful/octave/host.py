"""Python's side of one running Octave: its scratch folder, its mirror, and the answers to its calls."""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from mixdata.commands import warn
from mixdata.errors import GranulabError
from nnfaithful.octave import names
from nnfaithful.octave.bridge import Bridge
from nnfaithful.octave.library import forwarder, library, write_functions
from nnfaithful.octave.source.mirror import Mirror

_MAX_FRAMES = 12


class ScriptError(GranulabError):
    """An error in MATLAB code. The message starts with the user's file and line."""


@dataclass
class Outcome:
    """How a command ended: 'done', 'failed', 'interrupted' or 'exited'."""

    kind: str
    message: str = ""
    exit_status: int = 0


class Host:
    def __init__(self, figures: Path | None, encoding: str | None = None, windows: bool = False) -> None:
        self.figures, self.windows = figures, windows
        self.saved_figures: list[Path] = []
        self.notes: set[str] = set()
        self.outcome: Outcome | None = None
        self.stream: Any = None  # the random generator's settings, once Octave has asked for them
        self.transfer: dict[str, Any] = {}  # values on their way to or from an embedded session
        self.scratch = Path(tempfile.mkdtemp(prefix="nnfaithful-")).resolve()
        self.bridge = Bridge(self.scratch)
        self.mirror = Mirror(self.scratch / "mirror", encoding, self.note)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.bridge.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def prepare(self, folder: Path, added: Sequence[Path] = ()) -> str:
        """Lay out the .m side, and return code that readies a fresh Octave to work in `folder`.

        Call it once Octave is starting, which takes as long. `added` goes on the path.
        """
        write_functions(self.scratch / "front", library().front)
        write_functions(self.scratch / "back", library().back)
        write_functions(self.scratch / "legacy", {"rand": forwarder("rand", "toolbox__")})
        folders = ", ".join(map(_path_code, added))
        # Files as fresh as ours would be read again, and lose their state; the mirror says what has changed.
        return (
            "warning('off', 'Octave:shadowed-function'); ignore_function_time_stamp('all'); "
            f"addpath({_path_code(self.scratch / 'front')}); "
            f"try, start__({_path_code(self.scratch)}, {int(self.windows)}, {{{folders}}}); "
            f"cd({_path_code(folder)}); "
            "catch, disp(lasterr()); exit(1); end"
        )

    def serve(self, keep_waiting: Callable[[], bool]) -> Outcome | None:
        """Answer Octave until it reports the end of a command; None if `keep_waiting` turns false first."""
        from nnfaithful.octave.services import answer, stream  # with numpy, so Octave is started first

        with stream.borrowed(self), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: self.note(str(message))
            while self.outcome is None:
                if not self.bridge.serve_one(lambda request: answer(self, *request[0]), keep_waiting):
                    return None
        outcome, self.outcome = self.outcome, None
        return outcome

    def note(self, message: str) -> None:
        """Warn once in a run."""
        if message not in self.notes:
            self.notes.add(message)
            warn(message)

    def explain(self, message: str, frames: list[tuple[str, int]]) -> str:
        """An Octave error in terms of the user's files. `frames` are files and lines, innermost first."""
        if unparsed := re.match(r"parse error(?: near line (\d+) of file ([^\n]+))?:?\s+([^\n]+)", message):
            message = unparsed[3]
            frames = [(unparsed[2], int(unparsed[1])), *frames] if unparsed[1] else frames
        elif unparsed := re.search(
            r"(.*) near line (\d+), column \d+ in file ([^\n]+)", message
        ):  # Octave 10's
            message, frames = unparsed[1], [(unparsed[3], int(unparsed[2])), *frames]
        if undefined := re.match(r"'(\w+)' undefined", message):
            message = self._about_undefined(undefined[1])
        message = re.sub(r"(?<=\w)(_own__|_in_entry\d+__)", "", message).strip()
        places = [
            f"{origin}, line {line}" for file, line in frames if (origin := self._origin(file)) and line > 0
        ]
        places = [place for place, _ in groupby(places)]
        if not places:
            return message
        return "\n".join(
            [f"{places[0]}: {message}", *(f"  called from {place}" for place in places[1:_MAX_FRAMES])]
        )

    def _about_undefined(self, name: str) -> str:
        here = self.mirror.folders[0]
        if found := next((path for below in ("*", "*/*") for path in here.glob(f"{below}/{name}.m")), None):
            return (
                f"'{name}' is in a folder that is not on the path; add --path \"{shown_path(found.parent)}\""
            )
        return names.why_missing(name) or f"Unrecognized function or variable '{name}'."

    def _origin(self, file: str) -> str | None:
        path = Path(file)
        if path.is_relative_to(self.mirror.folder):
            origin = self.mirror.origins.get(path.stem)
            return origin and shown_path(Path(origin))
        is_the_users = (
            any(part.startswith(("+", "@")) for part in path.parts[-2:-1]) or path.stem in self.mirror.index
        )
        return (
            shown_path(path) if is_the_users and any(map(path.is_relative_to, self.mirror.folders)) else None
        )


def shown_path(path: Path) -> str:
    """A path as short as it can be from where the user stands."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _path_code(path: Path) -> str:
    """A path as Octave code in ASCII, since oct2py cuts other text short."""
    return f"char({list(os.fsencode(path))})"
