"""A greedy search over grammars on their posterior, with EM between moves (§5.2).

Structure is searched for on the curves' corners, where a part looks the same wherever it occurs. Even samples cut each
corner differently, and a search on them spends its rules on that. Only then is the grammar fitted to the sampling that
it will parse.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from vision.curves.subsampling import sample_places
from vision.grammar.grammar import END, START, Grammar
from vision.grammar.views import View, views_of
from vision.structure.additions import further_forms, further_midpoints
from vision.structure.candidates import Evidence, Move
from vision.structure.description import description_bits
from vision.structure.fitting import Fit, Fitter
from vision.structure.seeds import LINE, on_corners, seed_grammar, for_finer_sampling
from vision.structure.simplifications import deletions, replacements_and_merges
from vision.structure.yields import reused_parts
from vision.work import Progress, portion, silent

SEEDS = 8  # The curves whose own grammars are tried as a start,
RESTARTS = 3  # and the best of those that are searched from.
MOVES_PER_ROUND = 12
LONG_SHOT = 1.0  # A move is tried unless it is estimated to lose more than this many nats a curve.
LEAST_GAIN = 0.1  # In nats a curve. Less could come from the extra rounds of EM alone.
FEWEST_TO_GROW = 6  # On fewer curves, further forms would only learn each curve by heart.
MOST_POINTS = 128  # Finer sampling is left to the EM that follows the search.
CORNER_SHARE = 0.7  # Of the time.

Proposer = Callable[[Evidence], Iterator[Move]]


class MoveMade(TypedDict):
    move: str
    symbols: list[str]
    gain: float  # Of the log posterior, in nats.
    description_bits: int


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


class _Path(NamedTuple):
    seed: Grammar
    fit: Fit
    moves: list[MoveMade]


def search_structure(
    views: Sequence[View], like: Grammar, seconds: float, progress: Progress = silent
) -> tuple[Grammar, SearchReport]:
    """A grammar for curves of one label, each in the view that matches the others.

    `like` gives the label, the midpoints' family and the sampling. The same curves give the same grammar, unless the
    search runs out of its `seconds`.
    """
    began = time.monotonic()
    cornered = _Climber([on_corners(view) for view in views], began + CORNER_SHARE * seconds)
    growing = [further_midpoints, further_forms] if len(views) >= FEWEST_TO_GROW else []
    paths = []
    for index, seed in enumerate(_best_seeds(cornered, like, portion(progress, 0, 0.05))):
        if not paths or not cornered.late:
            share = portion(progress, *(0.05 + 0.7 * step / RESTARTS for step in (index, index + 1)))
            paths.append(cornered.climb(seed, [replacements_and_merges, deletions, *growing], share))
    best, finished = max(paths, key=lambda path: path.fit.log_posterior), not cornered.late

    points = min(like.resolution, MOST_POINTS)
    sampled = [_sampled(view, sample_places(view.outline, points, like.sampling)) for view in views]
    as_parsed = _Climber(sampled, began + seconds)
    tuned = as_parsed.climb(for_finer_sampling(best.fit.grammar), [_tuning_lines], portion(progress, 0.75, 1))
    grammar = _upright(tuned.fit.grammar, Fitter(sampled, silent))
    grammar = replace(grammar, labels=like.labels, mirror=like.mirror, resolution=like.resolution, sampling=like.sampling)
    return grammar, SearchReport(
        label=like.labels[0],
        first_description_bits=round(description_bits(best.seed)),
        description_bits=round(description_bits(grammar)),
        moves=best.moves + tuned.moves,
        shared_parts=[SharedPart(symbol=grammar.symbols[x], uses=uses) for x, uses in reused_parts(grammar).items()],
        finished=finished and not as_parsed.late,
    )


@dataclass(frozen=True)
class _Climber:
    views: Sequence[View]
    deadline: float

    @property
    def late(self) -> bool:
        return time.monotonic() > self.deadline

    def climb(self, seed: Grammar, proposers: Sequence[Proposer], progress: Progress) -> _Path:
        """Try the moves of best estimate, and keep each that raises the posterior, until none is left."""
        made: list[MoveMade] = []
        failed: set[object] = set()

        def beat(fraction: float, message: str, log_likelihood: float | None = None) -> None:
            progress(len(made) / (len(made) + 10), f"searching the structure: {len(made)} moves made")

        fitter = Fitter(self.views, beat)
        fit = fitter.settled(seed)
        while not self.late:
            evidence = fitter.evidence(fit)
            proposed = {move.key: move for propose in proposers for move in propose(evidence) if move.key not in failed}
            hopeful = [move for move in proposed.values() if move.estimate > -LONG_SHOT * len(self.views)]
            if not hopeful:
                break
            before = len(made)
            for move in sorted(hopeful, key=lambda move: -move.estimate)[:MOVES_PER_ROUND]:
                changed = None if self.late else move.on(fit.grammar)
                to_beat = fit.log_posterior + LEAST_GAIN * len(self.views)
                if changed and (trial := fitter.fitted(changed, to_beat)).log_posterior > to_beat:
                    gain, fit = trial.log_posterior - fit.log_posterior, fitter.fitted(trial.grammar)
                    bits = round(description_bits(fit.grammar))
                    made.append(MoveMade(move=move.kind, symbols=list(move.symbols), gain=round(gain, 1), description_bits=bits))
                else:
                    failed.add(move.key)
            if len(made) > before:
                fit = fitter.settled(fit.grammar)
        return _Path(seed, fit, made)


def _tuning_lines(evidence: Evidence) -> Iterator[Move]:
    return (move for move in chain(deletions(evidence), further_midpoints(evidence)) if move.symbols[0] == LINE)


def _best_seeds(climber: _Climber, like: Grammar, progress: Progress) -> list[Grammar]:
    fitter, views = Fitter(climber.views, lambda *_: progress(0, "choosing a first grammar")), climber.views
    fits = [fitter.settled(replace(seed_grammar(view), tail=like.tail)) for view in views[:: -(-len(views) // SEEDS)]]
    # By likelihood alone: the moves shorten a long description more easily than they find what a short one lacks.
    return [fit.grammar for fit in sorted(fits, key=lambda fit: -fit.counts.log_likelihood)[:RESTARTS]]


def _sampled(view: View, places: np.ndarray) -> View:
    """The same view at other places of its outline."""
    way = view.mirrored, view.backwards
    return next(other for other in views_of(view.outline, places) if (other.mirrored, other.backwards) == way)


def _upright(grammar: Grammar, fitter: Fitter) -> Grammar:
    """Each starting form points the way that it does on the curves that use it."""
    directions = 1e-9 * np.exp(1j * grammar.starts.axis)
    for view, (start, nodes) in zip(fitter.views, fitter.derivations(grammar), strict=True):
        p, q = view.z[nodes[0, [START, END]] % len(view.z)]
        directions[start] += q - p
    return replace(grammar, starts=grammar.starts._replace(axis=np.angle(directions)))
