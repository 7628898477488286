"""The measures of specimens' parts as a table, with a row for each specimen."""

from collections.abc import Iterable, Iterator
from typing import Any

from shapegram.io.writing import SPECIMEN_COLUMNS, Columns, csv_row

MEASURES = "area", "length", "width", "estimated"


def stream_parts(parses: Iterable[Any]) -> Iterator[str]:
    """A part that a specimen lacks has empty cells. `parses` is gone through several times."""
    kinds = sorted({kind for parse in parses for kind in parse.get("counts", {})})
    names = sorted({(part["kind"], len(part["name"]), part["name"]) for parse in parses for part in _protruding(parse)})
    about = "name", "label", *SPECIMEN_COLUMNS, "missing"
    headings = [f"{kind} count" for kind in kinds] + [f"{name} {size}" for *_, name in names for size in MEASURES]
    columns = Columns([*about, *headings], parses)
    yield columns.header
    for parse in parses:
        parts = {part["name"]: {"estimated": False} | part for part in _protruding(parse)}
        counts = (parse.get("counts", {}).get(kind, 0) for kind in kinds)
        sizes = (parts.get(name, {}).get(size) for *_, name in names for size in MEASURES)
        yield csv_row([*map(parse.get, about), *counts, *sizes, *columns.data_cells(parse.get("data", {}))])


def _protruding(parse: Any) -> list[dict[str, Any]]:
    return [part for part in parse["parts"] if part.get("protrudes")]
