"""A list of results as JSON, written so that it can be read back a few results at a time.

A tab stands around each run of results. JSON takes it for white space, and a tab inside a string is always escaped.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson

from shapegram.documents import dumps
from shapegram.io.answers import Notes

OPENING = b'{"results":['


def joined(runs: Iterable[bytes]) -> bytes:
    """A run is a JSON list without its brackets."""
    return b",\t".join(run for run in runs if run)


def whole_answer(runs: Iterable[bytes], notes: Notes) -> bytes:
    return b"%b\t%b\t],%b" % (OPENING, joined(runs), dumps(notes)[1:])


class WrittenResults:
    """The results of an answer that `parts` gives piece by piece. Each pass over them reads it again."""

    def __init__(self, parts: Callable[[], Iterable[bytes]]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[Any]:
        for record in self._records():
            if record.startswith(b"]") or record == OPENING:
                continue
            if record.startswith(OPENING):  # Release 0.1.0 wrote no tabs.
                yield from orjson.loads(record)["results"]
            else:
                yield from orjson.loads(b"[%b]" % record.removesuffix(b","))

    def is_list(self) -> bool:
        """Whether the answer has `results`. If not, it is itself the one result."""
        return next(iter(self._parts())).startswith(OPENING)

    def skipped(self) -> list[dict[str, str]]:
        (last,) = deque(self._records(), maxlen=1)
        return orjson.loads(OPENING + last if last.startswith(b"]") else last).get("skipped", [])

    def _records(self) -> Iterator[bytes]:
        pending = b""
        for part in self._parts():
            *records, pending = (pending + part).split(b"\t")
            yield from records
        yield pending
