"""Tells objects from a plain background, and a photograph of a scene from both."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from shapegram.io.graph_paper import between_lines, without_ruling
from shapegram.io.paper import (
    PALE,
    THUMBNAIL,
    contrast_of,
    enlarged,
    light_gain,
    paper_under,
    shrunk,
    square,
    strength_of,
)
from shapegram.io.rulers import is_printed, is_quadrilateral
from shapegram.io.scene_refusal import SceneError
from shapegram.io.shadows import DEPTH, remove_shadows

# Where an edge lies, as a share of the objects' contrast.
EDGE = 0.5
# As a share of the picture's longer side: parts narrower than this are thin.
THIN = 0.03
# A pixel this near to the strongest of its neighbours is on top of a part, and not on its blurred flank.
CREST = 0.9
# The least share of the picture that a sheet of specimens takes up.
SHEET = 0.3
# A scene's regions fade into each other along this share of their borders, or more.
FADING = 0.1
# The background of a scene varies by this share of the contrast, or one region takes this share of the frame.
UNEVEN = 0.33
SPRAWLING = 0.15
# A background that keeps this near to a smooth surface is bare paper, however it is lit.
BARE = 0.025


@dataclass
class Scan:
    field: np.ndarray  # Positive on the objects, and zero at their edges.
    strength: np.ndarray  # The distance from the paper, where the objects' contrast is 1.
    unevenness: float  # The range of the paper's own colour, in the same unit, unless lighting explains it.
    shadows: int
    is_ruled: bool
    sheet: np.ndarray | None

    def is_scene(self, objects: np.ndarray) -> bool:
        """Whether the objects are only shades of a scene: they have no edge for a stretch, and no plain ground."""
        borders, _ = cv2.findContours(objects.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        if not borders:
            return False
        ground = np.ones(objects.shape, np.uint8) if self.sheet is None else self.sheet.view(np.uint8)
        rim = ground > cv2.erode(ground, square(3), borderValue=(0,))
        sprawl = max(rim[tuple(border[:, 0, ::-1].T)].sum() for border in borders) / rim.sum()
        if self.unevenness < UNEVEN and sprawl < SPRAWLING:
            return False
        x, y = np.concatenate(borders)[:, 0].T
        steps = cv2.morphologyEx(self.strength, cv2.MORPH_GRADIENT, square(max(3, max(objects.shape) // 100) | 1))
        fading = ((steps[y, x] < 0.4) & ~rim[y, x]).sum() / max((~rim[y, x]).sum(), 1)
        return bool(fading > FADING or (self.unevenness >= UNEVEN and sprawl >= SPRAWLING))


def frame_of(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def scan_of(pixels: np.ndarray, background: str, *, seek_sheet: bool) -> Scan:
    """From floats of shape (rows, columns, 1 or 3), which run from 0 to 255."""
    paper = paper_under(pixels, None, background)
    scan = _scan_on_sheet(pixels, paper) if seek_sheet and background == "auto" else None
    return scan or _scan(pixels, paper, None, background)


def _scan(pixels: np.ndarray, thumbnail: np.ndarray, sheet: np.ndarray | None, background: str) -> Scan:
    unruled = without_ruling(pixels)
    if unruled is not None:
        thumbnail = paper_under(unruled, sheet, background)
    paper = enlarged(thumbnail, pixels)
    strength = strength_of(pixels, paper)
    if unruled is not None:
        strength = between_lines(strength, strength_of(unruled, paper))
        # Shadows are sought with the lines erased, which would darken them into objects.
        bodies = cv2.morphologyEx((strength > DEPTH * contrast_of(strength)).view(np.uint8), cv2.MORPH_OPEN, square(5))
        pixels = np.where(cv2.dilate(bodies, square(3))[..., None], pixels, unruled)
    strength *= enlarged(light_gain(thumbnail), strength)
    if sheet is not None:
        strength *= sheet
    contrast = contrast_of(strength)
    sample = strength[::3, ::3] if sheet is None else strength[::3, ::3][sheet[::3, ::3]]
    quiet = sample[sample <= EDGE * contrast]
    grain, clutter = np.quantile(quiet, [0.5, 0.75]) if len(quiet) else (contrast, contrast)
    if not contrast > 0 or (background == "auto" and clutter > PALE * contrast):
        raise SceneError
    # What is left of the ruling would pass for pale parts.
    pale = PALE if unruled is None else 2 * PALE
    field = strength - _edge_level(strength, max(pale * contrast, 4 * grain), contrast)
    if shadows := remove_shadows(strength, field > 0, pixels, paper, max(PALE * contrast, 4 * grain)):
        contrast = contrast_of(strength)
        field = strength - _edge_level(strength, max(pale * contrast, 4 * grain), contrast)
    _clear_scanner_edges(field)
    seen = thumbnail if sheet is None else paper[::8, ::8][sheet[::8, ::8]][None]
    unevenness = float(np.ptp(seen, axis=(0, 1)).max()) / contrast if clutter > BARE * contrast else 0
    return Scan(field, strength / contrast, unevenness, shadows, unruled is not None, sheet)


def _scan_on_sheet(pixels: np.ndarray, thumbnail: np.ndarray) -> Scan | None:
    """The scan of what lies on a large four-sided object, if that is a sheet or a tray, not a card or a specimen."""
    small = shrunk(pixels, 3 * THUMBNAIL)
    strength = strength_of(small, enlarged(thumbnail, small))
    inside = cv2.morphologyEx((strength > 0.4 * contrast_of(strength)).view(np.uint8), cv2.MORPH_OPEN, square(3))
    borders = sorted(cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    if not borders or cv2.contourArea(borders[-1]) < SHEET * inside.size:
        return None
    hull = cv2.convexHull(borders[-1])
    if not is_quadrilateral(hull) or cv2.contourArea(borders[-1]) < 0.85 * cv2.contourArea(hull):
        return None
    within = cv2.erode(cv2.fillConvexPoly(np.zeros_like(inside), hull, (1,)), square(7))
    if min(inside.shape) < THUMBNAIL / 2 or inside[within > 0].mean() < 0.5:
        return None
    beside = sum(cv2.contourArea(border) for border in borders[:-1] if not is_quadrilateral(border)) / inside.size
    sheet = cv2.resize(within, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    paper = paper_under(pixels, sheet, "auto")
    try:
        scan = _scan(pixels, paper, sheet, "auto")
        if scan.is_scene(objects := scan.field > 0):
            raise SceneError
    except SceneError:
        # A scene with a margin round it, unless it is as plain as a tile, or a card beside the specimens.
        if sum(map(cv2.contourArea, borders[:-1])) < 0.001 * inside.size and small[within > 0].std(axis=0).max() > 25:
            raise
        return None
    # What shows the table through something darker is a hole in it.
    are_holes = paper.mean() < thumbnail.mean() and (enlarged(inside, objects)[objects] == 0).sum() > objects.sum() / 2
    is_sheet = is_quadrilateral(borders[-1]) and not are_holes
    return None if not is_sheet or objects.mean() < max(beside, 0.001) or is_printed(objects) else scan


def _edge_level(strength: np.ndarray, pale: float, contrast: float) -> np.ndarray:
    """Half the objects' contrast, lowered round each pale part to half of its own.

    A shadow is as faint as a stalk, but it only fades away from an edge: it is neither a ridge nor a broad plateau.
    """
    strong = EDGE * contrast
    width = max(5, round(THIN * max(strength.shape))) | 1
    body = cv2.morphologyEx(strength, cv2.MORPH_OPEN, square(width))
    ridges = strength - body > pale
    crests = strength >= CREST * cv2.dilate(strength, square(3))
    faint = (strength > pale) & (strength < 1.5 * strong)
    plateaus = cv2.morphologyEx(faint.view(np.uint8), cv2.MORPH_OPEN, square(width)) > 0
    seeds = np.where(((ridges & (body < strong)) | plateaus) & crests, strength, np.float32(0))
    nearby = cv2.dilate(seeds, square(7))
    level = np.where(nearby > 0, np.clip(EDGE * nearby, min(pale, strong), strong), np.float32(strong))
    return cv2.blur(level, (3, 3))


def _clear_scanner_edges(field: np.ndarray) -> None:
    """Clears the thin strips that a scanner's lid or the paper's edge leaves along the frame."""
    inside = field > 0
    if not frame_of(inside).any():
        return
    depth = max(2, round(THIN * min(field.shape)))
    regions, count = ndimage.label(inside, np.ones((3, 3)))
    strips = np.zeros(count + 1, bool)
    strips[frame_of(regions)] = True
    strips[regions[depth:-depth, depth:-depth]] = False
    field[strips[regions] & inside] = -1
