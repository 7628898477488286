"""The colours of a figure and of its ground, learned anew for each candidate."""

import cv2
import numpy as np

LIGHTS, HUES = 16, 10
BINS = LIGHTS * HUES * HUES
RARE = 5e-4  # A share of the pixels too small to speak for either side.


def gaussian_matrix(size: int, width: float) -> np.ndarray:
    """The matrix that blurs a histogram and keeps its total."""
    weights = np.exp(-0.5 * ((np.arange(size)[:, None] - np.arange(size)) / width) ** 2)
    return (weights / weights.sum(axis=0)).astype(np.float32)


def _bin_table() -> np.ndarray:
    level = np.arange(256)
    # Most colours in photographs are dull, so the bins are narrowest near grey.
    hue = np.clip(np.floor(HUES / 2 + 2 * np.arcsinh((level - 127.5) / 8)), 0, HUES - 1)
    return np.stack([level * LIGHTS // 256 * HUES * HUES, hue * HUES, hue], axis=1).astype(np.uint16)[None]


BIN_TABLE = _bin_table()
LIGHT_BLUR = gaussian_matrix(LIGHTS, 0.6)
HUE_BLUR = np.kron(gaussian_matrix(HUES, 0.45), gaussian_matrix(HUES, 0.45))


def colour_bins(lab: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.LUT(lab, BIN_TABLE), np.ones((1, 3)))


def histogram(bins: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The smoothed share of the masked pixels that falls in each bin."""
    counts = cv2.calcHist([bins], [0], mask, [BINS], [0, BINS]).reshape(LIGHTS, -1)
    return (LIGHT_BLUR @ counts @ HUE_BLUR).ravel() / (counts.sum() + 1)


def figure_leaning(bins: np.ndarray, mask: np.ndarray, ring: int) -> tuple[np.ndarray, float]:
    """How like the mask's colours each bin is (1), or like those within `ring` around it (−1), and how far the
    two sets of colours differ, from 0 to 1.
    """
    around = cv2.dilate(mask, np.ones((2 * ring + 1, 2 * ring + 1), np.uint8)) - mask
    figure, ground = histogram(bins, mask), histogram(bins, around)
    leaning = (figure - ground) / (figure + ground + np.float32(RARE))
    return leaning, float((figure - ground) @ leaning / 2)


def disunity(bins: np.ndarray, mask: np.ndarray, centre: complex) -> float:
    """How unlike the colours of a figure's left and right halves are, and of its top and bottom, from 0 to 1."""
    x, y = min(max(int(centre.real), 1), mask.shape[1] - 1), min(max(int(centre.imag), 1), mask.shape[0] - 1)
    halves = np.s_[:, :x], np.s_[:, x:], np.s_[:y], np.s_[y:]
    left, right, top, bottom = (histogram(bins[half], mask[half]) for half in halves)
    return float(1 - (np.sqrt(left * right) + np.sqrt(top * bottom)).sum() / 2)
