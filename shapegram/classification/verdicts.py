"""Naming the label of each curve, and saying how sure that is and how typical the curve."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import softmax

from shapegram.classification.classifier import Classifier
from shapegram.classification.curve_features import ring_of
from shapegram.classification.probabilities import contenders, grammar_evidence
from shapegram.classification.typicality import UNUSUAL, likelihood_typicality
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, canonical
from shapegram.grammar.derivations import derive
from shapegram.grammar.parser import NoParse
from shapegram.results import Classification
from shapegram.shapes.label_model import LabelModel
from shapegram.work import parallel_map

if TYPE_CHECKING:
    from shapegram.models.shape_model import ShapeModel

USUAL_SAMPLES = 60


class Verdict(NamedTuple):
    probabilities: np.ndarray
    typicality: float
    mirrored: bool


def classify(model: "ShapeModel", curves: Sequence[Curve]) -> list[Classification]:
    names = model.grammar.labels

    def answer(curve: Curve, verdict: Verdict) -> Classification:
        probabilities, best = verdict.probabilities.tolist(), int(verdict.probabilities.argmax())
        return {
            "name": curve.name,
            "label": names[best],
            "confidence": probabilities[best],
            "probabilities": {name: p for name, p in zip(names, probabilities, strict=True) if name is not None},
            "typicality": verdict.typicality,
            "unusual": verdict.typicality < UNUSUAL,
            "mirrored": verdict.mirrored,
        }

    return list(map(answer, curves, parallel_map(functools.partial(_verdict, model), model.outlines(curves))))


def best_labels(model: "ShapeModel", outlines: Sequence[Outline]) -> list[int]:
    """The index of the label that `classify` gives each outline, for less work."""
    if len(model.labels) == 1:
        return [0] * len(outlines)
    return parallel_map(lambda outline: int(LabelEvidence(model, outline).logits.argmax()), outlines)


class LabelEvidence:
    """The evidence about one outline. No label is parsed before it is needed, or twice."""

    def __init__(self, model: "ShapeModel", outline: Outline) -> None:
        self.labels, self.outline = model.labels, outline
        self._parsed: dict[int, tuple[float, bool]] = {}
        self.logits = self._joined(model.classifier) if model.classifier else self._posterior(model)

    def parsed(self, label: int) -> tuple[float, bool]:
        if label not in self._parsed:
            self._parsed[label] = _score(self.labels[label], self.outline)
        return self._parsed[label]

    def _joined(self, classifier: Classifier) -> np.ndarray:
        self.measures = classifier.codebook.measure(ring_of(self.outline.z, self.outline.closed))
        self.scores = classifier.heads.scores(classifier.scaling.features(self.measures, classifier.handed))
        logits, rivals = classifier.weights.features * self.scores.astype(float), contenders(self.scores)
        if len(rivals) == 1:
            return logits
        evidence = grammar_evidence(len(logits), rivals, [self.parsed(label)[0] for label in rivals.tolist()])
        return logits + classifier.weights.grammars * evidence

    def _posterior(self, model: "ShapeModel") -> np.ndarray:
        """Without a classifier, the grammar's own: each label's starting probability times its likelihood."""
        starts = model.grammar.starts
        with np.errstate(divide="ignore"):
            priors = np.log(np.bincount(starts.label, starts.probability))
        logits = priors + [self.parsed(label)[0] for label in range(len(priors))]
        if logits.max() == -np.inf:
            self.labels[0].score(self.outline)  # Raises the parser's own account of why there is no parse.
        return logits


def _verdict(model: "ShapeModel", outline: Outline) -> Verdict:
    trial = LabelEvidence(model, outline)
    best = int(trial.logits.argmax())
    log_likelihood, mirrored = trial.parsed(best)
    if model.classifier:
        typicality = model.classifier.typicality_model.typicality(
            best, trial.measures, log_likelihood, trial.scores.max()
        )
    else:
        typicality = likelihood_typicality(log_likelihood, _usual_likelihoods(model.labels[best]))
    return Verdict(softmax(trial.logits), typicality, mirrored)


def _score(label: LabelModel, outline: Outline) -> tuple[float, bool]:
    try:
        return label.score(outline)
    except NoParse:
        return -np.inf, False


@functools.lru_cache(maxsize=256)
def _usual_likelihoods(label: LabelModel) -> np.ndarray:
    """Of the label's training curves or, if it has none, of its own samples."""
    if len(label.held_out):
        return label.held_out
    rng, closed = np.random.default_rng(0), label.grammar.closed
    drawn = [derive(label.grammar, rng)[0] for _ in range(USUAL_SAMPLES)]
    scores = np.array([_score(label, canonical(Curve(as_pairs(z), closed)))[0] for z in drawn if len(z) > 1 + closed])
    return scores[np.isfinite(scores)]
