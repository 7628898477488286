"""Whatever a program has in hand, as curves or photographs: paths, arrays, PIL images and dicts."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Number
from typing import Any, Literal, overload

import numpy as np
from PIL import Image

from shapegram.documents import options_of
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve, as_text, fields_in
from shapegram.io.answers import Curves, Listing, notes_in, notes_of, warn_of
from shapegram.io.images import ImageFile, encoded
from shapegram.io.paths import files_at, is_lone_file, paths_in
from shapegram.io.reading import Reading, read_curves, read_images
from shapegram.io.source import FLIPPED, ReadOptions

Labels = Iterable[object] | None

_USUAL = ReadOptions()
LEAST_PICTURE_SIDE = 5  # A narrower array is a list of points, and not a picture.


@overload
def read(source: Any, labels: Labels = None, *, kind: Literal["curves"] = "curves", **options: Any) -> Curves: ...
@overload
def read(source: Any, labels: Labels = None, *, kind: Literal["images"], **options: Any) -> Listing[ImageFile]: ...
def read(source: Any, labels: Labels = None, *, kind: str = "curves", **options: Any) -> Curves | Listing[ImageFile]:
    """The curves in files, folders, zips, arrays of points or pictures. `source` is one of them, or several.

    Masks and scans are traced; with `kind="images"` pictures are kept as photographs instead. A folder's name is a
    label, unless `labels` gives one for each item of `source`. The options are those of docs/files.md.
    Whatever cannot be used is listed in the answer's `skipped`, with a `SkippedWarning`, and whatever is kept on an
    assumption in its `warnings`, with an `AssumptionWarning`.

    >>> curves = shapegram.read("leaves/")
    >>> curves[0].name, curves[0].label, curves[0].points.shape
    ('leaves/linden/1.txt', 'linden', (240, 2))
    >>> shapegram.read([curve.points for curve in curves[:2]], labels=[0, 1])[0].label
    '0'
    """
    chosen, as_kind = options_of(ReadOptions, options), as_curves if kind_of([], kind) == "curves" else as_photographs
    found = as_kind(source, labels, chosen)
    if not found:
        raise InputError("there is nothing to read: the list is empty")
    return found


def as_curves(given: Any, labels: Labels = None, options: ReadOptions | None = None, *, closed: bool = True) -> Curves:
    """`closed` is for bare points, which cannot say."""
    return Curves(**_gathered(given, labels, partial(_curves_of, options=options or _USUAL, closed=closed)))


def curve_of_each(given: Any, *, closed: bool) -> list[Curve]:
    """For callers that match curves to their items by position."""
    curves = []
    for index, item in enumerate(items_of(given)):
        own = _curves_of(item, f"item {index}", _USUAL, closed).items
        if len(own) != 1:
            raise InputError(f"item {index} holds {len(own):,} outlines, not one; pass it to `shapegram.read` first")
        curves += own
    return curves


def as_photographs(given: Any, labels: Labels = None, options: ReadOptions | None = None) -> Listing[ImageFile]:
    def photographs_of(item: Any, name: str) -> Reading:
        paths = paths_in(item)
        return read_images(files_at(paths), options) if paths else _alone(_photograph(item, name))

    return Listing(**_gathered(given, labels, photographs_of))


def is_one_photograph(given: Any) -> bool:
    return is_lone_file(given) if isinstance(given, str | os.PathLike) else is_one(given)


def lone_photograph(given: Any) -> ImageFile:
    """For what `is_one_photograph`."""
    if not (paths := paths_in(given)):
        return _photograph(_plain(given), "image")
    ((name, content),) = files_at(paths)
    return ImageFile(name, None, content)


def kind_of(items: Sequence[Any], asked: str | None) -> str:
    """Pictures are traced into curves, unless they were read as photographs or that is asked for."""
    if asked not in (None, "curves", "images"):
        raise InputError(f'kind is {asked!r:.60}; it must be "curves" or "images"')
    return asked or ("images" if items and isinstance(items[0], ImageFile) else "curves")


def items_of(given: Any) -> list[Any]:
    """The separate things in `given`, which may itself be just one."""
    given = _plain(given)
    if is_one(given):
        return [given]
    if not isinstance(given, Iterable):
        raise InputError(f"{given!r:.60} is not a path, an array, a picture or a curve, nor a list of them")
    return [_plain(item) for item in given]


def _gathered(given: Any, labels: Labels, read_one: Callable[[Any, str], Reading]) -> dict[str, Any]:
    """The arguments of a `Listing`."""
    items = items_of(given)
    if labels is None and paths_in(items):
        items = [items]  # Files are read together, since one may label or annotate another.
    texts = None if labels is None else _label_texts(labels, len(items))
    found: list[Any] = []
    noted = []
    pictures = dict(given.pictures) if isinstance(given, Listing) else {}
    for index, item in enumerate(items):
        reading = read_one(item, f"item {index}")
        own = _with_pictures_in(pictures, reading, index)
        found += own if texts is None else [replace(each, label=texts[index]) for each in own]
        if reading.skipped or reading.warnings or reading.counts:
            noted.append(notes_of(reading))
    warn_of(notes := notes_in(*noted))
    return {"items": found, **notes, "pictures": pictures}


def _with_pictures_in(pictures: dict[str, bytes], reading: Reading, index: int) -> list[Any]:
    """The reading's items, once its pictures have joined the others. One whose name is taken gets another."""
    renamed = {name: f"item {index}/{name}" for name, own in reading.pictures.items() if pictures.get(name, own) != own}
    pictures.update((renamed.get(name, name), content) for name, content in reading.pictures.items())
    if not renamed:
        return reading.items
    return [replace(curve, picture=renamed.get(curve.picture, curve.picture)) for curve in reading.items]


def _alone(item: Curve | ImageFile) -> Reading:
    return Reading([item], [], [], {}, {})


def _label_texts(labels: Any, count: int) -> list[str | None]:
    is_list = isinstance(labels, Iterable) and not isinstance(labels, str | Mapping)
    if not is_list or getattr(labels, "ndim", 1) != 1:
        raise InputError("labels must be a flat list, with one label for each item")
    texts = [as_text(label) for label in labels]
    if len(texts) != count:
        raise InputError(f"there are {len(texts):,} labels for {count:,} items; give one for each")
    return texts


def _plain(given: Any) -> Any:
    """A pandas table or a tensor as an array."""
    return np.asarray(given) if hasattr(given, "__array__") and not isinstance(given, np.generic) else given


def is_one(given: Any) -> bool:
    """Whether it is one path, curve or picture, and not several."""
    given = _plain(given)
    if isinstance(given, str | os.PathLike | bytes | Curve | ImageFile | Image.Image | Mapping):
        return True
    if isinstance(given, np.ndarray) and given.dtype.kind in "biufc":
        axes = given.ndim + (given.dtype.kind == "c")
        return axes <= 2 or given.shape[1:] == (1, 2) or _is_picture(given)
    # A list of pairs of numbers is one curve.
    first = given[0] if isinstance(given, Sequence) and len(given) else None
    return isinstance(first, Sequence | np.ndarray) and len(first) == 2 and isinstance(first[0], Number)


def _is_picture(given: Any) -> bool:
    if not isinstance(given, np.ndarray) or given.dtype.kind == "c" or given.ndim < 2:
        return False
    return min(given.shape[:2]) >= LEAST_PICTURE_SIDE and given.shape[2:] in ((), (1,), (3,), (4,))


def _curves_of(item: Any, name: str, options: ReadOptions, closed: bool) -> Reading:
    if paths := paths_in(item):
        return read_curves(files_at(paths), options)
    if isinstance(item, ImageFile | Image.Image | bytes) or _is_picture(item):
        picture = _photograph(item, name)
        traced = read_curves([(picture.name, picture.content)], options)
        return traced._replace(items=[replace(curve, label=picture.label or curve.label) for curve in traced.items])
    try:
        return _alone(_as_asked(_curve(item, closed), options))
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None


def _curve(item: Any, closed: bool) -> Curve:
    if isinstance(item, Curve):
        return item
    if not isinstance(item, Mapping):
        return Curve(item, closed)
    if "points" not in item:
        raise InputError('a curve that is a dict needs "points"; give several curves as a list')
    return Curve(**fields_in(item))


def _as_asked(curve: Curve, options: ReadOptions) -> Curve:
    if options.closed is not None:
        curve = replace(curve, closed=options.closed)
    if options.axes:
        curve = replace(curve, axes=options.axes)
    if options.flip_y and curve.axes != "degrees":
        landmarks = {name: (x, -y) for name, (x, y) in curve.landmarks.items()}
        curve = replace(curve, points=curve.points * [1, -1], landmarks=landmarks, axes=FLIPPED.get(curve.axes))
    return curve


def _photograph(item: Any, name: str) -> ImageFile:
    if isinstance(item, ImageFile):
        return item
    if isinstance(item, bytes):
        return ImageFile(name, None, item)
    if isinstance(item, Image.Image) or (isinstance(item, np.ndarray) and item.shape[1:] != (2,)):
        return ImageFile(name, None, encoded(item, name))
    raise InputError(f"{name} is not a photograph; give a path, a PIL image or an array of pixels")
