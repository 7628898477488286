"""Side tables, which have a row for each specimen: telling them from tables of points, and applying them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from shapegram.errors import InputError
from shapegram.io import long_tables, tables, wide_tables
from shapegram.io.cells import NAMES, ORDERS, Table, axis_column, columns_of, group_column, label_column
from shapegram.io.numbers import is_blank, is_number
from shapegram.io.source import Source, listed
from shapegram.io.specimen_names import SUFFIX, NameMatch, SpecimenNames, spellings

MOST_NAMING_COLUMNS = 50


@dataclass
class Description:
    """What the side tables say of one specimen."""

    label: str | None = None
    group: str | None = None
    data: dict[str, str | float] = field(default_factory=dict)


class _Naming(NamedTuple):
    column: int
    matches: dict[str, NameMatch]


def naming_columns(table: Table) -> list[int]:
    """The columns that would make this a side table, if they named the specimens of other files."""
    if not tables.may_hold_points(table):
        return list(range(len(table.columns)))[:MOST_NAMING_COLUMNS]
    if wide_tables.holds_outlines(table):
        return []
    numeric, orders = set(table.numeric_columns()), columns_of(table.header, ORDERS)
    traced = long_tables.is_traced(table)
    columns = [column for column in range(len(table.columns)) if column not in numeric]
    # Numbers name things by chance, so they are not tried in a table whose rows are plainly the points of a line.
    if not traced or long_tables.tells_of_objects(table):
        coordinates = axis_column(table.header, "x"), axis_column(table.header, "y")
        first = [0] if any(table.header) or long_tables.is_counter(table, 0) else []
        columns += {*first, *columns_of(table.header, NAMES)}.difference(coordinates) & numeric
    # A table of points repeats each specimen's name.
    if traced or long_tables.is_headed(table.header) or not any(table.header):
        columns = [column for column in columns if 2 * len(set(table.columns[column])) > len(table.lines)]
    return sorted(column for column in columns if column not in orders)[:MOST_NAMING_COLUMNS]


def names_specimens(table: Table, names: SpecimenNames) -> bool:
    return _best_naming(table, names) is not None


def describe(
    side_tables: Sequence[Source], names: SpecimenNames, labels: Sequence[str | None]
) -> list[Description | None]:
    """What the tables say of each specimen, which already has one of `labels`. Doubts go to the tables' warnings."""
    descriptions: list[Description | None] = [None] * len(labels)
    used = []
    # Those with a column of labels go first, so that no other column is assumed to hold them.
    for source in sorted(side_tables, key=lambda source: not _has_labels(source)):
        assert source.table is not None
        if naming := _best_naming(source.table, names):
            _SideTable(source, source.table, naming, names).apply(descriptions, labels)
            used.append(source)
        else:
            lack = "" if tables.may_hold_points(source.table) else "it has no x and y columns, and "
            source.skip(source.name, f"{lack}none of its columns names a specimen")
    missed = [
        next(filter(None, known), "?") for known, said in zip(names.specimens, descriptions, strict=True) if not said
    ]
    if used and missed:
        used[-1].warn(
            used[-1].name, f"it has no row for {len(missed):,} of {len(labels):,} specimens: {listed(missed)}"
        )
    if used and not any(labels) and not any(said and said.label for said in descriptions):
        used[-1].warn(used[-1].name, "no column is headed as labels, so the specimens have none; set label_column")
    return descriptions


def _has_labels(source: Source) -> bool:
    rows = [source.table.header, source.table.row(0)] if source.table else []
    return any(label_column(row, source.options.label_column) is not None for row in rows)


def _best_naming(table: Table, names: SpecimenNames) -> _Naming | None:
    """The column that names the most. A number counts for less than a word, since row numbers name things too."""
    headed = columns_of(table.header, NAMES) or columns_of(table.row(0), NAMES)
    enough = min(len(table.lines), len(names.specimens)) if any(table.header) else len(table.lines)
    best, most = None, 0.0
    for column in naming_columns(table):
        matches = names.matches(table.texts(column))
        numbers = sum(map(is_number, matches))
        worth = 0.5 if column in headed else 0 if headed else 0.25
        if tables.may_hold_points(table) and 2 * numbers < enough:
            worth = 0
        if (score := len(matches) - numbers + worth * numbers) > most:
            best, most = _Naming(column, matches), score
    return best


class _SideTable:
    def __init__(self, source: Source, table: Table, naming: _Naming, names: SpecimenNames) -> None:
        self.source, self.naming, self.names = source, naming, names
        self.table = table.under_first_row() if _starts_with_header(table, naming) else table
        self.cells = self.table.texts(naming.column)
        self.warn = partial(source.warn, source.name)
        source.headings.update(self.table.header)

    def apply(self, descriptions: list[Description | None], labels: Sequence[str | None]) -> None:
        table, rows = self.table, self._rows()
        is_labelled = any((said := descriptions[specimen]) and said.label for specimen in rows)
        label = self._label_column(told_apart=is_labelled or len(set(filter(None, labels))) > 1)
        group = group_column(table.header, besides=(self.naming.column, label))
        # A column that is only assumed to hold labels is kept as data too.
        meant = label_column(table.header, self.source.options.label_column, besides=self.naming.column)
        data = table.data(besides=(self.naming.column, group, label if label == meant else None))
        given, groups = ([""] * len(self.cells) if column is None else table.texts(column) for column in (label, group))
        disputed = []
        for specimen, own in rows.items():
            said = descriptions[specimen] = descriptions[specimen] or Description()
            said.label = self._agreed(given, own) or said.label
            said.group = self._agreed(groups, own) or said.group
            for heading, cells in data.items():
                values = {value for row in own if (value := cells[row]) is not None}
                if len(values) == 1:
                    said.data[heading] = values.pop()
                elif values:
                    disputed.append(f"{heading} of {self.cells[own[0]]}")
        if disputed:
            self.warn(f"its rows disagree on these values, which are left out: {listed(disputed)}")
        if unknown := [cell for cell in self.cells if cell and cell not in self.naming.matches]:
            self.warn(f"{len(unknown):,} of its {len(self.cells):,} rows name no specimen: {listed(unknown)}")

    def _rows(self) -> dict[int, list[int]]:
        """For each specimen, the rows that name it most exactly."""
        sharing: dict[str, list[int]] = {}
        for row, cell in enumerate(self.cells):
            if cell in self.naming.matches:
                sharing.setdefault(cell, []).append(row)
        best: dict[int, tuple[tuple[int, int], list[int]]] = {}
        spread = []
        for cell, rows in sharing.items():
            specimens, looseness = self.naming.matches[cell]
            specimens = self._nearby(specimens)
            if len(rows) == 1 and looseness[0] < 2 and len({self.names.specimens[i][1] for i in specimens}) > 1:
                spread.append(cell)
            for specimen, own in self._told_apart(specimens, rows).items():
                closest, earlier = best.get(specimen, (looseness, []))
                if looseness <= closest:
                    best[specimen] = looseness, earlier + own if looseness == closest else own
        if spread:
            self.warn(f"each of these names fits several specimens, and its row is given to all: {listed(spread)}")
        return {specimen: rows for specimen, (_, rows) in best.items()}

    def _nearby(self, specimens: list[int]) -> list[int]:
        """A table in a folder speaks of that folder's files first."""
        folder = f"{self.source.member.path.parent}/"
        return [i for i in specimens if (self.names.specimens[i][-1] or "").startswith(folder)] or specimens

    def _told_apart(self, specimens: list[int], rows: list[int]) -> dict[int, list[int]]:
        """Where rows share a name, another of their cells may hold the specimen's folder, file or number."""
        if len(rows) == 1 or len(specimens) == 1:
            return dict.fromkeys(specimens, rows)
        holding: dict[str, set[int]] = {}
        for row in rows:
            for column, cell in enumerate(self.table.row(row)[:MOST_NAMING_COLUMNS]):
                if column != self.naming.column and cell:
                    holding.setdefault(spellings(cell)[-1], set()).add(row)
        chosen = {}
        for specimen in specimens:
            parts = (part for name in self.names.specimens[specimen] if name for part in name.split("/"))
            fits = [holding[key] for part in parts if (key := spellings(part)[-1]) in holding]
            chosen[specimen] = sorted(min(fits, key=lambda fit: len(fit))) if fits else rows
        return chosen

    def _label_column(self, *, told_apart: bool) -> int | None:
        """A column that is not headed as labels is used only if the specimens have no labels to tell them apart."""
        header, named, wanted = self.table.header, self.naming.column, self.source.options.label_column
        if self.source.options.labels_from != "auto":
            return None
        column = label_column(header, wanted, besides=named)
        if column is not None or wanted:
            return column
        if len(header) == 2 and not any(header):
            return 1 - named
        others = [column for column, heading in enumerate(header) if heading and column != named]
        column = others[0] if len(others) == 1 else group_column(header, besides=(named,))
        if told_apart or column is None or any(is_number(c) and not c.isdecimal() for c in self.table.texts(column)):
            return None
        self.warn(f"its column {header[column]!r} is taken as the labels, since the specimens have no others")
        return column

    def _agreed(self, cells: list[str], rows: list[int]) -> str | None:
        values = sorted({cells[row] for row in rows if not is_blank(cells[row])})
        if len(values) > 1:
            name = self.cells[rows[0]]
            raise InputError(f"{self.source.name} gives {name!r} both {values[0]!r} and {values[1]!r}; keep one")
        return values[0] if values else None


def _starts_with_header(table: Table, naming: _Naming) -> bool:
    """A header above text looks like any other row, but that it names no specimen and no file."""
    first = table.row(0)
    name = first[naming.column]
    return not any(table.header) and name not in naming.matches and not (is_number(name) or SUFFIX.search(name.lower()))
