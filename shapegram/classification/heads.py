"""Linear scores of the labels: one set for curves digitised like the training set, and one for coarser curves."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from shapegram.classification.augmentation import as_pixels, as_polygon, bent, natural_bend
from shapegram.classification.curve_features import FEATURES, learn_scaling
from shapegram.classification.probabilities import losses
from shapegram.classification.ridge import RidgeFit, fit_ridge
from shapegram.classification.training_set import TrainingSet, ranks_within
from shapegram.geometry.outline import Outline
from shapegram.geometry.procrustes import procrustes_distances
from shapegram.grammar.views import view_preshapes
from shapegram.work import Progress, portion, reporting_map

PENALTIES = 0.03, 0.3, 3.0
MANY_CURVES = 1500  # Past this many, the curves vary enough by themselves, and get few copies.
TWINS, ALIKE = 0.2, 1e-3  # Of squared Procrustes distances.
STANDARD_ERRORS = 1.0
LEAST_GAIN = 2.0  # In nats, over all the curves.

Mirror = Literal["auto", "yes", "no"]
Copier = Callable[[Outline, np.random.Generator], np.ndarray]
Describer = Callable[[np.ndarray, bool], np.ndarray]


class Heads(NamedTuple):
    fine: np.ndarray  # (labels, FEATURES + 1), with the intercepts last.
    coarse: np.ndarray
    gate: np.ndarray  # (FEATURES + 1,): gives the coarse head's share of the score, before it is clipped to [0, 1].

    def scores(self, features: np.ndarray) -> np.ndarray:
        features = np.append(features, np.float32(1))
        share = float(self.gate @ features)
        if 0 < share < 1:
            return (1 - share) * (self.fine @ features) + share * (self.coarse @ features)
        return (self.fine if share <= 0 else self.coarse) @ features


def choose_settings(
    examples: TrainingSet, measures: np.ndarray, mirror: Mirror, progress: Progress
) -> tuple[bool, float]:
    """Whether to tell mirror images apart, and the ridge's penalty. A default is kept unless held-out loss clearly
    falls.
    """
    handed, penalty = mirror == "no" or (mirror == "auto" and _has_mirror_twins(examples)), PENALTIES[0]
    if len(examples.counts) == 1 or not len(examples.testable):
        return handed, penalty

    def trial(handed: bool, penalty: float) -> np.ndarray:
        features = learn_scaling(measures, handed).features(measures, handed)
        fit = _fit(examples, features[:, None], _targets(examples, 1), penalty, progress)
        return losses(fit.held_out[examples.testable, 0], examples.truth[examples.testable])

    best = trial(handed, penalty)
    if mirror == "auto" and not handed and _clearly_less(rival := trial(True, penalty), best):
        handed, best = True, rival
    for greater in PENALTIES[1:]:
        if not _clearly_less(rival := trial(handed, greater), best):
            break
        penalty, best = greater, rival
    return handed, penalty


def _has_mirror_twins(examples: TrainingSet) -> bool:
    """Whether two curves, each a label's only one, are far more alike when one of them is mirrored."""
    lone = np.flatnonzero(examples.counts[examples.truth] == 1)
    views = np.array([view_preshapes(examples.outlines[index]) for index in lone.tolist()])
    for own in views:
        distances = procrustes_distances(own, views[:, 0], examples.outlines[0].closed)
        direct, mirrored = distances.reshape(2, -1, len(views)).min(axis=1)
        if (mirrored + ALIKE < TWINS * direct).any():
            return True
    return False


def fit_heads(
    examples: TrainingSet, features: np.ndarray, describe: Describer, penalty: float, progress: Progress
) -> tuple[Heads, np.ndarray]:
    """The heads, and each curve's scores when it is left out. `describe` gives the features of a copy."""
    if len(examples.counts) == 1:
        nothing = np.zeros((1, FEATURES + 1), np.float32)
        return Heads(nothing, nothing, nothing[0]), np.zeros((len(features), 1))
    fine = _fit_fine(examples, features, describe, penalty, portion(progress, 0, 0.5))
    copies = 2 if len(features) <= MANY_CURVES else 1
    rows = _with_copies(examples, features, describe, [as_polygon, as_pixels], copies, portion(progress, 0.5, 0.8))
    is_copy = np.broadcast_to(np.sign(np.arange(1 + copies))[:, None], (len(features), 1 + copies, 1))
    targets = np.concatenate([_targets(examples, 1 + copies), is_copy], axis=2, dtype=np.float32)
    coarse = _fit(examples, rows, targets, penalty * (1 + copies), portion(progress, 0.8, 1))

    return Heads(fine.weights.T, coarse.weights.T[:-1], _gate(coarse)), fine.held_out[:, 0]


def _fit_fine(
    examples: TrainingSet, features: np.ndarray, describe: Describer, penalty: float, progress: Progress
) -> RidgeFit:
    """The mean of a fit with bent copies and one without. Few curves cannot tell which of the two is better."""
    plain = _fit(examples, features[:, None], _targets(examples, 1), penalty, progress)
    if len(features) > MANY_CURVES or not len(examples.testable):
        return plain
    bending = partial(bent, bend=natural_bend(examples))
    rows = _with_copies(examples, features, describe, [bending], 2, portion(progress, 0, 0.7))
    enriched = _fit(examples, rows, _targets(examples, 3), penalty, portion(progress, 0.7, 1))
    return RidgeFit((plain.weights + enriched.weights) / 2, (plain.held_out + enriched.held_out[:, :1]) / 2)


def _with_copies(
    examples: TrainingSet,
    features: np.ndarray,
    describe: Describer,
    copiers: Sequence[Copier],
    copies: int,
    progress: Progress,
) -> np.ndarray:
    """Each curve's features followed by those of its copies. The copiers take turns within each label."""
    rows, turns = np.empty((len(features), 1 + copies, FEATURES), np.float32), ranks_within(examples.truth)
    rows[:, 0] = features

    def fill(index: int) -> None:
        outline, rng = examples.outlines[index], np.random.default_rng(index)
        for copy in range(copies):
            copier = copiers[(turns[index] + copy) % len(copiers)]
            rows[index, 1 + copy] = describe(copier(outline, rng), outline.closed)

    reporting_map(fill, range(len(features)), progress, "measuring copies of the curves")
    return rows


def _targets(examples: TrainingSet, rows: int) -> np.ndarray:
    one_hot = np.eye(len(examples.counts), dtype=np.float32)[examples.truth]
    return np.repeat((one_hot - one_hot.mean(axis=0))[:, None], rows, axis=1)


def _fit(examples: TrainingSet, rows: np.ndarray, targets: np.ndarray, penalty: float, progress: Progress) -> RidgeFit:
    return fit_ridge(rows, targets, penalty, lambda: progress(0, "fitting the classifier"), folds=examples.folds)


def _gate(coarse: RidgeFit) -> np.ndarray:
    """The weights of the coarse head's share: 0 for most held-out curves as given, and 1 for most coarse copies."""
    given, copied = np.quantile(coarse.held_out[:, 0, -1], 0.9), np.median(coarse.held_out[:, 1:, -1])
    gate = coarse.weights[:, -1].copy()
    gate[-1] -= given
    return gate / max(copied - given, 0.5)


def _clearly_less(loss: np.ndarray, than: np.ndarray) -> bool:
    gains = than - loss
    return bool(gains.sum() > max(LEAST_GAIN, STANDARD_ERRORS * gains.std() * np.sqrt(len(gains))))
