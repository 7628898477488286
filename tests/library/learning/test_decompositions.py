import pytest

from shapegram.errors import InputError
from shapegram.learning import decompositions


def test_a_balanced_tree_has_a_cut_for_each_inner_vertex():
    cuts = decompositions.balanced(11)
    assert sorted(middle for _, middle, _ in cuts) == list(range(1, 11))
    assert all(abs(a + c - 2 * b) <= 1 for a, b, c in cuts)


def test_every_decomposition_of_a_closed_polygon():
    cuts = decompositions.every(6, closed=True)
    assert sum(c - a == 6 for a, _, c in cuts) == 6 * 5 // 2
    assert sum(c - a < 6 for a, _, c in cuts) == 6 * 5 * 4 // 2


def test_a_users_cuts_may_wrap_and_are_completed():
    cuts = decompositions.completed([(4, 1, 4), (4, 0, 1)], 6, closed=True)
    assert cuts == {(4, 7, 10), (4, 6, 7), (4, 5, 6), (1, 3, 4), (1, 2, 3)}


@pytest.mark.parametrize(
    ("cuts", "message"),
    [([(0, 2, 3)], "span the whole"), ([(0, 7, 6)], "between"), ([(0, 3, 6), (1, 2, 5)], "no other cut makes")],
)
def test_cuts_that_make_no_tree_are_refused(cuts, message):
    with pytest.raises(InputError, match=message):
        decompositions.completed(cuts, 6, closed=False)
