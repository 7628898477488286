"""Cast shadows: patches of the paper's own hue, only darker, that hug one side of an object."""

import cv2
import numpy as np

from shapegram.io.contours import holes_of
from shapegram.io.paper import distance_between, strength_of

# How far a colour may lie from a shade of the paper, as a share of its brightness, and still be that shade.
TINT = 0.11
# A shadow is under this share of its object's contrast.
DEPTH = 0.72
# Pixels. A narrower shadow cannot be told from the object's blurred edge, or from a stalk.
LEAST_WIDTH = 5
NARROW = 0.025  # The same, as a share of the root of the object's area.
# A shadow touches its object along at least this share of the length of its own outer edge. A wing or a blade does not.
HUG = 0.45
# What fills less than one part in this many of its box is a line, and has no body to cast a shadow.
SPARSEST = 20
NEIGHBOURS = np.ones((3, 3), np.uint8)


def remove_shadows(
    strength: np.ndarray, inside: np.ndarray, pixels: np.ndarray, paper: np.ndarray, faint: float
) -> int:
    """Where a shadow was taken for `inside`, measures `strength` from the shaded paper. Gives the number of shadows."""
    shadows = 0
    for border in cv2.findContours((strength > faint).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(border)
        size = int(cv2.contourArea(border))
        if size < max(8 * LEAST_WIDTH**2, width * height / SPARSEST):
            continue
        left, top = max(left - 4, 0), max(top - 4, 0)
        window = np.s_[top : top + height + 8, left : left + width + 8]
        enclosed = cv2.fillPoly(np.zeros(strength[window].shape, np.uint8), [border], (1,), offset=(-left, -top))
        own = enclosed.view(bool) & (strength[window] > faint)
        weak = own & (strength[window] < DEPTH * np.quantile(strength[window][own][:: 1 + size // 5000], 0.85))
        if _broad(weak & inside[window]).sum() > 0.02 * size:
            shadows += _remove_shadow(strength[window], pixels[window], paper[window], own, weak)
    return shadows


def _remove_shadow(
    strength: np.ndarray, pixels: np.ndarray, paper: np.ndarray, own: np.ndarray, weak: np.ndarray
) -> bool:
    light = np.maximum(np.einsum("...i,...i", paper, paper), 1)
    shade = np.einsum("...i,...i", pixels, paper) / light
    tint = distance_between(pixels, shade[..., None] * paper)
    is_shade = (shade < 1) & (tint < TINT * shade * np.sqrt(light / paper.shape[2]) + 2)
    body = _broad(own & ~(weak & is_shade))
    patches = _broad(weak & is_shade)
    if body.sum() < 0.25 * own.sum() or not patches.any():
        return False
    # Markings lie within the object, and a shadow leaves a side of it against the bare paper.
    near_body, near_paper = _widened(body, 3), _widened(~(own | holes_of(own)), 3)
    body_edge, patch_edge = _edge(body), _edge(patches)
    if (body_edge & near_paper).sum() < 0.2 * body_edge.sum():
        return False
    count, numbers = cv2.connectedComponents(patches.view(np.uint8))
    inner = np.bincount(numbers[patch_edge & near_body], minlength=count)
    outer = np.bincount(numbers[patch_edge & near_paper], minlength=count)
    is_wide = np.bincount(numbers[patches], minlength=count) > NARROW * np.sqrt(own.sum()) * outer
    shadow = (is_wide & (inner >= HUG * outer) & (outer >= HUG * inner) & (outer > 0))[numbers]
    if not shadow.any():
        return False
    is_coloured = is_shade[body].mean() < 0.5
    if not is_coloured and not _is_softer(strength, _widened(shadow, 3) & ~near_body, shadow, body, near_paper):
        return False
    darkest = float(np.quantile(shade[shadow], 0.05))
    relit = strength_of(pixels, np.clip(shade, darkest, 1)[..., None] * paper)
    relit *= np.median(strength[body]) / max(np.median(relit[body]), 1)
    # A stalk that crosses the shadow is no shade of the paper, and keeps its strength.
    stalks = _widened(own & ~is_shade & ~near_body, 3) & ~is_shade
    np.copyto(strength, relit, where=_widened(shadow, 2 * LEAST_WIDTH) & _widened(~body, 2) & ~stalks)
    return True


def _is_softer(
    strength: np.ndarray, around: np.ndarray, shadow: np.ndarray, body: np.ndarray, near_paper: np.ndarray
) -> bool:
    """Whether the patch's outer edge is more blurred than the object's. In grey, nothing else tells a shadow."""
    slope = cv2.dilate(cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, NEIGHBOURS), NEIGHBOURS)
    rim = _edge(shadow) & around & near_paper
    if not rim.any():
        return False
    sharpness = np.median(slope[_edge(body) & near_paper]) / np.median(strength[body])
    return bool(np.median(slope[rim]) / np.quantile(strength[shadow], 0.75) < 0.8 * sharpness)


def _broad(mask: np.ndarray) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (LEAST_WIDTH, LEAST_WIDTH))
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, disc).view(bool)


def _widened(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), NEIGHBOURS, iterations=pixels).view(bool)


def _edge(mask: np.ndarray) -> np.ndarray:
    return mask & _widened(~mask, 1)
