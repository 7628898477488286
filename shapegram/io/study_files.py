"""A study's result as tables, aligned points and figures."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from shapegram.documents import dumps
from shapegram.drawing.study_figures import FIGURES, Json
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io.paths import Content, PathLike, format_of, write_file
from shapegram.io.writing import BYTE_ORDER_MARK, Columns, csv_row, stream_curves

ABOUT = "name", "label", "id", "group", "size", "mirrored", "restored", "missing", "cluster"


class Study(dict[str, Any]):
    """The result of `analyse`, with the fields of the service's JSON.

    >>> [level["level"] for level in shapegram.analyse("leaves/")["tests"][0]["levels"]]
    ['linden', 'maple', 'oak', 'willow']
    """

    def save(self, path: PathLike, view: str | None = None) -> None:
        """Write one .csv, .tps, .svg or .json file. docs/studies.md lists the views.

        >>> shapegram.analyse("leaves/").save("means.svg", "means")
        """
        format = format_of(path, (*VIEWS, "json"))
        write_file(path, dumps(self) if format == "json" else study_file(self, format, view))

    def save_all(self, folder: PathLike) -> list[str]:
        """Write every table and figure into a folder, and give their names.

        >>> shapegram.analyse("leaves/").save_all("study")[:3]
        ['study.json', 'scores.csv', 'points.csv']
        """
        Path(folder).mkdir(parents=True, exist_ok=True)
        files = {"study.json": dumps(self), **dict(study_files(self))}
        for name, content in files.items():
            write_file(Path(folder, name), content)
        return list(files)

    def _repr_svg_(self) -> str | None:
        return str(study_file(self, "svg", None)) if len(self["components"]) > 1 else None


def study_file(study: Json, format: str, view: str | None) -> Content:
    """With no `view`, it is the format's first."""
    if format not in VIEWS:
        raise InputError(f"a study has no {format} form; use {', '.join(VIEWS)} or json")
    if view and view not in VIEWS[format]:
        raise InputError(f"a study has no view {view!r:.60} as {format}; use {', '.join(VIEWS[format])}")
    return VIEWS[format][view or next(iter(VIEWS[format]))](study)


def study_files(study: Json) -> Iterator[tuple[str, Content]]:
    """The name and content of each file that this study has something for."""
    for format, views in VIEWS.items():
        for view, write in views.items():
            try:
                yield f"{view}.{format}", write(study)
            except InputError:
                continue


def _scores(study: Json) -> Iterator[str]:
    headings = [f"PC{number}" for number in range(1, len(study["components"]) + 1)]
    columns = Columns([*ABOUT, *headings], study["specimens"])
    yield columns.header
    for each in study["specimens"]:
        yield csv_row([*map(each.get, ABOUT), *each["scores"], *columns.data_cells(each["data"])])


def _aligned(study: Json) -> list[Curve]:
    """Their `scale` gives them their real size back, where they had one."""
    return [
        Curve(
            each["points"],
            study["closed"],
            scale=each["scale"] and each["size"],
            axes=study["axes"],
            data=each["data"] | ({"restored_share": each["missing"]} if each["restored"] else {}),
            **{name: each[name] for name in ("name", "label", "id", "group")},
        )
        for each in study["specimens"]
    ]


def _tests(study: Json) -> str:
    rows = [
        [*(test[name] for name in ("term", "df", "ss", "r2", "f")), *(test["f_df"] or [None, None])]
        + [test.get(name) for name in ("p", "permuted", "units", "disparity_p")]
        for test in study["tests"]
    ]
    headings = ["term", "df", "ss", "r2", "f", "f_df1", "f_df2", "p", "permuted", "units", "disparity_p"]
    residual = ["Residuals", study["residual"]["df"], study["residual"]["ss"]]
    return _table(headings, rows and [*rows, residual + [None] * (len(headings) - len(residual))])


def _pairs(study: Json) -> str:
    rows = [
        [test["term"], *pair["levels"], pair["distance"], pair["p"], pair["disparity_p"]]
        for test in study["tests"]
        for pair in test.get("pairs", ())
    ]
    return _table(["term", "first", "second", "distance", "p", "disparity_p"], rows)


def _table(headings: list[str], rows: list[list[object]]) -> str:
    if not rows:
        raise InputError("this study has no such tests; give it a term, such as label")
    table = csv_row(headings) + "".join(map(csv_row, rows))
    return table if table.isascii() else BYTE_ORDER_MARK + table


VIEWS: dict[str, dict[str, Callable[[Json], Content]]] = {
    "csv": {
        "scores": _scores,
        "points": lambda study: stream_curves(_aligned(study), "csv"),
        "tests": _tests,
        "pairs": _pairs,
    },
    "tps": {"points": lambda study: stream_curves(_aligned(study), "tps")},
    "svg": {**FIGURES},
}
