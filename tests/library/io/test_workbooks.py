import datetime
import io

import openpyxl
import pytest

from shapegram.errors import InputError, LimitError
from tests.library.io.making import SQUARE, blob, lines, read, reading, zipped


def workbook(sheets, change=lambda book: None):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(stream)
    return stream.getvalue()


def test_each_sheet_that_is_shown_is_a_table():
    sheets = {name: [["Leaf, traced"], [], ["x", "y"], *blob(n).tolist()] for n, name in enumerate(["a", "b", "old"])}
    sheets["about"] = [["name", "species", "age"], ["a", "elm", 3], ["b", "oak; red", 4.5]]
    found = reading("l.xlsx", workbook(sheets, lambda book: setattr(book["old"], "sheet_state", "hidden")))
    assert [(c.name, c.label, c.data) for c in found.items] == [
        ("l.xlsx#a", "elm", {"age": 3}),
        ("l.xlsx#b", "oak; red", {"age": 4.5}),
    ]
    assert found.items[1].points.tolist() == blob(1).tolist()
    assert not found.skipped + found.warnings


def test_a_workbook_in_a_zip_is_a_side_table():
    table = workbook({"s": [["id", "species", "day"], [1, "elm", datetime.date(2024, 5, 1)]]})
    [curve], skipped = read("a.zip", zipped({"001.txt": lines(SQUARE), "l.xlsx": table, "~$l.xlsx": "lock"}))
    assert (curve.label, curve.data, skipped) == ("elm", {"day": "2024-05-01"}, [])


def test_a_bad_cell_is_named_by_its_place_in_the_sheet():
    with pytest.raises(InputError, match="line 4, column 3: 'torn'"):
        read("a.xlsx", workbook({"s": [[], [None, "x", "y"], [None, 0, 0], [None, 4, "torn"], [None, 4, 4]]}))


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_opened():
    with pytest.raises(LimitError, match="stray cells"):
        read("a.xlsx", workbook({"s": SQUARE}, lambda book: book["s"].cell(4000, 16_000, 1)))
