"""Naming the label of a whole or broken curve, and saying how sure that is and how typical the curve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from shapegram.classification.classifier import Classifier
from shapegram.classification.curve_features import ring_of
from shapegram.classification.damage import MOST_RIVALS, RIVALRY, USUAL_WEIGHTS, DamageHead, fit_evidence
from shapegram.classification.probabilities import contenders, grammar_evidence
from shapegram.classification.sample_typicality import typicality_among_samples
from shapegram.classification.training_set import log_size
from shapegram.classification.typicality import UNUSUAL, likelihood_typicality
from shapegram.errors import InputError
from shapegram.geometry.outline import Outline, chord_closed
from shapegram.results import Classification
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.margins import margin_scores
from shapegram.shapes.restoration import Restoration, restored


class Judge(NamedTuple):
    """All that names labels."""

    labels: Sequence[LabelModel]
    log_priors: np.ndarray
    classifier: Classifier | None

    def verdict(self, outline: Outline, label: int | None = None, scale: float | None = None) -> "Verdict":
        """With a `label`, only whether the outline is broken is left to judge."""
        return Verdict(self, outline, label, scale)


class Verdict:
    """The evidence about one outline. No label is parsed before it is needed, or twice."""

    def __init__(self, judge: Judge, outline: Outline, label: int | None, scale: float | None) -> None:
        self._judge, self._labels, self._classifier, self._outline = judge, judge.labels, judge.classifier, outline
        self._parsed: dict[int, tuple[float, bool]] = {}
        self._only = None if label is None else [label]
        is_fragment = self._labels[0].grammar.closed and not outline.closed
        self._whole = chord_closed(outline) if is_fragment else outline
        self.restoration: Restoration | None = None
        self._log_size = log_size(outline, scale) if scale and not is_fragment else None
        head = None
        if classifier := self._classifier:
            self._measures = classifier.codebook.measure(ring_of(self._whole.z, self._whole.closed))
            features = classifier.scaling.features(self._measures, classifier.handed)
            self._scores, head = classifier.heads.scores(features), classifier.damage
        scores, suspicion = head.read(features) if head else (np.zeros(len(self._labels)), 0.0)
        likeliest = self._labels[int(scores.argmax()) if label is None else label]
        if is_fragment or (suspicion and not likeliest.is_plainly_whole(outline)):
            self.logits = self._as_broken(head, scores, suspicion, is_fragment)
            if classifier:
                self.logits = classifier.weights.hedged(self.logits, judge.log_priors)
            if not self.restoration and suspicion < 1 and len(self._only or self._labels) > 1:
                either = log_softmax([self.logits, self._as_whole()], axis=1)
                self.logits = np.logaddexp(*(either + np.log([[suspicion], [1 - suspicion]])))
        else:
            self.logits = self._as_whole()
        self.best = int(self.logits.argmax()) if label is None else label

    def classification(self, name: str | None) -> Classification:
        typicality, mirrored = self._typicality(self.best)
        if self._has_foreign_size():
            typicality = 0.0
        probabilities = softmax(self.logits).tolist()
        by_label = zip(self._labels, probabilities, strict=True)
        return {
            "name": name,
            "label": self._labels[self.best].name,
            "confidence": probabilities[self.best],
            "probabilities": {label.name: p for label, p in by_label if label.name is not None},
            "typicality": typicality,
            "unusual": typicality < UNUSUAL,
            "mirrored": mirrored,
            "missing": round(self.restoration.missing, 4) if self.restoration else 0.0,
        }

    def _as_whole(self) -> np.ndarray:
        count = len(self._labels)
        if self._only or (count == 1 and self._classifier):
            return np.zeros(count)
        if not self._classifier:
            logits = self._judge.log_priors + self._likelihoods(range(count))
            if logits.max() == -np.inf:
                self._labels[0].score(self._whole)  # Raises the parser's own account of why there is no parse.
            return logits
        classifier, log_shares = self._classifier, self._judge.log_priors
        vote, rivals, logits = classifier.weights, contenders(self._scores), np.zeros(count)
        if classifier.size and self._log_size is not None and not self._has_foreign_size():
            vote = classifier.weights_with_size or vote
            logits += vote.size * classifier.size.evidence(self._log_size)
        logits += vote.features * self._scores.astype(float)
        if vote.shares:
            logits += vote.shares * log_shares
        if len(rivals) > 1:
            logits += vote.grammars * grammar_evidence(count, rivals, self._likelihoods(rivals.tolist()))
        if classifier.coordinates:
            logits += vote.coordinates * classifier.coordinates.evidence(self._whole, classifier.handed)
        return vote.hedged(logits, log_shares)

    def _has_foreign_size(self) -> bool:
        head = self._classifier.size if self._classifier else None
        return bool(head and self._log_size is not None and not head.knows(self._log_size))

    def _as_broken(
        self, head: DamageHead | None, scores: np.ndarray, suspicion: float, is_fragment: bool
    ) -> np.ndarray:
        """The logits if it is broken. Sets `restoration` if the best label can restore it."""
        count, votes = len(self._labels), head.votes[int(is_fragment)] if head else USUAL_WEIGHTS
        rivals = self._only or (contenders(votes[0] * scores, MOST_RIVALS, RIVALRY).tolist() if head else range(count))
        labels = {index: self._labels[index] for index in rivals}
        fits = {
            index: label.distribution.fit(self._outline, mirrors=label.has_both_hands)
            for index, label in labels.items()
        }
        logits = votes[0] * scores.astype(float) + votes[1] * fit_evidence(count, fits)
        best = max(fits, key=logits.__getitem__)
        if found := fits[best]:
            self.restoration = restored(found, labels[best].distribution, suspicion)
        if is_fragment and not self.restoration:
            raise InputError(
                "an open curve is taken for a fragment of an outline, and this one fits nowhere on the grammar's; "
                "set `closed` to true if it is a whole one"
            )
        return logits

    def _likelihoods(self, among: Sequence[int]) -> list[float]:
        fine = margin_scores([self._labels[label].margins for label in among], self._whole) if len(among) > 1 else 0
        return (np.array([self._parse(label)[0] for label in among]) + fine).tolist()

    def _parse(self, label: int) -> tuple[float, bool]:
        if label not in self._parsed:
            self._parsed[label] = self._labels[label].score_if_any(self._whole)
        return self._parsed[label]

    def _typicality(self, index: int) -> tuple[float, bool]:
        """Of the outline as it is, broken or not, and whether its best parse is of its mirror image."""
        label, (log_likelihood, mirrored) = self._labels[index], self._parse(index)
        if self._classifier:
            usual = self._classifier.typicality_model
            return usual.typicality(index, self._measures, log_likelihood, self._scores.max()), mirrored
        if len(label.held_out):
            return likelihood_typicality(log_likelihood, label.held_out), mirrored
        return typicality_among_samples(label, self._whole, log_likelihood), mirrored
