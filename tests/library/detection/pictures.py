"""Made-up shapes and pictures for the detector's tests."""

import functools
import io

import numpy as np
from PIL import Image, ImageDraw

from shapegram.geometry.curve import Curve, as_pairs
from shapegram.models.training import train

# No turn or mirror image of this key looks like it.
KEY = np.array([0, 4, 4 + 1.3j, 10 + 1.3j, 10 + 5j, 8.7 + 5j, 8.7 + 2.7j, 4 + 2.7j, 4 + 4j, 4j]) / 10 - (0.5 + 0.25j)
TOOTH = 4


@functools.cache
def key_model():
    return train([Curve(as_pairs(KEY), label="key", landmarks={"tooth": (KEY[TOOTH].real, KEY[TOOTH].imag)})])


def drawing(outlines, size=(320, 240), *, solid=True, closed=True):
    """Red shapes, or black lines, on a grainy ground."""
    picture = Image.new("RGB", (size[0] * 3, size[1] * 3), (200, 205, 190))
    canvas = ImageDraw.Draw(picture)
    for z in outlines:
        corners = as_pairs((np.r_[z, z[: int(closed)]] + 0.5 + 0.5j) * 3).ravel().tolist()
        if solid:
            canvas.polygon(corners, (150, 50, 40))
        else:
            canvas.line(corners, "black", 5)
    grain = np.random.default_rng(0).normal(0, 3, (size[1], size[0], 3))
    return Image.fromarray((np.asarray(picture.reduce(3)) + grain).clip(0, 255).astype(np.uint8))


def encoded(picture, **options):
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=92, **options)
    return content.getvalue()


def found_in(picture, model=None, **options):
    return (model or key_model()).detect(encoded(picture), **options)["predictions"]


def outline_of(prediction):
    return np.array([complex(point["x"], point["y"]) for point in prediction["points"]])


def overlap(prediction, z):
    pair = np.array([*outline_of(prediction), *z])
    masks = []
    for outline in outline_of(prediction), z:
        mask = Image.new("1", (500, 500))
        ImageDraw.Draw(mask).polygon(
            as_pairs((outline - pair.mean()) * 70 / pair.std() + 250 + 250j).ravel().tolist(), 1
        )
        masks.append(np.asarray(mask))
    return (masks[0] & masks[1]).sum() / (masks[0] | masks[1]).sum()
