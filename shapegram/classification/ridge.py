"""Ridge regression that also gives, at no further cost, what it would predict for each curve had it not seen it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

CHUNK_ROWS = 1500


class RidgeFit(NamedTuple):
    weights: np.ndarray  # (features + 1, outputs), with the intercepts last.
    held_out: np.ndarray  # (curves, rows of a curve, outputs)


def fit_ridge(
    features: np.ndarray,
    targets: np.ndarray,
    penalty: float,
    tick: Callable[[], None],
    *,
    intercept: bool = True,
    folds: np.ndarray | None = None,
) -> RidgeFit:
    """Fit (curves, rows, features) to (curves, rows, outputs). A curve's rows, such as its copies, are left out
    together, and so are the curves that have one number in `folds`.

    With H the hat matrix, a fold's held-out residual is its own block of (I − H)⁻¹ times its residual.
    The system solved is the smaller one, so the cost is linear in the rows once they outnumber the features.
    `tick` is called between the long steps. Without an `intercept`, the weights' last row is zero.
    """
    solve = _by_rows if len(features) * features.shape[1] <= features.shape[2] else _by_features
    batches = _batches(np.arange(len(features)) if folds is None else folds, features.shape[1])
    return solve(features, np.asarray(targets, np.float32), penalty, intercept, batches, tick)


def _by_rows(
    features: np.ndarray,
    targets: np.ndarray,
    penalty: float,
    intercept: bool,
    batches: Iterator[np.ndarray],
    tick: Callable[[], None],
) -> RidgeFit:
    rows = _with_intercept(features, intercept)
    root = _inverse_root(blas.ssyrk(1, rows.T, trans=1), penalty, tick)
    dual = root @ (root.T @ _rows(targets))
    held_out, by_curve = targets.copy(), np.ascontiguousarray(root).reshape(*features.shape[:2], -1)
    for batch in batches:
        own, residuals = _by_fold(by_curve[batch], batch), _by_fold(dual.reshape(targets.shape)[batch], batch)
        held_out[batch] -= np.linalg.solve(own @ own.swapaxes(1, 2), residuals).reshape(held_out[batch].shape)
    return RidgeFit(rows.T @ dual, held_out)


def _by_features(
    features: np.ndarray,
    targets: np.ndarray,
    penalty: float,
    intercept: bool,
    batches: Iterator[np.ndarray],
    tick: Callable[[], None],
) -> RidgeFit:
    width, step = features.shape[2] + 1, CHUNK_ROWS // features.shape[1]
    scatter, cross = np.zeros((width, width), np.float32, "F"), np.zeros((width, targets.shape[2]), np.float32)
    for start in range(0, len(features), step):
        tick()
        rows = _with_intercept(features[start : start + step], intercept)
        scatter = blas.ssyrk(1, rows.T, 1, scatter, overwrite_c=True)
        cross += rows.T @ _rows(targets[start : start + step])
    root = _inverse_root(scatter, penalty, tick)
    weights, held_out = root @ (root.T @ cross), targets.copy()
    for batch in batches:
        tick()
        rows = _with_intercept(features[batch.ravel()], intercept)
        residuals = _by_fold(_rows(targets[batch]) - rows @ weights, batch)
        own = _by_fold(blas.strmm(1, root, rows.T, trans_a=1, overwrite_b=True).T, batch)
        held_out[batch] -= _left_out_residuals(own, residuals).reshape(held_out[batch].shape)
    return RidgeFit(weights, held_out)


def _left_out_residuals(own: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(I − Z Zᵀ)⁻¹ r for each fold's Z. A fold with more rows than features goes by Woodbury's identity."""
    across, identity = own.swapaxes(1, 2), np.eye(min(own.shape[1:]), dtype=np.float32)
    if own.shape[1] <= own.shape[2]:
        return np.linalg.solve(identity - own @ across, residuals)
    return residuals + own @ np.linalg.solve(identity - across @ own, across @ residuals)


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


def _batches(folds: np.ndarray, rows: int) -> Iterator[np.ndarray]:
    """The curves of some folds of one size at a time, as (folds, curves of a fold)."""
    sizes = np.bincount(folds)[folds]
    order = np.argsort(folds, kind="stable")
    for size in np.unique(sizes).tolist():
        alike, step = order[sizes[order] == size].reshape(-1, size), max(CHUNK_ROWS // (size * rows), 1)
        for start in range(0, len(alike), step):
            yield alike[start : start + step]


def _by_fold(values: np.ndarray, batch: np.ndarray) -> np.ndarray:
    return values.reshape(len(batch), -1, values.shape[-1])


def _with_intercept(features: np.ndarray, intercept: bool) -> np.ndarray:
    """The rows, with a last column of ones if there is an intercept, and else of zeros."""
    rows = _rows(features)
    return np.hstack([rows, np.full((len(rows), 1), intercept, np.float32)])


def _rows(grouped: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(grouped, np.float32).reshape(-1, grouped.shape[-1])
