import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import shapegram
from shapegram import ShapeClassifier
from shapegram.learning.training_options import TrainingOptions

CURVES = shapegram.example_curves(4)
# Of different lengths, and with labels whose text sorts otherwise than they do.
X = [curve.points[:: 1 + index % 2] for index, curve in enumerate(CURVES)]
Y = np.repeat([10, 2, 0, -1], 4)


def test_its_parameters_are_the_training_options():
    assert ShapeClassifier().get_params() == TrainingOptions().model_dump() | {"closed": True}
    assert clone(ShapeClassifier(rounds=2)).rounds == 2
    assert is_classifier(ShapeClassifier())


@pytest.mark.parametrize("y", [Y, Y.astype(str), Y > 1, Y.astype(float)])
def test_labels_keep_their_type_and_columns_follow_classes(y):
    fitted = ShapeClassifier(rounds=1).fit(X, y)
    probabilities = fitted.predict_proba(X)
    assert fitted.predict(X).dtype == y.dtype
    assert fitted.classes_[probabilities.argmax(axis=1)].tolist() == y.tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert pickle.loads(pickle.dumps(fitted)).predict_proba(X).tolist() == probabilities.tolist()


def test_it_works_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(lambda curves: [2 * points for points in curves]), ShapeClassifier())
    assert cross_val_score(pipeline, X, Y, cv=2).tolist() == [1, 1]
    assert cross_val_predict(ShapeClassifier(rounds=1), CURVES, Y, cv=2, method="predict_proba").shape == (16, 4)


def test_a_grid_search_reaches_training():
    search = GridSearchCV(ShapeClassifier(rounds=1), {"resolution": np.array([24, 40])}, cv=2, error_score="raise")
    search.fit(np.array([curve.points for curve in CURVES]), Y)
    assert search.best_estimator_.model_.summary()["resolution"] == search.best_params_["resolution"]


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        ShapeClassifier().predict(X)
    two_squares = np.kron([[0, 0, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 0, 0, 0]], np.ones((30, 30), np.uint8))
    for x, y, words in [(X, None, "item 0 has no label"), (X, Y / 3, "fractions"), ([two_squares], [1], "2 outlines")]:
        with pytest.raises(shapegram.InputError, match=words):
            ShapeClassifier().fit(x, y)
