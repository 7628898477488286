"""SHAPE's chain codes: a name, the start's x and y, the area of a pixel, the area in pixels, the steps, and -1."""

import math
import re

import numpy as np

from shapegram.errors import InputError
from shapegram.io.numbers import is_number, strict_numbers
from shapegram.io.source import Source

# Freeman's directions, anticlockwise from east as seen in a picture, where y runs down.
STEPS = np.array([[1, 0], [1, -1], [0, -1], [-1, -1], [-1, 0], [-1, 1], [0, 1], [1, 1]])


def read(source: Source) -> None:
    for record in re.split(r"(?<=\s)-1(?!\S)", source.text):
        if tokens := record.split():
            # A name may have spaces in it, and may be a number.
            start = next((i for i in range(1, len(tokens)) if is_number(tokens[i])), 1)
            name = " ".join(tokens[:start])[:200]
            with source.specimen(name):
                _add(source, name, tokens[start : start + 4], "".join(tokens[start + 4 :]))


def _add(source: Source, name: str, header: list[str], codes: str) -> None:
    if not codes:
        raise InputError("a record needs a name, x, y, the area of a pixel, the area in pixels, the codes and -1")
    x, y, pixel_area, _ = strict_numbers([value.replace(",", ".") for value in header])
    if wrong := re.search("[^0-7]", codes):
        raise InputError(f"step {wrong.start() + 1} is {wrong[0]!r}, and a chain code runs from 0 to 7")
    moves = STEPS[np.frombuffer(codes.encode(), np.uint8) - ord("0")]
    points = np.vstack([[0, 0], moves.cumsum(axis=0)]) + np.array([x, y])
    closed = True if np.abs(points[-1] - points[0]).max() <= 1 else None
    source.add(points, name, closed=closed, scale=math.sqrt(pixel_area) if pixel_area > 0 else None, axes="y_down")
