"""The changes that a search makes to one label's grammar: replacement (§5.4), merging (§5.5.2), deletion, addition."""

from dataclasses import replace

import numpy as np

from shapegram.geometry.triangles import midpoint_of
from shapegram.grammar.rules import NONE, Grammar, Rules, mixture

MOST_BEND = 0.2
SAME_MIDPOINT = 1.5  # Two rules are one if each mode costs less than this many nats under the other's distribution.


def replaced(grammar: Grammar, old: int, new: int) -> Grammar:
    """`new` is used wherever `old` was, and the rules of `old` go. That makes a reusable part."""
    return merged(grammar, old, new, 0)


def merged(grammar: Grammar, old: int, new: int, share: float) -> Grammar:
    """The two become `new`, which takes the rules of `old` with probability `share`. That makes a choice."""
    target, weight, bands = np.arange(len(grammar.symbols)), np.ones(len(grammar.symbols)), grammar.bands.copy()
    target[old], weight[[old, new]] = new, (share, 1 - share)
    bands[new] = bands[[old, new], 0].min(), bands[[old, new], 1].max()
    return renamed(replace(grammar, bands=bands), target, weight)


def renamed(grammar: Grammar, target: np.ndarray, weight: np.ndarray) -> Grammar:
    """Each symbol x becomes target[x], which takes its rules with probability weight[x]."""
    rules, starts = grammar.rules, grammar.starts
    probability = rules.probability * weight[rules.parent]
    rules = Rules(target[rules.parent], target[rules.left], target[rules.right], probability, *rules[4:])
    starts = starts._replace(left=target[starts.left], right=np.append(target, NONE)[starts.right])
    lexical = np.bincount(target, grammar.lexical * weight, len(target))
    return _without_repeats(replace(grammar, lexical=lexical, rules=rules, starts=starts).trimmed())


def without_rule(grammar: Grammar, rule: int) -> Grammar:
    """The grammar without a rule, whose probability goes to its parent's other rules."""
    rules = grammar.rules.take(np.arange(len(grammar.rules.parent)) != rule)
    totals = grammar.lexical + np.bincount(rules.parent, rules.probability, len(grammar.symbols))
    rules = rules._replace(probability=rules.probability / totals[rules.parent])
    return replace(grammar, lexical=grammar.lexical / totals, rules=rules).trimmed()


def without_start(grammar: Grammar, start: int) -> Grammar:
    probability = np.where(np.arange(len(grammar.starts.left)) == start, 0, grammar.starts.probability)
    return replace(grammar, starts=grammar.starts._replace(probability=probability / probability.sum())).trimmed()


def with_midpoint(grammar: Grammar, rule: int, midpoint: complex, concentration: float, share: float) -> Grammar:
    """A copy of a rule with another midpoint, which takes `share` of its probability (§3.5)."""
    rules = grammar.rules.take(np.append(np.arange(len(grammar.rules.parent)), rule))
    rules.probability[[rule, -1]] *= 1 - share, share
    rules.midpoint[-1], rules.concentration[-1] = midpoint, concentration
    return replace(grammar, rules=rules)


def with_alternative(grammar: Grammar, symbol: int, other: Grammar, share: float) -> Grammar:
    """`symbol` may also be the open curve that `other` draws. If `symbol` is NONE, the whole curve may be `other`.

    Symbols of the same name in the two are the same symbol, and keep the rules that they have in `grammar`.
    """
    both = mixture([grammar, other], [1 - share, share], ["", "+"])
    if symbol != NONE:
        both = merged(replace(both, starts=grammar.starts), int(both.starts.left[-1]), symbol, share)
    for name in other.symbols:
        if name in both.symbols and "+" + name in both.symbols:
            both = replaced(both, both.symbols.index("+" + name), both.symbols.index(name))
    return replace(both, symbols=tuple(name.removeprefix("+") for name in both.symbols), mirror=grammar.mirror)


def with_own_child(grammar: Grammar, rules: np.ndarray, side: int, name: str) -> Grammar:
    """The left (0) or right (1) child of these rules becomes a new last symbol, which starts as a copy of it."""
    child, new = grammar.rules[1 + side][rules[0]], len(grammar.symbols)
    copied = [max(grammar.rules_of[child], key=lambda rule: grammar.rules.probability[rule])]
    changed = grammar.rules.take(np.r_[np.arange(len(grammar.rules.parent)), copied])
    changed.parent[-1], changed.probability[-1], changed[1 + side][rules] = new, 1 - grammar.lexical[child], new
    origin = np.append(np.arange(new), child)
    symbols = (*grammar.symbols, name)
    return replace(
        grammar, symbols=symbols, lexical=grammar.lexical[origin], bands=grammar.bands[origin], rules=changed
    )


def nearly_straight(midpoints: np.ndarray) -> np.ndarray:
    """The nearest midpoints that keep a line nearly straight. One that bent freely could stand in for any part."""
    return midpoints.real.clip(0.05, 0.95) + 1j * midpoints.imag.clip(-MOST_BEND, MOST_BEND)


def descendants(grammar: Grammar) -> np.ndarray:
    """[x, y] is whether x is y or derives it."""
    reach = np.eye(len(grammar.symbols), dtype=bool)
    for children in grammar.rules.left, grammar.rules.right:
        reach[grammar.rules.parent, children] = True
    while ((further := reach @ reach) != reach).any():
        reach = further
    return reach


def _without_repeats(grammar: Grammar) -> Grammar:
    """Rules that have become the same add their probabilities and average their midpoints, unless those lie apart."""
    rules, modes = grammar.rules, grammar.modes
    form = np.stack(rules[:3], axis=1)
    apart = np.maximum.outer(rules.concentration, rules.concentration) * (1 - modes @ modes.T) / 2
    first = ((form[:, None] == form).all(axis=2) & (apart < SAME_MIDPOINT)).argmax(axis=1)
    kept, group = np.unique(first, return_inverse=True)
    weights = (group == np.arange(len(kept))[:, None]) * rules.probability
    probability, resultant = weights.sum(axis=1), weights @ modes
    midpoint = midpoint_of(resultant / np.linalg.norm(resultant, axis=1, keepdims=True))
    concentration = probability / (weights @ (1 / rules.concentration))
    rules = rules.take(kept)._replace(probability=probability, midpoint=midpoint, concentration=concentration)
    _, kept, group = np.unique(np.stack(grammar.starts[1:3]), axis=1, return_index=True, return_inverse=True)
    starts = grammar.starts.take(kept)._replace(probability=np.bincount(group, grammar.starts.probability))
    return replace(grammar, rules=rules, starts=starts)
