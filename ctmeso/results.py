"""The folder of results for one specimen."""

import glob
import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ctmeso.analysis import SUMMARY_FORMAT, Analysis, SliceSink, analyze
from ctmeso.measure.objects import Columns
from ctmeso.measure.slices import SliceResult
from ctmeso.scans.scan import Scan
from ctmeso.scans.tiff import tiff_stack
from ctmeso.settings import Settings
from mixdata.commands import to_json
from mixdata.errors import InputError
from mixdata.files import StrPath, all_or_none, atomic_path, write_text
from mixdata.tables import format_rows, write_table

SUMMARY = "summary.json"
_OPTIONAL_FILES = ("phases.tif", "report.html", "voids_3d.csv")


class _ObjectTable:
    """Streams the voids or stones of each slice to a CSV file: a scan has a million of them."""

    def __init__(self, kind: str, write: Callable[[str], object]) -> None:
        self.kind, self.write, self.started = kind, write, False

    def prepare(self, index: int, image: np.ndarray, result: SliceResult) -> tuple[list[str], str]:
        columns: Columns = getattr(result, self.kind)
        count = columns["area_mm2"].size
        values = np.column_stack([np.arange(1, count + 1), *columns.values()])
        line = f"{index + 1},%d" + ",%.6g" * len(columns) + "\n"
        return ["slice", "label", *columns], (line * count % tuple(values.ravel().tolist())).replace(
            "nan", ""
        )

    def add(self, prepared: tuple[list[str], str]) -> None:
        self.write(prepared[1] if self.started else format_rows([prepared[0]]) + prepared[1])
        self.started = True


class _PhaseStack:
    """One page for each slice of the scan, so that pages line up; blank slices are all outside."""

    def __init__(self, append: Callable[[np.ndarray], None]) -> None:
        self.append, self.written, self.blank = append, 0, np.zeros((1, 1), np.uint8)

    def prepare(self, index: int, image: np.ndarray, result: SliceResult) -> tuple[int, np.ndarray]:
        return index, result.phases

    def add(self, prepared: tuple[int, np.ndarray]) -> None:
        self.blank = np.zeros_like(prepared[1])
        self.pad_to(prepared[0])
        self.append(prepared[1])
        self.written += 1

    def pad_to(self, count: int) -> None:
        while self.written < count:
            self.append(self.blank)
            self.written += 1


def _fingerprint(scan: Scan, settings: Settings, masks: bool, report: bool) -> str:
    """Changes when the files or anything that shapes the results do."""
    files = [(path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in scan.files]
    facts = [
        files,
        len(scan),
        scan.pixel_size_mm,
        scan.slice_spacing_mm,
        scan.sections,
        scan.raw,
        settings.record(),
        masks,
        report,
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def read_summary(path: StrPath) -> dict[str, Any]:
    """The summary that `save_analysis` wrote, given its folder or the file itself."""
    file = Path(path) / SUMMARY if Path(path).is_dir() else Path(path)
    if not file.is_file():
        near = [found.parent.name for found in file.parent.glob(f"{glob.escape(file.name)}?*/{SUMMARY}")]
        advice = f"is {near[0]} meant?" if near else "run ctmeso analyze with -o first"
        raise InputError(f"{file}: no such file; {advice}")
    try:
        summary = json.loads(file.read_bytes())
        version = summary["format"]
        means = [float(item["mean"] or 0) for item in summary["parameters"].values()]
        complete = (
            means
            and isinstance(summary["settings"], dict)
            and summary["pixel_size_mm"] > 0 < summary["slices"]
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        complete = False
    if not complete:
        raise InputError(f"{file}: is not a summary written by ctmeso analyze")
    if version != SUMMARY_FORMAT:
        raise InputError(f"{file}: has format {version!r}, and this version reads {SUMMARY_FORMAT}")
    return summary


def finished_summary(
    scan: Scan, folder: Path, settings: Settings, masks: bool, report: bool
) -> dict[str, Any] | None:
    """The summary in `folder`, if it came from these very files and settings."""
    try:
        summary = read_summary(folder)
    except InputError:
        return None
    return summary if summary.get("fingerprint") == _fingerprint(scan, settings, masks, report) else None


@all_or_none()
def save_analysis(
    scan: Scan,
    folder: StrPath,
    settings: Settings | None = None,
    *,
    masks: bool = False,
    report: bool = True,
    workers: int | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Analysis:
    """Analyse a scan and write its tables, summary, report and, if asked, phase images."""
    folder, settings = Path(folder), settings or Settings()
    if (folder / "phases.tif").resolve() in {path.resolve() for path in scan.files}:
        raise InputError(f"{folder}: the results would replace the scan itself; choose another folder")
    earlier = (folder / SUMMARY).exists()
    if earlier:
        read_summary(folder)  # somebody else's file of that name is not ours to replace
    with ExitStack() as files:
        sinks: list[SliceSink] = []
        for kind in ("voids", "stones"):
            scratch = files.enter_context(atomic_path(folder / f"{kind}.csv"))
            sinks.append(
                _ObjectTable(kind, files.enter_context(scratch.open("w", encoding="utf-8", newline="")).write)
            )
        if masks:
            stack = _PhaseStack(
                files.enter_context(tiff_stack(folder / "phases.tif", scan.pixel_size_mm, len(scan) > 5000))
            )
            sinks.append(stack)
        if report:
            from ctmeso.report import Previews, write_report

            sinks.append(previews := Previews(scan))
        analysis = analyze(scan, settings, workers=workers, sinks=sinks, on_progress=on_progress)
        if masks:
            stack.pad_to(len(scan))
    parameters = analysis.summary["parameters"]
    by_parameter = {key: [item[key] for item in parameters.values()] for key in ("mean", "sd", "slices")}
    tables: dict[str, Any] = {
        "slices": analysis.slices
        | {"image": [Path(scan.source.names[k - 1]).name for k in analysis.slices["slice"]]},
        "radial": analysis.radial,
        "specimen": {"parameter": list(parameters), **by_parameter},
    }
    if analysis.pores:
        tables["voids_3d"] = analysis.pores.table
    for name, columns in tables.items():
        write_table(folder / f"{name}.csv", columns)
    if report:
        write_report(folder / "report.html", analysis, previews)
    fingerprint = _fingerprint(scan, settings, masks, report)
    write_text(folder / SUMMARY, to_json(analysis.summary | {"fingerprint": fingerprint}, indent=1))
    # The summary marks a finished folder, so the old one goes first and the new one appears last.
    for name in (SUMMARY, *_OPTIONAL_FILES) if earlier else ():
        (folder / name).unlink(missing_ok=True)
    return analysis
