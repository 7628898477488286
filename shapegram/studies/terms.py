"""What may explain shape: a specimen's label, its size, or a column of its data."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from shapegram.errors import InputError, LimitError

MAX_LEVELS = 200
Fields = Mapping[str, Any]


class ModelTerm(NamedTuple):
    name: str
    levels: list[str] | None  # None for a number.
    values: np.ndarray  # Numbers, or indices into `levels`.

    @property
    def columns(self) -> np.ndarray:
        if self.levels is None:
            return ((self.values - self.values.mean()) / self.values.std())[:, None]
        return np.eye(len(self.levels))[self.values]


def model_terms(
    specimens: Sequence[Fields], names: Sequence[str] | None, factors: Collection[str]
) -> tuple[list[ModelTerm], np.ndarray]:
    """The terms, and the indices of the specimens that have a value for all of them. `size` is taken as its log."""
    if names is None:
        names = ["label"] if len({each.get("label") for each in specimens} - {None, ""}) > 1 else []
    if len(set(names)) < len(names):
        raise InputError("a term is named twice; give each once")
    if stray := [name for name in factors if name not in names or name == "size"]:
        raise InputError(f"the factor {stray[0]!r:.60} must be one of the terms, and not size")
    columns = [_column(specimens, name) for name in names]
    rows = np.flatnonzero([all(column[at] is not None for column in columns) for at in range(len(specimens))])
    named = zip(names, columns, strict=True)
    return [_term(name, [column[at] for at in rows], name in factors) for name, column in named], rows


def _column(specimens: Sequence[Fields], name: str) -> list[Any]:
    if name == "size":
        scaled = any(each.get("scale") for each in specimens)
        return [None if scaled and not each.get("scale") else np.log(each["size"]) for each in specimens]
    values = [(each if name == "label" else each.get("data") or {}).get(name) for each in specimens]
    if all(value in (None, "") for value in values):
        keys = ", ".join(sorted({key for each in specimens for key in each.get("data") or {}})) or "it has none"
        raise InputError(f"no specimen has {name!r:.60}; a term is label, size or a key of data: {keys:.300}")
    return [None if value == "" else value for value in values]


def _term(name: str, values: list[Any], is_factor: bool) -> ModelTerm:
    if len(set(values)) < 2:
        raise InputError(f"{name!r:.60} does not vary among the {len(values):,} specimens that have every term")
    texts = [value for value in values if isinstance(value, str)]
    if not texts and not is_factor:
        return ModelTerm(name, None, np.array(values, float))
    if len(texts) < len(values) and not is_factor:
        raise InputError(
            f"{name!r:.60} holds both numbers and text, such as {texts[0]!r:.60}; correct it, or name it in factors"
        )
    written = [value if isinstance(value, str) else f"{value:.16g}" for value in values]
    levels = {level: index for index, level in enumerate(sorted(set(written)))}
    if len(levels) > MAX_LEVELS:
        raise LimitError(f"{name!r:.60} has {len(levels):,} levels, and a term may have {MAX_LEVELS}; give other terms")
    return ModelTerm(name, list(levels), np.array([levels[value] for value in written]))
