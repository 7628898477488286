"""Ridge regression that also gives, at no further cost, what it would predict for each curve had it not seen it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

CHUNK_ROWS = 1500


class RidgeFit(NamedTuple):
    weights: np.ndarray  # (features + 1, outputs), with the intercepts last.
    held_out: np.ndarray  # (groups, rows of a group, outputs)


def fit_ridge(
    features: np.ndarray, targets: np.ndarray, penalty: float, tick: Callable[[], None], *, intercept: bool = True
) -> RidgeFit:
    """Fit (groups, rows, features) to (groups, rows, outputs). A group, a curve with its copies, is left out whole.

    With H the hat matrix, a group's held-out residual is its own block of (I − H)⁻¹ times its residual.
    The system solved is the smaller one, so the cost is linear in the rows once they outnumber the features.
    `tick` is called between the long steps. Without an `intercept`, the weights' last row is zero.
    """
    solve = _by_rows if len(features) * features.shape[1] <= features.shape[2] else _by_features
    weights, residuals, blocks = solve(features, np.asarray(targets, np.float32), penalty, intercept, tick)
    return RidgeFit(weights, targets - np.linalg.solve(blocks, residuals))


def _by_rows(
    features: np.ndarray, targets: np.ndarray, penalty: float, intercept: bool, tick: Callable[[], None]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = _with_intercept(features, intercept)
    root = _inverse_root(blas.ssyrk(1, rows.T, trans=1), penalty, tick)
    dual = root @ (root.T @ _rows(targets))
    return rows.T @ dual, dual.reshape(targets.shape), _group_products(root, features.shape[1])


def _by_features(
    features: np.ndarray, targets: np.ndarray, penalty: float, intercept: bool, tick: Callable[[], None]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size, width = features.shape[1], features.shape[2] + 1
    scatter, cross = np.zeros((width, width), np.float32, "F"), np.zeros((width, targets.shape[2]), np.float32)
    for chunk, rows in _chunks(features, intercept, tick):
        scatter = blas.ssyrk(1, rows.T, 1, scatter, overwrite_c=True)
        cross += rows.T @ _rows(targets[chunk])
    root = _inverse_root(scatter, penalty, tick)
    weights = root @ (root.T @ cross)
    residuals, blocks = [], []
    for chunk, rows in _chunks(features, intercept, tick):
        residuals.append(targets[chunk] - (rows @ weights).reshape(targets[chunk].shape))
        blocks.append(np.eye(size, dtype=np.float32) - _group_products(blas.strmm(1, root, rows.T, trans_a=1).T, size))
    return weights, np.concatenate(residuals), np.concatenate(blocks)


def _inverse_root(upper: np.ndarray, penalty: float, tick: Callable[[], None]) -> np.ndarray:
    """The triangular R for which R Rᵀ inverts a symmetric matrix, given by its upper half, plus the penalty."""
    # The floor keeps single precision's rounding from making a very large matrix indefinite.
    upper[np.diag_indices(len(upper))] += max(penalty, 1e-5 * float(upper.trace()))
    tick()
    factor, failure = lapack.spotrf(upper, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError(f"the ridge system is not positive definite at row {failure}")
    tick()
    return lapack.strtri(factor, overwrite_c=True)[0]


def _chunks(features: np.ndarray, intercept: bool, tick: Callable[[], None]) -> Iterator[tuple[slice, np.ndarray]]:
    groups = CHUNK_ROWS // features.shape[1]
    for start in range(0, len(features), groups):
        tick()
        yield slice(start, start + groups), _with_intercept(features[start : start + groups], intercept)


def _with_intercept(features: np.ndarray, intercept: bool) -> np.ndarray:
    """The rows, with a last column of ones if there is an intercept, and else of zeros."""
    rows = _rows(features)
    return np.hstack([rows, np.full((len(rows), 1), intercept, np.float32)])


def _rows(grouped: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(grouped, np.float32).reshape(-1, grouped.shape[2])


def _group_products(rows: np.ndarray, size: int) -> np.ndarray:
    grouped = np.ascontiguousarray(rows).reshape(-1, size, rows.shape[1])
    return grouped @ grouped.transpose(0, 2, 1)
