"""Taking the lists of points out of JSON and into numpy, one at a time.

Decoded whole, a document of points takes ten times its size, and holds the GIL for seconds.
"""

import re
import secrets
import struct

import numpy as np
import orjson

LONGEST_SKELETON = 16_000_000  # A longer list is left in place, for the caller's limits to refuse.

_OPENING = re.compile(rb'"points"\s*:\s*(?=\[\s*\[)')
_IN_NUMBERS = b"0123456789+-.eE \t\r\n"
_UNBRACKET = bytes.maketrans(b"[]", b"  ")


def lift_points(body: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """The body with a token in place of each list of pairs, and each token's array."""
    arrays: dict[str, np.ndarray] = {}
    kept, copied, at, salt = [], 0, 0, secrets.token_hex(8)
    while opening := _OPENING.search(body, at):
        at = _end_of_list(body, opening.end())
        if (points := _pairs(body[opening.end() : at])) is not None:
            token = f"{salt}{len(arrays)}"
            arrays[token] = points
            kept += [body[copied : opening.end()], f'"{token}"'.encode()]
            copied = at
    return b"".join([*kept, body[copied:]]), arrays


def _end_of_list(body: bytes, start: int) -> int:
    """A list of numbers ends at the last bracket before the next key, or the end of its object."""
    stop = len(body)
    for mark in b'"', b"}":
        stop = found if (found := body.find(mark, start, stop)) >= 0 else stop
    return max(body.rfind(b"]", start, stop) + 1, start)


def _pairs(text: bytes) -> np.ndarray | None:
    skeleton = text.translate(None, _IN_NUMBERS)
    if len(skeleton) > LONGEST_SKELETON or skeleton != b"[" + b"[,]," * (len(skeleton) // 4 - 1) + b"[,]]":
        return None
    try:
        numbers = orjson.loads(b"[%b]" % text.translate(_UNBRACKET))
    except orjson.JSONDecodeError:
        return None
    # struct converts a list twice as fast as numpy does.
    return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers)).reshape(-1, 2)
