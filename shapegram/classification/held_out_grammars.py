"""What the grammars would say of each training curve, had its fold been left out."""

from collections.abc import Sequence

import numpy as np

from shapegram.classification.probabilities import contenders, grammar_evidence
from shapegram.classification.training_set import TrainingSet
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.margins import MarginModel, margin_of, margin_scores
from shapegram.work import Progress, reporting_map

# Judging the grammars alone takes a parse under every label, so it is done on a sample.
PARSES_PER_CURVE = 6
MOST_JUDGED = 500


class HeldOutGrammars:
    def __init__(self, examples: TrainingSet, labels: Sequence[LabelModel], own: np.ndarray) -> None:
        """`own` is each curve's held-out likelihood under its own label."""
        self._examples, self._labels, self._own = examples, labels, own
        self._margins: dict[tuple[int, int], MarginModel | None] = {}

    def evidence(self, scores: np.ndarray, progress: Progress) -> np.ndarray:
        """The features' scores and the grammars' evidence for each testable curve: (curves, labels, 2)."""
        count, testable = len(self._labels), self._examples.testable

        def of_grammars(index: int) -> np.ndarray:
            rivals = contenders(scores[index])
            if len(rivals) == 1:
                return np.zeros(count)
            coarse = [self._coarse(index, label) for label in rivals]
            return grammar_evidence(count, rivals, (coarse + self._fine(index, rivals.tolist())).tolist())

        grammars = reporting_map(of_grammars, testable.tolist(), progress, "weighing the grammars")
        return np.stack([scores[testable], np.reshape(grammars, (-1, count))], axis=2)

    def right_alone(self, progress: Progress) -> np.ndarray:
        """For a sample of the curves that the report counts, whether the likeliest grammar is the right one."""
        labels, examples = range(len(self._labels)), self._examples

        def is_right(index: int) -> bool:
            fine, truth = self._fine(index, labels), examples.truth[index]
            to_beat = self._own[index] + fine[truth]
            return all(self._coarse(index, rival) + fine[rival] < to_beat for rival in labels if rival != truth)

        count = min(MOST_JUDGED, max(PARSES_PER_CURVE * len(self._own) // len(labels), 1))
        sample = np.random.default_rng(0).permutation(np.flatnonzero(~examples.confined[examples.truth]))[:count]
        return np.array(reporting_map(is_right, sample.tolist(), progress, "judging the grammars"))

    def _coarse(self, index: int, label: int) -> float:
        is_own = label == self._examples.truth[index]
        return self._own[index] if is_own else self._labels[label].score(self._examples.outlines[index])[0]

    def _fine(self, index: int, among: Sequence[int]) -> np.ndarray:
        examples = self._examples
        fold = examples.folds[index]
        mates = np.flatnonzero(examples.folds == fold)
        seen = set(examples.truth[mates].tolist())

        def unseen(label: int) -> MarginModel | None:
            if (fold, label) in self._margins:
                return self._margins[fold, label]
            model = self._labels[label].margins
            if model and model.levels:
                for mate in mates[examples.truth[mates] == label]:
                    model = model.without(margin_of(examples.outlines[mate]))
            if len(mates) > 1:
                self._margins[fold, label] = model
            return model

        models = [unseen(label) if label in seen else self._labels[label].margins for label in among]
        return margin_scores(models, examples.outlines[index])
