"""The sheets of an Excel workbook, each as the CSV that it would be saved as."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Iterator

from shapegram.errors import InputError, LimitError
from shapegram.io.cells import MAX_CELLS

CELL_PLACE = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")


def sheets_of(content: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and the text of each sheet that is neither hidden nor empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                # Empty rows stay, so that a message's line and column are the sheet's.
                rows = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
                if any(cell != "" for row in rows for cell in row):
                    text = io.StringIO()
                    csv.writer(text, delimiter="\t").writerows(map(_text, row) for row in rows)
                    yield sheet.name, text.getvalue().encode()
    except CalamineError as error:
        raise InputError(str(error)) from None


def check_extent(name: str, parts: Iterable[bytes]) -> None:
    """Before the sheets are opened, since all the cells up to the farthest filled one take memory."""
    cells = 0
    for part in parts:
        columns, rows = {b"A"}, 0
        for place in CELL_PLACE.finditer(part):
            columns.add(place[1].upper()[:8])
            rows = max(rows, int(place[2][:12]))
        last = max(columns, key=lambda letters: (len(letters), letters))
        cells += rows * sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(last)))
    if cells > MAX_CELLS:
        raise LimitError(f"{name} spans more than the limit of {MAX_CELLS:,} cells; delete stray cells, or split it")


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)
