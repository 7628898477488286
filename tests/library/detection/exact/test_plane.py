"""Plane parsing against a dense dynamic program that shares no code with it."""

import numpy as np
import pytest

from shapegram.detection.exact import filtration
from shapegram.detection.exact.bernoulli import STEP, segment_sums
from shapegram.detection.exact.filtration import lightest_derivation
from shapegram.detection.exact.grid_grammar import Part, Split, grid_grammars
from shapegram.detection.exact.plane_parsing import coarsened_grids, plane_levels
from shapegram.examples.hand_built import figure, hand, sierpinski


def random_problem(seed, rows, columns):
    rng = np.random.default_rng(seed)
    parts = [Part("line"), Part("line")]
    for index in range(2, 6):
        splits = [
            Split(*rng.integers(index, size=2), rng.random(), complex(*rng.normal(0.4, 0.5, 2)), rng.uniform(5, 400))
            for _ in range(rng.integers(1, 3))
        ]
        parts.append(Part("part", rng.choice([np.inf, 2.0]), splits))
    parts.append(Part("S", sides=(5, 4)[: 1 + seed % 2]))
    segments = rng.normal(2, 2, (rows, columns) * 2).astype(np.float32)
    return parts, segments, lambda steps: np.where(abs(steps) >= 2, abs(np.angle(steps)), np.inf)


def exhaustive(parts, segments, pose_cost):
    rows, columns = segments.shape[:2]
    z = (np.arange(columns) + 1j * np.arange(rows)[:, None]).ravel()
    p, q, r = z[:, None, None], z[None, :, None], z[None, None, :]
    costs = []
    for part in parts[:-1]:
        best = segments.reshape(len(z), len(z)) + part.line_cost
        for left, right, cost, m, kappa in part.splits:
            norm = 1 + abs(m) ** 2 + abs(1 - m) ** 2
            bend = abs(q - p - m * (r - p)) ** 2 / (norm * (norm * abs(r - p) ** 2 / (3 * kappa) + 1 / 6))
            best = np.minimum(best, (costs[left][:, :, None] + costs[right][None] + cost + bend).min(axis=1))
        costs.append(best)
    there, *back = parts[-1].sides
    return (pose_cost(z - z[:, None]) + costs[there] + sum(costs[side].T for side in back)).min()


@pytest.mark.parametrize(("rows", "columns"), [(8, 8), (5, 11), (3, 18), (1, 9), (2, 37)])
@pytest.mark.parametrize("seed", range(4))
def test_filtration_gives_the_exhaustive_optimum(seed, rows, columns, monkeypatch):
    monkeypatch.setattr(filtration, "LIFT_WIDTH", 2)  # Or the lift alone would cover so small a grid.
    parts, segments, pose_cost = random_problem(seed + 10 * columns, rows, columns)
    found = lightest_derivation(plane_levels(coarsened_grids(segments), parts, pose_cost))
    assert found.cost == pytest.approx(exhaustive(parts, segments, pose_cost), abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_no_coarse_level_costs_more_than_the_finest(seed):
    parts, segments, pose_cost = random_problem(seed, 4, 20)
    costs = [lightest_derivation([level]).cost for level in plane_levels(coarsened_grids(segments), parts, pose_cost)]
    assert len(costs) == 3
    assert max(costs[:-1]) <= costs[-1] + 1e-3


def test_a_segment_sums_the_map_of_its_own_direction():
    direction, y, x = np.indices((8, 3 * STEP, 4 * STEP))
    sums = segment_sums(1000 * direction + 2 * (y + 0.5) + (x + 0.5))
    for (py, px, qy, qx), found in np.ndenumerate(sums):
        step = complex(qx - px, qy - py)
        # The mean of a ramp is its value at the middle, to within half a pixel each way.
        middle = 1000 * (round(np.angle(step) / (np.pi / 4)) % 8) + STEP * ((py + qy + 1) + (px + qx + 1) / 2)
        assert found == (pytest.approx(middle * abs(step), abs=1.51 * abs(step)) if step else np.inf)


@pytest.mark.parametrize("build", [hand, figure, sierpinski])
def test_a_template_is_acyclic_and_within_its_budget(build):
    (template,) = grid_grammars(build(), 12)
    assert all(
        max(split.left, split.right) < index for index, part in enumerate(template.parts) for split in part.splits
    )
    assert 10 <= sum(len(part.splits) for part in template.parts) <= 24


def test_a_template_keeps_a_choice():
    (template,) = grid_grammars(figure(), 22)
    assert [len(part.splits) for part in template.parts if part.symbol == "lower body"] == [2]
