import pytest

from mixdata import InputError, read_table
from mixdata.files import all_or_none, check_outputs, read_text, write_text
from mixdata.tables import check_table_output, write_grid

NUMBERS = "".join(f"{k},0.{k}3,12.5\n" for k in range(20_000))


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("gbk", "孔隙率"),
        ("cp1252", "Größe"),
        ("cp1251", "пористость"),
        ("utf-8", "率"),
        ("utf-16", "孔隙率"),
        ("utf-8-sig", "a"),
    ],
)
def test_one_word_before_or_after_many_numbers_is_decoded(tmp_path, encoding, word):
    for text in (f"id,a,{word}\n{NUMBERS}", f"{NUMBERS}{word}"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "a.csv") == text


def test_files_of_a_block_appear_together_or_not_at_all(tmp_path):
    write_text(tmp_path / "a", "old")
    with pytest.raises(ZeroDivisionError), all_or_none():
        write_text(tmp_path / "a", "new")
        write_text(tmp_path / "b", str(1 / 0))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}
    with all_or_none():
        write_text(tmp_path / "a", "new")
        write_text(tmp_path / "b", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "b": "new"}


def test_outputs_that_would_lose_something_are_refused(tmp_path):
    book = tmp_path / "a.xlsx"
    write_grid(book, [["a"], [1]])
    check_table_output(book)
    with pytest.raises(InputError, match="replace the input"):
        check_table_output(book, inputs=[tmp_path / "." / "a.xlsx"])
    write_grid(book, [["b"]], "Notes", update=True)
    with pytest.raises(InputError, match="Sheet1, Notes would be lost"):
        check_table_output(book)
    with pytest.raises(InputError, match="is a folder"):
        check_outputs(tmp_path)
    assert list(tmp_path.iterdir()) == [book] and len(read_table(book)) == 1
