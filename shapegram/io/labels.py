"""Where a curve's label comes from: a table that came with it, its file, its folder or its name."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from shapegram.errors import InputError
from shapegram.io.cells import label_column
from shapegram.io.source import Source, storable


def label_of(source: Source, name: str | None, stated: str | None) -> str | None:
    return storable(_chosen_label(source, name, stated) or "") or None


def _chosen_label(source: Source, name: str | None, stated: str | None) -> str | None:
    match source.options.labels_from:
        case "folder":
            return source.member.folder
        case "file":
            return source.member.path.stem
        case "name":
            return _bare(PurePosixPath((name or "").split("#")[0]).name).rstrip("0123456789").rstrip(" _-.")
        case _:
            return stated or source.member.folder


class LabelTables:
    """The labels that tables among the files give to items, each of which goes by several names."""

    def __init__(self, sources: Sequence[Source], names: Sequence[Sequence[str | None]]) -> None:
        self.labels: list[str | None] = [None] * len(names)
        tables = [(source, source.table) for source in sources if source.table]
        self._keys = [[key for name in known if name for key in _keys(name)] for known in names] if tables else []
        self._known = {key for keys in self._keys for key in keys}
        for source, rows in tables:
            self._apply(source, rows)

    def _apply(self, source: Source, rows: list[list[str]]) -> None:
        hits = [len({cell for cell in column if self._key_of(cell)}) for column in zip(*rows, strict=True)]
        if not max(hits):
            source.skip(
                source.name, "it has no x and y columns, and as a label table it names nothing in the other files"
            )
            return
        named = hits.index(max(hits))
        labelled = _column_of_labels(source, rows[0], named)
        table: dict[str, str] = {}
        for number, row in enumerate(rows):
            key, label = self._key_of(row[named]), row[labelled]
            if not key and number:
                source.skip(row[named], "the label table names it, but the other files have nothing of that name")
            elif key and label and table.setdefault(key, label) != label:
                raise InputError(f"{source.name} labels {row[named]!r} both {table[key]!r} and {label!r}; keep one")
        for index, keys in enumerate(self._keys):
            self.labels[index] = next((table[key] for key in keys if key in table), self.labels[index])

    def _key_of(self, cell: str) -> str | None:
        return next((key for key in _keys(cell) if key in self._known), None)


def _column_of_labels(source: Source, header: list[str], named: int) -> int:
    column = label_column(header, source.options.label_column, besides=named)
    if column is not None:
        return column
    if len(header) == 2 and not source.options.label_column:
        return 1 - named
    raise InputError(f"{source.name}: set label_column to the column that holds the labels, one of {header[:20]}")


def _keys(name: str) -> list[str]:
    """A name as a table may spell it, the most exact first: with or without its folders and its extension."""
    whole = unicodedata.normalize("NFKC", name).replace("\\", "/").casefold()
    last = whole.rpartition("/")[2]
    return [key for key in (whole, _bare(whole), last, _bare(last)) if key]


def _bare(name: str) -> str:
    return re.sub(r"\.[A-Za-z]{2,7}$", "", name)
