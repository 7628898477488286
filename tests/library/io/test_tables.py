import numpy as np
import pytest

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io.writing import write_curves
from tests.library.io.making import blob, lines, only, read, reading, reasons

OUTLINES = [blob(seed) for seed in range(10)]
NAMES = [f"leaf {number}" for number in range(10)]
LONG = [
    (name, index, x, y) for name, points in zip(NAMES, OUTLINES, strict=True) for index, (x, y) in enumerate(points)
]
XYXY = np.array([points.ravel() for points in OUTLINES])
XXYY = np.array([points.T.ravel() for points in OUTLINES])
ROW_PAIRS = np.vstack([points.T for points in OUTLINES])
HEADINGS = [f"{axis}{number}" for number in range(1, 25) for axis in "xy"]
ONE = lines(OUTLINES[0])


def assert_outlines(curves, outlines=OUTLINES):
    assert [curve.points.tolist() for curve in curves] == [points.tolist() for points in outlines]


@pytest.mark.parametrize(
    "text",
    [
        ONE,
        ONE + lines(OUTLINES[0][:1]),
        "24\n" + ONE.replace(",", "   "),
        "\ufeffLeaf outlines, May 2021\n\nX (mm);Y (mm)\n" + ONE.replace(",", ";").replace(".", ","),
        ONE.replace(",", " ").replace(".", ","),
        "sep=,\nx,y\nmm,mm\n" + ONE.replace("\n", ",\r\n\r\n"),
        "# x y\n" + ONE.replace(",", "\t").replace("-", "−"),
        "V1,V2\n" + ONE,
        "0,1\n" + ONE,
        '"x" "y"\n' + lines(((f'"{i}"', x, y) for i, (x, y) in enumerate(OUTLINES[0], 1)), " "),
        "X,x,y\n" + lines((i, x, y) for i, (x, y) in enumerate(OUTLINES[0], 1)),
        "id,y,x\n" + lines((i, y, x) for i, (x, y) in enumerate(OUTLINES[0], 1)),
        lines((i, x, y, 0) for i, (x, y) in enumerate(OUTLINES[0])),
        "".join(f"{x:6.2f}{y:6.2f}\n" for x, y in OUTLINES[0]),
        lines(OUTLINES[0][:9]) + "\n" + lines(OUTLINES[0][9:]),
        lines(OUTLINES[0].T),
        "NACA 2412\n" + ONE.replace(",", " "),
        "".join(f"({x}, {y})\n" for x, y in OUTLINES[0]),
    ],
)
def test_spellings_of_one_outline(text):
    curves, skipped = read("a.txt", text)
    assert_outlines(curves, OUTLINES[:1])
    assert curves[0].closed
    assert not skipped


@pytest.mark.parametrize(
    "text",
    [
        "specimen_id,coord_id,x,y\n" + lines(LONG),
        lines(LONG, "\t"),
        "whatever,landmark,x,y\n" + lines(LONG),
        "name,point,x,y\n" + lines(sorted(LONG, key=lambda row: -row[1])),
        "name,point,x,y\n" + lines(("" if index else name, index, x, y) for name, index, x, y in LONG),
        lines([["name", *HEADINGS], *([name, *row] for name, row in zip(NAMES, XYXY, strict=True))]),
        lines([["", *HEADINGS[::2], *HEADINGS[1::2]], *([name, *row] for name, row in zip(NAMES, XXYY, strict=True))]),
        lines([name, *row] for name, row in zip(NAMES, XXYY, strict=True)),
        lines([[f"{name}_{axis}" for name in NAMES for axis in "xy"], *ROW_PAIRS.T]),
        lines([[cell for name in NAMES for cell in (name, "")], ["X", "Y"] * 10, *ROW_PAIRS.T]),
        lines([["Leaves"], [], [name for name in NAMES for _ in "xy"], ["x (mm)", "y (mm)"] * 10, *ROW_PAIRS.T]),
        lines([[cell for name in NAMES for cell in (name, "")], *ROW_PAIRS.T]),
    ],
)
def test_named_outlines_in_long_and_wide_tables(text):
    curves, _ = read("a.csv", text)
    assert_outlines(curves)
    assert [curve.name for curve in curves] == NAMES


@pytest.mark.parametrize(
    "text",
    [
        *map(lines, [XYXY, XXYY, ROW_PAIRS, XYXY.T, XXYY.T, ROW_PAIRS.T]),
        lines([number, *row] for number, row in enumerate(XYXY)),
        "\n".join(map(lines, OUTLINES)),
        "NaN,NaN\n".join(map(lines, OUTLINES)),
        "".join("24\n" + lines(points, " ") for points in OUTLINES),
        "id,x,y\n" + lines((name, x, y) for name, _, x, y in sorted(LONG, key=lambda row: row[1])),
        "id,x,y\n" + lines(row[1:] for row in LONG),
        "point,x,y\n" + lines(row[1:] for row in LONG),
        lines((int(name[-1]), x, y) for name, _, x, y in LONG),
    ],
)
def test_the_numbers_show_the_layout(text):
    assert_outlines(read("a.csv", text)[0])


def test_an_ambiguous_layout_names_its_option():
    text = "0,1,4,2,5,6,1,5\n"
    with pytest.raises(InputError, match="set layout to"):
        read("a.csv", text)
    assert only("a.csv", text, layout="xxyy").points.tolist() == [[0, 5], [1, 6], [4, 1], [2, 5]]


def test_an_ambiguous_comma_names_its_option():
    text = "x;y\n987;12\n1,234;15\n990;400\n"
    with pytest.raises(InputError, match="decimal=comma"):
        read("a.csv", text)
    assert only("a.csv", text, decimal="point").points[1, 0] == 1234
    assert only("a.csv", text, decimal="comma").points[1, 0] == 1.234
    assert only("a.csv", text.replace("400", "400.5")).points[1, 0] == 1234


def test_names_may_repeat_between_labels():
    rows = [(1, label, x, y) for label, points in zip("ab", OUTLINES, strict=False) for x, y in points]
    curves, _ = read("a.csv", "id,Species,x,y\n" + lines(rows))
    assert [(curve.name, curve.label) for curve in curves] == [("1", "a"), ("1", "b")]


def test_rows_of_a_wide_table_may_differ_in_length():
    curves, _ = read("a.csv", lines([HEADINGS, XYXY[0], [*XYXY[1, :40], *["NA"] * 8], XYXY[2, :30]]))
    assert_outlines(curves, [OUTLINES[0], OUTLINES[1][:20], OUTLINES[2][:15]])


def test_a_bad_cell_is_named_and_costs_one_specimen():
    curves, skipped = read("a.csv", "name,point,x,y\n" + lines([*LONG[:3], ("leaf 0", 3, "#DIV/0!", 1), *LONG[4:]]))
    assert_outlines(curves, OUTLINES[1:])
    assert reasons(skipped) == "a.csv: leaf 0: line 5, column 3: '#DIV/0!' is not a number"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n/a,3\n" + ONE, "line 1, column 1"),
        ("x,y,z\n" + lines((x, y, x * y) for x, y in OUTLINES[0]), "its z varies"),
        (lines((x, y, x * y) for x, y in OUTLINES[0]), "head them x and y"),
        ("x,y\n", "no rows"),
    ],
)
def test_what_cannot_be_read_is_not_guessed(text, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", text)


ABOUT = [("elm", "t1", 3, "north"), ("elm", "t2", 4.5, "")]


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["leaf", "species", "group", "age", "site", "curvature", "x", "y"],
            *([NAMES[n], *ABOUT[n], x * y, x, y] for n in (0, 1) for x, y in OUTLINES[n]),
        ],
        [["name", "species", "group", "age", "site", *HEADINGS], *([NAMES[n], *ABOUT[n], *XYXY[n]] for n in (0, 1))],
        [
            ["Id", "Species", "Group", "age", "site", *(f"RawCoord{n + 1}" for n in range(48))],
            *([NAMES[n], *ABOUT[n], *XYXY[n]] for n in (0, 1)),
        ],
    ],
)
def test_other_columns_of_a_specimen_are_its_data(rows):
    found = reading("a.csv", lines(rows))
    assert_outlines(found.items, OUTLINES[:2])
    assert [(c.name, c.label, c.group, c.data, c.axes) for c in found.items] == [
        ("leaf 0", "elm", "t1", {"age": 3, "site": "north"}, None),
        ("leaf 1", "elm", "t2", {"age": 4.5}, None),
    ]
    assert not found.warnings


def test_numbers_as_spreadsheets_show_them():
    rows = [("a", "1 200,5", "0", "0"), ("a", "#REF!", "1 000,5", "0"), ("a", "", "0", "2"), ("Total", "", "9", "9")]
    found = reading("a.csv", "name;mass;x;y\n" + lines(rows, ";"))
    assert [(c.data, c.points.tolist()) for c in found.items] == [({"mass": 1200.5}, [[0, 0], [1000.5, 0], [0, 2]])]
    assert (found.skipped, found.counts) == ([], {"rows of totals": 1})


def test_our_own_table_gives_every_field_back():
    data = {"x": 1, "species": "é", "area": 2.5, "z": 3, "file": "a.png", "order": "Rosales", "height": 2}
    curves = [Curve(OUTLINES[0], id="c1", group="g", axes="y_up", data=data), Curve(OUTLINES[1], id="c2", label="b")]
    found, _ = read("a.csv", write_curves(curves, "csv"))
    assert_outlines(found, OUTLINES[:2])
    assert [c.to_json() | {"points": 0} for c in found] == [c.to_json() | {"points": 0} for c in curves]


def test_longitude_and_latitude_are_degrees():
    assert only("a.csv", "lat,lon\n" + ONE).axes == "degrees"


@pytest.mark.parametrize("count", [16, 60, 3000])
@pytest.mark.parametrize("order", ["shuffled", "by x", "by y"])
def test_points_that_are_out_of_order_are_no_outline(count, order):
    points = np.random.default_rng(0).permutation(blob(1, count))
    points = points if order == "shuffled" else points[points[:, "xy".index(order[-1])].argsort()]
    with pytest.raises(InputError, match="not in order"):
        read("a.csv", lines(points))
    assert len(only("a.csv", lines(points), closed=True).points) == count


def test_rough_outlines_are_outlines():
    star = np.resize([10, 1], 40) * np.exp(2j * np.pi * np.arange(40) / 40)
    noisy = blob(0, 2000) + np.random.default_rng(0).normal(0, 0.5, (2000, 2))
    saw = np.column_stack([np.arange(40), np.resize([0, 1], 40) + np.arange(40) ** 2 / 100])
    for points in np.column_stack([star.real, star.imag]), noisy, saw:
        assert len(only("a.csv", "x,y\n" + lines(points)).points) == len(points)


@pytest.mark.parametrize(
    "header", [" ,Area,X,Y", "n,file,lat,lon", "name,species,x,y", "n,tag,height,width", "n,tag,centroid_x,centroid_y"]
)
def test_a_table_with_an_object_on_each_row_is_no_outline(header):
    rows = [(f"s{n}", 300 + n % 4, x, y) for n, (x, y) in enumerate(blob(count=6))]
    with pytest.raises(InputError, match="objects"):
        read("a.csv", f"{header}\n{lines(rows)}")
