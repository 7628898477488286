"""A greedy climb of the posterior over grammars, with EM between moves (§5.2)."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from shapegram.grammar.grammar import Grammar
from shapegram.grammar.views import View
from shapegram.structure.candidates import Move, MoveEvidence
from shapegram.structure.description import description_bits
from shapegram.structure.fitting import Fitter, GrammarFit
from shapegram.work import Progress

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
