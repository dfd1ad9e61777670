"""`dlmwrite` and `csvwrite`. Octave's own write other digits than MATLAB's, and miss a full disk."""

from typing import Any

import numpy as np

from mixdata.errors import InputError
from mixdata.files import append_text, write_text
from nnfaithful.octave.services import Call
from nnfaithful.octave.services.paths import resolve
from nnfaithful.octave.services.tables import plain

_DEFAULTS = {"delimiter": ",", "roffset": 0, "coffset": 0, "precision": 5, "newline": "unix"}


def _options(call: Call, given: list[Any]) -> dict[str, Any]:
    if given and not (isinstance(given[0], str) and given[0].lower() in _DEFAULTS):
        return _DEFAULTS | dict(zip(_DEFAULTS, given, strict=False))
    names = [str(name).lower() for name in given[::2]]
    if len(given) % 2 or not set(names) <= _DEFAULTS.keys():
        raise InputError(f"{call.name} takes -append and values for {', '.join(_DEFAULTS)}")
    return _DEFAULTS | dict(zip(names, given[1::2], strict=True))


def _fields(call: Call, values: Any, precision: Any) -> list[list[str]]:
    if isinstance(values, str) or getattr(values, "dtype", np.dtype(object)).kind == "U":
        return [list(line) for line in np.atleast_1d(values).tolist()]
    matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    if matrix.dtype == object:
        matrix = np.block(matrix.tolist())
    if matrix.dtype.kind not in "biufc":
        raise InputError(f"{call.name} writes numbers or characters; use writecell or writetable")
    style = precision if isinstance(precision, str) else f"%.{int(precision)}g"

    def shown(number: Any) -> str:
        if isinstance(number, complex):
            return f"{shown(number.real)}{'+-'[number.imag < 0]}{shown(abs(number.imag))}i"
        is_whole = style[-1] not in "di" or float(number).is_integer()
        return (
            ((style if is_whole else style[:-1] + "e") % number).replace("nan", "NaN").replace("inf", "Inf")
        )

    rows = matrix.reshape((len(matrix), -1), order="F").tolist() if matrix.size else []
    return [list(map(shown, row)) for row in rows]


def dlmwrite(call: Call, cwd: str, name: Any, values: Any, *rest: Any) -> None:
    given = [plain(value) for value in rest]
    appends = any(isinstance(value, str) and value == "-append" for value in given)
    options = _options(
        call, [value for value in given if not (isinstance(value, str) and value == "-append")]
    )
    separator = options["delimiter"].replace("\\t", "\t")
    indent = [""] * int(options["coffset"])
    rows = [indent + row for row in _fields(call, values, options["precision"])]
    blanks = [[""] * max(map(len, rows), default=0)] * int(options["roffset"])
    ending = "\r\n" if options["newline"].lower() == "pc" else "\n"
    text = "".join(separator.join(row) + ending for row in blanks + rows)
    path = resolve(call, cwd, plain(name), "write")
    if not path.parent.is_dir():
        raise InputError(f"{plain(name)}: the folder {path.parent} does not exist")
    if appends:
        append_text(path, text)
    else:
        write_text(path, text)


def csvwrite(call: Call, cwd: str, name: Any, values: Any, *offsets: Any) -> None:
    dlmwrite(call, cwd, name, values, ",", *offsets)
