"""The parameters of each training, division and performance function, with MATLAB's defaults."""

from math import inf
from typing import Any

from nnfaithful.structs import Struct
from nnfaithful.unsupported import suggestion


def _trainer(min_grad: float, max_fail: int = 6, **own: Any) -> dict[str, Any]:
    shown = {"showWindow": True, "showCommandLine": False, "show": 25}
    return (
        shown | {"epochs": 1000, "time": inf, "goal": 0.0, "min_grad": min_grad, "max_fail": max_fail} | own
    )


def _searching(search: str, min_grad: float) -> dict[str, Any]:
    tolerances = {"scale_tol": 20.0, "alpha": 0.001, "beta": 0.1, "delta": 0.01, "gama": 0.1}
    limits = {"low_lim": 0.1, "up_lim": 0.5, "max_step": 100.0, "min_step": 1e-6, "bmax": 26.0}
    return _trainer(min_grad, 6, searchFcn=search, **tolerances, **limits)


_DAMPING: dict[str, Any] = {"mu_dec": 0.1, "mu_inc": 10.0, "mu_max": 1e10}
_ADAPTIVE: dict[str, Any] = {"lr": 0.01, "lr_inc": 1.05, "lr_dec": 0.7, "max_perf_inc": 1.04}

TRAIN_PARAMS: dict[str, dict[str, Any]] = {
    "": {},
    "trainlm": _trainer(1e-7, mu=0.001, **_DAMPING),
    "trainbr": _trainer(1e-7, 0, mu=0.005, **_DAMPING),
    "trainscg": _trainer(1e-6, sigma=5e-5) | {"lambda": 5e-7},
    "trainrp": _trainer(1e-5, delta0=0.07, delt_inc=1.2, delt_dec=0.5, deltamax=50.0),
    "trainbfg": _searching("srchbac", 1e-6),
    "trainoss": _searching("srchbac", 1e-10),
    "traincgf": _searching("srchcha", 1e-10),
    "traincgp": _searching("srchcha", 1e-10),
    "traincgb": _searching("srchcha", 1e-10),
    "traingd": _trainer(1e-5, lr=0.01),
    "traingdm": _trainer(1e-5, lr=0.01, mc=0.9),
    "traingda": _trainer(1e-5, **_ADAPTIVE),
    "traingdx": _trainer(1e-5, **_ADAPTIVE, mc=0.9),
}

_RATIOS = {"trainRatio": 0.7, "valRatio": 0.15, "testRatio": 0.15}
DIVIDE_PARAMS: dict[str, dict[str, Any]] = {
    "": {},
    "dividetrain": {},
    "dividerand": _RATIOS,
    "divideblock": _RATIOS,
    "divideint": _RATIOS,
    "divideind": {"trainInd": (), "valInd": (), "testInd": ()},
}

_PLAIN = {"regularization": 0.0, "normalization": "none"}
PERFORM_PARAMS: dict[str, dict[str, Any]] = {
    "": {},
    **dict.fromkeys(("mse", "sse", "mae", "sae", "crossentropy"), _PLAIN),
    "msereg": {"ratio": 0.9},
}

_TABLES = (TRAIN_PARAMS, DIVIDE_PARAMS, PERFORM_PARAMS)
_KNOWN = {name for table in _TABLES for params in table.values() for name in params} | {"mem_reduc"}


class Params(Struct):
    """A function's parameters.

    As in MATLAB, another function's parameter (`lr` for trainlm) is stored and has no effect. A name that no
    function has is an error as an attribute; `params['name'] = value` stores anything.
    """

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        key = self._key(name) or name.removesuffix("_")
        if key not in self and key not in _KNOWN:
            raise AttributeError(f"no parameter '{name}'; {suggestion(name, self or sorted(_KNOWN))}")
        self[key] = value
