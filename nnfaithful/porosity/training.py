"""The paper's training protocol (its Table 8), scored on held-out samples."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import nnfaithful as nn
from mixdata.errors import InputError
from mixdata.files import StrPath
from nnfaithful.porosity.samples import Samples
from nnfaithful.stream import seeded_stream

EPOCHS = 100
GOAL = 1e-6
LEAST_TRAINING = 5


def r_squared(targets: np.ndarray, outputs: np.ndarray) -> float:
    """The coefficient of determination, 1 - SSE / SST; NaN where the targets do not vary."""
    total = np.sum((targets - targets.mean()) ** 2) if len(targets) else 0
    return float(1 - np.sum((targets - outputs) ** 2) / total) if total else math.nan


def mean_square(errors: np.ndarray) -> float:
    return float(np.mean(errors**2)) if len(errors) else math.nan


@dataclass(frozen=True)
class Fit:
    """A trained network and its outputs for every sample. Errors are in the target's own unit."""

    net: nn.Network
    tr: nn.Struct  # its indices count the training samples alone
    samples: Samples
    is_test: np.ndarray
    outputs: np.ndarray

    @property
    def hidden(self) -> int:
        return int(self.net.layers[0].size)

    @property
    def r2_train(self) -> float:
        return r_squared(self.samples.targets[~self.is_test], self.outputs[~self.is_test])

    @property
    def r2_test(self) -> float:
        return r_squared(self.samples.targets[self.is_test], self.outputs[self.is_test])

    @property
    def mse_train(self) -> float:
        return mean_square((self.samples.targets - self.outputs)[~self.is_test])

    @property
    def mse_test(self) -> float:
        return mean_square((self.samples.targets - self.outputs)[self.is_test])

    def save(self, path: StrPath) -> None:
        """Write `net` and `tr` to a .mat file."""
        nn.save(path, {"net": self.net, "tr": self.tr})


def split_samples(groups: np.ndarray, test_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Shuffled training and test indices. Whole groups are held out until there are `test_count` samples."""
    places = nn.randperm(groups.max() + 1)[groups]
    order = np.argsort(places, kind="stable")
    cut = np.searchsorted(places[order], places[order[test_count - 1]], side="right") if test_count else 0
    return order[cut:], order[:cut]


def train_once(
    inputs: np.ndarray, targets: np.ndarray, hidden: int, epochs: int = EPOCHS
) -> tuple[nn.Network, nn.Struct]:
    """`newff` and `train` with Table 8's settings, drawing from the global stream."""
    net = nn.newff(inputs, targets, hidden)
    settings = net.trainParam
    settings.update(epochs=epochs, goal=GOAL, show=10)
    # The paper trains on targets scaled to [-1, 1]. Scaling these settings instead takes the same steps, and
    # leaves a network that answers in the target's own unit.
    for name in ("goal", "min_grad", "mu", "mu_max"):
        settings[name] *= (np.ptp(targets) / 2) ** 2 or 1
    return nn.train(net, inputs, targets, progress=False)


def fit_network(
    samples: Samples,
    hidden: int | None = None,
    *,
    test: float = 0.25,
    restarts: int = 10,
    epochs: int = EPOCHS,
    seed: int = 0,
    report: Callable[[int], None] | None = None,
) -> Fit:
    """Train `restarts` networks and keep the one that fits the training samples best.

    `test` is the share of samples held out or, from 1, their count. They play no part in scaling, stopping or
    choosing, and replicates stay together. `hidden` is by default the number of inputs, within 4 to 10.
    """
    hidden = hidden or min(max(4, len(samples.inputs)), 10)
    if not 0 <= test < len(samples):
        raise InputError(f"cannot hold out {test:g} of {len(samples)} samples")
    test_count = math.ceil(round(test if test >= 1 else test * len(samples), 6))
    with seeded_stream(seed):
        training, testing = map(np.sort, split_samples(samples.replicate_groups(), test_count))
        if len(training) < LEAST_TRAINING:
            raise InputError(
                f"{len(samples)} samples leave {len(training)} for training, which needs {LEAST_TRAINING}"
            )
        inputs, targets = samples.inputs[:, training], samples.targets[training]
        tried = []
        for done in range(1, restarts + 1):
            tried.append(train_once(inputs, targets, hidden, epochs))
            if report:
                report(done)
    net, tr = min(tried, key=lambda trained: mean_square(trained[0](inputs)[0] - targets))
    net.userdata.update(inputNames=list(samples.input_names), outputNames=[samples.target_name])
    return Fit(net, tr, samples, np.isin(np.arange(len(samples)), testing), net(samples.inputs)[0])
