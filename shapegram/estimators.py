"""The models as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve, as_text
from shapegram.io.inputs import curve_of_each
from shapegram.models.training import train


class ShapeClassifier(ClassifierMixin, BaseEstimator):
    """A shape model as a scikit-learn classifier. X is a sequence of (n, 2) arrays, of curves, or of masks.

    The parameters are the training options of docs/training.md. `closed` is whether bare arrays are closed curves.
    After `fit`, `model_` is the whole model, which also parses, samples and detects.

    >>> from sklearn.model_selection import cross_val_score
    >>> curves = shapegram.example_curves(4)
    >>> X, y = [curve.points for curve in curves], [curve.label for curve in curves]
    >>> cross_val_score(shapegram.ShapeClassifier(), X, y, cv=2).tolist()
    [1.0, 1.0]
    """

    def __init__(
        self,
        *,
        closed: bool = True,
        structure: str = "balanced",
        decomposition: list[tuple[int, int, int]] | None = None,
        segments: int | None = None,
        resolution: int = 64,
        sampling: str = "even",
        midpoint_family: str = "student",
        midpoints: int = 1,
        copies: int = 1,
        components: int = 1,
        sparsity: float = 0,
        mirror: str = "auto",
        banded: bool = True,
        rounds: int = 8,
        search_seconds: float | None = None,
        seed: int = 0,
    ) -> None:
        self.closed = closed
        self.structure = structure
        self.decomposition = decomposition
        self.segments = segments
        self.resolution = resolution
        self.sampling = sampling
        self.midpoint_family = midpoint_family
        self.midpoints = midpoints
        self.copies = copies
        self.components = components
        self.sparsity = sparsity
        self.mirror = mirror
        self.banded = banded
        self.rounds = rounds
        self.search_seconds = search_seconds
        self.seed = seed

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the labels y, which may be of any type. With no y, they are the curves' own.

        >>> shapegram.ShapeClassifier().fit(shapegram.example_curves(1), [3, 1, 4, 10]).classes_.tolist()
        [1, 3, 4, 10]
        """
        curves = self._curves(X)
        labels = np.asarray([curve.label for curve in curves] if y is None else y)
        labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
        if missing := [index for index, label in enumerate(labels) if not as_text(label)]:
            raise InputError(f"item {missing[0]} has no label; give one for each in y")
        if labels.dtype.kind == "f" and type_of_target(labels).startswith("continuous"):
            raise InputError("y is of fractions, which are measurements and not labels; give whole numbers or text")
        options = {name: value for name, value in self.get_params().items() if name != "closed"}
        self.model_ = train(curves, labels, progress=False, **options)
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, with a row for each curve and a column for each of `classes_`.

        >>> curves = shapegram.example_curves(2)
        >>> shapegram.ShapeClassifier().fit(curves).predict_proba(curves).shape
        (8, 4)
        """
        check_is_fitted(self)
        results, names = self.model_.classify(self._curves(X), progress=False), list(map(as_text, self.classes_))
        return np.reshape([[result["probabilities"][name] for name in names] for result in results], (-1, len(names)))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each curve, of the type that y had.

        >>> curves = shapegram.example_curves(1)
        >>> shapegram.ShapeClassifier().fit(curves, [3, 1, 4, 10]).predict(curves).tolist()
        [3, 1, 4, 10]
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _curves(self, X: Any) -> list[Curve]:
        return curve_of_each(X, closed=self.closed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
