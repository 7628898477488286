"""Proposals to lengthen a grammar where it fits badly: further midpoints, and further forms for a part.

A new form is a stretch of a training curve taken in whole, as in Stolcke's model merging. Later replacements and
merges share it with the rest.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from shapegram.grammar.grammar import END, NONE, START, SYMBOL, Grammar
from shapegram.grammar.midpoints import log_density
from shapegram.grammar.triangles import midpoint_of, shape_of
from shapegram.structure import moves
from shapegram.structure.candidates import Move, MoveEvidence, nearest_rule, rules_between
from shapegram.structure.description import rule_bits
from shapegram.structure.seeds import LINE, place_of, seed_grammar

NEW_SHARE = 0.3
MODES_TRIED = 32
CONCENTRATIONS_TRIED = np.array([100.0, 400.0, 3000.0])
USUAL_FIT = 2.0  # The log density of a triangle that a rule explains well.
WORST_PLACES = 8

# Where a new form goes: in the whole curve (), a symbol (x,), or the line that is one side of a rule (x, y, z, side).
Place = tuple[int, ...]
Stretch = tuple[int, int, int]  # A curve, and two of its points.


def further_midpoints(evidence: MoveEvidence) -> Iterator[Move]:
    """For each rule, the one of its own triangles that would do most as a second mode (§3.5)."""
    grammar, rules = evidence.grammar, evidence.grammar.rules
    used, shapes = map(np.concatenate, zip(*evidence.triangles, strict=True))
    for rule in np.unique(used[used != NONE]):
        u = shapes[used == rule]
        midpoints = midpoint_of(u[:: -(-len(u) // MODES_TRIED)])
        if grammar.lengthens[rules.parent[rule]]:
            midpoints = moves.nearly_straight(midpoints)
        old = log_density(u, grammar.modes[rule], rules.concentration[rule], grammar.tail)
        new = log_density(u, shape_of(0, midpoints, 1)[:, None], CONCENTRATIONS_TRIED[:, None, None], grammar.tail)
        gains = np.logaddexp(np.log(1 - NEW_SHARE), np.log(NEW_SHARE) + new - old).sum(axis=2)
        sharpness, mode = np.unravel_index(gains.argmax(), gains.shape)
        add = partial(_add_midpoint, like=rules.midpoint[rule], new=(midpoints[mode], CONCENTRATIONS_TRIED[sharpness]))
        estimate = gains.max() - evidence.nats_per_bit * rule_bits(grammar)
        yield Move("add midpoint", evidence.names(rule), estimate, add, midpoints[mode].round(1))


def further_forms(evidence: MoveEvidence) -> Iterator[Move]:
    """For each of the places that fit worst, the natural constituents of its worst stretch."""
    misfits: dict[Place, list[tuple[float, Stretch]]] = defaultdict(list)
    for curve in range(len(evidence.views)):
        for place, misfit, start, end in _misfits(evidence, curve):
            misfits[place].append((misfit, (curve, start, end)))
    totals = {place: sum(misfit for misfit, _ in found) for place, found in misfits.items()}
    for place in sorted(totals, key=lambda place: -totals[place])[:WORST_PLACES]:
        curve, start, end = stretch = max(misfits[place])[1]
        view = evidence.views[curve]
        other = seed_grammar(view, place_of(view, start), place_of(view, end)) if place else seed_grammar(view)
        add = partial(_add_part, other=other, side=place[3]) if len(place) > 1 else partial(_add_form, other=other)
        yield Move("add form", tuple(evidence.grammar.symbols[x] for x in place[:3]), 0, add, stretch)


def _misfits(evidence: MoveEvidence, curve: int) -> Iterator[tuple[Place, float, int, int]]:
    """By how much the triangles of each part are less likely than usual. Small parts count for more."""
    grammar, nodes = evidence.grammar, evidence.derivations[curve].nodes
    used, u = evidence.triangles[curve]
    fit = log_density(u, grammar.modes[used], grammar.rules.concentration[used], grammar.tail)
    deficits = np.r_[0, np.cumsum(np.where(used == NONE, 0, np.maximum(USUAL_FIT - fit, 0)))]
    sizes = 2 * (nodes[:, END] - nodes[:, START]) - 1  # Of each subtree, whose nodes are consecutive.
    misfit = (deficits[np.arange(len(nodes)) + sizes] - deficits[:-1]) / np.sqrt(sizes)
    is_line = grammar.lengthens[nodes[:, SYMBOL]]
    yield (), deficits[-1] / np.sqrt(len(nodes)), 0, 0
    for node in np.flatnonzero((used != NONE) & ~is_line):
        yield (nodes[node, SYMBOL],), misfit[node], nodes[node, START], nodes[node, END]
        children = node + 1, node + 1 + sizes[node + 1]
        for side, child in enumerate(children):
            if is_line[child] and sizes[child] > 1:
                yield (*nodes[[node, *children], SYMBOL], side), misfit[child], nodes[child, START], nodes[child, END]


def _add_midpoint(grammar: Grammar, *symbols: int, like: complex, new: tuple[complex, float]) -> Grammar | None:
    rule = nearest_rule(grammar, symbols, like)
    return None if rule is None else moves.with_midpoint(grammar, rule, *new, NEW_SHARE)


def _add_form(grammar: Grammar, symbol: int = NONE, *, other: Grammar) -> Grammar:
    prefix = _unused_prefix(grammar)
    other = replace(other, symbols=tuple(name if name == LINE else prefix + name for name in other.symbols))
    return moves.with_alternative(grammar, symbol, other, NEW_SHARE)


def _add_part(grammar: Grammar, *symbols: int, other: Grammar, side: int) -> Grammar | None:
    """A line becomes an optional part."""
    rules = rules_between(grammar, symbols)
    if not len(rules):
        return None
    split = moves.with_own_child(grammar, rules, side, _unused_prefix(grammar) + "part")
    return _add_form(split, len(grammar.symbols), other=other)


def _unused_prefix(grammar: Grammar) -> str:
    taken = {name.partition(":")[0] for name in grammar.symbols}
    return next(f"{number}:" for number in count(2) if str(number) not in taken)
