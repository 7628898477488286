"""Proposals to shorten a grammar: replacements, merges and deletions. None may make a part recursive."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from shapegram.grammar.grammar import Grammar
from shapegram.structure import moves
from shapegram.structure.candidates import Move, MoveEvidence, nearest_rule
from shapegram.structure.description import description_bits
from shapegram.structure.guidance import affinities

GUIDING_CURVES = 12
PARTNERS = 2  # The replacements, and the merges, that are proposed for each symbol.
LOSS_PER_RULE_USE, LOSS_PER_START_USE = 2.0, 20.0  # Guesses, in nats, for ranking deletions.


def replacements_and_merges(evidence: MoveEvidence) -> Iterator[Move]:
    grammar, names = evidence.grammar, evidence.grammar.symbols
    guides = evidence.views[:: -(-len(evidence.views) // GUIDING_CURVES)]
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
