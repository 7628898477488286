"""The evidence of classical morphometrics: aligned coordinates, and real size. Each is kept only where it helps."""

from typing import NamedTuple

import numpy as np

from shapegram.classification.coordinates import CoordinateFrame, learn_frame
from shapegram.classification.discriminant import Discriminant, fit_discriminant, held_out_likelihoods
from shapegram.classification.training_set import TrainingSet
from shapegram.classification.votes import BASIC, COORDINATES, SHARES, SIZE, Ballots, Vote
from shapegram.geometry.outline import Outline

FRAME_CURVES = 200
FEW_MISTAKES = 0.04  # With no more, coordinates cost time and would be weighed by a handful of odd curves.
# A size that is this far from every label's, on both counts, is likelier to be in another unit.
MOST_DEVIATIONS, MOST_RATIO = 6.0, 2.0


class CoordinateHead(NamedTuple):
    template: np.ndarray
    axes: np.ndarray
    means: np.ndarray
    whitening: np.ndarray

    def evidence(self, outline: Outline, handed: bool) -> np.ndarray:
        components = CoordinateFrame(self.template, self.axes).components(outline, handed)
        return Discriminant(self.means, self.whitening).log_likelihoods(components)


class SizeHead(NamedTuple):
    log_sizes: np.ndarray  # (labels, 1)
    size_whitening: np.ndarray  # (1, 1)

    def evidence(self, log_size: float) -> np.ndarray:
        return Discriminant(*self).log_likelihoods(np.array([log_size]))

    def knows(self, log_size: float) -> bool:
        apart = abs(self.log_sizes - log_size).min()
        return bool(apart < np.log(MOST_RATIO) or apart * self.size_whitening.item() < MOST_DEVIATIONS)


class Electorate(NamedTuple):
    """What was chosen to vote, and the log probabilities that it gives each testable curve that is left out."""

    by_shape: Vote
    with_size: Vote | None
    coordinates: CoordinateHead | None
    size: SizeHead | None
    logits: np.ndarray
    design_effect: float


def choose_evidence(examples: TrainingSet, features_and_grammars: np.ndarray, handed: bool) -> Electorate:
    """`features_and_grammars` is their held-out evidence about the testable curves, (curves, labels, 2)."""
    testable, count = examples.testable, len(examples.counts)
    log_shares = np.log(examples.counts / len(examples.truth))
    evidence = np.pad(features_and_grammars, [(0, 0), (0, 0), (0, 3)])
    evidence[..., SHARES] = log_shares
    ballots = Ballots(evidence, examples.truth[testable], examples.folds[testable])
    if count == 1 or not len(testable):
        return Electorate(ballots.among(testable[:0]).vote(BASIC), None, None, None, evidence[..., 0], 1.0)

    vote, coordinates = ballots.vote(BASIC), None
    if np.mean(vote.logits(evidence).argmax(axis=1) != ballots.truth) > FEW_MISTAKES:
        frame = learn_frame([examples.outlines[index] for index in examples.spread_sample(FRAME_CURVES)], handed)
        components = np.array([frame.components(outline, handed) for outline in examples.outlines])
        evidence[..., COORDINATES] = held_out_likelihoods(components, examples.truth, examples.folds, count)[testable]
        if better := ballots.joined(vote, COORDINATES):
            vote, coordinates = better, CoordinateHead(*frame, *fit_discriminant(components, examples.truth, count))
    logits = vote.hedged(vote.logits(evidence), log_shares)

    with_size, size, scaled = None, None, np.isfinite(examples.sizes)
    if not len(examples.unscaled_labels) and (rows := scaled[testable]).any():
        sizes, truth = examples.sizes[scaled, None], examples.truth[scaled]
        held_out = held_out_likelihoods(sizes, truth, examples.folds[scaled], count)
        evidence[rows, :, SIZE] = held_out[np.isin(np.flatnonzero(scaled), testable)]
        if with_size := ballots.among(rows).joined(vote, SIZE):
            size = SizeHead(*fit_discriminant(sizes, truth, count))
            logits[rows] = with_size.hedged(with_size.logits(evidence[rows]), log_shares)
    return Electorate(vote, with_size, coordinates, size, logits, ballots.design_effect(with_size or vote))
