import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixdata import InputError
from mixdata.tables import grid, read_grid, read_table, sheet_names, write_grid, write_table

CLEAN = "name,x,Cement (kg)\n级配一,0.06,1250.5\n粗集料配合比二,-1.5,980\nc,2,1100\n"
VALUES = [[0.06, 1250.5], [-1.5, 980], [2, 1100]]


def saved(tmp_path, content, name="t.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("gbk"),
        CLEAN.encode("utf-8-sig"),
        "Lab results, May\n\n" + CLEAN.replace("\nc", "\n,,\nc") + "\n\n",
        "# a comment\n" + CLEAN.replace("Cement (kg)", "CEMENT（KG）"),
        CLEAN.replace("0.06", "6 %").replace("1250.5", '"1,250.5"').replace("-", "−"),
        CLEAN.replace("(kg)\n", "(kg)\n-,mm,kg\n") + "Total,0.56,3330.5\n",
        CLEAN.replace("\n", ",\n"),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    table = read_table(saved(tmp_path, content))
    assert table.numbers(["x", "cement (kg)"]).tolist() == VALUES
    assert table.text("name") == ["级配一", "粗集料配合比二", "c"]


@pytest.mark.parametrize(
    ("text", "names", "first_row"),
    [
        ("a,note\n1,x;y\n2,z;w\n3,q;r", ("a", "note"), ["1", "x;y"]),
        ("Lab, May, 2020\na;b\n0,5;1,5\n0,7;2,5", ("a", "b"), ["0,5", "1,5"]),
        ("water content\n1\n2", ("water content",), ["1"]),
        ("#,y\n# 4,2\n# 8,4", ("#", "y"), ["# 4", "2"]),
        ("# x y\n1 2\n3 4", ("column1", "column2"), ["1", "2"]),
        ("1,2,u\n3,4,v\n5,6,u", ("column1", "column2", "column3"), ["1", "2", "u"]),
    ],
)
def test_lookalikes_of_separators_comments_and_headers(tmp_path, text, names, first_row):
    table = read_table(saved(tmp_path, text))
    assert (table.names, table.rows[0]) == (names, first_row)


def test_numbers_alone_get_column_names(tmp_path):
    table = read_table(saved(tmp_path, "  1.5  2\n  3  4e1\n", "t.txt"))
    assert not table.has_header
    assert table.numbers(["column1", "column2"]).tolist() == [[1.5, 2], [3, 40]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows under the header"),
        ("x,y\n1,2\n3", "row 3, column y: the value is missing"),
        ("x,y\n1,2\n3,1_2\n", "row 3, column y: '1_2' is not"),
        ("x,y\n1,inf\n", "row 2, column y: 'inf' is not a finite"),
        ("x;y\n1;1,234\n", "decimal comma or a thousands comma"),
        ("x,y\n1,5,2,5\n1,5,2,5\n", "check the separators"),
        ("x\n0,5\n0,25\n", "check the separators"),
        ('x,y\n1,"2\n', "quotation marks"),
        ("x,y,y\n1,2,3\n", "2 columns are named"),
        ("x,z\n1,2\n", "no column 'y'; the columns are x, z"),
        (b"PK\x03\x04 cut short", "damaged"),
        (bytes(range(256)), "not (a )?text"),
    ],
)
def test_bad_tables_name_the_place_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"t\.csv.*{cause}"):
        read_table(saved(tmp_path, content)).numbers(["x", "y"])


def test_oversized_tables_are_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(grid.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limited to 100 MB"):
        read_table(tmp_path / "big.csv")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@given(values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_floats_round_trip_exactly(tmp_path_factory, suffix, values):
    path = tmp_path_factory.getbasetemp() / f"floats{suffix}"
    write_table(path, {"x": np.array(values), "gap": [np.nan] * len(values)})
    read = read_table(path).numbers(["x", "gap"], allow_missing=True)
    assert read[:, 0].tolist() == values
    assert np.isnan(read[:, 1]).all()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_text_stays_text(tmp_path, suffix):
    texts = ["=1+1", "@cell", "'=quoted", "007", 'a "b", c', "#REF!", "级配"]
    path = tmp_path / f"文 本{suffix}"
    write_table(path, {"name": texts, "n": range(7)})
    assert read_table(path).values("name") == texts
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    else:
        assert "\n'=1+1," in path.read_text(encoding="utf-8")


def test_grid_keeps_positions_sheets_and_other_cells(tmp_path):
    path = tmp_path / "book.xlsx"
    write_grid(path, [["a", 1]], "Data", origin=(1, 1))
    write_grid(path, [[True]], "data", update=True)
    write_grid(path, [[2.5]], 1, update=True)
    assert sheet_names(path) == ["Data", "Sheet2"]
    assert read_grid(path) == [[True, None, None], [None, "a", 1.0]]
    assert read_grid(path, "sheet2") == read_grid(path, 1) == [[2.5]]
    with pytest.raises(InputError, match="the sheets are Data, Sheet2"):
        read_grid(path, "other")
    with pytest.raises(InputError, match="--sheet chooses among the sheets Data, Sheet2"):
        read_table(path).index("x")


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "a.xlsx"
    write_table(path, {"x": [1]})
    with pytest.raises(InputError, match="row 2"):
        write_table(path, {"x": ["\x07"]})
    assert read_grid(path) == [["x"], [1]]
    with pytest.raises(InputError, match="written as"):
        write_table(tmp_path / "a.xls", {"x": [1]})


def test_a_first_row_with_gaps_or_a_slip_is_still_a_row(tmp_path):
    (tmp_path / "a.csv").write_text("id,a,b\nA,NaN,NaN\nB,1,2\nC,3,4\n")
    assert read_table(tmp_path / "a.csv").text("id") == ["A", "B", "C"]
    (tmp_path / "a.csv").write_text("157,47l4,376\n155,5049,381\n154,5070,374\n")
    with pytest.raises(InputError, match="row 1, column column2: '47l4'"):
        read_table(tmp_path / "a.csv").numbers(["column2"])


def test_a_transposed_table_is_called_so(tmp_path):
    (tmp_path / "a.csv").write_text("specimen,S1,S2\nbinder,4,5\nload,10,20\n")
    with pytest.raises(InputError, match=r"no column 'binder'.*transposed"):
        read_table(tmp_path / "a.csv").numbers(["binder"])
