"""TPS, as tpsDig and its relatives write it: `KEY=value` lines, some followed by a block of points."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from shapegram.errors import InputError, LimitError
from shapegram.io.digitised import NamedCurve, add_specimen
from shapegram.io.escaping import MARK, leading_landmarks, read_details
from shapegram.io.numbers import strict_numbers, words
from shapegram.io.source import Source, numbered

KEY = re.compile(r"\n[ \t]*([A-Za-z][A-Za-z0-9]*)[ \t]*=([^\n]*)")
MAX_KEYS = 1_000_000
BLOCKS = ("LM", "LM3", "POINTS")


@dataclass
class Block:
    key: str
    count: str
    body: str
    line: int
    in_outlines: bool


@dataclass
class TpsRecord:
    blocks: list[Block] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


def read(source: Source) -> None:
    specimens = _specimens(source)
    if not specimens:
        raise InputError("it has no LM= line, so it is not a TPS file")
    uses = Counter(specimen.fields.get("IMAGE") for specimen in specimens)
    for specimen, fallback in zip(specimens, numbered(source.name, len(specimens)), strict=True):
        identifier, image = specimen.fields.get("ID", ""), specimen.fields.get("IMAGE", "")
        picture = source.annotates(image)
        # tpsDig numbers its specimens by itself, and then the picture's name says more.
        by_picture = picture and (not identifier or (identifier.isdigit() and uses[image] == 1))
        name = picture if by_picture else identifier or fallback
        with source.specimen(name):
            _add(source, specimen, name, picture, [picture, identifier])


def _specimens(source: Source) -> list[TpsRecord]:
    pieces = KEY.split("\n" + source.text, maxsplit=MAX_KEYS)
    if len(pieces) > 3 * MAX_KEYS:
        raise LimitError(f"it reaches the limit of {MAX_KEYS:,} KEY= lines; split it")
    specimens: list[TpsRecord] = []
    line, in_outlines = pieces[0].count("\n") + 1, False
    for key, value, body in zip(map(str.upper, pieces[1::3]), map(str.strip, pieces[2::3]), pieces[3::3], strict=True):
        if key in ("LM", "LM3") or (not specimens and key in ("CURVES", "OUTLINES", "POINTS")):
            specimens.append(TpsRecord())
        if key in ("LM", "CURVES", "OUTLINES"):
            in_outlines = key == "OUTLINES"
        if key in BLOCKS:
            specimens[-1].blocks.append(Block(key, value, body, line, in_outlines))
        elif specimens:
            specimens[-1].fields[key] = value
        line += body.count("\n") + 1
    return specimens


def _add(source: Source, specimen: TpsRecord, name: str, picture: str, aliases: list[str]) -> None:
    marks = next((_points(block) for block in specimen.blocks if block.key != "POINTS"), np.empty((0, 2)))
    traced = [block for block in specimen.blocks if block.key == "POINTS"]
    if (comment := specimen.fields.get("COMMENT", "")).startswith(f"{MARK} {{") and len(traced) < 2:
        details = read_details(comment.removeprefix(MARK))
        source.add(_points(traced[0]) if traced else marks[leading_landmarks(comment) :], **details)
        return

    scale = _scale(source, specimen, name)
    missing = _missing(marks)
    if missing.any():
        numbers = (np.flatnonzero(missing) + 1).tolist()[:20]
        source.warn(name, f"landmarks {numbers} are marked as missing, and are left out")
    curves = []
    for block, curve_name in zip(traced, numbered(name, len(traced)), strict=True):
        with source.specimen(curve_name):
            if len(points := _points(block)) < 2:
                raise InputError(f"line {block.line}: POINTS={block.count} is too few for a curve")
            curves.append(NamedCurve(curve_name, points, block.in_outlines or None))
    if coded := {"CHAIN", "RADII", "RADIIXY"} & specimen.fields.keys():
        raise InputError(f"its outline is saved as {min(coded)}; save it from tpsDig as XY coordinates")
    if curves or not traced:
        landmarks = {str(i + 1): (x, y) for i, (x, y) in enumerate(marks.tolist()) if not missing[i]}
        add_specimen(source, name, curves, landmarks, scale=scale, aliases=aliases, axes="y_up", picture=picture)


def _points(block: Block) -> np.ndarray:
    where = f"line {block.line}: {block.key}={block.count[:20]}"
    if block.key == "LM3":
        raise InputError(f"{where} is in three dimensions, and outlines are in two")
    if not (count := re.fullmatch(r"(\d{1,9})[\s,;]*", block.count)):
        raise InputError(f"{where} needs a whole number")
    try:
        values = strict_numbers(words(block.body))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if len(values) != 2 * int(count[1]):
        raise InputError(f"{where} is followed by {len(values)} numbers, not {2 * int(count[1])}")
    return values.reshape(-1, 2)


def _scale(source: Source, specimen: TpsRecord, name: str) -> float | None:
    written = specimen.fields.get("SCALE", "")
    try:
        return float(written.replace(",", ".")) if written else None
    except ValueError:
        source.warn(name, f"SCALE={written[:40]} is not a number, so the outline has no scale")
        return None


def _missing(marks: np.ndarray) -> np.ndarray:
    """tpsDig puts a missing landmark at (-1, -1), which is a real place only among other negative coordinates."""
    flagged = (marks == -1).all(axis=1)
    return np.isnan(marks).any(axis=1) | (flagged & ~(marks[~flagged] < 0).any())
