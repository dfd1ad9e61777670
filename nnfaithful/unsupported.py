"""What the toolbox refuses, by name."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, TypeVar

from mixdata.errors import InputError

T = TypeVar("T")

_FAMILIES = {
    "Elman and other recurrent networks cannot be trained (saved ones load and simulate)": (
        "newelm elmannet layrecnet newlrn distdelaynet newdtdnn newnarx"
    ),
    "perceptrons are not supported; patternnet classifies": "newp perceptron learnp learnpn",
    "self-organising maps and competitive layers are not supported": "newsom selforgmap newc competlayer",
    "LVQ networks are not supported; patternnet and newpnn classify": "newlvq lvqnet",
    "Hopfield networks are not supported": "newhop",
    "linear filters are not supported; feedforwardnet([]) is a linear model": "newlin newlind linearlayer",
    "incremental training is not supported; use a batch trainer such as traingd": (
        "adapt trainb trainbu trainc trainr trainru trains"
    ),
    "deep-learning networks are not supported": "trainNetwork trainnet trainAutoencoder trainSoftmaxLayer",
}
UNSUPPORTED = {name: reason for reason, names in _FAMILIES.items() for name in names.split()}


class UnsupportedError(InputError, NotImplementedError):
    """A part of MATLAB's toolbox that is not reproduced."""


def refusal(name: str) -> Callable[..., NoReturn]:
    """A stand-in for the unsupported function `name`, which says why when it is called."""

    def refuse(*_args: Any, **_options: Any) -> NoReturn:
        raise UnsupportedError(f"{name}: {UNSUPPORTED[name]}")

    return refuse


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    from difflib import get_close_matches

    spelling = {option.lower(): option for option in known}
    near = get_close_matches(name.lower(), spelling, n=1)
    return f"did you mean '{spelling[near[0]]}'?" if near else f"choose from {', '.join(spelling.values())}"


def look_up(table: Mapping[str, T], name: str, role: str) -> T:
    """The entry of a function that is given by name, such as a trainer."""
    if not isinstance(name, str):
        raise InputError(f"the {role} must be given by name, not as {name!r}")
    if name in table:
        return table[name]
    if name in UNSUPPORTED:
        refusal(name)()
    raise UnsupportedError(f"'{name}' is not a supported {role}; {suggestion(name, filter(None, table))}")
