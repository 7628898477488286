"""The CPU time of a search among 100,000 curves, through the application in this process, on SQLite.

Only the embedding's examples are really indexed. The other curves are given noisy copies of their vectors.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from fastapi.testclient import TestClient

from shapegram.app.application import create_app
from shapegram.app.backend import Backend
from shapegram.app.http.service import Service
from shapegram.app.settings import Settings
from shapegram.app.store import datasets, keys, shape_indexes
from shapegram.app.store.database import migrate
from shapegram.app.store.items import MAX_ITEMS, Upload, curve_id
from shapegram.examples.leaves import example_curves
from shapegram.geometry.curve import Curve
from shapegram.retrieval.embedding import examples_among, learn_embedding
from shapegram.work import one_blas_thread, silent


def filled(engine):
    rng, leaves = np.random.default_rng(0), [leaf.points[::4] for leaf in example_curves(250)]
    curves = [Curve(leaves[at % len(leaves)] + rng.random(2), name=f"leaf-{at}") for at in range(MAX_ITEMS)]
    examples = [curves[at] for at in examples_among(MAX_ITEMS)]
    embedding = learn_embedding(examples, silent)
    real = embedding.vectors(examples, silent)
    with engine.begin() as db:
        id = datasets.add(db, keys.FIRST_OWNER, Upload("curves", curves))
        index = shape_indexes.replace(db, keys.FIRST_OWNER, id, embedding, [], MAX_ITEMS)
    for rows in shape_indexes.item_rows(engine, id, range(MAX_ITEMS)):
        vectors = rng.choice(real, len(rows)) + rng.normal(0, 0.05, (len(rows), real.shape[1]))
        made = {
            shape_indexes.entry_of(row).digest: vector / np.linalg.norm(vector)
            for row, vector in zip(rows, vectors, strict=True)
        }
        with engine.begin() as db:
            shape_indexes.add_vectors(db, id, index, made)
    with engine.begin() as db:
        shape_indexes.finish(db, id, index, MAX_ITEMS, [])
    return id


def main():
    with tempfile.TemporaryDirectory() as folder, one_blas_thread:
        backend = Backend(Settings(data_dir=Path(folder)))
        migrate(backend.engine)
        id, http = filled(backend.engine), TestClient(create_app(Service(backend)), "http://127.0.0.1")
        queries = [{"points": leaf.points.tolist()} for leaf in example_curves(10, seed=1)]

        def search(query):
            started = time.process_time()
            http.post(f"/v1/datasets/{id}/neighbours", json={"curves": [query]}).raise_for_status()
            return 1000 * (time.process_time() - started)

        def edit_and_search(position):
            http.patch(f"/v1/datasets/{id}/curves/{curve_id(id, position)}", json=queries[position]).raise_for_status()
            return search(queries[position])

        before = psutil.Process().memory_info().rss
        print(f"first in a process: {search(queries[0]):.0f} ms")
        print(f"memory gained: {(psutil.Process().memory_info().rss - before) >> 20} MB")
        print(f"later: {statistics.median(map(search, queries)):.0f} ms")
        print(f"first after an edit: {statistics.median(map(edit_and_search, range(5))):.0f} ms")


if __name__ == "__main__":
    main()
