"""The background of a scan: its colour under uneven light, and how far each pixel is from it."""

from functools import reduce

import cv2
import numpy as np

# As a share of the objects' contrast: what is fainter than this is paper, and what is stronger may be a pale part.
PALE = 0.16
THUMBNAIL = 96
# Grey levels. Darker paper does not show how it is lit.
LIT = 100
# Keeps the surface level where the background shows in only a corner or two.
RIDGE = np.array([0] + [1e-3] * 8)


def paper_under(pixels: np.ndarray, sheet: np.ndarray | None, stated: str) -> np.ndarray:
    """A thumbnail of the paper: a smooth surface through its bare pixels, grown from those along its rim."""
    # Samples, since averages would mix crowded seeds into the paper.
    step = -(-max(pixels.shape[:2]) // THUMBNAIL)
    size = [max(2, length // step) for length in pixels.shape[1::-1]]
    fine = cv2.resize(pixels, (3 * size[0], 3 * size[1]), interpolation=cv2.INTER_LINEAR)
    small = np.ascontiguousarray(np.atleast_3d(cv2.medianBlur(fine, 3))[1::3, 1::3])
    rows, columns, _ = small.shape
    within = np.ones((rows, columns), bool)
    if sheet is not None:
        within = cv2.resize(sheet.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA) > 0.99
    y, x = np.mgrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j].reshape(2, -1)
    # Light falls off towards the corners faster than a quadratic does.
    terms = np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y, x**4, y**4, x * x * y * y])
    colours = small.reshape(rows * columns, -1)
    rim = _rim(within, x, y)
    if stated == "auto":
        colour = np.median(colours[rim], axis=0)
    else:
        colour = np.quantile(colours, 0.95 if stated == "light" else 0.05, axis=0)
    colours = colours - colour.astype(np.float32)
    surface = np.zeros_like(colours)
    steps = _furthest(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, square(3)))
    plain = np.zeros(rows * columns, bool)
    for attempt in range(10):
        distance = np.abs(colours - surface).T.copy().max(axis=0)
        counted = distance[within.ravel()]
        tolerance = max(PALE * contrast_of(counted), counted.min())
        before, plain = plain, within.ravel() & (distance <= tolerance)
        if attempt == 0 and stated == "auto":
            plain = _expanse(steps, within, rim, otherwise=plain)
        if attempt > 2 and (plain != before).mean() < 0.002:
            break
        # OpenCV multiplies, because BLAS would wake its threads for these small matrices.
        known = np.hstack([terms, colours])[plain]
        normal, moments = np.hsplit(cv2.mulTransposed(known, aTa=True)[: len(RIDGE)], [len(RIDGE)])
        weights = np.linalg.solve(normal + len(known) * np.diag(RIDGE), moments)
        surface = cv2.gemm(terms, weights, 1, np.empty(0), 0).astype(np.float32)
        if attempt >= 2:
            # No formula fits every lamp, so what is left over nearby is added.
            weight = (plain & (steps.ravel() < tolerance / 2)).astype(np.float32).reshape(rows, columns, 1)
            left_over = (colours - surface).reshape(small.shape) * weight
            surface += (_spread(left_over) / (_spread(weight) + 0.01)).reshape(surface.shape)
    return (colour + surface).reshape(small.shape).astype(np.float32)


def strength_of(pixels: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """How far each pixel is from the paper, in the channel where it is furthest."""
    return cv2.GaussianBlur(distance_between(pixels, paper), (0, 0), 0.6)


def distance_between(pixels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return _furthest(cv2.absdiff(pixels, colours))


def light_gain(paper: np.ndarray) -> np.ndarray:
    """What makes up for the contrast that is lost where less light falls."""
    light = paper.max(axis=2)
    usual = np.median(light)
    return usual / np.maximum(light, usual / 3) if usual > LIT else np.ones_like(light)


def contrast_of(strength: np.ndarray) -> float:
    """The typical strength of the objects: the median above Otsu's threshold."""
    top = float(strength.max())
    if not 1e-3 < top < np.inf:
        return 0
    levels = cv2.convertScaleAbs(strength, alpha=255 / top)
    threshold, _ = cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()[int(threshold) + 1 :].cumsum()
    return (threshold + 1 + float(np.searchsorted(counts, counts[-1] / 2))) * top / 255


def shrunk(pixels: np.ndarray, side: int) -> np.ndarray:
    shrink = max(pixels.shape[:2]) / side
    if shrink <= 1:
        return pixels
    size = [max(2, round(length / shrink)) for length in pixels.shape[1::-1]]
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def enlarged(thumbnail: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(thumbnail, like.shape[1::-1]).reshape(like.shape)


def square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _rim(within: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The pixels that vote on the paper's colour. An object that is cropped tight leaves little but the corners."""
    depths = cv2.distanceTransform(np.pad(within, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    rim = np.flatnonzero((depths == 1) | (depths == 3))
    corners = [rim[np.argmax(right * x[rim] + down * y[rim])] for right in (-1, 1) for down in (-1, 1)]
    return np.concatenate([rim, np.repeat(corners, len(rim) // 8)])


def _expanse(steps: np.ndarray, within: np.ndarray, rim: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """The region with no edge in it that holds most of the rim, however much its light varies."""
    is_smooth = within & (steps <= PALE * contrast_of(steps))
    regions = cv2.connectedComponents(is_smooth.view(np.uint8), connectivity=4)[1].ravel()
    votes = np.bincount(regions[np.unique(rim)])
    return regions == votes.argmax() if votes.argmax() and votes.max() > 0.6 * votes.sum() else otherwise


def _furthest(differences: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(reduce(np.maximum, np.atleast_3d(differences).transpose(2, 0, 1)))


def _spread(values: np.ndarray) -> np.ndarray:
    return np.atleast_3d(cv2.GaussianBlur(values, (31, 31), THUMBNAIL / 16))
