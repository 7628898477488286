"""How users' text is written so that other programs take it as text, and read back unchanged."""

import json
import re
from typing import Any

from shapegram.geometry.curve import Curve
from shapegram.io.source import malformed

FORMULA = re.compile(r"'*[=+\-@\s]")
# Momocs and geomorph look for these anywhere in a line.
TPS_KEYWORDS = re.compile("LM|ID|IMAGE|SCALE|CURVE|POINTS|OUTLINES")
# Names the TPS comment and the SVG attribute that hold what those formats have no place for.
MARK = "shapegram"


def guarded(cell: str | None) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if cell and FORMULA.match(cell) else cell or ""


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def details_of(curve: Curve) -> str:
    """All but the points, as one line of JSON with no TPS keyword in it."""
    details = {"name": curve.name, "label": curve.label, "closed": curve.closed, "scale": curve.scale}
    line = json.dumps(details | {"landmarks": curve.landmarks})
    # Hex digits are written in lower case, so a capital is never part of an escape.
    return TPS_KEYWORDS.sub(lambda word: "".join(f"\\u{ord(letter):04x}" for letter in word[0]), line)


def read_details(details: str | dict[str, Any]) -> dict[str, Any]:
    """The same fields, from that line or from a curve in JSON, as arguments of `Source.add`."""
    with malformed("JSON for a curve"):
        fields = json.loads(details) if isinstance(details, str) else details
        if not isinstance(closed := fields.get("closed", True), bool):
            raise TypeError(f"closed is {closed!r}, not true or false")
        return {
            "name": text_or_none(fields.get("name")),
            "label": text_or_none(fields.get("label")),
            "closed": closed,
            "scale": None if fields.get("scale") is None else float(fields["scale"]),
            "landmarks": {str(name): (float(x), float(y)) for name, (x, y) in (fields.get("landmarks") or {}).items()},
            "verbatim": True,
        }


def text_or_none(value: object) -> str | None:
    return None if value is None else str(value)
