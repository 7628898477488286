import pytest

from shapegram.errors import InputError
from tests.library.io.making import read, reasons

ROW = " 0.29-0.01 1.00-0.50\n-0.25 2.00"
POINTS = [[0.29, -0.01], [1, -0.5], [-0.25, 2]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f'" a comment\n1 2 6 0\n{ROW}\n{ROW}', ["a.nts#1", "a.nts#2"]),
        (f"1 2L 6L 0 DIM=2\n7-1 oak\nx1 y1 x2 y2 x3 y3\n{ROW}\n{ROW}", ["7-1", "oak"]),
        (f"1 2b 6 0\n7-1\n{ROW}\noak {ROW}", ["7-1", "oak"]),
        (f"1 2E 6 1 -999\n{ROW} 7-1\n{ROW} oak".replace(".", ","), ["7-1", "oak"]),
        (f"1 3 2 0\n{ROW}", ["a.nts"]),
    ],
)
def test_labels_in_each_place_and_numbers_that_run_together(text, names):
    curves, skipped = read("a.nts", text)
    assert [(curve.name, curve.points.tolist()) for curve in curves] == [(name, POINTS) for name in names]
    assert not skipped


def test_specimens_with_missing_values_or_cut_short_are_listed():
    curves, skipped = read("a.nts", f"1 4 6 1 999\n{ROW}\n0 0 999 999 1 1\n0 0 1")
    assert len(curves) == 1
    for reason in ("marked as missing", "ends after 3 of its 6 numbers", "promises 4 specimens"):
        assert reason in reasons(skipped)


def test_three_dimensions_are_refused():
    with pytest.raises(InputError, match="two dimensions"):
        read("a.nts", f"1 1 6 0 dim=3\n{ROW}")
