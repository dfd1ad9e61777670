"""What `nnfaithful train` does, with pandas and scikit-learn: sklearn_network.py DATA.csv HIDDEN FOLDER"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPRegressor


def fitted(inputs: np.ndarray, targets: np.ndarray, hidden: int, seed: int) -> MLPRegressor:
    """With the paper's limit of 100 iterations, within which it rarely converges."""
    network = MLPRegressor(hidden_layer_sizes=hidden, activation="tanh", solver="lbfgs", max_iter=100)
    with warnings.catch_warnings(action="ignore"):
        return network.set_params(random_state=seed).fit(inputs, targets)


def scaled(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = pd.read_csv(path).filter(regex="^retained_|^porosity$")
    values = (2 * (table - table.min()) / (table.max() - table.min()) - 1).to_numpy()
    return values[:, :-1], values[:, -1]


def best_of_ten(inputs: np.ndarray, targets: np.ndarray, hidden: int) -> MLPRegressor:
    count = len(targets) * 3 // 4
    tried = [fitted(inputs[:count], targets[:count], hidden, seed) for seed in range(10)]
    return min(tried, key=lambda network: network.loss_)


if __name__ == "__main__":
    from matplotlib.figure import Figure

    inputs, targets = scaled(Path(sys.argv[1]))
    best = best_of_ten(inputs, targets, int(sys.argv[2]))
    np.savez(Path(sys.argv[3], "peer.npz"), *best.coefs_, *best.intercepts_)
    figure = Figure()
    figure.add_subplot().plot(targets, best.predict(inputs), "o")
    figure.savefig(Path(sys.argv[3], "peer.png"))
