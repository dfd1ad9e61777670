"""A table's rows as training samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.tables import Table, read_table


@dataclass(frozen=True)
class Samples:
    """Inputs shaped (inputs, samples), as the toolbox takes them, and one target for each sample."""

    inputs: np.ndarray
    targets: np.ndarray
    input_names: tuple[str, ...]
    target_name: str
    failed_rows: int = 0  # left out because their status is not "ok"

    def __len__(self) -> int:
        return len(self.targets)

    def replicate_groups(self) -> np.ndarray:
        """A number from 0 for each sample, shared by samples with the same inputs."""
        return np.unique(self.inputs, axis=1, return_inverse=True)[1].ravel()


def read_samples(
    path: StrPath, target: str | None = None, inputs: Sequence[str] | None = None, sheet: str | None = None
) -> Samples:
    """Read samples from a table.

    The target is by default `porosity`, or else the last column. The inputs are by default the `retained_`
    columns, or else every numeric column but the target and labels such as `id` and `specimen`.
    """
    whole = read_table(path, sheet)
    target = whole.names[whole.index(target or ("porosity" if "porosity" in whole else whole.names[-1]))]
    table = _finished_rows(whole)
    names = [table.names[table.index(name)] for name in inputs] if inputs else _default_inputs(table, target)
    if target in names:
        raise InputError(f"{path}: {target} cannot be both an input and the target")
    values, targets = table.numbers(names).T, table.numbers([target])[:, 0]
    if np.ptp(targets) == 0:
        raise InputError(f"{path}: {target} is the same in every row, so there is nothing to learn")
    if not np.ptp(values, axis=1).any():
        raise InputError(f"{path}: no input column varies; name the inputs with --inputs")
    return Samples(np.ascontiguousarray(values), targets, tuple(names), target, len(whole) - len(table))


def _finished_rows(table: Table) -> Table:
    """The table without the specimens that `dem-mpi dataset` recorded as failed."""
    if "status" not in table:
        return table
    finished = [status.casefold() == "ok" for status in table.text("status")]
    if any(finished):
        return table.select(finished)
    if _gradation_columns(table):
        raise InputError(f"{table.path}: no row has the status 'ok'")
    return table


def _gradation_columns(table: Table) -> list[str]:
    return [name for name in table.names if re.match(r"retained[_ ]\d", name, re.IGNORECASE)]


def _default_inputs(table: Table, target: str) -> list[str]:
    names = _gradation_columns(table) or [
        n for n in table.names if table.is_numeric(n) and not table.is_label(n)
    ]
    return [name for name in names if name != target]
