"""Masks, label images and scans. A picture of a few flat values is a mask, and any other is a scan."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from shapegram.errors import InputError
from shapegram.geometry.polygons import area
from shapegram.io.contours import expect_objects, mask_outlines, outlines
from shapegram.io.images import open_image, stretched
from shapegram.io.paper import shrunk
from shapegram.io.resolution import scale_of
from shapegram.io.rulers import without_rulers
from shapegram.io.scans import Scan, frame_of, scan_of
from shapegram.io.scene_refusal import SceneError
from shapegram.io.source import Source, numbered

# A longer scan is shrunk to this many pixels, which still leaves its outline more points than any analysis uses.
SCAN_SIDE = 2400
VOID = 255  # The palette index with which PASCAL VOC and its imitators edge their objects.


def read(source: Source) -> None:
    image = open_image(source.content, source.name)
    source.budget.spend(pixels=image.width * image.height)
    if image.info.get("has_more_pages") or (getattr(image, "is_animated", False) and image.format != "MPO"):
        source.skip(source.name, "only its first page is traced; save the pages as files of their own")
    values = _flat_values(image)
    scan = _scan(source, image) if values is None else _drawn_scan(source, image, values)
    traced = _traced(source, image, scan) if scan else _mask(source, np.asarray(values), indexed=image.mode == "P")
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
    flat_levels, flat_sizes = np.unique(values[:-1, :-1][_is_flat(values)], return_counts=True)
    solid = np.zeros(len(levels))
    solid[np.searchsorted(levels, flat_levels)] = flat_sizes
    scattered = solid < 0.25 * sizes
    edges = values.size - solid.sum()
    if scattered.mean() > 0.5 or sizes[scattered].sum() > 0.25 * edges or edges > 0.4 * values.size:
        return np.asarray(image) if _is_palette_of_labels(image) else None
    if _is_palette_of_labels(image):
        return np.asarray(image)
    return None if not deep and _is_shaded(levels, values) else values


def _is_flat(values: np.ndarray) -> np.ndarray:
    return (values[:-1, :-1] == values[1:, :-1]) & (values[:-1, :-1] == values[:-1, 1:])


def _is_palette_of_labels(image: Image.Image) -> bool:
    """Whether the palette begins as PASCAL VOC's does, which LabelMe, DAVIS and others share."""
    return image.mode == "P" and (image.getpalette() or [])[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]


def _is_shaded(levels: np.ndarray, values: np.ndarray) -> bool:
    """Whether the flat regions are the bands of a smooth background, which leaves no one value along the frame."""
    return len(levels) > 8 and np.unique(frame_of(values), return_counts=True)[1].max() < len(frame_of(values)) / 4


def _mask(source: Source, values: np.ndarray, *, indexed: bool) -> list[np.ndarray]:
    if indexed and values.dtype == np.uint8 and ((values > 0) & (values < VOID)).any():
        values = np.where(values == VOID, 0, values)
    margin = _drawn_frame(values)
    values = values[margin : len(values) - margin, margin : values.shape[1] - margin]
    background = _background(source, values)
    inside = values != background
    levels = np.unique(values[inside])
    if len(levels) < 2 or background != 0 or not _are_labels(values, levels):
        inside = _specimens(source, inside, is_mask=len(levels) == 1 and 0 in (background, levels[0]))
        return [outline + margin for outline in outlines(source, inside, None, cut=_is_choosy(source))]
    if not (indexed or _are_numbered(levels)) and len(levels) <= 64:
        # These may be the shades of a drawing on black, with its scale bar.
        inside = _specimens(source, inside, is_mask=True)
        levels = np.unique(values[inside])
    labels = np.where(inside, np.searchsorted(levels, values) + 1, 0)
    traced = []
    boxes = ndimage.find_objects(labels)
    expect_objects(source, np.array([labels[window].size for window in boxes]), labels.size)
    for label, (rows, columns) in enumerate(boxes, 1):
        name = f"{source.name}, value {levels[label - 1]:g}"
        with source.specimen(name):
            corner = np.array([columns.start, rows.start]) + margin
            traced += [outline + corner for outline in mask_outlines(source, labels[rows, columns] == label)]
    return traced


def _drawn_frame(values: np.ndarray) -> int:
    """The width of a thin line round the whole picture, as screenshots and exported plots have, or 0."""
    line = values[0, 0]
    for margin in range(min(min(values.shape) // 40, 8) + 1):
        ring = frame_of(values[margin : len(values) - margin, margin : values.shape[1] - margin]) == line
        if not ring.all():
            # A rectangle that nearly fills a mask is an object, unless there is something drawn inside it.
            inner = values[margin : len(values) - margin, margin : values.shape[1] - margin]
            return margin if ring.mean() < 0.02 and (inner != inner[0, 0]).mean() > 0.02 else 0
    return 0


def _background(source: Source, values: np.ndarray) -> float:
    if source.options.background != "auto":
        return values.max() if source.options.background == "light" else values.min()
    frame = frame_of(values)
    # Cells may crowd a label image to its edges.
    levels = np.unique(values[::2, ::2])
    if len(levels) > 3 and (_are_numbered(levels) or (frame == 0).mean() > 0.05):
        return 0
    # An object cropped to its box can take up most of the frame, but seldom the corners.
    corners = np.repeat(values[[0, 0, -1, -1], [0, -1, 0, -1]], len(frame) // 4)
    candidates, votes = np.unique(np.concatenate([frame, corners]), return_counts=True)
    commonest = candidates[votes.argmax()]
    if len(levels) != 2 or not _may_be_cropped(values == commonest):
        return commonest
    source.warn(
        source.name,
        "both of its values run along the frame, and the dark one is taken for the background; "
        "set background=light if it is the object",
    )
    return levels[0]


def _may_be_cropped(common: np.ndarray) -> bool:
    """Whether what takes up most of the frame may be one object, and the rest the gaps that its box leaves."""
    rest = ~common
    if frame_of(rest).mean() < 0.15 or not all(side.any() for side in (*common[[0, -1]], *common.T[[0, -1]])):
        return False
    gaps, count = ndimage.label(rest)
    on_frame = np.isin(gaps, frame_of(gaps)) & rest
    is_one_object = ndimage.label(common, np.ones((3, 3)))[1] == 1
    has_corner = rest[[0, 0, -1, -1], [0, -1, 0, -1]].any()
    return bool(is_one_object and on_frame.sum() > 0.8 * rest.sum() and (has_corner or count > 1))


def _are_numbered(levels: np.ndarray) -> bool:
    return bool(levels.max() <= 2 * len(levels) + 32)


def _are_labels(values: np.ndarray, levels: np.ndarray) -> bool:
    """Whether the values number objects, and are not the shades of one, whose thin parts would be cut off."""
    if _are_numbered(levels) or len(levels) > 8:
        return True
    edges = values[:-1, :-1][~_is_flat(values)]
    return all((edges == level).sum() ** 2 < 20 * (values == level).sum() for level in levels)


def _scan(source: Source, image: Image.Image) -> Scan:
    if min(image.size) < 8:
        raise InputError("it is too small to trace")
    channels = _channels(image)
    if channels.dtype != np.uint8:
        channels = stretched(channels[..., 0])[..., None]
    pixels = shrunk(channels, SCAN_SIDE).astype(np.float32)
    return scan_of(pixels, source.options.background, seek_sheet=_is_choosy(source))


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
    inside = _specimens(source, scan.field > 0, is_mask=is_cut_out)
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
    return [(outline + 0.5) * stretch - 0.5 for outline in outlines(source, inside, scan.field, cut=_is_choosy(source))]


def _specimens(source: Source, inside: np.ndarray, *, is_mask: bool) -> np.ndarray:
    return without_rulers(source, np.ascontiguousarray(inside), is_mask=is_mask) if _is_choosy(source) else inside


def _is_choosy(source: Source) -> bool:
    return source.options.objects != "everything"
