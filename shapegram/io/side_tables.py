"""Labels, groups and data for curves that were read earlier, from tables that come later."""

from collections.abc import Sequence

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io import descriptions, tables
from shapegram.io.reading import (
    Reading,
    check_label_column,
    gathered,
    names_of,
    open_tables,
    sources_of,
    with_description,
)
from shapegram.io.source import ReadOptions
from shapegram.io.specimen_names import SpecimenNames

Files = Sequence[tuple[str, bytes]]


def only_tables(files: Files, options: ReadOptions | None = None, curves: Sequence[Curve] | None = None) -> bool:
    """Whether the files hold nothing but side tables.

    A table such as `name,lat,lon` is one only if it names some of `curves`. Without them, the answer is whether the
    files may be side tables, which spares fetching the curves when they cannot be.
    """
    sources, _ = sources_of(files, options)
    if not sources or not all(map(open_tables, sources)):
        return False
    found = [source.table for source in sources if source.table]
    doubtful = list(filter(tables.may_hold_points, found))
    if not all(map(descriptions.naming_columns, doubtful)):
        return False
    if curves is None or not doubtful:
        return True
    names = SpecimenNames(map(names_of, curves))
    return all(descriptions.names_specimens(table, names) for table in doubtful)


def described(curves: Sequence[Curve], files: Files, options: ReadOptions | None = None) -> Reading:
    """The same curves in their order, with what the tables say of them. One that no table names is the same object."""
    sources, skipped = sources_of(files, options)
    side_tables = list(filter(open_tables, sources))
    said = descriptions.describe(side_tables, SpecimenNames(map(names_of, curves)), [curve.label for curve in curves])
    if not any(said):
        examples = ", ".join(repr(curve.name or curve.id) for curve in curves[:3])
        hint = f"give it a column of their ids or names, such as {examples}" if curves else "there are none yet"
        raise InputError(f"The table holds no outlines, and names none of the curves; {hint}.")
    check_label_column(sources)
    return gathered([with_description(*pair) for pair in zip(curves, said, strict=True)], skipped, sources)
