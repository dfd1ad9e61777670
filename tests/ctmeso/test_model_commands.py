import json

import numpy as np
import pytest
import tifffile

import ctmeso
from mixdata import band, read_mixes, write_mixes
from tests.ctmeso.command import run
from tests.ctmeso.drawing import draw_phases, scan_of

DISTANCE = "mean_distance_mm_4.75-9.5"


def write_summary(folder, mix, rng, pixel_size_mm=0.1, **settings):
    """Parameters that follow the gradation by a known law, as if an analysis had found them."""
    means = {
        "void_ratio": 0.1 - 0.1 * mix.passing_at(2.36),
        "aggregate_ratio": 0.9 - mix.passing_at(0.6),
        "count_2.36-4.75": 900 * mix.passing_at(4.75),
        DISTANCE: 40 + 20 * (mix.passing_at(4.75) - mix.passing_at(2.36)) / (1 - mix.passing_at(0.6)),
    }
    parameters = {
        name: {"mean": mean * rng.normal(1, 0.003), "sd": rng.normal(2, 0.05), "slices": 10}
        for name, mean in means.items()
    }
    summary = {
        "format": 1,
        "scan": folder.name,
        "slices": 10,
        "pixel_size_mm": pixel_size_mm,
        "simulated": True,
    }
    folder.mkdir(exist_ok=True)
    (folder / "summary.json").write_text(
        json.dumps(summary | {"settings": ctmeso.Settings(**settings).record(), "parameters": parameters})
    )
    return folder


@pytest.fixture
def design(tmp_path):
    rng = np.random.default_rng(0)
    mixes = {
        f"试件{k}{twin}": mix
        for k, mix in enumerate(band("AC-13", fines=True).sample(16, 0))
        for twin in "ab"
    }
    for name, mix in mixes.items():
        write_summary(tmp_path / name, mix, rng)
    write_mixes(tmp_path / "design.csv", mixes)
    return tmp_path / "design.csv"


def test_gradation_from_mesostructure(design, tmp_path, capsys):
    model, mix, rng = tmp_path / "model.json", band("AC-13", fines=True).middle, np.random.default_rng(1)
    fitted = run(capsys, "fit", design, "-o", model, "--plot", tmp_path / "fit.png", "--json")
    assert (fitted["specimens"], fitted["gradations"], len(fitted["targets"])) == (32, 16, 10)
    assert fitted["targets"]["passing_4.75"]["stepwise"]["cv_r2"] > 0.98
    assert (tmp_path / "fit.png").stat().st_size > 10_000
    new = write_summary(tmp_path / "new", mix, rng)
    for method in ("stepwise", "ridge"):
        answer = run(capsys, "predict", model, new, "--method", method, "--json")
        assert answer["passing"]["4.75"] == pytest.approx(53, abs=1)
        assert answer["passing"]["19"] == 100 and answer["in_range"]
        assert all(
            low <= answer["passing"][size] <= high
            for size, (low, high) in answer["prediction_interval"].items()
        )
    assert "trained on simulated specimens" in run(capsys, "predict", model, new)
    unlike = write_summary(tmp_path / "open", band("OGFC-13", fines=True).middle, rng)
    answer = run(capsys, "predict", model, unlike, "-o", tmp_path / "curve.csv", "--json")
    assert not answer["in_range"]
    (written,) = read_mixes(tmp_path / "curve.csv")
    assert 100 * written.gradation.passing_at(4.75) == pytest.approx(answer["passing"]["4.75"], abs=0.01)
    tifffile.imwrite(tmp_path / "scan.tif", scan_of(draw_phases(400, 40)))
    from_scan = ("predict", model, tmp_path / "scan.tif", "--pixel-size", 0.1, "--json")
    assert "far outside its training range" in run(capsys, *from_scan, status=2)
    run(
        capsys,
        "analyze",
        tmp_path / "scan.tif",
        "--pixel-size",
        0.1,
        "--no-report",
        "-o",
        tmp_path / "试件0b",
    )
    run(capsys, "fit", design, "-o", model)
    assert run(capsys, *from_scan)["in_range"]

    assert "neck_ratio = 0.5" in run(
        capsys, "predict", model, write_summary(new, mix, rng, neck_ratio=0.5), status=2
    )
    assert "pixels of 0.3 mm" in run(capsys, "predict", model, write_summary(new, mix, rng, 0.3), status=2)
    assert "predicts gradation" in run(capsys, "predict", model, "--passing", "100,90,70,50,30", status=2)
    text = model.read_text(encoding="utf-8")
    for damaged in (
        text[:500],
        text.replace('"format": 1', '"format": 2'),
        text.replace('"transform": "x"', '"transform": "sin"'),
        "[]",
    ):
        model.write_text(damaged, encoding="utf-8")
        assert "is not a model" in run(capsys, "predict", model, unlike, status=2)


def test_mesostructure_from_gradation(design, tmp_path, capsys):
    model = tmp_path / "model.json"
    assert "validates better" in run(capsys, "fit", design, "-o", model, "--parameter", DISTANCE)
    mix = ("--passing", "100,95,76,53,37,26,19", "--sieves", "16,13.2,9.5,4.75,2.36,1.18,0.6")
    found = run(capsys, "predict", model, *mix, "--json")["parameters"][DISTANCE]
    assert (found["mean"], found["sd"]) == pytest.approx((40 + 20 * 16 / 81, 2), abs=0.15)
    assert np.ptp(found["paper_mean_interval"]) == pytest.approx(2 * 1.647 * found["sd"] / 800**0.5, rel=1e-3)
    assert "without the model's error" in run(capsys, "predict", model, *mix)
    assert "ends at 2.36 mm" in run(capsys, "predict", model, "--passing", "100,90,70,50,30", status=2)


def test_unusable_training_data_is_refused(design, tmp_path, capsys):
    command = ("fit", design, "-o", tmp_path / "model.json")
    assert "no parameter 'girth'" in run(capsys, *command, "--parameter", "girth", status=2)
    write_summary(
        tmp_path / "试件3a", band("AC-13", fines=True).middle, np.random.default_rng(0), denoise_px=2
    )
    assert "试件3a: was analysed with denoise_px" in run(capsys, *command, status=2)
    (tmp_path / "试件3a" / "summary.json").unlink()
    assert "row 8" in run(capsys, *command, status=2)
    design.write_text("\n".join(design.read_text(encoding="utf-8").splitlines()[:7]), encoding="utf-8")
    assert "at least 9 different gradations" in run(capsys, *command, status=2)
    assert not (tmp_path / "model.json").exists()
