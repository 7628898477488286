import numpy as np

from shapegram.detection.suppression import Candidates, in_turn, separate_boxes


def test_no_evidence_counts_twice():
    rests_on = np.array([[0, 1, 2, 3], [3, 4, 5, 6], [1, 2, 7, 8], [9, 10, 11, 12]])
    candidates = Candidates(np.array([10.0, 9, 8, 7.5]), lambda index: np.isin(rests_on, rests_on[index]), support=8)
    # The second loses a quarter of its support, and so its rank. The third loses half, and goes.
    assert list(in_turn(candidates)) == [(0, 10), (3, 7.5), (1, 7)]


def test_a_box_that_lies_in_a_better_one_is_the_same_object():
    boxes = np.array([[2, 2, 4, 4], [0, 0, 10, 10], [8, 0, 18, 10]])
    assert list(separate_boxes(np.array([1, 3, 2]), boxes)) == [1, 2]
    assert list(separate_boxes(np.empty(0), np.empty((0, 4)))) == []
