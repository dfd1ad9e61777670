import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nnfaithful as nn
from mixdata.errors import InputError
from nnfaithful.training.run import TRAINERS
from tests.nnfaithful.networks import classes, data


def unsplit(hidden, trainFcn="trainlm", **params):
    net = nn.fitnet(hidden, trainFcn)
    net.divideFcn = ""
    net.trainParam.update(params)
    return net


@pytest.mark.parametrize("name", TRAINERS)
def test_every_trainer_solves_least_squares(name):
    x, t = data(3, 1)
    design = np.vstack([x, np.ones(x.shape[1])]).T
    least = np.linalg.lstsq(design, t[0])[1][0] / t.size
    net, tr = nn.train(unsplit([], name), x, t)
    assert tr.best_perf == pytest.approx(least, rel=1e-2 if name == "trainbr" else 1e-4)
    assert nn.mse(net, t, net(x)) == pytest.approx(tr.best_perf)
    assert {len(tr[state]) for state in tr.states} == {tr.num_epochs + 1}


@pytest.mark.parametrize("name", ["traincgf", "traincgp", "traincgb", "trainbfg", "trainoss"])
def test_searching_trainers_never_go_up_and_beat_plain_descent(name):
    perfs = [nn.train(unsplit(5, trainer, epochs=150), *data())[1].perf for trainer in (name, "traingdx")]
    assert (np.diff(perfs[0]) <= 0).all()
    assert perfs[0][-1] < perfs[1][-1] / 3


@pytest.mark.parametrize("name", ["traincgf", "traincgp", "traincgb"])
def test_conjugate_gradients_finish_a_quadratic_in_n_steps(name):
    tr = nn.train(unsplit([], name, beta=1e-9, gama=1e-6, epochs=4, min_grad=0), *data(3, 1))[1]
    assert tr.gradient[-1] < 1e-6 * tr.gradient[0]


def test_first_steps_by_hand():
    x, t = [1.0, 2.0], [3.0, 5.0]  # from zero weights the gradient is (-8, -13) for (b, w)

    def after(name, epochs):
        net = nn.from_weights([[0.0]], [[0.0]])
        net.trainFcn, net.divideFcn, net.trainParam.epochs = name, "", epochs
        return nn.getwb(nn.train(net, x, t)[0]).ravel()

    assert_allclose(after("traingd", 1), [0.08, 0.13])
    assert_allclose(after("traingdm", 2), np.array([0.08, 0.13]) * 1.9 + 0.001 * np.array([7.45, 12.11]))
    assert_allclose(after("trainrp", 2), [0.07 * 1.2 + 0.07 * 1.2**2] * 2)


@pytest.mark.parametrize(
    ("params", "stop"),
    [
        ({"epochs": 0}, "Maximum epoch reached."),
        ({"epochs": 700, "min_grad": 0}, "Maximum epoch reached."),
        ({"goal": 0.1}, "Performance goal met."),
        ({"min_grad": 0.05}, "Minimum gradient reached."),
        ({"time": 0, "epochs": np.inf}, "Maximum time elapsed."),
        ({"mu": 1e-9, "mu_max": 1e-8}, "Maximum MU reached."),
    ],
)
def test_stopping_rules(params, stop):
    tr = nn.train(unsplit(8, **params), *data(samples=200))[1]
    assert tr.stop == stop
    assert tr.num_epochs == params.get("epochs", tr.num_epochs) or "time" in params
    assert (np.diff(tr.time) >= 0).all()


def test_validation_returns_the_best_epoch_and_leaves_the_argument_alone():
    x, t = data()
    t += np.random.default_rng(0).normal(0, 1, t.shape)
    start = nn.newff(x, t, 12)
    before = nn.getwb(start)
    net, tr = nn.train(start, x, t)
    assert (tr.stop, tr.num_epochs - tr.best_epoch) == ("Validation stop.", 6)
    assert nn.perform(net, t * tr.valMask, net(x)) == pytest.approx(tr.vperf.min())
    assert_array_equal(nn.getwb(start), before)
    assert_array_equal(nn.getwb(nn.revert(net)), before)


def test_trainbr_trains_on_the_validation_share_by_default():
    net = nn.fitnet(2, "trainbr")
    net.trainParam.epochs = 3
    tr = nn.train(net, *data(samples=100))[1]
    assert (len(tr.trainInd), len(tr.valInd), len(tr.testInd)) == (85, 0, 15)


@pytest.mark.parametrize("name", ["trainlm", "trainbr", "trainscg", "trainrp"])
def test_weights_that_do_not_learn_stay(name):
    x, t = data()
    start = nn.configure(unsplit(4, name, epochs=10), x, t)
    start.inputWeights[0, 0].learn = False
    net, tr = nn.train(start, x, t)
    assert_array_equal(net.IW[0, 0], start.IW[0, 0])
    assert tr.best_perf < tr.perf[0] / 2


def test_zero_weighted_samples_do_not_count():
    x, t = data(outputs=1)
    start = nn.configure(unsplit(3, epochs=10), x, t)
    start.performFcn = "sse"
    weighted = nn.train(start, x, t, None, None, np.arange(60) < 40)[0]
    assert_allclose(nn.getwb(weighted), nn.getwb(nn.train(start, x[:, :40], t[:, :40])[0]), atol=1e-9)


@pytest.mark.parametrize("rows", [1, 3])
def test_patternnet_classifies(rows):
    x, labels = classes()
    t = nn.ind2vec(labels)[:rows]
    net = nn.train(nn.patternnet(5), x, t)[0]
    assert nn.confusion(t, net(x))[0] < 0.03


def test_trainlm_replaces_crossentropy_and_says_so():
    x, labels = classes()
    with pytest.warns(UserWarning, match="mse replaces crossentropy"):
        assert nn.train(nn.patternnet(3, "trainlm"), x, nn.ind2vec(labels))[1].performFcn == "mse"


def test_command_line_display(capsys):
    nn.train(unsplit(2, epochs=7, show=5, showCommandLine=True), *data())
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(",")[0] for line in lines[:3]] == [f"trainlm: epoch {k}/7" for k in (0, 5, 7)]


def test_bad_input_is_named():
    x, t = data()
    for inputs, targets, message in [
        (x.T, t.T, "both look transposed"),
        (x[:1].T, t[:1].T, "one sample.*transposed"),
        (x, t.T, "the targets look transposed"),
        (x * np.nan, t, "has a NaN"),
        (np.where(x > 4, np.inf, x), t, "infinite"),
        (nn.mapminmax(x), t, "unpack it"),
        ([], [], "at least one sample"),
    ]:
        with pytest.raises(InputError, match=message):
            nn.train(nn.fitnet(2), inputs, targets)
    for name, value in [("epochs", -1), ("mu", 0), ("mu_inc", 1), ("goal", "low")]:
        with pytest.raises(InputError, match=f"trainParam.{name}"):
            nn.train(unsplit(2, **{name: value}), x, t)


def test_divergence_stops_the_run_and_returns_the_best_weights():
    with pytest.warns(UserWarning, match=r"diverged.*lr"):
        net, tr = nn.train(unsplit(3, "traingd", lr=50), *data())
    assert (tr.stop, tr.best_epoch) == ("Training diverged.", 0)
    assert_array_equal(nn.getwb(net), nn.getwb(nn.revert(net)))


def test_constant_targets_and_idle_steps():
    x, t = data()
    net, tr = nn.train(nn.newff(x, t * 0 + 4, 3), x, t * 0 + 4)
    assert (net(x) == 4).all() and tr.stop == "Performance goal met."
    assert net.input.processFcns == ["mapminmax"]


def test_too_many_weights_for_trainlm():
    with pytest.raises(InputError, match=r"78,601 weights.*trainscg"):
        nn.train(nn.fitnet(100), *data(784, 1, 800))


def test_memory_is_that_of_the_data():
    x, t = data(10, 1, 200_000)
    net = unsplit(10, epochs=1)
    nn.train(net, x[:, :50], t[:, :50])
    tracemalloc.start()
    nn.train(net, x, t)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * (x.nbytes + t.nbytes)  # the Jacobian would be 11 times the data


def test_ctrl_c_stops_a_long_epoch():
    x, t = data(60, 1, 150_000)
    nn.train(unsplit(1, epochs=1), x[:, :50], t[:, :50])
    net = nn.configure(unsplit(100), x, t)  # an epoch takes most of a minute
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)  # Ctrl-C's handler, on a CPU timer
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.6)
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        nn.train(net, x, t)
    signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - started < 3


def test_cached_kernels_load_without_scipy():
    nn.train(unsplit(1, "trainscg", epochs=1), *data())
    nn.train(unsplit(1, epochs=1), *data())
    code = "import sys, nnfaithful as nn; nn.train(nn.fitnet(2), nn.rand(2, 20), nn.rand(1, 20)); "
    code += "print('scipy.linalg' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
