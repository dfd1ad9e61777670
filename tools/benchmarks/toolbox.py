"""nnfaithful beside numpy, MINPACK and pyrenn, on one thread."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import contextlib
import io
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyrenn
from peers.numpy_trainlm import NumpyNetwork, Shape
from scipy.optimize import leastsq
from side_by_side import BIN, command_seconds, first_run_seconds, peer_seconds, print_row, run_parts

import nnfaithful as nn

SAMPLES = {
    (4, 4, 1): 150,
    (13, 20, 1): 2000,
    (20, 40, 1): 20_000,
    (1, 10, 1): 100,
    (1, 200, 1): 1000,
    (200, 2, 1): 2000,
    (300, 1): 3000,
    (8, 150, 1): 100,
    (10, 10, 10, 10, 10, 1): 3000,
    (5, 30, 30, 2): 500,
    (14, 10, 5, 5): 5000,
    (10, 15, 30): 500,
}


def problem(shape: Shape, samples: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, (shape[0], samples))
    t = np.sin(random.normal(0, 3 / shape[0] ** 0.5, (shape[-1], shape[0])) @ x)
    return nn.mapminmax(x)[0], nn.mapminmax(t + random.normal(0, 0.1, t.shape))[0]


def train_pyrenn(shape: Shape, x: np.ndarray, t: np.ndarray) -> int:
    with contextlib.redirect_stdout(io.StringIO()):
        return len(pyrenn.train_LM(x, t, pyrenn.CreateNN(list(shape)), k_max=2)["ErrorHistory"]) + 1


def per_epoch(run: Callable[[], int], budget: float) -> float:
    """The best of as many runs as fit in the budget of seconds; `run` returns its number of epochs."""
    best, end = np.inf, time.perf_counter() + budget
    while time.perf_counter() < end:
        started = time.perf_counter()
        epochs = run()
        best = min(best, (time.perf_counter() - started) / epochs)
    return best


def compare_epochs(shape: Shape, samples: int) -> None:
    x, t = problem(shape, samples)
    nn.rng(1)
    net = nn.configure(nn.fitnet(shape[1:-1]), x, t)
    w, peer = nn.getwb(net).ravel(), NumpyNetwork(shape, x, t)
    work = len(w) ** 2 * (t.size + len(w))
    epochs = 1000 if work < 1e6 else 30 if work < 1e9 else 6
    net.divideFcn = ""
    net.trainParam.update(epochs=epochs, min_grad=0)
    ours = per_epoch(lambda: nn.train(net, x, t, progress=False)[1].num_epochs, 0.5)
    peers = {"numpy": per_epoch(lambda: peer.train(w, epochs), 0.5)}
    if work < 3e8 and t.size >= len(w):  # beyond this the other two take many times as long as numpy
        options = {
            "col_deriv": True,
            "full_output": True,
            "maxfev": max(epochs // 8, 3),
            "ftol": 0,
            "xtol": 0,
        }
        peers["MINPACK"] = per_epoch(
            lambda: leastsq(peer.errors, w, Dfun=peer.jacobian, **options)[2]["njev"], 0.1
        )
        peers["pyrenn"] = per_epoch(lambda: train_pyrenn(shape, x, t), 0.05)
    fastest = min(peers, key=peers.__getitem__)
    print_row(
        "trainlm epoch", "Python", f"{'-'.join(map(str, shape))}, {samples:,}", ours, fastest, peers[fastest]
    )


def epochs(_: Path) -> None:
    nn.train(nn.fitnet(2), *problem((2, 1), 20))  # loads the kernels
    for shape, samples in SAMPLES.items():
        compare_epochs(shape, samples)


def jobs(_: Path) -> None:
    x, t = problem((4, 4, 1), 150)

    def whole() -> int:
        nn.rng(1)
        for _ in range(100):
            net = nn.newff(x, t, 4)
            net.trainParam.epochs, net.trainParam.goal = 100, 1e-6
            nn.sim(nn.train(net, x, t)[0], x)
        return 100

    print_row("newff + train + sim", "Python", "4-4-1, 150", per_epoch(whole, 1))
    first = "import nnfaithful as nn; x = nn.rand(4, 150); nn.train(nn.fitnet(4), x, x[0])"
    print_row(
        "first train", "new process, first run", "4-4-1, 150", first_run_seconds(sys.executable, "-c", first)
    )
    print_row("first train", "new process", "4-4-1, 150", command_seconds(sys.executable, "-c", first))


def saved(folder: Path) -> None:
    net, table, out = folder / "net.mat", folder / "x.csv", folder / "y.csv"
    for shape in ((8, 10, 1), (8, 100, 1)):
        x, t = problem(shape, 150)
        nn.save(net, net=nn.newff(3 * x, 3 * t, shape[1]))
        seconds = command_seconds(BIN / "nnfaithful", "export", net, "--to", "python")
        print_row("export", "command", "-".join(map(str, shape)), seconds)
    for rows in (1000, 10_000, 100_000):
        np.savetxt(table, problem((8, 1), rows)[0].T, "%.5f", ",", header=",".join("abcdefgh"), comments="")
        ours = command_seconds(BIN / "nnfaithful", "predict", net, table, "-o", out)
        print_row(
            "predict",
            "command",
            f"{rows:,} rows",
            ours,
            "pandas script",
            peer_seconds("pandas_predict.py", net, table, out),
        )


def large(_: Path) -> None:
    x, t = problem((13, 20, 1), 1_000_000)
    net = nn.fitnet(20)
    net.trainParam.epochs = 3
    tracemalloc.start()
    net, tr = nn.train(net, x, t, progress=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = f"13-20-1, 1,000,000; {peak / 1e6:.0f} MB beside {(x.nbytes + t.nbytes) / 1e6:.0f} MB of data"
    print_row("trainlm epoch", "Python", size, float(np.diff(tr.time).mean()))
    print_row("sim", "Python", "13-20-1, 1,000,000", per_epoch(lambda: len(net(x)), 0.5))


if __name__ == "__main__":
    run_parts([epochs, jobs, saved, large])
