"""The classifier's part of the training report: what happens to each training curve when it is left out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from shapegram.classification.training_set import TrainingSet
from shapegram.classification.typicality import UNUSUAL
from shapegram.classification.votes import design_effect
from shapegram.geometry.curve import Curve

MAX_LISTED = 100
MISLABEL_PROBABILITY = 0.8


class HeldOut(NamedTuple):
    """One entry for each curve that can be left out."""

    indices: np.ndarray  # Among the training curves.
    probabilities: np.ndarray  # (curves, labels)
    typicality: np.ndarray  # Within its own label.
    design_effect: float


def cross_validation(
    examples: TrainingSet,
    labels: Sequence[str | None],
    curves: Sequence[Curve],
    held_out: HeldOut,
    by_features: np.ndarray,
    by_grammar: np.ndarray,
) -> dict[str, Any] | None:
    """`by_features` says whether they alone name each training curve rightly, and `by_grammar` each of a sample."""
    rows = np.flatnonzero(~examples.confined[examples.truth[held_out.indices]])
    if len(labels) == 1 or not len(rows):
        return None
    counted, probabilities = held_out.indices[rows], held_out.probabilities[rows]
    truth, named, folds = examples.truth[counted], probabilities.argmax(axis=1), examples.folds[counted]
    confusion: dict[str | None, dict[str | None, int]] = {}
    for (given, predicted), count in sorted(Counter(zip(truth.tolist(), named.tolist(), strict=True)).items()):
        confusion.setdefault(labels[given], {})[labels[predicted]] = count
    return {
        "curves": len(truth),
        "groups": len(np.unique(folds)),
        "accuracy": float(np.mean(named == truth)),
        "interval": accuracy_interval(named == truth, folds, held_out.design_effect),
        "chance": float(np.bincount(truth).max() / len(truth)),
        "mean_confidence": float(probabilities.max(axis=1).mean()),
        "features_accuracy": float(by_features[counted].mean()),
        "grammar_accuracy": float(by_grammar.mean()),
        "grammar_curves": len(by_grammar),
        "label_accuracy": {label: row.get(label, 0) / sum(row.values()) for label, row in confusion.items()},
        "confusion": confusion,
        "wrong": _entries(examples, labels, curves, held_out, rows[named != truth]),
    }


def accuracy_interval(right: np.ndarray, folds: np.ndarray, least_effect: float = 1.0) -> list[float]:
    """Wilson's 95% interval, for as many independent curves as these are worth."""
    count = len(right) / max(design_effect(right, folds, np.zeros(len(right), int)), least_effect)
    share, widening = right.mean(), stdtrit(max(len(np.unique(folds)) - 1, 1), 0.975) ** 2 / count
    reach = np.sqrt(widening * share * (1 - share) + widening**2 / 4)
    return ((share + widening / 2 + np.array([-reach, reach])) / (1 + widening)).round(6).tolist()


def suspects(
    examples: TrainingSet, labels: Sequence[str | None], curves: Sequence[Curve], held_out: HeldOut
) -> dict[str, list[dict[str, Any]]]:
    """The curves that are probably of another label, and the others that are unlike their own. Worst first."""
    named, confidence = held_out.probabilities.argmax(axis=1), held_out.probabilities.max(axis=1)
    # A common label is likely before any evidence, so the evidence by itself must point away too.
    by_evidence = held_out.probabilities / examples.counts
    surest = np.minimum(confidence, by_evidence[range(len(named)), named] / by_evidence.sum(axis=1))
    mislabelled = (named != examples.truth[held_out.indices]) & (surest > MISLABEL_PROBABILITY)

    def entries(chosen: np.ndarray, order: np.ndarray) -> list[dict[str, Any]]:
        return _entries(examples, labels, curves, held_out, order[chosen[order]][:MAX_LISTED])

    return {
        "mislabels": entries(mislabelled, np.argsort(-confidence)),
        "outliers": entries((held_out.typicality < UNUSUAL) & ~mislabelled, np.argsort(held_out.typicality)),
    }


def design_warnings(examples: TrainingSet, labels: Sequence[str | None]) -> list[dict[str, str]]:
    """What the training set leaves untested or unused."""

    def listed(some: np.ndarray) -> str:
        return ", ".join(repr(labels[label]) for label in some[:10]) + (" and others" if len(some) > 10 else "")

    warnings = []
    if len(labels) > 1 and len(confined := np.flatnonzero(examples.confined & (examples.counts > 1))):
        reason = (
            f"the curves of {listed(confined)} are in one group each, or are copies of one curve, so cross-validation "
            "leaves them uncounted, and their confidence may not hold for a new group; add curves of other groups"
        )
        warnings.append({"name": "groups", "reason": reason})
    if 0 < len(unscaled := examples.unscaled_labels) < len(labels):
        reason = f"size is not used, since no curve of {listed(unscaled)} has a scale; give them one to use it"
        warnings.append({"name": "size", "reason": reason})
    return warnings


def _entries(
    examples: TrainingSet, labels: Sequence[str | None], curves: Sequence[Curve], held_out: HeldOut, rows: np.ndarray
) -> list[dict[str, Any]]:
    return [
        {
            "index": (index := int(held_out.indices[row])),
            "id": curves[index].id,
            "name": curves[index].name,
            "label": labels[examples.truth[index]],
            "predicted": labels[held_out.probabilities[row].argmax()],
            "confidence": float(held_out.probabilities[row].max()),
            "typicality": float(held_out.typicality[row]),
        }
        for row in rows
    ]
