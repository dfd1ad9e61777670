"""Many specimens in one run that can be interrupted and resumed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from natsort import natsorted

from ctmeso.results import SUMMARY, finished_summary, read_summary, save_analysis
from ctmeso.scans.scan import Scan
from ctmeso.settings import Settings
from mixdata.commands import progress
from mixdata.errors import InputError
from mixdata.files import StrPath
from mixdata.tables import write_table

SPECIMENS = "specimens.csv"


@dataclass
class Batch:
    summaries: dict[str, dict[str, Any]] = field(default_factory=dict)
    resumed: list[str] = field(default_factory=list)
    """Specimens whose results were already there."""
    failed: dict[str, str] = field(default_factory=dict)


def specimen_names(paths: Sequence[StrPath]) -> list[str]:
    """A distinct folder name for each scan: its own name, with its parents' where names repeat."""
    parts = [
        (*(full := Path(path).resolve()).parent.parts[1:], full.name if full.is_dir() else full.stem)
        for path in paths
    ]
    for depth in range(1, max(map(len, parts)) + 1):
        names = ["_".join(part[-depth:]) for part in parts]
        if len({name.casefold() for name in names}) == len(names):
            return names
    twice = next(
        path
        for path, name in zip(paths, names, strict=True)
        if [n.casefold() for n in names].count(name.casefold()) > 1
    )
    raise InputError(f"{twice}: is given twice, or shares its name with another scan")


def write_specimens(path: StrPath, summaries: dict[str, dict[str, Any]]) -> None:
    """One row for each specimen, with the mean and standard deviation of every parameter."""
    columns: dict[str, list[Any]] = {"specimen": list(summaries)}
    columns["slices"] = [summary["slices"] for summary in summaries.values()]
    for name in next(iter(summaries.values()))["parameters"]:
        for key, suffix in (("mean", ""), ("sd", "_sd")):
            columns[name + suffix] = [summary["parameters"][name][key] for summary in summaries.values()]
    write_table(path, columns)


def _earlier(folder: Path, batch: Batch) -> dict[str, dict[str, Any]]:
    """The specimens that other runs left in the folder."""
    found = {}
    for file in natsorted(folder.glob(f"*/{SUMMARY}")):
        if file.parent.name not in batch.summaries.keys() | batch.failed.keys():
            with suppress(InputError):
                found[file.parent.name] = read_summary(file)
    return found


def analyze_many(
    paths: Sequence[StrPath],
    open_one: Callable[[StrPath], Scan],
    folder: StrPath,
    settings: Settings | None = None,
    *,
    masks: bool = False,
    report: bool = True,
    workers: int | None = None,
) -> Batch:
    """Analyse each scan into a folder of its own. A bad scan is recorded and does not stop the others."""
    batch, settings = Batch(), settings or Settings()
    for number, (path, name) in enumerate(zip(paths, specimen_names(paths), strict=True), 1):
        target = Path(folder) / name
        try:
            with open_one(path) as scan, progress(f"specimen {number} of {len(paths)}", len(scan)) as advance:
                if summary := finished_summary(scan, target, settings, masks, report):
                    batch.resumed.append(name)
                else:
                    summary = save_analysis(
                        scan,
                        target,
                        settings,
                        masks=masks,
                        report=report,
                        workers=workers,
                        on_progress=advance,
                    ).summary
            batch.summaries[name] = summary
        except InputError as error:
            batch.failed[name] = str(error)
            with suppress(OSError):
                target.rmdir()  # if nothing is in it
    if batch.summaries:
        write_specimens(Path(folder) / SPECIMENS, _earlier(Path(folder), batch) | batch.summaries)
    return batch
