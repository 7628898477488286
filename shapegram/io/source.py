"""One file being read: the options, its content, and what its reader has found and left out."""

import codecs
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, ClassVar, Literal

import numpy as np
from bs4.dammit import UnicodeDammit
from pydantic import BaseModel, ConfigDict, Field, field_validator

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_COORDINATE, Axes, Curve, Skipped
from shapegram.geometry.polygons import holes_among, is_cloud, openness
from shapegram.io.archives import IMAGE_SUFFIXES, Member
from shapegram.io.cells import Table
from shapegram.io.text import storable

Layout = Literal["auto", "long", "xyxy", "xxyy", "row-pairs", "xyxy-columns", "xxyy-columns", "column-pairs"]

FLIPPED: dict[Axes | None, Axes] = {"y_down": "y_up", "y_up": "y_down"}
MOST_LISTED = 10

MAX_CURVES = 200_000
MAX_TOTAL_POINTS = 30_000_000
MAX_TOTAL_PIXELS = 10_000_000_000


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    # Whether a specimen or a file that is past a limit of its own is skipped, and does not refuse the rest.
    skips_oversize: ClassVar[bool] = False

    closed: bool | None = Field(
        None, description="Makes every curve closed, or open. By default the file decides, or else the gap at the ends."
    )
    axes: Axes | None = Field(
        None, description="Which way y runs, or that x and y are longitude and latitude. By default the format says."
    )
    flip_y: bool = Field(
        False, description="Negates y, and turns a curve's `axes` with it. Degrees are left as they are."
    )
    layout: Layout = Field(
        "auto",
        description="How a table holds its points: `long` is a point a row; `xyxy` and `xxyy` are a curve a row, or a "
        "column with `-columns`; `row-pairs` and `column-pairs` give each curve one line of x and one of y.",
    )
    decimal: Literal["auto", "point", "comma"] = Field("auto", description="The decimal mark in a table.")
    encoding: str | None = Field(
        None, max_length=40, description="The encoding of text that is not UTF-8. By default it is Windows-1252."
    )
    join_curves: bool = Field(
        False, description="Joins the curves of each TPS, StereoMorph or 3D Slicer specimen, end to nearest end."
    )
    labels_from: Literal["auto", "folder", "file", "name"] = Field(
        "auto",
        description="`auto` takes a side table, then the file's own labels, then the folder. `file` is the file's "
        "name, and `name` is the curve's name without its final number.",
    )
    label_column: str | None = Field(
        None, max_length=200, description="The column, or GeoJSON property, that holds the labels."
    )
    background: Literal["auto", "light", "dark"] = Field(
        "auto", description="The background of masks and scans. By default it is what lies along the frame."
    )
    objects: Literal["all", "largest", "everything"] = Field(
        "all",
        description="Which objects of a mask or scan to trace: `all` the specimens, the `largest` one, or "
        "`everything`, with rulers, cards and sheets, and with objects that touch left uncut.",
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return (name and "a".encode(name) and codecs.lookup(name).name) or None
        except (LookupError, ValueError):
            raise ValueError("give the name of a text encoding, such as shift_jis, gbk or cp1251") from None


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


class PictureFiles:
    """The pictures among the files, for the files that annotate them."""

    def __init__(self, members: Sequence[Member] = ()) -> None:
        self._by_name: dict[str, list[Member]] = {}
        for member in members:
            if member.suffix in IMAGE_SUFFIXES:
                for name in (member.path.name, member.path.stem):
                    self._by_name.setdefault(_folded(name), []).append(member)

    def called(self, stated: str) -> list[Member]:
        """Those of this name in any folder and letter case. The name may lack its extension."""
        return self._by_name.get(_folded(PureWindowsPath(stated).name), [])

    def find(self, stated: str, beside: Member) -> Member | None:
        """Among namesakes, the one with most of the stated folders, and then the one nearest the annotating file."""
        members = [beside] if stated == beside.name else self.called(stated)  # A traced picture may lack an extension.
        if len(members) < 2:
            return next(iter(members), None)
        if nearest := [member for member in members if member.path == beside.path.parent / stated]:
            return nearest[0]
        folders, home = PureWindowsPath(_folded(stated)).parent.parts[::-1], beside.path.parent.parts

        def fit(member: Member) -> tuple[bool, int, int, int]:
            own = member.path.parent.parts
            pairs = zip(folders, PurePosixPath(_folded(member.name)).parent.parts[::-1], strict=False)
            stated_too = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
            return member.name == stated, len(stated_too), len(set(own) & set(home)), -len(own)

        return beside if beside in members else max(members, key=fit)


@dataclass
class FoundCurve:
    curve: Curve
    # Other names that a side table may know it by.
    aliases: Sequence[str]
    # Set where the file does not say whether the curve is closed.
    openness: float | None


@dataclass
class Source:
    member: Member
    options: ReadOptions
    budget: Budget
    picture_files: PictureFiles = field(default_factory=PictureFiles)
    found: list[FoundCurve] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Skipped] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    # The names of the pictures, among the files, that this one annotates.
    pictures: set[str] = field(default_factory=set)
    # Set while this is, or may be, a side table.
    table: Table | None = None
    # The columns or properties that `label_column` may choose among.
    headings: set[str] = field(default_factory=set)
    # Set where the file's own labels count for less than its folder.
    folder_first: bool = False

    @property
    def name(self) -> str:
        return self.member.name

    @cached_property
    def content(self) -> bytes:
        return self.member.read()

    @cached_property
    def text(self) -> str:
        """With plain line ends, and without the padding and end mark that old programs leave."""
        assumed = self.options.encoding or "windows-1252"
        # Latin-1 takes any bytes, so the library never goes on to guess.
        decoded = UnicodeDammit(self.content, user_encodings=["utf-8", assumed, "latin-1"])
        if not (decoded.original_encoding or "utf").startswith("utf"):
            if not self.options.encoding:
                self.warn(self.name, "it is not UTF-8, and is read as Windows-1252; if names look wrong, set encoding")
            elif decoded.original_encoding != assumed:
                raise InputError(f"it is neither UTF-8 nor {assumed}; set encoding to the one that it was saved in")
        text = decoded.unicode_markup or ""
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
        axes: Axes | None = None,
        picture: str | None = None,
        **details: Any,
    ) -> None:
        """Keeps a curve, or lists it as skipped. Its closing point and stray spaces go, unless it is `verbatim`.

        `picture` is kept only if it is among the files. `details` are the curve's `group` and `data`.
        """
        if picture:
            self.annotates(picture)
        with self.specimen(name or f"curve {len(self.found) + 1}"):
            points = Curve(points, closed=False).points
            if self.options.closed is not None:
                closed = self.options.closed
            if closed is None and is_cloud(points):
                raise InputError(
                    "its points are not in order along an outline, since the steps between them cross; "
                    "put them in order, or set closed to keep them as they are"
                )
            gap = openness(points) if closed is None else None
            closed = bool(closed) if gap is None else gap <= 1
            if closed and not verbatim and (points[0] == points[-1]).all():
                points = points[:-1]
            if label and not verbatim:
                label = label.strip()
            if scale is not None and not 0 < scale < MAX_COORDINATE:
                scale = None
            self.budget.spend(items=1, points=len(points))
            marks = {storable(mark): place for mark, place in (landmarks or {}).items()}
            axes = self.options.axes or axes
            if self.options.flip_y and axes != "degrees":
                points, axes = points * [1, -1], FLIPPED.get(axes)
                marks = {mark: (x, -y) for mark, (x, y) in marks.items()}
            member = self.picture_files.find(picture, self.member) if picture else None
            details |= {"axes": axes, "picture": member and member.name}
            if group := details.get("group"):
                details["group"] = storable(str(group))
            if data := details.get("data"):
                details["data"] = {storable(k): storable(v) if isinstance(v, str) else v for k, v in data.items()}
            curve = Curve(
                points.copy(), closed, name and storable(name), storable(label or "") or None, marks, scale, **details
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
        self.count("holes", len(holes))

    def annotates(self, picture: str) -> str:
        """Notes a picture that the outlines were drawn on. Gives its name, with folders only to tell it from others."""
        if member := self.picture_files.find(picture, self.member):
            self.pictures.add(member.name)
            if len(self.picture_files.called(picture)) > 1:
                return member.name
        return PureWindowsPath(picture).name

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

    @contextmanager
    def specimen(self, name: str) -> Iterator[None]:
        """Bad input inside this block costs the one specimen, and not the file."""
        try:
            yield
        except LimitError as error:
            if self.options.skips_oversize:
                self.skip(name, str(error).removeprefix(f"{self.name}: "))  # Raises, if all the files are too much.
            elif str(error).startswith(self.name):
                raise
            else:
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


def _folded(name: str) -> str:
    return storable(name).casefold()


def listed(names: Sequence[str]) -> str:
    """For a message."""
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(name[:200] for name in names[:MOST_LISTED]) + more


def numbered(name: str, count: int) -> list[str]:
    """Names for the curves of one file or specimen."""
    return [name] if count == 1 else [f"{name}#{number}" for number in range(1, count + 1)]
