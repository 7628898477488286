"""Where along a curve it departs from its grammar (§2.10)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc

from shapegram.grammar.grammar import END, NONE, RULE, START, SYMBOL, Derivation, Grammar
from shapegram.grammar.midpoints import exceedance
from shapegram.grammar.triangles import shape_of
from shapegram.grammar.views import View
from shapegram.results import PartScore

LARGEST_PART = 0.19  # As a share of the curve.


class ParsedView(NamedTuple):
    view: View
    derivation: Derivation
    log_likelihood: float
    index_of: np.ndarray  # The caller's index of each of the view's points.
    backwards: bool  # Whether the caller's points run against the view's.


def part_scores(grammar: Grammar, curves: Sequence[ParsedView]) -> list[list[PartScore]]:
    """Each curve cut into the largest parts of its tree that are no larger than LARGEST_PART.

    Under the grammar each triangle's exceedance is uniform, so Fisher's method joins those of a part.
    The curves' trees are laid end to end, and scored together.
    """
    nodes = np.concatenate([curve.derivation.nodes for curve in curves])
    owner = np.repeat(np.arange(len(curves)), [len(curve.derivation.nodes) for curve in curves])
    sizes = np.array([len(curve.view.z) for curve in curves])
    size, offset = sizes[owner], (sizes.cumsum() - sizes)[owner]
    corners = nodes[:, START:].T % size + offset
    branches = nodes[:, RULE] != NONE
    rule, z = nodes[branches, RULE], np.concatenate([curve.view.z for curve in curves])
    shapes, surprise = shape_of(*z[corners[:, branches]]), np.zeros(len(nodes) + 1)
    chances = exceedance(shapes, grammar.modes[rule], grammar.rules.concentration[rule], grammar.tail)
    surprise[1:][branches] = -np.log(np.maximum(chances, 1e-12))
    sums, triangles = surprise.cumsum(), nodes[:, END] - nodes[:, START] - 1
    # In preorder a node's subtree follows it, so the first small node to reach each new end is a part.
    small = np.flatnonzero((triangles + 1 <= LARGEST_PART * size) | ~branches)
    parts = small[np.diff(np.maximum.accumulate((nodes[:, END] + 2 * offset)[small]), prepend=-1) > 0]
    count = triangles[parts]
    typicality = np.where(count, gammaincc(np.maximum(count, 1), sums[parts + 2 * count + 1] - sums[parts]), 1)
    starts, _, ends = np.concatenate([curve.index_of for curve in curves])[corners[:, parts]]
    scores: list[list[PartScore]] = [[] for _ in curves]
    columns = owner[parts], nodes[parts, SYMBOL], starts, ends, typicality.round(6)
    for number, symbol, start, end, value in zip(*(column.tolist() for column in columns), strict=True):
        start, end = (end, start) if curves[number].backwards else (start, end)
        scores[number].append({"symbol": grammar.symbols[symbol], "start": start, "end": end, "typicality": value})
    return [own[::-1] if curve.backwards else own for own, curve in zip(scores, curves, strict=True)]
