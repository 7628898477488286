"""The grammars that a search starts from: the natural constituents of the polygon through a curve's corners."""

from dataclasses import replace

import cv2
import numpy as np

from shapegram.geometry.curve import as_pairs
from shapegram.grammar.rules import Grammar, Rules
from shapegram.grammar.views import View
from shapegram.learning.constituents import natural_decomposition
from shapegram.learning.initial_grammar import grammar_from_curve
from shapegram.learning.structure.moves import renamed

CORNER_SAMPLES = 1024
CORNER_TOLERANCE = 0.025  # How far the polygon may stray, in the outline's radii of gyration.
MAX_CORNERS = 56
POLYGON_GROWTH = 1.4

LINE = "line"
CONCENTRATION = 400.0
SHORTENING = 1e-3  # The probability that a part is one segment,
OPTIONAL = 0.1  # unless it is an optional part, for which it is above this.
LINE_RULES = (0.25, 1 / 2, 3000.0), (0.06, 1 / 3, 1000.0), (0.06, 1 / 2, 50.0)  # Probability, midpoint, concentration.


def on_corners(view: View) -> View:
    """The view with its corners for points."""
    places = corner_places(view, 0, 1)[: -1 if view.outline.closed else None]
    return view._replace(z=view.at(places), places=places)


def is_polygon(view: View) -> bool:
    """Whether its corners say all about it: a smooth or a rough curve gains many more as the tolerance tightens."""
    z, closed = view.at(np.linspace(0, 1, CORNER_SAMPLES)), view.outline.closed
    loose, tight = (len(_corners(z, tolerance, closed)) for tolerance in (2 * CORNER_TOLERANCE, CORNER_TOLERANCE / 2))
    return tight <= min(POLYGON_GROWTH * loose, MAX_CORNERS)


def _corners(z: np.ndarray, tolerance: float, closed: bool) -> np.ndarray:
    return cv2.approxPolyDP(as_pairs(z).astype(np.float32), tolerance, closed)[:, 0] @ np.array([1, 1j])


def corner_places(view: View, start: float, end: float) -> np.ndarray:
    """The places of a stretch's corners, its ends included. A whole lap of a closed curve ends where it starts."""
    lap = view.outline.closed and end - start >= 1
    places = np.linspace(start, end, max(5, int(CORNER_SAMPLES * (end - start))), endpoint=not lap)
    z = view.at(places)
    tolerance = CORNER_TOLERANCE
    while len(corners := _corners(z, tolerance, lap)) > MAX_CORNERS:
        tolerance *= 1.2
    index = np.unique(abs(z - corners[:, None]).argmin(axis=1))
    if not lap:
        index = np.union1d(index, [0, len(z) - 1])
    if len(index) < 3:
        index = np.linspace(0, len(z) - 1, 3 + lap).astype(int)[:3]
    return np.append(places[index], places[index[0]] + 1) if lap else places[index]


def seed_grammar(view: View, start: float = 0, end: float = 1) -> Grammar:
    """The grammar of a view, or of a stretch of it. Every side of its polygon is the one symbol LINE."""
    closed = view.outline.closed and end - start >= 1
    places = corner_places(view, start, end)
    z = view.at(places[:-1] if closed else places)
    grammar = grammar_from_curve(z, natural_decomposition(z, closed), closed=closed, resolution=len(z))
    sides = grammar.lengthens
    line = int(sides.argmax())
    grammar = renamed(grammar, np.where(sides, line, np.arange(len(sides))), ~sides | (np.arange(len(sides)) == line))
    return replace(
        grammar,
        symbols=tuple(
            LINE if is_side else name for name, is_side in zip(grammar.symbols, grammar.lengthens, strict=True)
        ),
        rules=grammar.rules._replace(concentration=np.full(len(grammar.rules.parent), CONCENTRATION)),
        bands=np.tile([0.0, 1.0], (len(grammar.symbols), 1)),
    )


def for_finer_sampling(grammar: Grammar) -> Grammar:
    """Let each line, and each optional part that is absent, span many segments.

    A line is cut at its half, or at a third when its segments are odd, or roughly where it has cut a corner.
    """
    line = grammar.symbols.index(LINE)
    optional = [x for x in np.flatnonzero(grammar.lexical > OPTIONAL).tolist() if x != line]
    rows = [(line, line, line, *rule) for rule in LINE_RULES]
    rows += [(x, line, line, grammar.lexical[x] - SHORTENING, 1 / 2, CONCENTRATION) for x in optional]
    kept = grammar.rules.take(grammar.rules.parent != line)
    rules = Rules(*(np.append(old, new) for old, new in zip(kept, zip(*rows, strict=True), strict=True)))
    lexical = grammar.lexical.copy()
    lexical[optional], lexical[line] = SHORTENING, 1 - sum(probability for probability, *_ in LINE_RULES)
    return replace(grammar, lexical=lexical, rules=rules)


def place_of(view: View, point: int) -> float:
    """The place of one of the view's points. On a closed curve both may run on into a second lap."""
    laps, index = divmod(point, len(view.places))
    return float(laps + view.places[index])
