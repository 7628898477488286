"""The part of a photograph that is picture, without the padding around it.

Padding meets the picture in long straight edges, which would be the easiest thing for a grammar to learn.
"""

import cv2
import numpy as np

PADDING_TOLERANCE = 12  # Grey levels; above the ringing of a JPEG.
LONG_EDGE = 0.3  # Of the square root of the picture's area.


def picture_hull(grey: np.ndarray) -> np.ndarray:
    """The corners (n, 2) of the convex hull of whatever differs from the border's commonest shade."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    shade = np.full_like(grey, np.bincount(border).argmax())
    content = (cv2.absdiff(cv2.medianBlur(grey, 3), shade) > PADDING_TOLERANCE).astype(np.uint8)
    contours, _ = cv2.findContours(content, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if contours:
        hull = cv2.approxPolyDP(cv2.convexHull(np.concatenate(contours)), 2, True)[:, 0]
        if cv2.contourArea(hull) > grey.size / 50:
            return hull.astype(float)
    height, width = grey.shape
    return np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]], float)


def picture_mask(hull: np.ndarray, shape: tuple[int, int], width: int) -> np.ndarray:
    """255 within `width` pixels of the hull, but 0 that near to its long edges.

    Around an object on a plain ground, the long edges only bridge its hollows, so it loses little.
    """
    corners = np.rint(hull).astype(np.int32)
    mask = np.zeros(shape, np.uint8)
    cv2.fillConvexPoly(mask, corners, 255)
    cv2.polylines(mask, [corners], True, 255, 2 * width)
    edges = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
    is_long = np.hypot(*(edges[:, 0] - edges[:, 1]).T) > LONG_EDGE * np.sqrt(cv2.contourArea(corners))
    cv2.polylines(mask, list(edges[is_long]), False, 0, 2 * width + 1)
    return mask
