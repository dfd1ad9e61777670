import json

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage import measure

import ctmeso
from ctmeso.measure.objects import measure_stones
from ctmeso.sieving.sieve import sieve_sizes
from ctmeso.sieving.unfolding import SIEVES_MM, unfold
from ctmeso.sieving.volume import distance_map
from ctmeso.virtual.stones import Polyhedra, Stones
from mixdata import InputError, band, read_mixes
from tests.ctmeso.command import run

CUBE = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
MASKS = ctmeso.Settings(labels="mortar=0,aggregate=1", specimen="frame")


def test_sieve_size_of_a_brick_and_an_ellipsoid():
    directions = np.random.default_rng(0).normal(size=(3000, 3))
    ellipsoid = directions / np.linalg.norm(directions, axis=1, keepdims=True) * (1, 2, 4)
    points = Rotation.from_rotvec((0.3, 1, 2)).apply(np.concatenate([CUBE * (3, 4, 9), ellipsoid]))
    # The ellipsoid passes along the square's diagonal.
    assert sieve_sizes(points, np.array([0, 8, 3008])) == pytest.approx(
        [4, np.sqrt((2**2 + 4**2) / 2)], rel=0.02
    )


def test_distance_map_matches_scipy():
    solid = np.pad(ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(20, 30, 30)), 2) > -0.03, 1)
    expected = ndimage.distance_transform_edt(solid, sampling=(0.7, 1, 1))
    np.testing.assert_allclose(distance_map(solid.view(np.uint8), 0.7, 2), expected, atol=1e-4)


def test_sections_of_a_stone_add_up_to_its_volume():
    turn = Rotation.from_rotvec([(0.4, 0.2, 1.0)]).as_matrix()
    stones = Stones(
        Polyhedra.of([CUBE * (1, 1, 2)]), np.array([0]), np.array([3.0]), turn, np.array([(1.0, -2, 5)])
    )
    volume = np.array([stones.section(z, 160, 0.1) for z in np.arange(0, 10, 0.1)])
    assert volume.sum() / 1000 == pytest.approx(54, rel=0.005)
    assert ndimage.center_of_mass(volume) == pytest.approx((50, 59.5, 89.5), abs=0.1)


def test_unfolding_solves_wicksells_problem():
    rng = np.random.default_rng(0)
    diameters = np.exp(rng.uniform(np.log(1.18), np.log(16), 3_000_000))
    diameters = diameters[
        rng.random(diameters.size) < (1.18 / diameters) ** 2 / 20
    ]  # even volume in log size
    circles = diameters * np.sqrt(1 - rng.random(diameters.size) ** 2)
    limits, curves = unfold(
        np.column_stack([circles, np.pi / 4 * circles**2, 0 * circles, 0 * circles]), SIEVES_MM
    )
    sieves = np.array([1.18, 2.36, 4.75, 9.5, 13.2])
    assert np.interp(sieves, limits, curves.mean(axis=0)) == pytest.approx(
        np.log(sieves / 1.18) / np.log(16 / 1.18), abs=0.025
    )


def test_touching_balls_are_sieved_in_three_dimensions():
    z, y, x = np.ogrid[:130, :200, :200]
    volume = np.zeros((130, 200, 200), np.uint8)
    balls = [(35, 35 + 55 * k, 40, 28) for k in range(3)] + [
        (100, 25 + 29 * k, 30 + 29 * j, 15) for k in range(6) for j in range(5)
    ]
    for c, b, a, radius in balls:
        volume[(z - c) ** 2 + (y - b) ** 2 + (x - a) ** 2 <= radius**2] = 1
    estimate = ctmeso.estimate_gradation(ctmeso.open_scan(volume, 0.2, 0.2), MASKS)
    assert (estimate.method, estimate.stones, estimate.smallest_size_mm) == ("volume", 33, 1.18)
    small = 100 * 30 * 15**3 / (30 * 15**3 + 3 * 28**3)
    assert [estimate.passing[size] for size in ("13.2", "9.5", "4.75")] == pytest.approx(
        [100, small, 0], abs=0.5
    )


def test_stones_cut_by_the_end_of_the_stack_do_not_count_as_fine():
    z, y, x = np.ogrid[:100, :256, :256]
    phase = 4 * (x // 32) + 13 * (y // 32)  # each column of balls starts at another height
    volume = ((z + phase) % 32 - 15.5) ** 2 + (y % 32 - 15.5) ** 2 + (x % 32 - 15.5) ** 2 <= 14**2
    estimate = ctmeso.estimate_gradation(ctmeso.open_scan(volume, 0.4, 0.4), MASKS)
    assert estimate.passing["13.2"] == 100 and estimate.passing["9.5"] < 0.5


@pytest.fixture(scope="module")
def specimen():
    return ctmeso.simulate(
        band("AC-10", fines=True).middle,
        air_voids_percent=6,
        diameter_mm=50,
        height_mm=30,
        seed=5,
        shape_seed=500,
    )


def test_virtual_specimen_holds_what_was_asked_for(specimen):
    asked = band("AC-10", fines=True).middle
    for size in (9.5, 4.75, 2.36, 1.18, 0.6):
        assert specimen.gradation().passing_at(size) == pytest.approx(asked.passing_at(size), abs=0.02)
    cuts = [specimen.slice_at(z) for z in specimen.depths(40)]
    phases = np.bincount(np.ravel([cut.phases for cut in cuts]))[1:]
    assert phases[0] / phases.sum() == pytest.approx(0.06, abs=0.005)
    # So small a mould packs more loosely than the mix's 83% of mineral, 77.5% of it visible, would ask.
    assert 0.6 < phases[2] / phases.sum() < 0.83 * 0.775
    # The labels in the images carry the stated gradation, so stones do not overlap to any extent.
    sizes = specimen.stones.size_mm[np.concatenate([cut.stones[cut.stones > 0] for cut in cuts]) - 1]
    assert np.mean(sizes < 2.36) == pytest.approx(
        specimen.gradation(with_fines=False).passing_at(2.36), abs=0.01
    )
    found = ctmeso.analyze(ctmeso.open_scan([cut.image for cut in cuts], 0.1)).summary
    assert found["void_ratio"] == pytest.approx(phases[0] / phases.sum(), abs=0.003)
    # By definition, sections under 0.6 mm wide are mortar, even where they belong to a larger stone.
    parts = [measure.label(cut.stones, return_num=True) for cut in cuts]
    wide_mm2 = sum(measure_stones(labels.astype(np.int32), n, 0.1)["area_mm2"].sum() for labels, n in parts)
    assert found["aggregate_ratio"] == pytest.approx(100 * wide_mm2 / phases.sum(), abs=0.02)


@pytest.mark.parametrize(("slices", "method", "points"), [(10, "sections", 5), (150, "volume", 2.5)])
def test_gradation_of_a_small_virtual_specimen(specimen, slices, method, points):
    scan = ctmeso.open_scan(
        [specimen.slice_at(z).image for z in specimen.depths(slices)], 0.1, specimen.height_mm / slices
    )
    estimate = ctmeso.estimate_gradation(scan)
    assert estimate.method == method
    for size in ("9.5", "4.75", "2.36"):
        assert estimate.passing[size] == pytest.approx(
            100 * specimen.gradation(with_fines=False).passing_at(float(size)), abs=points
        )


def test_simulate_then_gradation(tmp_path, capsys):
    mix = (
        "--band",
        "OGFC-10",
        "--diameter",
        50,
        "--height",
        25,
        "--slices",
        6,
        "--pixel-size",
        0.125,
        "--shape-seed",
        500,
    )
    truth = run(capsys, "simulate", *mix, "-o", tmp_path, "--json")
    assert truth == json.loads((tmp_path / "truth.json").read_bytes())
    phases = tifffile.imread(tmp_path / "true_phases.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "true_stones.tif") > 0, phases == 3)
    assert truth["void_ratio"] == pytest.approx(np.sum(phases == 1) / np.sum(phases > 0))
    scan = tmp_path / "scan.tif"
    assert run(capsys, "analyze", scan, "--json")["simulated"]

    visible = run(capsys, "gradation", scan, "--band", "SMA-20", "--plot", tmp_path / "curve.png", "--json")
    assert "above 0.6 mm" in visible["notes"][0] and "trained on simulated" in visible["notes"][1]
    assert "9.5" in visible["outside_band"] and (tmp_path / "curve.png").stat().st_size > 10_000
    assert list(visible["passing"].values()) == sorted(visible["passing"].values(), reverse=True)
    whole = run(
        capsys, "gradation", scan, "--fines", 10, "--band", "OGFC-10", "-o", tmp_path / "mix.csv", "--json"
    )
    assert 100 * read_mixes(tmp_path / "mix.csv")[0].gradation.passing_at(4.75) == pytest.approx(
        whole["passing"]["4.75"]
    )
    assert whole["passing"]["19"] == 100 == whole["prediction_interval"]["16"][1]
    assert whole["passing"]["4.75"] == pytest.approx(10 + 0.9 * visible["passing"]["4.75"], abs=0.01)
    assert whole["passing"]["0.6"] == 10 and whole["outside_band"] == []
    assert (
        run(capsys, "gradation", scan, "--cut", "random", "--json")["passing"]["4.75"]
        < visible["passing"]["4.75"]
    )
    assert "needs a stack" in run(capsys, "gradation", scan, "--method", "volume", status=2)


def test_impossible_requests_are_refused(tmp_path, capsys):
    assert "ends at 2.36 mm" in run(
        capsys, "simulate", "--passing", "100,90,70,50,30", "-o", tmp_path, status=2
    )
    (tmp_path / "scan.tif").write_bytes(b"a real scan")
    assert "not a simulated scan" in run(capsys, "simulate", "--band", "AC-13", "-o", tmp_path, status=2)
    with pytest.raises(InputError, match="only 1 stones"):
        ctmeso.estimate_gradation(ctmeso.open_scan(np.pad(np.ones((30, 30)), 20), 0.1), MASKS)


def test_an_estimate_outside_a_band_is_never_called_inside():
    passing = {"16": 100, "13.2": 87, "9.5": 60, "4.75": 50, "0.6": 16}
    intervals = {size: [value - 4, min(value + 4, 100)] for size, value in passing.items()}
    estimate = ctmeso.GradationEstimate(passing, intervals, 0.9, "sections", 0.6, 16, 10, 1000, [])
    limits = band("AC-13", fines=True)
    assert (estimate.outside(limits), estimate.doubtful(limits)) == (["9.5"], ["13.2"])
