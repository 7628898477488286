"""Telling whether a closed curve is broken, and naming broken ones, from broken copies of the training curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.classification.augmentation import as_pixels, as_polygon
from shapegram.classification.curve_features import FEATURES
from shapegram.classification.heads import Describer
from shapegram.classification.probabilities import contenders, fit_vote_weights, grammar_evidence
from shapegram.classification.ridge import fit_ridge
from shapegram.classification.training_set import TrainingSet
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical, chord_closed
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.point_distribution import PartialFit
from shapegram.shapes.restoration import as_broken, as_fragment
from shapegram.work import Progress, portion, reporting_map

MOST_CURVES = 600
BROKEN_ROWS, FEWEST_COPIES, MOST_COPIES = 1500, 2, 6  # In all, and of one curve.
WHOLE_ROWS = 2  # A curve as it was given, and as someone else would have digitised it.
PENALTY = 0.03
LEFT_ALONE = 0.96  # The share of the whole curves that should raise no suspicion.
CALIBRATING = 32  # Copies of each of the two kinds.
MOST_RIVALS, RIVALRY = 4, 4.0  # Labels are fitted if their scores leave them within so many nats of the best.
WIDEST_DOUBT = 0.6  # The same in scores, while their weight is not yet known.
USUAL_WEIGHTS, USUAL_SPREADS = np.array([10.0, 1.5]), np.array([0.8, 0.7])


class DamageHead(NamedTuple):
    broken: np.ndarray  # (labels, FEATURES + 1): the labels' scores for a broken curve.
    suspicion: np.ndarray  # (FEATURES + 1,): 0 or less for most whole curves, and 1 for the usual broken one.
    votes: np.ndarray  # (2, 2): for a closed curve and for a fragment, the weights of the scores and of the fits.

    def read(self, features: np.ndarray) -> tuple[np.ndarray, float]:
        """The labels' scores and the suspicion."""
        features = np.append(features, np.float32(1))
        return self.broken @ features, float(np.clip(self.suspicion @ features, 0, 1))


def fit_evidence(label_count: int, fits: dict[int, PartialFit | None]) -> np.ndarray:
    return grammar_evidence(
        label_count, np.array(list(fits)), [found.score if found else -np.inf for found in fits.values()]
    )


def learn_damage_head(
    examples: TrainingSet, labels: Sequence[LabelModel], features: np.ndarray, describe: Describer, progress: Progress
) -> DamageHead:
    chosen = np.sort(examples.spread_sample(max(MOST_CURVES, len(labels)))).tolist()
    copies = min(max(BROKEN_ROWS // len(chosen), FEWEST_COPIES), MOST_COPIES)

    def copied(index: int) -> tuple[list[Outline], np.ndarray]:
        outline, rng = examples.outlines[index], np.random.default_rng([index, 1])
        coarse = (as_polygon, as_pixels)[index % 2](outline, rng)
        # A curve's first copy is closed, and its second a fragment.
        broken = [
            canonical(Curve(as_fragment(outline, rng), False) if copy % 3 == 1 else Curve(as_broken(outline, rng)))
            for copy in range(copies)
        ]
        rows = [describe(z, True) for z in (coarse, *(chord_closed(each).z for each in broken))]
        return broken[:2], np.array([features[index], *rows])

    broken, rows = zip(*reporting_map(copied, chosen, portion(progress, 0, 0.7), "breaking copies"), strict=True)
    truth, targets = examples.truth[chosen], np.zeros((len(chosen), WHOLE_ROWS + copies, len(labels) + 1), np.float32)
    targets[range(len(chosen)), :, truth] = 1
    targets[..., :-1] -= targets[..., :-1].mean(axis=0)
    targets[:, WHOLE_ROWS:, -1] = 1
    penalty, folds = PENALTY * targets.shape[1], examples.folds[chosen]
    fit = fit_ridge(np.array(rows), targets, penalty, lambda: progress(0.7, "learning damage"), folds=folds)
    testable = np.flatnonzero(np.bincount(truth)[truth] > 1)
    some = np.random.default_rng(0).permutation(testable)[: CALIBRATING if len(labels) > 1 else 0]

    def votes(kind: int) -> np.ndarray:
        def held_out(row: int) -> np.ndarray:
            scores, whole = fit.held_out[row, WHOLE_ROWS + kind, :-1], examples.outlines[chosen[row]]
            return _held_out_evidence(labels, truth[row], whole, broken[row][kind], scores)

        within = portion(progress, 0.8 + 0.1 * kind, 0.9 + 0.1 * kind)
        evidence = np.reshape(reporting_map(held_out, some.tolist(), within, "weighing damage"), (-1, len(labels), 2))
        return fit_vote_weights(evidence, truth[some], USUAL_WEIGHTS, USUAL_SPREADS)

    suspicion = _suspicion(fit.weights[:, -1], fit.held_out[testable, :, -1])
    return DamageHead(fit.weights[:, :-1].T, suspicion, np.array([votes(0), votes(1)]))


def _suspicion(weights: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """With no curve to hold out, nothing shows how whole ones vary, so the ramp begins halfway."""
    whole, broken = 0.5, 1.0
    if len(held_out):
        whole, broken = np.quantile(held_out[:, :WHOLE_ROWS], LEFT_ALONE), np.median(held_out[:, WHOLE_ROWS:])
    ramp = weights.copy()
    ramp[FEATURES] -= whole
    return ramp / max(broken - whole, 0.2)


def _held_out_evidence(
    labels: Sequence[LabelModel], truth: int, whole: Outline, broken: Outline, scores: np.ndarray
) -> np.ndarray:
    def fitted(index: int) -> PartialFit | None:
        label = labels[index]
        distribution = label.distribution_without(whole) if index == truth else label.distribution
        return distribution.fit(broken, mirrors=label.has_both_hands)

    rivals = contenders(scores, MOST_RIVALS, WIDEST_DOUBT).tolist()
    fits = {index: fitted(index) if len(rivals) > 1 else None for index in rivals}
    return np.column_stack([scores, fit_evidence(len(labels), fits)])
