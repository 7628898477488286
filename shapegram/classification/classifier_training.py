"""Training the classifier, once each label has its grammar."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from shapegram.classification.classifier import Classifier
from shapegram.classification.curve_features import (
    FEATURES,
    SAMPLED_CURVES,
    Codebook,
    learn_codebook,
    learn_scaling,
    ring_of,
)
from shapegram.classification.damage import learn_damage_head
from shapegram.classification.heads import Mirror, choose_settings, fit_heads
from shapegram.classification.probabilities import VoteWeights, contenders, fit_vote_weights, grammar_evidence
from shapegram.classification.report import HeldOut, cross_validation, suspects
from shapegram.classification.training_set import TrainingSet, ranks_within
from shapegram.classification.typicality import fit_typicality, share_above
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import canonical
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.margins import margin_of, margin_scores
from shapegram.work import Progress, portion, reporting_map, silent

# Judging the grammars alone takes a parse under every label, so it is done on a sample.
PARSES_PER_CURVE = 8
MOST_JUDGED = 500


def fit_classifier(
    labels: Sequence[LabelModel], curves: Sequence[Curve], mirror: Mirror, progress: Progress = silent
) -> tuple[Classifier, dict[str, Any]]:
    """The classifier and its report. Each label's `held_out` is in the order of its curves in `curves`."""
    number = {label.name: index for index, label in enumerate(labels)}
    examples = TrainingSet([canonical(curve) for curve in curves], np.array([number[curve.label] for curve in curves]))
    truth, testable = examples.truth, examples.testable
    own = np.array([labels[label].held_out[rank] for label, rank in zip(truth, ranks_within(truth), strict=True)])

    codebook, measures = _measure(examples, portion(progress, 0, 0.15))
    handed, penalty = choose_settings(examples, measures, mirror, portion(progress, 0.15, 0.25))
    scaling = learn_scaling(measures, handed)

    def describe(z: np.ndarray, closed: bool) -> np.ndarray:
        return scaling.features(codebook.measure(ring_of(z, closed)), handed)

    features = scaling.features(measures, handed)
    heads, scores = fit_heads(examples, features, describe, penalty, portion(progress, 0.25, 0.5))
    damage = None
    if labels[0].grammar.closed:
        damage = learn_damage_head(examples, labels, features, describe, portion(progress, 0.5, 0.7))
    typicality_model, strangeness = fit_typicality(examples, measures, own, scores.max(axis=1))
    evidence = _evidence(examples, labels, own, scores, portion(progress, 0.7, 0.8))
    weights = fit_vote_weights(evidence, truth[testable])

    typicality = np.array([share_above(value, typicality_model.reference) for value in strangeness])
    held_out = HeldOut(testable, softmax(evidence @ weights, axis=1), typicality)
    by_features = (scores.argmax(axis=1) == truth)[testable]
    by_grammar = _named_by_grammars(examples, labels, own, portion(progress, 0.8, 1))
    classifier = Classifier(handed, VoteWeights(*weights.tolist()), codebook, scaling, heads, typicality_model, damage)
    # As it will be read back, so that the rounding of stored weights changes no answer later.
    return Classifier.from_document(classifier.to_document()), {
        "handed": handed,
        "weights": classifier.weights._asdict(),
        "cross_validation": cross_validation(examples, list(number), held_out, by_features, by_grammar),
        **suspects(examples, list(number), curves, held_out),
    }


def _measure(examples: TrainingSet, progress: Progress) -> tuple[Codebook, np.ndarray]:
    def fill(index: int) -> None:
        outline = examples.outlines[index]
        measures[index] = codebook.measure(ring_of(outline.z, outline.closed))

    codebook = learn_codebook([examples.outlines[index] for index in examples.spread_sample(SAMPLED_CURVES)])
    measures = np.empty((len(examples.truth), 2, FEATURES), np.float32)
    reporting_map(fill, range(len(measures)), progress, "measuring the curves")
    return codebook, measures


def _evidence(
    examples: TrainingSet, labels: Sequence[LabelModel], own: np.ndarray, scores: np.ndarray, progress: Progress
) -> np.ndarray:
    """What `classify` would weigh for each testable curve, had it been left out: (curves, labels, 2)."""

    def of_grammars(index: int) -> np.ndarray:
        rivals = contenders(scores[index])
        if len(rivals) == 1:
            return np.zeros(len(labels))
        return grammar_evidence(len(labels), rivals, _likelihoods(examples, labels, own, index, rivals))

    grammars = reporting_map(of_grammars, examples.testable.tolist(), progress, "weighing the grammars")
    return np.stack([scores[examples.testable], np.reshape(grammars, (-1, len(labels)))], axis=2)


def _named_by_grammars(
    examples: TrainingSet, labels: Sequence[LabelModel], own: np.ndarray, progress: Progress
) -> np.ndarray:
    """For a sample of the testable curves, whether the likeliest grammar is the right one."""

    def is_right(index: int) -> bool:
        rivals = (label for label in range(len(labels)) if label != examples.truth[index])
        fine = _margin_scores(examples, labels, index, range(len(labels)))
        to_beat = own[index] + fine[examples.truth[index]]
        return all(labels[rival].score(examples.outlines[index])[0] + fine[rival] < to_beat for rival in rivals)

    count = min(MOST_JUDGED, PARSES_PER_CURVE * len(own) // len(labels))
    sample = np.random.default_rng(0).permutation(examples.testable)[:count]
    return np.array(reporting_map(is_right, sample.tolist(), progress, "judging the grammars"))


def _likelihoods(
    examples: TrainingSet, labels: Sequence[LabelModel], own: np.ndarray, index: int, among: Sequence[int] | np.ndarray
) -> list[float]:
    outline, truth = examples.outlines[index], examples.truth[index]
    coarse = [own[index] if label == truth else labels[label].score(outline)[0] for label in among]
    return (coarse + _margin_scores(examples, labels, index, among)).tolist()


def _margin_scores(
    examples: TrainingSet, labels: Sequence[LabelModel], index: int, among: Sequence[int] | np.ndarray
) -> np.ndarray:
    outline, truth = examples.outlines[index], examples.truth[index]
    own = labels[truth].margins
    if own and own.levels:
        own = own.without(margin_of(outline))
    return margin_scores([own if label == truth else labels[label].margins for label in among], outline)
