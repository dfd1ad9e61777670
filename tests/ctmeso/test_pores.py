import numpy as np
import pytest
from scipy import ndimage
from skimage.graph import MCP_Geometric

import ctmeso
from ctmeso.measure.paths import lengths_to_last_layer

MASKS = ctmeso.Settings(labels="outside=0,void=1,mortar=2,aggregate=3")


def analysed(void, pixel_mm=0.5, spacing_mm=0.5):
    return ctmeso.analyze(
        ctmeso.open_scan(np.where(void, 1, 2).astype(np.uint8), pixel_mm, spacing_mm), MASKS
    )


def test_voids_match_labelling_of_the_whole_volume():
    void = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(30, 50, 50)), 1.2) > 0.12
    links = np.zeros((3, 3, 3), bool)
    links[1] = links[:, 1, 1] = True
    labels, count = ndimage.label(void, links)
    pores = analysed(void, 0.5, 0.8).pores
    np.testing.assert_allclose(
        pores.table["volume_mm3"], np.sort(np.bincount(labels.ravel())[1:])[::-1] * 0.2
    )
    surface = np.ones_like(void)
    surface[1:-1, 1:-1, 1:-1] = False
    assert pores.summary["count"] == count
    assert pores.summary["isolated_ratio"] == pytest.approx(np.mean(void & ~np.isin(labels, labels[surface])))
    assert pores.summary["connected_ratio"] + pores.summary["isolated_ratio"] == pytest.approx(void.mean())


@pytest.mark.parametrize("slope", [0, 1])
def test_tortuosity_of_a_straight_channel(slope):
    void = np.zeros((80, 20, 100), bool)
    for z in range(80):
        void[z, 8:10, 5 + slope * z : 7 + slope * z] = True
    void[30:34, 15:19, 50:54] = True
    summary = analysed(void).pores.summary
    assert summary["tortuosity"] == pytest.approx(np.hypot(1, slope), rel=0.01)
    assert summary["percolating_ratio"] == pytest.approx(4 / 2000)
    void[40] = False
    blocked = analysed(void).pores.summary
    assert not blocked["percolates"] and np.isnan(blocked["tortuosity"])


def test_profiles_against_depth_and_radius():
    phases = np.zeros((6, 201, 201), np.uint8)
    radius = np.hypot(*np.ogrid[-100:101, -100:101])
    phases[:, radius < 100] = 2
    phases[3:, radius < 100 * 0.2**0.5] = 1
    analysis = ctmeso.analyze(ctmeso.open_scan(phases, 0.5, 2.0), MASKS)
    assert analysis.slices["depth_mm"].tolist() == [0, 2, 4, 6, 8, 10]
    assert analysis.slices["void_ratio"] == pytest.approx([0, 0, 0, 0.2, 0.2, 0.2], abs=0.002)
    assert analysis.radial["void_ratio"] == pytest.approx([0.5, 0.5] + [0] * 8, abs=0.015)
    assert analysis.radial["outer_radius_mm"] == pytest.approx(50 * np.linspace(0.1, 1, 10) ** 0.5, abs=0.2)
    assert analysis.summary["parameters"]["void_ratio"]["sd"] == pytest.approx(0.1 * 1.2**0.5, abs=0.002)
    assert analysis.pores is None  # slices 2 mm apart do not show the same voids


def test_shortest_paths_match_scikit_images():
    is_open, steps_mm = np.random.default_rng(0).random((12, 20, 25)) < 0.15, (0.8, 0.5, 0.5)
    paths = MCP_Geometric(np.where(is_open, 1.0, -1.0), sampling=steps_mm)
    expected = paths.find_costs(np.argwhere(is_open[:1]))[0][-1][is_open[-1]]
    assert 0 < np.isinf(expected).sum() < expected.size
    np.testing.assert_allclose(lengths_to_last_layer(is_open, steps_mm), expected)
