"""A saved network applied to a table with a row for each sample or time step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.tables import Table, read_mixes, read_table
from mixdata.tables.labels import parse_label
from mixdata.tables.mixes import retained_on, sieves_of_columns
from nnfaithful.data import Array, cell2mat, con2seq
from nnfaithful.matfile.choosing import Chosen
from nnfaithful.model import Network
from nnfaithful.userdata import saved_names

_MARGIN = 0.05  # of an input's trained range, by which a sample may lie outside it without remark


class Prediction(NamedTuple):
    given: dict[str, Any]  # the table's own columns
    inputs: list[str]
    outputs: dict[str, list[float | None]]
    in_range: list[bool]
    notes: list[str]


def _unnamed_columns(table: Table, count: int) -> list[str]:
    numeric = [name for name in table.names if table.is_numeric(name) and not table.is_label(name)]
    if len(numeric) != count:
        turned = (
            "; it looks transposed: give each sample a row"
            if len(table) + table.has_header in (count, count + table.has_header)
            else ""
        )
        raise InputError(
            f"{table.path}: the network takes {count} inputs but the table has {len(numeric)} columns of "
            f"numbers ({', '.join(numeric[:20])}); name the inputs in order with --columns{turned}"
        )
    for name in table.names[table.names.index(numeric[0]) : table.names.index(numeric[-1])]:
        if name not in numeric and not any(table.text(name)):
            raise InputError(
                f"{table.path}: column {name} is empty; fill it, or name the inputs with --columns"
            )
    return numeric


def _plain_fractions(table: Table, names: Sequence[str]) -> Array | None:
    """These columns' values, a column per mix, if they hold the table's mixes and need no conversion."""
    if {name for name in table.names if parse_label(name)} != set(names):
        return None
    x = table.numbers(names, allow_missing=True)
    return x.T if (x >= 0).all() and (x.sum(axis=1) <= 1 + 1e-9).all() else None


def _read(
    path: StrPath, sheet: Any, names: Sequence[str] | None, count: int, for_text: bool
) -> tuple[dict[str, Any], list[str], Array]:
    """The columns to copy through, the inputs' names, and the inputs with a column per sample."""
    table = read_table(path, sheet)
    by_name = names and (table.has_header or all(name in table for name in names))
    chosen = list(names or ()) if by_name else _unnamed_columns(table, count)
    sieves = sieves_of_columns(chosen)
    if not sieves:
        x = table.numbers(chosen, allow_missing=True).T
    elif (fractions := _plain_fractions(table, chosen)) is not None:
        x = fractions
    else:
        mixes = read_mixes(path, sheet)
        x = np.array(retained_on(mixes, sieves)).T
        if len(mixes) != len(table) or not all(name in table for name in chosen):
            converted = dict(zip(chosen, x.tolist(), strict=True))
            return {"mix": [mix.name for mix in mixes]} | converted, chosen, x
    return {name: table.values(name, for_text=for_text) for name in table.names}, chosen, x


def _outputs(net: Network, x: Array) -> Array:
    delays = net.numInputDelays
    if not (delays or net.numLayerDelays):
        return net(x)
    if x.shape[1] <= delays:
        raise InputError(f"the network looks {delays} steps back, so it needs more than {x.shape[1]} rows")
    y = cell2mat(net(con2seq(x[:, delays:]), con2seq(x[:, :delays])))
    return np.hstack([np.full((len(y), delays), np.nan), y])


def _within(x: Array, limits: Array) -> Any:
    with np.errstate(invalid="ignore"):
        slack = _MARGIN * (limits[:, 1:] - limits[:, :1])
        return ~((x < limits[:, :1] - slack) | (x > limits[:, 1:] + slack))


def _check_scaling(chosen: Chosen, x: Array, inside: Any, path: StrPath) -> None:
    for name, settings in chosen.input_candidates.items():
        limits = np.hstack([settings["xmin"], settings["xmax"]]) if "xmin" in settings else None
        if (
            limits is not None
            and len(limits) == len(x)
            and _within(x, limits).all(axis=0).mean() > inside.mean() + 0.5
        ):
            others = [other for other in chosen.output_candidates if other != name]
            raise InputError(
                f"{path}: the values suit the saved scaling '{name}' rather than the network itself; add "
                f"--input-scaling {name}{f' and --output-scaling {others[0]}' if len(others) == 1 else ''}, "
                "or --input-scaling none to leave them unscaled"
            )


def predict_table(
    chosen: Chosen,
    path: StrPath,
    columns: Sequence[str] | None = None,
    sheet: Any = None,
    for_text: bool = False,
) -> Prediction:
    """Outputs for each row. Inputs are found by `columns`, by the network's saved names, or by position."""
    net, notes = chosen.net, chosen.notes()
    if any(port and port.feedbackMode == "closed" for port in net.outputs):
        raise InputError("a closed loop needs its starting states: simulate it from Python, with preparets")
    limits = np.vstack([port.range for port in net.inputs])
    if columns and len(columns) != len(limits):
        raise InputError(
            f"--columns names {len(columns)} columns, but the network takes {len(limits)} inputs"
        )
    known = columns or saved_names(net, "input")
    given, names, x = _read(path, sheet, known, len(limits), for_text)
    within = _within(x, limits)
    inside = within.all(axis=0)
    _check_scaling(chosen, x, inside, path)
    y = _outputs(net, x)
    if not known and names[0] != "column1":
        notes.append(
            f"the network does not name its inputs, so they are taken in this order: {', '.join(names)}"
        )
    if not inside.all():
        worst = int(np.argmin(within.sum(axis=1)))
        notes.append(
            f"{np.count_nonzero(~inside)} of {len(inside)} rows lie outside the range of the training data, "
            f"most often in {names[worst]} (trained from {limits[worst, 0]:g} to {limits[worst, 1]:g})"
        )
    if gaps := np.count_nonzero(np.isnan(y[:, net.numInputDelays :]).any(axis=0)):
        notes.append(f"{gaps} row(s) have a missing input, so their outputs are left empty")
    labels = saved_names(net, "output") or ["output" + str(k + 1) * (len(y) > 1) for k in range(len(y))]
    outputs = {}
    for label, row in zip(labels, y.tolist(), strict=True):
        while label.lower() in map(str.lower, given):
            label = f"predicted_{label}"
        outputs[label] = [None if value != value else value for value in row]
    return Prediction(given, names, outputs, inside.tolist(), notes)
