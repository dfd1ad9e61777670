import pytest

from mixdata import Gradation, InputError, band, read_mixes, write_mixes
from mixdata.tables import read_band, read_retained, write_grid

A = Gradation.from_retained([6, 30, 16, 33])
B = Gradation.from_retained([0, 25, 12.5, 27])
CLASSES = "13.2–16.0 mm,9.5–13.2 mm,4.75–9.5 mm,2.36–4.75 mm"

LAYOUTS = {
    "passing": "mix,16,13.2,9.5,4.75,2.36\nA,100,94,64,48,15\nB,100,100,75,62.5,35.5",
    "blank on top": "mix,16,13.2,9.5,4.75,2.36\nA,100,94,64,48,15\nB,,100,75,62.5,35.5",
    "named": "P2.36,P4.75,P9.5,P13.2,P16,name\n.15,.48,.64,.94,1,A\n.355,.625,.75,1,1,B",
    "classes": f"Specimen,{CLASSES},Porosity\nA,.06,.3,.16,.33,.34\nB,0,.25,.125,.27,.35",
    "passing by class": f"Passing rate (%)\nmix,{CLASSES}\nA,94,64,48,15\nB,100,75,62.5,35.5",
    "percent signs": "mix,16,13.2,9.5,4.75,2.36\nA,100,94%,64%,48%,15%\nB,100%,100%,75%,62.5%,35.5%",
    "retained": "Retained (%),16,13.2,9.5,4.75,2.36,Pan\nA,0,6,30,16,33,15\nB,,,25,12.5,27,35.5",
    "cumulative": "累计筛余\n筛孔,16,13.2,9.5,4.75,2.36\nA,0,6,36,52,85\nB,0,0,25,37.5,64.5",
    "masses": "Mass retained (kg),16,13.2,9.5,4.75,2.36,Pan\nA,0,.36,1.8,.96,1.98,.9\nB,0,0,.2,.1,.216,.284",
    "several ways each": "mix,,16,13.2,9.5,4.75,2.36,Pan\nA,retained (g),0,12,60,32,66,30\n"
    ",% passing,100,94,64,48,15,0\n"
    "B,% retained,0,0,25,12.5,27,35.5\n,Cumulative % retained,0,0,25,37.5,64.5,100",
    "lab sheet": "Sieve analysis\nSieve,mm,Spec,A,B,Remarks\n,,%,%,%,\n5/8 in,16,100,100,100,ok\n"
    "13.2,13.2,90-100,94,100,\n3/8 in,9.5,50-75,64,75,\nNo. 4,4.75,20-68,48,62.5,\nNo. 8,2.36,8-50,15,35.5,",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("form", ["csv", "semicolons", "transposed workbook"])
def test_layouts_give_the_same_mixes(tmp_path, text, form):
    path = tmp_path / ("m.xlsx" if "workbook" in form else "m.csv")
    if "workbook" in form:
        rows = [line.split(",") for line in text.splitlines()]
        width = max(map(len, rows))
        write_grid(path, list(zip(*(row + [None] * (width - len(row)) for row in rows), strict=True)))
    else:
        other = text.replace(",", ";").replace(".", ",").replace("No,", "No.")
        path.write_text(text if form == "csv" else other, encoding="utf-8")
    assert [(mix.name, mix.gradation) for mix in read_mixes(path)] == [("A", A), ("B", B)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c,d\n0.06,0.3,0.16,0.33\n0.06,0.25,0.12,0.27", "no row or column names the sieves"),
        ("100,91,72,69,56,39\n100,92,62,57,30,22", "no row or column names the sieves"),
        ("mix,16,13.2,9.5,4.75", "no mix follows"),
        ("mix,16,13.2,9.5,4.75\nA,100,94,,48", r"row 2 \(mix A\): at 9.5 mm, the value is missing"),
        ("mix,16,13.2,9.5,4.75\nA,,94,64,48", "at 16 mm, the value is missing"),
        ("mix,16,13.2,9.5,4.75\nA,100,94", "at 9.5 mm, the value is missing"),
        ("mix,16,l3.2,9.5,4.75\nA,100,94,64,48", "'l3.2' is not a sieve size"),
        ("mix,16,13.2,9.5,9.5,4.75\nA,100,94,64,60,48", "distinct"),
        ("mix,16,13.2,9.5,4.75\nA,0,6,30,16", "head them 'retained'"),
        ("mix,13.2-16,4.75-9.5\nA,6,30", "gap or overlap at 13.2 mm"),
        ("mix,about 16,13.2,9.5,4.75\nA,100,94,64,48", "column 2: 'about 16' is not a sieve size"),
        ("sieve,A\nn/a,100\n16,100\n13.2,94\n9.5,64", "cell 2: 'n/a' is not a sieve size"),
        ("retained,16,13.2,9.5,4.75,pan\nA,0,6,30,61,48", "with the pan, the retained values come to 145"),
        ("retained (g),16,13.2,9.5,4.75\nA,0,6,30,16", "masses need the pan's too"),
        ("Sieve (in),2,1,0.75,0.5\nA,100,94,64,48", "sizes are in inches"),
        ("sieve,A\n13.2,100\n9.5,60\n4.75,70", r"column 2 \(mix A\): passing rises"),
    ],
)
def test_bad_files_name_the_place_and_cause(tmp_path, text, cause):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_mixes(tmp_path / "m.csv")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_written_mixes_read_back_exactly(tmp_path, suffix):
    mixes = {f"{k:03}": mix for k, mix in enumerate(band("SMA-16", fines=True).sample(250))}
    write_mixes(tmp_path / f"m{suffix}", mixes)
    assert {mix.name: mix.gradation for mix in read_mixes(tmp_path / f"m{suffix}")} == mixes


def test_a_laboratorys_file_on_us_sieves(shared_data):
    mixes = read_mixes(shared_data / "gradations" / "fhwa_ptf.csv")
    assert [mix.name for mix in mixes] == ["40RAP-B", "40RAP-P", "20RAP", "target"]
    assert [mix.gradation.max_size_mm for mix in mixes] == [19, 19, 25, 19]
    assert mixes[3].gradation.passing_at(4.75) == 0.64


@pytest.mark.parametrize(
    ("line", "warning"),
    [("C,n/a,n/a,n/a,n/a,n/a", "row 3: has no values"), ("Spec min,100,90,,,15", "Spec min")],
)
def test_a_line_that_is_left_out_is_named(tmp_path, line, warning):
    (tmp_path / "m.csv").write_text(f"mix,16,13.2,9.5,4.75,2.36\nA,100,94,64,48,15\n{line}")
    with pytest.warns(UserWarning, match=warning):
        assert [mix.gradation for mix in read_mixes(tmp_path / "m.csv")] == [A]


@pytest.mark.parametrize(
    "text",
    [
        "sieve,high,low\n19,100,100\n12.5,100,90\n9.5,90,28\n4.75,90,28\n2.36,58,28",
        "sieve,max,min\n19,100,100\n12.5,100,90\n9.5,90,\n4.75,-,-\n2.36,58,28",
        "sieve,19,12.5,9.5,4.75,2.36\nlimits,100,90-100,28~90,,28-58",
        "sieve,19,12.5,9.5,4.75,2.36\nlimits,100,90-100,0-90,0-100,28-58",
    ],
)
def test_a_band_from_its_limits_or_control_points(tmp_path, text):
    (tmp_path / "b.csv").write_text(text)
    limits = read_band(tmp_path / "b.csv")
    assert (limits.lower.passing, limits.upper.passing) == (
        (1, 0.9, 0.28, 0.28, 0.28),
        (1, 1, 0.9, 0.9, 0.58),
    )


def test_retained_columns_are_found_from_passing_values(tmp_path):
    (tmp_path / "m.csv").write_text("mix,16,13.2,9.5,4.75,2.36\nA,100,94,64,48,15")
    names = ["retained_9.5-16", "retained_2.36-9.5"]
    assert read_retained(tmp_path / "m.csv", names) == [pytest.approx((0.36, 0.49))]
    assert read_retained(tmp_path / "m.csv", ["binder"]) is None
