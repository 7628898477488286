"""Masks, label images and scans. A picture of a few flat values is a mask, and any other is a scan."""

import numpy as np
from PIL import Image
from scipy import ndimage

from shapegram.errors import InputError
from shapegram.geometry.polygons import area
from shapegram.io.contours import expect_objects, mask_outlines, outlines
from shapegram.io.images import open_image
from shapegram.io.scans import frame_of, scan_field
from shapegram.io.source import Source, numbered

# A longer scan is shrunk to this many pixels, which still leaves its outline more points than any analysis uses.
SCAN_SIDE = 2400
VOID = 255  # The palette index with which PASCAL VOC and its imitators edge their objects.


def read(source: Source) -> None:
    image = open_image(source.content, source.name)
    source.budget.spend(pixels=image.width * image.height)
    if getattr(image, "is_animated", False) and image.format != "MPO":
        source.skip(source.name, "only its first page is traced; save the pages as files of their own")
    values = _flat_values(image)
    traced = _scan(source, image) if values is None else _mask(source, values, indexed=image.mode == "P")
    if source.options.objects == "largest" and len(traced) > 1:
        source.skip(source.name, f"{len(traced) - 1} smaller objects, since objects=largest")
        traced = [max(traced, key=area)]
    for points, name in zip(traced, numbered(source.name, len(traced)), strict=True):
        source.add(points, name, closed=True)


def _channels(image: Image.Image) -> np.ndarray:
    """Shape (rows, columns, 1 or 3). A cut-out is its alpha, whatever its colours are."""
    if image.mode.startswith(("I", "F")):
        return np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)[..., None]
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
    background = _background(values, source.options.background)
    inside = values != background
    levels = np.unique(values[inside])
    if len(levels) < 2 or background != 0 or not _are_labels(values, levels):
        return [outline + margin for outline in mask_outlines(source, inside, source.name)]
    labels = np.where(inside, np.searchsorted(levels, values) + 1, 0)
    traced = []
    boxes = ndimage.find_objects(labels)
    expect_objects(source, np.array([labels[window].size for window in boxes]), labels.size)
    for label, (rows, columns) in enumerate(boxes, 1):
        name = f"{source.name}, value {levels[label - 1]:g}"
        with source.specimen(name):
            corner = np.array([columns.start, rows.start]) + margin
            traced += [outline + corner for outline in mask_outlines(source, labels[rows, columns] == label, name)]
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


def _background(values: np.ndarray, stated: str) -> float:
    if stated != "auto":
        return values.max() if stated == "light" else values.min()
    frame = frame_of(values)
    # Cells may crowd a label image to its edges.
    levels = np.unique(values[::2, ::2])
    if len(levels) > 3 and (_are_numbered(levels) or (frame == 0).mean() > 0.05):
        return 0
    # An object cropped to its box can take up most of the frame, but seldom the corners.
    corners = np.repeat(values[[0, 0, -1, -1], [0, -1, 0, -1]], len(frame) // 4)
    levels, votes = np.unique(np.concatenate([frame, corners]), return_counts=True)
    return levels[votes.argmax()]


def _are_numbered(levels: np.ndarray) -> bool:
    return bool(levels.max() <= 2 * len(levels) + 32)


def _are_labels(values: np.ndarray, levels: np.ndarray) -> bool:
    """Whether the values number objects, and are not the shades of one, whose thin parts would be cut off."""
    if _are_numbered(levels) or len(levels) > 8:
        return True
    edges = values[:-1, :-1][~_is_flat(values)]
    return all((edges == level).sum() ** 2 < 20 * (values == level).sum() for level in levels)


def _scan(source: Source, image: Image.Image) -> list[np.ndarray]:
    if min(image.size) < 8:
        raise InputError("it is too small to trace")
    field = scan_field(_channels(image), SCAN_SIDE, source.options.background)
    stretch = np.array(image.size) / field.shape[::-1]
    return [(outline + 0.5) * stretch - 0.5 for outline in outlines(source, field > 0, field, source.name)]
