import numpy as np
import pytest

from shapegram.classification.probabilities import USUAL_WEIGHTS, contenders, fit_vote_weights, grammar_evidence


def test_the_weights_that_made_the_labels_are_recovered():
    rng = np.random.default_rng(0)
    evidence, weights = rng.normal(size=(4000, 4, 2)) * [0.2, 1], np.array([6, 1.5])
    truth = (evidence @ weights + rng.gumbel(size=(4000, 4))).argmax(axis=1)
    assert fit_vote_weights(evidence, truth) == pytest.approx(weights, rel=0.1)


def test_without_curves_the_usual_weights_stand():
    assert fit_vote_weights(np.empty((0, 3, 2)), np.empty(0, int)) == pytest.approx(USUAL_WEIGHTS)


def test_a_few_curves_that_are_all_right_do_not_make_for_certainty():
    assert fit_vote_weights(0.5 * np.eye(3)[..., None], np.arange(3))[0] < 1.2 * USUAL_WEIGHTS[0]


def test_contenders_are_the_few_best_that_are_near_the_top():
    assert contenders(np.array([0.1, 0.9, 0.7, 0.2])).tolist() == [1, 2]
    assert len(contenders(np.zeros(500))) == 3


def test_a_label_that_was_not_parsed_counts_as_the_worst_that_was():
    evidence = grammar_evidence(5, np.array([3, 0, 1]), [100.0, 90.0, -np.inf])
    assert evidence[3] == 0 > evidence[0] > evidence[1] == evidence[2] == evidence[4] > -np.inf
