import pytest

from dem_mpi import Settings, compact, make_dataset
from mixdata import Gradation, InputError, band, read_mixes, read_table

TINY = Settings(diameter_mm=40, height_mm=25)
MIXES = band("G13").sample(4, 1)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("dataset") / "data.csv"
    make_dataset(MIXES, path, TINY, replicates=2, jobs=2)
    return path


def test_rows_read_back_and_each_can_be_reproduced(whole):
    table = read_table(whole)
    assert [mix.gradation for mix in read_mixes(whole)][::2] == MIXES
    seeds, porosities = table.numbers(["seed", "porosity"]).T
    assert len(set(seeds)) == len(set(porosities)) == 8
    assert compact(MIXES[2], TINY, seed=int(seeds[5])).porosity == porosities[5]


def test_a_cut_file_is_completed_and_a_short_one_extended(whole, tmp_path):
    path = tmp_path / "data.csv"
    make_dataset(MIXES[:3], path, TINY, replicates=2, jobs=1)
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, rows[4], rows[0], rows[2][:-9]]))
    assert make_dataset(MIXES, path, TINY, replicates=2, jobs=1).computed == 6
    assert path.read_bytes() == whole.read_bytes()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["data.csv", "data.csv.json"]


@pytest.mark.parametrize(
    ("mixes", "change", "cause"),
    [
        (MIXES, {"seed": 2}, "seed = 1, not 2"),
        (MIXES, {"settings": Settings(40, 25, friction=0.3)}, "friction = 0.4, not 0.3"),
        (MIXES[::-1], {}, "line 2"),
        (MIXES[:2], {}, "line 6"),
        (band("G16").sample(4, 1), {}, "columns"),
    ],
)
def test_other_settings_against_the_same_file_are_refused(whole, mixes, change, cause):
    before = whole.read_bytes()
    with pytest.raises(InputError, match=cause):
        make_dataset(mixes, whole, **{"settings": TINY, "replicates": 2} | change)
    assert whole.read_bytes() == before


def test_a_file_of_the_users_is_not_overwritten(tmp_path):
    (tmp_path / "mine.csv").write_text("precious\n")
    with pytest.raises(InputError, match=r"mine\.csv: exists"):
        make_dataset(MIXES, tmp_path / "mine.csv", TINY)
    assert (tmp_path / "mine.csv").read_text() == "precious\n"


def test_a_failed_specimen_is_recorded_and_the_rest_go_on(tmp_path):
    mixes = {"=boulders, big": Gradation.from_retained([0.5, 0.4], [37.5, 19, 2.36]), "砂\nmix": MIXES[0]}
    assert make_dataset(mixes, tmp_path / "data.csv", TINY).failed == 1
    table = read_table(tmp_path / "data.csv")
    assert table.text("status")[0].startswith("failed: stones of 37.5 mm need a mould")
    assert table.text("status")[1] == "ok"
    assert table.text("mix") == ["=boulders, big", "砂 mix"]
    assert make_dataset(mixes, tmp_path / "data.csv", TINY).computed == 1


def test_a_failed_specimen_is_tried_again(whole, tmp_path):
    path = tmp_path / "data.csv"
    assert make_dataset(MIXES[:1], path, Settings(40, 25, max_steps=5), replicates=2).failed == 2
    assert make_dataset(MIXES[:1], path, TINY, replicates=2).failed == 0
    assert path.read_text().splitlines() == whole.read_text().splitlines()[:3]
