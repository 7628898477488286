"""Pictures of nothing in particular: overlapping shapes of every size, as in Matheron's dead leaves model."""

import cv2
import numpy as np

from shapegram.geometry.curve import as_pairs

ROWS, COLUMNS = 480, 640
SHAPES = 500
SMALLEST, LARGEST = 7.0, 260.0
CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)


def clutter(seed: int) -> np.ndarray:
    """RGB pixels. Each octave of sizes covers about the same area, as it does in photographs."""
    rng = np.random.default_rng(seed)
    picture = np.full((ROWS, COLUMNS, 3), 128, np.uint8)
    radii = rng.uniform(LARGEST**-1.5, SMALLEST**-1.5, SHAPES) ** (-1 / 1.5)
    for radius in radii[np.argsort(-np.log(radii) + rng.normal(0, 0.6, SHAPES))]:
        z = radius * _shape(rng) + complex(rng.uniform(0, COLUMNS), rng.uniform(0, ROWS))
        colour = np.clip(rng.uniform(20, 235) + rng.normal(0, 18, 3), 0, 255).tolist()
        cv2.fillPoly(picture, [np.rint(as_pairs(z)).astype(np.int32)], colour, cv2.LINE_AA)
    shading = cv2.resize(rng.normal(0, 16, (ROWS // 20, COLUMNS // 20)).astype(np.float32), (COLUMNS, ROWS))
    return cv2.add(picture, cv2.merge([shading] * 3), dtype=cv2.CV_8U)


def _shape(rng: np.random.Generator) -> np.ndarray:
    """A lumpy blob or a polygon, stretched, and as often level or upright as not."""
    irregular = rng.uniform(0.3, 1.4)
    if rng.random() < 0.5:
        orders = np.arange(2, 8)[:, None]
        lumps = (rng.normal(0, 0.3 * irregular, (len(orders), 2)) @ [1, 1j]) @ (CIRCLE**orders / orders)
        z = CIRCLE * np.exp(lumps.real)
    else:
        z = rng.choice([1 + 1j, 1.2]) * 1j ** np.arange(4) + rng.normal(0, 0.2 * irregular, (4, 2)) @ [1, 1j]
    stretch = np.exp(rng.normal(0, 0.7 * irregular))
    return (z.real * stretch + 1j * z.imag / stretch) * np.exp(2j * np.pi * rng.random() * rng.integers(2))
