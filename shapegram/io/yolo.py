"""YOLO's labels: a text file a picture, and a line an object, in fractions of the picture's width and height."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import numpy as np
import yaml

from shapegram.errors import InputError
from shapegram.io.annotations import CORNER, AnnotatedPicture, picture_of
from shapegram.io.archives import IMAGE_SUFFIXES, Member
from shapegram.io.source import Source, listed, malformed, numbered

NAME_LISTS = re.compile(r"(?i).*\.(ya?ml|names)|classes\.txt")
OTHER_SETTINGS = ("obj.data", "notes.json", "train.txt", "val.txt", "valid.txt", "test.txt")
# Exporters let an object stray a little past the frame.
FRACTION = r"(?:-0\.0\d*|0(?:\.\d*)?|1(?:\.0\d*)?|\.\d+|-?\d(?:\.\d+)?e-\d+|[01]\.0+e\+00)"
OBJECT = re.compile(rf"\s*\d+(?:\.0*)?(?:[ \t]+{FRACTION}){{4,}}+[ \t]*(?:\n|\Z)", re.IGNORECASE)


@dataclass
class YoloSettings:
    names: dict[int, str] = field(default_factory=dict)
    has_keypoints: bool = False


def read_labels(sources: Sequence[Source]) -> list[Source]:
    """Reads the YOLO labels among the files, with their settings. Gives the files that are no part of them."""
    labels = [source for source in sources if _holds_labels(source)]
    if not labels:
        return list(sources)
    for source in sources:
        if source.member.suffix == ".txt" and _picture_file(source) and not _text(source).strip():
            labels.append(source)
    lists = [source for source in sources if NAME_LISTS.fullmatch(source.member.path.name)]
    settings: dict[PurePosixPath, YoloSettings] = {}
    for source in sorted(lists, key=lambda source: source.member.suffix.startswith(".y")):
        with source.specimen(source.name):
            if names := _class_names(source.text, is_yaml=source.member.suffix.startswith(".y")):
                settings[source.member.path.parent] = YoloSettings(names, "kpt_shape" in source.text)
    unnamed: set[int] = set()
    for source in labels:
        nearest = next((settings[folder] for folder in source.member.path.parents if folder in settings), None)
        with source.specimen(source.name):
            _read(source, nearest or YoloSettings(), unnamed)
        source.release()
    if unnamed:
        numbers = listed([str(number) for number in sorted(unnamed)])
        labels[0].warn(labels[0].name, f"no data.yaml or classes.txt names class {numbers}, so the number is the label")

    used = {source.name for source in (*labels, *lists)}.union(*(source.pictures for source in labels))
    folders = {PurePosixPath(name).parent for source in labels for name in source.pictures}
    rest = []
    for source in sources:
        if source.name in used or source.member.path.name.lower() in OTHER_SETTINGS:
            continue
        if source.member.suffix in IMAGE_SUFFIXES and source.member.path.parent in folders:
            source.skip(source.name, "the pictures beside it have YOLO labels, and it has none")
        else:
            rest.append(source)
    return rest


def _holds_labels(source: Source) -> bool:
    if source.member.suffix != ".txt" or source.options.layout != "auto":
        return False
    first = OBJECT.match(_text(source))
    return first is not None and "." in first[0]


def _text(source: Source) -> str:
    """Decoded aside, since the file may be another reader's."""
    with suppress(InputError):
        return replace(source, warnings=[]).text
    return ""


def _read(source: Source, settings: YoloSettings, unnamed: set[int]) -> None:
    member = _picture_file(source)
    picture = member and picture_of(source, member)
    if not (picture and picture.member):
        raise InputError(
            "it holds YOLO labels, which are fractions of a picture's width and height; give the picture "
            f"{source.member.path.stem} too, or set layout=xyxy if these are plain coordinates"
        )
    lines = [line.split() for line in source.text.split("\n") if line.strip()]
    source.count("pictures with no object", not lines)
    for cells, name in zip(lines, numbered(picture.member.name, len(lines)), strict=True):
        with source.specimen(name), malformed("as a line of YOLO labels"):
            number, values = int(float(cells[0])), np.array(cells[1:], float)
            # A pose is a box, and then its keypoints.
            points = _outline(picture, values[:4] if settings.has_keypoints else values)
            label = settings.names.get(number, str(number))
            source.add(points, name, closed=True, label=label, aliases=[source.name], **picture.details)
            if number not in settings.names:
                unnamed.add(number)


def _outline(picture: AnnotatedPicture, values: np.ndarray) -> np.ndarray:
    # A prediction ends with its confidence.
    pairs = values[: len(values) // 2 * 2].reshape(-1, 2)
    if not (abs(pairs - 0.5) < 0.6).all():
        raise InputError("its coordinates are not fractions from 0 to 1")
    pairs = pairs * np.array(picture.size)
    if len(pairs) != 2:
        return pairs + CORNER
    centre, size = pairs
    return picture.outline_in(*(centre - size / 2), *(centre + size / 2))


def _picture_file(source: Source) -> Member | None:
    *folders, _ = ("images" if part.lower() == "labels" else part for part in source.member.path.parts)
    return source.picture_files.find("/".join([*folders, source.member.path.stem]), source.member)


def _class_names(settings: str, *, is_yaml: bool) -> dict[int, str]:
    """From a name a line, or from the key `names` of YAML, which is a list or maps numbers to names."""
    if not is_yaml:
        return dict(enumerate(line.strip() for line in settings.strip().splitlines()))
    try:
        document = yaml.load(settings, yaml.BaseLoader)  # It makes only text, so a class may be called "no".
    except (yaml.YAMLError, RecursionError):
        return {}
    names = document.get("names") if isinstance(document, dict) else None
    entries = names.items() if isinstance(names, dict) else enumerate(names) if isinstance(names, list) else ()
    return {
        int(key): name for key, name in entries if re.fullmatch(r"\d{1,9}", str(key)) and name and isinstance(name, str)
    }
