"""Where along a curve it departs from its grammar (§2.10)."""

import numpy as np
from scipy.special import gammaincc

from vision.grammar.grammar import END, NONE, RULE, START, SYMBOL, Derivation, Grammar
from vision.grammar.midpoints import exceedance
from vision.grammar.triangles import shape_of
from vision.results import PartScore

LARGEST_PART = 0.19  # As a share of the curve.


def part_scores(
    grammar: Grammar, z: np.ndarray, derivation: Derivation, index_of: np.ndarray, *, backwards: bool
) -> list[PartScore]:
    """The curve cut into the largest parts of its tree that are no larger than LARGEST_PART.

    Under the grammar each triangle's exceedance is uniform, so Fisher's method joins those of a part.
    """
    nodes = derivation.nodes
    rule = nodes[:, RULE]
    branches = rule != NONE
    used, corners = rule[branches], z[nodes[branches, START:].T % len(z)]
    chances = exceedance(shape_of(*corners), grammar.modes[used], grammar.rules.concentration[used], grammar.tail)
    surprise = np.zeros(len(nodes))
    surprise[branches] = -np.log(np.maximum(chances, 1e-12))
    # In preorder a part's subtree follows it, so the first small node to reach each new end is a part.
    small = np.flatnonzero((nodes[:, END] - nodes[:, START] <= LARGEST_PART * len(z)) | ~branches)
    reached = np.maximum.accumulate(nodes[small, END])
    parts = small[np.flatnonzero(np.diff(reached, prepend=-1))]
    triangles = nodes[parts, END] - nodes[parts, START] - 1
    sums = np.append(0, surprise.cumsum())
    typicality = np.where(
        triangles, gammaincc(np.maximum(triangles, 1), sums[parts + 2 * triangles + 1] - sums[parts]), 1
    )
    ends = index_of[nodes[parts][:, (END, START) if backwards else (START, END)] % len(z)].tolist()
    scores: list[PartScore] = [
        {"symbol": grammar.symbols[symbol], "start": start, "end": end, "typicality": value}
        for symbol, (start, end), value in zip(nodes[parts, SYMBOL].tolist(), ends, typicality.tolist(), strict=True)
    ]
    return scores[::-1] if backwards else scores
