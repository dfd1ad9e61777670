"""Prediction, training, the study and design, beside the script that one would write without granulab."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from peers import sklearn_network
from scipy.optimize import differential_evolution
from side_by_side import BIN, command_seconds, fastest, first_run_seconds, peer_seconds, print_row, run_parts
from threadpoolctl import threadpool_limits

import nnfaithful as nn
from mixdata import Band, band, write_mixes
from nnfaithful import porosity
from nnfaithful.porosity import dem_model
from nnfaithful.porosity.study import HIDDEN, SIZES

NN, SKLEARN = BIN / "nnfaithful", "scikit-learn L-BFGS"


def prediction(folder: Path) -> None:
    net, table, out = folder / "net.mat", folder / "mixes.xlsx", folder / "out.csv"
    nn.save(net, net=porosity.published_network("Gradation-16"))
    print_row("porosity", "command", "1 mix", command_seconds(NN, "porosity", "--retained", "6,30,16,33"))
    for count in (1000, 10_000):
        mixes, size = band("G16").sample(count), f"{count:,} mixes"
        write_mixes(table, {str(k): mix for k, mix in enumerate(mixes)})
        ours, theirs = (
            command_seconds(NN, "porosity", table, "-o", out),
            peer_seconds("pandas_predict.py", net, table, out),
        )
        print_row("porosity", "command, .xlsx", size, ours, "pandas script", theirs)
        print_row("porosity", "Python", size, fastest(partial(porosity.predict_each, mixes)))


def training(folder: Path) -> None:
    print_row(
        "train",
        "command, first run",
        "200 rows",
        first_run_seconds(NN, "train", porosity.dataset_path("g13")),
    )
    for path in map(porosity.dataset_path, ("g13", "training")):
        samples = porosity.read_samples(path)
        hidden, size = porosity.fit_network(samples).hidden, f"{len(samples):,} rows"
        ours = command_seconds(NN, "train", path, "-o", folder / "net.mat")
        print_row(
            "train, saved and plotted",
            "command",
            size,
            ours,
            SKLEARN,
            peer_seconds("sklearn_network.py", path, hidden, folder),
        )
        theirs = fastest(partial(sklearn_network.best_of_ten, *sklearn_network.scaled(path), hidden))
        print_row("train", "Python", size, fastest(partial(porosity.fit_network, samples)), SKLEARN, theirs)


def study(folder: Path) -> None:
    path = porosity.dataset_path("g13")
    samples, (inputs, targets) = porosity.read_samples(path), sklearn_network.scaled(path)

    def one_repeat() -> None:
        for seed, (size, nodes) in enumerate(product(SIZES, HIDDEN)):
            sklearn_network.fitted(inputs[:size], targets[:size], nodes, seed).predict(inputs[-25:])

    for repeats in (10, 100):
        size, theirs = f"{77 * repeats:,} trainings", repeats * fastest(one_repeat)
        ours = command_seconds(NN, "study", path, "--repeats", repeats, "-o", folder)
        print_row("study, plotted", "command", size, ours, SKLEARN, theirs)
        print_row(
            "study",
            "Python",
            size,
            fastest(partial(porosity.run_study, samples, repeats=repeats)),
            SKLEARN,
            theirs,
        )


def evolve(limits: Band) -> None:
    """Search the same model for the lowest porosity, in a band on the model's own sieves."""
    lower, upper = (limit.on_sieves(dem_model.SIEVES_MM).passing for limit in (limits.lower, limits.upper))

    def cost(passing: np.ndarray) -> np.ndarray:
        return dem_model.porosity(-np.diff(np.minimum.accumulate(passing), axis=0))

    differential_evolution(
        cost,
        list(zip(lower, upper, strict=True)),
        tol=1e-4,
        rng=0,
        polish=False,
        updating="deferred",
        vectorized=True,
    )


def design(_: Path) -> None:
    for name in ("SMA-13", "AC-20"):
        print_row("design", "command", name, command_seconds(NN, "design", "--band", name, "--minimize"))
        ours = fastest(partial(porosity.design_gradation, band(name, fines=True), "lowest"))
        print_row(
            "design",
            "Python",
            name,
            ours,
            "scipy's differential evolution",
            fastest(partial(evolve, band(name))),
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        run_parts([prediction, training, study, design])
