"""How users' text is written so that other programs take it as text, and read back unchanged."""

import json
import re
from collections.abc import Collection
from typing import Any

from shapegram.geometry.curve import Curve, fields_in
from shapegram.io.source import malformed
from shapegram.io.text import DATA_PREFIX, FORMULA

# Momocs and geomorph look for these anywhere in a line.
TPS_KEYWORDS = re.compile("LM|ID|IMAGE|SCALE|CURVE|POINTS|OUTLINES")
# Names the TPS comment and the SVG attribute that hold what those formats have no place for.
MARK = "shapegram"
LEADING = "leading_landmarks"


def guarded(cell: str | None) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if cell and FORMULA.match(cell) else cell or ""


def data_heading(key: str, taken: Collection[str]) -> str:
    """The column for a key of `data`, which must not pass for one of the table's own, that are `taken`."""
    is_ambiguous = key.strip().casefold() in taken or not key or key.startswith(DATA_PREFIX)
    return DATA_PREFIX + key if is_ambiguous else key


def data_key(heading: str) -> str:
    return heading.removeprefix(DATA_PREFIX)


def details_of(curve: Curve, leading: int | None = None) -> str:
    """All but the points, as one line of JSON with no TPS keyword in it.

    `leading` is how many landmarks stand before the points in a TPS block.
    """
    details = curve.to_json() | {"points": None, LEADING: leading}
    line = json.dumps({name: value for name, value in details.items() if value not in (None, {})})
    # Hex digits are written in lower case, so a capital is never part of an escape.
    return TPS_KEYWORDS.sub(lambda word: "".join(f"\\u{ord(letter):04x}" for letter in word[0]), line)


def read_details(details: str | dict[str, Any]) -> dict[str, Any]:
    """The same fields, from that line or from a curve in JSON, as arguments of `Source.add`."""
    with malformed("JSON for a curve"):
        fields = fields_in(json.loads(details) | {LEADING: None} if isinstance(details, str) else details)
        if not isinstance(closed := fields.get("closed", True), bool):
            raise TypeError(f"closed is {closed!r}, not true or false")
        return {
            **{name: text_or_none(fields.get(name)) for name in ("id", "name", "label", "group", "axes", "picture")},
            "closed": closed,
            "scale": None if fields.get("scale") is None else float(fields["scale"]),
            "landmarks": {str(name): (float(x), float(y)) for name, (x, y) in (fields.get("landmarks") or {}).items()},
            "data": fields.get("data"),
            "verbatim": True,
        }


def leading_landmarks(comment: str) -> int:
    """How many pairs of a TPS block with this comment are landmarks, and not points. By default, all its landmarks."""
    with malformed("JSON for a curve"):
        details = json.loads(comment.removeprefix(MARK))
        return int(details.get(LEADING, len(details.get("landmarks") or {})))


def text_or_none(value: object) -> str | None:
    return None if value is None else str(value)
