"""A grammar's posterior under the description-length prior (§5.3.1), once its parameters and bands are fitted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapegram.geometry.triangles import shape_of
from shapegram.grammar.parser import Counts, Parser
from shapegram.grammar.rules import END, RULE, START, SYMBOL, Derivation, Grammar
from shapegram.grammar.views import View
from shapegram.learning.bands import bands_around
from shapegram.learning.em import Priors, expect
from shapegram.learning.structure.moves import nearly_straight
from shapegram.learning.structure.seeds import CONCENTRATION, SHORTENING
from shapegram.work import parallel_map

# The thesis encodes the abstract rules alone. A rule's midpoint, concentration and probability must be written too,
# or a second midpoint for each rule would come almost free.
PARAMETER_BITS = 16

MAX_ROUNDS = 8
FULL_PRIOR = 12  # With fewer curves the prior counts for less, or it would leave nothing but lines.
SETTLED = 0.15  # EM stops when it gains fewer nats a curve.


def word_bits(grammar: Grammar) -> float:
    """The bits that name one symbol. The thesis rounds them up, which would pay for any move that takes 17 to 16."""
    return math.log2(max(len(grammar.symbols), 2))


def structure_bits(grammar: Grammar) -> float:
    """The length of the thesis's code for the symbols, the binary rules and the starting forms."""
    word = word_bits(grammar)
    words = 1 + 3 * len(grammar.rules.parent) + (1 + grammar.closed) * len(grammar.starts.left)
    return word * words + 2 * math.log2(word) + 2


def description_bits(grammar: Grammar) -> float:
    return structure_bits(grammar) + PARAMETER_BITS * len(grammar.rules.parent)


def rule_bits(grammar: Grammar) -> float:
    """What one more rule would add."""
    return 3 * word_bits(grammar) + PARAMETER_BITS


class GrammarFit(NamedTuple):
    grammar: Grammar
    counts: Counts
    log_posterior: float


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
        """The names of a rule's parent and its two children."""
        return tuple(self.grammar.symbols[column[rule]] for column in self.grammar.rules[:3])


@dataclass(frozen=True)
class Fitter:
    """Fits grammars to curves whose true view is known. `heartbeat` may raise, to cancel."""

    views: Sequence[View]
    heartbeat: Callable[[], None] = lambda: None

    @property
    def nats_per_bit(self) -> float:
        return float(np.log(2)) * min(1.0, len(self.views) / FULL_PRIOR)

    def fitted(self, grammar: Grammar, to_beat: float = -np.inf) -> GrammarFit:
        """Run EM until it settles, or is plainly not going to reach the log posterior `to_beat`."""
        curves = [[view._replace(mirrored=False)] for view in self.views]
        cost, last = self.nats_per_bit * description_bits(grammar), -np.inf
        for _ in range(MAX_ROUNDS):
            expectation = expect(grammar, curves, lambda *_: self.heartbeat())
            fit = GrammarFit(grammar, expectation.counts, expectation.counts.log_likelihood - cost)
            gain, last = fit.log_posterior - last, fit.log_posterior
            if gain < SETTLED * len(curves) or last + 2 * gain < to_beat:
                break
            grammar = _with_straight_lines(flat_priors(grammar).maximise(grammar, fit.counts))
        return fit

    def settled(self, grammar: Grammar) -> GrammarFit:
        """As `fitted`, with new bands."""
        free = replace(grammar, bands=np.tile([0.0, 1.0], (len(grammar.symbols), 1)))
        return self.fitted(_with_bands_of(grammar, self.derivations(free)))

    def evidence(self, fit: GrammarFit) -> MoveEvidence:
        return MoveEvidence(fit.grammar, fit.counts, self.views, self.derivations(fit.grammar), self.nats_per_bit)

    def derivations(self, grammar: Grammar) -> list[Derivation]:
        parser = Parser(grammar)

        def best(view: View) -> Derivation:
            self.heartbeat()
            return parser.best(view.z)[1]

        return parallel_map(best, self.views)


def flat_priors(grammar: Grammar) -> Priors:
    """Priors that treat every rule alike, whatever moves made it, so that any two grammars can be compared."""
    rules = grammar.rules
    lexical = np.where(grammar.lengthens, 0.6, SHORTENING)
    probability = ((1 - lexical) / np.maximum(np.bincount(rules.parent, minlength=len(lexical)), 1))[rules.parent]
    rules = rules._replace(probability=probability, concentration=np.full(len(probability), CONCENTRATION))
    return Priors(replace(grammar, lexical=lexical, rules=rules))


def _with_straight_lines(grammar: Grammar) -> Grammar:
    rules = grammar.rules
    midpoint = np.where(grammar.lengthens[rules.parent], nearly_straight(rules.midpoint), rules.midpoint)
    return replace(grammar, rules=rules._replace(midpoint=midpoint))


def _with_bands_of(grammar: Grammar, derivations: Sequence[Derivation]) -> Grammar:
    """Bands around the shortest and the longest span that each symbol has in these parses."""
    symbol = np.concatenate([nodes[:, SYMBOL] for _, nodes in derivations])
    share = np.concatenate(
        [(nodes[:, END] - nodes[:, START]) / (nodes[-1, END] - nodes[0, START]) for _, nodes in derivations]
    )
    bands = grammar.bands.copy()
    for used in np.unique(symbol):
        spans = share[symbol == used]
        around = bands_around(np.quantile(spans, [0.1, 0.9]), grammar.lengthens[used])
        bands[used] = min(around[0, 0], spans.min()), max(around[1, 1], spans.max())
    return replace(grammar, bands=bands)
