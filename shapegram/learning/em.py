"""Inside-outside EM for one label's grammar, under Dirichlet, Gamma and Watson priors (§3.1).

Which view of each curve is the true one is a hidden variable too.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from shapegram.geometry.triangles import midpoint_of
from shapegram.grammar.document import MAX_CONCENTRATION
from shapegram.grammar.midpoints import elasticity, log_density
from shapegram.grammar.parser import Counts, Parser
from shapegram.grammar.rules import RAREST_MIRROR, Grammar
from shapegram.grammar.views import View, possible
from shapegram.work import Progress, parallel_map, silent

NEGLIGIBLE_VIEW = 1e-4
CHUNK = 8


@dataclass(frozen=True)
class Priors:
    """Priors centred on a grammar with the same rules. Their weights are in numbers of examples."""

    centre: Grammar
    choice_weight: float = 2.0  # The Dirichlet's α is 1 plus this times the centre's probability…
    sparsity: float = 0.0  # …or 1 less this, for a rule that has rivals.
    mode_weight: float = 0.1  # α_mp
    gamma_shape: float = 3.0  # σ. The Gamma's mean is the centre's concentration.

    def pseudo_counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """α − 1 for the binary rules, the lexical rules and the starting forms."""
        rules, lexical, starts = self.centre.rules, self.centre.lexical, self.centre.starts.probability
        binary, opening = self.choice_weight * rules.probability, self.choice_weight * starts
        if self.sparsity:
            binary = np.where(np.bincount(rules.parent)[rules.parent] > 1, -self.sparsity, binary)
            opening = np.full(len(starts), -self.sparsity)
        return binary, self.choice_weight * lexical, opening

    def log_density(self, grammar: Grammar) -> float:
        """The log prior of a grammar, up to a constant. A rule that has died adds nothing for its probability."""
        chances = grammar.rules.probability, grammar.lexical, grammar.starts.probability
        choices = sum(xlogy(extra * (p > 0), p).sum() for extra, p in zip(self.pseudo_counts(), chances, strict=True))
        kappa, shape = grammar.rules.concentration, self.gamma_shape
        gamma = (shape - 1) * np.log(kappa) - shape * kappa / self.centre.rules.concentration
        watson = log_density(grammar.modes, self.centre.modes, self.mode_weight * kappa, None)
        return float(choices + (gamma + watson).sum())

    def maximise(self, grammar: Grammar, counts: Counts) -> Grammar:
        """The grammar with the parameters that make these counts, and the priors, most probable."""
        rules, extra = grammar.rules, self.pseudo_counts()
        binary = _survivors(counts.rules[:, 0], extra[0], rules.parent)
        lexical = np.maximum(counts.lexical, 0) + extra[1]
        totals = lexical + np.bincount(rules.parent, binary, len(lexical))
        starts = _survivors(counts.starts, extra[2], grammar.starts.label)
        midpoint, concentration = self._midpoints(counts.rules, grammar.tail)
        return replace(
            grammar,
            lexical=lexical / totals,
            rules=rules._replace(
                probability=binary / totals[rules.parent], midpoint=midpoint, concentration=concentration
            ),
            starts=grammar.starts._replace(probability=starts / starts.sum()),
        )

    def _midpoints(self, counts: np.ndarray, tail: float | None) -> tuple[np.ndarray, np.ndarray]:
        resultant = counts[:, 2:] + self.mode_weight * self.centre.modes
        length = np.linalg.norm(resultant, axis=1)
        scatter = np.maximum(counts[:, 1] + self.mode_weight - length, 0) / 2
        rate = scatter + self.gamma_shape / self.centre.rules.concentration
        # The thesis's estimate takes each elasticity as 1. Iterating from it finds the exact one.
        count = np.maximum(counts[:, 0], 0)
        kappa = (count + self.gamma_shape) / rate
        for _ in range(6):
            pull = count * elasticity(kappa, tail) + elasticity(self.mode_weight * kappa, None)
            kappa = (pull + self.gamma_shape - 1) / rate
        return midpoint_of(resultant / length[:, None]), np.clip(kappa, 1e-3, MAX_CONCENTRATION)


def _survivors(counts: np.ndarray, extra: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Counts plus pseudo-counts, where that is positive. The most used of each group always survives."""
    weights = np.maximum(np.maximum(counts, 0) + extra, 0)
    if (extra < 0).any():
        most = np.full(group.max() + 1, -np.inf)
        np.maximum.at(most, group, counts)
        weights = np.where((counts == most[group]) & (np.bincount(group, weights)[group] == 0), 1.0, weights)
    return weights


class Expectation(NamedTuple):
    counts: Counts
    mirrored: float  # The expected number of mirror images.


class Round(NamedTuple):
    """The fit of a grammar to the curves, and the grammar that improves on it."""

    log_likelihood: float
    log_posterior: float
    improved: Grammar


def _combined(first: Expectation, second: Expectation, weight: float = 1.0) -> Expectation:
    pairs: Iterator[tuple[Any, Any]] = zip(first.counts, second.counts, strict=True)
    counts = Counts(*(a + weight * b for a, b in pairs))
    return Expectation(counts, first.mirrored + weight * second.mirrored)


def _expect_one(parser: Parser, views: list[View]) -> Expectation:
    views, log_priors = possible(parser, views)
    charts = [parser.inside(view.z) for view in views]
    scores = np.add(log_priors, [chart.score for chart in charts])
    log_likelihood = float(np.logaddexp.reduce(scores))
    total = Expectation(Counts(0.0, *np.zeros((3, 1))), 0.0)
    for score, view, chart in zip(scores, views, charts, strict=True):
        share = float(np.exp(score - log_likelihood))
        if share > NEGLIGIBLE_VIEW:
            total = _combined(total, Expectation(parser.counts_in(chart), view.mirrored), share)
    return Expectation(total.counts._replace(log_likelihood=log_likelihood), total.mirrored)


def expect(grammar: Grammar, curves: Sequence[list[View]], progress: Progress = silent) -> Expectation:
    """The E step. Sums are taken in a fixed order, so the number of threads cannot change them."""
    parser = Parser(grammar)

    def one(index: int) -> Expectation:
        progress(index / len(curves), "parsing the training curves")
        return _expect_one(parser, curves[index])

    def chunk(first: int) -> Expectation:
        return functools.reduce(_combined, map(one, range(first, min(first + CHUNK, len(curves)))))

    return functools.reduce(_combined, parallel_map(chunk, range(0, len(curves), CHUNK)))


def _maximise(grammar: Grammar, priors: Priors, expectation: Expectation, curve_count: int) -> Grammar:
    """The M step. The probability of a mirror image is learned only if the label has shown one."""
    improved = priors.maximise(grammar, expectation.counts)
    if priors.centre.mirror[0] <= RAREST_MIRROR:
        return improved
    return replace(improved, mirror=(float(np.clip(expectation.mirrored / curve_count, RAREST_MIRROR, 0.9)),))


def em_rounds(
    grammar: Grammar, priors: Priors, curves: Sequence[list[View]], progress: Progress = silent
) -> Iterator[Round]:
    """Rounds of EM, without end. The posterior never falls, except where a sparsifying prior kills a rule."""
    while True:
        expectation = expect(grammar, curves, progress)
        log_likelihood = expectation.counts.log_likelihood
        improved = _maximise(grammar, priors, expectation, len(curves))
        yield Round(log_likelihood, log_likelihood + priors.log_density(grammar), improved)
        grammar = improved
