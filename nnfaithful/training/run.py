"""`train`: from a network and data to a trained network and its record."""

import warnings
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from mixdata.errors import InputError
from nnfaithful.data import from_signals, is_cell
from nnfaithful.defaults import TRAIN_PARAMS, Params
from nnfaithful.model import Network, check_network
from nnfaithful.performance import measure
from nnfaithful.structs import Struct
from nnfaithful.training import conjugate, descent, marquardt
from nnfaithful.training.loop import STOP_MESSAGES, Run, Trainer, run_epochs
from nnfaithful.training.objective import Objective, check_trainable
from nnfaithful.training.samples import divide, prepare
from nnfaithful.unsupported import look_up
from nnfaithful.weights import scatter

MOST_WEIGHTS = 16_000  # for trainers that keep n x n matrices, which then take 2 GB each

_PLAIN, _RATED = ("gradient", "val_fail"), ("gradient", "val_fail", "lr")


def _searching(rule: Any, newton: bool) -> Trainer:
    return Trainer(
        partial(conjugate.search_and_turn, new_rule=rule, newton=newton), (*_PLAIN, "dperf", "step")
    )


TRAINERS = {
    "trainlm": Trainer(marquardt.trainlm, ("mu", *_PLAIN), second_order=True),
    "trainbr": Trainer(marquardt.trainbr, ("mu", "gradient", "gamk", "ssX", "val_fail"), second_order=True),
    "trainscg": Trainer(descent.trainscg, _PLAIN),
    "trainrp": Trainer(descent.trainrp, _PLAIN),
    "traingd": Trainer(partial(descent.gradient_descent, momentum=False, adaptive=False), _PLAIN),
    "traingdm": Trainer(partial(descent.gradient_descent, momentum=True, adaptive=False), _PLAIN),
    "traingda": Trainer(partial(descent.gradient_descent, momentum=False, adaptive=True), _RATED),
    "traingdx": Trainer(partial(descent.gradient_descent, momentum=True, adaptive=True), _RATED),
    "traincgf": _searching(conjugate.fletcher_reeves, newton=False),
    "traincgp": _searching(conjugate.polak_ribiere, newton=False),
    "traincgb": _searching(conjugate.powell_beale, newton=False),
    "trainoss": _searching(conjugate.one_step_secant, newton=True),
    "trainbfg": _searching(conjugate.bfgs, newton=True),
}

_POSITIVE = (
    "mu",
    "mu_dec",
    "mu_max",
    "lr_dec",
    "sigma",
    "delta0",
    "deltamax",
    "min_step",
    "max_step",
    "bmax",
    "low_lim",
)


def _checked_params(net: Network) -> Struct:
    """The trainer's parameters, with defaults for any that are missing."""
    defaults = TRAIN_PARAMS[net.trainFcn]
    params = Struct(defaults | net.trainParam)
    for name, default in defaults.items():
        value = params[name]
        if value is default or isinstance(default, str) or name.startswith("show"):
            continue
        if not isinstance(value, Real) or not float(value) >= 0 or (value == 0 and name in _POSITIVE):
            least = "above 0" if name in _POSITIVE else "from 0 up"
            raise InputError(f"trainParam.{name} must be a number {least}, not {value!r}")
    if "mu_inc" in defaults and params["mu_inc"] <= 1:
        raise InputError(f"trainParam.mu_inc must be above 1, not {params['mu_inc']!r}")
    return params


def train(
    net: Network,
    x: Any,
    t: Any,
    Xi: Any = None,
    Ai: Any = None,
    EW: Any = None,
    *,
    progress: bool | None = None,
) -> tuple[Network, Struct]:
    """Train a copy of the network; returns it with the weights of its best epoch, and the training record.

    `x` and `t` hold a column per sample, or are cells of time steps with initial input states `Xi`. `Ai` is
    there for MATLAB's argument order: no trainable network has layer states. `EW` weights the errors.
    A run longer than a second shows progress on a terminal, unless `progress` says otherwise.
    """
    check_network(net, "train")
    net = net.copy()
    check_trainable(net)
    if not net.trainFcn:
        raise InputError("net.trainFcn is empty: name a trainer, such as 'trainlm'")
    trainer, params = look_up(TRAINERS, net.trainFcn, "trainFcn"), _checked_params(net)
    how = measure(net.performFcn, net.performParam)
    if trainer.second_order and how.loss != "squared":
        warnings.warn(f"{net.trainFcn} needs squared errors, so mse replaces {net.performFcn}", stacklevel=2)
        net.performFcn = "mse"
        how = measure(net.performFcn, net.performParam)
    if net.trainFcn == "trainbr":  # it finds its own regularisation
        how = how._replace(regularization=0.0)
    samples = prepare(net, x, t, Xi, EW)
    if (trainer.second_order or net.trainFcn == "trainbfg") and net.numWeightElements > MOST_WEIGHTS:
        turned = "; is the data transposed?" if len(samples.inputs[0]) > samples.targets.shape[1] else ""
        raise InputError(
            f"{net.numWeightElements:,} weights are too many for {net.trainFcn}, whose memory grows with "
            f"their square (the limit is {MOST_WEIGHTS:,}): use fewer, or the trainer trainscg{turned}"
        )
    split, masks = divide(net, samples)
    objective = Objective(net, samples, masks, how, trainer.second_order)
    unscaled = how.mean and float(net.version) <= 6
    objective.settings["mu_scale"] = 1 / objective.errors if unscaled else 1

    run = Run(objective, params)
    histories = run_epochs(run, trainer, net.trainFcn, progress)
    scatter(objective.best, objective.blocks)

    best = int(run.state["best_epoch"])
    record = Struct(trainFcn=net.trainFcn, trainParam=net.trainParam.copy(), performFcn=net.performFcn)
    record.update(performParam=Params(net.performParam), derivFcn=net.derivFcn)
    record.update(divideFcn=net.divideFcn or "dividetrain", divideMode=net.divideMode)
    record.update(divideParam=net.divideParam.copy(), trainInd=split[0], valInd=split[1], testInd=split[2])
    record.update(stop=STOP_MESSAGES[run.state["stop"]], num_epochs=len(histories["epoch"]) - 1)
    for name, mask in zip(("trainMask", "valMask", "testMask"), masks, strict=True):
        by_step = np.reshape(mask, (len(mask), samples.steps, -1))
        record[name] = from_signals([by_step]) if is_cell(t) else mask
    record.update(best_epoch=best, goal=params["goal"], states=list(histories), **histories)
    record.update({f"best_{name}": float(histories[name][best]) for name in ("perf", "vperf", "tperf")})
    return net, record
