"""JSON bodies, within a limit on their values."""

import codecs
from typing import Any

import pydantic_core

from shapegram.errors import InputError, LimitError
from shapegram.formats.json_points import lift_points

MAX_VALUES = 16_000_000


def read_object(body: bytes) -> dict[str, Any]:
    """NaN and Infinity are let through, so that the error can name the curve or field that has one."""
    if not body.strip():
        raise InputError("the request has no body; send a JSON object")
    if body.count(b",") + body.count(b"[") + body.count(b"{") > MAX_VALUES:
        raise LimitError(f"the JSON is over the limit of {MAX_VALUES:,} values, apart from points; send less at a time")
    try:
        value = pydantic_core.from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=True)
    except ValueError as error:
        raise InputError(f"the body is not JSON ({error}); send JSON, or files as multipart `file` parts") from None
    if not isinstance(value, dict):
        raise InputError('the body must be a JSON object, such as {"curves": [...]}')
    return value


def read_with_points(body: bytes) -> dict[str, Any]:
    """As `read_object`, but the points of each of "curves" are an array, where they are plain pairs of numbers."""
    rest, arrays = lift_points(body)
    try:
        value = read_object(rest)
    except LimitError:
        raise
    except InputError:
        return read_object(body)  # For the error's true line and column.
    curves = value.get("curves")
    for curve in curves if isinstance(curves, list) else ():
        if isinstance(curve, dict) and isinstance(token := curve.get("points"), str):
            curve["points"] = arrays.get(token, token)
    return value
