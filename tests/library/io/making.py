"""Small files for the readers' tests."""

import io
import zipfile

import numpy as np
from PIL import Image

from shapegram.io.reading import read_curves
from shapegram.io.source import ReadOptions

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]


def reading(name, content, **options):
    return read_curves([(name, content.encode() if isinstance(content, str) else content)], ReadOptions(**options))


def read(name, content, **options):
    return reading(name, content, **options)[:2]


def only(name, content, **options):
    [curve], _ = read(name, content, **options)
    return curve


def blob(seed=0, count=24):
    """A smooth closed outline with two decimals."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = 40 + 6 * np.cos(3 * angles + rng.uniform(0, 6))
    return np.round(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]) + rng.uniform(-9, 9, 2), 2)


def lines(rows, between=","):
    return "".join(between.join(map(str, row)) + "\n" for row in rows)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def saved(image, format="PNG", **options):
    stream = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(stream, format, **options)
    return stream.getvalue()


def disc(x=40, y=30, radius=20, shape=(64, 96)):
    """How much of each pixel a disc covers."""
    rows, columns = np.indices(shape)
    return np.clip(radius + 0.5 - np.hypot(columns - x, rows - y), 0, 1)


def box(curve):
    return [*curve.points.min(axis=0), *curve.points.max(axis=0)]


def reasons(skipped):
    return " | ".join(f"{entry.name}: {entry.reason}" for entry in skipped)
