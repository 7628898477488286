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
from shapegram.classification.held_out_grammars import HeldOutGrammars
from shapegram.classification.morphometry import choose_evidence
from shapegram.classification.report import HeldOut, cross_validation, design_warnings, suspects
from shapegram.classification.scale_bands import digitising_warnings, scale_bands
from shapegram.classification.training_set import TrainingSet, ranks_within
from shapegram.classification.typicality import fit_typicality, share_above
from shapegram.geometry.curve import Curve
from shapegram.shapes.label_model import LabelModel
from shapegram.work import Progress, portion, reporting_map, silent


def fit_classifier(
    labels: Sequence[LabelModel], curves: Sequence[Curve], mirror: Mirror, progress: Progress = silent
) -> tuple[Classifier, dict[str, Any]]:
    """The classifier and its report. Each label's `held_out` is in the order of its curves in `curves`."""
    number = {label.name: index for index, label in enumerate(labels)}
    examples = TrainingSet.of(curves, np.array([number[curve.label] for curve in curves]))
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
    grammars = HeldOutGrammars(examples, labels, own)
    chosen = choose_evidence(examples, grammars.evidence(scores, portion(progress, 0.7, 0.8)), handed)

    typicality = np.array([share_above(value, typicality_model.reference) for value in strangeness])
    held_out = HeldOut(testable, softmax(chosen.logits, axis=1), typicality, chosen.design_effect)
    by_features, by_grammar = scores.argmax(axis=1) == truth, grammars.right_alone(portion(progress, 0.8, 1))
    bands = scale_bands(examples, handed)
    parts = codebook, scaling, heads, typicality_model, damage, chosen.coordinates, chosen.size
    classifier = Classifier(handed, chosen.by_shape, *parts, chosen.with_size)
    # As it will be read back, so that the rounding of stored weights changes no answer later.
    return Classifier.from_document(classifier.to_document()), {
        "handed": handed,
        "weights": chosen.by_shape._asdict(),
        "weights_with_size": chosen.with_size._asdict() if chosen.with_size else None,
        "cross_validation": cross_validation(examples, list(number), curves, held_out, by_features, by_grammar),
        **suspects(examples, list(number), curves, held_out),
        "scales": bands,
        "warnings": design_warnings(examples, list(number)) + digitising_warnings(bands),
    }


def _measure(examples: TrainingSet, progress: Progress) -> tuple[Codebook, np.ndarray]:
    def fill(index: int) -> None:
        outline = examples.outlines[index]
        measures[index] = codebook.measure(ring_of(outline.z, outline.closed))

    codebook = learn_codebook([examples.outlines[index] for index in examples.spread_sample(SAMPLED_CURVES)])
    measures = np.empty((len(examples.truth), 2, FEATURES), np.float32)
    reporting_map(fill, range(len(measures)), progress, "measuring the curves")
    return codebook, measures
