"""Plain pipelines for one 8-bit slice. As a command, the OpenCV one on all cores: plain_slices.py SLICE..."""

import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import tifffile
from scipy import ndimage
from skimage import filters, measure, morphology, segmentation


def with_scikit_image(image: np.ndarray) -> int:
    smooth = filters.median(image, morphology.disk(1))
    low, high = filters.threshold_multiotsu(smooth)
    stone = morphology.opening(smooth > high, morphology.disk(1))
    distance = ndimage.distance_transform_edt(stone)
    stones = segmentation.watershed(-distance, measure.label(morphology.h_maxima(distance, 1)), mask=stone)
    wanted = (
        "area",
        "centroid",
        "bbox",
        "perimeter",
        "axis_major_length",
        "axis_minor_length",
        "area_convex",
    )
    measure.regionprops_table(measure.label(segmentation.clear_border(smooth < low)), properties=wanted)
    measure.regionprops_table(stones, properties=wanted)
    turns = np.radians(np.arange(180))
    widths = [
        np.ptp(r.coords @ [np.cos(turns), np.sin(turns)], axis=0).min() for r in measure.regionprops(stones)
    ]
    return len(widths)


def with_opencv(image: np.ndarray) -> int:
    """OpenCV for every step but the watershed, since its own takes no mask."""
    smooth = cv2.medianBlur(image, 3)
    low, high = filters.threshold_multiotsu(hist=cv2.calcHist([smooth], [0], None, [256], [0, 256]).ravel())
    stone = cv2.morphologyEx((smooth > high).view(np.uint8), cv2.MORPH_OPEN, morphology.disk(1))
    distance = cv2.distanceTransform(stone, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    peaks = stone & (distance > cv2.dilate(distance, np.ones((7, 7), np.uint8)) - 1)
    stones = segmentation.watershed(-distance, cv2.connectedComponents(peaks)[1], mask=stone)
    voids = cv2.connectedComponents((smooth < low).view(np.uint8))[1]
    for labels in (voids, stones):
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            region = (labels[box] == label).view(np.uint8)
            edge = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0]
            (
                cv2.moments(region),
                cv2.arcLength(edge, True),
                cv2.contourArea(cv2.convexHull(edge)),
                cv2.minAreaRect(edge),
            )
    return int(stones.max())


if __name__ == "__main__":
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        print(
            sum(
                pool.map(
                    lambda path: with_opencv((tifffile.imread(path) // 180).astype(np.uint8)), sys.argv[1:]
                )
            )
        )
