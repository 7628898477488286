"""The figures of a study, drawn from the JSON of its result."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import shapely

from shapegram import svg
from shapegram.drawing.plots import LEGEND_ROW, LEGEND_WIDTH, PlotFrame, colour_of, legend, marker
from shapegram.drawing.sheets import caption, dot, grid, silhouette
from shapegram.errors import InputError
from shapegram.geometry.polygons import signed_area, tangents

Json = Mapping[str, Any]

WIDTH = 600
OUTLINES_ACROSS = 7
SHOWN_COMPONENTS = 5
SIGNIFICANT = 0.05


def morphospace(study: Json) -> str:
    """The first two components, to one scale, over the shapes that they stand for. A restored specimen is hollow."""
    first, second = _components(study, 2)[:2]
    z = np.array([complex(*each["scores"][:2]) for each in study["specimens"]])
    cell = max(np.ptp(z.real), np.ptp(z.imag)) * 1.1 / OUTLINES_ACROSS
    columns, rows = (max(int(np.ceil(np.ptp(part) * 1.08 / cell)), 3) for part in (z.real, z.imag))
    middle, span = complex(z.real.min() + z.real.max(), z.imag.min() + z.imag.max()) / 2, complex(columns, rows)
    pixels = WIDTH / OUTLINES_ACROSS
    frame = PlotFrame(middle - span * cell / 2, middle + span * cell / 2, span * pixels)
    places = frame.low + cell * (np.arange(columns) + 0.5 + 1j * (np.arange(rows)[:, None] + 0.5)).ravel()
    mean, across, up = (_outline(study, points) for points in (study["mean"], first["vector"], second["vector"]))
    shapes = mean + places.real[:, None] * across + places.imag[:, None] * up
    shapes = frame.at(places)[:, None] + shapes * 0.42 * pixels / abs(shapes.view(float)).max()
    content = [silhouette(shape, study["closed"], "#c3cad2", 0.8) for shape in shapes]
    names, members = _colouring(study, study["specimens"])
    at = frame.at(z)
    content += [_hull(at[members == index], colour_of(index)) for index in range(len(names))]
    content += _markers(at, members, study["specimens"])
    return frame.drawn(_title(1, first), _title(2, second), content, names)


def component_shapes(study: Json) -> str:
    """A row for each leading component: two deviations below the mean, the mean, and two above."""
    components, panels = _components(study, 1)[:SHOWN_COMPONENTS], []
    mean = _outline(study, study["mean"])
    every = np.array([[_outline(study, each["low"]), mean, _outline(study, each["high"])] for each in components])
    for number, (component, shapes) in enumerate(zip(components, every, strict=True), 1):
        for shape, words in zip(shapes, ("−2 SD", _title(number, component), "+2 SD"), strict=True):
            own, usual = (svg.fitted(z, 10 + 6j, 150 + 130j, every.ravel()) for z in (shape, mean))
            panels.append(
                [
                    svg.polyline(usual, closed=study["closed"], stroke=svg.FAINT, stroke_dasharray="2 3"),
                    silhouette(own, study["closed"], svg.PALETTE[0], 1.6),
                    caption(words, 85 + 154j, 160),
                ]
            )
    return grid(panels, 170 + 168j, 3)


def overlaid_means(study: Json) -> str:
    """The means of the first term that has levels, or else of the clusters, with dots where they differ."""
    test = _first(study, "levels")
    named = [(each["level"], each) for each in test["levels"]] if test else []
    named = named or [(f"Cluster {each['cluster']}", each) for each in study["clusters"] or ()]
    if not named:
        raise InputError("this study has no means to draw; give it a term that has levels, or ask for clusters")
    means = np.array([_outline(study, each["mean"]) for _, each in named])
    means = svg.fitted(means, 30 + 30j, 440 + 440j)
    parts = [
        svg.polyline(z, closed=study["closed"], stroke=colour_of(index), stroke_width=1.8)
        for index, z in enumerate(means)
    ]
    if test and test["p"] is not None:
        differing = _beside(means, study["closed"])[np.array(test["along"]["p"]) <= SIGNIFICANT]
        parts += [dot(at, 2.2, fill=svg.INK) for at in differing]
        words = "Dots mark where the means differ" if len(differing) else "The means differ at no single point"
        parts.append(caption(f"{words} (corrected p ≤ {SIGNIFICANT})", 250 + 498j, 480))
    parts += legend([name for name, _ in named], 500 + 30j)
    return svg.document(480 + LEGEND_WIDTH, max(514, 40 + LEGEND_ROW * len(named)), parts)


def covariate_plot(study: Json) -> str:
    """Shape against the first term that is a number, below the fitted shapes at its least and greatest."""
    if not (test := _first(study, "regression")):
        raise InputError("this study has no covariate to draw; give it a term that is a number, such as size")
    fit, specimens = test["regression"], [each for each in study["specimens"] if each["tested"]]
    z = np.array(fit["values"]) + 1j * np.array(fit["scores"])
    low, span = complex(z.real.min(), z.imag.min()), complex(np.ptp(z.real), np.ptp(z.imag) or 1)
    frame = PlotFrame(low - 0.06 * span, low + complex(1.06 * span.real, 1.45 * span.imag), WIDTH + 460j)
    ends = np.array([z.real.min(), z.real.max()])
    line = frame.at(ends + 1j * (ends - z.real.mean()) * np.cov(z.real, z.imag)[0, 1] / z.real.var(ddof=1))
    content = [svg.polyline(line, stroke=svg.INK, stroke_width=1.2)]
    shapes = np.array([_outline(study, fit["low"]), _outline(study, fit["high"])])
    for shape, left in zip(shapes, (line[0].real - 20, line[1].real - 80), strict=True):
        content.append(silhouette(svg.fitted(shape, left + 30j, 100 + 100j, shapes), study["closed"], svg.INK, 1))
    names, members = _colouring(study, specimens)
    content += _markers(frame.at(z), members, specimens)
    across = "Log centroid size" if test["term"] == "size" else test["term"]
    return frame.drawn(across, "Shape (regression score)", content, names)


FIGURES: dict[str, Callable[[Json], str]] = {
    "morphospace": morphospace,
    "components": component_shapes,
    "means": overlaid_means,
    "covariate": covariate_plot,
}


def _components(study: Json, fewest: int) -> list[Json]:
    if len(study["components"]) < fewest:
        raise InputError(f"the shapes vary in {len(study['components'])} ways, and this figure needs {fewest}")
    return study["components"]


def _title(number: int, component: Json) -> str:
    return f"PC{number} ({component['share']:.1%})"


def _first(study: Json, field: str) -> Json | None:
    return next((test for test in study["tests"] if field in test), None)


def _outline(study: Json, points: Any) -> np.ndarray:
    return np.asarray(points) @ [1, -1j if study["axes"] == "y_up" else 1j]


def _colouring(study: Json, specimens: Sequence[Json]) -> tuple[list[str], np.ndarray]:
    """The legend, and each specimen's entry: its level of the first term that has levels, or its label or cluster."""
    if test := _first(study, "levels"):
        keys = [each["levels"].get(test["term"]) for each in specimens]
    elif study["clusters"]:
        keys = [f"Cluster {each['cluster']}" for each in specimens]
    else:
        keys = [each["label"] for each in specimens]
    names = sorted(set(keys), key=lambda key: (key is None, key or ""))
    places = {name: index for index, name in enumerate(names)}
    return [name or "No value" for name in names] if len(names) > 1 else [], np.array([places[key] for key in keys])


def _beside(means: np.ndarray, closed: bool) -> np.ndarray:
    """For each point, a place just outside all the means, where a mark hides none of them."""
    middle = means.mean(axis=0)
    outward = -1j * tangents(middle, closed) * (1 if signed_area(middle) > 0 else -1)
    return middle + outward * (((means - middle) * outward.conj()).real.max(axis=0) + 7)


def _hull(z: np.ndarray, colour: str) -> str:
    corners = shapely.get_coordinates(shapely.multipoints(np.c_[z.real, z.imag]).convex_hull) @ [1, 1j]
    return svg.polyline(corners, closed=True, stroke=colour, fill=colour, fill_opacity=0.1)


def _markers(z: np.ndarray, members: np.ndarray, specimens: Sequence[Json]) -> list[str]:
    radius = float(np.clip(60 / len(z) ** 0.5, 1.2, 4))
    return [
        marker(at, index, radius, hollow=each["restored"])
        for at, index, each in zip(z, members, specimens, strict=True)
    ]
