"""One file being read: the options, its content, and what its reader has found and left out."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any, Literal

import numpy as np
from bs4.dammit import UnicodeDammit
from pydantic import BaseModel, ConfigDict, Field

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_COORDINATE, Curve, Skipped
from shapegram.geometry.polygons import holes_among, openness
from shapegram.io.archives import Member

Layout = Literal["auto", "long", "xyxy", "xxyy", "row-pairs", "xyxy-columns", "xxyy-columns", "column-pairs"]

MAX_CURVES = 200_000
MAX_TOTAL_POINTS = 30_000_000
MAX_TOTAL_PIXELS = 10_000_000_000


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    closed: bool | None = Field(
        None, description="Makes every curve closed, or open. By default the file decides, or else the gap at the ends."
    )
    flip_y: bool = Field(
        False, description="Negates y. Where it runs up, as in TPS, DXF and GeoJSON, shapes then stand as in a picture."
    )
    layout: Layout = Field(
        "auto",
        description="How a table holds its points: `long` is a point a row; `xyxy` and `xxyy` are a curve a row, or a "
        "column with `-columns`; `row-pairs` and `column-pairs` give each curve one line of x and one of y.",
    )
    decimal: Literal["auto", "point", "comma"] = Field("auto", description="The decimal mark in a table.")
    labels_from: Literal["auto", "folder", "file", "name"] = Field(
        "auto",
        description="`auto` takes a label table, then the file's own labels, then the folder. `file` is the file's "
        "name, and `name` is the curve's name without its final number.",
    )
    label_column: str | None = Field(
        None, max_length=200, description="The column, or GeoJSON property, that holds the labels."
    )
    background: Literal["auto", "light", "dark"] = Field(
        "auto", description="The background of masks and scans. By default it is what lies along the frame."
    )
    objects: Literal["all", "largest"] = Field("all", description="Which objects of a mask or scan to trace.")


@dataclass
class Budget:
    """What one reading has produced so far. A small file can describe a great many points."""

    items: int = 0
    points: int = 0
    pixels: int = 0

    def spend(self, *, items: int = 0, points: int = 0, pixels: int = 0) -> None:
        self.items += items
        self.points += points
        self.pixels += pixels
        if self.items > MAX_CURVES or self.points > MAX_TOTAL_POINTS or self.pixels > MAX_TOTAL_PIXELS:
            raise LimitError(
                f"the files are past the limit of {MAX_CURVES:,} outlines, {MAX_TOTAL_POINTS:,} points and "
                f"{MAX_TOTAL_PIXELS // 10**6:,} megapixels to trace; split them"
            )


@dataclass
class FoundCurve:
    curve: Curve
    # Other names that a label table may know it by.
    aliases: Sequence[str]
    # Set where the file does not say whether the curve is closed.
    openness: float | None


@dataclass
class Source:
    member: Member
    options: ReadOptions
    budget: Budget
    found: list[FoundCurve] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Skipped] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    # The file names of the pictures that this file annotates.
    pictures: set[str] = field(default_factory=set)
    # The rows of a table with no coordinates, which may hold labels.
    table: list[list[str]] | None = None

    @property
    def name(self) -> str:
        return self.member.name

    @cached_property
    def content(self) -> bytes:
        return self.member.read()

    @cached_property
    def text(self) -> str:
        """With plain line ends, and without the padding and end mark that old programs leave."""
        text = UnicodeDammit(self.content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")

    def release(self) -> None:
        """Lets go of the content, once it is read."""
        for cached in ("content", "text"):
            vars(self).pop(cached, None)

    def add(
        self,
        points: Any,
        name: str | None,
        *,
        closed: bool | None = None,
        label: str | None = None,
        landmarks: dict[str, tuple[float, float]] | None = None,
        scale: float | None = None,
        aliases: Sequence[str] = (),
        verbatim: bool = False,
        **details: Any,
    ) -> None:
        """Keeps a curve, or lists it as skipped. Its closing point and stray spaces go, unless it is `verbatim`.

        `details` are the curve's `group`, `data`, `axes` and `picture`.
        """
        with self.specimen(name or f"curve {len(self.found) + 1}"):
            points = Curve(points, closed=False).points
            if self.options.closed is not None:
                closed = self.options.closed
            gap = openness(points) if closed is None else None
            closed = bool(closed) if gap is None else gap <= 1
            if closed and not verbatim and (points[0] == points[-1]).all():
                points = points[:-1]
            if label and not verbatim:
                label = label.strip()
            if scale is not None and not 0 < scale < MAX_COORDINATE:
                scale = None
            self.budget.spend(items=1, points=len(points))
            up = -1 if self.options.flip_y else 1
            points = points * [1, up]
            marks = {storable(mark): (x, up * y) for mark, (x, y) in (landmarks or {}).items()}
            curve = Curve(
                points, closed, name and storable(name), storable(label or "") or None, marks, scale, **details
            )
            self.found.append(FoundCurve(curve, aliases, gap))

    def add_parts(
        self, parts: Sequence[tuple[np.ndarray, bool]], name: str, *, aliases: Sequence[str] = (), **details: Any
    ) -> None:
        """Keeps the (points, closed) parts of one drawn object, apart from its holes."""
        holes = holes_among(parts)
        kept = [part for index, part in enumerate(parts) if index not in holes]
        for (points, closed), part_name in zip(kept, numbered(name, len(kept)), strict=True):
            self.add(points, part_name, closed=closed, aliases=[name, *aliases], **details)
        self.skip_holes(name, len(holes))

    def annotates(self, picture: str) -> str:
        """Notes a picture that the outlines were drawn on, and gives its name without its folders."""
        name = PureWindowsPath(picture).name
        self.pictures.add(name.lower())
        return name

    def skip(self, name: str, reason: str) -> None:
        self.budget.spend(items=1)
        self.skipped.append(Skipped(storable(self._located(name)), storable(reason)))

    def warn(self, name: str, reason: str) -> None:
        """Notes something that was kept on an assumption that may be wrong."""
        self.budget.spend(items=1)
        self.warnings.append(Skipped(storable(self._located(name)), storable(reason)))

    def count(self, what: str, number: int) -> None:
        """Counts what is left out and is no specimen, such as "specks" or "holes"."""
        if number:
            self.counts[what] += number

    def skip_holes(self, name: str, count: int) -> None:
        if count:
            self.skip(name, f"{'a hole' if count == 1 else f'{count} holes'} left out; the outer outline is kept")

    @contextmanager
    def specimen(self, name: str) -> Iterator[None]:
        """Bad input inside this block costs the one specimen, and not the file."""
        try:
            yield
        except LimitError as error:
            if str(error).startswith(self.name):
                raise
            raise LimitError(f"{self._located(name)}: {error}") from None
        except InputError as error:
            self.skip(name, str(error).removeprefix(f"{self.name}: "))

    def _located(self, name: str) -> str:
        return name if name.startswith(self.name) else f"{self.name}: {name}"


@contextmanager
def malformed(what: str) -> Iterator[None]:
    """Turns what a parser raises on content of the wrong shape into an InputError."""
    try:
        yield
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"it is not well-formed {what} ({detail})") from None


def storable(text: str) -> str:
    """Text that any database takes, with accents composed, so that a Mac's folder and a typed label agree."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode().replace("\0", ""))


def numbered(name: str, count: int) -> list[str]:
    """Names for the curves of one file or specimen."""
    return [name] if count == 1 else [f"{name}#{number}" for number in range(1, count + 1)]
