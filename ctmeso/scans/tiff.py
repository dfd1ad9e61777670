"""TIFF slices and stacks, with the scale that ImageJ and OME store in them."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ctmeso.scans.raw import raw_loaders
from ctmeso.scans.source import Source, check_size, reading, square_pixel
from mixdata.errors import InputError
from mixdata.files import atomic_path

SIMULATOR = "ctmeso simulate"
TIFF_SUFFIXES = (".tif", ".tiff")
_MM_PER_UNIT = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "\\u00b5m": 1e-3, "micron": 1e-3,
                "microns": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1000.0}  # fmt: skip


def _is_thumbnail(page: Any) -> bool:
    return page.keyframe.is_reduced


def _tiff_page(page: Any, lock: Any = None) -> np.ndarray:
    frame = page.keyframe
    check_size(page.parent.filehandle.path, frame.imagelength, frame.imagewidth)
    pixels = page.asarray(lock=lock, maxworkers=1)
    if frame.photometric == 0 and pixels.dtype.kind in "ub":  # white is zero
        pixels = ~pixels
    return np.moveaxis(pixels, 0, -1) if frame.axes.startswith("S") else pixels


def load_tiff(path: Path) -> np.ndarray:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        if len(tiff.pages) > 1 and not _is_thumbnail(tiff.pages[1]):
            raise InputError(f"{path}: holds {len(tiff.pages)} pages; name this file, not its folder")
        return _tiff_page(tiff.pages.first)


def _tiff_scale(tiff: Any, source: Source) -> None:
    page, path = tiff.pages.first, tiff.filehandle.path
    across, down = (float(value) for value in page.resolution)
    imagej = tiff.imagej_metadata or {}
    if tiff.is_ome:
        import tifffile

        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
        pixels = (pixels[0] if isinstance(pixels, list) else pixels)["Pixels"]
        x, y, z = (
            pixels.get(f"PhysicalSize{axis}", 0)
            * _MM_PER_UNIT.get(pixels.get(f"PhysicalSize{axis}Unit", "µm"), 0)
            for axis in "XYZ"
        )
        source.pixel_size_mm, source.slice_spacing_mm = square_pixel(path, x, y or x) or None, z or None
    elif (unit := _MM_PER_UNIT.get(str(imagej.get("unit")).lower())) and across and down:
        source.pixel_size_mm = square_pixel(path, unit / across, unit / down)
        if "spacing" in imagej:
            source.slice_spacing_mm = imagej["spacing"] * _MM_PER_UNIT.get(
                str(imagej.get("zunit")).lower(), unit
            )
    elif page.resolutionunit in (2, 3) and across > 1 and down > 1:
        dots = across * (2.54 if page.resolutionunit == 3 else 1)
        source.dots_per_inch = dots
        if page.resolutionunit == 3 and all(abs(dots - usual) > 0.6 for usual in (72, 96, 120, 150, 300)):
            source.pixel_size_mm = square_pixel(path, 10 / across, 10 / down)


class _Complaints(logging.Handler):
    """tifffile logs a broken chain of pages and carries on with those before the break."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def open_tiff(path: Path) -> Source:
    import tifffile

    complaints = _Complaints()
    with reading(path), ExitStack() as files:
        tifffile.logger().addHandler(complaints)
        try:
            tiff = files.enter_context(tifffile.TiffFile(path))
            complaints.messages.clear()  # a bad tag of the first page loses no slice
            pages = [page for page in tiff.pages if not _is_thumbnail(page)]
        finally:
            tifffile.logger().removeHandler(complaints)
        if not pages or any("offset" in text or "corrupted" in text for text in complaints.messages):
            raise InputError(f"{path}: the file is cut short or damaged after page {len(pages)}")
        imagej = tiff.imagej_metadata or {}
        if imagej.get("channels", 1) > 1 or min(imagej.get("slices", 1), imagej.get("frames", 1)) > 1:
            raise InputError(f"{path}: holds several channels or times; save one of them as a plain stack")
        lock = threading.RLock()
        loaders: list[Callable[[], np.ndarray]] = [partial(_tiff_page, page, lock) for page in pages]
        if len(pages) == 1 and imagej.get("images", 1) > 1:  # ImageJ writes one header for stacks over 4 GB
            first = tiff.pages.first
            kind = np.dtype(first.dtype).newbyteorder(tiff.byteorder)
            loaders = raw_loaders(path, kind, (imagej["images"], *first.shape), first.dataoffsets[0])
        names = [f"{path} page {number + 1}" for number in range(len(loaders))]
        source = Source(names if len(names) > 1 else [str(path)], loaders)
        source.simulated = tiff.pages.first.software == SIMULATOR
        _tiff_scale(tiff, source)
        source.open_files = files.pop_all()
    return source


@contextmanager
def tiff_stack(path: Path, pixel_mm: float, large: bool = False) -> Iterator[Callable[[np.ndarray], None]]:
    """Write a compressed TIFF page by page, atomically."""
    import tifffile

    with atomic_path(path) as scratch, tifffile.TiffWriter(scratch, bigtiff=large) as tiff:

        def append(page: np.ndarray) -> None:
            tiff.write(
                page,
                photometric="minisblack",
                compression="zlib",
                compressionargs={"level": 1},
                metadata=None,
                resolution=(10 / pixel_mm,) * 2,
                resolutionunit="CENTIMETER",
                maxworkers=1,
            )

        yield append
