"""The classifier's part of the training report: what happens to each training curve when it is left out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from shapegram.classification.training_set import TrainingSet
from shapegram.classification.typicality import UNUSUAL
from shapegram.geometry.curve import Curve

MAX_LISTED = 100
MISLABEL_PROBABILITY = 0.8


class HeldOut(NamedTuple):
    """One entry for each curve that can be left out."""

    indices: np.ndarray  # Among the training curves.
    probabilities: np.ndarray  # (curves, labels)
    typicality: np.ndarray  # Within its own label.


def cross_validation(
    examples: TrainingSet,
    labels: Sequence[str | None],
    held_out: HeldOut,
    by_features: np.ndarray,
    by_grammar: np.ndarray,
) -> dict[str, Any] | None:
    """`by_features` and `by_grammar` say whether each alone named a curve rightly; the latter may be of a sample."""
    if len(labels) == 1 or not len(held_out.indices):
        return None
    truth, named = examples.truth[held_out.indices], held_out.probabilities.argmax(axis=1)
    confusion: dict[str | None, dict[str | None, int]] = {}
    for (given, predicted), count in sorted(Counter(zip(truth.tolist(), named.tolist(), strict=True)).items()):
        confusion.setdefault(labels[given], {})[labels[predicted]] = count
    return {
        "curves": len(truth),
        "accuracy": float(np.mean(named == truth)),
        "mean_confidence": float(held_out.probabilities.max(axis=1).mean()),
        "features_accuracy": float(by_features.mean()),
        "grammar_accuracy": float(by_grammar.mean()),
        "grammar_curves": len(by_grammar),
        "label_accuracy": {label: row.get(label, 0) / sum(row.values()) for label, row in confusion.items()},
        "confusion": confusion,
    }


def suspects(
    examples: TrainingSet, labels: Sequence[str | None], curves: Sequence[Curve], held_out: HeldOut
) -> dict[str, list[dict[str, Any]]]:
    """The curves that are probably of another label, and the others that are unlike their own. Worst first."""
    named, confidence = held_out.probabilities.argmax(axis=1), held_out.probabilities.max(axis=1)
    mislabelled = (named != examples.truth[held_out.indices]) & (confidence > MISLABEL_PROBABILITY)

    def entries(chosen: np.ndarray, order: np.ndarray) -> list[dict[str, Any]]:
        return [
            {
                "index": (index := int(held_out.indices[row])),
                "id": curves[index].id,
                "name": curves[index].name,
                "label": labels[examples.truth[index]],
                "predicted": labels[named[row]],
                "confidence": float(confidence[row]),
                "typicality": float(held_out.typicality[row]),
            }
            for row in order[chosen[order]][:MAX_LISTED]
        ]

    return {
        "mislabels": entries(mislabelled, np.argsort(-confidence)),
        "outliers": entries((held_out.typicality < UNUSUAL) & ~mislabelled, np.argsort(held_out.typicality)),
    }
