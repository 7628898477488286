"""Grammars by id, ready to use: the examples that every installation has, and the stored ones."""

import functools
import threading
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache
from sqlalchemy import Engine

from shapegram.app.store import grammars, owned
from shapegram.documents import dumps
from shapegram.examples.hand_built import example_grammars
from shapegram.models.loading import load
from shapegram.models.model import Model

# However small its document, a model that is used grows parsers and templates.
LEAST_CHARGE = 256 << 10


@functools.cache
def examples() -> dict[str, bytes]:
    """Each example's document, by its id."""
    return {name: dumps(document) for name, document in example_grammars().items()}


def to_store(model: Model, name: str | None) -> grammars.NewGrammar:
    return grammars.NewGrammar(owned.new_id("grammar"), _about(model, name), dumps(model.to_document()))


class _Loaded(NamedTuple):
    model: Model
    size: int


class Catalogue:
    """Keeps the models last used, up to `capacity` bytes of their documents. Grammars never change."""

    def __init__(self, engine: Engine, capacity: int) -> None:
        self._engine = engine
        # A model that is larger than the whole cache is still kept, alone.
        self._loaded: LRUCache[str, _Loaded] = LRUCache(capacity, lambda loaded: min(loaded.size, capacity))
        self._guard = threading.Lock()
        self._loading = threading.Lock()

    def model(self, owner: int, id: str) -> Model:
        self._check(owner, id)  # Every time, since another process may have deleted it.
        if (model := self._recall(id)) is not None:
            return model
        with self._loading:  # A burst of requests for a new grammar loads it once.
            return self._recall(id) or self._load(id)

    def document(self, owner: int, id: str) -> bytes:
        self._check(owner, id)
        return self._read(id)

    def described(self, owner: int, id: str) -> dict[str, Any]:
        if id in examples():
            return {"id": id, **_about(self.model(owner, id), id), "example": True, "created_at": None}
        with self._engine.connect() as db:
            return grammars.described(grammars.find(db, owner, id))

    def _check(self, owner: int, id: str) -> None:
        if id not in examples():
            with self._engine.connect() as db:
                grammars.check(db, owner, id)

    def _read(self, id: str) -> bytes:
        with self._engine.connect() as db:
            return examples().get(id) or grammars.document(db, id)

    def _recall(self, id: str) -> Model | None:
        with self._guard:
            return self._loaded[id].model if id in self._loaded else None

    def _load(self, id: str) -> Model:
        document = self._read(id)
        model = load(orjson.loads(document))
        with self._guard:
            self._loaded[id] = _Loaded(model, max(len(document), LEAST_CHARGE))
        return model


def _about(model: Model, name: str | None) -> dict[str, Any]:
    return {**model.summary(), "name": name}
