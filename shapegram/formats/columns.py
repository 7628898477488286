"""What a table's headings mean."""

import re
from collections.abc import Sequence

# In order of preference, where a table has several.
LABELS = ("label", "class", "classname", "species", "category", "taxon", "group", "genus", "variety", "type")
NAMES = (
    "name", "specimen", "sample", "individual", "ind", "file", "filename", "image", "img", "id", "shape", "outline",
    "contour", "curve", "object", "polygon", "roi", "cell", "part", "frame", "slice",
)  # fmt: skip
ORDERS = ("point", "pt", "coord", "vertex", "node", "order", "index", "idx", "seq", "landmark", "lm", "n", "i")
AXES = {"lon": "x", "long": "x", "longitude": "x", "easting": "x", "col": "x", "column": "x", "axis1": "x"}
AXES |= {"lat": "y", "latitude": "y", "northing": "y", "row": "y", "axis0": "y"}
AXIS_WORDS = r"(?:coord(?:inate)?s?|pos(?:ition)?|point|value|val|raw|px|pixels?|[mcuµ]?m)?"


def plain(heading: str) -> str:
    """A heading without its case, punctuation and unit in brackets."""
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading[:200].casefold())


def axis_column(header: Sequence[str], axis: str) -> int | None:
    """The column of x, y or z in a table of one point a row."""
    headings = [plain(heading) for heading in header]
    for matches in (
        axis.__eq__,
        re.compile(f"{AXIS_WORDS}{axis}{AXIS_WORDS}").fullmatch,
        lambda h: AXES.get(h) == axis,
    ):
        # R heads a column of row numbers "X", so the exact spelling goes first.
        columns = [index for index, heading in enumerate(headings) if matches(heading)]
        if columns:
            return next((index for index in columns if header[index] == axis), columns[-1])
    return None


def columns_of(header: Sequence[str], kinds: Sequence[str]) -> list[int]:
    """The columns that have one of these headings, alone or as in `specimen_id`, in order of preference."""
    headings = [re.sub(r"(?<=.)(id|name|no|nr|num|number|index)$", "", plain(heading)) for heading in header]
    return [index for kind in kinds for index, heading in enumerate(headings) if heading == kind]


def label_column(header: Sequence[str], wanted: str | None, besides: int | None = None) -> int | None:
    if wanted:
        columns = [index for index, heading in enumerate(header) if heading.casefold() == wanted.strip().casefold()]
    else:
        columns = columns_of(header, LABELS)
    return next((index for index in columns if index != besides), None)
