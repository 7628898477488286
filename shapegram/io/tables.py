"""CSV and plain text: finds the delimiter, the header and the layout, and hands the rows to their reader."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from statistics import mode

from shapegram.errors import InputError, LimitError
from shapegram.io import long_tables, wide_tables
from shapegram.io.cells import LABELS, MAX_COLUMNS, NAMES, Table, columns_of, has_data
from shapegram.io.numbers import is_missing, is_number
from shapegram.io.source import Source

DELIMITERS = "\t;|, "
SAMPLE_ROWS = 60
MAX_ROWS = 5_000_000
MOST_LONG_NUMBERS = 5
SAMPLE_CHARACTERS = 1_000_000
# Only between decimals, since a name such as 12-3 is one word.
DECIMALS_RUN_TOGETHER = re.compile(r"(\.\d+)-(?=\d*\.\d)")


def parse(source: Source) -> Table:
    # Points that were printed as (x, y).
    text = source.text.replace("(", "").replace(")", "") if re.match(r"\s*\(-?\d", source.text) else source.text
    if text.count("\n") > MAX_ROWS:
        raise LimitError(f"it has more than the limit of {MAX_ROWS:,} lines; split it")
    opening = "".join(islice(_lines(text[:SAMPLE_CHARACTERS]), SAMPLE_ROWS))
    delimiter = "\t" if source.member.sheet else max(DELIMITERS, key=lambda candidate: _fit(opening, candidate))
    rows = _rows(text, delimiter)
    sample = list(islice(rows, SAMPLE_ROWS))
    header, start = _header(_stripped(sample))
    above = next((row for row in reversed(_stripped(sample[: max(start - 1, 0)])) if any(row)), [])
    return Table.of(header, chain(sample[start:], rows), start, source.options.decimal, above)


def may_hold_points(table: Table) -> bool:
    if long_tables.is_headed(table.header) or wide_tables.is_headed(table.header):
        return True
    numeric = len(table.numeric_columns())
    described = columns_of(table.header, NAMES) and columns_of(table.header, LABELS)
    return numeric >= 2 and not (described and numeric < wide_tables.LEAST_NUMBERS and not long_tables.is_traced(table))


def read(source: Source, table: Table) -> None:
    source.headings.update(table.header)
    layout = source.options.layout
    if layout == "auto":
        narrow = not wide_tables.is_headed(table.header) and len(table.numeric_columns()) <= MOST_LONG_NUMBERS
        is_long = long_tables.is_headed(table.header) or narrow
    else:
        is_long = layout == "long"
    (long_tables if is_long else wide_tables).read(source, table)


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        text = DECIMALS_RUN_TOGETHER.sub(r"\1 -", text.replace("\t", " "))
    try:
        yield from csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"it is not a table ({error}); look for a quotation mark that is never closed") from None


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]+\n?|\n", text))


def _stripped(rows: list[list[str]]) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in rows]


def _fit(text: str, delimiter: str) -> float:
    """How well a delimiter splits the rows: into several cells, evenly, and into numbers."""
    try:
        rows = list(filter(has_data, _rows(text, delimiter)))
    except InputError:
        return -1
    split = [row for row in rows if len(row) > 1]
    if 2 * len(split) < len(rows) or not split:
        return 0
    cells = [cell for row in _stripped([row[:40] for row in split]) for cell in row if cell]
    even = Counter(map(len, split)).most_common(1)[0][1] / len(rows)
    # Names have spaces and commas in them, and never tabs, so the rarer marks win a close call.
    return sum(map(is_number, cells)) / max(len(cells), 1) + even / 2 + {" ": 0, ",": 0.15}.get(delimiter, 0.3)


def _header(rows: list[list[str]]) -> tuple[list[str], int]:
    """The header, which may be empty, and the first row of data. Titles and notes above them are passed over."""
    counts = [sum(map(is_number, row[:MAX_COLUMNS])) for row in rows]
    for index, row in enumerate(rows):
        if not counts[index] and len(row) <= MAX_COLUMNS and (long_tables.is_headed(row) or wide_tables.is_headed(row)):
            marked = row[0] in ("#", "%") and len(row) > len(rows[-1])
            return row[1:] if marked else row, index + 1
    filled = [index for index, row in enumerate(rows) if has_data(row)]
    if not filled:
        return [], len(rows)
    widths = [sum(map(bool, row)) for row in rows]
    usual_width, usual_count = (mode(values[index] for index in reversed(filled)) for values in (widths, counts))
    full = [index for index in filled if widths[index] >= min(usual_width, max(2, usual_width // 2))]
    if usual_count < 2:
        first = next((i for i in full if columns_of(rows[i], LABELS + NAMES) and not counts[i]), full[0])
        return (rows[first], first + 1) if counts[first] < usual_count else ([], first)
    first = next(index for index in filled if counts[index] >= max(2, usual_count // 4))
    if _counts_columns(rows[first], rows[first + 1 :]):
        return rows[first], first + 1
    if usual_width == 2 and first and _is_broken_point(rows[first - 1], rows[first]):
        return [], first - 1
    above = [index for index in full if index < first and len(rows[index]) >= len(rows[first]) - 1]
    return (rows[above[-1]] if above else []), first


def _is_broken_point(row: list[str], first: list[str]) -> bool:
    """Whether the row above the first whole point is one with a bad coordinate, and not a title such as NACA 2412."""
    numbers = list(filter(is_number, row))
    if len(numbers) != 1 or len(row) != len(first):
        return False
    return any(map(is_missing, row[:2])) or not numbers[0].isdecimal() or "." not in "".join(first)


def _counts_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is the 0, 1, 2... with which pandas heads unnamed columns."""
    numbers = list(filter(None, row))
    if numbers != list(map(str, range(len(numbers)))):
        return False
    return not row[0] or len(numbers) > 3 or (len(numbers) == 2 and all("." in "".join(row) for row in below if row))
