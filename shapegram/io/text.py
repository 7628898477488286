"""Users' text, as it is kept."""

import re
import unicodedata

FORMULA = re.compile(r"'*[=+\-@\s]")
# Marks a column of `data` whose key would pass for one of a table's own headings.
DATA_PREFIX = "data."


def storable(text: str) -> str:
    """Text that any database takes, with accents composed, so that a Mac's folder and a typed label agree."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode().replace("\0", ""))


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
