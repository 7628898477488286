"""What the library's calls return: lists and dicts that also draw themselves in Jupyter, and save themselves.

The writers are imported on use, so that the command line starts quickly.
"""

import base64
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeVar, overload

from shapegram.errors import SkippedWarning
from shapegram.io.paths import PathLike, format_of, write_file

if TYPE_CHECKING:
    pass

if TYPE_CHECKING:
    from shapegram.geometry.curve import Curve  # noqa: F401

Item = TypeVar("Item")

CURVE_FORMATS = "csv", "tps", "svg", "json"
FORMATS = {"classify": ("csv", "json"), "parse": CURVE_FORMATS, "detect": ("coco", "json", "svg", "png")}
SHOWN_CURVES, SHOWN_ANSWERS = 60, 6  # In a notebook.


class Listing(list[Item]):
    """A list that knows what was left out of the files that it came from. A slice is of the same class."""

    def __init__(self, items: Iterable[Item] = (), skipped: Iterable[Mapping[str, str]] = ()) -> None:
        super().__init__(items)
        self.skipped = list(skipped)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Item | Self:
        if isinstance(index, slice):
            return type(self)(super().__getitem__(index), self.skipped)
        return super().__getitem__(index)

    def _shown(self, drawings: Iterable[str], most: int) -> str:
        # As images, since a notebook that is not trusted drops inline SVG.
        encoded = (base64.b64encode(drawing.encode()).decode() for drawing in drawings)
        html = "".join(f'<img style="max-width:100%" src="data:image/svg+xml;base64,{each}">' for each in encoded)
        return html + (f"<p>The first {most} of {len(self):,}.</p>" if len(self) > most else "")


class Curves(Listing["Curve"]):
    """A list of curves. `skipped` has the name and the reason of whatever their files held that was left out.

    >>> curves = shapegram.read("leaves/")
    >>> len(curves), curves.skipped
    (16, [])
    """

    def save(self, path: PathLike) -> None:
        """Write a .csv, .tps, .svg or .json file that `read` gives the same curves from.

        >>> shapegram.example_curves(2).save("examples.tps")
        """
        from shapegram.io.writing import write_curves

        write_file(path, write_curves(self, format_of(path, CURVE_FORMATS)))

    def _repr_html_(self) -> str | None:
        from shapegram.drawing.sheets import sample_sheet

        return self._shown([sample_sheet(self[:SHOWN_CURVES])], SHOWN_CURVES) if self else None


class Answer(dict[str, Any]):
    """One result, with the fields of the service's JSON.

    >>> parse = model.parse(shapegram.example_curves(1))[0]
    >>> parse["label"], list(parse["landmarks"])
    ('linden', ['base', 'tip'])
    """

    def __init__(self, fields: Mapping[str, Any], verb: str, subject: Callable[[], object]) -> None:
        """`subject` gives the curve or the photograph that it is about."""
        super().__init__(fields)
        self._verb, self._subject = verb, subject

    def save(self, path: PathLike) -> None:
        """As `Answers.save`. Detections are also drawn over their photograph, in a .png or .svg file.

        >>> model.detect("garden.jpg").save("found.png")
        """
        format = format_of(path, FORMATS[self._verb])
        write_file(path, _json(self) if format == "json" else _exported([self], format))

    def _repr_svg_(self) -> str | None:
        return None if self._verb == "classify" else str(_exported([self], "svg"))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # A copy or a pickle leaves the subject behind.


class Answers(Listing[Answer]):
    """One `Answer` for each curve or photograph, in their order, with `skipped` as in `Curves`.

    >>> import pandas
    >>> pandas.DataFrame(model.classify("leaves/"))[["label", "unusual"]].shape
    (16, 2)
    """

    @classmethod
    def of(
        cls,
        verb: str,
        results: Iterable[Mapping[str, Any]],
        subjects: Callable[[], Sequence[object]],
        skipped: Iterable[Mapping[str, str]],
    ) -> Self:
        def subject(index: int) -> Callable[[], object]:
            return lambda: subjects()[index]

        return cls((Answer(result, verb, subject(index)) for index, result in enumerate(results)), skipped)

    def save(self, path: PathLike) -> None:
        """Write .json, or else: classifications as .csv, parses as .csv, .tps or .svg, detections as .coco.json.

        >>> model.parse("leaves/").save("points.tps")
        """
        verb = self[0]._verb if self else None
        format = format_of(path, ("json",) if not verb else ("coco", "json") if verb == "detect" else FORMATS[verb])
        whole = {"results": self, "skipped": self.skipped}
        write_file(path, _json(whole) if format == "json" else _exported(self, format))

    def _repr_html_(self) -> str | None:
        drawings = [drawing for answer in self[:SHOWN_ANSWERS] if (drawing := answer._repr_svg_())]
        return self._shown(drawings, SHOWN_ANSWERS) if drawings else None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def warn_of(skipped: Sequence[Mapping[str, str]]) -> None:
    if not skipped:
        return
    first, more = skipped[0], f" And {len(skipped) - 1:,} more: see `.skipped`." if len(skipped) > 1 else ""
    # A warning is shown once for each line that it names, so that line must be the caller's own.
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("shapegram."):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"Left out {first['name']}: {first['reason']}.{more}", SkippedWarning, stacklevel=level)


def _json(value: object) -> bytes:
    from shapegram.documents import dumps

    return dumps(value)


def _exported(answers: Sequence[Answer], format: str) -> str | bytes:
    from shapegram.io.exports import export

    return export(answers[0]._verb, answers, format, lambda: [answer._subject() for answer in answers])
