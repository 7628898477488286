from xml.etree import ElementTree

import numpy as np
import pytest

from shapegram import svg
from shapegram.drawing.parses import correspondence_sheet, parse_sheet
from shapegram.drawing.rule_sheets import MAX_PANELS, REUSED, rule_sheet
from shapegram.drawing.sheets import sample_sheet
from shapegram.examples.hand_built import hand, sierpinski
from shapegram.examples.leaves import example_curves
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.grammar.derivations import as_tree, derive
from shapegram.grammar.rules import mixture

MARKUP = '<b a="&">'


def elements(drawing, tag):
    return list(ElementTree.fromstring(drawing).iter("{http://www.w3.org/2000/svg}" + tag))


def words(drawing):
    return [element.text for element in elements(drawing, "text")]


def points_of(element):
    return np.array([complex(*map(float, pair.split(","))) for pair in element.get("points").split()])


def parsed_sample(grammar, shift=0):
    z, derivation = derive(grammar, np.random.default_rng(1))
    curve = Curve(as_pairs(np.roll(z, shift)), grammar.closed)
    tree = as_tree(grammar, derivation, (np.arange(len(z)) + shift) % len(z))
    points = curve.points[:16].tolist()
    parse = {"name": MARKUP, "label": None, "log_likelihood": 12.34, "mirrored": False, "tree": tree, "points": points}
    return curve, parse | {"landmarks": {MARKUP: points[3]}}


def test_a_sample_sheet_draws_each_curve_the_way_up_it_was_given():
    curves = example_curves(2)
    drawing = sample_sheet([*curves, Curve(np.array([[0, 0], [0, 5]]), closed=False, name=MARKUP)])
    assert words(drawing) == [curve.label for curve in curves] + [MARKUP]
    assert len(elements(drawing, "polygon")) == len(curves)
    top, bottom = points_of(elements(drawing, "polyline")[0])
    assert top.imag < bottom.imag


def test_a_sheet_is_no_larger_for_detail_that_it_cannot_show():
    circle = np.exp(2j * np.pi * np.arange(100_000) / 100_000)
    assert len(sample_sheet([Curve(as_pairs(circle))])) < 20_000


@pytest.mark.parametrize(("grammar", "shift"), [(hand(), 0), (hand(), 7), (sierpinski(), 0)])
def test_the_coloured_parts_cover_the_curve_end_to_end(grammar, shift):
    curve, parse = parsed_sample(grammar, shift)
    drawing = parse_sheet([curve], [parse])
    parts = [line for line in elements(drawing, "polyline") if line.get("stroke-width") == "3"]
    assert [part.get("stroke") for part in parts] == list(svg.PALETTE)
    lines = [points_of(part) for part in parts]
    assert [line[-1] for line in lines[:-1]] == [line[0] for line in lines[1:]]
    assert (lines[-1][-1] == lines[0][0]) == grammar.closed
    assert {MARKUP, "log-likelihood 12.3", parse["tree"]["symbol"]} <= set(words(drawing))


def test_corresponding_points_share_their_colours():
    curves, parses = zip(parsed_sample(hand()), parsed_sample(hand(), 5), strict=True)
    drawing = correspondence_sheet(curves, parses)
    colours = [dot.get("fill") for dot in elements(drawing, "circle") if dot.get("r") == "2.6"]
    assert colours[:16] == colours[16:]
    assert len(set(colours)) == 16
    assert words(drawing).count(MARKUP) == 4


def test_a_rule_sheet_marks_each_use_of_a_shared_part():
    drawing = rule_sheet(hand())
    assert {"finger", "thumb  (0.60)", "thumb  (0.40)"} <= set(words(drawing))
    assert sum(line.get("stroke") == REUSED for line in elements(drawing, "polyline")) == 4


def test_a_rule_sheet_of_a_huge_grammar_stays_a_sheet():
    grammar = mixture([hand()] * 100, [1] * 100, [f"{index}/" for index in range(100)])
    assert len(elements(rule_sheet(grammar), "g")) == MAX_PANELS
