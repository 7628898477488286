"""Traces a picture. A picture of a few flat values is a mask, and any other is a scan."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from shapegram.errors import InputError
from shapegram.geometry.polygons import area
from shapegram.io.contours import outlines
from shapegram.io.images import open_image, stretched
from shapegram.io.masks import is_flat, mask_objects
from shapegram.io.paper import shrunk
from shapegram.io.resolution import scale_of
from shapegram.io.rulers import without_rulers
from shapegram.io.scans import Scan, frame_of, scan_of
from shapegram.io.scene_refusal import SceneError
from shapegram.io.source import Source, numbered

# A longer scan is shrunk to this many pixels, which still leaves its outline more points than any analysis uses.
SCAN_SIDE = 2400


def read(source: Source) -> None:
    image = open_image(source.content, source.name)
    source.budget.spend(pixels=image.width * image.height)
    if image.info.get("has_more_pages") or (getattr(image, "is_animated", False) and image.format != "MPO"):
        source.skip(source.name, "only its first page is traced; save the pages as files of their own")
    values = _flat_values(image)
    scan = _scan(source, image) if values is None else _drawn_scan(source, image, values)
    traced = (
        _traced(source, image, scan) if scan else mask_objects(source, np.asarray(values), indexed=image.mode == "P")
    )
    if source.options.objects == "largest" and len(traced) > 1:
        source.count("smaller objects", len(traced) - 1)
        traced = [max(traced, key=area)]
    scale = scale_of(source, image)
    for points, name in zip(traced, numbered(source.name, len(traced)), strict=True):
        source.add(points, name, closed=True, scale=scale, axes="y_down", picture=source.name)


def outline_in_box(source: Source, image: Image.Image, box: np.ndarray) -> np.ndarray:
    """The outline of the one object that fills a box, given by two corners, against a plain background."""
    margin = 4 + 0.15 * np.ptp(box, axis=0).max()
    start, stop = np.clip([box.min(axis=0) - margin, box.max(axis=0) + margin], 0, image.size).astype(int)
    source.budget.spend(pixels=int(np.prod(stop - start)))
    # What else lies near the box is no concern of the file's.
    aside = replace(
        source, warnings=[], counts=Counter(), options=source.options.model_copy(update={"objects": "everything"})
    )
    traced = []
    with suppress(SceneError):
        crop = image.crop((*start, *stop))
        traced = [outline + start for outline in _traced(aside, crop, _scan(aside, crop))]
    for outline in sorted(traced, key=area, reverse=True):
        if (abs([outline.min(axis=0), outline.max(axis=0)] - box) < 2 + 0.15 * np.ptp(box, axis=0)).all():
            return outline
    raise InputError("a box is not an outline, and no object that fills it stands out from a plain background")


def _channels(image: Image.Image) -> np.ndarray:
    """Shape (rows, columns, 1 or 3). A cut-out is its alpha, whatever its colours are."""
    if image.mode.startswith(("I", "F")):
        return np.nan_to_num(np.asarray(image), posinf=0, neginf=0)[..., None]
    if _is_cut_out(image):
        return np.asarray(image.convert("RGBA").getchannel("A"))[..., None]
    return np.atleast_3d(np.asarray(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")))


def _is_cut_out(image: Image.Image) -> bool:
    if not image.has_transparency_data:
        return False
    alpha = np.asarray(image.convert("RGBA").getchannel("A"))
    return bool((frame_of(alpha) < alpha.max() / 2).mean() > 0.1)


def _flat_values(image: Image.Image) -> np.ndarray | None:
    """One number a pixel, in order of lightness or of label, if the picture is made of flat regions."""
    deep = image.mode.startswith(("I", "F"))
    if not deep and image.mode != "P" and image.getcolors(4096) is None and not _is_cut_out(image):
        return None
    channels = _channels(image)
    values = channels[..., 0]
    if channels.shape[2] == 3:
        values = channels[..., 1].astype(np.int32) << 16 | channels[..., 0].astype(np.int32) << 8 | channels[..., 2]
    levels, sizes = np.unique(values, return_counts=True)
    if len(levels) <= 2:
        return values
    # Blur, noise and smoothed edges all make values that are found only in scattered pixels.
    flat_levels, flat_sizes = np.unique(values[:-1, :-1][is_flat(values)], return_counts=True)
    solid = np.zeros(len(levels))
    solid[np.searchsorted(levels, flat_levels)] = flat_sizes
    scattered = solid < 0.25 * sizes
    edges = values.size - solid.sum()
    if scattered.mean() > 0.5 or sizes[scattered].sum() > 0.25 * edges or edges > 0.4 * values.size:
        return np.asarray(image) if _is_palette_of_labels(image) else None
    if _is_palette_of_labels(image):
        return np.asarray(image)
    return None if not deep and _is_shaded(levels, values) else values


def _is_palette_of_labels(image: Image.Image) -> bool:
    """Whether the palette begins as PASCAL VOC's does, which LabelMe, DAVIS and others share."""
    return image.mode == "P" and (image.getpalette() or [])[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]


def _is_shaded(levels: np.ndarray, values: np.ndarray) -> bool:
    """Whether the flat regions are the bands of a smooth background, which leaves no one value along the frame."""
    return len(levels) > 8 and np.unique(frame_of(values), return_counts=True)[1].max() < len(frame_of(values)) / 4


def _scan(source: Source, image: Image.Image) -> Scan:
    if min(image.size) < 8:
        raise InputError("it is too small to trace")
    channels = _channels(image)
    if channels.dtype != np.uint8:
        channels = stretched(channels[..., 0])[..., None]
    pixels = shrunk(channels, SCAN_SIDE).astype(np.float32)
    return scan_of(pixels, source.options.background, seek_sheet=source.options.objects != "everything")


def _drawn_scan(source: Source, image: Image.Image, values: np.ndarray) -> Scan | None:
    """Flat colours on paper are a mask, unless the picture shows a scan's ruling, shadows or sheet."""
    if image.mode in ("L", "RGB", "RGBA") and frame_of(values).all() and image.getcolors(2) is None:
        with suppress(InputError):
            scan = _scan(source, image)
            if scan.is_ruled or scan.shadows or scan.sheet is not None:
                return scan
    return None


def _traced(source: Source, image: Image.Image, scan: Scan) -> list[np.ndarray]:
    is_cut_out = _is_cut_out(image)
    inside = without_rulers(source, scan.field > 0, is_mask=is_cut_out)
    if source.options.background == "auto" and not is_cut_out and scan.is_scene(inside):
        source.warnings.clear()
        source.counts.clear()
        raise SceneError
    source.count("shadows", scan.shadows)
    if scan.is_ruled:
        source.warn(source.name, "its paper is ruled; the lines are left out, and so is any part as thin and as pale")
    if scan.sheet is not None:
        source.warn(
            source.name,
            "its large four-sided object is taken for a sheet, and only what lies on it is traced; "
            "objects=everything traces the sheet",
        )
    stretch = np.array(image.size) / scan.field.shape[::-1]
    return [
        (outline + 0.5) * stretch - 0.5
        for outline in outlines(source, inside, scan.field, cut=source.options.objects != "everything")
    ]
