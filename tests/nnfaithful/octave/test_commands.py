"""The commands as processes: streaming, stopping, the prompt, and `check`."""

import json
import re
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

from mixdata.errors import GranulabError, InputError
from nnfaithful.octave import check_folder, run_script
from tests.nnfaithful.octave.conftest import COMMAND

FOREVER = "fprintf('%d\\n', getpid());\nwhile true, try, x = minmax(1); catch, end, end"


def has_ended(pid):
    for _ in range(100):
        status = Path(f"/proc/{pid}/stat")
        if not status.exists() or status.read_text().split()[2] == "Z":
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_output_streams_and_a_signal_leaves_no_octave(folder, start, number, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder))
    (folder / "spin.m").write_text(FOREVER if number != signal.SIGKILL else "disp(getpid()); while true, end")
    process = start("run", "spin.m")
    octave = int(process.stdout.readline())
    process.send_signal(number)
    assert process.wait(20) != 0 and has_ended(octave)
    assert number == signal.SIGKILL or [path.name for path in folder.iterdir()] == ["spin.m"]


def test_time_limit_cannot_be_caught_by_the_script(folder, capfd):
    (folder / "spin.m").write_text(FOREVER)
    with pytest.raises(GranulabError, match="time limit of 2 s"):
        run_script("spin.m", timeout_s=2)
    assert has_ended(int(capfd.readouterr().out))


def test_input_is_read_and_an_error_exits_with_one_line(folder, start):
    (folder / "ask.m").write_text("n = input('n? '); pause\ndisp(2 * n)\nn(5)")
    process = start("run", "ask.m")
    out, err = process.communicate("20 + 1\n", timeout=60)
    assert (process.returncode, out) == (1, "n? 42\n")
    assert err.startswith("error: ask.m, line 3: ") and err.count("\n") == 1


def test_missing_octave_says_how_to_install_it(folder, monkeypatch):
    (folder / "a.m").write_text("1")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("OCTAVE_EXECUTABLE", raising=False)
    with pytest.raises(GranulabError, match="apt install octave"):
        run_script("a.m")


@pytest.mark.parametrize(
    ("name", "message"), [("none.m", "no such file"), (".", "folder"), ("a.mlx", "live scripts")]
)
def test_what_is_no_script_is_refused(folder, name, message):
    with pytest.raises(InputError, match=message):
        run_script(name)


def test_shell_survives_errors_and_ctrl_c_and_sees_edits(folder, start):
    def answer(text):
        process.stdin.write(text + "\n")
        process.stdin.flush()
        return next(line for line in process.stdout if line.strip()).strip()

    (folder / "mine.m").write_text("function y = mine, y = 1;")
    process = start("shell")
    assert answer('kept = fitnet(3);\nnonsense\nfor k = 1:2\n  disp("k" + k + mine()), break\nend') == "k11"
    (folder / "mine.m").write_text("function y = mine, y = 2;")
    assert answer("disp(mine())") == "2"
    assert answer("disp spinning; while true, minmax(1); end") == "spinning"
    process.send_signal(signal.SIGINT)
    assert answer("disp(kept.layers{1}.size)") == "3"
    assert "'nonsense'" in process.communicate("exit(4)\n", timeout=30)[1] and process.returncode == 4


def test_check_lists_unsupported_calls_and_runs_nothing(folder, start):
    (folder / "main.m").write_text(
        "fclose(fopen('ran', 'w')); % newp(1)\nload values\nnet = newelm(values, helper(1));\n"
        "net.trainFcn = 'trainb'; ga = 1; ga(1); plot(local(@(v) v));\n"
        "y = fitrsvm(1);\nfunction local(x), end"
    )
    (folder / "values.txt").write_text("1")
    (folder / "sub").mkdir()
    (folder / "sub" / "helper.m").write_text(
        "function helper(x)\nsum(x), mapminmax(x), readtable(x), uigetfile"
    )
    (folder / "sub" / "cut.m").write_text("x = [1")
    process = start("check", ".", "--json")
    found = [
        (item["file"], item["line"], item["name"])
        for item in json.loads(process.communicate()[0])["findings"]
    ]
    assert found == [
        ("main.m", 3, "newelm"),
        ("main.m", 4, "trainb"),
        ("main.m", 5, "fitrsvm"),
        ("sub/cut.m", 1, ""),
        ("sub/helper.m", 2, "uigetfile"),
    ]
    assert process.returncode == 1 and not (folder / "ran").exists()


def test_check_finds_nothing_in_scripts_that_run():
    assert check_folder(Path(__file__).with_name("scripts") / "numbers.m") == []


def test_delimited_files_have_matlabs_digits(folder):
    (folder / "a.m").write_text(
        "csvwrite('a.csv', [pi 123456.789; NaN -Inf]); dlmwrite('b.txt', [1 2], '\\t', 1, 1);\n"
        "dlmwrite('b.txt', 1/3, '-append', 'precision', '%.8f', 'newline', 'pc');"
    )
    run_script("a.m")
    assert (folder / "a.csv").read_bytes() == b"3.1416,1.2346e+05\nNaN,-Inf\n"
    assert (folder / "b.txt").read_bytes() == b"\t\t\n\t1\t2\n0.33333333\r\n"


@pytest.mark.parametrize(
    "code",
    [
        "csvwrite('out', rand(400));",
        "f = fopen('out', 'w'); fprintf(f, '%g', rand(400)); fclose(f);",
        "fwrite(fopen('out', 'w'), zeros(1, 200001));",
    ],
)
def test_a_full_disk_is_an_error(folder, code):
    (folder / "a.m").write_text(code)
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    done = subprocess.run([*COMMAND, "run", "a.m"], capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 1 and re.fullmatch(
        r"error: .*out: (File too large|could not be written.*)\n", done.stderr
    )


def test_help_describes_the_toolbox(folder, capfd):
    (folder / "a.m").write_text("help newff")
    run_script("a.m")
    assert "newff(P, T, S, TF" in capfd.readouterr().out
