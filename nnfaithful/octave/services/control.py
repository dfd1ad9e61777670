"""Source files, the end of a command, and the terminal."""

import inspect
import re
import select
import sys
import textwrap
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

import nnfaithful
from mixdata.errors import GranulabError, InputError
from nnfaithful.octave import names
from nnfaithful.octave.host import Outcome
from nnfaithful.octave.services import Call
from nnfaithful.octave.services.paths import resolve
from nnfaithful.octave.source.lexer import parse

_IMAGE_FUNCTION = re.compile(
    "im(?!age|ag$|port|mse)|bw|rgb2|edge$|regionprops|graythresh|medfilt2|fspecial|mat2gray"
)
_CONVERSION = re.compile(r"%%|(%[-+ #0-9.]*)l?([a-zA-Z])")


def finished(call: Call, kind: str, *details: Any) -> None:
    outcome = Outcome(kind)
    if kind == "exited":
        outcome.exit_status = int(details[0].item())
    elif kind == "failed":
        message, files, lines = details
        outcome.message = call.host.explain(message, list(zip(files.flat, map(int, lines.flat), strict=True)))
    call.host.outcome = outcome


def look_in(call: Call, folders: np.ndarray) -> tuple[str, bool]:
    """What changed in the mirror, and whether Octave's image package is worth its loading time."""
    mirror = call.host.mirror
    mirror.look_in([Path(folder) for folder in folders.flat])
    return mirror.take_changes(), any(map(_IMAGE_FUNCTION.match, mirror.calls))


def translate(call: Call, text: Any) -> tuple[str, str]:
    code = call.host.mirror.translate_code(text if isinstance(text, str) else "".join(text))
    return code, call.host.mirror.take_changes()


def add_script(call: Call, cwd: str, name: str) -> tuple[str, str]:
    name = name if name.lower().endswith(".m") else f"{name}.m"
    path = resolve(call, cwd, name)
    path = path if path.is_file() else call.host.mirror.index.get(Path(name).stem, path)
    return call.host.mirror.add_script(path, []), str(path.parent.resolve())


def check_function_handle(call: Call, code: str) -> tuple[str]:
    """Loading a file must define a function, and run nothing."""
    statements = [statement for statement in parse(code) if statement.tokens]
    tokens = statements[0].tokens if len(statements) == 1 else []
    is_handle = len(tokens) > 1 and tokens[0].is_operator("@")
    if not (is_handle and (tokens[1].is_group("(") or len(tokens) == 2)) or re.search(r'["\n#]', code):
        raise InputError(f"the stored function handle {code!r} cannot be loaded")
    call.host.mirror.require(re.findall(r"[A-Za-z]\w*", code))
    return (call.host.mirror.take_changes(),)


def note(call: Call, message: str) -> None:
    call.host.note(message)


def read_line(call: Call, prompt: str) -> tuple[str]:
    try:
        return (input(prompt),)
    except EOFError:
        raise GranulabError("the script asks for input, and none is left to read") from None


def wait_for_enter(call: Call) -> None:
    if sys.stdin and sys.stdin.isatty():
        print("Paused: press Enter to go on.", file=sys.stderr)
        sys.stdin.readline()


def enter_was_pressed(call: Call) -> tuple[bool]:
    call.host.note("figures are open: close them, or press Enter, to finish")
    return (bool(select.select([sys.stdin], [], [], 0)[0]) and sys.stdin.readline() is not None,)


def unroll_format(call: Call, template: str, *values: Any) -> tuple[str]:
    """`template` once for each time it is used, with %e wherever a fraction meets %d or %s."""
    conversions = [match for match in _CONVERSION.finditer(template) if match[1]]
    upcoming = cycle(conversions)
    fractions: list[bool] = []
    for value in values:
        if not isinstance(value, str):
            numbers = value.toarray() if hasattr(value, "toarray") else value
            is_float = numbers.dtype.kind == "f"
            elements = (numbers.ravel("F") % 1 > 0).tolist() if is_float else [False] * numbers.size
        else:
            elements = [False] * len(value.encode())
        for is_fraction in elements or [False]:
            fractions.append(is_fraction)
            if next(upcoming)[2] == "s" and isinstance(value, str):
                break
    remaining: Iterator[bool] = iter(fractions)

    def converted(match: re.Match[str]) -> str:
        return f"{match[1]}e" if match[1] and next(remaining, False) and match[2] in "diusc" else match[0]

    return (_CONVERSION.sub(converted, template * -(-len(fractions) // max(len(conversions), 1))),)


def push_values(call: Call) -> tuple[dict[str, Any]]:
    return (call.host.transfer,)


def pull_value(call: Call, value: Any) -> None:
    call.host.transfer = {"value": value}


def help_text(call: Call, name: str) -> tuple[str]:
    """What the toolbox says of one of its functions, or nothing for any other name."""
    if not name:
        return (f"The toolbox's functions:\n{textwrap.fill(' '.join(sorted(names.TOOLBOX | names.PLOTS)))}",)
    if name not in names.TOOLBOX | names.PLOTS or name in call.host.mirror.index:
        return (names.why_missing(name) or "",)
    function = getattr(nnfaithful, name)
    parameters = inspect.signature(function).parameters.values()
    listed = ", ".join(
        "..." if p.kind is p.VAR_POSITIONAL else p.name for p in parameters if p.kind <= p.VAR_POSITIONAL
    )
    about = inspect.getdoc(function) or ""
    return (f"{name}({listed})\n\n{about}\n\nThis is the Python form; in scripts, indices count from 1.",)
