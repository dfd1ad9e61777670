"""What the three commands share: error reporting, JSON output and progress."""

import atexit
import gc
import io
import json
import math
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from mixdata.errors import GranulabError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def make_app(summary: str) -> typer.Typer:
    """A command group. Help is plain text, since rendering it with rich doubles the start-up time."""
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def describe_error(error: BaseException) -> tuple[str, int] | None:
    """The message and exit status of an error that users should see, or None for a bug."""
    if isinstance(error, GranulabError):
        return str(error), error.exit_code
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}", 2
    if isinstance(error, MemoryError):
        return "out of memory; split the input, or allow the command more memory", 1
    return None


def _report_unraisable(failure: Any) -> None:
    """A library's half-written file fails once more when it is collected; the first failure is reported."""
    if not isinstance(failure.exc_value, OSError):
        sys.__unraisablehook__(failure)


def run_app(app: Callable[[], object]) -> None:
    """Run a command group, turning expected errors into one line on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the characters of a mix's name
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and tables make millions of objects but few cycles, and at exit none needs collecting.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    warnings.showwarning = lambda message, *_: warn(str(message))
    sys.unraisablehook = _report_unraisable
    try:
        app()
    except Exception as error:
        described = describe_error(error)
        if described is None:
            raise
        print(f"error: {described[0]}", file=sys.stderr)
        sys.exit(described[1])


def warn(message: str) -> None:
    """Tell the user something, leaving stdout to results."""
    print(f"warning: {message}", file=sys.stderr)


def _plain(value: Any) -> Any:
    """`value` in JSON's own types; NaN and infinity, which JSON lacks, become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON of plain values, numpy values and paths."""
    return json.dumps(_plain(value), indent=indent, ensure_ascii=False, default=str)


@contextmanager
def progress(label: str, total: int, completed: int = 0) -> Iterator[Callable[[int], None]]:
    """Show progress and time left on stderr; yields a function that takes the count done so far.

    A terminal gets a bar. A log file, or `mpirun`, gets a line every few seconds.
    """
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total, completed=completed)
            yield lambda done: bar.update(task, completed=done)
        return

    from datetime import timedelta
    from time import monotonic

    started = printed = monotonic()

    def report(done: int) -> None:
        nonlocal printed
        now = monotonic()
        if now - printed >= 5 and done > completed:
            printed = now
            left = timedelta(seconds=round((now - started) * (total - done) / (done - completed)))
            print(f"{label}: {done}/{total}, {left} left", file=sys.stderr, flush=True)

    yield report
