"""A probabilistic context-free shape grammar in Chomsky normal form (§2.4), and a derivation from one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapegram.geometry.outline import Sampling
from shapegram.geometry.triangles import shape_of

NONE = -1
ENDLESS = -2
MAX_LEVELS = 500
SYMBOL, RULE, START, MIDDLE, END = range(5)
RAREST_MIRROR = 1e-10  # Until the data shows one, a mirror image must fit 23 nats better to be believed.


class Rules(NamedTuple):
    """The binary rules parent → left right, one entry a rule, in any order."""

    parent: np.ndarray
    left: np.ndarray
    right: np.ndarray
    probability: np.ndarray
    midpoint: np.ndarray  # The commonest midpoint, complex, when the parent runs from 0 to 1.
    concentration: np.ndarray

    def take(self, index: np.ndarray) -> "Rules":
        return Rules(*(column[index] for column in self))


class Starts(NamedTuple):
    """The starting forms. A closed curve is `left` from p to q, then `right` back to p. An open one is `left`."""

    label: np.ndarray
    left: np.ndarray
    right: np.ndarray  # NONE in a grammar of open curves.
    probability: np.ndarray
    axis: np.ndarray  # The direction from p to q, in radians, when the shape is the right way up.

    def take(self, index: np.ndarray) -> "Starts":
        return Starts(*(column[index] for column in self))


class Derivation(NamedTuple):
    """A parse tree. `nodes` has a row for each node, in preorder, with the columns SYMBOL, RULE, START, MIDDLE, END.

    RULE and MIDDLE are NONE at a line segment. A closed curve has two trees, one after the other, and
    its point indices keep rising past the last point: read them modulo the number of points.
    """

    start: int
    nodes: np.ndarray


@dataclass(frozen=True, eq=False)
class Grammar:
    """One form for hand-built, learned and mixture grammars. A symbol's `lexical` and binary rules sum to one."""

    symbols: tuple[str, ...]
    lexical: np.ndarray  # For each symbol, the probability of becoming one line segment.
    bands: np.ndarray  # (symbols, 2): the least and the greatest share of a curve that each is tried on.
    rules: Rules
    starts: Starts
    labels: tuple[str | None, ...] = (None,)
    mirror: tuple[float, ...] = (0.0,)  # For each label, the probability that a curve is seen in a mirror.
    tail: float | None = None
    resolution: int = 64
    sampling: Sampling = "even"

    @cached_property
    def closed(self) -> bool:
        return bool(self.starts.right[0] != NONE)

    @property
    def rule_count(self) -> int:
        """Binary rules and starting forms. Rules for line segments are not counted, as in §5.3.1."""
        return len(self.rules.parent) + len(self.starts.left)

    @cached_property
    def modes(self) -> np.ndarray:
        """Each rule's commonest triangle on the sphere, with shape (rules, 3)."""
        return shape_of(0, self.rules.midpoint, 1)

    @cached_property
    def by_label(self) -> tuple["Grammar", ...]:
        """For each label, the grammar of that label alone."""
        if len(self.labels) == 1:
            return (self,)
        return tuple(self._of_label(index) for index in range(len(self.labels)))

    @cached_property
    def rules_of(self) -> list[list[int]]:
        """For each symbol, its binary rules that have any probability."""
        found: list[list[int]] = [[] for _ in self.symbols]
        possible = np.flatnonzero(self.rules.probability > 0)
        for rule, parent in zip(possible.tolist(), self.rules.parent[possible].tolist(), strict=True):
            found[parent].append(rule)
        return found

    @cached_property
    def lengthens(self) -> np.ndarray:
        """For each symbol, whether it is only a segment: it has no binary rule but X → X X (§2.7)."""
        rules = self.rules
        has_parts = (rules.left != rules.parent) | (rules.right != rules.parent)
        return np.bincount(rules.parent[has_parts], minlength=len(self.symbols)) == 0

    @cached_property
    def exits(self) -> np.ndarray:
        """For each symbol, the rule that ends it in the fewest levels: NONE for a segment, ENDLESS if none does."""
        rules, exits = self.rules, np.where(self.lexical > 0, NONE, ENDLESS)
        for _ in range(MAX_LEVELS):
            ends = exits != ENDLESS
            ready = np.flatnonzero(ends[rules.left] & ends[rules.right] & ~ends[rules.parent] & (rules.probability > 0))
            if not len(ready):
                break
            exits[rules.parent[ready]] = ready
        return exits

    def trimmed(self) -> "Grammar":
        """The same grammar without the rules of probability zero and the symbols that no start reaches."""
        return self._reached_from(self.starts.take(self.starts.probability > 0))

    def _of_label(self, index: int) -> "Grammar":
        starts = self.starts.take(self.starts.label == index)
        starts = starts._replace(label=0 * starts.label, probability=starts.probability / starts.probability.sum())
        return replace(self._reached_from(starts), labels=(self.labels[index],), mirror=(self.mirror[index],))

    def _reached_from(self, starts: Starts) -> "Grammar":
        reached: set[int] = set()
        used: list[int] = []
        frontier = {*starts.left.tolist(), *starts.right.tolist()} - {NONE}
        while frontier:
            reached |= frontier
            found = [rule for symbol in frontier for rule in self.rules_of[symbol]]
            used += found
            frontier = {*self.rules.left[found].tolist(), *self.rules.right[found].tolist()} - reached
        kept = np.array(sorted(reached))
        number = np.zeros(len(self.symbols), int)
        number[kept] = np.arange(len(kept))
        rules, starts = _renumbered(self.rules.take(np.array(sorted(used), int)), starts, number)
        symbols = tuple(self.symbols[index] for index in kept)
        return replace(
            self, symbols=symbols, lexical=self.lexical[kept], bands=self.bands[kept], rules=rules, starts=starts
        )


def mixture(grammars: Sequence[Grammar], weights: Sequence[float], prefixes: Sequence[str]) -> Grammar:
    """A choice among grammars (§1.1.4). Their labels are joined, and each one's symbols get its prefix."""
    mirror = {label: p for grammar in grammars for label, p in zip(grammar.labels, grammar.mirror, strict=True)}
    label_index = {label: index for index, label in enumerate(mirror)}
    symbols: list[str] = []
    all_rules, all_starts = [], []
    for grammar, weight, prefix in zip(grammars, weights, prefixes, strict=True):
        rules, starts = _renumbered(grammar.rules, grammar.starts, len(symbols) + np.arange(len(grammar.symbols)))
        label = np.array([label_index[label] for label in grammar.labels])[starts.label]
        all_rules.append(rules)
        all_starts.append(starts._replace(label=label, probability=starts.probability * weight / sum(weights)))
        symbols += [prefix + symbol for symbol in grammar.symbols]
    return replace(
        grammars[0],
        symbols=tuple(symbols),
        lexical=np.concatenate([grammar.lexical for grammar in grammars]),
        bands=np.concatenate([grammar.bands for grammar in grammars]),
        rules=Rules(*map(np.concatenate, zip(*all_rules, strict=True))),
        starts=Starts(*map(np.concatenate, zip(*all_starts, strict=True))),
        labels=tuple(mirror),
        mirror=tuple(mirror.values()),
    )


def _renumbered(rules: Rules, starts: Starts, number: np.ndarray) -> tuple[Rules, Starts]:
    return (
        rules._replace(parent=number[rules.parent], left=number[rules.left], right=number[rules.right]),
        starts._replace(left=number[starts.left], right=np.where(starts.right == NONE, NONE, number[starts.right])),
    )
