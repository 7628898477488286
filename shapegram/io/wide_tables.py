"""Tables of one curve a row or a column. Without a header, the smoothness of the numbers shows their order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.polygons import CLOUD, SMOOTH, openness, roughness
from shapegram.io.cells import NAMES, TOTALS, Table, columns_of, is_whole, label_and_group, label_column, plain
from shapegram.io.numbers import is_blank, is_missing
from shapegram.io.source import Source, numbered

COORDINATE = re.compile(r"([xy])[\W_]*(\d+)|(.*?(?:\d|[\W_]))?([xy])", re.IGNORECASE)
DOWN_COLUMNS = {"xyxy-columns": "xyxy", "xxyy-columns": "xxyy", "column-pairs": "row-pairs"}
# Fewer values than this along a line say nothing about their order.
ENOUGH = 8
LEAST_NUMBERS = 2 * ENOUGH


def is_headed(header: Sequence[str]) -> bool:
    return len(_headed_pairs(header)) >= 2


def holds_outlines(table: Table) -> bool:
    """Whether it surely does, by its headings or by its smoothness. Two pairs may be the corners of a box."""
    if len(_headed_pairs(table.header)) > 2:
        return True
    if len(columns := _coordinate_columns(table)) < LEAST_NUMBERS:
        return False
    values = replace(table, columns=[cells[:ENOUGH] for cells in table.columns]).numbers(columns)
    readings = (_sample(values, layout) for layout in ("xyxy", "xxyy"))
    return not any(table.header) or any(c and np.median(list(map(roughness, c))) < SMOOTH for c in readings)


def read(source: Source, table: Table) -> None:
    pairs = _headed_pairs(table.header)
    columns = [column for pair in pairs.values() for column in pair] if len(pairs) > 1 else _coordinate_columns(table)
    if not columns:
        raise InputError("it has no columns of numbers")
    values = table.numbers(columns)
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    if not len(filled):
        raise InputError("it has no rows of coordinates")
    layout: str = source.options.layout
    above = _names_above(table, list(pairs.values()))
    if layout == "auto" and above:
        layout = "column-pairs"
    elif layout == "auto":
        is_morphoj = table.header[columns[0]].startswith(("RawCoord", "ProcCoord"))
        layout = "xyxy" if is_morphoj else _layout(values[filled], headed=len(pairs) > 1)
    places = filled[:, None] * len(columns) + np.arange(len(columns))
    curves = _arranged(places, layout, np.isnan(values).ravel())
    if not curves:
        raise InputError(f"its {len(filled)} rows of {len(columns)} numbers do not pair up as layout={layout}")

    others = sorted(set(range(len(table.columns))) - set(columns))
    rows = _specimens(source, table, others) if layout not in DOWN_COLUMNS else []
    for cells, fallback in zip(curves, numbered(source.name, len(curves)), strict=True):
        row, column = divmod(int(cells[0, 0]), len(columns))
        heading = table.header[columns[column]]
        name, details = rows[row] if rows else (above.get(columns[column]) or _column_name(heading), {})
        if name.casefold() in TOTALS:
            source.count("rows of totals", 1)
            continue
        with source.specimen(name := name or fallback):
            source.add(_points(table, columns, values, cells), name, **details)


def _names_above(table: Table, pairs: list[list[int]]) -> dict[int, str]:
    """By its column of x, the name that stands over each pair, if every pair has one and the headings only say x, y."""
    names, start = {}, 0
    for x, y in pairs:
        own = [cell for cell in table.above[start : max(x, y) + 1] if cell]
        if not own or len(set(own)) > 1 or plain(table.header[x]) != "x":
            return {}
        names[x], start = own[0], max(x, y) + 1
    # Names such as "landmark 1" stand over the points of specimens that are rows.
    of_points = all(re.fullmatch(r"(lm|landmark|p|pt|point)\d+", plain(name)) for name in names.values())
    return {} if of_points or len(names) < 2 else names


def _headed_pairs(header: Sequence[str]) -> dict[str, list[int]]:
    """The columns of x and y for each point, from headings such as x1, X.1, lm1_x, or x and y again and again."""
    axes: dict[str, dict[str, int]] = {"x": {}, "y": {}}
    for column, heading in enumerate(header):
        if match := COORDINATE.fullmatch(re.sub(r"\s*\(.*", "", heading[:200])):
            seen, key = axes[(match[1] or match[4]).lower()], match[2] or match[3] or ""
            seen[f"{key} {len(seen)}" if key in seen else key] = column
    keys = [key for key in axes["x"] if key in axes["y"]]
    if all(key.isdecimal() for key in keys):
        keys.sort(key=int)
    return {key: [axes["x"][key], axes["y"][key]] for key in keys}


def _coordinate_columns(table: Table) -> list[int]:
    """The numeric columns, less the numbers of specimens and groups that may come first."""
    described = {*columns_of(table.header, (*NAMES, "scale")), label_column(table.header, None)}
    columns = table.numeric_columns()
    # Headings that differ only in their final number, such as ProcCoord1 and ProcCoord2, stand apart from the rest.
    stems = {c: table.header[c].rstrip("0123456789") for c in columns if table.header[c][-1:].isdecimal()}
    families = Counter(stems.values()).most_common(1)
    if families and families[0][1] >= 6 and (2 * families[0][1] > len(columns) or "Coord" in families[0][0]):
        columns = [column for column, stem in stems.items() if stem == families[0][0]]
    if len(described) < len(columns) / 2:
        columns = [column for column in columns if column not in described]
    if len(columns) < 4:
        return columns
    first = table.numbers(columns[:1])[:, 0]
    if len(columns) % 2:
        return columns[1:] if is_whole(first) and len(first) > 1 else columns
    return (
        columns[2:]
        if len(first) > 2 and (np.diff(first) == 1).all() and _has_fractions_after(table, columns)
        else columns
    )


def _has_fractions_after(table: Table, columns: list[int]) -> bool:
    """Whether two columns of whole numbers stand before coordinates that are not whole."""
    return is_whole(table.numbers(columns[:2])) and not is_whole(table.numbers(columns[2:4]))


def _layout(values: np.ndarray, *, headed: bool) -> str:
    across, down = _reach(values), _reach(values.T)
    many = len(values) >= ENOUGH
    if headed:
        likely = {"xyxy": values.shape[1] > 4 or not down > 1.2, "column-pairs": many and down > 1.2}
    else:
        likely = {
            "xyxy": across < 0.9,
            "xxyy": across > 1.2 and values.shape[1] >= 2 * ENOUGH and not (many and down > across + 0.3),
            "row-pairs": across > 1.2 and (len(values) == 2 or down < 0.9),
            "xyxy-columns": many and down < 0.5,
            "xxyy-columns": many and down > 1.2 and 0.9 <= across < down + 0.3,
            "column-pairs": many and down > 1.2 and (across < 0.9 or values.shape[1] < ENOUGH),
        }
    readings = {layout: _sample(values, layout) for layout, possible in likely.items() if possible}
    layouts = [layout for layout, curves in readings.items() if curves]
    # Read across specimens, the points are a cloud; read across outlines, they seldom close.
    for measure, most in ((roughness, CLOUD), (openness, 0.8)):
        layouts = [name for name in layouts if np.median([measure(c) for c in readings[name]]) < most] or layouts
    if len(layouts) == 1 or (headed and layouts):
        return layouts[0]
    choices = " or ".join(layouts or ["xyxy (x1 y1 x2 y2…)", "xxyy (every x, then every y)"])
    raise InputError(f"the order of its coordinates is not clear; set layout to {choices}")


def _reach(values: np.ndarray) -> float:
    """Two steps along a row against one: about 2 on a smooth run, and well under 1 where x and y alternate."""
    one, two = np.abs(values[:, 1:] - values[:, :-1]), np.abs(values[:, 2:] - values[:, :-2])
    one, two = one[np.isfinite(one)], two[np.isfinite(two)]
    return float(two.mean() / one.mean()) if len(two) and one.any() else 1.0


def _sample(values: np.ndarray, layout: str) -> list[np.ndarray]:
    flat = values.ravel()
    curves = _arranged(np.arange(values.size).reshape(values.shape), layout, np.isnan(flat))[:20]
    return [points for cells in curves if len(points := flat[cells][~np.isnan(flat[cells]).any(axis=1)]) > 1]


def _arranged(places: np.ndarray, layout: str, empty: np.ndarray) -> list[np.ndarray]:
    """For each curve, where its points are among the values; no curves if the values do not pair up."""
    if layout in DOWN_COLUMNS:
        places, layout = places.T, DOWN_COLUMNS[layout]
    if places.shape[layout != "row-pairs"] % 2:
        return []
    if layout == "row-pairs":
        return list(places.reshape(-1, 2, places.shape[1]).transpose(0, 2, 1))
    if layout == "xyxy":
        return list(places.reshape(len(places), -1, 2))
    return [_halves(row, empty[row]) for row in places]


def _halves(row: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """A shorter curve's y may follow its x at once, or wait for the middle of the row."""
    count = int((~empty).sum())
    packed = count and count % 2 == 0 and not empty[:count].any()
    return (row[:count] if packed else row).reshape(2, -1).T


def _points(table: Table, columns: list[int], values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The points of one curve, which may end before the table does."""
    points = values.ravel()[cells]
    length = int(np.flatnonzero(~np.isnan(points).all(axis=1)).max(initial=-1)) + 1
    for point, axis in np.argwhere(np.isnan(points)).tolist():
        row, column = divmod(int(cells[point, axis]), len(columns))
        if point < length or not is_missing(table.columns[columns[column]][row].strip()):
            raise table.fault(row, columns[column])
    return points[:length]


def _specimens(source: Source, table: Table, others: list[int]) -> list[tuple[str, dict[str, Any]]]:
    """Each row's name and details. Without headings, cells that all differ are names, and ones that repeat labels."""
    rows = len(table.lines)
    label, group = label_and_group(table.header, source.options.label_column)
    scale = next((column for column in columns_of(table.header, ["scale"]) if column in others), None)
    # A column of fractions is a measurement.
    spare = [c for c in others if c not in (label, group, scale) and is_whole(table.numbers([c]))]
    unique = [column for column in spare if len(set(table.columns[column])) == rows]
    name = next((column for column in [*columns_of(table.header, NAMES), *unique] if column in others), None)
    if label is None and not any(table.header):
        label = next((column for column in spare if column not in unique), None)
    names, labels, groups = ([""] * rows if column is None else table.texts(column) for column in (name, label, group))
    scales = [None] * rows if scale is None else table.numbers([scale])[:, 0].tolist()
    data = table.data(besides={*range(len(table.columns))} - {*others} | {name, label, group, scale})
    return [
        (
            names[row],
            {
                "label": None if is_blank(labels[row]) else labels[row],
                "group": None if is_blank(groups[row]) else groups[row],
                "scale": scales[row],
                "data": {heading: cells[row] for heading, cells in data.items()},
            },
        )
        for row in range(rows)
    ]


def _column_name(heading: str) -> str:
    return re.sub(r"(?i)^x[\W_]*(?=\d|$)|[\W_]x$", "", heading)
