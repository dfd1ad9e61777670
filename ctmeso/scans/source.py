"""What every reader of slices returns, and the checks that they share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import numpy as np

from mixdata.errors import InputError

MAX_SLICE_PIXELS = 80_000_000


@dataclass
class Source:
    """The slices of a file or series, and the scale that it states."""

    names: list[str]
    loaders: list[Callable[[], np.ndarray]]
    pixel_size_mm: float | None = None
    slice_spacing_mm: float | None = None
    dots_per_inch: float | None = None
    """Only ever quoted to the user: most programs write a default here."""
    simulated: bool = False
    open_files: ExitStack = field(default_factory=ExitStack)


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Name the file in whatever a decoder raises, which for damaged files can be any exception."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{name}: cannot be read as an image ({error})") from None


def check_size(name: object, height: int, width: int) -> None:
    if height * width > MAX_SLICE_PIXELS:
        raise InputError(
            f"{name}: {width} x {height} pixels is over the limit of {MAX_SLICE_PIXELS:,} a slice"
        )


def square_pixel(name: object, width_mm: float, height_mm: float) -> float:
    if abs(width_mm - height_mm) > 0.005 * width_mm:
        raise InputError(
            f"{name}: pixels of {width_mm:g} x {height_mm:g} mm are not square; resample the scan"
        )
    return width_mm
