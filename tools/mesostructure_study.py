"""Run the mesostructure paper's design on simulated specimens, and measure every gradation method on it.

    python tools/mesostructure_study.py DIR

66 gradations over AC, SMA and OGFC, two specimens each, go through the real image pipeline. Each
gradation has stone shapes of its own. DIR keeps every finished step, so the run resumes, and several
processes can share it with --only. Nothing in ctmeso was tuned on these seeds.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from skimage.measure import label

import ctmeso
from ctmeso.measure.objects import measure_stones
from ctmeso.models.variables import PASSING, gradation_targets
from ctmeso.virtual.stones import Polyhedra, Stones
from mixdata import Gradation, band, write_mixes
from mixdata.commands import to_json
from mixdata.files import atomic_path, write_text

BANDS = (
    "AC-10",
    "AC-13",
    "AC-16",
    "AC-20",
    "SMA-10",
    "SMA-13",
    "SMA-16",
    "SMA-20",
    "OGFC-10",
    "OGFC-13",
    "OGFC-16",
)
SPECIMENS = 132
SECTIONS, STACK_SLICES = 10, 400
STACKS = range(22, 44, 2)
"""These are also scanned in full: one of each band."""
SIEVES = ("19", "16", "13.2", "9.5", "4.75", "2.36", "1.18")
DISTANCE = "mean_distance_mm_4.75-9.5"


def design(number: int) -> tuple[str, Gradation]:
    turn, kind = divmod(number // 2, len(BANDS))
    return BANDS[kind], band(BANDS[kind], fines=True).sample(turn + 1, seed=1)[turn]


def specimen(folder: Path, number: int) -> ctmeso.VirtualSpecimen:
    path = folder / "specimen.npz"
    if not path.exists():
        name, mix = design(number)
        voids = 20 if name.startswith("OGFC") else 4
        made = asdict(
            ctmeso.simulate(mix, air_voids_percent=voids, seed=number + 1, shape_seed=number // 2 + 1)
        )
        stones = made.pop("stones")
        with atomic_path(path) as scratch:
            np.savez(scratch, **stones.pop("shapes"), **stones, **made)
    with np.load(path) as stored:
        shapes = Polyhedra(*(stored[name] for name in ("planes", "starts", "volumes", "reaches")))
        stones = Stones(shapes, *(stored[name] for name in ("shape", "size_mm", "rotation", "centre_mm")))
        sizes = (float(stored[name]) for name in ("diameter_mm", "height_mm", "fines"))
        return ctmeso.VirtualSpecimen(stones, *sizes, stored["void_field"], int(stored["seed"]))


def measure(folder: Path, number: int, name: str, slices: int) -> None:
    if (folder / f"{name}.json").exists():
        return
    made = specimen(folder, number)
    images, counts, wide_px = [], np.zeros(4), 0.0
    for z in made.depths(slices):
        cut = made.slice_at(z)
        images.append(cut.image)
        counts += np.bincount(cut.phases.ravel(), minlength=4)
        if name == "sections":  # by the paper's definition, sections under 0.6 mm wide are mortar
            labels, found = label(cut.stones, return_num=True)
            wide_px += measure_stones(labels.astype(np.int32), found, 0.1)["area_mm2"].sum() / 0.01
    scan = ctmeso.open_scan(images, 0.1, made.height_mm / slices)
    record = {
        "estimate": ctmeso.estimate_gradation(scan, workers=1).record(),
        "truth": {size: 100 * made.gradation(with_fines=False).passing_at(float(size)) for size in SIEVES},
    }
    if name == "sections":
        summary = ctmeso.analyze(scan, workers=1).summary | {"simulated": True, "scan": folder.name}
        write_text(folder / "summary.json", to_json(summary))
        ratios = np.array([summary["void_ratio"], summary["aggregate_ratio"], summary["aggregate_ratio"]])
        record["ratio_errors"] = 100 * (ratios - np.array([counts[1], wide_px, counts[3]]) / counts[1:].sum())
    write_text(folder / f"{name}.json", to_json(record))


def score(title: str, answers: list[dict[str, Any]], truths: list[dict[str, float]]) -> None:
    """Print errors in points, and coverage where the sieve holds any stone back."""
    truth = np.array([[each[size] for size in SIEVES] for each in truths])
    value = np.array([[answer["passing"][size] for size in SIEVES] for answer in answers])
    low, high = np.array(
        [[answer["prediction_interval"][size] for size in SIEVES] for answer in answers]
    ).transpose(2, 0, 1)
    covered = np.ma.array((low - 0.005 <= truth) & (truth <= high + 0.005), mask=truth > 99.99)
    rows = {
        "mean absolute error": np.abs(value - truth),
        "bias": value - truth,
        "interval width": high - low,
        "coverage, %": 100 * covered,
    }
    for name, values in rows.items():
        print(
            f"| {title}: {name} | "
            + " | ".join(f"{x:.1f}" for x in (*np.ma.filled(values.mean(axis=0), np.nan), values.mean()))
            + " |"
        )


def regressions(root: Path, folders: list[Path]) -> None:
    from ctmeso.models import display

    write_mixes(
        root / "design.csv", {folder.name: design(number)[1] for number, folder in enumerate(folders)}
    )
    summaries, mixes = ctmeso.read_design(root / "design.csv")
    truths = [dict(zip(SIEVES, map(gradation_targets(mix).get, PASSING), strict=False)) for mix in mixes]
    answers: dict[str, list[Any]] = {"stepwise": [None] * len(mixes), "ridge": [None] * len(mixes)}
    part = np.arange(len(mixes)) // 2 % 6
    for held in range(6):  # intervals come from cross-validation, so testing them needs one more level
        train = np.flatnonzero(part != held)
        model = ctmeso.fit_model([summaries[k] for k in train], [mixes[k] for k in train])
        for method, found in answers.items():
            for k in np.flatnonzero(part == held):
                found[k] = model.predict_gradation(summaries[k], method)
    for method, found in answers.items():
        score(method, found, truths)
    for name, parameters in (("gradation", ()), ("distance", (DISTANCE,))):
        model = ctmeso.fit_model(summaries, mixes, parameters)
        model.save(root / f"{name}.json")
        display.plot_validation(model, root / f"{name}.png")
        print(f"\n{display.describe(model)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--only", type=int, nargs="+", help="work on these specimens, 0 to 131, and print nothing"
    )
    parser.add_argument(
        "--steps", nargs="+", default=["sections", "stack"], choices=["pack", "sections", "stack"]
    )
    arguments = parser.parse_args()
    folders = [arguments.folder / f"{design(n)[0]}_{n // 2 + 1:02}{'ab'[n % 2]}" for n in range(SPECIMENS)]
    for number in arguments.only or range(SPECIMENS):
        if "pack" in arguments.steps:
            specimen(folders[number], number)
        if "sections" in arguments.steps:
            measure(folders[number], number, "sections", SECTIONS)
        if "stack" in arguments.steps and number in STACKS:
            measure(folders[number], number, "stack", STACK_SLICES)
    if arguments.only:
        return
    print(
        f"| Simulated specimens; sieve in mm | {' | '.join(SIEVES)} | all |\n"
        + "|---" * (len(SIEVES) + 2)
        + "|"
    )
    for name in ("stack", "sections"):
        paths = [folder / f"{name}.json" for folder in folders]
        if records := [json.loads(path.read_bytes()) for path in paths if path.exists()]:
            score(f"{name} ({len(records)})", [r["estimate"] for r in records], [r["truth"] for r in records])
    if "sections" in arguments.steps:
        regressions(arguments.folder, folders)
        errors = np.abs([record["ratio_errors"] for record in records])
        print("\nErrors in points of the void ratio, the aggregate ratio, and that against all true stone:")
        print(f"mean {errors.mean(axis=0).round(2)}, worst {errors.max(axis=0).round(2)}")


if __name__ == "__main__":
    main()
