"""Each command on a disk that fills up: one message, and the earlier output as it was."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
import tifffile

from nnfaithful.porosity import dataset_path
from tests.ctmeso.drawing import draw_phases, scan_of

BIN = Path(sys.executable).parent
G13 = dataset_path("g13")
NET = Path(__file__).with_name("stored") / "0.1.0" / "network.mat"
SMALL = "--diameter 40 --height 25"
# A command, what is changed for its second run, and a size of file in bytes that its last output exceeds.
JOBS = [
    (f"dem-mpi compact --retained 6,30,16,33 {SMALL} -o out", "--seed 2", 40_000),
    ("nnfaithful porosity G13 -o out/a.xlsx", "--model dem", 5_000),
    ("nnfaithful train G13 -o out/a.mat", "--seed 2", 15_000),
    ("nnfaithful study G13 --sizes 25,50 --hidden 3,4 -o out", "--seed 2", 10_000),
    ("nnfaithful predict NET G13 -o out/a.csv", "--json", 5_000),
    ("nnfaithful design --band SMA-13 --minimize -o out/a.csv", "--band G16", 10_000),
    ("ctmeso analyze scan.tif --pixel-size 0.1 --masks -o out", "--neck-ratio 0.5", 40_000),
    ("ctmeso gradation scan.tif --pixel-size 0.2 -o out/a.csv --plot out/a.png", "--fines 10", 10_000),
]


@pytest.mark.parametrize(("command", "change", "limit"), JOBS, ids=[job[0].split()[1] for job in JOBS])
def test_earlier_output_survives(tmp_path, command, change, limit):
    def run(words, **options):
        program, *rest = ({"G13": G13, "NET": NET}.get(word, word) for word in words.split())
        return subprocess.run([BIN / program, *rest], cwd=tmp_path, capture_output=True, text=True, **options)

    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    tifffile.imwrite(tmp_path / "scan.tif", scan_of(draw_phases(300, 40, 10, 0)))
    assert run(command).returncode == 0
    before = contents()
    failed = run(
        f"{command} {change}", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    errors = [line for line in failed.stderr.splitlines() if not line.startswith("warning: ")]
    assert failed.returncode == 2 and len(errors) == 1, failed.stderr
    assert errors[0].startswith("error: out/") and errors[0].endswith("File too large")
    assert contents() == before
