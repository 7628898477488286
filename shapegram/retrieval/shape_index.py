"""The library's way to a curve's neighbours."""

from typing import Any

import numpy as np

from shapegram.documents import options_of
from shapegram.io.answers import Answers, Curves, notes_in, warn_of
from shapegram.io.inputs import as_curves, read
from shapegram.io.source import ReadOptions
from shapegram.models.model import working
from shapegram.models.skipping import read_sparingly
from shapegram.progress_bars import Watcher
from shapegram.retrieval.embedding import examples_among, learn_embedding
from shapegram.retrieval.gallery import Caption, Gallery, NeighbourOptions
from shapegram.work import portion


class ShapeIndex:
    """Whatever `read` takes, made ready to be searched by shape. Labels play no part.

    >>> index = shapegram.ShapeIndex("leaves/")
    >>> index.neighbours(shapegram.example_curves(1, seed=1))[0]["neighbours"][0]["label"]
    'linden'
    """

    def __init__(self, curves: Any, *, progress: Watcher = True) -> None:
        self.curves = given = read(curves)
        with working(progress, "Indexing") as report:
            embedding = learn_embedding([given[at] for at in examples_among(len(given))], portion(report, 0, 0.2))
            vectors = embedding.vectors(given, portion(report, 0.2, 1))
        captions = [Caption(curve.id, curve.name, curve.label) for curve in given]
        self._gallery = Gallery(embedding, vectors, np.array([curve.closed for curve in given]), captions)
        self._rows = {curve: row for row, curve in enumerate(given)}

    def neighbours(self, curves: Any = None, *, count: int = 10, progress: Watcher = True) -> Answers:
        """The `count` indexed curves that are most like each of these, nearest first. By default, like each of its own.

        >>> found = shapegram.ShapeIndex("leaves/").neighbours(count=3)
        >>> found[0]["neighbours"][0]["name"], found[0]["neighbours"][0]["distance"]
        ('leaves/linden/1.txt', 0.0)
        >>> found.save("distances.csv")
        """
        chosen = options_of(NeighbourOptions, {"count": count})
        queries = self.curves if curves is None else self._read(curves)
        with working(progress, "Searching") as report:
            answers = self._gallery.answers(queries, [self._rows.get(each) for each in queries], chosen.count, report)
        warn_of(notes_in({"warnings": answers.warnings[len(queries.warnings) :]}))
        return answers

    def _read(self, curves: Any) -> Curves:
        closed = bool(self._gallery.closed.any())
        return read_sparingly(lambda options: as_curves(curves, options=options, closed=closed), ReadOptions())
