"""Fragments of a closed contour: short chains of chords, each in a frame of its own.

A fragment is SIZE numbers that no similarity changes. A mirror keeps the first HALF and negates the
rest, so that one pass over a codebook compares both the fragment and its mirror image.
"""

import numpy as np

from shapegram.kernels.jit import inlined, kernel

HALF = 8
SIZE = 2 * HALF
PLACED_PIECES = 6
WIDTH_PIECES = 4
CENTRE_WEIGHT = 0.4
WIDTH_WEIGHT = 0.28
TINY = 1e-12


def describe(rings: np.ndarray, widths: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The fragments of every view, one view after another, with shape (SIZE, sum of counts).

    `rings` is complex (R, n), centred and of unit size. A row of `views` is (ring, pieces, step, count):
    `count` evenly spaced fragments, each a chain of `pieces` chords of `step` points. Chains of
    PLACED_PIECES also say where the centre lies, and chains of WIDTH_PIECES give the ring's `widths`.
    """
    rings, views = np.ascontiguousarray(rings, np.complex128), np.ascontiguousarray(views, np.int64)
    ring, pieces, step, count = views.T
    if ring.max() >= len(rings) or pieces.max() > HALF or (step * pieces).max() >= rings.shape[1] or len(widths) != 2:
        raise ValueError(f"the views {views.tolist()} do not fit rings of shape {rings.shape}")
    fragments = np.zeros((SIZE, count.sum()), np.float32)
    chords, smooth = np.empty(HALF, np.complex128), np.empty(3 * rings.shape[1], np.complex128)
    _describe(rings, np.ascontiguousarray(widths, np.float32), views, smooth, chords, fragments)
    return fragments


def disc_widths(ring: np.ndarray, count: int) -> np.ndarray:
    """At `count` places, the log curvature of the largest disc that touches from inside, and from outside."""
    stride = len(ring) // count
    at = np.arange(count) * stride
    places, tangents = ring[at].astype(np.complex64), ring[(at + stride // 2) % len(ring)] - ring[at - stride // 2]
    widths = np.zeros((2, count), np.float32)
    normals = (1j * tangents / (abs(tangents) + TINY)).astype(np.complex64)
    _disc_curvatures(places.real.copy(), places.imag.copy(), normals.real.copy(), normals.imag.copy(), widths)
    return np.log(widths + 0.5)


@kernel
def _describe(
    rings: np.ndarray, widths: np.ndarray, views: np.ndarray, smooth: np.ndarray, chords: np.ndarray, out: np.ndarray
) -> None:
    n, row = rings.shape[1], 0
    for view in range(len(views)):
        pieces, step, count = views[view, 1], views[view, 2], views[view, 3]
        _box_filter(rings[views[view, 0]], step // 2, smooth)
        stride, width_stride, behind = n // count, widths.shape[1] // count, -(step * pieces // 2) % n
        for place in range(count):
            frame = _chain(smooth, place * stride + behind, step, pieces, chords, out[:, row])
            if pieces == PLACED_PIECES:
                offset = smooth[place * stride] * frame * CENTRE_WEIGHT
                out[pieces, row], out[HALF + pieces, row] = offset.imag, offset.real
            elif pieces == WIDTH_PIECES:
                _add_widths(widths, place * width_stride, step * widths.shape[1] // n, out[:, row])
            row += 1


@inlined
def _box_filter(ring: np.ndarray, radius: int, smooth: np.ndarray) -> None:
    """The moving average, three times over so that a chain wraps without a modulo."""
    n, total, share = len(ring), 0j, 1 / (2 * radius + 1)
    for i in range(-radius - 1, radius):
        total += ring[i]
    for i in range(n):
        total += ring[i + radius - n] - ring[i - radius - 1]
        smooth[i] = smooth[i + n] = smooth[i + 2 * n] = total * share


@inlined
def _chain(smooth: np.ndarray, first: int, step: int, pieces: int, chords: np.ndarray, out: np.ndarray) -> complex:
    """Write a chain's chords in its own frame and size. Returns the rotation into that frame."""
    heading, length = 0j, TINY
    for j in range(pieces):
        chord = smooth[first + (j + 1) * step] - smooth[first + j * step]
        chords[j] = chord
        heading += chord * (j * (pieces - 1 - j))
        length += chord.real**2 + chord.imag**2
    # A chain that doubles back has no heading, and fades out smoothly instead of spinning.
    frame = heading.conjugate() * (1 / np.sqrt(heading.real**2 + heading.imag**2 + 1e-3 * length))
    scaled = frame * (1 / np.sqrt(2 * length))
    for j in range(pieces // 2):
        behind, ahead = chords[j] * scaled, chords[pieces - 1 - j] * scaled
        out[2 * j], out[2 * j + 1] = behind.real + ahead.real, behind.imag - ahead.imag
        out[HALF + 2 * j], out[HALF + 2 * j + 1] = behind.real - ahead.real, behind.imag + ahead.imag
    return frame


@inlined
def _add_widths(widths: np.ndarray, middle: int, reach: int, out: np.ndarray) -> None:
    count = widths.shape[1]
    for side in range(2):
        behind, ahead = widths[side, (middle - reach) % count], widths[side, (middle + reach) % count]
        out[WIDTH_PIECES + 2 * side] = WIDTH_WEIGHT * 1.4 * widths[side, middle]
        out[WIDTH_PIECES + 2 * side + 1] = WIDTH_WEIGHT * (behind + ahead)
        out[HALF + WIDTH_PIECES + side] = WIDTH_WEIGHT * (behind - ahead)


@kernel
def _disc_curvatures(x: np.ndarray, y: np.ndarray, normal_x: np.ndarray, normal_y: np.ndarray, out: np.ndarray) -> None:
    inside, outside = out[0], out[1]
    for other in range(len(x)):
        for i in range(len(x)):
            dx, dy = x[other] - x[i], y[other] - y[i]
            # The constant keeps a neighbouring point's noise from passing for a tiny disc.
            curvature = (dx * normal_x[i] + dy * normal_y[i]) * np.float32(2) / (dx * dx + dy * dy + np.float32(0.003))
            inside[i] = max(inside[i], curvature)
            outside[i] = max(outside[i], -curvature)
