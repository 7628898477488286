"""Parsing curves with a shape grammar: likelihoods, best parses and soft counts (§2.6, §3.1.2).

Likelihoods are densities under Kendall's measure on the shapes of n points. It is the same for every tree
and grammar, so any two can be compared on the same points.
"""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from shapegram.errors import InputError, LimitError
from shapegram.grammar.chart import NATS_PER_BIT, SECONDS_PER_APPLICATION, Chart, bits, blank_chart
from shapegram.grammar.midpoints import log_normaliser
from shapegram.grammar.plan import BandedRules, Layout, lay_out, longest_yields
from shapegram.grammar.rules import RULE, Derivation, Grammar
from shapegram.kernels.chart_plan import NO_PARSE, Scores, Signal
from shapegram.kernels.curve_charts import Tops, ViewScores, Workspace, place_points, score_views

LONGEST_COMPLETE = 256  # Longer curves are parsed over a sparse family, and the longest over a sparser one.
LONGEST_FLEXIBLE = 10_000
MAX_SECONDS = 60
CACHED_BYTES = 200_000_000
NO_TOKENS = np.empty(0, np.int32)  # All segments are of one kind.


class NoParse(InputError):
    """The grammar derives no curve of this many segments."""


class Counts(NamedTuple):
    """What the parses of curves are expected to hold."""

    log_likelihood: float
    rules: np.ndarray  # (rules, 5): the count, then the sum of weights, then the weighted sum of triangle shapes.
    lexical: np.ndarray
    starts: np.ndarray


class Scored(NamedTuple):
    scores: np.ndarray  # (curves, views), with the views' priors.
    best_views: list[int]
    derivations: list[Derivation]  # Of the best views, if they were traced.


class Parser:
    """Parses complex points. With `banded`, a symbol is tried only on spans within its band, if that leaves a parse."""

    def __init__(self, grammar: Grammar, *, banded: bool = True, flexibility: int | None = None) -> None:
        self.grammar, self.banded, self.flexibility = grammar, banded, flexibility
        self._scores = _scores(grammar)
        self._closed = grammar.closed
        self._structure = (_children(grammar).tobytes(), grammar.bands.astype(float).tobytes(), self._closed)
        self._tops = np.array([len(grammar.symbols)]) if self._closed else grammar.starts.left
        with np.errstate(divide="ignore"):
            self._log_priors = np.zeros(1) if self._closed else np.log(grammar.starts.probability)

    def layout(self, points: int, *, banded: bool = True) -> Layout:
        segments = points if self._closed else points - 1
        flexibility = self.flexibility or (
            8 if points > LONGEST_FLEXIBLE else 16 if points > LONGEST_COMPLETE else None
        )
        return _layout(*self._structure, segments, flexibility, banded and self.banded)

    def seconds(self, points: int) -> float:
        """An upper estimate of the seconds of one pass over a curve of so many points."""
        return float(self.layout(points).applications.sum()) * SECONDS_PER_APPLICATION

    def score_views(
        self, z: np.ndarray, log_priors: np.ndarray, *, summed: bool = False, traced: bool = False
    ) -> Scored:
        """Score z[curve, view], by its best parse or, if `summed`, by all. Only a best parse can be `traced`."""
        z = np.ascontiguousarray(z, complex)
        for layout in self._layouts(z.shape[2]):
            scores, chosen = np.zeros(z.shape[:2]) + log_priors, np.empty((len(z), 2), np.int64)
            nodes = np.empty((len(z) * traced, 2 * layout.segments - 1, 5), np.int32)
            tops = Tops(layout.whole.take(self._tops), layout.whole_entries.take(self._tops, axis=0), self._log_priors)
            memory = Workspace(layout.point_index, _blank_signal(layout), *blank_chart(layout))
            score_views(layout.plan, self._scores, tops, z, summed, memory, ViewScores(scores, chosen, nodes))
            if scores.min() > NO_PARSE:
                break
        return Scored(scores, chosen[:, 0].tolist(), list(map(self._derivation, chosen[:, 1].tolist(), nodes)))

    def log_likelihood(self, z: np.ndarray) -> float:
        return float(self.score_views(z[None, None], np.zeros(1), summed=True).scores[0, 0])

    def best(self, z: np.ndarray) -> tuple[float, Derivation]:
        found = self.score_views(z[None, None], np.zeros(1), traced=True)
        return float(found.scores[0, 0]), found.derivations[0]

    def inside(self, z: np.ndarray) -> Chart:
        z = np.ascontiguousarray(z, complex)
        for layout in self._layouts(len(z)):
            signal = _blank_signal(layout)
            log_priors = self._log_priors + place_points(z, layout.point_index, self._closed, signal)
            chart = Chart(layout, self._scores, signal, (self._tops, log_priors), summed=True)
            if chart.score > -np.inf:
                break
        return chart

    def counts(self, z: np.ndarray) -> Counts:
        return self.counts_in(self.inside(z))

    def counts_in(self, inside: Chart) -> Counts:
        flow, plan, rule_count = inside.flow(), inside.layout.plan, len(self.grammar.rules.parent)
        leaves = plan.schedule[: plan.steps["end_cell"][0]]
        lexical = np.bincount(plan.cells["symbol"][leaves], flow.cells[leaves], len(self.grammar.symbols))
        starts = flow.rules[rule_count:, 0] if self._closed else inside.top_shares()[:, 0]
        return Counts(inside.score, flow.rules[:rule_count], lexical, starts)

    def inside_outside(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log inside and outside weights by [symbol, length, start], for a curve of up to LONGEST_COMPLETE points.

        Their sum is the log probability of the curve with that symbol on that span. The outside weight is −inf
        where the span has a negligible share of the parses.
        """
        chart = self.inside(z)
        plan, segments = chart.layout.plan, chart.layout.segments
        cells = plan.cells[plan.cells["symbol"] < len(self.grammar.symbols)]
        step = plan.steps[cells["step"]]
        cell, start = np.nonzero(np.arange(segments) < step["starts"][:, None])
        entry = cells["row"][cell] + start
        possible = chart.entries[entry] > NO_PARSE
        cell, start, entry = cell[possible], start[possible], entry[possible]
        inside, outside = np.full((2, len(self.grammar.symbols), segments + 1, segments), -np.inf)
        span = cells["symbol"][cell], step["length"][cell], start
        inside[span] = chart.entries[entry] * np.float64(NATS_PER_BIT)
        with np.errstate(divide="ignore"):
            outside[span] = np.log(chart.flow().posterior[entry]) + chart.score - inside[span]
        return inside, outside

    def _layouts(self, points: int) -> Iterator[Layout]:
        """The layouts to try until one has a parse: banded, then complete. Past the last, it raises NoParse."""
        yield self.layout(points)
        yield self.layout(points, banded=False)
        raise NoParse(
            f"the grammar derives no curve of {points:,} points; ask for another resolution, "
            "or give its segments lengthening rules such as X → X X"
        )

    def _derivation(self, top: int, nodes: np.ndarray) -> Derivation:
        if self._closed:
            return Derivation(int(nodes[0, RULE]) - len(self.grammar.rules.parent), nodes[1:])
        return Derivation(top, nodes)


def _blank_signal(layout: Layout) -> Signal:
    return Signal(NO_TOKENS, *np.empty((2, len(layout.point_index)), np.float32))


def _children(grammar: Grammar) -> np.ndarray:
    """Parent, left and right of each rule, (3, rules). Closed starting forms are the rules of one more symbol."""
    rules, starts = np.array(grammar.rules[:3], np.int64), grammar.starts
    if not grammar.closed:
        return rules
    return np.hstack([rules, [np.full(len(starts.left), len(grammar.symbols)), starts.left, starts.right]])


def _scores(grammar: Grammar) -> Scores:
    rules, tail = grammar.rules, grammar.tail
    starts = grammar.starts.probability if grammar.closed else np.empty(0)
    with np.errstate(divide="ignore"):
        constant = np.r_[np.log(rules.probability) - log_normaliser(rules.concentration, tail), np.log(starts)]
        leaves = bits(np.log(np.append(grammar.lexical, 0)))[:, None]
    half, weights = rules.concentration / 2, np.zeros((len(constant), 5), np.float32)
    if tail is None:
        constant[: len(half)] -= half
    weights[:, 0], weights[:, 1] = bits(constant), 1
    weights[: len(half), 1] += half / (tail or np.inf)
    weights[: len(half), 2:] = grammar.modes * (-half / tail if tail else half / NATS_PER_BIT)[:, None]
    return Scores(leaves, weights, float(tail or 0))


@cached(LRUCache(CACHED_BYTES, lambda layout: layout.nbytes), lock=threading.Lock())
def _layout(rules: bytes, bands: bytes, closed: bool, segments: int, flexibility: int | None, banded: bool) -> Layout:
    """Plan a grammar's chart. It is cached by value, as EM's rounds differ in their weights alone."""
    parent, left, right = np.frombuffer(rules, np.int64).reshape(3, -1)
    least, most = np.frombuffer(bands).reshape(-1, 2).T * segments
    symbols = len(least)
    longest = longest_yields(parent, left, right, symbols + 1, segments - closed)[:symbols]
    shortest = np.ones(symbols, np.int64)
    if banded:
        shortest = np.maximum(np.floor(least + 1e-9), 1).astype(np.int64)
        longest = np.minimum(np.maximum(np.ceil(most - 1e-9), 1), longest).astype(np.int64)
    if closed:
        shortest, longest = np.append(shortest, segments), np.append(longest, segments)
    banded_rules = BandedRules(parent, left, right, shortest, longest)
    layout = lay_out(banded_rules, segments, closed=closed, flexibility=flexibility)
    if layout.applications.sum() * SECONDS_PER_APPLICATION > MAX_SECONDS:
        raise LimitError(
            f"a curve of {segments:,} segments takes {layout.applications.sum():.2g} rule applications with this "
            f"grammar, and the limit is {MAX_SECONDS / SECONDS_PER_APPLICATION:.2g}; lower the resolution"
        )
    return layout
