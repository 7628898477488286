"""A move that a search may try, and the evidence that it is proposed from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapegram.grammar.chart import Counts
from shapegram.grammar.grammar import RULE, START, Derivation, Grammar
from shapegram.grammar.triangles import shape_of
from shapegram.grammar.views import View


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


@dataclass(frozen=True)
class MoveEvidence:
    """A grammar, its soft counts, and the best parse of each curve."""

    grammar: Grammar
    counts: Counts
    views: Sequence[View]
    derivations: Sequence[Derivation]
    nats_per_bit: float  # What a bit of description costs the log posterior.

    @cached_property
    def triangles(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each curve, the rule and the triangle at each node of its parse."""
        return [
            (nodes[:, RULE], shape_of(*view.z[nodes[:, START:].T % len(view.z)]))
            for view, (_, nodes) in zip(self.views, self.derivations, strict=True)
        ]

    def names(self, rule: int) -> tuple[str, ...]:
        """Of the rule's parent and its two children."""
        return tuple(self.grammar.symbols[column[rule]] for column in self.grammar.rules[:3])


def rules_between(grammar: Grammar, symbols: Sequence[int]) -> np.ndarray:
    """The rules with this parent and these two children."""
    return np.flatnonzero((np.stack(grammar.rules[:3], axis=1) == symbols).all(axis=1))


def nearest_rule(grammar: Grammar, symbols: Sequence[int], midpoint: complex) -> int | None:
    rules = rules_between(grammar, symbols)
    return min(rules, key=lambda rule: abs(grammar.rules.midpoint[rule] - midpoint), default=None)
