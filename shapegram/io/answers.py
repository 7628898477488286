"""What the library's calls return: lists and dicts that also draw themselves in Jupyter, and save themselves.

The writers are imported on use, so that the command line starts quickly.
"""

import base64
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypedDict, TypeVar, overload
from warnings import warn

from shapegram.errors import AssumptionWarning, SkippedWarning
from shapegram.io.paths import Content, PathLike, format_of, write_file

if TYPE_CHECKING:
    from shapegram.geometry.curve import Curve  # noqa: F401
    from shapegram.io.reading import Reading
    from shapegram.results import SpecimenFields

Item = TypeVar("Item")

CURVE_FORMATS = "csv", "tps", "svg", "json"
FORMATS = {
    "classify": ("csv", "json"),
    "neighbours": ("csv", "json"),
    "parse": (*CURVE_FORMATS, "parts"),
    "detect": ("coco", "json", "svg", "png"),
}
SHOWN_CURVES, SHOWN_ANSWERS = 60, 6  # In a notebook.


class Notes(TypedDict):
    """What an answer says of the files that it came from. An entry of either list has a `name` and a `reason`."""

    skipped: list[dict[str, str]]
    warnings: list[dict[str, str]]
    counts: dict[str, int]


def notes_in(*answers: Mapping[str, Any]) -> Notes:
    """The notes of any number of answers, together."""
    return {
        "skipped": [entry for answer in answers for entry in answer.get("skipped", ())],
        "warnings": [entry for answer in answers for entry in answer.get("warnings", ())],
        "counts": dict(sum((Counter(answer.get("counts")) for answer in answers), Counter[str]())),
    }


def notes_of(reading: "Reading") -> Notes:
    skipped, warnings = ([asdict(entry) for entry in entries] for entries in (reading.skipped, reading.warnings))
    return {"skipped": skipped, "warnings": warnings, "counts": reading.counts}


class Listing(list[Item]):
    """A list that knows what happened to the files that it came from. A slice is of the same class."""

    def __init__(
        self,
        items: Iterable[Item] = (),
        skipped: Iterable[dict[str, str]] = (),
        warnings: Iterable[dict[str, str]] = (),
        counts: Mapping[str, int] | None = None,
        pictures: Mapping[str, bytes] | None = None,
    ) -> None:
        super().__init__(items)
        self.skipped, self.warnings, self.counts = list(skipped), list(warnings), dict(counts or {})
        self.pictures = dict(pictures or {})

    @property
    def notes(self) -> Notes:
        return {"skipped": self.skipped, "warnings": self.warnings, "counts": self.counts}

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Item | Self:
        if isinstance(index, slice):
            return self._with(super().__getitem__(index))
        return super().__getitem__(index)

    def _with(self, items: Iterable[Item]) -> Self:
        return type(self)(items, **self.notes, pictures=self.pictures)

    def _shown(self, drawings: Iterable[str], most: int) -> str:
        # As images, since a notebook that is not trusted drops inline SVG.
        encoded = (base64.b64encode(drawing.encode()).decode() for drawing in drawings)
        html = "".join(f'<img style="max-width:100%" src="data:image/svg+xml;base64,{each}">' for each in encoded)
        return html + (f"<p>The first {most} of {len(self):,}.</p>" if len(self) > most else "")


class Curves(Listing["Curve"]):
    """A list of curves, which also says what happened to their files.

    `skipped` has the name and the reason of whatever was lost, and `warnings` of whatever was kept on an assumption.
    `counts` says how many specks and holes were left out. `pictures` has the content of each curve's `picture`.

    >>> curves = shapegram.read("leaves/")
    >>> len(curves), curves.skipped, curves.warnings
    (16, [], [])
    """

    def where(self, conditions: Mapping[str, Any] | None = None, /, **more: Any) -> Self:
        """The curves that meet every condition, on `label`, `group`, `name`, `id` or a key of `data`.

        A condition is a value, a list of values, None for no value, `{"min": …, "max": …}` or `{"not": …}`.

        >>> len(shapegram.read("leaves/").where(label=["oak", "maple"]))
        8
        """
        from shapegram.io.filters import Filter

        chosen = Filter({**(conditions or {}), **more})
        return self._with(chosen.among((curve, vars(curve)) for curve in self))

    def save(self, path: PathLike) -> None:
        """Write a .csv, .tps, .svg or .json file that `read` gives the same curves from.

        >>> shapegram.example_curves(2).save("examples.tps")
        """
        from shapegram.io.writing import stream_curves

        write_file(path, stream_curves(self, format_of(path, ("tpsdig", *CURVE_FORMATS))))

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
        return str(_exported([self], "svg")) if "svg" in FORMATS[self._verb] else None

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # A copy or a pickle leaves the subject behind.


class Answers(Listing[Answer]):
    """An `Answer` for each curve or photograph, in their order, with `skipped`, `warnings` and `counts` as in `Curves`.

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
        notes: Notes,
    ) -> Self:
        def subject(index: int) -> Callable[[], object]:
            return lambda: subjects()[index]

        return cls((Answer(result, verb, subject(index)) for index, result in enumerate(results)), **notes)

    @classmethod
    def about(cls, subjects: Listing[Any], verb: str, results: Sequence[Mapping[str, Any]]) -> Self:
        """A model's results, to each of which is added what its specimen came with."""
        if verb != "detect":
            results = [{**result, **_own_fields(each)} for result, each in zip(results, subjects, strict=True)]
        return cls.of(verb, results, lambda: subjects, subjects.notes)

    def save(self, path: PathLike) -> None:
        """Write .json, labels or neighbours as .csv, detections as .coco.json, or parses as .csv, .tps or .svg.

        A name that ends in .parts.csv gets the measures and counts of the parses' parts, with a row for each specimen.

        >>> model.parse("leaves/").save("points.tps")
        """
        verb = self[0]._verb if self else None
        format = format_of(path, ("json",) if not verb else ("coco", "json") if verb == "detect" else FORMATS[verb])
        whole = {"results": self, **self.notes}
        write_file(path, _json(whole) if format == "json" else _exported(self, format, self.skipped))

    def _repr_html_(self) -> str | None:
        drawings = [drawing for answer in self[:SHOWN_ANSWERS] if (drawing := answer._repr_svg_())]
        return self._shown(drawings, SHOWN_ANSWERS) if drawings else None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def warn_of(notes: Notes) -> None:
    # A warning is shown once for each line that it names, so that line must be the caller's own.
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("shapegram."):
        frame, level = frame.f_back, level + 1
    if notes["skipped"]:
        warn(f"Left out {_first_of(notes['skipped'], 'skipped')}", SkippedWarning, stacklevel=level)
    if notes["warnings"]:
        warn(f"Check {_first_of(notes['warnings'], 'warnings')}", AssumptionWarning, stacklevel=level)


def _first_of(entries: Sequence[Mapping[str, str]], attribute: str) -> str:
    more = f" And {len(entries) - 1:,} more: see `.{attribute}`." if len(entries) > 1 else ""
    return f"{entries[0]['name']}: {entries[0]['reason']}.{more}"


def _own_fields(specimen: Any) -> "SpecimenFields":
    """Of these, a photograph has only a label."""
    own = vars(specimen)
    return {
        "id": own.get("id"),
        "given_label": own["label"],
        "group": own.get("group"),
        "scale": own.get("scale"),
        "axes": own.get("axes"),
        "data": dict(own.get("data", {})),
    }


def _json(value: object) -> bytes:
    from shapegram.documents import dumps

    return dumps(value)


def _exported(answers: Sequence[Answer], format: str, skipped: Sequence[Mapping[str, str]] = ()) -> Content:
    from shapegram.io.exports import export

    return export(answers[0]._verb, answers, format, lambda: [answer._subject() for answer in answers], skipped=skipped)
