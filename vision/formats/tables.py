"""CSV and plain text: finds the delimiter, the header and the layout, and hands the rows to their reader."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from vision.errors import InputError, LimitError
from vision.formats import long_tables, wide_tables
from vision.formats.columns import LABELS, NAMES, axis_column, columns_of, label_column
from vision.formats.numbers import RUN_TOGETHER, is_missing, is_number
from vision.formats.source import Source
from vision.formats.table import Table

DELIMITERS = "\t;|, "
SAMPLE_ROWS = 60
MAX_ROWS = 10_000_000
MOST_LONG_NUMBERS = 5


def read(source: Source) -> None:
    text = source.text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if text.count("\n") > MAX_ROWS:
        raise LimitError(f"it has more than the limit of {MAX_ROWS:,} lines; split it")
    delimiter = max(DELIMITERS, key=lambda candidate: _fit(text, candidate))
    sample = _rows(_prepared(text, delimiter, sample=True), delimiter, strip=True)
    header, start = _header(sample)
    if start >= len(sample):
        raise InputError("it has no rows of coordinates")
    rows = _rows(_prepared(text, delimiter, sample=False), delimiter)
    table = Table.of(header, rows, start, source.options.decimal)
    numeric = table.numeric_columns()
    layout = source.options.layout
    if layout == "auto" and long_tables.is_headed(table):
        layout = "long"
    if layout == "auto" and not wide_tables.is_headed(table) and _holds_labels(source, table, len(numeric)):
        source.table = table.as_text()
    elif layout == "long" or (
        layout == "auto" and len(numeric) <= MOST_LONG_NUMBERS and not wide_tables.is_headed(table)
    ):
        long_tables.read(source, table)
    else:
        wide_tables.read(source, table)


def _prepared(text: str, delimiter: str, *, sample: bool) -> str:
    if sample:
        text = "".join(islice(io.StringIO(text[:4_000_000]), SAMPLE_ROWS))
    if delimiter == " ":
        text = re.sub(r"(?m)^ +", "", text.replace("\t", " ")) if "\t" in text or "\n " in f"\n{text}" else text
        # Only between decimals, since a name such as 12-3 is one word.
        text = re.sub(r"(\.\d+)" + RUN_TOGETHER.pattern + r"(?=\d*\.\d)", r"\1 -", text) if "-" in text else text
    return text


def _rows(text: str, delimiter: str, *, strip: bool = False) -> list[list[str]]:
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it is not a table ({error}); look for a quotation mark that is never closed") from None
    return [[cell.strip() for cell in row] for row in rows] if strip else rows


def _fit(text: str, delimiter: str) -> tuple[bool, float]:
    """Whether the delimiter splits most rows, and the share of their cells that it leaves as numbers."""
    try:
        rows = _rows(_prepared(text, delimiter, sample=True), delimiter, strip=True)
    except InputError:
        return False, -1
    rows = [row for row in rows if any(row) and not row[0].startswith("#")]
    split = [row for row in rows if len(row) > 1]
    cells = [cell for row in split for cell in row[:40] if cell]
    share = sum(map(is_number, cells)) / max(len(cells), 1)
    # Names have spaces and commas in them, and never tabs, so the rarer marks win a close call.
    return 2 * len(split) >= len(rows) > 0, share + {" ": 0, ",": 0.15}.get(delimiter, 0.3)


def _header(rows: list[list[str]]) -> tuple[list[str], int]:
    """The header, which may be empty, and the first row of data. Titles and notes above them are passed over."""
    counts = [sum(map(is_number, row)) for row in rows]
    for index, row in enumerate(rows):
        if axis_column(row, "x") is not None and axis_column(row, "y") is not None and not counts[index]:
            return row[1:] if row[0] in ("#", "%") and _wider(row, rows[index + 1 :]) else row, index + 1
    filled = [index for index, row in enumerate(rows) if any(row) and not row[0].startswith("#")]
    if not filled:
        return [], len(rows)
    widths = [sum(map(bool, row)) for row in rows]
    usual_width = Counter(widths[index] for index in reversed(filled)).most_common(1)[0][0]
    usual_count = Counter(counts[index] for index in reversed(filled)).most_common(1)[0][0]
    full = [index for index in filled if widths[index] >= min(usual_width, max(2, usual_width // 2))]
    if usual_count < 2:
        first = next((i for i in full if columns_of(rows[i], LABELS + NAMES) and not counts[i]), full[0])
        return (rows[first], first + 1) if counts[first] < usual_count else ([], first)
    first = next(index for index in filled if counts[index] >= min(usual_count, max(2, usual_count // 4)))
    # pandas heads unnamed columns 0, 1, 2...
    if len(numbers := [cell for cell in rows[first] if cell]) > 1 and numbers == list(map(str, range(len(numbers)))):
        later = [cell for index in filled if index > first for cell in rows[index]]
        if not rows[first][0] or len(numbers) > 3 or any("." in cell for cell in later):
            return rows[first], first + 1
    above = [index for index in full if index < first and len(rows[index]) >= len(rows[first]) - 1]
    return (rows[above[-1]] if above and not all(map(is_missing, rows[above[-1]])) else []), first


def _wider(row: list[str], below: list[list[str]]) -> bool:
    return len(row) > max(map(len, below), default=0)


def _holds_labels(source: Source, table: Table, numeric: int) -> bool:
    """Whether a table with no headed coordinates is about specimens, and not a list of their points."""
    if numeric < 2:
        return True
    described = columns_of(table.header, NAMES) and label_column(table.header, source.options.label_column) is not None
    return bool(described) and numeric < 16
