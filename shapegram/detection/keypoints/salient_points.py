"""The detectors that choose where keypoints are."""

from typing import Literal

import cv2
import numpy as np

KeypointFinder = Literal["dense", "sift", "kadir-brady"]

FINDER_SIDE = 320  # Detectors look at a picture of this longer side.
MOST_POINTS = 600
RADII = np.unique(np.rint(4 * 1.25 ** np.arange(11)).astype(int))
SHADES = 16


def salient_points(grey: np.ndarray, detector: KeypointFinder) -> np.ndarray | None:
    """Rows of (x, y, radius), or None if every place with some contrast is a keypoint."""
    if detector == "dense":
        return None
    zoom = max(FINDER_SIDE / max(grey.shape), 1 / min(grey.shape))
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    points = _blobs(small) if detector == "sift" else kadir_brady(small)
    centre = np.array([0.5, 0.5, 0])
    return (points + centre) / zoom - centre


def _blobs(grey: np.ndarray) -> np.ndarray:
    """Lowe's extrema of the difference of Gaussians. A cell of their descriptor is 1.5 times OpenCV's `size`."""
    found = cv2.SIFT.create(nfeatures=MOST_POINTS, contrastThreshold=0.01).detect(grey, None)
    return np.array([(*point.pt, 1.5 * point.size) for point in found]).reshape(-1, 3)


def kadir_brady(grey: np.ndarray) -> np.ndarray:
    """Kadir and Brady's salient regions (2001), most salient first, with square windows.

    A region is salient at a radius where the entropy of its shades peaks, by that entropy times the rate at which
    its histogram changes with the radius.
    """
    shades = np.eye(SHADES, dtype=np.float32)[grey // (256 // SHADES)]
    entropy, change = np.zeros((2, len(RADII), *grey[::2, ::2].shape), np.float32)
    previous = None
    for index, radius in enumerate(RADII):
        histogram = cv2.blur(shades, (2 * radius + 1,) * 2)[::2, ::2].clip(1e-9)
        entropy[index] = -(histogram * np.log(histogram)).sum(axis=2)
        if previous is not None:
            change[index] = abs(histogram - previous).sum(axis=2) * radius / (radius - RADII[index - 1])
        previous = histogram
    peaks = (entropy[1:-1] > entropy[:-2]) & (entropy[1:-1] > entropy[2:])
    saliency = peaks * entropy[1:-1] * (change[1:-1] + change[2:])
    nearby = np.stack([cv2.dilate(layer, np.ones((5, 5), np.uint8)) for layer in saliency])
    scale, row, column = np.nonzero((saliency == nearby) & (saliency > 1e-3))
    best = np.argsort(-saliency[scale, row, column], kind="stable")[:MOST_POINTS]
    return np.column_stack([2 * column, 2 * row, RADII[scale + 1]])[best].astype(float)
