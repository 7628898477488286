"""A table's cells, column by column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from shapegram.errors import InputError, LimitError
from shapegram.formats.escaping import unguarded
from shapegram.formats.numbers import cell_numbers, is_missing, is_number
from shapegram.formats.source import storable

BATCH_ROWS = 250
MAX_CELLS = 40_000_000
MAX_COLUMNS = 250_000


@dataclass(frozen=True)
class Table:
    """Empty rows and comments are gone, and `lines` has the place in the file of each row that is left."""

    header: list[str]
    columns: list[list[str]]
    lines: np.ndarray
    decimal: str

    @classmethod
    def of(cls, header: list[str], rows: Iterable[list[str]], start: int, decimal: str) -> "Table":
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
        return cls(header, columns, np.array(lines), decimal)

    def texts(self, column: int) -> list[str]:
        tidy = {cell: unguarded(storable(cell.replace("\u00a0", " ").strip())) for cell in set(self.columns[column])}
        return [tidy[cell] for cell in self.columns[column]]

    def numbers(self, columns: list[int]) -> np.ndarray:
        """Shape (rows, columns), with NaN for whatever is not a number."""
        cells = [cell for column in columns for cell in self.columns[column]]
        return cell_numbers(cells, self.decimal).reshape(len(columns), -1).T

    def numeric_columns(self) -> list[int]:
        """The columns whose first cells are mostly numbers."""
        samples = ([cell.strip() for cell in column[:12] if not is_missing(cell.strip())] for column in self.columns)
        return [index for index, cells in enumerate(samples) if 2 * sum(map(is_number, cells)) > len(cells)]

    def as_text(self) -> list[list[str]]:
        """The rows under their header, if there is one."""
        rows = [list(row) for row in zip(*map(self.texts, range(len(self.columns))), strict=True)]
        return [self.header, *rows] if any(self.header) else rows

    def fault(self, row: int, column: int) -> InputError:
        cell = self.columns[column][row].strip()
        what = f"{cell[:40]!r} is not a number" if cell else "a coordinate is missing"
        return InputError(f"line {self.lines[row]}, column {column + 1}: {what}")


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
