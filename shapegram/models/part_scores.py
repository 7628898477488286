"""A parsed curve's list of parts: what protrudes with its measures, and where it departs from its grammar (§2.10)."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc

from shapegram.geometry.triangles import shape_of
from shapegram.grammar.midpoints import exceedance
from shapegram.grammar.rules import END, MIDDLE, NONE, RULE, START, SYMBOL, Derivation, Grammar
from shapegram.grammar.views import View
from shapegram.models.part_layouts import MARGIN, Protrusion
from shapegram.results import PartScore
from shapegram.shapes.protrusions import measures

LARGEST_PART = 0.19  # As a share of the curve.


class Surprises(NamedTuple):
    """Each parsed point is the midpoint of one triangle. Those of at most LARGEST_PART are counted here."""

    surprise: np.ndarray  # For each point, −log of the chance of a triangle as far from its mode, or NaN.
    cover: np.ndarray  # The nodes of the largest parts of the tree that are no larger than that.


def surprises_of(grammar: Grammar, views: Sequence[View], derivations: Sequence[Derivation]) -> list[Surprises]:
    """The curves' trees are laid end to end, and scored together."""
    nodes = np.concatenate([derivation.nodes for derivation in derivations])
    owner = np.repeat(np.arange(len(views)), [len(derivation.nodes) for derivation in derivations])
    sizes = np.array([len(view.z) for view in views])
    size, offset = sizes[owner], (sizes.cumsum() - sizes)[owner]
    corners, branches = nodes[:, START:].T % size + offset, nodes[:, RULE] != NONE
    small = (nodes[:, END] - nodes[:, START] <= LARGEST_PART * size) | ~branches
    rule, z = nodes[branches & small, RULE], np.concatenate([view.z for view in views])
    shapes, surprise = shape_of(*z[corners[:, branches & small]]), np.full(len(z), np.nan)
    chances = exceedance(shapes, grammar.modes[rule], grammar.rules.concentration[rule], grammar.tail)
    surprise[corners[MIDDLE - START, branches & small]] = -np.log(np.maximum(chances, 1e-12))
    # In preorder a node's subtree follows it, so the first small node to reach each new end is a part.
    cover = np.flatnonzero(small)[np.diff(np.maximum.accumulate((nodes[:, END] + 2 * offset)[small]), prepend=-1) > 0]
    covers = np.split(nodes[cover], np.searchsorted(owner[cover], range(1, len(views))))
    return list(map(Surprises, np.split(surprise, sizes.cumsum()[:-1]), covers))


def part_scores(
    grammar: Grammar, view: View, surprises: Surprises, protrusions: Sequence[Protrusion], scale: float
) -> list[PartScore]:
    """The protrusions and the margins between them or, with none, the tree's own parts. They are in the curve's order.

    Under the grammar each triangle's exceedance is uniform, so Fisher's method joins those of a part.
    """
    outline = view.outline
    spans, symbols, named = _between(protrusions) if protrusions else _of_tree(grammar, view, surprises.cover)
    offsets = (view.on_outline(view.places) - spans[:, :1]) % 1
    inside = (offsets > 1e-9) & (offsets < np.diff(spans) - 1e-9) & (surprises.surprise >= 0)
    count, total = inside.sum(axis=1), np.where(inside, surprises.surprise, 0).sum(axis=1)
    typicality = np.where(count, gammaincc(np.maximum(count, 1), total), 1).round(6).tolist()
    indices = outline.nearest_index(spans)[:, :: -1 if outline.backwards else 1].tolist()
    scores: list[PartScore] = [
        {"symbol": symbol, "start": start, "end": end, "typicality": value, "protrudes": False}
        for symbol, (start, end), value in zip(symbols, indices, typicality, strict=True)
    ]
    if protrusions:
        sizes = measures(outline, *spans[named].T) * [scale**2, scale, scale]
        for row, (_, _, name, kind), own in zip(named, protrusions, sizes.tolist(), strict=True):
            area, length, width = (float(f"{size:.6g}") for size in own)
            scores[row].update(
                {"protrudes": True, "name": name, "kind": kind, "area": area, "length": length, "width": width}
            )
        scores = [score for score in scores if score["protrudes"] or score["start"] != score["end"]]
    return scores[:: -1 if outline.backwards else 1]


def _of_tree(grammar: Grammar, view: View, cover: np.ndarray) -> tuple[np.ndarray, list[str], list[int]]:
    laps, points = np.divmod(cover[:, [START, END]], len(view.places))
    spans = view.on_outline(laps + view.places[points])
    step = -1 if view.backwards else 1
    return spans[::step, ::step], [grammar.symbols[symbol] for symbol in cover[::step, SYMBOL].tolist()], []


def _between(protrusions: Sequence[Protrusion]) -> tuple[np.ndarray, list[str], list[int]]:
    """The spans that cover the outline, their symbols, and which of them are the protrusions."""
    spans, symbols, named = list[tuple[float, float]](), list[str](), list[int]()
    for part, following in zip(protrusions, [*protrusions[1:], protrusions[0]], strict=True):
        gap = max(following.start + (following is protrusions[0]) - part.end, 0)
        pieces = math.ceil(gap / LARGEST_PART)
        named.append(len(spans))
        spans += [part[:2], *pairwise(part.end + gap * piece / pieces for piece in range(pieces + bool(pieces)))]
        symbols += [part.name, *[MARGIN] * pieces]
    return np.array(spans), symbols, named
