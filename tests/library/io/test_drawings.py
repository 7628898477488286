"""What DXF and SVG share: joining pieces, and leaving out what is not a specimen."""

from itertools import pairwise

import ezdxf
import numpy as np
import pytest

from shapegram.geometry.polygons import area, rectangle
from tests.library.io.making import blob, reading, reasons
from tests.library.io.test_dxf import written

LEAF, OTHER = blob(0, 60) + 100, blob(1, 60) + 250
PLATE = rectangle(0, 0, 80, 50)


def as_dxf(rings, lines):
    drawing = ezdxf.new()
    for ring in rings:
        drawing.modelspace().add_lwpolyline(np.array(ring).tolist(), close=True)
    for line in lines:
        if len(line) == 2:
            drawing.modelspace().add_line(*line)
        else:
            drawing.modelspace().add_lwpolyline(np.array(line).tolist())
    return "a.dxf", written(drawing)


def as_svg(rings, lines):
    shapes = [("polygon", ring) for ring in rings] + [("polyline", line) for line in lines]
    body = "".join(f'<{tag} points="{" ".join(f"{x},{y}" for x, y in points)}"/>' for tag, points in shapes)
    return "a.svg", f'<svg xmlns="http://www.w3.org/2000/svg" fill="none" stroke="red">{body}</svg>'


@pytest.fixture(params=[as_dxf, as_svg])
def drawn(request):
    return lambda rings=(), lines=(): reading(*request.param(rings, lines))


def sides(ring, short=0.0):
    """In no order, and in either direction."""
    rng = np.random.default_rng(0)
    pieces = [np.array([a, b + (a - b) * short]) for a, b in pairwise([*ring, ring[0]])]
    return [pieces[index][:: rng.choice([-1, 1])] for index in rng.permutation(len(pieces))]


def circle(x, y, radius):
    z = radius * np.exp(2j * np.pi * np.arange(32) / 32)
    return np.column_stack([z.real + x, z.imag + y])


def assert_rings(found, *rings):
    assert all(curve.closed for curve in found.items)
    assert sorted(area(c.points) for c in found.items) == pytest.approx(sorted(map(area, rings)), rel=0.003)
    assert not found.skipped


@pytest.mark.parametrize("short", [0, 0.001, 0.03, -0.03])
@pytest.mark.parametrize("doubled", [0, 7, 120])
def test_sides_are_joined_across_gaps_and_doubles(drawn, short, doubled):
    lines = sides(LEAF, short) + sides(OTHER, short)
    assert_rings(drawn(lines=lines + [line[::-1] for line in lines[:doubled]]), LEAF, OTHER)


@pytest.mark.parametrize(
    "extra",
    [
        [[(40, 100), (160, 100)], [(100, 40), (100, 160)]],
        [LEAF[[0, 30]]],
        [LEAF[[0, 30]], LEAF[[15, 45]]],
        [[LEAF[0], LEAF[0] + [20, 0]]],
        [LEAF[3:20]],
        [[LEAF[3], (LEAF[3] + LEAF[4]) / 2]],
    ],
)
@pytest.mark.parametrize("short", [0, 0.01])
def test_centre_lines_and_lines_drawn_again_do_not_break_an_outline(drawn, extra, short):
    assert_rings(drawn(lines=sides(LEAF, short) + extra), LEAF)
    assert_rings(drawn([LEAF], extra), LEAF)


def test_sides_that_overshoot_or_overlap(drawn):
    lines = [[(-3, 0), (50, 0)], [(30, 0), (83, 0)], [(80, -3), (80, 53)], [(83, 50), (-3, 50)], [(0, 53), (0, -3)]]
    assert_rings(drawn(lines=lines), PLATE)


def test_a_ring_that_is_drawn_twice_is_one(drawn):
    assert_rings(drawn([LEAF, LEAF[::-1]], sides(LEAF)), LEAF)


@pytest.mark.parametrize("shift", [(0, 1), (0, 30), (100, 0), (15, 5)])
def test_open_curves_that_lie_near_or_across_each_other_stay_apart(drawn, shift):
    arcs = [LEAF[:25] + np.multiply(shift, n) for n in range(5)]
    found = drawn(lines=arcs)
    assert [(curve.closed, curve.points.tolist()) for curve in found.items] == [(False, arc.tolist()) for arc in arcs]


def test_outlines_on_top_of_each_other_are_all_kept(drawn):
    rings = [(ring := blob(seed)) - ring.mean(axis=0) for seed in range(30)]
    rings = [ring * (1 + n / 100) for n, ring in enumerate(rings)]
    assert_rings(drawn(rings), *rings)


@pytest.mark.parametrize("loose", [False, True])
def test_a_sheets_borders_and_title_block_are_not_specimens(drawn, loose):
    boxes = [rectangle(0, 0, 594, 420), rectangle(10, 10, 584, 410), rectangle(450, 10, 584, 60)]
    lines = [[(450, 35), (584, 35)], *(side for box in boxes * loose for side in sides(box))]
    found = drawn([LEAF, OTHER, circle(100, 100, 5), *boxes * (not loose)], lines)
    assert_rings(found, LEAF, OTHER)
    assert (found.counts["holes"], found.warnings) == (1, [])


def test_a_frame_of_no_standard_size_is_an_assumption(drawn):
    found = drawn([rectangle(0, 0, 333, 350), LEAF, OTHER])
    assert_rings(found, LEAF, OTHER)
    assert "taken as a frame" in reasons(found.warnings)


def test_plates_with_holes_and_strips_are_parts(drawn):
    strip = rectangle(0, 60, 80, 65)
    found = drawn([PLATE, circle(10, 10, 3), circle(70, 40, 3), strip])
    assert_rings(found, PLATE, strip)
    assert (found.counts, found.warnings) == ({"holes": 2}, [])


@pytest.mark.parametrize(
    ("rings", "lines"),
    [
        ([rectangle(0, 0, 50, 3)], []),
        ([rectangle(10 * n, 0, 10 * n + 10, 5) for n in range(5)], []),
        ([], [[(0, 0), (50, 0)], *([(x, 0), (x, 3)] for x in range(0, 51, 5))]),
        ([], [[(0, 3), (0, 0), (50, 0), (50, 3)]]),
    ],
)
def test_a_scale_bar_is_not_a_specimen(drawn, rings, lines):
    assert_rings(drawn([LEAF, *rings], lines), LEAF)
