"""What each symbol of a grammar looks like."""

from collections import Counter

import numpy as np

from shapegram.grammar.rules import NONE, Grammar

SEGMENT = np.array([0, 1], complex)
MAX_POINTS = 512  # Shared symbols can double the length of a yield at every level.
STRAIGHT = 0.02  # Of a chord's length.


class Yields:
    """The commonest curve of each symbol and rule, from 0 to 1. Recursion ends in a straight line."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        chances = grammar.rules.probability.tolist()
        self.rules_of = [sorted(rules, key=lambda rule: -chances[rule]) for rules in grammar.rules_of]
        self._curves: dict[int, np.ndarray] = {}

    def of_symbol(self, symbol: int) -> np.ndarray:
        if symbol not in self._curves:
            self._curves[symbol] = SEGMENT
            rules = self.rules_of[symbol]
            if self._grammar.rules.probability[rules].sum() > self._grammar.lexical[symbol]:
                left, right = self.of_rule(rules[0])
                z = np.r_[left, right[1:]]
                self._curves[symbol] = z if len(z) <= MAX_POINTS else np.r_[z[:-1:2], 1]
        return self._curves[symbol]

    def of_rule(self, rule: int) -> tuple[np.ndarray, np.ndarray]:
        """The curves of its two children, which meet at its midpoint."""
        rules = self._grammar.rules
        midpoint = rules.midpoint[rule]
        return midpoint * self.of_symbol(rules.left[rule]), midpoint + (1 - midpoint) * self.of_symbol(
            rules.right[rule]
        )

    def of_start(self, start: int) -> list[np.ndarray]:
        """The curve from 0 to 1 and, in a closed grammar, the one back."""
        starts = self._grammar.starts
        there = self.of_symbol(starts.left[start])
        return [there, 1 - self.of_symbol(starts.right[start])] if self._grammar.closed else [there]

    def is_straight(self, symbol: int) -> bool:
        """Whether it is only a segment that lengthens, or each of its rules draws what a segment would."""
        strays = (distance_from_chord(np.concatenate(self.of_rule(rule))) for rule in self.rules_of[symbol])
        return self._grammar.lengthens[symbol] or max(strays) < STRAIGHT


def distance_from_chord(z: np.ndarray) -> float:
    """How far a curve from 0 to 1 gets from its chord."""
    return float(abs(z - z.real.clip(0, 1)).max())


def reused_parts(grammar: Grammar) -> dict[int, int]:
    """The symbols that are more than a line and that several places in other symbols' rules use, and how many do."""
    rules, starts, yields = grammar.rules, grammar.starts, Yields(grammar)
    forms = {*zip(rules.parent.tolist(), rules.left.tolist(), rules.right.tolist(), strict=True)}
    forms |= {(NONE, left, right) for left, right in zip(starts.left.tolist(), starts.right.tolist(), strict=True)}
    uses = Counter(child for parent, *children in forms for child in children if child not in (parent, NONE))
    return {symbol: count for symbol, count in sorted(uses.items()) if count > 1 and not yields.is_straight(symbol)}
