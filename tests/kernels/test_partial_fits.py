from itertools import product

import numpy as np
import pytest

from shapegram.geometry.polygons import signed_area, tangents
from shapegram.kernels.partial_fits import Placing, Seen, Variation, choose_breaks, distinct_poses, fit, screen

TURN = np.linspace(0, 2 * np.pi, 128, endpoint=False)
MEAN = (1 + 0.2 * np.cos(3 * TURN) + 0.1 * np.sin(2 * TURN)) * np.exp(1j * TURN)


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_the_breaks_are_the_best_of_all_labellings(seed, closed):
    margin, broken, switches = np.random.default_rng(seed).uniform(0, [[3], [3], [1]], (3, 8))

    def total(states):
        states = np.array(states)
        changes = states != np.r_[states[-1] * closed, states[:-1]]
        return np.where(states, broken, margin).sum() - switches[changes].sum()

    best = max((states for states in product([0, 1], repeat=8) if closed or not states[-1]), key=total)
    is_break, seen = np.empty(8, bool), Seen(MEAN[:8], MEAN[:8], switches, np.zeros(8), closed)
    assert choose_breaks(margin, broken, seen, is_break) == pytest.approx(total(best))
    assert is_break.tolist() == list(best)


def test_a_fit_recovers_the_pose_and_the_form_despite_a_dent():
    mode = 0.05 * np.cos(2 * TURN) * np.exp(1j * TURN)
    whole = (MEAN + mode) * (1.1 + 0.2j) + 0.3
    z = whole.copy()
    z[20:40] = 0.6 * (z[20:40] - 0.3) + 0.3
    seen = Seen(z, -1j * tangents(z, True), np.full(128, 2.0), np.zeros(128), True)
    found = Placing(np.empty(128, complex), np.empty(128, bool), np.zeros(128, np.int64), np.empty((5, 5)))
    variation, pose = Variation(MEAN, mode[:, None].copy(), np.full(128, 0.01)), np.array([1.05 + 0.15j, 0.25])
    fit(seen, variation, pose, np.linspace(6, 1, 12), found)
    assert found.outline == pytest.approx(whole, abs=0.01)
    assert np.flatnonzero(found.is_break).tolist() == list(range(20, 40))


def test_screening_is_a_fit_from_each_pose():
    seen = Seen(MEAN, -1j * tangents(MEAN, True), np.full(128, 2.0), np.zeros(128), True)
    found = Placing(np.empty(128, complex), np.empty(128, bool), np.zeros(128, np.int64), np.empty((5, 5)))
    variation, blurs = Variation(MEAN, 0.05 * MEAN[:, None].conj(), np.full(128, 0.01)), np.array([3.0, 3.0])
    poses = np.array([[1.1, 0.1], [1j, 0], [-0.8, 0.3j]])
    wanted = [(fit(seen, variation, pose, blurs, found), signed_area(found.outline)) for pose in poses.copy()]
    assert pytest.approx(np.array(wanted)) == screen(seen, variation, poses, blurs, found).T


def test_the_first_pose_is_the_similarity_that_lays_an_arc_on_a_window():
    def unit(rows):
        centres = rows.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(rows - centres, axis=1, keepdims=True)
        return (rows - centres) / norms, np.hstack([centres, norms])

    arcs, arc_facts = unit(np.array([np.roll(MEAN, -start)[:60:5] for start in range(128)]))
    windows, window_facts = unit(MEAN[None, 17:77:5] * 1.5j + 2)
    poses = distinct_poses((windows @ arcs.conj().T).astype(np.complex64), window_facts, arc_facts, (0.5, 3.0), 2)
    assert poses[0] == pytest.approx([1.5j, 2], abs=1e-4)
    assert abs(poses[1] - poses[0]).sum() > 0.3
