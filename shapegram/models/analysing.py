"""A study in one call, for a notebook."""

from typing import Any

import orjson

from shapegram.documents import dumps, options_of
from shapegram.io.answers import notes_in, warn_of
from shapegram.io.inputs import as_curves
from shapegram.io.study_files import Study
from shapegram.progress_bars import Watcher, watched
from shapegram.studies.whole_study import StudyOptions, study_of


def analyse(specimens: Any, labels: Any = None, *, progress: Watcher = True, **options: Any) -> Study:
    """The shape space of whatever `read` takes, with tests of what explains it. The options are in docs/studies.md.

    >>> test = shapegram.analyse("leaves/", terms=["label"])["tests"][0]
    >>> test["term"], test["p"]
    ('label', 0.001)
    """
    chosen, curves = options_of(StudyOptions, options), as_curves(specimens, labels)
    with watched(progress, "Analysing") as report:
        found = orjson.loads(dumps(study_of(curves, chosen, report)))
    warn_of(notes_in(found))
    return Study(found | notes_in(curves.notes, found))
