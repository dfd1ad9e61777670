"""Saving, loading, exporting, and the commands that do so."""

import json
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import nnfaithful as nn
from mixdata.errors import InputError
from nnfaithful.cli import app
from tests.nnfaithful.networks import EXPORTED, data


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_round_trip(tmp_path, version):
    x, t = data()
    net, tr = nn.train(nn.fitnet(3), x, t)
    net.userdata.inputNames = ["粒径", "b", "c"]
    others = {name: make()[0] for name, make in EXPORTED.items() if name != "transfers"}
    others |= {"closed": nn.closeloop(others["narx"]), "unsized": nn.narnet()}
    ps = nn.removeconstantrows([[1, 1], [1, 2]])[1]
    nn.save(
        tmp_path / "模型 1.mat",
        others,
        version=version,
        results={"net": net, "runs": [tr, ps]},
        x=x,
        note="é",
    )
    loaded = nn.load(tmp_path / "模型 1.mat")
    again, (record, settings) = loaded["results"].net, loaded["results"].runs[0]
    assert_array_equal(again(loaded["x"]), net(x))
    assert_array_equal(nn.getwb(nn.revert(again)), nn.getwb(nn.revert(net)))
    assert (again.userdata, again.trainParam, loaded["note"]) == (net.userdata, net.trainParam, "é")
    assert (record.valInd.tolist(), record.best_epoch, settings.keep.tolist()) == (
        tr.valInd.tolist(),
        tr.best_epoch,
        [1],
    )
    for name, original in others.items():
        assert_array_equal(nn.getwb(loaded[name]), nn.getwb(original))
    for name in ("processed", "grnn", "pnn"):
        _, inputs, outputs = EXPORTED[name]()
        assert_array_equal(loaded[name](inputs), outputs)


def test_scipy_sees_a_network_object_with_indices_from_one(tmp_path):
    from scipy.io import loadmat

    net = nn.newff(*data(), 2)
    net.divideFcn = "divideind"
    net.divideParam.trainInd = [0, 2]
    nn.save(tmp_path / "net.mat", net=net)
    saved = loadmat(tmp_path / "net.mat")["net"]
    assert (saved.classname, saved[0, 0]["divideParam"][0, 0]["trainInd"].tolist()) == ("network", [[1, 3]])


def test_bad_files_and_names(tmp_path):
    path = tmp_path / "net.mat"
    nn.save(path, net=nn.newff(*data(), 2))
    whole = path.read_bytes()
    with pytest.raises(InputError, match="cannot name"):
        nn.save(path, {"my net": 1})
    assert path.read_bytes() == whole
    for content in (b"", b"a,b\n1,2\n" * 40, whole[:400]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"net\.mat: not a readable"):
            nn.load(path)


@pytest.mark.parametrize("name", EXPORTED)
def test_python_and_onnx_exports(tmp_path, name):
    import onnx
    import onnxruntime

    net, x, y = EXPORTED[name]()
    nn.export(net, tmp_path / "model.py")
    assert_allclose(runpy.run_path(str(tmp_path / "model.py"))["predict"](x), y, atol=1e-10)
    nn.export(net, tmp_path / "model.onnx")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(str(tmp_path / "model.onnx"))
    assert_allclose(session.run(None, {"input": x.T})[0].T, y, atol=1e-10)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.csv").write_text("id,B,a\n007,2,1\n008,,3\n009,90,1\n")
    return tmp_path


def adder(**userdata):
    net = nn.from_weights([[[1.0, 10.0]]], [[0.0]])
    net.input.range = [[0, 5], [0, 5]]
    net.userdata.update(userdata)
    return net


def test_predict_finds_columns_by_name(folder):
    nn.save("net.mat", net=adder(inputNames=["a", "b"], outputNames=["B"]))
    result = command("predict", "net.mat", "new.csv")
    assert result.stdout.splitlines() == ["id,B,a,predicted_B", "007,2,1,21.0", "008,,3,", "009,90,1,901.0"]
    assert "1 of 3 rows lie outside" in result.stderr


def test_predict_asks_rather_than_guesses(folder):
    nn.save("net.mat", nets=[adder(), nn.from_weights([[[1.0, 1.0]]], [[0.0]])])
    with pytest.raises(InputError, match=r"--net from nets\{1\}, nets\{2\}"):
        command("predict", "net.mat", "new.csv")
    by_position = command("predict", "net.mat", "new.csv", "--net", "nets{2}")
    assert "taken in this order: B, a" in by_position.stderr
    for table, cause in (
        ("a,b,c\n1,2,3", r"3 columns of numbers.*--columns"),
        ("a,b,y\n1,,3", "column b is empty"),
    ):
        (folder / "other.csv").write_text(table)
        with pytest.raises(InputError, match=cause):
            command("predict", "net.mat", "other.csv", "--net", "nets{2}")
    result = command("predict", "net.mat", "new.csv", "--net", "nets{2}", "--columns", "a,B", "--json")
    assert json.loads(result.stdout)["outputs"] == {"output": [3, None, 91]}


def test_a_scripts_own_scaling(folder):
    x, t = data(2, 1)
    (xn, inputps), (tn, outputps) = nn.mapminmax(x + 100), nn.mapminmax(t)
    net = nn.newff(xn, tn, 3)
    nn.save("1 net.mat", net=net, inputps=inputps, outputps=outputps)
    np.savetxt("x.csv", x.T + 100, delimiter=",")
    for given, advice in (
        ((), "--input-scaling inputps and --output-scaling outputps"),
        (("--output-scaling", "outputps"), "add --input-scaling inputps,"),
        (("--input-scaling", "inputps"), "also holds the scaling outputps"),
    ):
        with pytest.raises(InputError, match=advice):
            command("predict", "1 net.mat", "x.csv", *given)
    options = ("--input-scaling", "inputps", "--output-scaling", "outputps")
    expected = nn.mapminmax("reverse", net(xn), outputps)
    result = json.loads(command("predict", "1 net.mat", "x.csv", "--json", *options).stdout)
    assert_allclose([result["outputs"]["output"]], expected)
    exported = command("export", "1 net.mat", "--to", "python", *options).stdout.strip()
    assert_allclose(runpy.run_path(exported)["predict"](x + 100), expected)
    (folder / exported).write_text("my own work")
    with pytest.raises(InputError, match="not an earlier export"):
        command("export", "1 net.mat", "--to", "python")


@pytest.mark.parametrize(
    "table",
    [
        "mix,9.5,4.75,2.36\nA,100,70,0\n",
        "sieve,A\n9.5,100\n4.75,70\n2.36,0\n",
        "retained_4.75-9.5,retained_2.36-4.75\n30,70\n",
    ],
)
def test_predict_reads_gradations_in_any_form(folder, table):
    nn.save("net.mat", net=adder(inputNames=["retained_4.75-9.5", "retained_2.36-4.75"]))
    (folder / "mixes.csv").write_text(table)
    assert json.loads(command("predict", "net.mat", "mixes.csv", "--json").stdout)["outputs"][
        "output"
    ] == pytest.approx([7.3])


def test_predict_steps_through_a_series(folder):
    net, x, y = EXPORTED["narx"]()
    nn.save("net.mat", net=net)
    np.savetxt("x.csv", x.T, delimiter=",")
    found = json.loads(command("predict", "net.mat", "x.csv", "--json").stdout)["outputs"]["output"]
    assert found == pytest.approx([None] * 3 + y[0].tolist())


def test_an_export_names_its_rows_in_a_comment(folder):
    nn.export(adder(inputNames=["沥青", 'b"""\nraise SystemExit']), "model.py")
    assert '# The rows of x are ["沥青", ' in (folder / "model.py").read_text(encoding="utf-8")
    assert runpy.run_path("model.py")["predict"]([1, 2]) == 21
