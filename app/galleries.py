"""Datasets by id, ready to be searched: each is indexed on first use, and then follows its edits."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Engine

from shapegram.app.settings import Settings
from shapegram.app.store import datasets, owned, shape_indexes
from shapegram.app.store.admission import Caller, within_quota
from shapegram.app.store.items import ROWS_AT_ONCE, curve_in
from shapegram.app.store.shape_indexes import IndexEntry, entry_of, item_rows
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.retrieval.embedding import DIMENSIONS, Embedding, examples_among, learn_embedding
from shapegram.retrieval.gallery import Gallery
from shapegram.work import Progress, portion, silent

# An embedding is learned again once the dataset has grown by this share, or lost this share of its examples.
DRIFT = 0.25
EMBEDDING_BYTES = 2 << 20
ENTRY_BYTES = 1000  # A vector, and the objects around it.
PATIENCE_SECONDS = 0.25


class _Indexed(NamedTuple):
    index_id: str
    version: int  # Of the dataset.
    entries: Sequence[IndexEntry]
    gallery: Gallery

    @property
    def size(self) -> int:
        text = sum(len(name or "") + len(label or "") for _, name, label in self.gallery.captions)
        return EMBEDDING_BYTES + ENTRY_BYTES * len(self.entries) + text


class Galleries:
    """Keeps those last used, up to `index_cache` bytes. One that is larger is still kept, alone."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine, self._settings = engine, settings
        capacity = settings.index_cache
        self._kept: LRUCache[str, _Indexed] = LRUCache(capacity, lambda kept: min(kept.size, capacity))
        self._guard = threading.Lock()
        self._updating: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def sizes(self, owner: int, dataset_id: str) -> tuple[int, int]:
        """How many curves the dataset has, and about how many of them are yet to be indexed."""
        count = self._searchable(owner, dataset_id)._mapping["count"]
        with self._engine.connect() as db:
            index = shape_indexes.find(db, dataset_id, "learned_at_count", "indexed_count")
        return count, max(count - index.indexed_count, 0) if index and not _is_outgrown(index, count) else count

    def current(self, caller: Caller, dataset_id: str, progress: Progress) -> Gallery:
        """With every edit that was made before this call."""
        with self._turn(dataset_id, progress):
            version = self._searchable(caller.owner, dataset_id).version
            with self._engine.connect() as db:
                index = shape_indexes.find(db, dataset_id)
            with self._guard:
                kept = self._kept.get(dataset_id)
            if not (kept and index and (kept.index_id, kept.version) == (index.id, version)):
                kept = self._updated(caller, dataset_id, version, kept, progress)
                with self._guard:
                    self._kept[dataset_id] = kept
            return kept.gallery

    def _searchable(self, owner: int, dataset_id: str) -> owned.Record:
        with self._engine.connect() as db:
            columns = (query := datasets.visible_to(owner)).selected_columns["id", "kind", "version", "count"]
            row = owned.find(db, query.with_only_columns(*columns), "dataset", dataset_id)
        if row.kind != "curves":
            raise InputError("only curves have neighbours, and the dataset holds photographs")
        if not row._mapping["count"]:
            raise _empty(dataset_id)
        return row

    @contextmanager
    def _turn(self, dataset_id: str, progress: Progress) -> Iterator[None]:
        """A burst of requests indexes a dataset once, and holds up no other dataset."""
        with self._guard:
            lock = self._updating.setdefault(dataset_id, threading.Lock())
        while not lock.acquire(timeout=PATIENCE_SECONDS):
            progress(0, "waiting for the index")
        try:
            yield
        finally:
            lock.release()

    def _updated(
        self, caller: Caller, dataset_id: str, version: int, kept: _Indexed | None, progress: Progress
    ) -> _Indexed:
        entries = self._entries(dataset_id, kept.entries if kept else (), portion(progress, 0, 0.05))
        index_id, embedding = self._embedding(caller, dataset_id, entries, portion(progress, 0.05, 0.1))
        if kept and kept.index_id == index_id:
            rows, earlier = {entry.digest: row for row, entry in enumerate(kept.entries)}, kept.gallery.vectors
        else:
            rows, earlier = {}, np.zeros((1, DIMENSIONS), np.float32)
        places = np.array([rows.get(entry.digest, -1) for entry in entries])
        vectors, missing, there = earlier[places], np.flatnonzero(places < 0), np.ones(len(entries), bool)
        for at in range(0, len(missing), ROWS_AT_ONCE):
            progress(0.1 + 0.9 * at / len(missing), f"indexing {at:,} of {len(missing):,} curves")
            some = missing[at : at + ROWS_AT_ONCE]
            found = self._vectors(dataset_id, index_id, embedding, [entries[row] for row in some])
            for row in some:
                if entries[row].position in found:
                    entries[row], vectors[row] = found[entries[row].position]
                else:
                    there[row] = False
        if not there.all():
            entries, vectors = [entries[row] for row in np.flatnonzero(there)], vectors[there]
        with self._engine.begin() as db:
            unused = set(rows or shape_indexes.digests(db, index_id)) - {entry.digest for entry in entries}
            shape_indexes.finish(db, dataset_id, index_id, len(entries), unused)
        closed, captions = np.array([entry.closed for entry in entries]), [entry.caption for entry in entries]
        return _Indexed(index_id, version, entries, Gallery(embedding, vectors, closed, captions))

    def _entries(self, dataset_id: str, earlier: Sequence[IndexEntry], progress: Progress) -> list[IndexEntry]:
        """The dataset as it is. Only the rows that were written since the `earlier` entries are read."""
        with self._engine.connect() as db:
            versions = shape_indexes.versions_of_items(db, dataset_id)
        entries = {entry.position: entry for entry in earlier if versions.get(entry.position) == entry.since}
        for rows in item_rows(self._engine, dataset_id, [position for position in versions if position not in entries]):
            progress(len(entries) / len(versions), "reading the dataset")
            entries.update((row.position, entry_of(row)) for row in rows)
        if not entries:
            raise _empty(dataset_id)
        return [entries[position] for position in versions if position in entries]

    def _embedding(
        self, caller: Caller, dataset_id: str, entries: Sequence[IndexEntry], progress: Progress
    ) -> tuple[str, Embedding]:
        """The stored one with its index's id, or a new one if the dataset has drifted from it."""
        with self._engine.connect() as db:
            index = shape_indexes.find(db, dataset_id, "learned_at_count", "examples", "embedding")
        if index and not _is_outgrown(index, len(entries)):
            present = {entry.digest for entry in entries}
            if sum(digest not in present for digest in index.examples) <= DRIFT * len(index.examples):
                return index.id, Embedding.from_bytes(index.embedding)
        positions, examples = [entries[at].position for at in examples_among(len(entries))], list[str]()

        def curves() -> Iterator[Curve]:
            for rows in item_rows(self._engine, dataset_id, positions):
                examples.extend(entry_of(row).digest for row in rows)
                yield from map(curve_in, rows)
            if not examples:
                raise _empty(dataset_id)

        embedding = learn_embedding(curves(), progress)
        with within_quota(self._engine, caller, self._settings) as db:
            return shape_indexes.replace(db, caller.owner, dataset_id, embedding, examples, len(entries)), embedding

    def _vectors(
        self, dataset_id: str, index_id: str, embedding: Embedding, entries: Sequence[IndexEntry]
    ) -> dict[int, tuple[IndexEntry, np.ndarray]]:
        """By position. Those not stored are made from the curves as they are now, which an edit may have changed."""
        with self._engine.connect() as db:
            stored = shape_indexes.vectors(db, index_id, [entry.digest for entry in entries])
        found = {entry.position: (entry, stored[entry.digest]) for entry in entries if entry.digest in stored}
        for rows in item_rows(self._engine, dataset_id, [e.position for e in entries if e.position not in found]):
            made = list(zip(map(entry_of, rows), embedding.vectors(list(map(curve_in, rows)), silent), strict=True))
            with self._engine.begin() as db:
                shape_indexes.add_vectors(db, dataset_id, index_id, {entry.digest: vector for entry, vector in made})
            found.update((entry.position, (entry, vector)) for entry, vector in made)
        return found


def _is_outgrown(index: owned.Record, count: int) -> bool:
    return count > (1 + DRIFT) * index.learned_at_count


def _empty(dataset_id: str) -> InputError:
    return InputError(f"dataset {dataset_id} has no curves to search: it is empty")
