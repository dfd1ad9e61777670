"""A scan with its calibration: the source of segmented slices for everything else."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ctmeso.measure.objects import GRADE_SIEVES_MM, label_voids
from ctmeso.scans.scan import Scan
from ctmeso.segment.calibration import Calibration, calibrate
from ctmeso.segment.outline import BrightSurroundings
from ctmeso.segment.phases import Phases, classify, flattened, phases_of_mask, threshold_voids, void_score
from ctmeso.settings import Settings, require_between
from mixdata.errors import InputError
from mixdata.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

CALIBRATION_SLICES = 12
CALIBRATION_PIXELS = 30_000_000
_NO_SPECIMEN = "no specimen was found; the images are blank, or need --specimen, --photo or --stones dark"
OWN_LABELS = "outside=0,void=1,mortar=2,aggregate=3"


def in_order(work: Callable[[Item], Result], items: Iterable[Item], workers: int | None) -> Iterator[Result]:
    """Map on threads (the kernels release the GIL), never far ahead of the consumer."""
    require_between("the number of workers", workers, 1, 1024)
    workers = workers or usable_cores()
    if workers == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers + 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _recognise_masks(image: np.ndarray, settings: Settings, name: str) -> Settings:
    """Take our own phase images as masks, and refuse to threshold anybody else's binary ones."""
    if settings.labels or np.unique(image[::7, ::7]).size > 4:
        return settings
    values = set(np.unique(image).tolist())
    if len(values) > 2 and values <= {0, 1, 2, 3} and 3 in values:
        return replace(settings, labels=OWN_LABELS)
    if values in ({0, 1}, {0, 255}, {0, 1, 2}):
        raise InputError(
            f"{name}: is a mask with the values {', '.join(f'{value:g}' for value in sorted(values))}; "
            f"say what they mean, such as --labels mortar=0,aggregate={max(values):g} "
            f"or mortar=0,void={max(values):g}"
        )
    return settings


class Segmenter:
    """Calibrates on a sample of the slices, then segments any of them, from any thread."""

    def __init__(self, scan: Scan, settings: Settings, workers: int | None = None) -> None:
        self.scan, self.workers = scan, workers
        middle = scan.read(len(scan) // 2)
        if (width_mm := max(middle.shape) * scan.pixel_size_mm) < GRADE_SIEVES_MM[-1]:
            raise InputError(
                f"{scan.name}: at {scan.pixel_size_mm:g} mm a pixel, a slice is {width_mm:.2g} mm wide, less "
                "than the finest stone; give --pixel-size in mm"
            )
        self.settings = settings = _recognise_masks(middle, settings, scan.name)
        self.separately = scan.sections or settings.photo
        self.calibration: Calibration | None = None
        if self.separately and settings.air_voids_percent is not None:
            raise InputError("measured air voids describe a whole scan, not separate sections")
        if settings.labels or self.separately:
            return
        count = min(len(scan), CALIBRATION_SLICES, max(3, CALIBRATION_PIXELS // middle.size))
        chosen = ((np.arange(count) + 0.5) * len(scan) / count).astype(int)
        images = [middle if index == len(scan) // 2 else scan.read(index) for index in chosen]
        self.calibration = self._calibrate(images)
        if self.calibration is None:
            raise InputError(f"{scan.name}: {_NO_SPECIMEN}")
        if settings.air_voids_percent is not None:
            self.calibration = self._match_air_voids(
                self.calibration, images, settings.air_voids_percent / 100
            )

    def _calibrate(self, images: list[np.ndarray]) -> Calibration | None:
        try:
            return calibrate(images, self.settings, self.scan.pixel_size_mm)
        except BrightSurroundings:
            raise InputError(
                f"{self.scan.name}: the specimen is darker than its surroundings; give --stones dark for "
                "inverted CT, --photo for a picture, or the outline with --specimen"
            ) from None

    def _match_air_voids(
        self, calibration: Calibration, sample: list[np.ndarray], ratio: float
    ) -> Calibration:
        edges = np.linspace(-0.5, 1.5, 4001)

        def scored(image: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
            prepared = flattened(image, calibration, self.settings)
            return prepared and (void_score(prepared[1], calibration), prepared[0])

        def histogram(index: int) -> np.ndarray:
            scores = scored(self.scan.read(index))
            values = np.clip(scores[0][scores[1] > 0], edges[0], edges[-1]) if scores else np.empty(0)
            return np.histogram(values, edges.size - 1, (edges[0], edges[-1]))[0]

        below = np.cumsum(sum(in_order(histogram, range(len(self.scan)), self.workers)))
        probes = [scores for scores in map(scored, sample) if scores]
        surviving = 1.0
        for _ in range(4):  # specks under the least void size are dropped later, so aim that much higher
            threshold = float(np.interp(ratio / surviving, below / below[-1], edges[1:]))
            voids = [threshold_voids(score, specimen, threshold) for score, specimen in probes]
            kept = sum(np.count_nonzero(label_voids(void, self.settings.min_void_px)[0]) for void in voids)
            surviving = max(0.2, (kept + 1) / (sum(map(np.count_nonzero, voids)) + 1))
        if threshold >= calibration.levels.mortar:
            raise InputError(
                f"{self.scan.name}: {100 * ratio:g}% air voids cannot be matched: half of the mortar would "
                "have to count as void"
            )
        return replace(calibration, void_threshold=threshold)

    def phases(self, index: int, image: np.ndarray) -> Phases | None:
        """The phases of slice `index`, whose pixels are `image`, or None if it is blank."""
        settings, pixel_mm = self.settings, self.scan.pixel_size_mm
        if settings.labels:
            return phases_of_mask(image, settings.label_values(), settings, self.scan.source.names[index])
        calibration = self.calibration or self._calibrate([image])
        return classify(image, calibration, settings, pixel_mm) if calibration else None

    def each(self, work: Callable[[np.ndarray, Phases, int], Result]) -> Iterator[tuple[int, Result]]:
        """The index and `work(image, phases, index)` of each slice that is not blank, in order."""

        def segment(index: int) -> tuple[int, Result | None]:
            image = self.scan.read(index)
            phases = self.phases(index, image)
            return index, work(image, phases, index) if phases else None

        last = None
        for index, result in in_order(
            segment, range(len(self.scan)), self.workers if len(self.scan) > 1 else 1
        ):
            if result is None:
                continue
            if last is not None and index > last + 1 and not self.separately:
                raise InputError(
                    f"{self.scan.source.names[last + 1]}: is blank or much darker, between slices that show "
                    "the specimen; replace it, or give --sections to leave it out"
                )
            last = index
            yield index, result
        if last is None:
            raise InputError(f"{self.scan.name}: {_NO_SPECIMEN}")

    def record(self) -> dict[str, Any]:
        return self.calibration.record() if self.calibration else {}
