import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import tifffile

from mixdata import read_table
from tests.ctmeso.command import run
from tests.ctmeso.drawing import draw_phases, scan_of

TRUTH = np.array([draw_phases(240, 40, 10, seed) for seed in range(5)])


def write_scan(path, seed=0):
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(
        path, np.array([np.zeros((240, 240), np.uint16), *(scan_of(phases, seed) for phases in TRUTH)])
    )
    return path


def test_tables_masks_and_summary_agree(tmp_path, capsys):
    scan, out = write_scan(tmp_path / "试件 1.tif"), tmp_path / "结果 1"
    options = ("--pixel-size", 0.1, "--slice-spacing", 0.2, "--json")
    summary = run(capsys, "analyze", scan, "-o", out, "--masks", "--no-report", *options)
    phases = tifffile.imread(out / "phases.tif")
    assert (summary["slices"], summary["blank_slices"]) == (5, 1)
    assert not phases[0].any() and np.mean(phases[1:] == TRUTH) > 0.93
    assert summary["void_ratio"] == pytest.approx(np.sum(phases == 1) / np.sum(phases > 0))
    for name, phase in (("voids", 1), ("stones", 3)):
        assert read_table(out / f"{name}.csv").numbers(["area_mm2"]).sum() == pytest.approx(
            0.01 * np.sum(phases == phase)
        )
    ratios = read_table(out / "slices.csv").numbers(["aggregate_ratio"])
    assert summary["parameters"]["aggregate_ratio"]["sd"] == pytest.approx(ratios.std(ddof=1))
    assert summary["parameters"]["mean_distance_mm_over_19"] == {"mean": None, "sd": None, "slices": 0}
    assert read_table(out / "voids_3d.csv").numbers(["volume_mm3"]).sum() == pytest.approx(
        0.002 * np.sum(phases == 1)
    )
    assert run(capsys, "analyze", scan, "--workers", 1, *options) == summary
    assert run(capsys, "analyze", out / "phases.tif", "--json")["void_ratio"] == pytest.approx(
        summary["void_ratio"]
    )
    assert "replace the scan" in run(capsys, "analyze", out / "phases.tif", "-o", out, status=2)


def test_a_failed_run_keeps_earlier_results(tmp_path, capsys):
    scan, out = write_scan(tmp_path / "a.tif"), tmp_path / "out"
    run(capsys, "analyze", scan, "--pixel-size", 0.1, "-o", out, "--no-report")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    tifffile.imwrite(scan, np.zeros((6, 50, 50), np.uint8))
    assert "no specimen" in run(capsys, "analyze", scan, "--pixel-size", 0.1, "-o", out, status=2)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_many_specimens_resume_and_survive_a_bad_one(tmp_path, capsys):
    scans = [write_scan(tmp_path / name / "scan.tif", seed) for seed, name in enumerate("abc")]
    scans[1].write_bytes(b"not an image")
    command = ("analyze", *scans, "--pixel-size", 0.1, "-o", tmp_path / "out", "--no-report")
    assert str(scans[1]) in run(capsys, *command, status=2)
    write_scan(scans[1])
    assert run(capsys, *command, "--json")["resumed"] == ["a_scan", "c_scan"]
    assert read_table(tmp_path / "out" / "specimens.csv").text("specimen") == ["a_scan", "b_scan", "c_scan"]
    write_scan(scans[0], seed=9)
    assert run(capsys, *command, "--json")["resumed"] == ["b_scan", "c_scan"]
    assert run(capsys, *command, "--neck-ratio", 0.5, "--json")["resumed"] == []
    run(capsys, "analyze", write_scan(tmp_path / "d.tif"), *command[4:])
    assert read_table(tmp_path / "out" / "specimens.csv").text("specimen") == [
        "a_scan",
        "b_scan",
        "c_scan",
        "d",
    ]


def test_inverted_ct_and_a_size_in_metres_are_refused(tmp_path, capsys):
    tifffile.imwrite(scan := tmp_path / "a.tif", 65535 - scan_of(TRUTH[0]))
    assert "give --stones dark" in run(capsys, "analyze", scan, "--pixel-size", 0.1, status=2)
    found = run(capsys, "analyze", scan, "--pixel-size", 0.1, "--stones", "dark", "--json")
    assert found["parameters"]["section_area_mm2"]["mean"] == pytest.approx(
        0.01 * np.sum(TRUTH[0] > 0), rel=0.05
    )
    assert "give --pixel-size in mm" in run(capsys, "analyze", scan, "--pixel-size", 0.0001, status=2)


PROBE = """<script>addEventListener("load", () => {
  const seen = [], widths = [...document.images].map(each => each.naturalWidth);
  const look = () => seen.push([caption.textContent, image.src.length, getComputedStyle(overlay).display]);
  look();
  slider.value = 0; slider.dispatchEvent(new Event("input")); look();
  show.click(); look();
  const probe = document.createElement("pre");
  probe.id = "probe";
  probe.textContent = JSON.stringify({seen, widths, ran: "ran" in window});
  document.body.append(probe);
});
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_report_works_in_a_browser(tmp_path, capsys):
    scan = write_scan(tmp_path / "<img src=x onerror=ran=1>芯样.tif")
    run(capsys, "analyze", scan, "--pixel-size", 0.1, "--slice-spacing", 0.2, "-o", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    (tmp_path / "probed.html").write_text(page.replace("</body>", PROBE + "</body>"), encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "probed.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120).stdout
    found = json.loads(html.unescape(re.search(r'<pre id="probe">(.*?)</pre>', dom)[1]))
    middle, first, hidden = found["seen"]
    assert (
        middle[0].startswith("Slice 4 of 6") and first[0].startswith("Slice 2 of 6") and scan.name in first[0]
    )
    assert middle[1] != first[1]
    assert first[2] != "none" and hidden[2] == "none"
    assert len(found["widths"]) == 9 and min(found["widths"]) > 0
    assert not found["ran"]
