import numpy as np
import pytest

from shapegram.errors import InputError
from tests.library.io.making import SQUARE, blob, lines, only, read, reading, reasons

POINTS = lines(SQUARE, " ")


@pytest.mark.parametrize(
    "text",
    [
        f"LM=4\n{POINTS}ID=a\nSCALE=\n",
        f"lm=4\n{POINTS}id=a\n",
        f"LM = 4\n\n{POINTS}\nID = a \nCOMMENT=LM=3 POINTS=9\n\x1a",
        f"LM=0\nCURVES=1\nPOINTS=4\n{POINTS}ID=a".replace("\n", "\r"),
        f"LM=0\nOUTLINES=1\nPOINTS=5\n{POINTS}0 0\nID=a".replace("\n", "\r\n"),
        "LM=4\n0,0 0,0\n4,0 0,0\n4,0 4,0\n0,0 4,0\nID=a",
        "LM=4\n0,0\n4,0\n4,4\n0,4\nID=a",
        "\ufeffLM=4\n0\t0\n4e0\t0\n4\t40E-1\n0\t4\nID=a",
    ],
)
def test_spellings_of_one_square(text):
    curve = only("a.tps", text)
    assert (curve.points.tolist(), curve.name, curve.closed, curve.scale) == (SQUARE, "a", True, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive_the_usual_encodings(encoding):
    assert only("a.txt", f"LM=4\n{POINTS}ID=Nariño".encode(encoding)).name == "Nariño"


def test_a_name_may_hold_a_keyword_and_the_scale_is_not_applied():
    curve = only("a.tps", f"LM=4\n{POINTS}ID=ELM=2 SCALE POINTS\nSCALE=0,25")
    assert (curve.name, curve.scale, curve.points.tolist()) == ("ELM=2 SCALE POINTS", 0.25, SQUARE)


def test_y_can_be_flipped():
    curve = only("a.tps", f"LM=1\n4 4\nCURVES=1\nPOINTS=4\n{POINTS}", flip_y=True)
    assert (curve.points[2].tolist(), curve.landmarks) == ([4, -4], {"1": (4, -4)})


def test_y_runs_up_until_it_is_flipped():
    options = {}, {"flip_y": True}, {"axes": "y_down"}
    assert [only("a.tps", f"LM=4\n{POINTS}", **each).axes for each in options] == ["y_up", "y_down", "y_down"]


def test_a_specimens_curves_are_joined_on_request():
    ring = blob()
    parts = ring[:9], np.vstack([ring[16:], ring[:1]]), ring[15:7:-1]
    text = f"LM=1\n{lines(ring[:1], ' ')}CURVES=3\n" + "".join(f"POINTS={len(p)}\n{lines(p, ' ')}" for p in parts)
    assert len(read("a.tps", text)[0]) == 3
    curve = only("a.tps", text + "ID=jaw", join_curves=True)
    assert (curve.name, curve.closed, curve.points.tolist(), list(curve.landmarks)) == (
        "jaw",
        True,
        ring.tolist(),
        ["1"],
    )


def test_a_numbered_specimen_is_named_after_its_picture():
    assert only("a.tps", f"LM=4\n{POINTS}IMAGE=C:\\scans\\elm.jpg\nID=0").name == "elm.jpg"


def test_minus_one_is_missing_only_among_positive_coordinates():
    corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    assert only("a.tps", "LM=4\n" + lines(corners, " ")).points.tolist() == corners
    [curve], _, warnings, *_ = reading("a.tps", f"LM=2\n-1 -1\n4 4\nCURVES=1\nPOINTS=4\n{POINTS}")
    assert curve.landmarks == {"2": (4, 4)}
    assert "landmarks [1] are marked as missing" in reasons(warnings)


def test_landmarks_go_to_the_curves_that_they_lie_on():
    arc = blob()[:10]
    text = f"LM=2\n{lines([arc[0], arc[0] + 500], ' ')}CURVES=2\n"
    text += f"POINTS=10\n{lines(arc, ' ')}POINTS=10\n{lines(arc + 500, ' ')}ID=jaw"
    curves, _ = read("a.tps", text)
    assert [(c.name, c.closed, list(c.landmarks)) for c in curves] == [("jaw#1", False, ["1"]), ("jaw#2", False, ["2"])]


def test_a_broken_specimen_costs_only_itself():
    curves, skipped = read("a.tps", f"LM=4\n{POINTS}ID=a\nLM=5\n{POINTS}ID=b\nLM3=1\n1 2 3\nID=c\nLM=4\n{POINTS}ID=d")
    assert [curve.name for curve in curves] == ["a", "d"]
    assert "a.tps: b: line 7: LM=5 is followed by 8 numbers, not 10" in reasons(skipped)
    assert "three dimensions" in reasons(skipped)


def test_a_file_of_scales_alone_says_so():
    with pytest.raises(InputError, match=r"No outline was found.*0 landmarks"):
        read("a.tps", "LM=0\nIMAGE=a.jpg\nSCALE=0.1")


def test_a_doubtful_gap_goes_the_way_of_its_label():
    outlines = [blob(0, 60), blob(1, 60), blob(2, 60)[:-6], blob(3, 60)[:30]]
    curves, _ = read("a.tps", "".join(f"LM={len(points)}\n{lines(points, ' ')}" for points in outlines[:3]))
    assert [curve.closed for curve in curves] == [True] * 3
    assert not only("a.tps", f"LM=30\n{lines(outlines[3], ' ')}").closed
    assert only("a.tps", f"LM=30\n{lines(outlines[3], ' ')}", closed=True).closed
    np.testing.assert_array_equal(curves[2].points, outlines[2])
