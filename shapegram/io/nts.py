"""NTSYS matrices: comments, a line of parameters, any labels, then a specimen a row in free form."""

import re

import numpy as np

from shapegram.errors import InputError
from shapegram.io.numbers import strict_numbers, words
from shapegram.io.source import Source, numbered

# Labels come in a list before the matrix (L), or at the beginning (B) or end (E) of each row.
PARAMETERS = re.compile(r"1\s+(\d{1,9})([LBE]?)\s+(\d{1,9})(L?)\s+(?:0|1\s+(\S+))(?:\s+DIM\s*=\s*(\d))?", re.IGNORECASE)


def read(source: Source) -> None:
    lines = [line for line in map(str.strip, source.text.splitlines()) if line and line[0] not in "\"'"]
    start, header = next(((i, m) for i, line in enumerate(lines[:20]) if (m := PARAMETERS.match(line))), (0, None))
    if header is None:
        raise InputError("it has no line of parameters such as `1 20 200 0`, so it is not a rectangular NTS matrix")
    rows, placing, columns = int(header[1]), header[2].upper(), int(header[3])
    if header[6] not in (None, "2") or columns % 2 or not columns:
        raise InputError(f"`{header[0]}` does not describe points in two dimensions")

    tokens = " ".join(lines[start + 1 :]).split()
    listed = rows if placing == "L" else 0
    names, tokens = tokens[:listed], tokens[listed + (columns if header[4] else 0) :]
    if placing in ("B", "E"):
        names, values = _labelled_rows(tokens, columns, label_first=placing == "B")
    else:
        values = words(" ".join(tokens))
    if len(values) > rows * columns:
        raise InputError(f"`{header[0]}` promises {rows * columns:,} numbers, and the file has {len(values):,}")
    absent = strict_numbers(words(header[5] or ""))
    # Two columns are one specimen, a point a row.
    if columns == 2:
        rows, columns, names = 1, 2 * rows, []
    present = min(rows, -(-len(values) // columns))
    for index, name in enumerate(names[:present] or numbered(source.name, present)):
        with source.specimen(name):
            row = strict_numbers(values[index * columns : (index + 1) * columns])
            if len(row) < columns:
                raise InputError(f"the file ends after {len(row)} of its {columns} numbers")
            if np.isin(row, absent).any() or np.isnan(row).any():
                raise InputError("some of its coordinates are marked as missing")
            source.add(row.reshape(-1, 2), name, aliases=[str(index + 1)])
    if present < rows:
        source.skip(source.name, f"it promises {rows:,} specimens, and ends after {present:,}")


def _labelled_rows(tokens: list[str], columns: int, *, label_first: bool) -> tuple[list[str], list[str]]:
    """Labels are taken by position, because one may look like a number, or like two run together."""
    names: list[str] = []
    values: list[str] = []
    for token in tokens:
        if len(values) >= (len(names) + (not label_first)) * columns:
            names.append(token)
        else:
            values += words(token if "." in token else token.replace(",", "."))
    return names, values
