"""A scan: slices in order, with their scale."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from natsort import natsorted, ns

from ctmeso.scans.dicom import is_dicom, open_dicom
from ctmeso.scans.pictures import PICTURE_SUFFIXES, load_picture, open_picture
from ctmeso.scans.raw import RAW_SUFFIXES, open_raw
from ctmeso.scans.series import numbered_series
from ctmeso.scans.source import Source, reading
from ctmeso.scans.tiff import TIFF_SUFFIXES, load_tiff, open_tiff
from ctmeso.settings import require_between
from mixdata.errors import InputError
from mixdata.files import StrPath


@dataclass(frozen=True)
class Scan:
    """Slices that are read when asked for. Use it in a `with` block to close its file."""

    name: str
    source: Source
    pixel_size_mm: float
    slice_spacing_mm: float | None
    sections: bool
    """The images were taken one by one, so they may differ in size and exposure."""
    raw: str | None = None
    files: tuple[Path, ...] = ()
    ignored: tuple[str, ...] = ()
    """Images in the folder that are not part of the numbered series."""

    def __len__(self) -> int:
        return len(self.source.names)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.source.open_files.close()

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The size that most slices have, so that the odd one gets the blame."""
        probes = sorted({0, len(self) // 2, len(self) - 1})
        return Counter(self._grey(index).shape for index in probes).most_common(1)[0][0]

    def _grey(self, index: int) -> np.ndarray:
        name = self.source.names[index]
        with reading(name):
            pixels = self.source.loaders[index]()
        if pixels.ndim == 3 and pixels.shape[2] <= 4:
            grey = pixels.shape[2] < 3 or (
                np.array_equal(pixels[..., 0], pixels[..., 1])
                and np.array_equal(pixels[..., 0], pixels[..., 2])
            )
            pixels = (
                pixels[..., 0]
                if grey
                else cv2.cvtColor(pixels[..., :3].astype(np.float32), cv2.COLOR_RGB2GRAY)
            )
        if pixels.ndim != 2 or min(pixels.shape) < 16 or pixels.dtype.kind not in "buif":
            raise InputError(
                f"{name}: {pixels.dtype} values of shape {pixels.shape} "
                f"are no slice of at least 16 x 16 pixels"
            )
        image = np.ascontiguousarray(pixels, np.float32)
        if pixels.dtype.kind == "f" and not (finite := np.isfinite(image)).all():
            # Reconstruction programs write NaN outside the field of view.
            image = np.where(finite, image, image[finite].min() if finite.any() else np.float32(0))
        return image

    def read(self, index: int) -> np.ndarray:
        """One slice as float32 grey values."""
        image = self._grey(index)
        if not self.sections and len(self) > 1 and image.shape != self.shape:
            raise InputError(
                f"{self.source.names[index]}: is {image.shape[1]} x {image.shape[0]} pixels, "
                f"but other slices "
                f"are {self.shape[1]} x {self.shape[0]}; for separate pictures give --sections"
            )
        return image


def _open_file(path: Path, raw: str | None, sections: bool) -> Source:
    suffix = path.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        return open_tiff(path)
    if suffix in PICTURE_SUFFIXES:
        return open_picture(path)
    if raw:
        return open_raw(path, raw)
    if is_dicom(path):
        return open_dicom([path], sections)
    if suffix in RAW_SUFFIXES:
        raise InputError(f"{path}: a raw volume needs its layout, such as --raw 1000x1000x400,uint16")
    raise InputError(f"{path}: is not TIFF, PNG, BMP, JPEG or DICOM; for a raw volume give --raw")


def _open_folder(folder: Path, raw: str | None, sections: bool) -> tuple[Source, list[Path], list[Path]]:
    entries = natsorted(
        (path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir()),
        key=lambda path: path.name,
        alg=ns.IGNORECASE,
    )
    suffixes = RAW_SUFFIXES if raw else TIFF_SUFFIXES + PICTURE_SUFFIXES
    if dicoms := [path for path in entries if path.suffix.lower() not in suffixes and is_dicom(path)]:
        alike = [
            path for path in entries if path.suffix == dicoms[0].suffix and path.name.upper() != "DICOMDIR"
        ]
        return open_dicom(dicoms, sections), dicoms, sorted(set(alike) - set(dicoms))
    paths, strays = [path for path in entries if path.suffix.lower() in suffixes], list[Path]()
    if not paths:
        if (folder / "summary.json").exists():
            raise InputError(f"{folder}: holds the results of an analysis; name the scan itself")
        raise InputError(f"{folder}: holds no TIFF, PNG, BMP, JPEG or DICOM images")
    if not sections:
        paths, strays = numbered_series(paths)
    source = _open_file(paths[0], raw, sections)
    if len(paths) > 1:
        source.open_files.close()
        if raw:
            parts = [open_raw(path, raw) for path in paths]
            source.names = [name for part in parts for name in part.names]
            source.loaders = [loader for part in parts for loader in part.loaders]
        else:
            source.names = [str(path) for path in paths]
            source.loaders = [
                partial(load_tiff if path.suffix.lower() in TIFF_SUFFIXES else load_picture, path)
                for path in paths
            ]
    return source, paths, strays


def open_scan(
    images: StrPath | np.ndarray | Sequence[np.ndarray],
    pixel_size_mm: float | None = None,
    slice_spacing_mm: float | None = None,
    *,
    raw: str | None = None,
    sections: bool = False,
) -> Scan:
    """Open a folder, a file, a 2-D array, or a 3-D array or list of slices.

    Sizes that are given replace those that the files state. `raw` is the layout of a raw volume, such
    as "1000x1000x400,uint16".
    """
    files: list[Path] = []
    strays: list[Path] = []
    if isinstance(images, str | os.PathLike):
        path = Path(images)
        name = str(path)
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir():
            source, files, strays = _open_folder(path, raw, sections)
        else:
            source, files = _open_file(path, raw, sections), [path]
    else:
        single = isinstance(images, np.ndarray) and (
            images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4)
        )
        slices = [images] if single else images
        if not len(slices):
            raise InputError("the scan has no slices")
        name = "array"
        source = Source(
            [f"slice {index + 1}" for index in range(len(slices))],
            [partial(np.asarray, one) for one in slices],
        )
    pixel_size_mm = source.pixel_size_mm if pixel_size_mm is None else pixel_size_mm
    slice_spacing_mm = source.slice_spacing_mm if slice_spacing_mm is None else slice_spacing_mm
    with source.open_files:
        if pixel_size_mm is None:
            hint = ""
            if dots := source.dots_per_inch:
                hint = f" (its {dots:.0f} dpi would be {25.4 / dots:.4g} mm, if from a flatbed scanner)"
            raise InputError(f"{name}: does not state its pixel size{hint}; give --pixel-size in mm")
        require_between("the pixel size in mm", pixel_size_mm, 1e-4, 5)
        require_between("the slice spacing in mm", slice_spacing_mm, 1e-4, 1000)
        source.open_files = source.open_files.pop_all()
    return Scan(
        name,
        source,
        pixel_size_mm,
        slice_spacing_mm,
        sections,
        raw,
        tuple(files),
        tuple(path.name for path in strays),
    )
