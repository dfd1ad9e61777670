"""ctmeso beside plain scikit-image and OpenCV pipelines, on simulated scans. `long` runs only when named."""

import json
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import tifffile
from peers.plain_slices import with_opencv, with_scikit_image
from side_by_side import (
    BIN,
    command_seconds,
    fastest,
    first_run_seconds,
    peer_seconds,
    print_row,
    run_measured,
    run_parts,
)
from threadpoolctl import threadpool_limits

import ctmeso
from mixdata import Gradation, band, write_mixes

CT = BIN / "ctmeso"
PIXEL_MM = 0.106
"""Makes the simulator's frame 1000 pixels wide."""
SCALE = "--pixel-size", PIXEL_MM


@cache
def specimen() -> ctmeso.VirtualSpecimen:
    return ctmeso.simulate(band("AC-13", fines=True).middle)


def write_scan(folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    files = [folder / f"{number}.tif" for number in range(count)]
    for file, depth in zip(files, specimen().depths(count), strict=True):
        tifffile.imwrite(file, specimen().slice_at(depth, ctmeso.Scanner(PIXEL_MM)).image)
    return files


def linked(folder: Path, files: list[Path]) -> Path:
    folder.mkdir()
    for number, file in enumerate(files):
        (folder / f"{number}.tif").hardlink_to(file)
    return folder


def measured(feature: str, size: str, *arguments: object, peer: tuple = ()) -> None:
    """Time a command once, and give its peak memory."""
    seconds, _, megabytes = run_measured(CT, *arguments)
    print_row(feature, f"command, {megabytes / 1e3:.2f} GB", size, seconds, *peer)


def slices(folder: Path) -> None:
    sandy = Gradation.from_passing((100, 95, 72, 52, 33, 15), (13.2, 9.5, 4.75, 2.36, 1.18, 0.6))
    body, file, job = ctmeso.simulate(sandy, height_mm=25), folder / "slice.tif", "One slice, 26 parameters"
    for pixel_mm in (PIXEL_MM, PIXEL_MM / 10**0.5):
        tifffile.imwrite(file, image := body.slice_at(12, ctmeso.Scanner(pixel_mm, cupping=0)).image)
        size, words = f"{len(image)} x {len(image)}", (CT, "analyze", file, "--pixel-size", pixel_mm)
        peers = {"OpenCV": with_opencv}
        if pixel_mm == PIXEL_MM:
            print_row(job, "command, first run", size, first_run_seconds(*words))
            peers["scikit-image"] = with_scikit_image
        print_row(
            job,
            "command",
            size,
            command_seconds(*words),
            "OpenCV script",
            peer_seconds("plain_slices.py", file),
        )
        image = (image // 180).astype(np.uint8)
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            ours = fastest(partial(ctmeso.analyze_slice, image, pixel_mm))
            for name, peer in peers.items():
                print_row(job, "Python, one core", size, ours, name, fastest(partial(peer, image)))


def scans(folder: Path) -> None:
    files = write_scan(folder / "full", 400)
    stacked = (*SCALE, "--slice-spacing", specimen().height_mm / 400)
    for chosen in (files[180:220], files):
        size, peer = f"{len(chosen)} slices", ("OpenCV script", peer_seconds("plain_slices.py", *chosen))
        scan = linked(folder / size, chosen)
        measured(
            "Scan with tables and report", size, "analyze", scan, *stacked, "-o", folder / "out", peer=peer
        )
    for chosen in (files[20::40], files[2::4]):
        size = f"{len(chosen)} sections"
        words = CT, "gradation", linked(folder / size, chosen), *SCALE
        if len(chosen) == 10:
            print_row("Gradation", "command, first run", size, first_run_seconds(*words))
        print_row("Gradation", "command", size, command_seconds(*words))
        with ctmeso.open_scan(folder / size, PIXEL_MM) as scan:
            print_row("Gradation", "Python", size, fastest(partial(ctmeso.estimate_gradation, scan)))
    measured("Gradation in 3-D", "400 slices", "gradation", folder / "full", *stacked)


def long(folder: Path) -> None:
    files = write_scan(folder / "full", 400)[20:380]  # short of the specimen's ends
    scan = linked(folder / "long", ((files + files[::-1]) * 6)[:4000])
    stacked = (*SCALE, "--slice-spacing", specimen().height_mm / 400)
    measured("Scan with tables and report", "4,000 slices", "analyze", scan, *stacked, "-o", folder / "out")


def models(folder: Path) -> None:
    """One slice's parameters, varied by a random linear law of the gradation, stand in for the analyses."""
    image = specimen().slice_at(30, ctmeso.Scanner(PIXEL_MM)).image
    summary = ctmeso.analyze(ctmeso.open_scan(image, PIXEL_MM)).summary
    rng, names = np.random.default_rng(0), list(summary["parameters"])
    law, model = rng.normal(size=(len(names), 8)), folder / "model.json"
    for count in (66, 660):
        mixes = {
            f"{k}{twin}": mix
            for k, mix in enumerate(band("AC-20", fines=True).sample(count))
            for twin in "ab"
        }
        for name, mix in mixes.items():
            means = np.exp(law @ mix.passing[1:9] + rng.normal(0, 0.03, len(names)))
            parameters = {key: {"mean": mean} for key, mean in zip(names, means.tolist(), strict=True)}
            (folder / name).mkdir(exist_ok=True)
            (folder / name / "summary.json").write_text(json.dumps(summary | {"parameters": parameters}))
        write_mixes(folder / "design.csv", mixes)
        size = f"{len(mixes):,} specimens"
        print_row(
            "Ten models, cross-validated",
            "command",
            size,
            command_seconds(CT, "fit", folder / "design.csv", "-o", model),
        )
        print_row(
            "Prediction with them", "command", size, command_seconds(CT, "predict", model, folder / "0a")
        )


def simulation(folder: Path) -> None:
    specimen()  # compiles the kernels
    for count in (10, 100):
        measured(
            "Virtual specimen",
            f"{count} slices",
            "simulate",
            "--band",
            "AC-13",
            "--slices",
            count,
            "-o",
            folder,
        )


if __name__ == "__main__":
    run_parts([slices, scans, models, simulation], [long])
