"""Volumes without a header."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ctmeso.scans.source import Source, check_size
from mixdata.errors import InputError

RAW_SUFFIXES = (".raw", ".vol", ".bin", ".dat", ".img")


def raw_loaders(
    path: Path, kind: np.dtype, shape: tuple[int, ...], offset: int
) -> list[Callable[[], np.ndarray]]:
    count = int(np.prod(shape[1:]))

    def load(index: int) -> np.ndarray:
        return np.fromfile(path, kind, count, offset=offset + index * count * kind.itemsize).reshape(
            shape[1:]
        )

    return [partial(load, index) for index in range(shape[0])]


def open_raw(path: Path, layout: str) -> Source:
    """A headerless volume. `layout` is WIDTHxHEIGHT[xSLICES],TYPE[,big][,header=BYTES]."""
    found = re.fullmatch(
        r"([1-9]\d*)x([1-9]\d*)(?:x(\d+))?,(u?int(?:8|16|32)|float(?:32|64))(,big)?(?:,header=(\d+))?",
        layout.lower().replace(" ", ""),
    )
    if not found:
        raise InputError(f"the raw layout {layout!r} is not like 1000x1000x400,uint16[,big][,header=BYTES]")
    width, height, header = int(found[1]), int(found[2]), int(found[6] or 0)
    check_size(path, height, width)
    kind = np.dtype(found[4]).newbyteorder(">" if found[5] else "<")
    size = path.stat().st_size
    count, left_over = divmod(size - header, width * height * kind.itemsize)
    if left_over or count < 1 or count != int(found[3] or count):
        raise InputError(f"{path}: its {size:,} bytes do not fit the layout {layout}")
    names = [f"{path} slice {number + 1}" for number in range(count)]
    return Source(names, raw_loaders(path, kind, (count, height, width), header))
