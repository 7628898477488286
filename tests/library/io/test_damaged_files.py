"""Whatever is done to a file, reading it gives usable curves or an InputError."""

import json
import os
import random
import re

import cv2
import ezdxf
import numpy as np
import pytest
from roifile import ROI_TYPE

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io.writing import write_curves
from tests.library.io.making import SQUARE, blob, disc, lines, read, saved, zipped
from tests.library.io.test_digitised import markups, shapes
from tests.library.io.test_drawings import as_svg, sides
from tests.library.io.test_dxf import written
from tests.library.io.test_imagej import boxed, selection
from tests.library.io.test_tracing import npy
from tests.library.io.test_workbooks import workbook

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 100))
POINTS = blob(count=8)
CURVES = [Curve(POINTS, name="a", label="b", landmarks={"tip": (1, 2)}, scale=2), Curve(POINTS + 1, closed=False)]
WORDS = [b"", b"-1", b"0", b"NaN", b"1e999", b"1e99", b"1e-320", b"9" * 30, b"null", b"[]", b"{}", b'"', b'"\\ud800"']
WORDS += [b"\n", b",", b";", b"\0", b"\xff", b"=", b"#", b"true", b"x", b"\xc2\xb2", b"[[]]", b"1,234"]


def dxf():
    drawing = ezdxf.new("R12")
    drawing.modelspace().add_polyline2d(SQUARE, close=True)
    drawing.modelspace().add_arc((9, 9), 2, 0, 90)
    drawing.modelspace().add_line((11, 9), (20, 9))
    text = written(drawing)
    return text[text.index("  0\nSECTION\n  2\nENTITIES") :]


FILES = {
    "a.tps": f"LM=1\n1 2\nCURVES=2\nPOINTS=8\n{lines(POINTS, ' ')}POINTS=4\n{lines(SQUARE, ' ')}IMAGE=a\nSCALE=2",
    "a.nts": f'" note\n1 2B 16 1 -9\na {lines(POINTS, " ")}b {lines(POINTS, " ")}',
    "a.chc": "a 10 20 0.25 9 0 0 6 6 4 4 2 2 -1\nb 1 2 0 4 0 6 4 2 -1",
    "bare.txt": f"{lines(POINTS, ' ')}\n{lines(POINTS + 99, ' ')}",
    "wide.csv": lines([f"n{seed}", *blob(seed, 12).ravel()] for seed in range(3)),
    "headed.csv": "name;class;x1;y1;x2;y2;x3;y3\na;b;0;0;1,5;0;0;1\n",
    **{f"ours.{format}": write_curves(CURVES, format) for format in ("csv", "tps", "svg")},
    "a.svg": '<svg viewBox="0 0 9 9" width="9mm"><g transform="rotate(9)"><circle r="4" id="c"/><use href="#c" x="2"/>'
    '<path fill="red" d="M0 0 L9 0 A4 4 0 0 1 5 9 C1 2 3 4 0 5z"/><rect width="2" height="3" rx="1"/></g></svg>',
    "a.dxf": dxf(),
    "pieces.svg": as_svg([SQUARE], [*sides(POINTS, 0.001), POINTS[[0, 4]]])[1],
    "stereomorph.txt": shapes(left=POINTS[:5], right=POINTS[4:]),
    "a.mrk.json": markups(("Curve", np.insert(POINTS, 2, 0, axis=1)), ("Fiducial", [(1, 2, 0)])),
    "a.xlsx": workbook({"a": SQUARE}),
    "a.roi": selection(ROI_TYPE.POLYGON, POINTS),
    "b.roi": boxed(
        ROI_TYPE.RECT, multi_coordinates=np.float32([0, 0, 0, 1, 4, 0, 2, 4, 4, 0, 4, 4]), shape_roi_size=12
    ),
    "a.json": json.dumps({"curves": [{"name": "a", "points": SQUARE, "landmarks": {"t": [1, 2]}, "scale": 1}]}),
    "geo.json": json.dumps(
        {"type": "Feature", "properties": {"name": "a"}, "geometry": {"type": "Polygon", "coordinates": [SQUARE]}}
    ),
    "labelme.json": json.dumps({"imagePath": "a", "shapes": [{"label": "a", "points": SQUARE, "group_id": 1}]}),
    "coco.json": json.dumps({"annotations": [{"segmentation": {"size": [10, 8], "counts": [22, 4, 6, 4, 44]}}]}),
    "a.bmp": saved((255 * disc(8, 8, 5, (16, 16))).astype(np.uint8), "BMP"),
    "a.tif": saved(disc(8, 8, 5, (16, 16)).astype(np.float32), "TIFF"),
    "a.npy": npy(disc(8, 8, 5, (12, 12)) > 0.5),
    "wide.tif": cv2.imencode(".tif", (disc(4, 4, 2, (8, 8)) > 0.5).astype(np.int64))[1].tobytes(),
    "a.zip": zipped({"elm/a.txt": lines(POINTS), "labels.csv": "id,label\na,oak"}),
}


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.randint(1, 40)
        match rng.randrange(6):
            case 0:
                content = content[:start]
            case 1:
                content = content[:start] + content[end:]
            case 2:
                content = content[:end] + content[start:]
            case 3:
                content = content[:start] + rng.randbytes(1) + content[start + 1 :]
            case _:
                if tokens := list(re.finditer(rb'"\w*"|[\w.-]+', content)):
                    token = rng.choice(tokens)
                    content = content[: token.start()] + rng.choice(WORDS) + content[token.end() :]
    return content


@pytest.mark.filterwarnings("ignore::UserWarning:PIL", "ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("name", FILES)
def test_damage_gives_curves_or_a_clear_error(name):
    intact = FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    assert read(name, intact)[0]
    for seed in range(ROUNDS):
        try:
            curves, skipped = read(name, damaged(intact, random.Random(seed)))
        except InputError as error:
            assert str(error).encode()  # noqa: PT017
        else:
            assert all(np.isfinite(curve.points).all() for curve in curves)
            assert all(entry.name.encode() and entry.reason.encode() for entry in skipped)
            assert len(read("a.tps", write_curves(curves, "tps"))[0]) == len(curves)
