"""A table's cells, column by column, and what its headings mean."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import numpy as np

from shapegram.errors import InputError, LimitError
from shapegram.io.numbers import cell_numbers, is_blank, is_missing, is_number
from shapegram.io.text import DATA_PREFIX, storable, unguarded

# In order of preference, where a table has several.
LABELS = ("label", "class", "classname", "species", "category", "taxon", "scientific", "genus", "variety", "type")
NAMES = (
    "name", "specimen", "sample", "individual", "ind", "file", "filename", "image", "img", "photo", "picture", "id",
    "shape", "outline", "contour", "curve", "object", "polygon", "roi", "cell", "part", "frame", "slice",
)  # fmt: skip
ORDERS = ("point", "pt", "coord", "vertex", "node", "order", "index", "idx", "seq", "landmark", "lm", "n", "i")
AXES = {"lon": "x", "long": "x", "longitude": "x", "easting": "x", "col": "x", "column": "x", "axis1": "x"}
AXES |= {"lat": "y", "latitude": "y", "northing": "y", "row": "y", "axis0": "y"}
AXIS_WORDS = r"(?:coord(?:inate)?s?|pos(?:ition)?|point|value|val|raw|px|pixels?|[mcuµ]?m)?"

TOTALS = ("total", "totals", "sum")

BATCH_ROWS = 250
MAX_CELLS = 40_000_000
MAX_COLUMNS = 250_000


def plain(heading: str) -> str:
    """A heading without its case, punctuation and unit in brackets."""
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading[:200].casefold())


def axis_column(header: Sequence[str], axis: str) -> int | None:
    """The column of x, y or z in a table of one point a row."""
    headings = [plain(heading) for heading in header]
    for matches in (
        axis.__eq__,
        re.compile(f"{AXIS_WORDS}{axis}{AXIS_WORDS}").fullmatch,
        lambda h: AXES.get(h) == axis,
    ):
        # R heads a column of row numbers "X", so the exact spelling goes first.
        columns = [index for index, heading in enumerate(headings) if matches(heading)]
        if columns:
            return next((index for index in columns if header[index] == axis), columns[-1])
    return None


def columns_of(header: Sequence[str], kinds: Sequence[str]) -> list[int]:
    """The columns that have one of these headings, alone or as in `specimen_id`, in order of preference."""
    headings = [re.sub(r"(?<=.)(id|name|no|nr|num|number|index)$", "", plain(heading)) for heading in header]
    return [index for kind in kinds for index, heading in enumerate(headings) if heading == kind]


def label_column(header: Sequence[str], wanted: str | None, besides: int | None = None) -> int | None:
    if wanted:
        columns = [index for index, heading in enumerate(header) if heading.casefold() == wanted.strip().casefold()]
    else:
        columns = columns_of(header, LABELS)
    return next((index for index in columns if index != besides), None)


def group_column(header: Sequence[str], besides: Collection[int | None] = ()) -> int | None:
    return next((index for index in columns_of(header, ["group"]) if index not in besides), None)


def label_and_group(header: Sequence[str], wanted: str | None) -> tuple[int | None, int | None]:
    """Beside coordinates, a `group` column holds the labels if no other does."""
    label = label_column(header, wanted)
    if label is None and not wanted:
        label = group_column(header)
    return label, group_column(header, besides=[label])


@dataclass(frozen=True)
class Table:
    """Empty rows and comments are gone, and `lines` has the place in the file of each row that is left."""

    header: list[str]
    columns: list[list[str]]
    lines: np.ndarray
    decimal: str
    # The row above the header, which may name pairs of columns.
    above: Sequence[str] = ()

    @classmethod
    def of(
        cls, header: list[str], rows: Iterable[list[str]], start: int, decimal: str, above: Sequence[str]
    ) -> "Table":
        """From the rows that follow the first `start` lines."""
        columns: list[list[str]] = []
        lines: list[int] = []
        numbered = (entry for entry in enumerate(rows, start + 1) if has_data(entry[1]))
        for batch in iter(lambda: list(islice(numbered, BATCH_ROWS)), []):
            _extend(columns, len(lines), [row for _, row in batch])
            lines += (line for line, _ in batch)
        if not lines:
            raise InputError("it has no rows of coordinates")
        while not "".join(columns[-1]).strip():
            columns.pop()
        # R leaves the column of row names without a heading.
        if len(header) == len(columns) - 1 and header and header[-1] and all(columns[-1]):
            header = ["", *header]
        header = (header + [""] * len(columns))[: len(columns)]
        return cls(header, columns, np.array(lines), decimal, above)

    def texts(self, column: int) -> list[str]:
        tidy = {cell: _tidy(cell) for cell in set(self.columns[column])}
        return [tidy[cell] for cell in self.columns[column]]

    def numbers(self, columns: list[int]) -> np.ndarray:
        """Shape (rows, columns), with NaN for whatever is not a number."""
        cells = [cell for column in columns for cell in self.columns[column]]
        return cell_numbers(cells, self.decimal).reshape(len(columns), -1).T

    def numeric_columns(self) -> list[int]:
        """The columns whose first cells are mostly numbers."""
        samples = ([cell.strip() for cell in column[:12] if not is_missing(cell.strip())] for column in self.columns)
        return [index for index, cells in enumerate(samples) if 2 * sum(map(is_number, cells)) > len(cells)]

    def row(self, index: int) -> list[str]:
        return [_tidy(column[index]) for column in self.columns]

    def under_first_row(self) -> "Table":
        """The table with its first row as the header."""
        return replace(self, header=self.row(0), columns=[cells[1:] for cells in self.columns], lines=self.lines[1:])

    def data(self, besides: Collection[int | None]) -> dict[str, list[str | float | None]]:
        """The other columns by heading. Under a header, one with no heading only numbers the rows."""
        data = {}
        for column, heading in enumerate(map(_tidy, self.header)):
            if column not in besides and (heading or not any(self.header)):
                key = heading.removeprefix(DATA_PREFIX) if heading else f"column {column + 1}"
                data[f"{key} {column + 1}" if key in data else key] = values_of(self.texts(column), self.decimal)
        return data

    def fault(self, row: int, column: int) -> InputError:
        cell = self.columns[column][row].strip()
        what = f"{cell[:40]!r} is not a number" if cell else "a coordinate is missing"
        return InputError(f"line {self.lines[row]}, column {column + 1}: {what}")


def values_of(cells: list[str], decimal: str) -> list[str | float | None]:
    """Numbers if every cell is one, and text if not. 007 is a code, and so is what a float would round."""
    distinct = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
    values: dict[str, str | float] = {cell: cell for cell in distinct}
    if all(is_number(cell) and not re.match(r"0\d|\d{16}", cell) for cell in distinct):
        with suppress(InputError):  # Where 1,234 could mean either, it stays as it was written.
            numbers = cell_numbers(distinct, decimal).tolist()
            if np.isfinite(numbers).all():
                values = {
                    c: int(n) if n % 1 == 0 and abs(n) < 1e15 else n for c, n in zip(distinct, numbers, strict=True)
                }
    return list(map(values.get, cells))


def _tidy(cell: str) -> str:
    return unguarded(storable(cell.replace("\u00a0", " ").strip()))


def _extend(columns: list[list[str]], length: int, rows: list[list[str]]) -> None:
    """Adds rows to columns of this length. A name that repeats down the rows is stored once."""
    width = max(len(columns), *map(len, rows))
    if width > MAX_COLUMNS or (length + len(rows)) * width > MAX_CELLS:
        raise LimitError(f"it is past the limit of {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells; split it")
    columns += ([""] * length for _ in range(width - len(columns)))
    seen: dict[str, str] = {}
    rows[0] = rows[0] + [""] * (width - len(rows[0]))
    for column, cells in zip(columns, zip_longest(*rows, fillvalue=""), strict=True):
        column += map(seen.setdefault, cells, cells)


def is_whole(values: np.ndarray) -> bool:
    return bool((np.nan_to_num(values) % 1 == 0).all())


def has_data(row: list[str]) -> bool:
    """Whether a row is neither empty nor a comment."""
    joined = "".join(row).strip()
    # A specimen may be called #12, and a spreadsheet's errors look like #DIV/0!. Numbers end their rows.
    if not joined.startswith("#") or re.match(r"#[A-Z/0]+[!?]|#N/A", joined):
        return bool(joined)
    return row[0].strip() != "#" and len(row) > 2 and is_number(row[-1].strip())
