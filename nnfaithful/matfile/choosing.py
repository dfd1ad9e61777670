"""Picking the one network that a command is to use from a saved workspace."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mixdata.errors import InputError
from mixdata.files import StrPath
from nnfaithful.initialisation import isconfigured
from nnfaithful.matfile.files import load
from nnfaithful.matfile.values import step_of
from nnfaithful.model import Network
from nnfaithful.parts import Port
from nnfaithful.processing import STEPS
from nnfaithful.structs import Struct
from nnfaithful.weights import getwb


class Chosen(NamedTuple):
    net: Network
    # Settings saved beside it, which its script may have applied to a side that the user has not spoken for.
    input_candidates: dict[str, Struct]
    output_candidates: dict[str, Struct]

    def notes(self) -> list[str]:
        return [
            f"the file's scaling settings {', '.join(found)} are not applied; if its script scaled the "
            f"{side}s with them, name them with --{side}-scaling, and otherwise give --{side}-scaling none"
            for side, found in (("input", self.input_candidates), ("output", self.output_candidates))
            if found
        ]


def _walk(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Networks and process settings, however deep in structs and cells, under their MATLAB names."""
    if isinstance(value, Network) or (isinstance(value, dict) and step_of(value)):
        yield name, value
    elif isinstance(value, dict):
        for field, item in value.items():
            yield from _walk(f"{name}.{field}".lstrip("."), item)
    elif type(value) is np.ndarray and value.dtype.kind in "OV":
        for index, item in enumerate(value.ravel(order="F"), 1):
            if value.dtype.names:
                yield from _walk(f"{name}({index})", dict(zip(value.dtype.names, item, strict=True)))
            else:
                yield from _walk(f"{name}{{{index}}}", item)


def _named(found: dict[str, Any], name: str, what: str, path: StrPath) -> Any:
    if name not in found:
        raise InputError(f"{path}: no {what} named '{name}'; it holds {', '.join(found) or 'none'}")
    return found[name]


def _wrap(port: Port, settings: Struct, name: str) -> None:
    """Put a step that the script applied itself outside the port's own."""
    step = STEPS[step_of(settings) or ""]
    if settings["yrows"] != port.size:
        raise InputError(
            f"'{name}' scales {settings['yrows']} row(s), but that side of the network has {port.size}"
        )
    outer = (step.name, Struct({key: settings[key] for key in step.defaults}), settings)
    own = zip(port.processFcns, port.processParams, port.processSettings, strict=True)
    port.adopt([outer, *own], step.backward(port.range, settings), port.processedRange)


def load_network(
    path: StrPath,
    name: str | None = None,
    input_scaling: str | None = None,
    output_scaling: str | None = None,
) -> Chosen:
    """The file's network, or the one called `name`, with the named standalone settings built in."""
    found = dict(_walk("", load(path)))
    nets = {key: value for key, value in found.items() if isinstance(value, Network)}
    scalings = {key: value for key, value in found.items() if key not in nets}
    if name is None:
        trained = {getwb(net).tobytes(): key for key, net in reversed(nets.items()) if isconfigured(net)}
        if len(trained) > 1:
            raise InputError(f"{path} holds several networks: choose with --net from {', '.join(nets)}")
        if not trained:
            raise InputError(f"{path} holds no trained shallow network")
        (name,) = trained.values()
    net = _named(nets, name, "network", path)
    unused = {key: ps for key, ps in scalings.items() if key not in (input_scaling, output_scaling)}
    candidates = []
    for port, scaling in ((net.input if net.inputs else None, input_scaling), (net.output, output_scaling)):
        rows = port.size if port and scaling is None else None
        candidates.append({key: ps for key, ps in unused.items() if ps["yrows"] == rows})
        if port and scaling not in (None, "none"):
            _wrap(port, _named(scalings, scaling, "scaling", path), scaling)
    if candidates[1] and input_scaling not in (None, "none"):  # a script that scales one side scales both
        raise InputError(
            f"{path}: also holds the scaling {' and '.join(candidates[1])}; name it with --output-scaling, "
            "or give --output-scaling none if the targets were not scaled"
        )
    return Chosen(net, *candidates)
