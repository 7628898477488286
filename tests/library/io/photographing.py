"""Pictures of specimens as they are photographed: on paper, unevenly lit, with things beside them."""

import cv2
import numpy as np
import shapely

from tests.library.io.making import saved

GREEN, BROWN, BLACK, WHITE = (60, 110, 45), (130, 70, 40), (20, 20, 20), (245, 245, 245)
TURN = np.linspace(0, 2 * np.pi, 400, endpoint=False)


def pairs(z):
    return np.column_stack([z.real, z.imag])


def leaf(x, y, radius, lobes=5, depth=0.25):
    return pairs(complex(x, y) + radius * (1 + depth * np.cos(lobes * TURN + 1)) * np.exp(1j * TURN))


def seed(x, y, long=22, short=15, degrees=0):
    return pairs(complex(x, y) + (long * np.cos(TURN) + 1j * short * np.sin(TURN)) * np.exp(1j * np.radians(degrees)))


def slab(left, top, width, height):
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float) + np.array([left, top])


def overlap(curve, outline):
    found, true = shapely.Polygon(curve.points).buffer(0), shapely.Polygon(outline)
    return found.intersection(true).area / found.union(true).area


class Bench:
    def __init__(self, paper=(235, 232, 225), width=640, height=480):
        self.pixels = np.full((height, width, 3), paper, np.float32)

    def cover(self, *outlines):
        fine = np.zeros(np.multiply(self.pixels.shape[:2], 4), np.uint8)
        for outline in outlines:
            cv2.fillPoly(fine, [np.rint((outline + 0.5) * 4 - 0.5).astype(np.int32)], 255)
        return cv2.resize(fine, self.pixels.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)

    def lay(self, colour, *outlines):
        self.pixels += self.cover(*outlines) * (np.float32(colour) - self.pixels)
        return self

    def lay_turned(self, parts, degrees, x, y):
        """(colour, outline) parts, turned about their origin and then moved."""
        for colour, outline in parts:
            self.lay(colour, pairs(outline @ [1, 1j] * np.exp(1j * np.radians(degrees)) + complex(x, y)))
        return self

    def shade(self, outlines, offset, darkness, blur):
        cast = cv2.GaussianBlur(self.cover(*(outline + offset for outline in outlines)), (0, 0), blur)
        self.pixels *= 1 - darkness * cast[..., None]
        return self

    def rule(self, colour, spacing, thickness, degrees=0, crossed=True):
        y, x = np.indices(self.pixels.shape[:2])
        turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
        for along in (turned.imag, turned.real)[: 1 + crossed]:
            ink = np.clip(thickness / 2 + 0.5 - abs(along % spacing - spacing // 2), 0, 1)[..., None]
            self.pixels += ink * (np.float32(colour) - self.pixels)
        return self

    def write(self, text, x, y, size=0.7):
        ink = cv2.putText(np.zeros(self.pixels.shape[:2], np.uint8), text, (x, y), 0, size, 255, 2, cv2.LINE_AA)
        self.pixels *= 1 - 0.9 * ink[..., None] / 255
        return self

    def vignette(self, depth, power=2, centre=(0.5, 0.5)):
        y, x = np.indices(self.pixels.shape[:2])
        reach = np.hypot(x / x.max() - centre[0], y / y.max() - centre[1])
        self.pixels *= 1 - depth * (reach / reach.max())[..., None] ** power
        return self

    def drawing(self):
        return saved(np.rint(self.pixels).astype(np.uint8))

    def photograph(self, grey=False, **options):
        noisy = cv2.GaussianBlur(self.pixels, (0, 0), 0.7) + np.random.default_rng(0).normal(0, 2, self.pixels.shape)
        noisy = noisy.mean(axis=2) if grey else noisy
        return saved(np.clip(np.rint(noisy), 0, 255).astype(np.uint8), "JPEG", quality=90, **options)
