"""Users' text, as it is kept."""

import re
import unicodedata

FORMULA = re.compile(r"'*[=+\-@\s]")


def storable(text: str) -> str:
    """Text that any database takes, with accents composed, so that a Mac's folder and a typed label agree."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode().replace("\0", ""))


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
