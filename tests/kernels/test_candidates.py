import numpy as np
import pytest

from shapegram.kernels.candidates import CANDIDATES, SAMPLES, Field, Skeleton, _candidates, best_parse
from shapegram.kernels.edges import ORIENTATIONS

CORNERS = np.array([8 + 9j, 30 + 7j, 33 + 28j, 10 + 31j])
OPEN = np.array([[0, 1, 0, 1, 2], [3, 2, 0, 2, 3]]), np.array([], np.int64)
CLOSED = np.array([[0, 1, 0, 1, 2], [2, 3, 2, 3, 0]]), np.array([4, 5, 2])


def earned(field, p, q, weight):
    normal = (q - p) / abs(q - p) / 1j
    plane = round(np.angle(normal) / np.pi * ORIENTATIONS) % ORIENTATIONS
    total = 0
    for place in p + (q - p) * (np.arange(SAMPLES) + 0.5) / SAMPLES:
        row, column = int(place.imag + 0.5), int(place.real + 0.5)
        if row < field.step.shape[0] and column < field.step.shape[1]:
            total += field.edges[plane, row, column] + (field.step[row, column] * normal.conjugate()).real
    return total / SAMPLES * min(weight, abs(q - p))


def watson_cost(p, q, r, midpoint, concentration):
    seen, mode = np.array(np.broadcast_arrays(p, q, r)), np.array([0, midpoint, 1])
    seen, mode = seen - seen.mean(axis=0), mode - mode.mean()
    cosine = abs(np.tensordot(mode.conj(), seen, 1)) / np.linalg.norm(mode) / np.linalg.norm(seen, axis=0)
    return concentration * (1 - cosine**2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("triangles", "halves"), [OPEN, CLOSED])
def test_the_parse_is_the_best_of_all_choices_of_candidates(triangles, halves, seed):
    rng = np.random.default_rng(seed)
    step = (rng.normal(0, 50, (34, 34, 2)) @ [1, 1j]).astype(np.complex64)
    field = Field(rng.integers(0, 256, (ORIENTATIONS, 34, 34), np.uint8), step)
    skeleton = Skeleton(triangles, np.array([0.5 - 0.5j, 0.6 - 0.4j]), np.array([9e4, 3e4]), halves)
    weights = rng.uniform(18, 26, 4 if len(halves) else 3)
    points = np.empty((4, 2, CANDIDATES), np.float32)
    _candidates(field, CORNERS, len(halves) > 0, 2.0, points)
    choices = np.ix_(*(points[:, 0] + 1j * points[:, 1].astype(float)))

    lines = (
        np.vectorize(earned, excluded=[0])(field, choices[i], choices[(i + 1) % 4], w) for i, w in enumerate(weights)
    )
    laws = zip(triangles[:, 2:], skeleton.midpoint, skeleton.concentration, strict=True)
    bends = sum(watson_cost(*(choices[i] for i in corners), *law) for corners, *law in laws)
    best = np.unravel_index((sum(lines) - bends).argmax(), bends.shape)

    z, cost = best_parse(field, skeleton, CORNERS, weights, 2.0)
    assert np.allclose(z, [choice.flat[index] for choice, index in zip(choices, best, strict=True)])
    assert cost == pytest.approx(bends[best], rel=1e-3)


def test_points_move_onto_an_edge_nearby():
    edges = np.zeros((ORIENTATIONS, 40, 60), np.uint8)
    edges[ORIENTATIONS // 2, 23] = 255
    skeleton = Skeleton(OPEN[0], np.array([1 / 2, 2 / 3], complex), np.full(2, 1e3), OPEN[1])
    z, _ = best_parse(Field(edges, np.zeros((40, 60))), skeleton, np.arange(10, 50, 10) + 18j, np.full(3, 10), 3)
    assert np.allclose(z.imag, 23)
