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


def to_store(model: Model, name: str | None, trained_on: dict[str, Any] | None) -> grammars.NewGrammar:
    """The name may change, so it joins the document only on export."""
    document = {key: value for key, value in model.to_document().items() if key != "name"} | {"trained_on": trained_on}
    return grammars.NewGrammar(owned.new_id("grammar"), _about(model, name, trained_on), dumps(document))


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

    def exported(self, owner: int, id: str) -> bytes:
        if id in examples():
            return dumps(orjson.loads(examples()[id]) | {"name": id})
        name = self.described(owner, id)["name"]
        return b'{"name":%b,%b' % (dumps(name), self._read(id).removeprefix(b"{"))

    def described(self, owner: int, id: str) -> dict[str, Any]:
        if id in examples():
            return {"id": id, **_about(self.model(owner, id), id, None), "example": True, "created_at": None}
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


def _about(model: Model, name: str | None, trained_on: dict[str, Any] | None) -> dict[str, Any]:
    briefly = trained_on and {key: value for key, value in trained_on.items() if key != "curve_ids"}
    return {**model.summary(), "name": name, "trained_on": briefly}
