"""Finding the specimens that a table's column names, however it spells them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shapegram.io.archives import IMAGE_SUFFIXES

OTHER_SUFFIXES = ".asc .chc .coo .cr2 .csv .dat .dng .dxf .fcsv .geojson .json .mrk.json .nef .npy .nts .psd .pts .roi"
OTHER_SUFFIXES += " .svg .tab .tps .tsv .txt .xlsx .xy .zip"
SUFFIX = re.compile(f"({'|'.join(map(re.escape, [*IMAGE_SUFFIXES, *OTHER_SUFFIXES.split()]))})$")
WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:\.0)?")

Names = Sequence[str | None]


class NameMatch(NamedTuple):
    """The specimens that a cell names. The lower its `looseness`, the more surely it means them."""

    specimens: list[int]
    looseness: tuple[int, int]


class SpecimenNames:
    """Each specimen has several kinds of name, such as its own, its picture's and its file's, the most exact first."""

    def __init__(self, specimens: Iterable[Names] = ()) -> None:
        self.specimens: list[Names] = []
        self._by_kind: dict[int, dict[str, list[int]]] = defaultdict(dict)
        self._whole: set[str] = set()
        self.extend(specimens)

    def extend(self, specimens: Iterable[Names]) -> None:
        spelled: dict[str, list[str]] = {}
        for names in specimens:
            for kind, name in enumerate(names):
                if name:
                    keys = spelled.get(name) or spelled.setdefault(name, spellings(name))
                    self._whole.update(key for key in keys if "/" not in keys[0])
                    for key in keys:
                        self._by_kind[kind].setdefault(key, []).append(len(self.specimens))
            self.specimens.append(names)

    def matches(self, cells: Iterable[str]) -> dict[str, NameMatch]:
        """For those cells of one column that name something."""
        spelled = {cell: spellings(cell) for cell in set(cells) if cell}
        by_kind = [self._of_kind(kind, spelled) for kind in sorted(self._by_kind)]
        # 7 may be a TPS file's ID=7 or its picture 007.jpg. The kind that explains more of the column is meant.
        found: dict[str, NameMatch] = {}
        for matches in sorted(by_kind, key=len, reverse=True):
            found = matches | found
        return found

    def _of_kind(self, kind: int, spelled: dict[str, list[str]]) -> dict[str, NameMatch]:
        known = self._by_kind[kind]
        keys = {cell: key for cell, own in spelled.items() if (key := next(filter(known.__contains__, own), None))}
        # Where the table's folders are the files' folders, c/1.png does not name b/1.png.
        if any("/" in key for key in keys.values()):
            keys = {
                cell: key
                for cell, key in keys.items()
                if "/" in key or "/" not in spelled[cell][0] or key in self._whole
            }
        return {cell: NameMatch(known[key], (kind, spelled[cell].index(key))) for cell, key in keys.items()}


def spellings(name: str) -> list[str]:
    """The most exact first: with fewer and fewer folders, without its extension, and without its leading zeros."""
    parts = unicodedata.normalize("NFKC", name).replace("\\", "/").casefold().replace(".zip/", "/").split("/")[-8:]
    keys = []
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        bare = SUFFIX.sub("", path)
        folders, slash, last = bare.rpartition("/")
        number = WHOLE_NUMBER.fullmatch(last[:40]) if len(last) <= 40 else None
        keys += [path, bare, folders + slash + number[1] if number else bare]
    return list(dict.fromkeys(filter(None, keys))) or [name]
