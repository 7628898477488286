"""Tells objects from a plain background, which may be unevenly lit."""

import cv2
import numpy as np
from scipy import ndimage

from shapegram.errors import InputError

# As shares of the objects' contrast: what counts as a pale part, and where an edge lies.
PALE = 0.16
EDGE = 0.5
# As a share of the picture's longer side: parts narrower than this are thin.
THIN = 0.03
# A pixel this near to the strongest of its neighbours is on top of a part, and not on its blurred flank.
CREST = 0.9
THUMBNAIL = 96


def frame_of(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def scan_field(channels: np.ndarray, max_side: int, background: str) -> np.ndarray:
    """A field that is positive on the objects and crosses zero at their edges, with no side over `max_side`."""
    pixels = _shrunk(channels, max_side).astype(np.float32)
    paper, noise = _background(_shrunk(pixels, THUMBNAIL), background)
    pixels -= np.atleast_3d(cv2.resize(paper, pixels.shape[1::-1]))
    strength = np.abs(pixels[..., 0])
    for channel in range(1, pixels.shape[2]):
        np.maximum(strength, np.abs(pixels[..., channel]), out=strength)
    strength = cv2.GaussianBlur(strength, (0, 0), 0.6)
    contrast = _contrast(strength)
    quiet = strength[::3, ::3][strength[::3, ::3] <= EDGE * contrast]
    grain, clutter = np.quantile(quiet, [0.5, 0.75]) if len(quiet) else (contrast, contrast)
    if not contrast > 6 * noise or (background == "auto" and clutter > PALE * contrast):
        raise InputError(
            "nothing stands out from a plain background; set background=light or background=dark if it has one, "
            "or keep photographs with kind=images"
        )
    field = strength - _edge_level(strength, max(PALE * contrast, 4 * grain), contrast)
    _clear_scanner_edges(field)
    return field


def _shrunk(pixels: np.ndarray, side: int) -> np.ndarray:
    shrink = max(pixels.shape[:2]) / side
    if shrink <= 1:
        return pixels
    size = [max(2, round(length / shrink)) for length in pixels.shape[1::-1]]
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def _background(small: np.ndarray, stated: str) -> tuple[np.ndarray, float]:
    """A quadratic surface through the background's pixels, grown from those along the frame, and their scatter."""
    rows, columns, _ = small.shape
    y, x = np.mgrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j].reshape(2, -1)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y])
    colours = small.reshape(rows * columns, -1).astype(float)
    index = np.arange(rows * columns).reshape(rows, columns)
    frame = np.concatenate([frame_of(index), frame_of(index[2:-2, 2:-2] if min(rows, columns) > 8 else index)])
    if stated == "auto":
        corners = np.repeat(index[[0, 0, -1, -1], [0, -1, 0, -1]], len(frame) // 8)
        colour = np.median(colours[np.concatenate([frame, corners])], axis=0)
    else:
        colour = np.quantile(colours, 0.95 if stated == "light" else 0.05, axis=0)
    surface = np.tile(colour, (len(colours), 1))
    for _ in range(4):
        distance = np.abs(colours - surface).max(axis=1)
        plain = distance <= max(PALE * _contrast(distance.astype(np.float32)), distance.min())
        # The ridge keeps the surface level where the background shows in only a corner or two.
        normal = terms[plain].T @ terms[plain] + 1e-3 * plain.sum() * np.diag([0, 1, 1, 1, 1, 1])
        surface = colour + terms @ np.linalg.solve(normal, terms[plain].T @ (colours[plain] - colour))
    distance = np.abs(colours - surface).max(axis=1)
    noise = np.quantile(distance[frame], 0.4) if stated == "auto" else 0
    return surface.reshape(small.shape).astype(np.float32), float(noise)


def _contrast(strength: np.ndarray) -> float:
    """The typical strength of the objects: the median above Otsu's threshold."""
    top = float(strength.max())
    if not 0 < top < np.inf:
        return 0
    levels = (strength * (255 / top)).astype(np.uint8).reshape(-1, 1)
    threshold, _ = cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)
    counts = np.bincount(levels.ravel(), minlength=256)[int(threshold) + 1 :].cumsum()
    return (threshold + 1 + float(np.searchsorted(counts, counts[-1] / 2))) * top / 255


def _edge_level(strength: np.ndarray, pale: float, contrast: float) -> np.ndarray:
    """Half the objects' contrast, lowered round each pale part to half of its own.

    A shadow is as faint as a stalk, but it only fades away from an edge: it is neither a ridge nor a broad plateau.
    """
    strong = EDGE * contrast
    width = max(5, round(THIN * max(strength.shape))) | 1
    body = cv2.morphologyEx(strength, cv2.MORPH_OPEN, _square(width))
    ridges = strength - body > pale
    crests = strength >= CREST * cv2.dilate(strength, _square(3))
    faint = (strength > pale) & (strength < 1.5 * strong)
    plateaus = cv2.morphologyEx(faint.view(np.uint8), cv2.MORPH_OPEN, _square(width)) > 0
    seeds = np.where(((ridges & (body < strong)) | plateaus) & crests, strength, np.float32(0))
    nearby = cv2.dilate(seeds, _square(7))
    level = np.where(nearby > 0, np.clip(EDGE * nearby, min(pale, strong), strong), np.float32(strong))
    return cv2.blur(level, (3, 3))


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _clear_scanner_edges(field: np.ndarray) -> None:
    """Clears the thin strips that a scanner's lid or the paper's edge leaves along the frame."""
    inside = field > 0
    if not frame_of(inside).any():
        return
    depth = max(2, round(THIN * min(field.shape)))
    regions, count = ndimage.label(inside, np.ones((3, 3)))
    strips = np.zeros(count + 1, bool)
    strips[frame_of(regions)] = True
    strips[regions[depth:-depth, depth:-depth]] = False
    field[strips[regions] & inside] = -1
