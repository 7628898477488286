"""Any files as curves, or as photographs. What cannot be used is listed, and the rest goes in."""

import importlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve, Skipped
from shapegram.io import descriptions, tables, yolo
from shapegram.io.archives import IMAGE_SUFFIXES, unpack
from shapegram.io.cells import label_column
from shapegram.io.foreign_formats import refuse_foreign
from shapegram.io.images import ImageFile, open_image
from shapegram.io.labels import Folders, label_of
from shapegram.io.scene_refusal import refuse_scenes
from shapegram.io.source import Budget, FoundCurve, PictureFiles, ReadOptions, Source, listed
from shapegram.io.specimen_names import Names, SpecimenNames
from shapegram.work import parallel_map

# Each reader is a module with a `read(source)`, imported on first use because some of their libraries load slowly.
BY_SUFFIX = {".tps": "tps", ".nts": "nts", ".dta": "nts", ".chc": "chain_codes", ".roi": "imagej", ".dxf": "dxf"}
BY_SUFFIX |= {".csv": "tables", ".tsv": "tables", ".svg": "svg_files", ".svgz": "svg_files", ".fcsv": "slicer"}
BY_SUFFIX |= dict.fromkeys((".geojson", ".json", ".jsonl", ".ndjson"), "json_files")
BY_SIGNATURE = {
    "tracing": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP|\x93NUMPY|.{4}ftyphe",
    "imagej": rb"Iout",
    "dxf": rb"AutoCAD Binary DXF",
}
BY_OPENING = {
    "stereomorph": r"\A\s*<shapes type=list",
    "svg_files": r"\A\s*<",
    "json_files": r"\A\s*(\{|\[\s*[\[{\]])",
    "tps": r"(?im)^[ \t]*LM3?[ \t]*=[ \t]*\d",
    "chain_codes": r"( [0-7]){30}",
}
TABLE_SUFFIXES = {"", ".asc", ".coo", ".dat", ".pts", ".tab", ".txt", ".xy"}
FORMATS = "TPS, NTS, CHC, CSV or text, xlsx, StereoMorph, 3D Slicer, "
FORMATS += "ImageJ ROI, SVG, DXF, JSON, GeoJSON, COCO, LabelMe, a mask or a scan"


class Reading(NamedTuple):
    """What some files held."""

    items: list[Any]  # Curves, or photographs.
    skipped: list[Skipped]  # Specimens and files that were lost.
    warnings: list[Skipped]  # What was kept on an assumption that may be wrong.
    counts: dict[str, int]  # Of what was left out and is no specimen, such as specks and holes.
    pictures: dict[str, bytes]  # The content of each picture that a curve names as its own.


def read_curves(files: Sequence[tuple[str, bytes]], options: ReadOptions | None = None) -> Reading:
    """The curves in (name, content) files, in their order."""
    sources, skipped = sources_of(files, options)
    unread = yolo.read_labels(sources)
    for source in unread:
        if source.member.suffix not in IMAGE_SUFFIXES:
            _read(source)
    annotated = {name for source in sources if source.found for name in source.pictures}
    pictures = [source for source in unread if source.member.suffix in IMAGE_SUFFIXES]
    parallel_map(_read, [source for source in pictures if source.name not in annotated])
    refuse_scenes(sources)
    _read_tables_that_name_nothing(sources)

    found = [(source, item) for source in sources for item in source.found]
    said = _described(
        sources, [(source, item.curve.name, item.curve.label) for source, item in found], _names_in(sources)
    )
    for (_, item), description in zip(found, said, strict=True):
        item.curve = with_description(item.curve, description)
    _settle_doubtful_ends([item for _, item in found])
    reading = gathered([item.curve for _, item in found], skipped, sources)
    if not found:
        raise _nothing_usable("outline", reading.skipped)
    check_label_column(sources)
    return reading


def read_images(files: Sequence[tuple[str, bytes]], options: ReadOptions | None = None) -> Reading:
    """The photographs in (name, content) files, each checked and kept as it is."""
    sources, skipped = sources_of(files, options)
    contents = parallel_map(_photograph, sources)
    kept = [(source, content) for source, content in zip(sources, contents, strict=True) if content]
    names = ([None, source.name] for source, _ in kept)
    said = _described(sources, [(source, source.name, None) for source, _ in kept], names)
    images = [ImageFile(source.name, each.label, content) for (source, content), each in zip(kept, said, strict=True)]
    reading = gathered(images, skipped, sources)
    if not images:
        raise _nothing_usable("photograph", reading.skipped)
    check_label_column(sources)
    return reading


def sources_of(files: Sequence[tuple[str, bytes]], options: ReadOptions | None) -> tuple[list[Source], list[Skipped]]:
    options = options or ReadOptions()
    members, skipped = unpack(files, options.encoding)
    budget, pictures = Budget(), PictureFiles(members)
    return [Source(member, options, budget, pictures) for member in members], skipped


def gathered(items: list[Any], skipped: list[Skipped], sources: Sequence[Source]) -> Reading:
    """The items, with all that the sources have to say."""
    named = {item.picture for item in items if isinstance(item, Curve)}
    return Reading(
        items,
        skipped + [entry for source in sources for entry in source.skipped],
        [entry for source in sources for entry in source.warnings],
        dict(sum((source.counts for source in sources), Counter[str]())),
        {source.name: source.member.read() for source in sources if source.name in named},
    )


def open_tables(source: Source) -> bool:
    """Whether the file is a table, which then becomes the source's `table`."""
    with source.specimen(source.name):
        if source.member.suffix not in IMAGE_SUFFIXES and _reader_of(source) == "tables":
            source.table = tables.parse(source)
    source.release()
    return source.table is not None


def names_of(curve: Curve, aliases: Sequence[str] = (), file: str | None = None) -> Names:
    """What a side table may call a curve. Its id and its name come first, and its file comes last."""
    whole = (curve.name or "").partition("#")[0]
    return [curve.id, curve.name, whole, *aliases, curve.picture, file or whole]


def with_description(curve: Curve, said: descriptions.Description | None) -> Curve:
    if said is None or said == descriptions.Description(curve.label):
        return curve
    return replace(curve, label=said.label or curve.label, group=said.group or curve.group, data=curve.data | said.data)


def check_label_column(sources: Sequence[Source]) -> None:
    wanted = sources[0].options.label_column
    headings = sorted({heading for source in sources for heading in source.headings if heading})
    if wanted and label_column(headings, wanted) is None:
        choices = f"the columns are {listed(headings)}" if headings else "the files have no headed columns"
        raise InputError(f"label_column is {wanted!r}, and no table has that column; {choices}")


def _described(
    sources: Sequence[Source], specimens: Sequence[tuple[Source, str | None, str | None]], names: Iterable[Names]
) -> list[descriptions.Description]:
    """For each (source, name, label) specimen, what the side tables say, and else the label of its file or folder."""
    holders = {id(source): source for source, _, _ in specimens}
    folders = Folders(list(holders.values()))
    by_source = {key: folders.label(source) for key, source in holders.items()}
    labels = [label_of(source, name, stated, by_source[id(source)]) for source, name, stated in specimens]
    side_tables = [source for source in sources if source.table]
    told = descriptions.describe(side_tables, SpecimenNames(names), labels) if side_tables else [None] * len(labels)
    said = [each or descriptions.Description() for each in told]
    by_folder = {}
    for (source, _, stated), each, label in zip(specimens, said, labels, strict=True):
        if not each.label and label != stated:
            by_folder[id(source)] = source
        each.label = each.label or label
    folders.warn_of_doubt(by_folder.values())
    return said


def _names_in(sources: Sequence[Source]) -> Iterator[Names]:
    return (names_of(item.curve, item.aliases, source.name) for source in sources for item in source.found)


def _read(source: Source) -> None:
    """A table that may be a side table is only parsed, until the specimens of the other files are known."""
    with _reading(source):
        if (reader := _reader_of(source)) != "tables":
            importlib.import_module(f"shapegram.io.{reader}").read(source)
        elif descriptions.naming_columns(table := tables.parse(source)):
            source.table = table
        else:
            tables.read(source, table)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    # Absurd coordinates overflow on their way to being refused.
    with source.specimen(source.name), np.errstate(all="ignore"):
        yield
        if not (source.found or source.skipped or source.table):
            raise InputError("it holds no outline")
    source.release()


def _read_tables_that_name_nothing(sources: Sequence[Source]) -> None:
    """Reads the points of those tables that turn out not to be side tables."""
    waiting = [(source, source.table) for source in sources if source.table and tables.may_hold_points(source.table)]
    if not waiting:
        return
    names = SpecimenNames(_names_in(sources))
    # A specimen that was lost still shows what the table is about.
    names.extend([None, source.name] for source in sources if source.skipped and not source.found)
    read = {frozenset(source.headings) for source in sources if source.found and any(source.headings)}
    # Outlines take more cells than their description does, and tables that are headed alike are of one kind.
    for source, table in sorted(waiting, key=lambda pair: -len(pair[1].lines) * len(pair[1].columns)):
        if frozenset(table.header) in read or not descriptions.names_specimens(table, names):
            source.table = None
            with _reading(source):
                tables.read(source, table)
            names.extend(_names_in([source]))
            read.add(frozenset(table.header))


def _reader_of(source: Source) -> str:
    suffix = source.member.suffix
    if not source.content or source.content.isspace():
        raise InputError("the file is empty")
    refuse_foreign(suffix, source.content)
    for reader, signature in BY_SIGNATURE.items():
        if re.match(signature, source.content, re.DOTALL):
            return reader
    if suffix in IMAGE_SUFFIXES:
        return "tracing"
    if reader_name := BY_SUFFIX.get(suffix):
        return reader_name
    opening = source.text[:4096]
    for reader, pattern in BY_OPENING.items():
        if re.search(pattern, opening):
            return reader
    if not (suffix in TABLE_SUFFIXES or re.search(r"(?m)^[-\d.]+[\s,;]+[-\d.]+\s*$", opening)):
        raise InputError(f"it is not a kind of file that holds outlines; give {FORMATS}")
    return "tables"


def _photograph(source: Source) -> bytes | None:
    if BY_SUFFIX.get(source.member.suffix) == "tables":
        open_tables(source)
        return None
    with source.specimen(source.name):
        open_image(source.content, source.name)
        return source.content
    return None


def _settle_doubtful_ends(found: Sequence[FoundCurve]) -> None:
    """A curve whose ends are neither clearly together nor clearly apart goes the way of the rest of its label."""
    by_label: dict[str | None, list[tuple[FoundCurve, float]]] = {}
    for item in found:
        if item.openness is not None:
            by_label.setdefault(item.curve.label, []).append((item, item.openness))
    for group in by_label.values():
        closed = bool(np.median([gap for _, gap in group]) <= 1)
        for item, gap in group:
            if 0.5 < gap < 2 and item.curve.closed != closed and len(np.unique(item.curve.z)) > 2:
                item.curve = replace(item.curve, closed=closed)


def _nothing_usable(wanted: str, skipped: Sequence[Skipped]) -> InputError:
    reasons = [f"{entry.name}: {entry.reason}." for entry in skipped[:5]]
    if len(skipped) > 5:
        reasons.append(f"{len(skipped) - 5:,} more were left out.")
    return InputError(f"No {wanted} was found. {' '.join(reasons) or 'There are no files.'}")
