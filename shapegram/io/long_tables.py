"""Tables of one point a row, from bare x and y to one with names, labels and landmarks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import mode
from typing import cast, get_args

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.curve import Axes
from shapegram.geometry.polygons import ENOUGH_TO_TELL, SMOOTH, openness, roughness, side_lengths
from shapegram.io.cells import (
    LABELS,
    NAMES,
    ORDERS,
    TOTALS,
    Table,
    axis_column,
    columns_of,
    is_whole,
    label_and_group,
    plain,
)
from shapegram.io.numbers import is_blank, is_missing, is_number
from shapegram.io.source import Source, listed, numbered

TRACED_ROWS = 500
# A table in which one of these changes from row to row has an object on each row, and not a point.
OF_AN_OBJECT = ("specimen", "individual", "file", "filename", "image", "photo", "picture", "area", "perim", "perimeter")
MEASURES = re.compile(r"centroid|height|width|length|mass|weight|area|depth|diameter")
LATITUDE = ("lat", "latitude")
TRUTHS = dict.fromkeys(("true", "t", "1", "yes", "y", "closed", "wahr", "vrai"), True)
TRUTHS |= dict.fromkeys(("false", "f", "0", "no", "n", "open", "falsch", "faux"), False)


def is_headed(header: Sequence[str]) -> bool:
    if axis_column(header, "x") is None or axis_column(header, "y") is None:
        return False
    # Several pairs are a wide table. pandas numbers the headings that repeat.
    return sum(bool(re.fullmatch(r"(?i)y(\.\d+|\s*\(.*)?", heading)) for heading in header) < 2


def is_traced(table: Table) -> bool:
    """Whether its coordinates, or else its last two columns of numbers, run along a line."""
    axes = _axes(table) if is_headed(table.header) else table.numeric_columns()[-2:]
    if (
        len(axes) < 2
        or (not is_headed(table.header) and is_counter(table, axes[0]))
        or len(table.lines) < ENOUGH_TO_TELL
    ):
        return False
    opening = replace(table, columns=[cells[:TRACED_ROWS] for cells in table.columns])
    return roughness(opening.numbers(axes)) < SMOOTH


def is_counter(table: Table, column: int) -> bool:
    """Whether a column gives each row a whole number of its own, with none of them far apart."""
    values = table.numbers([column])[:, 0]
    return is_whole(values) and len(np.unique(values)) == len(values) > np.ptp(values) / 2


def tells_of_objects(table: Table) -> bool:
    """Whether it has what a table of specimens has: places, measures, or several labels."""
    is_varied = any(len(set(table.columns[column])) > 1 for column in columns_of(table.header, LABELS))
    return is_varied or any(MEASURES.match(heading) or heading in LATITUDE for heading in map(plain, table.header))


def read(source: Source, table: Table) -> None:
    reader = _Reader(source, table)
    curves = reader.curves()
    for rows, fallback in zip(curves, numbered(source.name, len(curves)), strict=True):
        reader.add(rows, fallback)
    if uneven := sorted(reader.uneven & reader.even):
        source.warn(source.name, f"these columns change within some curves, whose data lacks them: {listed(uneven)}")


class _Reader:
    def __init__(self, source: Source, table: Table) -> None:
        self.source, self.table = source, table
        self.axes = _axes(table)
        self.xy = table.numbers(self.axes)
        others = [column for column in range(len(table.columns)) if column not in self.axes]
        self.cells = {column: table.texts(column) for column in others}
        self.closed, self.scale, self.landmark = (self._headed([kind]) for kind in ("closed", "scale", "landmark"))
        self.label, self.group = label_and_group(table.header, source.options.label_column)
        self.order = self._headed(ORDERS)
        self.positions = None if self.order is None else table.numbers([self.order])[:, 0]
        self.depth = None if (z := axis_column(table.header, "z")) is None else table.numbers([z])[:, 0]
        # Our own files number their curves, so that names need not be there, nor differ.
        self.number, self.name = self._headed(["curve"]), self._headed(["name"])
        self.ours = None not in (self.number, self.name, self.closed, self.scale)
        for column in () if self.ours else set(others) - {self.order, self.landmark, self.group}:
            self.cells[column] = _filled_down(self.cells[column])
        self.names = self._name_columns([c for c in others if c not in (self.closed, self.scale, self.label, z)])
        self.direction = self._headed(["axes"])
        self.id = self._headed(["id"]) if self.ours else None
        self.is_map = plain(table.header[self.axes[1]]) in LATITUDE
        self._check_rows_are_points()
        used = [*self.axes, self.closed, self.scale, self.landmark, self.label, self.group, self.direction, self.id]
        used += [self.number, self.name, self.order] if self.ours else [z, *self.names[: len(self.names) == 1]]
        self.data = table.data(besides=used) if any(table.header) else {}
        # The headings of the columns that have been seen to keep one value along a curve, and to change.
        self.even: set[str] = set()
        self.uneven: set[str] = set()

    def _check_rows_are_points(self) -> None:
        header = self.table.header
        for column in self.axes:
            if MEASURES.match(plain(header[column])):
                raise InputError(f"its column {header[column]!r} measures objects; head an outline's columns x and y")
        about = columns_of(header, OF_AN_OBJECT)
        labels = [self.label] if self.label in self.cells and len(set(self.cells[self.label])) > 1 else []
        if labels or self.is_map:
            first = self.table.row(0)
            about += (column for column in [*columns_of(header, NAMES), *labels] if not is_number(first[column]))
        for column in () if self.names and set(self.names) & set(columns_of(header, NAMES)) else about:
            if column in self.cells and 2 * len(set(self.cells[column])) > len(self.xy) > 1:
                raise InputError(
                    f"each row has its own {header[column]!r}, so it lists objects and not an outline's points"
                )

    def _headed(self, kinds: Sequence[str]) -> int | None:
        return next((column for column in columns_of(self.table.header, kinds) if column in self.cells), None)

    def _name_columns(self, candidates: list[int]) -> list[int]:
        """The columns that tell one curve from another. An `id` may as well number the points, so the cells decide."""
        if self.ours and self.number is not None:
            return [self.number]
        rows = len(self.xy)
        runs = {c: 1 + sum(map(str.__ne__, self.cells[c], self.cells[c][1:])) for c in candidates}
        distinct = {c: len(set(self.cells[c])) for c in candidates}
        by_point = self.order in runs and 1 < runs[self.order] <= rows / 2
        named = [
            column
            for column in columns_of(self.table.header, NAMES)
            if column in runs
            and distinct[column] <= rows / 2
            and (runs[column] <= rows / 2 or by_point or self._untangles(column))
        ]
        unnamed = [
            c for c in candidates if c not in (self.order, self.landmark) and 1 < runs[c] == distinct[c] <= rows / 2
        ]
        if self.order is None:
            counters = (self.table.numbers([c])[:, 0] for c in candidates if runs[c] > rows / 2)
            self.positions = next((values for values in counters if _counts(values) and _restarts(values)), None)
        # Of columns that do not say what they are, one that tells all the curves apart names them.
        finest = max(unnamed, key=distinct.__getitem__, default=None)
        if finest is not None and not named:
            together = set(zip(*(self.cells[c] for c in unnamed), strict=True))
            unnamed = [finest] if len(together) == distinct[finest] else unnamed
        return named or unnamed

    def _untangles(self, column: int) -> bool:
        """Whether the rows of several curves are shuffled together, and this column sorts them out."""
        return roughness(self.xy[np.argsort(self.cells[column], kind="stable")]) < 0.7 * roughness(self.xy)

    def curves(self) -> list[np.ndarray]:
        """The rows of each curve, in the order of its points."""
        keys = [self.cells[column] for column in self.names]
        if self.label in self.cells:
            # Names may repeat from label to label, but a slip in one cell should not cut a curve in two.
            keys.append([label.casefold().rstrip(".") for label in self.cells[self.label]])
        groups: dict[tuple[str, ...], list[int]] = {}
        blank = (np.isnan(self.xy).all(axis=1) | _point_counts(self.xy)).tolist()
        for row, key in enumerate(zip(*keys, strict=True) if keys else [()] * len(self.xy)):
            if not blank[row]:
                groups.setdefault(key, []).append(row)
            elif self.names and any(key) and key in groups:
                self.source.skip(key[0], str(self.table.fault(row, self.axes[0])))
        return [part for rows in groups.values() for part in self._split(np.array(rows))]

    def _split(self, rows: np.ndarray) -> list[np.ndarray]:
        if self.positions is not None:
            positions = self.positions[rows]
            known = positions[~np.isnan(positions)]
            if len(np.unique(known)) == len(known):
                if len(known) == len(rows):
                    rows = rows[np.argsort(positions)]
            elif _counts(known):
                return np.split(rows, np.flatnonzero(np.diff(positions) < 0) + 1)
        if self.names:
            return [rows]
        # An empty line may part two curves, or be a slip in the middle of one.
        spacing = np.diff(self.table.lines[rows])
        breaks = np.flatnonzero(spacing > spacing.min(initial=2)) + 1
        blocks = np.split(rows, breaks)
        if len(blocks) == 1 or all(len(block) > 3 and openness(self.xy[block]) <= 0.8 for block in blocks):
            return blocks
        sides = side_lengths(self.xy[rows])
        longest = np.nanmax(np.delete(sides, breaks - 1), initial=0)
        return blocks if np.median(sides[breaks - 1]) > 2 * longest else [rows]

    def add(self, rows: np.ndarray, fallback: str) -> None:
        names = [self.cells[column][rows[0]] for column in self.names]
        name = (self._cell(self.name, rows) or None) if self.ours else "/".join(filter(None, names)) or fallback
        if len(rows) == 1 and (name or "").casefold() in TOTALS:
            self.source.count("rows of totals", 1)
            return
        with self.source.specimen(name or fallback):
            if len(bad := np.argwhere(np.isnan(self.xy[rows]))):
                raise self.table.fault(rows[bad[0, 0]], self.axes[bad[0, 1]])
            if self.depth is not None and np.ptp(np.nan_to_num(self.depth[rows])) > 0:
                raise InputError("its z varies, and outlines are in two dimensions; remove that column to use x and y")
            for known in names:
                self.source.annotates(known if "." in known else "")
            marks = self._landmark_rows(rows)
            scaled = self.scale is not None and not is_missing(scale := self._cell(self.scale, rows))
            self.source.add(
                self.xy[rows[~np.isin(rows, list(marks.values()))] if marks else rows],
                name,
                closed=TRUTHS.get(self._cell(self.closed, rows).lower()),
                label=self._text(self.label, rows),
                landmarks={mark: (float(self.xy[row, 0]), float(self.xy[row, 1])) for mark, row in marks.items()},
                scale=_scale(scale) if scaled else None,
                aliases=[*names, self.source.member.sheet or ""],
                id=self._cell(self.id, rows) or None,
                group=self._text(self.group, rows),
                data=self._data(rows.tolist()),
                axes=self._axes(rows),
                verbatim=self.ours,
            )

    def _data(self, rows: list[int]) -> dict[str, str | float]:
        """What stays the same along a curve. A column that changes describes its points."""
        data = {}
        for heading, cells in self.data.items():
            values = {cells[row] for row in rows}
            values.discard(None)
            (self.uneven if len(values) > 1 else self.even).update([heading] if values else [])
            if len(values) == 1 and (value := values.pop()) is not None:
                data[heading] = value
        return data

    def _axes(self, rows: np.ndarray) -> Axes | None:
        if (stated := self._cell(self.direction, rows)) in get_args(Axes):
            return cast(Axes, stated)
        return "degrees" if self.is_map and (np.abs(self.xy[rows]) <= [360, 90]).all() else None

    def _text(self, column: int | None, rows: np.ndarray) -> str | None:
        cell = self._cell(column, rows)
        return None if not cell or (is_blank(cell) and not self.ours) else cell

    def _cell(self, column: int | None, rows: np.ndarray) -> str:
        """What a curve's first rows say in a column."""
        return mode(self.cells[column][row] for row in rows[:3]) if column is not None and column in self.cells else ""

    def _landmark_rows(self, rows: np.ndarray) -> dict[str, int]:
        """The rows that have a landmark's name in place of a point's number."""
        if self.landmark is None or self.landmark == self.order or self.positions is None:
            return {}
        names = self.cells[self.landmark]
        return {names[row]: row for row in rows[np.isnan(self.positions[rows])].tolist() if names[row]}


def _axes(table: Table) -> list[int]:
    x, y = axis_column(table.header, "x"), axis_column(table.header, "y")
    if x is not None and y is not None:
        return [x, y]
    numeric = table.numeric_columns()
    if len(numeric) > 2:
        values = table.numbers(numeric).T
        numeric = [column for column, cells in zip(numeric, values, strict=True) if not _is_bookkeeping(cells)]
    if len(numeric) != 2:
        raise InputError("it is not clear which two columns are the coordinates; head them x and y, or set layout")
    return numeric


def _point_counts(xy: np.ndarray) -> np.ndarray:
    """The rows with a lone number that says how many points follow."""
    lone = np.isnan(xy[:, 1]) & ~np.isnan(xy[:, 0])
    rows = np.flatnonzero(lone)
    lone[rows] = xy[rows, 0] == np.diff(rows, append=len(xy)) - 1
    return lone


def _is_bookkeeping(values: np.ndarray) -> bool:
    """Whether a column numbers the points, numbers the curves or never changes."""
    values = values[~np.isnan(values)]
    runs, distinct = 1 + np.count_nonzero(np.diff(values)), len(np.unique(values))
    return distinct < 2 or _counts(values) or (is_whole(values) and runs == distinct <= len(values) / 3)


def _counts(values: np.ndarray) -> bool:
    """Whether the values go up by one, apart from starting again."""
    return len(values) > 2 and bool(((np.diff(values) == 1) | (values[1:] == values[0])).all() and np.ptp(values) > 1)


def _restarts(values: np.ndarray) -> bool:
    return bool((np.diff(values) < 0).any())


def _filled_down(cells: list[str]) -> list[str]:
    """A column that is filled in only on each curve's first row, as merged cells are saved."""
    if "" not in cells or not cells[0] or any(a and b for a, b in pairwise(cells)):
        return cells
    last = ""
    return [last := cell or last for cell in cells]


def _scale(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise InputError(f"its scale, {cell[:40]!r}, is not a number") from None
