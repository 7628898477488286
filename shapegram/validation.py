"""Checking documents, with errors that name the field."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from shapegram.errors import InputError

Checked = TypeVar("Checked")


def validated(schema: TypeAdapter[Checked], given: object, name: str) -> Checked:
    try:
        return schema.validate_python(given)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        shown = "" if isinstance(problem["input"], dict | list) else f" (it is {problem['input']!r:.60})"
        raise InputError(f"{name}{where}: {problem['msg']}{shown}") from None
