"""JSON bodies, whose lists of points go to numpy one curve at a time.

Decoded whole, a body of points takes ten times its size, and holds the GIL for seconds.
"""

import codecs
import re
import secrets
from typing import Any

import numpy as np
import orjson
import pydantic_core

from vision.errors import InputError, LimitError

MAX_VALUES = 16_000_000

_OPENING = re.compile(rb'"points"\s*:\s*(?=\[\s*\[)')
_CLOSING = re.compile(rb"\]\s*\]")
_IN_NUMBERS = b"0123456789+-.eE \t\r\n"
_UNBRACKET = bytes.maketrans(b"[]", b"  ")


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
    rest, arrays = _lift_points(body)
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


def _lift_points(body: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """The body with a token in place of each list of pairs, and each token's array."""
    arrays: dict[str, np.ndarray] = {}
    kept, copied, at, salt = [], 0, 0, secrets.token_hex(8)
    while (opening := _OPENING.search(body, at)) and (closing := _CLOSING.search(body, opening.end())):
        at = closing.end()
        if (points := _pairs(body[opening.end() : at])) is not None:
            token = f"{salt}{len(arrays)}"
            arrays[token] = points
            kept += [body[copied : opening.end()], f'"{token}"'.encode()]
            copied = at
    return b"".join([*kept, body[copied:]]), arrays


def _pairs(text: bytes) -> np.ndarray | None:
    skeleton = text.translate(None, _IN_NUMBERS)
    if len(skeleton) > MAX_VALUES or skeleton != b"[" + b"[,]," * (len(skeleton) // 4 - 1) + b"[,]]":
        return None
    try:
        numbers = orjson.loads(b"[%b]" % text.translate(_UNBRACKET))
    except orjson.JSONDecodeError:
        return None
    return np.fromiter(numbers, np.float64, len(numbers)).reshape(-1, 2)
