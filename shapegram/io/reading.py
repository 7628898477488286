"""Any files as curves, or as photographs. What cannot be used is listed, and the rest goes in."""

import importlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve, Skipped
from shapegram.io.archives import IMAGE_SUFFIXES, OFFICE_SUFFIXES, unpack
from shapegram.io.images import ImageFile, open_image
from shapegram.io.labels import LabelTables, label_of
from shapegram.io.source import Budget, FoundCurve, ReadOptions, Source
from shapegram.work import parallel_map

# Each reader is a module with a `read(source)`, imported on first use because some of their libraries load slowly.
BY_SUFFIX = {".tps": "tps", ".nts": "nts", ".dta": "nts", ".chc": "chain_codes", ".roi": "imagej", ".dxf": "dxf"}
BY_SUFFIX |= {".csv": "tables", ".tsv": "tables", ".svg": "svg_files", ".svgz": "svg_files"}
BY_SUFFIX |= dict.fromkeys((".geojson", ".json", ".jsonl", ".ndjson"), "json_files")
BY_SIGNATURE = {
    "tracing": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP",
    "imagej": rb"Iout",
    "dxf": rb"AutoCAD Binary DXF",
}
BY_OPENING = {
    "svg_files": r"\A\s*<",
    "json_files": r"\A\s*(\{|\[\s*[\[{\]])",
    "tps": r"(?im)^[ \t]*LM3?[ \t]*=[ \t]*\d",
    "chain_codes": r"( [0-7]){30}",
}
TABLE_SUFFIXES = {"", ".asc", ".coo", ".dat", ".pts", ".tab", ".txt", ".xy"}
FORMATS = "TPS, NTS, CHC, CSV or text, ImageJ ROI, SVG, DXF, JSON, GeoJSON, COCO, LabelMe, a mask or a scan"


class Reading(NamedTuple):
    """What some files held."""

    items: list[Any]  # Curves, or photographs.
    skipped: list[Skipped]  # Specimens and files that were lost.
    warnings: list[Skipped]  # What was kept on an assumption that may be wrong.
    counts: dict[str, int]  # Of what was left out and is no specimen, such as specks and holes.
    pictures: dict[str, bytes]  # The content of each picture that a curve names as its own.


def read_curves(files: Sequence[tuple[str, bytes]], options: ReadOptions | None = None) -> Reading:
    """The curves in (name, content) files, in their order."""
    sources, skipped = _sources(files, options)
    pictures = [source for source in sources if source.member.suffix in IMAGE_SUFFIXES]
    for source in sources:
        if source.member.suffix not in IMAGE_SUFFIXES:
            _read(source)
    annotated = {name for source in sources if source.found for name in source.pictures}
    for source in pictures:
        if source.member.path.name.lower() in annotated:
            source.skip(source.name, "its outlines come from the file that annotates it, so it is not traced")
    parallel_map(_read, [source for source in pictures if not source.skipped])

    found = [(source, item) for source in sources for item in source.found]
    tables = LabelTables(sources, [[item.curve.name, *item.aliases, source.name] for source, item in found])
    for (source, item), listed in zip(found, tables.labels, strict=True):
        label = label_of(source, item.curve.name, listed or item.curve.label)
        if label != item.curve.label:
            item.curve = replace(item.curve, label=label)
    _settle_doubtful_ends([item for _, item in found])
    skipped += [entry for source in sources for entry in source.skipped]
    if not found:
        raise _nothing_usable("outline", skipped)
    return _reading([item.curve for _, item in found], skipped, sources)


def read_images(files: Sequence[tuple[str, bytes]], options: ReadOptions | None = None) -> Reading:
    """The photographs in (name, content) files, each checked and kept as it is."""
    sources, skipped = _sources(files, options)
    contents = parallel_map(_photograph, sources)
    kept = [(source, content) for source, content in zip(sources, contents, strict=True) if content]
    tables = LabelTables(sources, [[source.name] for source, _ in kept])
    images = [
        ImageFile(source.name, label_of(source, source.name, listed), content)
        for (source, content), listed in zip(kept, tables.labels, strict=True)
    ]
    skipped += [entry for source in sources for entry in source.skipped]
    if not images:
        raise _nothing_usable("photograph", skipped)
    return _reading(images, skipped, sources)


def _reading(items: list[Any], skipped: list[Skipped], sources: Sequence[Source]) -> Reading:
    named = {item.picture for item in items if isinstance(item, Curve)}
    pictures = {source.name: source.member.read() for source in sources if source.name in named}
    counts = sum((source.counts for source in sources), Counter[str]())
    return Reading(items, skipped, [entry for source in sources for entry in source.warnings], dict(counts), pictures)


def _sources(files: Sequence[tuple[str, bytes]], options: ReadOptions | None) -> tuple[list[Source], list[Skipped]]:
    members, skipped = unpack(files)
    options, budget = options or ReadOptions(), Budget()
    return [Source(member, options, budget) for member in members], skipped


def _read(source: Source) -> None:
    # Absurd coordinates overflow on their way to being refused.
    with source.specimen(source.name), np.errstate(all="ignore"):
        importlib.import_module(f"shapegram.io.{_reader_of(source)}").read(source)
        if not (source.found or source.skipped or source.table):
            raise InputError("it holds no outline")
    source.release()


def _reader_of(source: Source) -> str:
    suffix = source.member.suffix
    if not source.content or source.content.isspace():
        raise InputError("the file is empty")
    if suffix in OFFICE_SUFFIXES:
        raise InputError("it is an office document; save the sheet as CSV")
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
    if source.member.suffix in (".csv", ".tsv"):
        _read(source)
        if source.found:
            source.skip(source.name, "it holds outlines, and this dataset is of photographs")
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
