"""The models as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve, as_text
from shapegram.io.inputs import curve_of_each
from shapegram.models.training import train
from shapegram.studies.shape_space import Morphospace
from shapegram.work import one_blas_thread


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


class ShapeSpace(TransformerMixin, BaseEstimator):
    """Principal components of shape, as a scikit-learn transformer. X is as for `ShapeClassifier`, and y is not used.

    With no `n_components`, all are kept. `mirror` is as in docs/studies.md. Outlines are never restored here.
    After `fit` it has `mean_`, `components_`, `explained_variance_` and `explained_variance_ratio_`.

    >>> shapegram.ShapeSpace(3).fit_transform(shapegram.example_curves(4)).shape
    (16, 3)
    """

    def __init__(self, n_components: int | None = None, *, closed: bool = True, mirror: str = "auto") -> None:
        self.n_components = n_components
        self.closed = closed
        self.mirror = mirror

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the correspondence, the mean shape and the components.

        >>> shapegram.ShapeSpace().fit(shapegram.example_curves(2)).mean_.shape
        (128, 2)
        """
        count = self.n_components
        if count is not None and not (isinstance(count, int | np.integer) and count > 0):
            raise InputError(f"n_components is {count!r:.60}; give a whole number above 0, or None")
        if self.mirror not in ("auto", "yes", "no"):
            raise InputError(f'mirror is {self.mirror!r:.60}; give "auto", "yes" or "no"')
        with one_blas_thread:
            self.space_ = space = Morphospace(curve_of_each(X, closed=self.closed), self.mirror)
        self.mean_, self.components_ = space.mean.reshape(-1, 2), space.components[:count]
        self.explained_variance_ = space.variances[:count]
        self.explained_variance_ratio_ = self.explained_variance_ / space.variances.sum()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """As `fit` and then `transform`, with the outlines matched only once.

        >>> shapegram.ShapeSpace().fit_transform(shapegram.example_curves(2)).shape
        (8, 7)
        """
        space = self.fit(X).space_
        return space.scores(space.shapes, len(self.components_))

    def transform(self, X: Any) -> np.ndarray:
        """The scores, with a row for each curve.

        >>> shapegram.ShapeSpace(2).fit(shapegram.example_curves(2)).transform(shapegram.example_curves(1, 5)).shape
        (4, 2)
        """
        check_is_fitted(self)
        if not (curves := curve_of_each(X, closed=self.closed)):
            return np.empty((0, len(self.components_)))
        return self.space_.scores(self.space_.shapes_of(curves), len(self.components_))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The aligned outline for each row of scores. Components that a row leaves out are taken as 0.

        >>> shapegram.ShapeSpace().fit(shapegram.example_curves(2)).inverse_transform([[0.1, 0]]).shape
        (1, 128, 2)
        """
        check_is_fitted(self)
        scores = np.asarray(X, float)
        if scores.ndim != 2 or scores.shape[1] > len(self.components_):
            raise InputError(f"give rows of up to {len(self.components_)} scores, not an array of shape {scores.shape}")
        return self.mean_ + (scores @ self.components_[: scores.shape[1]]).reshape(-1, *self.mean_.shape)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the scores.

        >>> shapegram.ShapeSpace(2).fit(shapegram.example_curves(1)).get_feature_names_out().tolist()
        ['PC1', 'PC2']
        """
        check_is_fitted(self)
        return np.array([f"PC{number}" for number in range(1, len(self.components_) + 1)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
