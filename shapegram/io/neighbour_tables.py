"""Neighbours and their distances as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from shapegram.io.writing import Columns, csv_row

QUERY_COLUMNS = "name", "id", "given_label", "group"
NEIGHBOUR_COLUMNS = {
    "neighbour_name": "name",
    "neighbour_id": "id",
    "neighbour_label": "label",
    "distance": "distance",
    "direct_distance": "direct_distance",
}


def stream_neighbours(results: Iterable[Mapping[str, Any]], skipped: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """A row for each pair, each curve with no neighbour and each thing skipped. `results` is gone through twice."""
    own = ["curve", *QUERY_COLUMNS, "rank", *NEIGHBOUR_COLUMNS, "skipped"]
    columns = Columns(own, chain(results, skipped))
    yield columns.header
    for number, result in enumerate(results, 1):
        query, data = [number, *map(result.get, QUERY_COLUMNS)], columns.data_cells(result.get("data", {}))
        for rank, neighbour in enumerate(result["neighbours"] or [{}], 1):
            pair = [rank if neighbour else None, *map(neighbour.get, NEIGHBOUR_COLUMNS.values())]
            yield csv_row([*query, *pair, None, *data])
    for entry in skipped:
        yield csv_row([None, entry["name"], *[None] * (len(own) - 3), entry["reason"], *columns.data_cells({})])
