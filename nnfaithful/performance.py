"""Performance functions."""

from typing import Any, NamedTuple

import numpy as np

from mixdata.errors import InputError
from nnfaithful.analysis import paired
from nnfaithful.data import Array, as_matrix, cell2mat, flat, is_empty, to_signals
from nnfaithful.model import Network
from nnfaithful.unsupported import look_up
from nnfaithful.weights import getwb

_EPSILON = np.finfo(np.float64).eps


class Measure(NamedTuple):
    """A performance function with its parameters resolved."""

    loss: str  # 'squared', 'absolute' or 'entropy'
    mean: bool
    regularization: float
    span: float  # what each output's range is scaled to; 0 leaves errors in their own units


_LOSSES = {
    "mse": ("squared", True),
    "msereg": ("squared", True),
    "sse": ("squared", False),
    "mae": ("absolute", True),
    "sae": ("absolute", False),
    "crossentropy": ("entropy", True),
}


def measure(name: str, params: dict[str, Any]) -> Measure:
    regularization = 1 - params.get("ratio", 0.9) if name == "msereg" else params.get("regularization", 0)
    if not 0 <= regularization <= 1:
        raise InputError(f"performParam.regularization must lie between 0 and 1, not {regularization}")
    spans = {"none": 0.0, "standard": 2.0, "percent": 1.0}
    span = look_up(spans, params.get("normalization", "none"), "normalization")
    return Measure(*look_up(_LOSSES, name, "performance function"), float(regularization), span)


def row_weights(net: Network, how: Measure) -> Array:
    """What normalization multiplies each output's loss by, as a column."""
    limits = np.vstack([port.range for port in net.outputs if port])
    width = limits[:, 1:] - limits[:, :1]
    usable = np.isfinite(width) & (width > 0) & (how.span > 0) & (how.loss != "entropy")
    return np.where(usable, how.span / np.where(usable, width, 1), 1) ** (2 if how.loss == "squared" else 1)


def error_weights(EW: Any, shape: tuple[int, ...]) -> Array:
    """Error weights spread over targets of shape (elements, time steps, samples), as a matrix."""
    given = np.concatenate(to_signals(EW, "the error weights"))
    if not (given >= 0).all():
        raise InputError("error weights cannot be negative or NaN")
    try:
        return flat(np.broadcast_to(given, shape))
    except ValueError:
        raise InputError(
            f"error weights for {given.shape} (elements, time steps, samples) do not fit targets of {shape}"
        ) from None


def losses(how: Measure, t: Array, y: Array, both_terms: bool) -> Array:
    if how.loss != "entropy":
        return (t - y) ** 2 if how.loss == "squared" else np.abs(t - y)
    y = np.clip(y, _EPSILON, 1 - _EPSILON)
    return -t * np.log(y) - both_terms * (1 - t) * np.log(1 - y)


def _performance(name: str, args: tuple[Any, ...], named: dict[str, Any]) -> float:
    """Any of f(net, t, y, ew), f(t, y) and f(e), followed by parameters as a struct or by name."""
    net = args[0] if isinstance(args[0], Network) else None
    rest = list(args[1:] if net else args)
    params = dict(net.performParam) if net and net.performFcn == name else {}
    first_option = next((i for i, item in enumerate(rest) if isinstance(item, str | dict)), len(rest))
    options, data = rest[first_option:], rest[:first_option]
    params |= (
        options[0]
        if options and isinstance(options[0], dict)
        else dict(zip(options[::2], options[1::2], strict=True))
    )
    how = measure(name, params | named)
    t, y = paired(data[0], data[1] if len(data) > 1 else np.zeros_like(cell2mat(data[0], "the errors")))
    values = losses(how, t, y, len(t) == 1 or (net is not None and net.crossentropyTerms == 2))
    if len(data) > 2 and not is_empty(data[2]):
        values *= error_weights(data[2], (len(t), *to_signals(data[0])[0].shape[1:]))
    if net and how.span:
        values *= row_weights(net, how)
    known = values[~np.isnan(values)]
    total = float(known.sum()) / (len(known) if how.mean else 1) if len(known) else np.nan
    if not (net and how.regularization):
        return total
    weights = np.abs(as_matrix(getwb(net))) ** (1 if how.loss == "absolute" else 2)
    return (1 - how.regularization) * total + how.regularization * float(
        weights.mean() if how.mean else weights.sum()
    )


def _define(name: str, summary: str) -> Any:
    def function(*args: Any, **params: Any) -> float:
        return _performance(name, args, params)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = (
        f"{summary}, ignoring NaN: `{name}(net, t, y, ew)`, `{name}(t, y)` or `{name}(errors)`."
    )
    return function


mse = _define("mse", "The mean squared error")
msereg = _define("msereg", "The mean squared error mixed with the mean squared weight")
sse = _define("sse", "The sum of squared errors")
mae = _define("mae", "The mean absolute error")
sae = _define("sae", "The sum of absolute errors")
crossentropy = _define("crossentropy", "The mean of -t log y, with the term in 1 - t for a single output")


def perform(net: Network, t: Any, y: Any, EW: Any = None) -> float:
    """The network's own performance function, with its parameters."""
    return _performance(net.performFcn, (net, t, y, EW), {})
