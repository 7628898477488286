"""What each term explains, as JSON: its test, and the shapes that go with it."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from shapegram.geometry.curve import Curve
from shapegram.studies.permutation_tests import PermutationTest, Significance
from shapegram.studies.terms import ModelTerm
from shapegram.work import Progress, portion

DECIMALS = 8


def as_points(shape: np.ndarray) -> np.ndarray:
    return shape.reshape(-1, 2).round(DECIMALS)


def independent_groups(curves: Sequence[Curve]) -> np.ndarray:
    """A number for each curve, which it shares with those of its `group` and with its exact copies."""
    first: dict[str | bytes, int] = {}
    links = [
        (index, first.setdefault(key, index))
        for index, curve in enumerate(curves)
        for key in (curve.group, curve.points.tobytes())
        if key
    ]
    graph = sparse.coo_array((np.ones(len(links)), tuple(np.transpose(links))), (len(curves), len(curves)))
    return connected_components(graph, directed=False)[1]


def term_findings(
    shapes: np.ndarray, terms: Sequence[ModelTerm], index: int, test: PermutationTest, progress: Progress
) -> dict[str, Any]:
    term, design = terms[index], [each.columns for each in terms]
    effect = test.effect(shapes, design, index, portion(progress, 0, 0.8))
    found, total = effect.significance, shapes.var(axis=0) * len(shapes) + np.finfo(float).tiny
    row = {
        "term": term.name,
        "df": effect.df,
        "ss": float(effect.squares.sum()),
        "r2": float(effect.squares.sum() / total.sum()),
        "f": found and found.f,
        "f_df": found and list(found.df),
        "p": found and found.p,
        "permuted": effect.permuted,
        "units": effect.units,
        "along": {
            "r2": effect.squares.reshape(-1, 2).sum(axis=1) / total.reshape(-1, 2).sum(axis=1),
            "p": found and found.point_p,
        },
    }
    if term.levels is None:
        return row | {"regression": _regression(shapes, term)}
    members = [term.values == level for level in range(len(term.levels))]
    means, counts = np.array([shapes[own].mean(axis=0) for own in members]), np.bincount(term.values)
    # Bessel's correction, since a small level lies closer to its own mean.
    squares = ((shapes - means[term.values]) ** 2).sum(axis=1) * (counts / np.maximum(counts - 1, 1))[term.values]
    spread = None
    if counts.min() > 2:  # Two specimens are always equally far from their mean.
        spread = test.effect(np.sqrt(squares)[:, None], design, index, portion(progress, 0.8, 1)).significance
    levels = [
        {
            "level": name,
            "count": count,
            "mean": as_points(mean),
            "disparity": squares[own].mean() if count > 1 else None,
        }
        for name, count, mean, own in zip(term.levels, counts.tolist(), means, members, strict=True)
    ]
    return row | {"levels": levels, "disparity_p": spread and spread.p, "pairs": _pairs(term.levels, found, spread)}


def _pairs(levels: list[str], shape: Significance | None, spread: Significance | None) -> list[dict[str, Any]]:
    unknown = np.full((len(levels), len(levels)), np.nan)
    tables = {
        "distance": shape.pair_distance if shape else unknown,
        "p": shape.pair_p if shape else unknown,
        "disparity_p": spread.pair_p if spread else unknown,
    }
    return [
        {"levels": [levels[a], levels[b]]}
        | {name: None if np.isnan(table[a, b]) else float(table[a, b]) for name, table in tables.items()}
        for a, b in combinations(range(len(levels)), 2)
    ]


def _regression(shapes: np.ndarray, term: ModelTerm) -> dict[str, Any]:
    """Shape on this term alone: the shapes at its least and greatest values, and each specimen's place between."""
    mean, offsets = shapes.mean(axis=0), term.values - term.values.mean()
    slope = offsets @ (shapes - mean) / (offsets @ offsets)
    return {
        "values": term.values,
        "scores": (shapes - mean) @ slope / (np.linalg.norm(slope) or 1),
        "low": as_points(mean + offsets.min() * slope),
        "high": as_points(mean + offsets.max() * slope),
    }
