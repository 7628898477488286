"""Graph paper and ruled paper: thin straight lines, in one direction or two, over most of the picture."""

import cv2
import numpy as np
from scipy import fft

from shapegram.io.paper import PALE, contrast_of, shrunk, square

# The picture is judged in tiles of this many pixels, at this size.
TILE = 48
SIDE = 768
# Grey levels a pixel. Gentler slopes are grain.
GRAIN = 1.5
# The widths of the median filters that are tried, as shares of the picture's longer side.
WIDTHS = (0.006, 0.012, 0.024)


def without_ruling(pixels: np.ndarray) -> np.ndarray | None:
    """The picture, from 0 to 255, under the narrowest median filter that erases its ruling. None if it has none."""
    slopes, is_ruled = _tiles(pixels)
    if len(slopes) < 9 or is_ruled.mean() < 0.4:
        return None
    for width in WIDTHS:
        side = max(5, round(width * max(pixels.shape))) | 1
        erased = np.atleast_3d(cv2.medianBlur(np.rint(pixels).astype(np.uint8), side)).astype(np.float32)
        left = _tiles(erased)[0][is_ruled]
        if np.quantile(left, 0.6) < GRAIN / 2:
            break
    # The straight edges of buildings and cards are not lines, and a median keeps them.
    # So it does the specimens' edges, and only the barest tiles show that the lines are gone.
    return erased if np.quantile(left, 0.2) < 0.25 * np.median(slopes[is_ruled]) else None


def between_lines(strength: np.ndarray, unruled: np.ndarray) -> np.ndarray:
    """What is stronger than the ruling stays as it is, so that teeth and stalks are not filtered away with it."""
    bare = cv2.dilate(unruled, square(9)) < PALE * contrast_of(unruled)
    ink = np.quantile(strength[bare], 0.995) if bare.any() else np.inf
    is_object = cv2.dilate((strength > 1.4 * ink).view(np.uint8), square(3)) > 0
    # A median fills the object's bays, where the lines would show again.
    side = max(5, round(WIDTHS[0] * max(strength.shape)) // 2) | 1
    broad = cv2.morphologyEx(strength, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
    return np.where(is_object, strength, np.minimum(broad, unruled))


def _tiles(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each tile, its root mean square slope, and whether its waves run in the picture's two main directions."""
    grey = shrunk(np.atleast_3d(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) if pixels.shape[2] == 3 else pixels, SIDE)
    rows, columns = grey.shape[0] // TILE, grey.shape[1] // TILE
    grid = grey[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE).swapaxes(1, 2)
    step = 1 + (rows * columns > 60)
    tiles = grid[::step, ::step].reshape(-1, TILE, TILE)
    window = np.outer(np.hanning(TILE), np.hanning(TILE)).astype(np.float32)
    spectra = fft.rfft2((tiles - tiles.mean(axis=(1, 2), keepdims=True)) * window)
    waves = (fft.rfftfreq(TILE) + 1j * fft.fftfreq(TILE)[:, None]).ravel()
    # The longest waves are mostly the light's slope, and the shortest the sensor's noise.
    band = (abs(waves) > 2.5 / TILE) & (abs(waves) < 0.3)
    weights = (2 * np.pi * abs(waves)) ** 2 * band * 2 / (TILE**2 * (window**2).sum())
    power = (abs(spectra) ** 2).reshape(len(tiles), len(waves)) * weights
    total = power.sum(axis=1)
    turns = (power * np.exp(4j * np.angle(waves))).sum(axis=1) / np.maximum(total, GRAIN**2)
    along = (turns * np.exp(-1j * np.angle(turns.sum()))).real
    return np.sqrt(total), (total > GRAIN**2) & (along > 0.5)
