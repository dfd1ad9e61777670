"""MATLAB scripts through `nnfaithful run`, beside the same job rewritten for Octave alone."""

import time
from pathlib import Path

import numpy as np
from side_by_side import BIN, command_seconds, first_run_seconds, print_row, run_parts

from mixdata.tables import write_grid
from nnfaithful.octave import Session
from nnfaithful.octave.process import find_octave

NN = BIN / "nnfaithful"
QUIET = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "DISPLAY": "", "WAYLAND_DISPLAY": ""}

SETUP = """rng(1);
x = rand(4, 150);
t = sin(3 * x(1, :)) + x(2, :) .* x(3, :) - x(4, :);
[p, ps] = mapminmax(x);
net = newff(p, t, 4);
net.trainParam.epochs = 100;
net.trainParam.goal = 1e-6;
"""
TEN_LINES = SETUP + "[net, tr] = train(net, p, t);\ny = sim(net, p);\nfprintf('%g\\n', mse(t - y));\n"
SEARCH = f"""{SETUP}
for k = 1:ROUNDS
  w = 2 * rand(25, 1) - 1;
  net.IW{{1, 1}} = reshape(w(1:16), 4, 4);
  net.b{{1}} = w(17:20);
  net.LW{{2, 1}} = w(21:24)';
  net.b{{2}} = w(25);
  trained = train(net, p, t);
  fitness(k) = sum(abs(sim(trained, p) - t));
end
"""
# The same training written out for this one shape, with the same split and stopping rules.
BY_HAND = """x = rand(4, 150);
t = sin(3 * x(1, :)) + x(2, :) .* x(3, :) - x(4, :);
p = [2 * (x - min(x, [], 2)) ./ range(x, 2) - 1; ones(1, columns(x))];
t = 2 * (t - min(t)) / range(t) - 1;
output = @(w, p) w(21:24)' * tanh(reshape(w(1:20), 4, 5) * p) + w(25);
for k = 1:ROUNDS
  order = randperm(numel(t)); n = round(0.7 * numel(t)); held = order(n + 1:round(0.85 * numel(t)));
  P = p(:, order(1:n)); T = t(order(1:n));
  w = 2 * rand(25, 1) - 1; mu = 1e-3; best = Inf; fails = 0;
  for epoch = 1:100
    a = tanh(reshape(w(1:20), 4, 5) * P); e = T - w(21:24)' * a - w(25); d = w(21:24) .* (1 - a .^ 2);
    J = [reshape(reshape(d, 4, 1, n) .* reshape(P, 1, 5, n), 20, n); a; ones(1, n)];
    H = J * J' / n; g = J * e' / n;
    while mu <= 1e10
      trial = w + (H + mu * eye(25)) \\ g;
      if sumsq(T - output(trial, P)) < sumsq(e), w = trial; mu = mu / 10; break; end
      mu = mu * 10;
    end
    check = sumsq(t(held) - output(w, p(:, held)));
    if check < best, best = check; kept = w; fails = 0; else, fails = fails + 1; end
    if fails == 6 || mu > 1e10 || sumsq(e) < 1e-6 * n, break; end
  end
  fitness(k) = sum(abs(output(kept, p) - t));
end
"""
PLAIN_LOOP = "x = rand(1, 100); s = 0; n = 7;\nfor k = 1:ROUNDS\n  s = s + x(mod(k, 100) + 1) / n;\nend\n"


def compare(folder: Path, job: str, size: str, code: str, rewritten: str = "", rounds: int = 1) -> None:
    for name, text in (("job.m", code), ("peer.m", rewritten)):
        (folder / name).write_text(text.replace("ROUNDS", str(rounds)), encoding="utf-8")
    ours = command_seconds(NN, "run", folder / "job.m", **QUIET)
    if not rewritten:
        print_row(job, "nnfaithful run", size, ours)
        return
    theirs = command_seconds(find_octave(), "--norc", "--quiet", folder / "peer.m", **QUIET)
    print_row(job, "nnfaithful run", size, ours, "Octave alone", theirs)


def toolbox(folder: Path) -> None:
    (folder / "job.m").write_text(TEN_LINES)
    job = "Ten lines: scale, newff, train, sim"
    print_row(job, "nnfaithful run, first run", "150 samples", first_run_seconds(NN, "run", folder / "job.m"))
    for samples in (150, 1500):
        code, rewritten = (text.replace("150", str(samples)) for text in (TEN_LINES, BY_HAND))
        compare(folder, job, f"{samples:,} samples", code, rewritten)
    compare(folder, "The same with a figure", "150 samples", TEN_LINES + "plot(t, y, 'o'); title('孔隙率');")
    for rounds in (100, 1000):
        compare(folder, "Set weights, train, sim", f"{rounds:,} rounds", SEARCH, BY_HAND, rounds)


def language(folder: Path) -> None:
    compare(folder, "Empty script", "", "x = 1;", "x = 1;")
    for rounds in (100_000, 1_000_000):
        compare(folder, "A loop with no toolbox call", f"{rounds:,} steps", PLAIN_LOOP, PLAIN_LOOP, rounds)
    for rows in (5_000, 50_000):
        write_grid(folder / "x.xlsx", np.random.default_rng(0).random((rows, 10)).tolist())
        compare(folder, "xlsread", f"{rows:,} x 10", "x = xlsread('x.xlsx');")
    print_row("Open and leave the prompt", "nnfaithful shell", "", command_seconds(NN, "shell", **QUIET))


def check(folder: Path) -> None:
    for count in (10, 100):
        for number in range(count):
            (folder / f"job{number}.m").write_text(SEARCH.replace("ROUNDS", "5") * 10)
        print_row("check", "command", f"{count} files of 170 lines", command_seconds(NN, "check", folder))


def session(_: Path) -> None:
    """A call from Octave to the toolbox, beside the round trip of oct2py that it avoids."""
    with Session() as octave:
        octave.eval("x = rand(4, 200); minmax(x); tic; for k = 1:1000, minmax(x); end; each = toc / 1000;")
        matrix, started = np.ones((4, 200)), time.perf_counter()
        for _ in range(10):
            octave.oct2py.feval("max", matrix)
        theirs = (time.perf_counter() - started) / 10
        print_row("One call across", "Session", "4 x 200", octave["each"], "oct2py's feval", theirs)


if __name__ == "__main__":
    run_parts([toolbox, language, check, session])
