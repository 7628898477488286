"""Parsing a string of tokens."""

from pydantic import TypeAdapter

from shapegram.app.tasks.task import Order, Piece, Task
from shapegram.documents import dumps, validated
from shapegram.grammar.strings import SequenceRequest, parse_sequence, sequence_work
from shapegram.work import Checkpoint, Progress

MAX_TOKENS_AT_ONCE = 200_000
MAX_SECONDS_AT_ONCE = 20

_REQUEST = TypeAdapter(SequenceRequest)


class SequenceTask(Task):
    kind = "sequence"

    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self.request = validated(_REQUEST, order.options, "body")
        self._seconds = sequence_work(self.request)

    def seconds(self) -> float:
        return self._seconds

    def needs_job(self) -> bool:
        return len(self.request.tokens) > MAX_TOKENS_AT_ONCE or self._seconds > MAX_SECONDS_AT_ONCE

    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes:
        return dumps(parse_sequence(self.request, progress))
