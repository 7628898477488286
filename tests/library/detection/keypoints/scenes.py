"""Small photographs of made-up emblems among clutter."""

import functools

import cv2
import numpy as np

from shapegram import train
from shapegram.io.images import ImageFile

SIZE = (200, 150)
EMBLEM = 80


def scribbled(size, count, rng):
    image = np.full(size[::-1], rng.integers(90, 160), np.uint8)
    for _ in range(count):
        at, shade = (rng.random(2) * size).astype(int).tolist(), int(rng.integers(256))
        if rng.random() < 0.5:
            cv2.circle(image, at, int(rng.integers(5, 18)), shade, -1, cv2.LINE_AA)
        else:
            cv2.line(image, at, (at + rng.integers(-40, 40, 2)).tolist(), shade, 4, cv2.LINE_AA)
    return image


def scene(seed, *emblems, size=SIZE):
    """Clutter, with each (kind, centre, scale, degrees) of `emblems` on it."""
    image = scribbled(size, size[0] * size[1] // 500, np.random.default_rng([1, seed]))
    for kind, centre, scale, degrees in emblems:
        emblem = scribbled((EMBLEM, EMBLEM), 30, np.random.default_rng([2, kind]))
        matrix = cv2.getRotationMatrix2D((EMBLEM / 2, EMBLEM / 2), degrees, scale)
        matrix[:, 2] += np.subtract(centre, EMBLEM / 2)
        cv2.warpAffine(emblem, matrix, size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def encoded(image):
    return cv2.imencode(".png", image)[1].tobytes()


def photographs(kind, count, label=None):
    """The emblem at any place and several sizes."""
    rng = np.random.default_rng([3, kind])
    emblems = [(kind, rng.uniform((55, 50), (145, 100)), rng.uniform(0.85, 1.2), 0) for _ in range(count)]
    return [ImageFile(f"{n}.png", label, encoded(scene(100 * kind + n, each))) for n, each in enumerate(emblems)]


def backgrounds(count=40):
    return [ImageFile(f"empty-{n}.png", None, encoded(scene(1000 + n))) for n in range(count)]


@functools.cache
def emblem_model():
    return train(photographs(1, 12), backgrounds=backgrounds())
