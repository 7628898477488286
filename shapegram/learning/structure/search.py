"""The search for the rules of one label's grammar (chapter 5).

It starts on the curves' corners, where a part looks the same wherever it occurs. Even samples cut each corner
differently, and a search that starts on them spends its rules on that. Then it goes on at the sampling to be parsed.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from shapegram.arrays import even_indices
from shapegram.geometry.outline import Sampling, sample_places
from shapegram.grammar.rules import END, START, Grammar
from shapegram.grammar.views import View, views_of
from shapegram.grammar.yields import reused_parts
from shapegram.learning.structure.move_proposals import (
    Move,
    deletions,
    further_forms,
    further_midpoints,
    replacements_and_merges,
)
from shapegram.learning.structure.posterior import Fitter, GrammarFit, MoveEvidence, description_bits
from shapegram.learning.structure.seeds import LINE, for_finer_sampling, is_polygon, on_corners, seed_grammar
from shapegram.work import Progress, portion, silent

MOST_CURVES = 32  # Further curves, and finer sampling, are left to the EM that follows the search.
MOST_POINTS = 128
SEEDS = 8  # The curves whose own grammars are tried as a start.
POLYGON_RESTARTS = 3  # Other curves get one, since most of their gain comes after the corners.
FEWEST_TO_GROW = 6  # On fewer curves, further forms would only learn each curve by heart.
CORNER_SHARE = 0.6  # Of the time.

MOVES_PER_ROUND = 12
LONG_SHOT = 1.0  # A move is tried unless it is estimated to lose more than this many nats a curve.
LEAST_GAIN = 0.1  # In nats a curve. Less could come from the extra rounds of EM alone.
LEAST_GAINS = {"merge": 1.5}  # A merge also widens the bands, and a needless one spoils the samples.
USUAL_MOVES = 10

Proposer = Callable[[MoveEvidence], Iterator[Move]]


class MoveMade(TypedDict):
    move: str
    symbols: list[str]
    gain: float  # Of the log posterior, in nats.
    description_bits: int


class Climb(NamedTuple):
    first: Grammar
    fit: GrammarFit
    moves: list[MoveMade]


class SharedPart(TypedDict):
    symbol: str
    uses: int


class SearchReport(TypedDict):
    label: str | None
    first_description_bits: int
    description_bits: int
    moves: list[MoveMade]
    shared_parts: list[SharedPart]
    finished: bool  # False if the time ran out first.


class Searched(NamedTuple):
    """`sharper` are the curves at samplings that keep their corners. Without them, EM would blur the corners."""

    grammar: Grammar
    report: SearchReport
    sharper: list[View]


def search_structure(views: Sequence[View], like: Grammar, seconds: float, progress: Progress = silent) -> Searched:
    """A grammar for curves of one label, each in the view that matches the others.

    `like` gives the label, the midpoints' family and the sampling. The same curves give the same grammar, unless the
    search runs out of its `seconds`.
    """
    began = time.monotonic()
    views = [views[index] for index in even_indices(len(views), MOST_CURVES)]
    polygons = np.mean([is_polygon(view) for view in views]) > 0.5
    proposers: list[Proposer] = [replacements_and_merges, deletions]
    proposers += [further_midpoints, further_forms] if len(views) >= FEWEST_TO_GROW else []

    cornered, halfway = [on_corners(view) for view in views], began + CORNER_SHARE * seconds
    seeds = _best_seeds(cornered, like, portion(progress, 0, 0.05))[: POLYGON_RESTARTS if polygons else 1]
    first = _best_climb(seeds, cornered, proposers, halfway, portion(progress, 0.05, CORNER_SHARE))
    in_time = time.monotonic() < halfway

    points = min(like.resolution, MOST_POINTS)
    sampled, sharper = [_sampled(view, points, like.sampling) for view in views], []
    if polygons:
        proposers = [_line_moves]
        if like.sampling == "even" and 2 * points <= MOST_POINTS:
            sharper = cornered + [_sampled(view, 2 * points, "even") for view in views]
    rest = portion(progress, CORNER_SHARE, 1)
    second = climb(for_finer_sampling(first.fit.grammar), sampled + sharper, proposers, began + seconds, rest)

    grammar = _upright(second.fit.grammar, sampled)
    grammar = replace(
        grammar, labels=like.labels, mirror=like.mirror, resolution=like.resolution, sampling=like.sampling
    )
    report = SearchReport(
        label=like.labels[0],
        first_description_bits=round(description_bits(first.first)),
        description_bits=round(description_bits(grammar)),
        moves=first.moves + second.moves,
        shared_parts=[SharedPart(symbol=grammar.symbols[x], uses=uses) for x, uses in reused_parts(grammar).items()],
        finished=in_time and time.monotonic() < began + seconds,
    )
    return Searched(grammar, report, sharper)


def _best_seeds(views: Sequence[View], like: Grammar, progress: Progress) -> list[Grammar]:
    """Grammars of single curves, likeliest first. Their length is ignored, since moves shorten more easily than add."""
    fitter = Fitter(views, lambda: progress(0, "choosing a first grammar"))
    fits = [fitter.settled(replace(seed_grammar(views[i]), tail=like.tail)) for i in even_indices(len(views), SEEDS)]
    return [fit.grammar for fit in sorted(fits, key=lambda fit: -fit.counts.log_likelihood)]


def _best_climb(
    seeds: list[Grammar], views: Sequence[View], proposers: list[Proposer], deadline: float, progress: Progress
) -> Climb:
    steps = [portion(progress, index / len(seeds), (index + 1) / len(seeds)) for index in range(len(seeds))]
    climbs = [climb(seed, views, proposers, deadline, step) for seed, step in zip(seeds, steps, strict=True)]
    return max(climbs, key=lambda path: path.fit.log_posterior)


def _line_moves(evidence: MoveEvidence) -> Iterator[Move]:
    """The moves on the symbol LINE. Once a polygon's corners are known, only its sides' sampling is left to learn."""
    return (move for move in chain(deletions(evidence), further_midpoints(evidence)) if move.symbols[0] == LINE)


def _sampled(view: View, points: int, sampling: Sampling) -> View:
    """The same view at other places of its outline."""
    too_many = sampling == "vertices" and len(view.outline.z) > MOST_POINTS
    places, way = sample_places(view.outline, points, "even" if too_many else sampling), (view.mirrored, view.backwards)
    return next(other for other in views_of(view.outline, places) if (other.mirrored, other.backwards) == way)


def _upright(grammar: Grammar, views: Sequence[View]) -> Grammar:
    """The grammar with each starting form pointing the way that it does on the curves that use it."""
    directions = 1e-9 * np.exp(1j * grammar.starts.axis)
    for view, (start, nodes) in zip(views, Fitter(views).derivations(grammar), strict=True):
        p, q = view.z[nodes[0, [START, END]] % len(view.z)]
        directions[start] += q - p
    return replace(grammar, starts=grammar.starts._replace(axis=np.angle(directions)))


def climb(
    first: Grammar, views: Sequence[View], proposers: Sequence[Proposer], deadline: float, progress: Progress
) -> Climb:
    """Try the moves of best estimate and keep each that raises the posterior, until none is left or time is up."""
    made: list[MoveMade] = []
    failed: set[object] = set()

    def heartbeat() -> None:
        progress(len(made) / (len(made) + USUAL_MOVES), f"searching the structure: {len(made)} moves made")

    fitter = Fitter(views, heartbeat)
    # Twice, or the first move to be tried would be credited with what EM and the bands had still to gain.
    fit = fitter.settled(fitter.settled(first).grammar)
    while time.monotonic() < deadline:
        evidence, before = fitter.evidence(fit), len(made)
        proposed = {move.key: move for propose in proposers for move in propose(evidence) if move.key not in failed}
        hopeful = [move for move in proposed.values() if move.estimate > -LONG_SHOT * len(views)]
        if not hopeful:
            break
        for move in sorted(hopeful, key=lambda move: -move.estimate)[:MOVES_PER_ROUND]:
            changed = move.on(fit.grammar) if time.monotonic() < deadline else None
            to_beat = fit.log_posterior + LEAST_GAINS.get(move.kind, LEAST_GAIN) * len(views)
            if changed and (trial := fitter.fitted(changed, to_beat)).log_posterior > to_beat:
                gain, bits = round(trial.log_posterior - fit.log_posterior, 1), round(description_bits(changed))
                made.append(MoveMade(move=move.kind, symbols=list(move.symbols), gain=gain, description_bits=bits))
                fit = trial
            else:
                failed.add(move.key)
        if len(made) > before:
            fit = fitter.settled(fit.grammar)
    return Climb(first, fit, made)
