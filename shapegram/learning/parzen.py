"""Parzen midpoints (§2.8.2): a window around each triangle that a rule was seen to make.

The windows are Watson distributions, so each is one more rule, and parsing needs nothing new.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapegram.arrays import thinned
from shapegram.geometry.triangles import midpoint_of, shape_of
from shapegram.grammar.document import MAX_CONCENTRATION
from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import NONE, RULE, START, Grammar
from shapegram.grammar.views import View, best_parses

MOST_WINDOWS = 24


def with_parzen_midpoints(grammar: Grammar, curves: Sequence[list[View]]) -> Grammar:
    """Each rule keeps its own midpoint as one window among those of the curves' best parses."""
    parser, seen, shapes = Parser(grammar), [np.arange(len(grammar.modes))], [grammar.modes]
    is_part = ~grammar.lengthens[grammar.rules.parent]
    for _, view, (_, nodes), _ in best_parses(parser, thinned(list(curves), MOST_WINDOWS)):
        nodes = nodes[(nodes[:, RULE] != NONE) & is_part[nodes[:, RULE]]]
        seen.append(nodes[:, RULE])
        shapes.append(shape_of(*view.z[nodes[:, START:].T % len(view.z)]))
    origin = np.concatenate(seen)
    rules, windows = grammar.rules.take(origin), np.bincount(origin)[origin]
    # Scott's rule in two dimensions narrows the variance by the cube root of the count.
    narrowing = np.where(np.arange(len(origin)) < len(is_part), 1, np.cbrt(windows))
    rules = rules._replace(
        probability=rules.probability / windows,
        midpoint=midpoint_of(np.concatenate(shapes)),
        concentration=np.minimum(rules.concentration * narrowing, MAX_CONCENTRATION),
    )
    return replace(grammar, rules=rules)
