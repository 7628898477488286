"""The moves that a search tries, with an estimate of what each would gain.

Replacements, merges and deletions shorten a grammar, and none may make a part recursive. Further midpoints and forms
lengthen it where it fits badly. A new form is a whole stretch of a training curve, as in Stolcke's model merging.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from shapegram.arrays import thinned
from shapegram.geometry.triangles import midpoint_of, shape_of
from shapegram.grammar.midpoints import log_density
from shapegram.grammar.rules import END, NONE, START, SYMBOL, Grammar
from shapegram.learning.structure import moves
from shapegram.learning.structure.affinities import affinities
from shapegram.learning.structure.posterior import MoveEvidence, description_bits, rule_bits
from shapegram.learning.structure.seeds import LINE, place_of, seed_grammar

GUIDING_CURVES = 12
PARTNERS = 2  # The replacements, and the merges, that are proposed for each symbol.
LOSS_PER_RULE_USE, LOSS_PER_START_USE = 2.0, 20.0  # Guesses, in nats, for ranking deletions.

NEW_SHARE = 0.3
MODES_TRIED = 32
CONCENTRATIONS_TRIED = np.array([100.0, 400.0, 3000.0])
USUAL_FIT = 2.0  # The log density of a triangle that a rule explains well.
WORST_PLACES = 8

# Where a new form goes: in the whole curve (), a symbol (x,), or the line that is one side of a rule (x, y, z, side).
Place = tuple[int, ...]
Stretch = tuple[int, int, int]  # A curve, and two of its points.


@dataclass(frozen=True)
class Move:
    """`apply` takes a grammar and the indices of `symbols`, so that it still works after other moves renumber them.

    `estimate` is of the change in the log posterior. `detail` tells apart the moves of one kind on the same symbols.
    """

    kind: str
    symbols: tuple[str, ...]
    estimate: float
    apply: Callable[..., Grammar | None]
    detail: object = None

    @property
    def key(self) -> tuple[object, ...]:
        return self.kind, self.symbols, self.detail

    def on(self, grammar: Grammar) -> Grammar | None:
        """The changed grammar, or None if the move no longer makes sense."""
        if not set(self.symbols) <= set(grammar.symbols):
            return None
        return self.apply(grammar, *map(grammar.symbols.index, self.symbols))


def rules_between(grammar: Grammar, symbols: Sequence[int]) -> np.ndarray:
    """The rules with this parent and these two children."""
    return np.flatnonzero((np.stack(grammar.rules[:3], axis=1) == symbols).all(axis=1))


def nearest_rule(grammar: Grammar, symbols: Sequence[int], midpoint: complex) -> int | None:
    rules = rules_between(grammar, symbols)
    return min(rules, key=lambda rule: abs(grammar.rules.midpoint[rule] - midpoint), default=None)


def replacements_and_merges(evidence: MoveEvidence) -> Iterator[Move]:
    grammar, names = evidence.grammar, evidence.grammar.symbols
    guides = thinned(list(evidence.views), GUIDING_CURVES)
    replacing, merging, uses = affinities(grammar, [view.z for view in guides])
    scale, below = len(evidence.views) / len(guides), moves.descendants(grammar)
    is_line = grammar.lengthens
    for y in np.flatnonzero(~is_line).tolist():
        saving = _saving(evidence, moves.replaced(grammar, y, int(is_line.argmax())))
        for x in _best(replacing[y], ~below[:, y]):
            yield Move("replace", (names[y], names[x]), scale * replacing[y, x] + saving, _replace)
        for x in _best(merging[y], ~(below[y] | below[:, y] | is_line)):
            new, old = sorted((x, y))
            merge = partial(_merge, share=(uses[old] + 1) / (uses[old] + uses[new] + 2))
            yield Move("merge", (names[old], names[new]), scale * merging[y, x], merge)


def deletions(evidence: MoveEvidence) -> Iterator[Move]:
    grammar, rules, starts = evidence.grammar, evidence.grammar.rules, evidence.grammar.starts
    for rule in np.flatnonzero(np.bincount(rules.parent)[rules.parent] > 1).tolist():
        saving = _saving(evidence, moves.without_rule(grammar, rule))
        estimate, midpoint = saving - LOSS_PER_RULE_USE * evidence.counts.rules[rule, 0], rules.midpoint[rule]
        yield Move("delete", evidence.names(rule), estimate, partial(_delete, midpoint=midpoint), midpoint.round(1))
    for start in range(len(starts.left) if len(starts.left) > 1 else 0):
        saving = _saving(evidence, moves.without_start(grammar, start))
        estimate = saving - LOSS_PER_START_USE * evidence.counts.starts[start]
        yield Move("delete", (grammar.symbols[starts.left[start]],), estimate, _delete_start)


def _saving(evidence: MoveEvidence, simpler: Grammar) -> float:
    return evidence.nats_per_bit * (description_bits(evidence.grammar) - description_bits(simpler))


def _best(scores: np.ndarray, allowed: np.ndarray) -> list[int]:
    return sorted(np.flatnonzero(allowed).tolist(), key=lambda index: -scores[index])[:PARTNERS]


def _replace(grammar: Grammar, old: int, new: int) -> Grammar | None:
    return None if moves.descendants(grammar)[new, old] else moves.replaced(grammar, old, new)


def _merge(grammar: Grammar, old: int, new: int, *, share: float) -> Grammar | None:
    below = moves.descendants(grammar)
    return None if below[old, new] or below[new, old] else moves.merged(grammar, old, new, share)


def _delete(grammar: Grammar, *symbols: int, midpoint: complex) -> Grammar | None:
    rule = nearest_rule(grammar, symbols, midpoint)
    return None if rule is None or len(grammar.rules_of[symbols[0]]) < 2 else moves.without_rule(grammar, rule)


def _delete_start(grammar: Grammar, left: int) -> Grammar | None:
    starts = np.flatnonzero(grammar.starts.left == left)
    return moves.without_start(grammar, starts[0]) if len(starts) and len(grammar.starts.left) > 1 else None


def further_midpoints(evidence: MoveEvidence) -> Iterator[Move]:
    """For each rule, the one of its own triangles that would do most as a second mode (§3.5)."""
    grammar, rules = evidence.grammar, evidence.grammar.rules
    used, shapes = map(np.concatenate, zip(*evidence.triangles, strict=True))
    for rule in np.unique(used[used != NONE]):
        u = shapes[used == rule]
        midpoints = midpoint_of(thinned(u, MODES_TRIED))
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
    """Make the line on one side of a rule into an optional part, drawn by `other`."""
    rules = rules_between(grammar, symbols)
    if not len(rules):
        return None
    split = moves.with_own_child(grammar, rules, side, _unused_prefix(grammar) + "part")
    return _add_form(split, len(grammar.symbols), other=other)


def _unused_prefix(grammar: Grammar) -> str:
    taken = {name.partition(":")[0] for name in grammar.symbols}
    return next(f"{number}:" for number in count(2) if str(number) not in taken)
