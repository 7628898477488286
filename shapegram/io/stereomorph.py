"""StereoMorph's shape files, which look like XML and are not. Its pixels count down from the top of the picture."""

import re

import numpy as np

from shapegram.errors import InputError
from shapegram.io.digitised import Landmarks, NamedCurve, add_specimen
from shapegram.io.numbers import strict_numbers
from shapegram.io.source import Source, listed

MATRIX = re.compile(r"<([^<>\n]{1,200}) type=matrix([^<>]{0,200})>([^<]*)</")
MILLIMETRES = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "um": 0.001, "µm": 0.001}


def read(source: Source) -> None:
    marks, traced = _element(source.text, "landmarks.pixel"), _element(source.text, "curves.pixel")
    if not (marks or traced):
        if _element(source.text, "landmarks") or _element(source.text, "curves"):
            raise InputError("its shapes are in three dimensions; give the file of one view")
        raise InputError("it has no landmarks and no curves")
    matrices = MATRIX.findall(traced)
    curves = []
    for part, attributes, body in matrices:
        name = source.name if len(matrices) == 1 else f"{source.name}#{part}"
        with source.specimen(name):
            if len(points := _matrix(attributes, body)[1]) < 2:
                raise InputError("it has too few points for a curve")
            curves.append(NamedCurve(name, points, None))
    if curves or not matrices:
        picture = source.annotates(source.member.path.stem)
        landmarks, scale = _landmarks(source, marks), _scale(source.text)
        add_specimen(source, source.name, curves, landmarks, scale=scale, axes="y_down", picture=picture)


def _element(text: str, tag: str) -> str:
    """With its opening tag and the start of its closing one."""
    start = text.find(f"<{tag} type=")
    if start < 0:
        return ""
    if (end := text.find(f"</{tag}>", start)) < 0:
        raise InputError(f"it ends inside its {tag}")
    return text[start : end + 2]


def _matrix(attributes: str, body: str) -> tuple[list[str], np.ndarray]:
    """The name of each row, and its point."""
    rows = [line.strip().rsplit(None, 2) for line in body.splitlines() if line.strip()]
    rows = rows[1:] if "colnames=TRUE" in attributes else rows
    width = 3 if "rownames=TRUE" in attributes else 2
    if not re.search(r"ncol=2\b", attributes) or any(len(row) != width for row in rows):
        raise InputError("it has a matrix whose rows are not points in two dimensions")
    names = [row[0] if width == 3 else str(number) for number, row in enumerate(rows, 1)]
    return names, strict_numbers([cell for row in rows for cell in row[-2:]]).reshape(-1, 2)


def _landmarks(source: Source, element: str) -> Landmarks:
    if not (match := MATRIX.match(element)):
        return {}
    names, points = _matrix(match[2], match[3])
    places = dict(zip(names, points.tolist(), strict=True))
    if missing := [name for name, place in places.items() if np.isnan(place).any()]:
        source.warn(source.name, f"landmarks {listed(missing)} are marked as missing, and are left out")
    return {name: (x, y) for name, (x, y) in places.items() if not np.isnan([x, y]).any()}


def _scale(text: str) -> float | None:
    """In millimetres where the unit is a known one, so that files which were measured in different units agree."""
    scaling, units = (_element(text, tag).partition(">")[2][:-2].strip() for tag in ("scaling", "scaling.units"))
    return float(strict_numbers([scaling])[0]) * MILLIMETRES.get(units, 1) if scaling else None
