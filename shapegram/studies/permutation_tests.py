"""Sequential analysis of variance, tested by permuting the residuals of the reduced model (Freedman and Lane)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from shapegram.work import Progress, silent

NEGLIGIBLE = 1e-9
NUMBERS_AT_ONCE = 2_000_000

Permuted = Literal["specimens", "groups", "within groups"]


class Significance(NamedTuple):
    f: float
    df: tuple[int, int]
    p: float
    point_p: np.ndarray  # For each pair of the response's columns, corrected for their number.
    # For each pair of the term's columns, or NaN where earlier terms hide it. `pair_p` is corrected likewise.
    pair_distance: np.ndarray
    pair_p: np.ndarray


class TermEffect(NamedTuple):
    df: int
    squares: np.ndarray  # The sum of squares of each of the response's columns.
    permuted: Permuted
    units: int  # How many things were permuted.
    significance: Significance | None  # None if nothing is left to test, or to test against.


@dataclass(frozen=True)
class PermutationTest:
    """`groups` numbers each row's group from 0, with no gaps. Rows of one group are not independent."""

    groups: np.ndarray
    permutations: int
    seed: int

    def effect(
        self, response: np.ndarray, terms: Sequence[np.ndarray], index: int, progress: Progress = silent
    ) -> TermEffect:
        """What one of the `terms`, each a matrix, explains beyond those before it.

        A term that varies mostly between groups is tested on the groups' means, and any other inside the groups.
        """
        count, term, sizes = len(response), terms[index], np.bincount(self.groups)
        earlier = np.hstack([np.ones((count, 1)), *terms[:index]])
        own = _bases([earlier, term])[1]
        averaging = sparse.csr_array((1 / sizes[self.groups], (self.groups, np.arange(count))))
        permuted: Permuted
        if len(sizes) == count:
            permuted, blocks, used = "specimens", np.zeros(count), [response, earlier, *terms[index:]]
        elif sizes @ ((averaging @ own) ** 2).sum(axis=1) > own.shape[1] / 2:
            permuted, blocks, used = "groups", np.zeros(len(sizes)), [averaging @ m for m in (response, earlier, term)]
        else:
            permuted, blocks = "within groups", self.groups
            used = [m - (averaging @ m)[self.groups] for m in (response, earlier, term)]
        spent = len(sizes) if permuted == "within groups" else 0
        significance = self._significance(used[0], used[1:], blocks, spent, progress)
        squares = ((own.T @ (response - response.mean(axis=0))) ** 2).sum(axis=0)
        return TermEffect(own.shape[1], squares, permuted, len(blocks), significance)

    def _significance(
        self, response: np.ndarray, design: list[np.ndarray], blocks: np.ndarray, spent: int, progress: Progress
    ) -> Significance | None:
        """`design` is the earlier terms, the tested one, and any later ones. `spent` degrees of freedom are gone."""
        earlier, own, *later = _bases(design)
        basis, df = np.hstack([own, earlier, *later]), own.shape[1]
        residuals, left = response - earlier @ (earlier.T @ response), len(response) - spent - basis.shape[1]
        total = (residuals**2).sum(axis=0)
        if not df or left < 1 or total.sum() < NEGLIGIBLE**2:
            return None
        to_columns = np.linalg.pinv(own.T @ design[1], NEGLIGIBLE)
        hidden = _between_rows(np.eye(len(to_columns)) - to_columns @ own.T @ design[1]) > NEGLIGIBLE
        spread = np.where(hidden | np.eye(len(hidden), dtype=bool), np.inf, _between_rows(to_columns))

        def statistics(fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """From the projections of some permutations: their F, and that of each point and of each pair."""
            explained = (fitted[:, :df] ** 2).sum(axis=1) / df
            error = np.maximum(total - (fitted**2).sum(axis=1), NEGLIGIBLE * total.mean()) / left
            points = np.arange(0, len(total), 2)
            return (
                explained.sum(axis=1) / error.sum(axis=1),
                np.add.reduceat(explained, points, axis=1) / np.add.reduceat(error, points, axis=1),
                _between_rows(to_columns @ fitted[:, :df]) / spread / error.sum(axis=1)[:, None, None],
            )

        largest = []
        at_once = max(NUMBERS_AT_ONCE // (max(residuals.shape) * max(basis.shape[1], len(to_columns))), 1)
        for orders in self._orders(blocks, at_once, progress):
            fitted = basis[orders].transpose(0, 2, 1).reshape(-1, len(basis)) @ residuals
            found = statistics(fitted.reshape(len(orders), -1, len(total)))
            largest.append([each.reshape(len(orders), -1).max(axis=1) for each in found])
        # Set against the largest of its kind, each p is corrected for how many there are (Westfall and Young).
        fitted = basis.T @ residuals
        seen = [each[0] for each in statistics(fitted[None])]
        p, point_p, pair_p = map(_share_as_large, np.hstack(largest), seen)
        distances = np.sqrt(_between_rows(to_columns @ fitted[:df]))
        pair_distance, pair_p = np.where(hidden, np.nan, [distances, pair_p])
        return Significance(float(seen[0]), (df, left), float(p), point_p, pair_distance, pair_p)

    def _orders(self, blocks: np.ndarray, at_once: int, progress: Progress) -> Iterator[np.ndarray]:
        """Permutations that keep each row in its block."""
        rng, home = np.random.default_rng(self.seed), blocks.argsort(kind="stable").argsort()
        for done in range(0, self.permutations, at_once):
            progress(done / self.permutations, "permuting")
            yield (blocks + rng.random((min(at_once, self.permutations - done), len(blocks)))).argsort(axis=1)[:, home]


def _bases(design: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each matrix, orthonormal columns for what it adds to those before it."""
    bases: list[np.ndarray] = []
    for columns in design:
        for basis in bases:
            columns = columns - basis @ (basis.T @ columns)
        vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
        bases.append(vectors[:, lengths > NEGLIGIBLE * len(columns) ** 0.5])
    return bases


def _between_rows(rows: np.ndarray) -> np.ndarray:
    """The squared distance between each two rows of a matrix, or of each in a stack."""
    lengths = (rows**2).sum(axis=-1)
    return np.maximum(lengths[..., None] + lengths[..., None, :] - 2 * rows @ rows.swapaxes(-1, -2), 0)


def _share_as_large(permuted: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The order that was seen counts as one of the permutations, and so does any that ties with it but for rounding."""
    return (len(permuted) + 1 - np.searchsorted(np.sort(permuted), seen * (1 - 1e-6))) / (len(permuted) + 1)
