from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nnfaithful as nn
from mixdata import InputError, read_table, write_table
from nnfaithful.porosity import Samples, dataset_path, fit_network, read_samples, run_study
from nnfaithful.porosity.training import train_once
from nnfaithful.stream import seeded_stream


@pytest.fixture(scope="module")
def g13():
    return read_samples(dataset_path("g13"))


def test_the_papers_split_reaches_its_accuracy(run, g13):
    result = run("train", dataset_path("g13"), "--target", "Porosity", "-o", "net.mat", "--json")
    assert (result["n_train"], result["n_test"], result["hidden"]) == (150, 50, 4)
    assert [name.split("-")[-1] for name in result["inputs"]] == ["16", "13.2", "9.5", "4.75"]
    assert result["r2_test"] >= 0.98

    errors = nn.load("net.mat")["net"](g13.inputs)[0] - g13.targets
    assert np.mean(errors**2) == pytest.approx(0.75 * result["mse_train"] + 0.25 * result["mse_test"])
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")


def test_training_in_own_units_equals_the_papers_scaled_training(g13):
    with seeded_stream(3):
        ours, record = train_once(g13.inputs, g13.targets, 4)
    with seeded_stream(3):
        inputs, (targets, scaling) = nn.mapminmax(g13.inputs)[0], nn.mapminmax(g13.targets)
        net = nn.newff(inputs, targets, 4)
        net.trainParam.update(epochs=100, goal=1e-6)
        net, tr = nn.train(net, inputs, targets)
    assert record.num_epochs == tr.num_epochs
    assert ours(g13.inputs) == pytest.approx(nn.mapminmax("reverse", net(inputs), scaling), abs=1e-7)


def test_test_samples_have_no_influence_and_the_stream_is_left_alone(g13):
    nn.rng(7)
    first = fit_network(g13, restarts=3)
    spoiled = fit_network(replace(g13, targets=np.where(first.is_test, 9.0, g13.targets)), restarts=3)
    assert np.array_equal(first.outputs, spoiled.outputs)
    assert nn.rand() == np.random.RandomState(7).random_sample()


@pytest.mark.parametrize("seed", range(3))
def test_replicates_stay_together(seed):
    inputs = np.tile(np.random.default_rng(0).random((2, 20)), 3)
    samples = Samples(inputs, inputs.sum(axis=0), ("a", "b"), "y")
    held = fit_network(samples, restarts=1, seed=seed).is_test.reshape(3, 20)
    assert held.sum() == 15
    assert (held == held[0]).all()


def test_default_inputs_and_failed_rows(tmp_path):
    results = {
        "porosity": [0.3, None, 0.4],
        "porosity_core": [0.2, None, 0.3],
        "status": ["ok", "failed", "ok"],
    }
    write_table(tmp_path / "dem.csv", {"seed": [1, 2, 3], "retained_2.36-4.75": [0.1, 0.2, 0.3], **results})
    samples = read_samples(tmp_path / "dem.csv")
    assert (samples.inputs.tolist(), samples.targets.tolist()) == ([[0.1, 0.3]], [0.3, 0.4])
    assert samples.failed_rows == 1

    (tmp_path / "lab.csv").write_text(",ID,site,water,status,strength\n0,7,a,160,1,30\n1,8,b,170,2,25\n")
    samples = read_samples(tmp_path / "lab.csv")
    assert (samples.input_names, samples.target_name) == (("water", "status"), "strength")
    assert read_samples(tmp_path / "lab.csv", "water", ["id"]).inputs.tolist() == [[7, 8]]


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("x,y\n1,2\n2,2\n", "train", "same in every row"),
        ("x,y\n1,2\n1,3\n", "train", "no input column varies"),
        ("x,y\n1,2\n2,3\n3,5\n", "train", "leave 2 for training"),
        ("x,y\n1,2\n2,3\n", "train --test 2", "cannot hold out 2 of 2"),
        ("x,y\n1,2\n2,3\n", "train --inputs x,y", "both an input and the target"),
        ("x,y\n1,2\n2,3\n", "train -o data.csv", r"\.mat"),
        ("x,y\n1,2\nn/a,3\n3,4\n", "train", "row 3, column x"),
        ("x,y\n1,2\n2,3\n", "study", "lower --test"),
        ("x,y\n1,2\n2,3\n3,4\n", "study --test 2", "choose --sizes"),
        ("x,y\n1,2\n2,3\n", "study --hidden 2.5", "whole numbers"),
    ],
)
def test_bad_input(run, tmp_path, text, words, cause):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        run(*words.split(), "data.csv")


def test_study_writes_table_9_from_its_trainings(run, tmp_path):
    result = run("study", dataset_path("g13"), "--sizes", "25,150", "--hidden", "3,5", "--json")
    assert result["trainings"] == 40
    assert result["r2_mean"][0] < result["r2_mean"][1]
    size, hidden, r2 = read_table("study/trainings.csv").numbers(["training_size", "hidden", "r2"]).T
    means = {nodes: r2[(size == 150) & (hidden == nodes)].mean() for nodes in (3, 5)}
    best = read_table("study/best.csv").numbers(["hidden", "r2_mean"])[1]
    assert best == pytest.approx([max(means, key=means.get), max(means.values())])
    assert {path.name for path in (tmp_path / "study").glob("*.png")} == {"nodes.png", "sizes.png"}


def test_study_refuses_too_many_inputs_before_any_training(g13):
    with pytest.raises(InputError, match="2,000 inputs and 13 hidden nodes"):
        run_study(replace(g13, inputs=g13.inputs.repeat(500, axis=0)))


def test_study_fits_its_sizes_to_the_data_and_scales_its_errors(g13):
    few = replace(g13, inputs=g13.inputs[:, :80], targets=g13.targets[:80])
    study = run_study(few, hidden=[3], repeats=2)
    assert study.sizes == (25, 50)
    assert run_study(replace(few, targets=128 * few.targets), hidden=[3], repeats=2).mse == pytest.approx(
        study.mse
    )
