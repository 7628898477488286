"""The one form that all computation takes, whether it is answered at once or run as a job."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from shapegram.app.galleries import Galleries
from shapegram.app.store.grammars import NewGrammar
from shapegram.app.store.items import Items
from shapegram.models.model import Model
from shapegram.work import Checkpoint, Progress, portion

# Positions among the task's items, or among its labels.
Piece = Sequence[int]


@dataclass(frozen=True)
class Order:
    """What was asked for. A job keeps it, to build the same task again on a worker."""

    options: dict[str, Any]
    items: Items | None = None
    background: Items | None = None
    grammar_id: str | None = None
    model: Model | None = None
    galleries: Galleries | None = None


@dataclass(frozen=True)
class Outcome:
    """The answer's JSON, and any grammar that must be stored with it."""

    result: bytes
    grammar: NewGrammar | None = None


class Task(ABC):
    """Work that is cut into independent pieces, which give the same outcome wherever each is run.

    The constructor refuses an order that makes no sense, so that no job is made only to fail.
    """

    kind: ClassVar[str]
    # The part of the whole that the pieces take. Combining them takes the rest.
    pieces_share: ClassVar[float] = 1.0

    def __init__(self, order: Order) -> None:
        self.order = order

    @abstractmethod
    def seconds(self) -> float:
        """Estimated CPU time, which picks the queue and bounds what is answered at once."""

    def needs_job(self) -> bool:
        """Whether it is a job even when its input is inline."""
        return False

    def vet(self) -> None:  # noqa: B027
        """Before it is queued, find any fault in the input that running it would find at once."""

    def pieces(self) -> list[Piece]:
        return [()]

    @abstractmethod
    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes: ...

    def label_of(self, piece: Piece) -> str | None:
        """The name of the piece's series in the history of likelihoods."""
        return None

    def combine(self, parts: Sequence[bytes], progress: Progress) -> Outcome:
        return Outcome(parts[0])

    def run_here(self, pieces: Sequence[Piece], progress: Progress, checkpoint: Checkpoint | None = None) -> Outcome:
        step = self.pieces_share / len(pieces)
        parts = [
            self.run(piece, portion(progress, at * step, (at + 1) * step), checkpoint)
            for at, piece in enumerate(pieces)
        ]
        return self.combine(parts, portion(progress, self.pieces_share, 1))
