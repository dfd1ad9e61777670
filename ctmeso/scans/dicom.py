"""DICOM series and multi-frame files."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ctmeso.scans.source import Source, check_size, reading, square_pixel
from mixdata.errors import InputError


def is_dicom(path: Path) -> bool:
    if path.suffix.lower() in (".dcm", ".ima"):
        return True
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM" and path.name.upper() != "DICOMDIR"


def _dicom_item(header: Any, frame: int, group: str, keyword: str) -> Any:
    """An attribute of a classic image, or of one frame of an enhanced one."""
    for sequence, index in (
        ("PerFrameFunctionalGroupsSequence", frame),
        ("SharedFunctionalGroupsSequence", 0),
    ):
        if sequence in header and group in header[sequence][index]:
            return header[sequence][index][group][0].get(keyword)
    return header.get(keyword)


def _load_dicom(path: Path, frame: int, slope: float, intercept: float, inverted: bool) -> np.ndarray:
    from pydicom.pixels import pixel_array

    values = pixel_array(path, index=frame).astype(np.float32) * slope + intercept
    return -values if inverted else values


def open_dicom(paths: list[Path], gaps_allowed: bool) -> Source:
    """One series, ordered by position along the slice normal rather than by name."""
    import pydicom

    names, loaders, depths, numbers, series = [], [], [], [], set()
    for path in paths:
        with reading(path):
            header = pydicom.dcmread(path, stop_before_pixels=True)
            check_size(path, header.Rows, header.Columns)
            series.add(header.get("SeriesInstanceUID"))
            frames = int(header.get("NumberOfFrames") or 1)
            for frame in range(frames):
                item = partial(_dicom_item, header, frame)
                slope, intercept = (
                    item("PixelValueTransformationSequence", f"Rescale{key}")
                    for key in ("Slope", "Intercept")
                )
                inverted = header.get("PhotometricInterpretation") == "MONOCHROME1"
                names.append(f"{path} frame {frame + 1}" if frames > 1 else str(path))
                loaders.append(
                    partial(_load_dicom, path, frame, float(slope or 1), float(intercept or 0), inverted)
                )
                axes = np.array(
                    item("PlaneOrientationSequence", "ImageOrientationPatient") or (1, 0, 0, 0, 1, 0), float
                )
                position = item("PlanePositionSequence", "ImagePositionPatient")
                placed = position and (frames == 1 or "PerFrameFunctionalGroupsSequence" in header)
                depths.append(np.cross(axes[:3], axes[3:]) @ np.array(position, float) if placed else np.nan)
                numbers.append(float(header.get("InstanceNumber") or np.nan) + frame)
    if len(series) > 1:
        raise InputError(
            f"{paths[0].parent}: holds {len(series)} DICOM series; put each in a folder of its own"
        )
    positioned = not np.isnan(depths).any()
    keys = np.array(depths if positioned else np.arange(len(names)) if np.isnan(numbers).any() else numbers)
    order = np.argsort(keys, kind="stable")
    source = Source([names[index] for index in order], [loaders[index] for index in order])
    if pixel := item("PixelMeasuresSequence", "PixelSpacing"):
        source.pixel_size_mm = square_pixel(paths[0], float(pixel[1]), float(pixel[0]))
    steps = np.diff(keys[order])
    if steps.size and not gaps_allowed:
        usual = float(np.sort(steps)[(steps.size - 1) // 2])
        for index in np.flatnonzero((np.abs(steps - usual) > 0.2 * usual) | (steps == 0))[:1]:
            fault = "a slice is missing" if steps[index] > usual else "the position is repeated or uneven"
            raise InputError(f"{fault} between {source.names[index]} and {source.names[index + 1]}")
        stated = abs(float(item("PixelMeasuresSequence", "SpacingBetweenSlices") or 0))
        source.slice_spacing_mm = float(steps.mean()) if positioned else stated or None
    return source
