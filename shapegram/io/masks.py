"""Masks and label images: which value is the background, and which values are objects."""

import numpy as np
from scipy import ndimage

from shapegram.io.contours import expect_objects, mask_outlines, outlines
from shapegram.io.rulers import without_rulers
from shapegram.io.scans import frame_of
from shapegram.io.source import Source

VOID = 255  # The palette index with which PASCAL VOC and its imitators edge their objects.


def mask_objects(source: Source, values: np.ndarray, *, indexed: bool) -> list[np.ndarray]:
    if indexed and values.dtype == np.uint8 and ((values > 0) & (values < VOID)).any():
        values = np.where(values == VOID, 0, values)
    margin = _drawn_frame(values)
    values = values[margin : len(values) - margin, margin : values.shape[1] - margin]
    background = _background(source, values)
    inside = values != background
    levels = np.unique(values[inside])
    if len(levels) < 2 or background != 0 or not _are_labels(values, levels):
        inside = without_rulers(source, inside, is_mask=len(levels) == 1 and 0 in (background, levels[0]))
        return [
            outline + margin for outline in outlines(source, inside, None, cut=source.options.objects != "everything")
        ]
    if not (indexed or _are_numbered(levels)) and len(levels) <= 64:
        # These may be the shades of a drawing on black, with its scale bar.
        inside = without_rulers(source, inside, is_mask=True)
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
    edges = values[:-1, :-1][~is_flat(values)]
    return all((edges == level).sum() ** 2 < 20 * (values == level).sum() for level in levels)


def is_flat(values: np.ndarray) -> np.ndarray:
    return (values[:-1, :-1] == values[1:, :-1]) & (values[:-1, :-1] == values[:-1, 1:])
