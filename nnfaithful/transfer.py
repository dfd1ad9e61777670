"""Transfer, weight and net-input functions. Each takes and returns a matrix with a column per sample."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from nnfaithful.data import Array, as_matrix, map_data


class Transfer(NamedTuple):
    """A transfer function: it turns a layer's net inputs into its outputs."""

    formula: Callable[[Array], Array]
    output: tuple[float, float]  # its range
    active: tuple[float, float]  # the inputs over which it changes most

    def __call__(self, n: Any) -> Any:
        with np.errstate(over="ignore"):
            return map_data(self.formula, n)


def _normalised_exp(n: Array) -> Array:
    powers = np.exp(n - n.max(axis=0, initial=-inf))
    return powers / powers.sum(axis=0)


def _winner(n: Array) -> Array:
    chosen = (np.arange(len(n))[:, None] == n.argmax(axis=0)).astype(np.float64)
    chosen[:, np.isnan(n).any(axis=0)] = np.nan
    return chosen


tansig = Transfer(lambda n: 2 / (1 + np.exp(-2 * n)) - 1, (-1, 1), (-2, 2))
logsig = Transfer(lambda n: 1 / (1 + np.exp(-n)), (0, 1), (-4, 4))
purelin = Transfer(lambda n: n, (-inf, inf), (-inf, inf))
poslin = Transfer(lambda n: np.maximum(n, 0), (0, inf), (0, inf))
satlin = Transfer(lambda n: np.clip(n, 0, 1), (0, 1), (0, 1))
satlins = Transfer(lambda n: np.clip(n, -1, 1), (-1, 1), (-1, 1))
radbas = Transfer(lambda n: np.exp(-n * n), (0, 1), (-2, 2))
radbasn = Transfer(lambda n: _normalised_exp(-n * n), (0, 1), (-2, 2))
tribas = Transfer(lambda n: np.maximum(1 - np.abs(n), 0), (0, 1), (-1, 1))
elliotsig = Transfer(lambda n: n / (1 + np.abs(n)), (-1, 1), (-2, 2))
hardlim = Transfer(lambda n: np.heaviside(n, 1), (0, 1), (0, 0))
hardlims = Transfer(lambda n: 2 * np.heaviside(n, 1) - 1, (-1, 1), (0, 0))
softmax = Transfer(_normalised_exp, (0, 1), (-inf, inf))
compet = Transfer(_winner, (0, 1), (-inf, inf))
netinv = Transfer(lambda n: 1 / n, (-inf, inf), (-inf, inf))

TRANSFERS = {name: value for name, value in dict(globals()).items() if isinstance(value, Transfer)}


def dotprod(w: Any, p: Any) -> Array:
    """The matrix product."""
    return as_matrix(w) @ as_matrix(p)


def normprod(w: Any, p: Any) -> Array:
    """The product, divided by each input column's sum. A column of zeros gives zeros."""
    totals = as_matrix(p).sum(axis=0)
    return dotprod(w, p) / np.where(totals == 0, 1, totals)


def dist(w: Any, p: Any = None) -> Array:
    """The Euclidean distance of each row of `w` from each column of `p`; alone, between columns of `w`."""
    from scipy.spatial.distance import cdist

    w = as_matrix(w)
    return cdist(w.T, w.T) if p is None else cdist(w, as_matrix(p).T)


def negdist(w: Any, p: Any) -> Array:
    """Minus `dist`."""
    return -dist(w, p)


WEIGHT_FUNCTIONS = {"dotprod": dotprod, "normprod": normprod, "dist": dist, "negdist": negdist}
NET_INPUTS = {"netsum": np.add, "netprod": np.multiply}
