"""The Bernoulli model on Canny edges (§4.2.2), and the cost that it gives each segment of a grid."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from shapegram.kernels.plane import sum_segments

STEP = 6  # Pixels of the edge map from one grid point to the next.
DIRECTIONS = 24
ALIGNED = np.cos(np.radians(24))  # An edge supports a segment that runs this nearly along it,
REACH = 3  # and within this many pixels of it, since the segment's ends are rounded to the grid.
ON_OUTLINE = 0.8  # The thesis's p_fg.
BACKGROUND_RANGE = (0.05, 0.7)
BACKGROUND_BLUR = 4 * STEP
FRAME = 4  # Edges within this many pixels of the border belong to a frame or a margin.
TILE = 4 * STEP
CHROMA_GAIN = 2
STRONG_SHARE = 0.12  # Of all pixels, those whose gradient starts an edge,
FAINTEST = 24  # unless it is below this, which is a step of about ten grey levels.

HEADINGS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)


@dataclass(frozen=True, eq=False)
class Edges:
    """Complex maps that are zero off the edges: the unit `tangent`, of arbitrary sign, and a `strength` up to one."""

    tangent: np.ndarray
    strength: np.ndarray

    @property
    def mask(self) -> np.ndarray:
        return self.strength > 0


def canny_edges(pixels: np.ndarray, grid: int) -> Edges:
    """The edges of an RGB picture, resized so that `grid` points lie along its longer side, STEP pixels apart."""
    rows, columns = (max(1, round(grid * side / max(pixels.shape[:2]))) * STEP for side in pixels.shape[:2])
    shrinking = max(pixels.shape[:2]) > grid * STEP
    small = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab) * np.array([1, CHROMA_GAIN, CHROMA_GAIN], np.float32)
    smooth = cv2.GaussianBlur(lab, (0, 0), 1)
    gradients = cv2.Sobel(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    gradient = np.take_along_axis(gradients, abs(gradients).argmax(axis=2)[..., None], axis=2)[..., 0]
    magnitude = abs(gradient)
    strong = max(float(np.quantile(magnitude, 1 - STRONG_SHARE)), FAINTEST)
    found = (
        cv2.Canny(gradient.real.astype(np.int16), gradient.imag.astype(np.int16), strong / 2, strong, None, True) > 0
    )
    found[:FRAME] = found[-FRAME:] = found[:, :FRAME] = found[:, -FRAME:] = False
    return Edges(found * 1j * gradient / np.maximum(magnitude, 1), found * np.minimum(magnitude / strong, 1))


def scrambled(edges: Edges) -> Edges:
    """The same edges with small tiles shuffled, which keeps their texture and breaks up every object."""
    rows, columns = (side // TILE for side in edges.strength.shape)
    order = np.random.default_rng(0).permutation(rows * columns)

    def shuffled(values: np.ndarray) -> np.ndarray:
        result = np.zeros_like(values)
        tiles = values[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE).swapaxes(1, 2)
        tiles = tiles.reshape(-1, TILE, TILE)[order].reshape(tiles.shape).swapaxes(1, 2)
        result[: rows * TILE, : columns * TILE] = tiles.reshape(rows * TILE, columns * TILE)
        return result

    return Edges(shuffled(edges.tangent), shuffled(edges.strength))


def near(mask: np.ndarray, reach: int = REACH) -> np.ndarray:
    """Whether the mask holds anywhere within `reach` pixels."""
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    return cv2.dilate(mask.astype(np.uint8), (np.hypot(x, y) < reach + 0.5).astype(np.uint8)) > 0


def running_along(tangent: np.ndarray) -> np.ndarray:
    """For each direction and pixel, whether an edge near it runs that way."""
    return np.stack([near((tangent * heading.conjugate()).real > ALIGNED) for heading in HEADINGS])


def pixel_costs(edges: Edges) -> np.ndarray:
    """−log P(E | outline) / P(E | background) for each direction and pixel.

    The thesis's p_bg is one number. Here it is the local share of edges of that direction, so texture earns little.
    """
    forwards = running_along(edges.tangent)
    seen = forwards | np.roll(forwards, DIRECTIONS // 2, axis=0)
    around = np.stack([cv2.GaussianBlur(layer, (0, 0), BACKGROUND_BLUR) for layer in seen.astype(np.float32)])
    background = around.clip(*BACKGROUND_RANGE)
    return -np.log(np.where(seen, ON_OUTLINE / background, (1 - ON_OUTLINE) / (1 - background)))


def segment_sums(maps: np.ndarray, heartbeat: Callable[[], None] = lambda: None) -> np.ndarray:
    """The sum of maps[direction, y, x] along each segment, one term to a unit of length, as [py, px, qy, qx].

    A segment of no length gets infinity.
    """
    rows, columns = maps.shape[1] // STEP, maps.shape[2] // STEP
    maps = np.ascontiguousarray(maps, np.float32)
    sums = np.empty((rows, columns, rows, columns), np.float32)
    for dy in range(1 - rows, rows):
        heartbeat()
        sum_segments(maps, STEP, dy, sums)
    return sums


def to_pixels(z: np.ndarray) -> np.ndarray:
    """Grid points as places in the edge map."""
    return (z + 0.5 + 0.5j) * STEP - (0.5 + 0.5j)
