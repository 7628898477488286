"""Inside-outside EM for one label's grammar (§3.1). Which view of each curve is the true one is hidden too."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shapegram.grammar.chart import Counts, Parser
from shapegram.grammar.grammar import Grammar
from shapegram.grammar.views import View, possible
from shapegram.learning.priors import Priors
from shapegram.work import Progress, parallel_map, silent

RAREST_MIRROR = 1e-10  # Until the data shows one, a mirror image must fit 23 nats better to be believed.
NEGLIGIBLE_VIEW = 1e-4
CHUNK = 8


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
    """The M step. A label that shows no mirror images keeps its probability of one."""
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
