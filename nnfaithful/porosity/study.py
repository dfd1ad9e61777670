"""The paper's section 3.3: how accuracy depends on training samples and hidden nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mixdata.errors import InputError
from mixdata.files import StrPath, all_or_none
from mixdata.tables import write_table
from nnfaithful.porosity.samples import Samples
from nnfaithful.porosity.training import (
    LEAST_TRAINING,
    mean_square,
    r_squared,
    split_samples,
    train_once,
)
from nnfaithful.stream import seeded_stream
from nnfaithful.training.run import MOST_WEIGHTS

SIZES = tuple(range(25, 176, 25))
HIDDEN = tuple(range(3, 14))
MAX_HIDDEN = 200


@dataclass(frozen=True)
class Study:
    """Test scores shaped (sizes, hidden, repeats). As in Table 9, `mse` is for targets scaled to [-1, 1]."""

    sizes: tuple[int, ...]
    hidden: tuple[int, ...]
    r2: np.ndarray
    mse: np.ndarray

    def best(self) -> dict[str, Sequence[Any]]:
        """Table 9's columns: for each size, the node count with the highest mean R², and its scores."""
        nodes = (
            self.mse.mean(axis=2).argmin(axis=1)
            if np.isnan(self.r2).any()
            else self.r2.mean(axis=2).argmax(axis=1)
        )
        r2, mse = (scores[np.arange(len(nodes)), nodes] for scores in (self.r2, self.mse))
        return {
            "training_size": self.sizes,
            "hidden": [self.hidden[node] for node in nodes],
            "r2_mean": r2.mean(axis=1).tolist(),
            "r2_sd": r2.std(axis=1).tolist(),
            "mse_mean": mse.mean(axis=1).tolist(),
        }

    @all_or_none()
    def write(self, folder: StrPath) -> None:
        """Write `best.csv` (Table 9), `trainings.csv`, `nodes.png` (Figure 5) and `sizes.png` (Figure 6)."""
        from nnfaithful.porosity import plots

        cases = zip(*product(self.sizes, self.hidden, range(1, self.r2.shape[2] + 1)), strict=True)
        trainings: dict[str, Any] = dict(zip(("training_size", "hidden", "repeat"), cases, strict=True))
        trainings.update(r2=self.r2.ravel(), mse=self.mse.ravel())
        write_table(Path(folder, "trainings.csv"), trainings)
        write_table(Path(folder, "best.csv"), self.best())
        plots.nodes_plot(Path(folder, "nodes.png"), self)
        plots.sizes_plot(Path(folder, "sizes.png"), self)


def run_study(
    samples: Samples,
    sizes: Sequence[int] | None = None,
    hidden: Sequence[int] | None = None,
    *,
    repeats: int = 10,
    test: int = 25,
    seed: int = 0,
    report: Callable[[int], None] | None = None,
) -> Study:
    """Train every combination once in each repeat; `report` gets the number of repeats done.

    All combinations of a repeat share its test set and its order of the other samples.
    """
    groups = samples.replicate_groups()
    if test >= len(samples):
        raise InputError(f"cannot hold out {test} of {len(samples)} samples; lower --test")
    with seeded_stream(seed):
        splits = [split_samples(groups, test) for _ in range(repeats)]
        available = min(len(training) for training, _ in splits)
        sizes = tuple(sizes or [size for size in SIZES if size <= available] or SIZES[:1])
        hidden = tuple(hidden or HIDDEN)
        if not LEAST_TRAINING <= min(sizes) <= max(sizes) <= available:
            raise InputError(
                f"{len(samples)} samples leave {available} beside the test set, and training needs at least "
                f"{LEAST_TRAINING}; choose --sizes between the two, or lower --test"
            )
        if max(hidden) > MAX_HIDDEN:
            raise InputError(f"a study is limited to {MAX_HIDDEN} hidden nodes")
        if (len(samples.inputs) + 2) * max(hidden) >= MOST_WEIGHTS:
            raise InputError(
                f"{len(samples.inputs):,} inputs and {max(hidden)} hidden nodes make over {MOST_WEIGHTS:,} "
                "weights, too many for trainlm; is the table transposed?"
            )
        r2, mse = np.empty((2, len(sizes), len(hidden), repeats))
        half_range = np.ptp(samples.targets) / 2
        for repeat, (training, testing) in enumerate(splits):
            test_inputs, test_targets = samples.inputs[:, testing], samples.targets[testing]
            for (row, size), (column, nodes) in product(enumerate(sizes), enumerate(hidden)):
                chosen = training[:size]
                net, _ = train_once(samples.inputs[:, chosen], samples.targets[chosen], nodes)
                outputs = net(test_inputs)[0]
                r2[row, column, repeat] = r_squared(test_targets, outputs)
                mse[row, column, repeat] = mean_square((test_targets - outputs) / half_range)
            if report:
                report(repeat + 1)
    return Study(sizes, hidden, r2, mse)
