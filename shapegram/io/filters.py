"""Choosing specimens by their label, group, name, id or data."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

from shapegram.errors import InputError
from shapegram.geometry.curve import as_text
from shapegram.io.escaping import data_key

Item = TypeVar("Item")
Test = Callable[[Any], bool]

OWN_FIELDS = "label", "group", "name", "id"
FORMS = 'a value, a list of values, null for no value, {"min": …, "max": …} or {"not": …}'
KEYS_SHOWN = 20


class Filter:
    """Conditions that must all hold. `data.label` names a key of `data` that one of the own fields would hide."""

    def __init__(self, conditions: Mapping[str, Any]) -> None:
        self._tests = {key: _test(key, condition) for key, condition in conditions.items()}

    def among(self, described: Iterable[tuple[Item, Mapping[str, Any]]]) -> list[Item]:
        """The items whose fields meet the conditions. A key that none of them has is taken for a slip."""
        chosen: list[Item] = []
        known: set[str] = set()
        is_empty = True
        for item, fields in described:
            is_empty = False
            data = fields.get("data") or {}
            known.update(data)
            values = (fields.get(key) if key in OWN_FIELDS else data.get(data_key(key)) for key in self._tests)
            if all(test(value) for test, value in zip(self._tests.values(), values, strict=True)):
                chosen.append(item)
        unknown = [key for key in self._tests if key not in OWN_FIELDS and data_key(key) not in known]
        if unknown and not is_empty:
            offered = ", ".join([*OWN_FIELDS, *sorted(known)[:KEYS_SHOWN]])
            raise InputError(f"no specimen has {unknown[0]!r:.60} in its data; choose by one of: {offered:.1000}")
        return chosen


def _test(key: str, condition: Any) -> Test:
    if not isinstance(condition, Mapping):
        return _one_of(key, condition)
    if condition.keys() == {"not"}:
        excluded = _test(key, condition["not"])
        return lambda value: not excluded(value)
    bounds = {name: bound for name, bound in condition.items() if bound is not None}
    low, high = bounds.get("min", -math.inf), bounds.get("max", math.inf)
    is_range = condition and condition.keys() <= {"min", "max"} and isinstance(low, Real) and isinstance(high, Real)
    if not is_range:
        raise _malformed(key, condition)
    return lambda value: low <= _number(value) <= high


def _one_of(key: str, condition: Any) -> Test:
    """Text is matched exactly. A number is matched by any way of writing it, since a command line has only text."""
    wanted = list(condition) if isinstance(condition, Iterable) and not isinstance(condition, str) else [condition]
    if not all(value is None or isinstance(value, str | Real) for value in wanted):
        raise _malformed(key, condition)
    texts = {str(value).lower() if isinstance(value, bool) else as_text(value) for value in wanted}
    numbers = {_number(text) for text in texts}
    return lambda value: value in (texts if value is None or isinstance(value, str) else numbers)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _malformed(key: str, condition: object) -> InputError:
    return InputError(f"the condition on {key!r:.60} is {condition!r:.60}; give {FORMS}")
