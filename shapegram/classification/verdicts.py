"""Naming the label of each curve, and saying how sure that is and how typical the curve."""

import functools
from collections.abc import Sequence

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

USUAL_SAMPLES = 60


class LabelEvidence:
    """The evidence about one outline. No label is parsed before it is needed, or twice."""

    def __init__(
        self, labels: Sequence[LabelModel], log_priors: np.ndarray, classifier: Classifier | None, outline: Outline
    ) -> None:
        self.labels, self.classifier, self.outline = labels, classifier, outline
        self._parsed: dict[int, tuple[float, bool]] = {}
        self.logits = self._joined(classifier) if classifier else self._posterior(log_priors)
        self.best = int(self.logits.argmax())

    def classification(self, name: str | None) -> Classification:
        log_likelihood, mirrored = self.parsed(self.best)
        if self.classifier:
            usual = self.classifier.typicality_model
            typicality = usual.typicality(self.best, self.measures, log_likelihood, self.scores.max())
        else:
            typicality = likelihood_typicality(log_likelihood, _usual_likelihoods(self.labels[self.best]))
        probabilities = softmax(self.logits).tolist()
        by_label = zip(self.labels, probabilities, strict=True)
        return {
            "name": name,
            "label": self.labels[self.best].name,
            "confidence": probabilities[self.best],
            "probabilities": {label.name: p for label, p in by_label if label.name is not None},
            "typicality": typicality,
            "unusual": typicality < UNUSUAL,
            "mirrored": mirrored,
        }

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

    def _posterior(self, log_priors: np.ndarray) -> np.ndarray:
        """The logits of a model that has no classifier: each label's log prior plus its log-likelihood."""
        logits = log_priors + [self.parsed(label)[0] for label in range(len(log_priors))]
        if logits.max() == -np.inf:
            self.labels[0].score(self.outline)  # Raises the parser's own account of why there is no parse.
        return logits


def _score(label: LabelModel, outline: Outline) -> tuple[float, bool]:
    try:
        return label.score(outline)
    except NoParse:
        return -np.inf, False


@functools.lru_cache(maxsize=256)
def _usual_likelihoods(label: LabelModel) -> np.ndarray:
    """The held-out scores of the label's training curves or, if it has none, the scores of its samples."""
    if len(label.held_out):
        return label.held_out
    rng, closed = np.random.default_rng(0), label.grammar.closed
    drawn = [derive(label.grammar, rng)[0] for _ in range(USUAL_SAMPLES)]
    scores = np.array([_score(label, canonical(Curve(as_pairs(z), closed)))[0] for z in drawn if len(z) > 1 + closed])
    return scores[np.isfinite(scores)]
