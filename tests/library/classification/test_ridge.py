import numpy as np
import pytest

from shapegram.classification import ridge


def plain_ridge(features, targets, penalty):
    rows = np.c_[features.reshape(-1, features.shape[2]), np.ones(features.shape[0] * features.shape[1])]
    return np.linalg.solve(rows.T @ rows + penalty * np.eye(rows.shape[1]), rows.T @ targets.reshape(len(rows), -1))


@pytest.mark.parametrize("width", [5, 60])
@pytest.mark.parametrize("size", [1, 3])
def test_the_weights_and_held_out_predictions_are_those_of_refitting(width, size, monkeypatch):
    monkeypatch.setattr(ridge, "CHUNK_ROWS", 7)
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(12, size, width)), rng.normal(size=(12, size, 2))
    fit = ridge.fit_ridge(features, targets, 0.5, lambda: None)
    assert fit.weights == pytest.approx(plain_ridge(features, targets, 0.5), abs=1e-3)
    for group in range(12):
        weights = plain_ridge(np.delete(features, group, 0), np.delete(targets, group, 0), 0.5)
        assert fit.held_out[group] == pytest.approx(features[group] @ weights[:-1] + weights[-1], abs=1e-3)


def test_centring_does_not_give_away_the_row_that_is_left_out():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(30, 1, 500)) / 20, rng.normal(size=(30, 1, 4))
    fit = ridge.fit_ridge(features - features.mean(axis=0), targets - targets.mean(axis=0), 0.001, lambda: None)
    assert np.corrcoef(fit.held_out.ravel(), targets.ravel())[0, 1] < 0.3


@pytest.mark.parametrize("width", [5, 60])
def test_curves_of_one_fold_are_left_out_together(width):
    rng, folds = np.random.default_rng(0), np.array([4, 0, 4, 1, 7, 4, 1, 4, 2, 2, 4, 9])
    features, targets = rng.normal(size=(12, 2, width)), rng.normal(size=(12, 2, 3))
    fit = ridge.fit_ridge(features, targets, 0.5, lambda: None, folds=folds)
    for out in folds == np.unique(folds)[:, None]:
        weights = plain_ridge(features[~out], targets[~out], 0.5)
        assert fit.held_out[out] == pytest.approx(features[out] @ weights[:-1] + weights[-1], abs=1e-3)
