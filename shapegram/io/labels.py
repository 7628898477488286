"""The labels that files get from where they lie and what they are called."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from pathlib import PurePosixPath

from shapegram.io.archives import Member
from shapegram.io.source import Source
from shapegram.io.text import storable

HOUSEKEEPING = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|data(set)?|images?|imgs?|photos?|pictures?|scans?|masks?|labels"
    r"|annotations?|outlines|raw|originals?|cropped|jpe?g|png|tiff?|csv|tps|archive)[\W_]*\d*|(batch|part)[\W_]*\d+"
)
DATE = re.compile(r"(19|20)\d\d([\W_]?\d\d){0,2}|(\d\d?[\W_]){1,2}(19|20)\d\d")
ASPECT = re.compile(
    r"\d+|dorsal|ventral|lateral|a[db]axial|upper|lower|top|bottom|front|back|left|right|(fe)?males?"
    r"|north|south|east|west|spring|summer|autumn|fall|winter"
)


class FolderRank(IntEnum):
    """How likely a folder is to be a label, from the least."""

    HOUSEKEEPING = 0
    DATE = 1
    AROUND_EVERY_FILE = 2
    ASPECT = 3
    NUMBERED_NAME = 4
    NAME = 5


def label_of(source: Source, name: str | None, stated: str | None, folder: str | None) -> str | None:
    match source.options.labels_from:
        case "folder":
            label = source.member.folder or folder
        case "file":
            label = source.member.path.stem
        case "name":
            last = PurePosixPath((name or "").split("#")[0]).name
            label = re.sub(r"\.[A-Za-z]{2,7}$", "", last).rstrip("0123456789").rstrip(" _-.")
        case _:
            return (folder if source.folder_first else None) or stated or folder
    return storable(label or "").strip() or None


class Folders:
    """Which of the folders and zips around each file is most like a label."""

    def __init__(self, sources: Sequence[Source]) -> None:
        around = [set(parts) for source in sources if (parts := source.member.path.parent.parts)]
        self.shared = set.intersection(*around) if around else set()

    def label(self, source: Source) -> str | None:
        ranked = _ranked(source.member, self.shared)
        return storable(ranked[0][1]).strip() or None if ranked else None

    def warn_of_doubt(self, labelled: Iterable[Source]) -> None:
        """Once, for the first of these files that lies in two folders of which either could be its label."""
        for source in labelled:
            ranked = _ranked(source.member, self.shared)
            rivals = list(dict.fromkeys(name for rank, name in ranked if rank >= FolderRank.ASPECT))
            if len(rivals) > 1 and source.options.labels_from == "auto":
                source.warn(
                    source.name,
                    f"its label is the folder {rivals[0]!r} and not {rivals[1]!r}, and likewise for the other files; "
                    "if that is wrong, give a table of labels, or set labels_from=folder for the nearest folder",
                )
                return


def _ranked(member: Member, shared: set[str]) -> list[tuple[FolderRank, str]]:
    """The best first, and among equals the nearest."""
    ranked = []
    for part in reversed(member.path.parent.parts):
        is_zip = part.lower().endswith(".zip")
        name = part[:-4] if is_zip else part
        rank = _rank(name.casefold())
        # ImageJ saves a zip for each picture, so that is no label.
        of_a_picture = member.suffix == ".roi" and (member.folder or rank < FolderRank.NAME or "roiset" in name.lower())
        if not (is_zip and (part in shared or rank == FolderRank.HOUSEKEEPING or of_a_picture)):
            ranked.append((min(rank, FolderRank.AROUND_EVERY_FILE) if part in shared else rank, name))
    return sorted(ranked, key=lambda entry: -entry[0])


def _rank(name: str) -> FolderRank:
    patterns = (HOUSEKEEPING, FolderRank.HOUSEKEEPING), (DATE, FolderRank.DATE), (ASPECT, FolderRank.ASPECT)
    otherwise = FolderRank.NUMBERED_NAME if re.search(r"\d", name) else FolderRank.NAME
    return next((rank for pattern, rank in patterns if pattern.fullmatch(name)), otherwise)
