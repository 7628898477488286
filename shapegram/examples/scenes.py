"""A generated picture of example leaves lying among pebbles, twigs and grass."""

import io

import numpy as np
from PIL import Image, ImageDraw

from shapegram.examples.leaves import SIDE_POINTS, leaf
from shapegram.geometry.curve import Curve, as_pairs

WIDTH, HEIGHT = 640, 480
OVERSAMPLING = 2  # Pillow draws without antialiasing.
LEAF_COLOURS = {"maple": (196, 72, 36), "oak": (206, 164, 52)}

Colour = tuple[int, ...]


def example_photograph(seed: int = 0) -> bytes:
    """The bytes of a generated JPEG that holds a maple leaf and an oak leaf.

    >>> len(model.detect(shapegram.example_photograph())["predictions"])
    2
    """
    content = io.BytesIO()
    example_scene(seed)[0].save(content, "JPEG", quality=88)
    return content.getvalue()


def example_scene(seed: int = 0) -> tuple[Image.Image, list[Curve]]:
    """The picture, and the outline of each leaf in it."""
    rng = np.random.default_rng(seed)
    size = (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING)
    soil = np.array([92, 84, 66]) + rng.normal(0, 12, (9, 12, 1)) + rng.normal(0, 4, (9, 12, 3))
    picture = Image.fromarray(soil.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    canvas = ImageDraw.Draw(picture)
    _scatter_clutter(canvas, rng)
    leaves = []
    for kind, x in zip(LEAF_COLOURS, rng.permutation([0.28, 0.73]), strict=True):
        pose = rng.uniform(180, 215) * np.exp(1j * rng.uniform(-0.2, 0.2))
        z = (leaf(kind, rng) + 0.5j) * pose + complex(x * WIDTH, rng.uniform(0.35, 0.65) * HEIGHT)
        _draw_leaf(canvas, z, LEAF_COLOURS[kind])
        leaves.append(Curve(as_pairs(z), label=kind))
    grainy = np.asarray(picture.reduce(OVERSAMPLING)) + rng.normal(0, 4, (HEIGHT, WIDTH, 1))
    return Image.fromarray(grainy.clip(0, 255).astype(np.uint8)), leaves


def _scatter_clutter(canvas: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    circle = np.exp(2j * np.pi * np.arange(32) / 32)
    along = np.linspace(0, 1, 16)
    for _ in range(45):
        places = rng.uniform(0, WIDTH, 3) + 1j * rng.uniform(0, HEIGHT, 3)
        turns = np.exp(2j * np.pi * rng.random(3))
        pebble = circle + rng.uniform(0.05, 0.25) * circle.conj() + rng.normal(0, 0.06) * circle**2
        canvas.polygon(_pixels(places[0] + turns[0] * rng.uniform(6, 24) * pebble), _shade((140, 136, 128), rng))
        for place, turn, colour in zip(places[1:], turns[1:], [(62, 44, 30), (84, 122, 58)], strict=True):
            stalk = place + turn * rng.uniform(40, 150) * (along + 1j * rng.normal(0, 0.2) * along**2)
            canvas.line(_pixels(stalk), _shade(colour, rng), int(rng.integers(3, 9)), joint="curve")


def _draw_leaf(canvas: ImageDraw.ImageDraw, z: np.ndarray, colour: Colour) -> None:
    canvas.polygon(_pixels(z), colour)
    vein = tuple(round(0.86 * channel) for channel in colour)
    base, tip = z[0], z[SIDE_POINTS]
    canvas.line(_pixels(np.array([base, base + 0.9 * (tip - base)])), vein, 3)
    for index in (45, 70, 95):
        fork = base + (index - 35) / SIDE_POINTS * (tip - base)
        canvas.line(_pixels(fork + 0.7 * (np.array([z[index], fork, z[-index]]) - fork)), vein, 2)


def _shade(colour: Colour, rng: np.random.Generator) -> Colour:
    return tuple(np.rint(np.array(colour) * rng.uniform(0.75, 1.25)).astype(int).tolist())


def _pixels(z: np.ndarray) -> list[float]:
    return as_pairs((z + 0.5 + 0.5j) * OVERSAMPLING).ravel().tolist()
