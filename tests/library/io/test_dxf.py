import io

import ezdxf
import numpy as np
import pytest

from shapegram.errors import LimitError
from shapegram.geometry.polygons import area
from tests.library.io.making import SQUARE, box, only, read, reasons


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


def test_loose_lines_and_arcs_are_joined_and_holes_listed():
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
    (plate, stroke), skipped = read("a.dxf", written(drawing))[0][::-1], read("a.dxf", written(drawing))[1]
    assert area(plate.points) == pytest.approx(200 + 12.5 * np.pi, rel=0.002)
    assert (plate.closed, stroke.closed, stroke.points.tolist()) == (True, False, [[50, 0], [60, 0], [70, 5]])
    assert "hole" not in reasons(skipped)
    assert "TEXT" in reasons(skipped)


def test_blocks_are_placed_and_may_not_hold_themselves():
    drawing = ezdxf.new()
    block = drawing.blocks.new("tile")
    block.add_lwpolyline(SQUARE, close=True)
    drawing.modelspace().add_blockref("tile", (100, 0), dxfattribs={"xscale": -2})
    assert box(only("a.dxf", written(drawing))) == pytest.approx([92, 0, 100, 4])
    block.add_blockref("tile", (1, 1))
    with pytest.raises(LimitError, match="levels"):
        read("a.dxf", written(drawing))
