import numpy as np
import pytest

import nnfaithful as nn
from mixdata import Gradation, InputError, band, read_mixes, write_mixes
from nnfaithful.porosity import dataset_path, design_gradation, predict_each

SIEVES = (16, 13.2, 9.5, 4.75, 2.36, 1.18, 0.6, 0.3, 0.15, 0.075)
PILES = {
    "10-15": Gradation.from_passing([100, 88, 12, 1, 0, 0, 0, 0, 0, 0], SIEVES),
    "5-10": Gradation.from_passing([100, 100, 96, 8, 1, 0, 0, 0, 0, 0], SIEVES),
    "3-5": Gradation.from_passing([100, 100, 100, 90, 8, 2, 1, 0, 0, 0], SIEVES),
    "sand": Gradation.from_passing([100, 100, 100, 100, 88, 62, 41, 24, 14, 7], SIEVES),
    "filler": Gradation.from_passing([100, 100, 100, 100, 100, 100, 100, 100, 96, 82], SIEVES),
}
PASSING = np.array([pile.passing for pile in PILES.values()])


def porosities(mixes):
    return np.array([answer.porosity for answer in predict_each(mixes, "dem")])


@pytest.mark.parametrize(
    "limits", [band("G16"), band("SMA-13", fines=True), band("AC-20", fines=True)], ids=lambda b: b.name
)
def test_no_sampled_mix_beats_the_design(limits):
    sampled = porosities(limits.sample(1000))
    lowest, highest = (design_gradation(limits, goal) for goal in ("lowest", "highest"))
    assert limits.contains(lowest.gradation) and limits.contains(highest.gradation)
    assert lowest.prediction.porosity <= sampled.min() < sampled.max() <= highest.prediction.porosity


def test_a_target_is_met_nearest_the_middle_or_refused():
    sma = band("SMA-13", fines=True)
    middle = porosities([sma.middle])[0]
    assert design_gradation(sma, middle).gradation.passing == pytest.approx(sma.middle.passing, abs=1e-3)
    found = design_gradation(sma, middle + 0.01)
    assert sma.contains(found.gradation)
    assert found.prediction.porosity == pytest.approx(middle + 0.01, abs=1e-4)
    with pytest.raises(InputError, match=r"cannot be reached in band SMA-13.*0\.3\d+ to 0\.\d+"):
        design_gradation(sma, 0.25)


def test_blends_against_brute_force():
    sma = band("SMA-13", fines=True)
    curves = np.random.default_rng(0).dirichlet([4, 3.5, 0.5, 1, 1], 20_000) @ PASSING
    inside = curves[
        ((curves >= np.array(sma.lower.passing) - 1e-9) & (curves <= np.array(sma.upper.passing) + 1e-9)).all(
            axis=1
        )
    ]
    sampled = porosities([Gradation(SIEVES, tuple(curve)) for curve in inside])
    assert len(sampled) > 100
    found = [design_gradation(sma, goal, PILES) for goal in ("lowest", sampled.mean(), "highest")]
    for design in found:
        shares = np.array(list(design.blend.values()))
        assert shares.min() >= 0 and shares.sum() == pytest.approx(1, abs=1e-5)
        assert shares @ PASSING == pytest.approx(design.gradation.passing, abs=1e-4)
        assert sma.contains(design.gradation)
    lowest, target, highest = (design.prediction.porosity for design in found)
    assert lowest <= sampled.min() and highest >= sampled.max()
    assert target == pytest.approx(sampled.mean(), abs=1e-4)


def test_impossible_requests():
    with pytest.raises(InputError, match=r"no blend.*the nearest passes"):
        design_gradation(band("SMA-13"), "lowest", {name: PILES[name] for name in ("10-15", "5-10")})
    with pytest.raises(InputError, match=r"stone up to 31\.5 mm"):
        design_gradation(band("AC-25"), "lowest")


def test_command_with_own_band_and_stockpiles(run, tmp_path):
    write_mixes("piles.xlsx", PILES)
    (tmp_path / "job.csv").write_text(
        "sieve,max,min\n19,100,100\n12.5,100,85\n9.5,80,60\n4.75,50,30\n2.36,35,20\n"
    )
    result = run(
        "design", "--band", "job.csv", "--minimize", "--stockpiles", "piles.xlsx", "-o", "mix.csv", "--json"
    )
    assert list(result["blend"]) == list(PILES)
    assert 30 <= result["passing"]["4.75"] <= 50
    assert porosities([read_mixes("mix.csv")[0].gradation])[0] == result["porosity"]
    assert (tmp_path / "mix-chart.png").stat().st_size > 5000
    with pytest.raises(InputError, match="give one of"):
        run("design", "--band", "G13", "--minimize", "--maximize")


def test_a_design_verifies_by_dem(run):
    result = run("design", "--band", "SMA-13", "--minimize", "--verify", "--replicates", "2", "--json")
    assert len(set(result["verified"]["specimens"])) == 2
    assert result["verified"]["porosity"] == pytest.approx(result["porosity"], abs=0.004)
    assert all(result["bailey"][ratio] > 0 for ratio in ("ca", "fa_c", "fa_f"))


def test_ones_own_network_is_searched_within_its_range():
    net = nn.from_weights([[[0.1, -0.2, 0.05, 0]]], [[0.4]])
    net.input.range = [[0.02, 0.1], [0, 0.3], [0, 1], [0, 1]]
    net.userdata.inputNames = list(band("G13").middle.columns())
    found = design_gradation(band("G13"), "lowest", net=net)
    # The least of the first class and the most of the second leave 68%, all of which may pass 4.75 mm.
    assert found.gradation.retained[:3] == pytest.approx([0.02, 0.3, 0], abs=1e-4)
    assert found.prediction.porosity == pytest.approx(0.4 + 0.002 - 0.06, abs=1e-4)
    net.input.range = [[0.2, 0.3], [0, 1], [0, 1], [0, 1]]
    with pytest.raises(InputError, match="range that the network was trained on"):
        design_gradation(band("G13"), "lowest", net=net)
    del net.userdata["inputNames"]
    with pytest.raises(InputError, match="inputs are unnamed"):
        design_gradation(band("G13"), "lowest", net=net)


def test_a_dataset_to_a_network_to_a_mix(run):
    run("train", dataset_path("g13"), "-o", "net.mat", "--no-plot")
    found = run(
        "design", "--band", "G13", "--target", 0.37, "--network", "net.mat", "-o", "mix.csv", "--json"
    )
    assert found["porosity"] == pytest.approx(0.37, abs=2e-4) and found["interval"] is None
    assert porosities([read_mixes("mix.csv")[0].gradation]) == pytest.approx(0.37, abs=0.004)
