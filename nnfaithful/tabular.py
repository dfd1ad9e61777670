"""A saved network applied to a table with a row for each sample or time step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.tables import Table, read_mixes, read_retained, read_table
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
    numeric = [name for name in table.names if table.is_numeric(name)]
    if len(numeric) != count:
        turned = "; it looks transposed: give each sample a row" if len(table) == count else ""
        raise InputError(
            f"{table.path}: the network takes {count} inputs but the table has {len(numeric)} columns of "
            f"numbers ({', '.join(numeric[:20])}); name the inputs in order with --columns{turned}"
        )
    return numeric


def _read(
    path: StrPath, sheet: Any, names: Sequence[str] | None, count: int
) -> tuple[dict[str, Any], list[str], Array]:
    """The columns to copy through, the inputs' names, and the inputs with a column per sample."""
    table = read_table(path, sheet)
    if names and table.has_header and not all(name in table for name in names):
        retained = read_retained(path, names, sheet)
        if retained is not None:
            x = np.array(retained).T
            mixes = {"mix": [mix.name for mix in read_mixes(path, sheet)]}
            return mixes | dict(zip(names, x.tolist(), strict=True)), list(names), x
    by_name = names and (table.has_header or all(name in table for name in names))
    chosen = list(names or ()) if by_name else _unnamed_columns(table, count)
    if not len(table):
        raise InputError(f"{path}: the table has no rows")
    x = table.numbers(chosen, allow_missing=True).T
    if all(name.startswith("retained_") for name in chosen) and (
        retained := read_retained(path, chosen, sheet)
    ):
        x = np.array(retained).T if len(retained) == len(table) else x  # the table may be in percent
    return {name: table.values(name) for name in table.names}, chosen, x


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
        return ~((x < limits[:, :1] - slack) | (x > limits[:, 1:] + slack)).any(axis=0)


def predict_table(
    chosen: Chosen, path: StrPath, columns: Sequence[str] | None = None, sheet: Any = None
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
    given, names, x = _read(path, sheet, columns or saved_names(net, "input"), len(limits))
    inside = _within(x, limits)
    for name, settings in chosen.unused_scalings.items():
        fits = settings["xrows"] == len(x) and "xmin" in settings
        if fits and _within(x, np.hstack([settings["xmin"], settings["xmax"]])).mean() > inside.mean() + 0.5:
            raise InputError(
                f"{path}: the values suit the saved scaling '{name}' rather than the network itself; add "
                f"--input-scaling {name} and --output-scaling, or --input-scaling none to leave them unscaled"
            )
    y = _outputs(net, x)
    if not inside.all():
        notes.append(
            f"{np.count_nonzero(~inside)} of {len(inside)} rows lie outside the range of the training data"
        )
    if gaps := np.count_nonzero(np.isnan(y[:, net.numInputDelays :]).any(axis=0)):
        notes.append(f"{gaps} rows have a missing input, so their outputs are left empty")
    labels = saved_names(net, "output") or ["output" + str(k + 1) * (len(y) > 1) for k in range(len(y))]
    outputs = {}
    for label, row in zip(labels, y.tolist(), strict=True):
        while label.lower() in map(str.lower, given):
            label = f"predicted_{label}"
        outputs[label] = [None if value != value else value for value in row]
    return Prediction(given, names, outputs, inside.tolist(), notes)
