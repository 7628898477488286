"""A whole study of a sample, from its curves to the JSON of its result."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from shapegram.documents import STRICT, Name
from shapegram.errors import LimitError
from shapegram.geometry.curve import Curve
from shapegram.studies.broken_specimens import made_whole
from shapegram.studies.clusters import clusters_of
from shapegram.studies.findings import DECIMALS, as_points, independent_groups, term_findings
from shapegram.studies.permutation_tests import PermutationTest
from shapegram.studies.shape_space import Morphospace, name_of, require_enough
from shapegram.studies.terms import Fields, model_terms
from shapegram.work import Progress, one_blas_thread, portion, silent

MAX_SPECIMENS = 50_000
MAX_TERMS = 10
SHOWN_DEVIATIONS = 2
KEPT_FIELDS = "id", "name", "label", "group", "scale", "data"

Names = Annotated[list[Name], Field(max_length=MAX_TERMS)]


class StudyOptions(BaseModel):
    model_config = STRICT

    terms: Names | None = Field(None, description="`label`, `size` or keys of `data`, in order. By default, `label`.")
    factors: Names = Field([], description="The terms whose numbers are codes, and not amounts.")
    permutations: int = Field(999, ge=19, le=99_999)
    components: int = Field(30, ge=2, le=256, description="The most principal components to give.")
    mirror: Literal["auto", "yes", "no"] = Field("auto", description="Whether mirror images are turned over.")
    restore: bool = Field(True, description="Whether broken specimens are restored.")
    clusters: bool | None = Field(None, description="By default, they are sought if any specimen has no label.")
    seed: int = Field(0, ge=0, lt=2**63)


def require_size(count: int) -> None:
    require_enough(count)
    if count > MAX_SPECIMENS:
        raise LimitError(f"a study takes up to {MAX_SPECIMENS:,} specimens, not {count:,}; choose some of them")


def require_terms(specimens: Sequence[Fields], options: StudyOptions) -> None:
    """Refuse bad terms before the slow work. Sizes are not known yet, so any that differ stand in for them."""
    model_terms([{**each, "size": at} for at, each in enumerate(specimens, 1)], options.terms, options.factors)


def study_of(curves: Sequence[Curve], options: StudyOptions, progress: Progress = silent) -> dict[str, Any]:
    require_size(len(curves))
    specimens = [{name: getattr(curve, name) for name in KEPT_FIELDS} for curve in curves]
    require_terms(specimens, options)
    with one_blas_thread:
        whole, missing = curves, np.zeros(len(curves))
        if options.restore:
            whole, missing = made_whole(curves, options.mirror, portion(progress, 0, 0.2))
        space = Morphospace(whole, options.mirror, portion(progress, 0.2, 0.7))
        scores = space.scores(space.shapes, options.components).round(DECIMALS)
        for at, (specimen, placed) in enumerate(zip(specimens, space.placed, strict=True)):
            specimen |= {
                "size": float(np.linalg.norm(placed.z - placed.z.mean())) * (specimen["scale"] or 1),
                "points": as_points(space.shapes[at]),
                "scores": scores[at],
                "mirrored": placed.mirrored,
                "restored": whole[at].closed != curves[at].closed or bool(missing[at]),
                "missing": float(missing[at]),
                "tested": False,
                "levels": {},
            }
        terms, rows = model_terms(specimens, options.terms, options.factors)
        test = PermutationTest(independent_groups([curves[at] for at in rows]), options.permutations, options.seed)
        shapes, step = space.shapes[rows], 0.3 / max(len(terms), 1)
        tests = [
            term_findings(shapes, terms, at, test, portion(progress, 0.7 + at * step, 0.7 + (at + 1) * step))
            for at in range(len(terms))
        ]
        for place, at in enumerate(rows):
            levels = {term.name: term.levels[term.values[place]] for term in terms if term.levels}
            specimens[at] |= {"tested": True, "levels": levels}
        clustered = not all(curve.label for curve in curves) if options.clusters is None else options.clusters
        return {
            "specimens": specimens,
            "closed": space.closed,
            "axes": space.axes,
            "mean": as_points(space.mean),
            "landmarks": {name: _point_number(space, at) for name, at in space.template.landmarks.items()},
            "components": _components(space, options.components),
            "tests": tests,
            "residual": {
                "df": len(rows) - 1 - sum(row["df"] for row in tests),
                "ss": max(float(shapes.var(axis=0).sum()) * len(rows) - sum(row["ss"] for row in tests), 0),
            },
            "clusters": _clusters(space, specimens, options.seed) if clustered else None,
            "options": options.model_dump(),
            "warnings": _cautions(curves, specimens, space, tests),
        }


def _point_number(space: Morphospace, position: float) -> float:
    return round(position * (len(space.template.positions) - (not space.closed)), 3)


def _components(space: Morphospace, count: int) -> list[dict[str, Any]]:
    return [
        {
            "share": float(variance / space.variances.sum()),
            "variance": float(variance),
            "low": as_points(space.mean - SHOWN_DEVIATIONS * variance**0.5 * vector),
            "high": as_points(space.mean + SHOWN_DEVIATIONS * variance**0.5 * vector),
            "vector": as_points(vector),
        }
        for variance, vector in zip(space.variances[:count], space.components[:count], strict=True)
    ]


def _clusters(space: Morphospace, specimens: list[dict[str, Any]], seed: int) -> list[dict[str, Any]]:
    """Each specimen is also given its `cluster`."""
    members, clusters = clusters_of(space.scores(space.shapes), seed), []
    for specimen, cluster in zip(specimens, members.tolist(), strict=True):
        specimen["cluster"] = cluster + 1
    for cluster in range(members.max() + 1):
        own = np.flatnonzero(members == cluster)
        mean = space.shapes[own].mean(axis=0)
        typical = int(own[np.linalg.norm(space.shapes[own] - mean, axis=1).argmin()])
        clusters.append({"cluster": cluster + 1, "count": len(own), "mean": as_points(mean), "typical": typical})
    return clusters


def _cautions(
    curves: Sequence[Curve], specimens: Sequence[Fields], space: Morphospace, tests: Sequence[Fields]
) -> list[dict[str, str]]:
    """One entry for each thing that was assumed, named after the first specimen that it touches."""
    scaled, sized = any(curve.scale for curve in curves), any(row["term"] == "size" for row in tests)
    touched = {
        "restored, since it looks broken": [each["restored"] for each in specimens],
        "turned over, since it looks like a mirror image": [each.mirrored for each in space.placed],
        "landmarks that it lacks were estimated from other specimens": [each.estimated for each in space.placed],
        "its landmarks lie in an unusual order, so some are not obeyed": [each.disordered for each in space.placed],
        "left out of the tests, since it has no value for a term": [not each["tested"] for each in specimens],
        "it has no scale, so its size is in the units of its coordinates": [
            (scaled or sized) and not curve.scale for curve in curves
        ],
    }
    cautions = []
    for reason, flags in touched.items():
        if len(found := np.flatnonzero(flags)):
            more = f" and {len(found) - 1:,} more" if len(found) > 1 else ""
            cautions.append({"name": name_of(curves[found[0]], found[0]) + more, "reason": reason})
    reason = "it has no p: it adds nothing to earlier terms, or leaves no independent variation to test it against"
    return cautions + [{"name": row["term"], "reason": reason} for row in tests if row["p"] is None]
