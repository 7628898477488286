"""StereoMorph and 3D Slicer."""

import json

import numpy as np
import pytest

from shapegram.errors import InputError
from shapegram.geometry.polygons import area
from tests.library.io.making import SQUARE, blob, disc, lines, only, read, reading, reasons, saved, zipped

RING = blob()


def matrix(name, rows):
    named = str(len(rows[0]) > 2).upper()
    return f"<{name} type=matrix rownames={named} colnames=FALSE ncol=2 >\n{lines(rows, chr(9))}</{name}>\n"


def shapes(**curves):
    vector = "type=vector names=FALSE length=1"
    return (
        f"<shapes type=list>\n<scaling.units {vector} >cm</scaling.units>\n<scaling {vector} >0.02</scaling>\n"
        + matrix("landmarks.pixel", [("leaf tip", *RING[0]), ("base", "NA", "NA")])
        + f"<curves.control type=list>\n{matrix('edge', SQUARE)}</curves.control>\n"
        + f"<curves.pixel type=list>\n{''.join(map(matrix, curves, curves.values()))}</curves.pixel>\n</shapes>\n"
    )


def markups(*parts, **more):
    lists = [{"type": kind, "controlPoints": [{"position": list(p)} for p in points], **more} for kind, points in parts]
    return json.dumps({"markups": lists})


def test_stereomorph_keeps_its_pixels_landmarks_scale_and_picture():
    found = reading("a.zip", zipped({"Shapes/elm.txt": shapes(edge=RING), "Images/elm.png": saved(disc() > 0.5)}))
    [curve] = found.items
    assert (curve.points.tolist(), curve.landmarks) == (RING.tolist(), {"leaf tip": tuple(RING[0])})
    assert (curve.scale, curve.axes, curve.picture) == (0.2, "y_down", "Images/elm.png")
    assert "landmarks base are marked as missing" in reasons(found.warnings)


def test_stereomorphs_curves_are_named_and_may_be_joined():
    text = shapes(left=RING[:13], right=RING[:11:-1])
    assert [(c.name, c.closed) for c in read("a.txt", text)[0]] == [("a.txt#left", False), ("a.txt#right", False)]
    assert only("a.txt", text, join_curves=True).points.tolist() == RING.tolist()


@pytest.mark.parametrize(("level", "axes"), [(2, "y_down"), (1, "y_up"), (0, "y_up")])
def test_a_slicer_curve_in_a_slice(level, axes):
    points = np.insert(RING, level, 7, axis=1)
    text = markups(("ClosedCurve", points), ("Fiducial", points[:1]), ("Line", points[:2]), coordinateUnits="mm")
    curve = only("a.mrk.json", text)
    assert (curve.points.tolist(), curve.closed, curve.axes, curve.scale) == (RING.tolist(), True, axes, 1)
    assert curve.landmarks == {"1": tuple(RING[0])}


def test_a_slicer_curve_must_lie_in_a_plane():
    found = reading("a.mrk.json", markups(("ClosedCurve", RING @ [[0.6, 0, 0.8], [0, 1, 0]])))
    assert area(found.items[0].points) == pytest.approx(area(RING))
    assert "tilted" in reasons(found.warnings)
    with pytest.raises(InputError, match="do not lie in a plane"):
        read("a.mrk.json", markups(("Curve", np.column_stack([RING, RING.prod(axis=1) / 40]))))


def test_slicers_older_point_lists():
    rows = lines((n, x, y, 0, 0, 0, 0, 1, 1, 1, 0, f"F-{n}", "", "") for n, (x, y) in enumerate(RING))
    assert only("a.fcsv", f"# Markups fiducial file version = 4.13\n{rows}").points.tolist() == RING.tolist()
