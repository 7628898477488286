"""Linear discriminant analysis of a few measures. Unlike ridge, it finds a label that lies between two others."""

from typing import NamedTuple

import numpy as np

FOLDS = 10
FREEDOM = 20  # Student's tails keep a curve that is far from every label from being named with certainty.
SHRINKAGE = 0.5  # Correlations are shrunk as if by so many uncorrelated curves for each measure.
LEAST_SPREAD = 1e-3


class Discriminant(NamedTuple):
    means: np.ndarray  # (labels, measures)
    whitening: np.ndarray  # (measures, measures): undoes the spread within a label.

    def squared_distances(self, measures: np.ndarray) -> np.ndarray:
        """Mahalanobis', from measures of shape (..., measures) to each label."""
        own, means = measures @ self.whitening, self.means.astype(float) @ self.whitening
        return np.maximum((own**2).sum(axis=-1)[..., None] - 2 * own @ means.T + (means**2).sum(axis=1), 0)

    def log_likelihoods(self, measures: np.ndarray) -> np.ndarray:
        return -(FREEDOM + len(self.whitening)) / 2 * np.log1p(self.squared_distances(measures) / FREEDOM)


def fit_discriminant(measures: np.ndarray, truth: np.ndarray, label_count: int) -> Discriminant:
    """A label with no curves is put at the mean of all."""
    counts, totals = np.bincount(truth, minlength=label_count)[:, None], np.zeros((label_count, measures.shape[1]))
    np.add.at(totals, truth, measures)
    means = np.where(counts, totals / np.maximum(counts, 1), measures.mean(axis=0))
    apart, freedom = measures - means[truth], max(len(truth) - np.count_nonzero(counts), 1)
    covariance, shrunk = apart.T @ apart / freedom, SHRINKAGE * measures.shape[1]
    covariance = (freedom * covariance + shrunk * np.diag(covariance.diagonal())) / (freedom + shrunk)
    covariance += LEAST_SPREAD**2 * np.eye(len(covariance))
    return Discriminant(means, np.linalg.inv(np.linalg.cholesky(covariance)).T)


def held_out_likelihoods(measures: np.ndarray, truth: np.ndarray, folds: np.ndarray, label_count: int) -> np.ndarray:
    """Each curve's log likelihoods under a discriminant that saw nothing of its fold."""
    turns, found = np.unique(folds, return_inverse=True)[1] % FOLDS, np.zeros((len(truth), label_count))
    for turn in range(turns.max() + 1 if turns.any() else 0):
        out = turns == turn
        found[out] = fit_discriminant(measures[~out], truth[~out], label_count).log_likelihoods(measures[out])
    return found
