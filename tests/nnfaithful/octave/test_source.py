import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnfaithful.octave.source.lexer import SourceError
from nnfaithful.octave.source.mirror import read_source
from nnfaithful.octave.source.translate import Program, is_unfinished

PIECES = [
    *"ab1 ,;()[]{}'\"=+-/\\.@:%\n",
    "...\n",
    "if ",
    "end",
    "for ",
    "function ",
    "h.Color",
    "中",
    "exist",
    "case ",
]


def translated(text):
    return Program(text).translate("script", frozenset(), {}, has_place=False).code.strip()


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=100, max_size=100))
def test_any_text_keeps_its_lines_or_is_refused_with_one(texts):
    for text in texts:
        try:
            code = Program(text + "\nlast").translate("script", frozenset(), {}).code
        except SourceError as error:
            assert 1 <= error.line <= text.count("\n") + 2
        else:
            assert "last" not in code or code[: code.rindex("last")].count("\n") == text.count("\n") + 1


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("hold on % comment", "hold('on')"),
        (r"load D:\数据\a.mat x", r"load('D:\数据\a.mat','x')"),
        ("save 'my file' -ascii; x", "save('my file','-ascii'); x"),
        ("cd ..", "cd('..')"),
        ("a - 1", "a - 1"),
        ("a = 2; a -1", "a = 2; a -1"),
    ],
)
def test_commands_become_calls(command, call):
    assert translated(command) == call


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "男"),
        ("gbk", "训练样本"),
        ("big5", "訓練樣本的誤差"),
        ("cp1251", "выход сети"),
        ("cp1252", "Prédiction"),
        ("utf-8-sig", "率"),
    ],
)
def test_a_few_words_among_much_code_are_decoded(tmp_path, encoding, words):
    text = "x = reshape(values, rows, columns);\n" * 50 + f"title('{words}')\n"
    (tmp_path / "a.m").write_bytes(text.encode(encoding))
    assert read_source(tmp_path / "a.m") == text


@pytest.mark.parametrize(
    ("code", "may_be_a_matrix"),
    [
        ("n = 2; m = n + numel(x); y = x / sqrt(m)", False),
        ("[r, c] = size(x); for k = 1:r, y = x / (c * k); end", False),
        ("w(3) = 1; for k = 1:3, y = x / w(k); end", False),
        ("n = 2; n(2) = 3; y = x / n", True),
        ("n = 2; m = n; n = x; y = x / m", True),
        ("n = 1:3; y = x / n", True),
        ("for column = x, y = x / column; end", True),
        ("y = x / ones(2, 3)", True),
    ],
)
def test_division_is_left_alone_only_by_a_sure_scalar(code, may_be_a_matrix):
    assert ("divisor__" in translated(code)) == may_be_a_matrix


def test_prompt_waits_for_the_end_of_a_block():
    assert all(map(is_unfinished, ["if x", "a = [1", "f(1, ...", "x = 1 + ...", "function f"]))
    assert not any(map(is_unfinished, ["if x, end", "a(end)", "x = 'open", "disp for"]))
