"""PNG, BMP and JPEG slices."""

from functools import partial
from pathlib import Path

import numpy as np

from ctmeso.scans.source import Source, check_size, reading

PICTURE_SUFFIXES = (".png", ".bmp", ".jpg", ".jpeg")


def load_picture(path: Path) -> np.ndarray:
    from PIL import Image

    with Image.open(path) as picture:
        check_size(path, picture.height, picture.width)
        if picture.mode == "P" and len(picture.getcolors() or ()) <= 4:  # a mask: its indices are the labels
            return np.asarray(picture)
        keeps_values = picture.mode in ("1", "L", "I", "F", "RGB", "RGBA") or picture.mode.startswith("I;")
        return np.asarray(picture if keeps_values else picture.convert("RGB"))


def open_picture(path: Path) -> Source:
    from PIL import Image

    with reading(path), Image.open(path) as picture:
        dots = float(picture.info.get("dpi", (0,))[0])
    return Source([str(path)], [partial(load_picture, path)], dots_per_inch=dots or None)
