"""The grammar of one curve or of a stretch of it: its natural constituents, over a polygon that keeps its corners."""

from dataclasses import replace

import numpy as np

from shapegram.grammar.grammar import Grammar, Rules
from shapegram.grammar.views import View
from shapegram.learning.initial import grammar_from_curve
from shapegram.structure.constituents import natural_decomposition
from shapegram.structure.corners import corner_places
from shapegram.structure.moves import renamed

LINE = "line"
CONCENTRATION = 400.0
SHORTENING = 1e-3  # The probability that a part is one segment,
OPTIONAL = 0.1  # unless it is an optional part, for which it is above this.
LINE_RULES = (0.25, 1 / 2, 3000.0), (0.06, 1 / 3, 1000.0), (0.06, 1 / 2, 50.0)  # Probability, midpoint, concentration.


def seed_grammar(view: View, start: float = 0, end: float = 1) -> Grammar:
    """Every side of the polygon is the one symbol LINE."""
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
    """What was one segment between two corners is now many: every line, and every optional part that is absent.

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
