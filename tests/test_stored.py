"""Files that release 0.1.0 wrote, with the answers that it gave. Its checkpoint is in test_compaction.py."""

import shutil
from pathlib import Path

import pytest

import ctmeso
import dem_mpi
import nnfaithful as nn
from mixdata import band, read_table

STORED = Path(__file__).with_name("stored") / "0.1.0"


def test_a_dataset_is_extended_and_its_specimens_come_out_the_same(tmp_path):
    for name in ("dataset.csv", "dataset.csv.json"):
        shutil.copy(STORED / name, tmp_path)
    path, lines = tmp_path / "dataset.csv", (STORED / "dataset.csv").read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:-2]))
    mixes = {f"G13-{number}": mix for number, mix in enumerate(band("G13").sample(9, 1), 1)}
    assert dem_mpi.make_dataset(mixes, path, dem_mpi.Settings(40, 25)).computed == 3
    assert path.read_text().splitlines(keepends=True)[:-1] == lines


def test_a_network_gives_its_outputs():
    net = nn.load(STORED / "network.mat")["net"]
    inputs = read_table(STORED / "dataset.csv").numbers(net.userdata.inputNames).T
    assert net(inputs)[0, :2] == pytest.approx([0.38316302439932504, 0.4466400023990677], abs=1e-13)


def test_a_mesostructure_model_gives_its_prediction():
    answer = ctmeso.load_model(STORED / "model.json").predict_mesostructure(band("AC-13", fines=True).middle)
    distance = answer["parameters"]["mean_distance_mm_4.75-9.5"]
    assert distance["mean_prediction_interval"] == pytest.approx([43.63102277299834, 44.41147581364935])


def test_a_scans_summary_opens_and_suits_todays_settings():
    summary = ctmeso.read_summary(STORED / "summary.json")
    assert summary["parameters"]["void_ratio"]["mean"] == pytest.approx(0.03342904019688269)
    assert summary["settings"] == ctmeso.Settings().record()
