import gzip

import numpy as np
import pytest

from shapegram.errors import InputError, LimitError
from shapegram.geometry.polygons import area
from tests.library.io.making import box, only, read, reading, reasons

TRIANGLE = '<path id="t" d="M0 0 l10 0 -5 9z"/>'


def drawing(body, attributes='viewBox="0 0 100 100"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'


def test_a_group_scaled_by_minus_a_tenth():
    body = f'<g transform="translate(0,50) scale(0.1,-0.1)"><g transform="scale(-0.1)">{TRIANGLE}</g></g>'
    curve = only("a.svg", drawing(body))
    np.testing.assert_allclose(curve.points, [[0, 50], [-0.1, 50], [-0.05, 50.09]])
    assert (curve.name, curve.closed) == ("t", True)


def test_coordinates_stay_in_user_units_with_the_scale_beside_them():
    curve = only("a.svgz", gzip.compress(drawing(TRIANGLE, 'width="5cm" height="5cm" viewBox="7 7 100 100"').encode()))
    assert (curve.points.tolist(), curve.scale) == ([[0, 0], [10, 0], [5, 9]], 0.5)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('<circle cx="5" cy="5" r="10" transform="skewX(30) scale(-1 2)"/>', 200 * np.pi),
        ('<path d="M0 0 A10 10 0 0 1 20 0 Z" transform="matrix(1 0 2 -1 0 0)"/>', 50 * np.pi),
        ('<path d="M0 0 Q10 30 20 0"/>', 200),
        ('<rect width="20" height="10" rx="5" transform="rotate(30)"/>', 100 + 25 * np.pi),
        ('<polygon points="0,0 4,0 4,4"/>', 8),
    ],
)
def test_curves_are_flattened_closely(shape, expected):
    curve = only("a.svg", drawing(shape))
    assert curve.closed
    assert area(curve.points) == pytest.approx(expected, rel=0.005)


def test_a_stroke_is_open_unless_its_ends_meet():
    body = '<g fill="none" stroke="red"><path d="M20 0 H29 L25 9"/><polyline points="0,0 9,0 9,9 0,0"/></g>'
    assert [curve.closed for curve in read("a.svg", drawing(body))[0]] == [False, True]


def test_holes_backdrops_and_templates_are_not_outlines():
    body = (
        f'<rect width="100%" height="100%"/><marker id="m">{TRIANGLE}</marker><symbol id="s">{TRIANGLE}</symbol>'
        '<use href="#s" x="50"/><path d="M0 0H30V30H0z M10 10h5v5h-5z M40 40h5v5h-5z"/>'
    )
    curves, skipped, _, counts, _ = reading("a.svg", drawing(body))
    assert [box(curve) for curve in curves] == [[50, 0, 60, 9], [0, 0, 30, 30], [40, 40, 45, 45]]
    assert (skipped, counts) == ([], {"frames": 1, "holes": 1})


def test_a_broken_path_costs_only_itself():
    curves, skipped = read("a.svg", drawing(f'<path id="bad" d="M0 0 L 5 5 L 9 0 C 1"/>{TRIANGLE}'))
    assert [curve.name for curve in curves] == ["t"]
    assert "a.svg: bad" in reasons(skipped)


def test_entities_are_refused_but_for_illustrators_namespaces():
    with pytest.raises(InputError, match="XML entities"):
        read("a.svg", '<!DOCTYPE svg [<!ENTITY a "text">]>' + drawing(f"<title>&a;</title>{TRIANGLE}"))
    prologue = '<!DOCTYPE svg [<!ENTITY ns_ai "http://ns.adobe.com/AdobeIllustrator/10.0/">]>'
    assert only("a.svg", prologue + drawing(TRIANGLE, 'xmlns:i="&ns_ai;"')).name == "t"


def test_clones_of_clones_are_bounded():
    levels = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))
    for body in (f'<g id="g0">{TRIANGLE}</g>{levels}', '<g id="a"><use href="#a"/></g>'):
        with pytest.raises(LimitError, match="clones"):
            read("a.svg", drawing(body))
