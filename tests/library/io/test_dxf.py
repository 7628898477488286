import io

import ezdxf
import numpy as np
import pytest

from shapegram.errors import InputError, LimitError
from shapegram.geometry.polygons import area
from tests.library.io.making import SQUARE, blob, box, only, read, reading


def written(drawing, binary=False):
    stream = io.BytesIO() if binary else io.StringIO()
    drawing.write(stream, fmt="bin" if binary else "asc")
    return stream.getvalue()


@pytest.mark.parametrize("binary", [False, True])
def test_a_polyline_keeps_its_points_layer_and_units(binary):
    drawing = ezdxf.new(units=1)
    drawing.modelspace().add_lwpolyline(SQUARE, close=True, dxfattribs={"layer": "washer"})
    curve = only("a.dxf", written(drawing, binary))
    assert (curve.points.tolist(), curve.closed, curve.label, curve.scale) == (SQUARE, True, "washer", 25.4)


def test_loose_lines_and_arcs_are_joined_and_holes_counted():
    drawing = ezdxf.new()
    space = drawing.modelspace()
    space.add_line((0, 0), (20, 0))
    space.add_line((0, 0), (0, 10))
    space.add_circle((10, 5), 2)
    space.add_arc((20, 5), 5, -90, 90)
    space.add_line((20, 10), (0, 10))
    space.add_text("part 7")
    space.add_line((50, 0), (60, 0))
    space.add_line((70, 5), (60, 0))
    found = reading("a.dxf", written(drawing))
    plate, stroke = found.items
    assert area(plate.points) == pytest.approx(200 + 12.5 * np.pi, rel=0.002)
    assert (plate.closed, stroke.closed, stroke.points.tolist()) == (True, False, [[50, 0], [60, 0], [70, 5]])
    assert (found.skipped, found.counts) == ([], {"holes": 1, "texts and other marks": 1})


def test_blocks_are_placed_and_may_not_hold_themselves():
    drawing = ezdxf.new()
    block = drawing.blocks.new("tile")
    block.add_lwpolyline(SQUARE, close=True)
    drawing.modelspace().add_blockref("tile", (100, 0), dxfattribs={"xscale": -2})
    assert box(only("a.dxf", written(drawing))) == pytest.approx([92, 0, 100, 4])
    block.add_blockref("tile", (1, 1))
    with pytest.raises(LimitError, match="levels"):
        read("a.dxf", written(drawing))


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "  \n", " \t\r\n"])
def test_line_ends_and_trailing_spaces(line_end):
    drawing = ezdxf.new()
    drawing.modelspace().add_lwpolyline(blob(), close=True, dxfattribs={"layer": "elm"})
    curve = only("a.dxf", written(drawing).replace("\n", line_end))
    assert (curve.points.tolist(), curve.label, curve.axes) == (blob().tolist(), "elm", "y_up")


def test_bulges_and_mirrored_polylines_are_not_taken_as_plain_points():
    drawing = ezdxf.new()
    drawing.modelspace().add_lwpolyline([(0, 0, 0), (4, 0, 1), (4, 4, 0), (0, 4, 0)], "xyb", close=True)
    drawing.modelspace().add_lwpolyline(np.add(SQUARE, 10), close=True, dxfattribs={"extrusion": (0, 0, -1)})
    bulged, mirrored = read("a.dxf", written(drawing))[0]
    assert [*box(bulged), *box(mirrored)] == pytest.approx([0, 0, 6, 4, -14, 10, -10, 14])


def test_a_block_with_no_depth():
    drawing = ezdxf.new()
    drawing.blocks.new("hole").add_circle((0, 0), 1)
    drawing.blocks.new("row").add_blockref("hole", (0, 0), dxfattribs={"zscale": 7}).grid((1, 3), (0, 5))
    drawing.modelspace().add_blockref("row", (10, 0), dxfattribs={"zscale": 7})
    curves, _ = read("a.dxf", written(drawing).replace(" 43\n7.0\n", " 43\n0\n").replace(" 43\n7\n", " 43\n0\n"))
    assert [box(curve)[0] for curve in curves] == pytest.approx([9, 14, 19])


@pytest.mark.parametrize("hide", ["off", "freeze"])
def test_layers_that_are_not_shown(hide):
    drawing = ezdxf.new()
    getattr(drawing.layers.add("Old"), hide)()
    drawing.blocks.new("tile").add_lwpolyline(SQUARE, close=True)
    drawing.modelspace().add_blockref("tile", (50, 50), dxfattribs={"layer": "Old"})
    drawing.modelspace().add_circle((0, 0), 9, dxfattribs={"layer": "OLD"})
    with pytest.raises(InputError, match="off or frozen"):
        read("a.dxf", written(drawing))
    drawing.modelspace().add_lwpolyline(SQUARE, close=True)
    assert only("a.dxf", written(drawing)).points.tolist() == SQUARE


def test_a_pitch_circle_does_not_turn_holes_into_parts():
    drawing = ezdxf.new(setup=["linetypes"])
    space = drawing.modelspace()
    space.add_circle((0, 0), 30)
    space.add_circle((0, 0), 20, dxfattribs={"linetype": "CENTER"})
    space.add_circle((0, 0), 5, dxfattribs={"layer": "DRILL"})
    assert box(only("a.dxf", written(drawing))) == pytest.approx([-30, -30, 30, 30])
