"""Whole compactions, checked from the files that they write."""

import json
import shutil
from pathlib import Path

import meshio
import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import dem_mpi
from dem_mpi import Settings, compact
from matlab_ref import tables
from mixdata import Gradation, InputError
from tests.dem_mpi.bench import MODULUS, SMALL_MIX, SMALL_MOULD

SMALL = Settings(**SMALL_MOULD)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specimen")
    specimen = compact(SMALL_MIX, Settings(diameter_mm=80, height_mm=70), output=folder)
    ids, *centre, radii = np.loadtxt(folder / "particles.csv", delimiter=",", skiprows=1).T
    assert ids.tolist() == list(range(specimen.recipe.bodies))
    return specimen, folder, np.column_stack(centre), radii


def overlaps(centres, radii):
    overlap = radii[:, None] + radii - cdist(centres, centres)
    np.fill_diagonal(overlap, -1)
    return overlap


def test_both_platens_carry_600_kpa_at_the_full_modulus(written):
    specimen, _, centres, radii = written
    for distance in (centres[:, 2], specimen.height_mm - centres[:, 2]):
        force = (np.pi * MODULUS * radii * np.maximum(radii - distance, 0)).sum()
        assert force / (np.pi * 40**2) * 1e3 == pytest.approx(600, rel=0.01)


def test_porosities_and_coordination_match_brute_force(written):
    specimen, _, centres, radii = written
    height = specimen.height_mm
    assert specimen.porosity == pytest.approx(1 - (4 / 3 * radii**3).sum() / (40**2 * height), abs=1e-9)
    assert specimen.coordination == pytest.approx(
        (overlaps(centres, radii) > 0).sum() / len(radii), abs=0.005
    )
    points = np.random.default_rng(0).uniform((-24, -24, 16), (24, 24, height - 16), (300_000, 3))
    points = points[np.hypot(*points.T[:2]) < 24]
    solid = KDTree(points).query_ball_point(centres, radii, return_length=True).sum()
    assert specimen.porosity_core == pytest.approx(1 - solid / len(points), abs=0.004)
    assert specimen.porosity_core < specimen.porosity


def test_a_frictionless_specimen_is_in_equilibrium_by_its_positions_alone():
    specimen = compact(SMALL_MIX, Settings(friction=0, **SMALL_MOULD))
    centres, radii = (
        np.column_stack([specimen.particles[axis] for axis in "xyz"]),
        specimen.particles["radius"],
    )
    stiffness = np.pi * MODULUS * np.minimum.outer(radii, radii) ** 2 / np.add.outer(radii, radii)
    pushes = stiffness * np.maximum(overlaps(centres, radii), 0)
    force = np.einsum(
        "ij,ijk->ik", pushes / (cdist(centres, centres) + np.eye(len(radii))), centres[:, None] - centres
    )
    from_axis = np.hypot(*centres.T[:2])
    walls = [
        (30 - from_axis, -centres * (1, 1, 0) / from_axis[:, None]),
        (centres[:, 2], (0, 0, 1)),
        (specimen.height_mm - centres[:, 2], (0, 0, -1)),
    ]
    for distance, normal in walls:
        force += (np.pi * MODULUS * radii * np.maximum(radii - distance, 0))[:, None] * normal
    assert np.linalg.norm(force, axis=1).sum() / pushes.sum() < 1.5e-3


def test_paraview_file_picture_and_record(written):
    specimen, folder, centres, radii = written
    mesh = meshio.read(folder / "particles.vtu")
    assert (mesh.points == centres).all()
    assert (mesh.point_data["radius"].ravel() == radii).all()
    assert (np.array(Image.open(folder / "specimen.png")) < 255).any(axis=2).mean() > 0.25
    record = json.loads((folder / "result.json").read_text())
    assert record["porosity"] == specimen.porosity
    assert (record["settings"]["closing_friction"], record["settings"]["modulus_gpa"]) == (0.12, 50)
    assert {path.name for path in folder.iterdir()} == {
        "particles.csv",
        "particles.vtu",
        "result.json",
        "specimen.png",
    }


def test_printed_rows_of_the_paper_are_reproduced_and_the_literal_reading_is_looser():
    gradations, printed = tables.gradations(6), tables.table(6)["porosity"]
    errors = [compact(gradations[row]).porosity - printed[row] for row in (2, 4, 5, 8)]
    assert np.abs(errors).mean() <= 0.003
    assert np.abs(errors).max() <= 0.008
    assert compact(gradations[8], Settings(closing_friction=0.4)).porosity - printed[8] > 0.01


def test_the_unit_of_length_does_not_matter():
    scaled = Gradation([size * 1024 for size in SMALL_MIX.sieves_mm], SMALL_MIX.passing)
    large = compact(scaled, Settings(**{name: size * 1024 for name, size in SMALL_MOULD.items()}))
    assert large.particles["z"] / 1024 == pytest.approx(compact(SMALL_MIX, SMALL).particles["z"], rel=1e-12)


def test_wall_friction_loosens_the_packing_and_both_platens_still_reach_the_load():
    rough = compact(
        SMALL_MIX, Settings(closing_friction=0.4, wall_friction=0.4, diameter_mm=60, height_mm=80)
    )
    assert rough.platen_pressures_kpa == pytest.approx((600, 600), rel=0.005)
    assert rough.porosity > compact(SMALL_MIX, Settings(60, 80, closing_friction=0.4)).porosity + 0.005


def test_stopping_and_resuming_changes_no_bit(tmp_path):
    settings = Settings(wall_friction=0.2, **SMALL_MOULD)
    for steps in (700, 1500):
        with pytest.raises(dem_mpi.Stopped):
            compact(
                SMALL_MIX, settings, output=tmp_path, watch=lambda status, steps=steps: status.steps > steps
            )
    with pytest.raises(InputError, match="seed = 1, not 2"):
        compact(SMALL_MIX, settings, seed=2, output=tmp_path)
    seen = []
    resumed = compact(SMALL_MIX, settings, output=tmp_path, watch=seen.append)
    assert seen[0].steps > 1500
    assert resumed.particles.tobytes() == compact(SMALL_MIX, settings).particles.tobytes()


def test_a_run_that_does_not_converge_is_an_error_and_can_be_continued(tmp_path):
    with pytest.raises(dem_mpi.NotConverged, match="still closing"):
        compact(SMALL_MIX, Settings(max_steps=300, **SMALL_MOULD), output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint"]
    assert compact(SMALL_MIX, SMALL, output=tmp_path).porosity == compact(SMALL_MIX, SMALL).porosity


def test_a_stored_checkpoint_of_format_1_resumes_unless_damaged(tmp_path):
    gradation, settings = Gradation.from_retained([0.6], [16, 9.5]), Settings(diameter_mm=45, height_mm=40)
    stored = Path(__file__).parents[1] / "stored" / "0.1.0" / "checkpoint"
    shutil.copytree(stored, tmp_path / "checkpoint")
    seen = []
    specimen = compact(gradation, settings, output=tmp_path, watch=seen.append)
    assert seen[0].steps > 1000
    assert specimen.pressure_kpa == pytest.approx(600, rel=0.005)

    shutil.copytree(stored, tmp_path / "checkpoint")
    part = next(tmp_path.glob("checkpoint/parts-*/0.npz"))
    damaged = bytearray(part.read_bytes())
    damaged[1000] ^= 1
    part.write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        compact(gradation, settings, output=tmp_path)


def test_a_specimen_too_large_for_memory_is_refused_with_the_estimate():
    with pytest.raises(InputError, match=r"spheres need about [\d,.]+ GB"):
        compact(SMALL_MIX, Settings(diameter_mm=50_000, height_mm=50_000))
