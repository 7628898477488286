import numpy as np
import pytest
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from shapegram.geometry.polygons import area
from tests.library.io.making import SQUARE, blob, box, only, read, reasons, zipped


def selection(kind, points=SQUARE):
    roi = ImagejRoi.frompoints(np.array(points))
    roi.roitype = kind
    return roi.tobytes()


def boxed(kind, **fields):
    return ImagejRoi(roitype=kind, left=10, top=20, right=50, bottom=40, **fields).tobytes()


def test_polygons_are_closed_and_polylines_open():
    polygon, polyline = only("a.roi", selection(ROI_TYPE.POLYGON)), only("a.roi", selection(ROI_TYPE.POLYLINE))
    assert (polygon.points.tolist(), polygon.closed, polyline.closed) == (
        np.subtract(SQUARE, 0.5).tolist(),
        True,
        False,
    )
    assert polyline.points.tolist() == SQUARE
    np.testing.assert_allclose(only("a.roi", selection(ROI_TYPE.FREEHAND, blob())).points, blob() - 0.5, atol=1e-5)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (boxed(ROI_TYPE.RECT), 800),
        (boxed(ROI_TYPE.OVAL), 200 * np.pi),
        (boxed(ROI_TYPE.RECT, rounded_rect_arc_size=10), 700 + 25 * np.pi),
    ],
)
def test_boxed_shapes(content, expected):
    curve = only("a.roi", content)
    assert box(curve) == pytest.approx([9.5, 19.5, 49.5, 39.5])
    assert area(curve.points) == pytest.approx(expected, rel=0.005)


def test_a_composite_keeps_its_curved_outline_and_lists_its_hole():
    path = np.array([0, 0, 0, 3, 0, 40, 40, 40, 40, 0, 4, 0, 18, 5, 1, 22, 5, 1, 20, 9, 4], np.float32)
    [curve], skipped = read("a.roi", boxed(ROI_TYPE.RECT, multi_coordinates=path, shape_roi_size=len(path)))
    assert box(curve) == pytest.approx([-0.5, -0.5, 39.5, 29.5])
    assert "hole" not in reasons(skipped)


def test_a_roiset_in_a_folder_takes_the_folders_label():
    rois = zipped({"1.roi": selection(ROI_TYPE.POLYGON), "2.roi": selection(ROI_TYPE.POINT)})
    [curve], skipped = read("all.zip", zipped({"elm/RoiSet.zip": rois}))
    assert (curve.name, curve.label) == ("elm/RoiSet.zip/1.roi", "elm")
    assert "selection of points" in reasons(skipped)


@pytest.mark.parametrize("kind", [ROI_TYPE.POLYGON, ROI_TYPE.POLYLINE])
def test_a_spline_keeps_its_curve(kind):
    turns = np.exp(1j * np.linspace(0, 2 * np.pi, 8, endpoint=False))
    roi = ImagejRoi.frompoints(100 + 80 * np.column_stack([turns.real, turns.imag]))
    roi.roitype, roi.options = kind, roi.options | ROI_OPTIONS.SPLINE_FIT
    curve = only("a.roi", roi.tobytes())
    if curve.closed:
        assert np.abs(curve.z - (99.5 + 99.5j)) == pytest.approx(80, abs=0.15)
    else:
        assert curve.z[[0, -1]] == pytest.approx(100 + 100j + 80 * turns[[0, -1]], abs=1e-3)
        assert np.median(np.abs(curve.z - (100 + 100j))) == pytest.approx(80, abs=0.3)
