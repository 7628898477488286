"""Classifying what came from files, where one specimen that a model cannot take must not fail the rest."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from shapegram.errors import InputError, LimitError
from shapegram.io.answers import Answers, notes_in, warn_of
from shapegram.io.inputs import as_curves
from shapegram.io.paths import paths_in
from shapegram.io.source import ReadOptions

Classify = TypeVar("Classify", bound=Callable[..., Answers])
Found = TypeVar("Found")


class SparingOptions(ReadOptions):
    skips_oversize = True


def read_sparingly(read: Callable[[ReadOptions], Found], options: ReadOptions) -> Found:
    """What `read` gives when a file that is past a limit is only skipped. If none is left, the limit refuses them."""
    try:
        return read(SparingOptions(**options.model_dump(include=set(ReadOptions.model_fields), exclude_unset=True)))
    except LimitError:
        raise
    except InputError:
        return read(options)


def usable_results(
    classify: Callable[[Sequence[Any]], Sequence[Any]], specimens: Sequence[Any]
) -> tuple[list[Any], list[dict[str, str]]]:
    """The results, and the name and reason of each specimen that is refused. Halving finds those in few calls."""
    try:
        return list(classify(specimens)), []
    except InputError as error:
        if len(specimens) == 1:
            return [], [{"name": specimens[0].name or "a curve with no name", "reason": str(error)}]
    middle = len(specimens) // 2
    first, second = usable_results(classify, specimens[:middle]), usable_results(classify, specimens[middle:])
    return first[0] + second[0], first[1] + second[1]


def skipping_unusable(classify: Classify) -> Classify:
    """For a model's method. Curves in hand are matched to their results by position, so they still fail together."""

    @functools.wraps(classify)
    def of_files_too(model: Any, items: Any, **options: Any) -> Answers:
        if not paths_in(items):
            return classify(model, items, **options)
        curves = read_sparingly(lambda chosen: as_curves(items, options=chosen), ReadOptions())
        answers, refused = usable_results(lambda some: classify(model, some, **options), curves)
        if not answers:
            raise InputError(refused[0]["reason"])
        warn_of(notes := notes_in({"skipped": refused}))
        return Answers(answers, **notes_in(curves.notes, notes))

    return cast(Classify, of_files_too)
