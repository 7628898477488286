"""COCO's instance annotations: polygons and run-length masks, with their keypoints as landmarks."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from shapegram.errors import InputError
from shapegram.io.annotations import CORNER, AnnotatedPicture, picture_named
from shapegram.io.contours import mask_outlines
from shapegram.io.escaping import text_or_none
from shapegram.io.images import check_size
from shapegram.io.source import Source, malformed


def read(source: Source, document: dict[str, Any]) -> None:
    images = {image["id"]: image for image in document.get("images", [])}
    categories = {category["id"]: category for category in document.get("categories", [])}
    titles = {key: source.annotates(image.get("file_name") or "") for key, image in images.items()}
    pictures: dict[Any, AnnotatedPicture] = {}
    seen: Counter[str] = Counter()
    for image_id, annotations in groupby(document["annotations"], lambda annotation: annotation.get("image_id")):
        image, title = images.get(image_id, {}), titles.get(image_id) or source.name
        if image_id not in pictures:
            pictures[image_id] = picture_named(source, image.get("file_name") or "")
            pictures[image_id].expect_size(image.get("width"), image.get("height"))
        # A copy, so that only one picture's pixels are held at a time.
        picture = replace(pictures[image_id])
        for annotation in annotations:
            seen[title] += 1
            name = f"{title}#{annotation.get('id', seen[title])}"
            with source.specimen(name), malformed("as a COCO annotation"):
                category = categories.get(annotation.get("category_id"), {"name": annotation.get("category_id")})
                source.add_parts(
                    [(outline, True) for outline in _outlines(source, annotation, picture)],
                    name,
                    label=text_or_none(category.get("name")),
                    landmarks=_landmarks(annotation.get("keypoints") or [], category.get("keypoints") or []),
                    aliases=[title],
                    **picture.details,
                )


def _outlines(source: Source, annotation: dict[str, Any], picture: AnnotatedPicture) -> list[np.ndarray]:
    segmentation = annotation.get("segmentation")
    if not segmentation:
        if not annotation.get("bbox"):
            raise InputError("it has neither a segmentation nor a box")
        left, top, width, height = map(float, annotation["bbox"])
        return [picture.outline_in(left, top, left + width, top + height)]
    if isinstance(segmentation, dict):
        # Many tools set iscrowd on every mask, so it cannot be taken to mean a crowd.
        mask, first_column = _mask(segmentation)
        source.budget.spend(pixels=mask.size)
        return [outline + np.array([first_column, 0]) for outline in mask_outlines(source, mask)]
    polygons = segmentation if isinstance(segmentation[0], list) else [segmentation]
    return [np.array(polygon, float).reshape(-1, 2) + CORNER for polygon in polygons]


def _mask(encoded: dict[str, Any]) -> tuple[np.ndarray, int]:
    """The columns that the object spans, and the first one's x. Runs go down the columns, background first."""
    height, width = map(int, encoded["size"])
    check_size(width, height, "its mask")
    runs = list(map(int, _unpacked(counts) if isinstance(counts := encoded["counts"], str) else counts))
    if sum(runs) != height * width or min(runs) < 0:
        raise InputError(f"its runs do not add up to a mask of {height} by {width}")
    left, runs[0] = divmod(runs[0], height)
    if len(runs) % 2:
        runs[-1] %= height
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, height).T, left


def _unpacked(counts: str) -> list[int]:
    """Each run is signed, five bits a character, low bits first; from the fourth on, less the one two before it."""
    runs: list[int] = []
    value = shift = 0
    for character in counts:
        bits = ord(character) - ord("0")
        value |= (bits & 31) << shift
        shift += 5
        if shift > 40:
            raise InputError("its runs are not in COCO's encoding")
        if not bits & 32:
            runs.append(value - (1 << shift if bits & 16 else 0) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _landmarks(keypoints: list[float], names: list[str]) -> dict[str, tuple[float, float]]:
    """Unlike polygons, keypoints are the numbers of pixels, and so count from the first one's centre."""
    triples = enumerate(zip(keypoints[::3], keypoints[1::3], keypoints[2::3], strict=True))
    return {str(names[i] if i < len(names) else i + 1): (float(x), float(y)) for i, (x, y, seen) in triples if seen}
