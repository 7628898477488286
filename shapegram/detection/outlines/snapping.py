"""The last step: from a parse to the object's own border, by labelling pixels as figure or ground (§4.4)."""

import cv2
import numpy as np

from shapegram.detection.outlines.bending import fit
from shapegram.detection.outlines.colours import histogram
from shapegram.detection.outlines.pyramid import EdgeMap, Pyramid
from shapegram.detection.outlines.templates import POINTS, Template
from shapegram.geometry.polygons import tangents
from shapegram.kernels.rings import resample
from shapegram.kernels.segmentation import cheapest_cut
from shapegram.kernels.warping import FINENESS, warp

RADIUS = 50.0
MARGIN = 0.6
CELLS = (0.04,)
PULL = 0.8  # Nats a pixel for each slack of distance from the parse.
DEEPEST = 0.3  # In radii. Deeper inside than this, a pixel is no surer to be figure.
BIAS = 0.3
SUREST = 3.0
RARE = 2e-4
BORDER, FLAT = 4.0, 0.1  # The price of a border between like pixels, and the share of it that any border pays.
ROUNDS, STEPS = 2, 30
CHANNELS = np.array([[1, 4, 4]], np.float32)
FAINT = 100.0  # A squared change of colour that is too slight to move a point far.
REACH = 24  # Points of the border that a match may lie from its guess.
NEARBY = 5.0  # Pixels apart that count as much as a radian between directions.


def snap(pyramid: Pyramid, template: Template, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The finished outline, and the index in it of each point of z."""
    edge_map = pyramid.close_up(z, RADIUS, MARGIN)
    z, _ = fit(edge_map, template, z, CELLS)
    if template.closed:
        parse = edge_map.from_photo(z)
        border = _traced(_figure(edge_map, parse, template.slack), edge_map.mask(parse))
        if border is not None:
            border = border[:: -template.winding]
            border = _sharpened(edge_map, border)
            return edge_map.to_photo(border), _matched(parse, border)
    return z, np.arange(POINTS)


def _figure(edge_map: EdgeMap, z: np.ndarray, slack: float) -> np.ndarray:
    """A mask of the object, by a minimum cut that weighs colour, depth inside the parse z, and edges."""
    mask = edge_map.mask(z)
    depth = (cv2.distanceTransform(mask, cv2.DIST_L2, 3) - cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)) / RADIUS
    prior = PULL * np.minimum(depth, DEEPEST) / slack + BIAS
    lab = edge_map.lab.astype(np.float32)
    right, down = (cv2.transform(np.diff(lab, axis=axis) ** 2, CHANNELS) for axis in (1, 0))
    usual = right.mean() + down.mean() + 1
    right, down = (BORDER * (FLAT + (1 + change / usual) ** -2) for change in (right, down))
    for _ in range(ROUNDS):
        figure, ground = histogram(edge_map.bins, mask), histogram(edge_map.bins, 1 - mask)
        odds = np.log((figure + RARE) / (ground + RARE)).clip(-SUREST, SUREST).take(edge_map.bins)
        mask = (cheapest_cut(odds + prior, right, down, mask, STEPS) > 0.5).astype(np.uint8)
    return mask


def _traced(figure: np.ndarray, parsed: np.ndarray) -> np.ndarray | None:
    """The border of the figure's largest piece, or None if its area is far from the parse's."""
    # Tracing a smoothed, enlarged copy takes the stairs out of the border.
    smooth = cv2.resize(cv2.GaussianBlur(figure * np.uint8(255), (3, 3), 0.6), None, fx=3, fy=3)
    rings, _ = cv2.findContours((smooth > 110).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(rings, key=cv2.contourArea, default=None)
    if largest is None or not 0.5 * parsed.sum() < cv2.contourArea(largest) / 9 < 2 * parsed.sum():
        return None
    return resample((largest[:, 0] @ [1, 1j] - 1 - 1j) / 3, FINENESS * POINTS, True)


def _sharpened(edge_map: EdgeMap, border: np.ndarray) -> np.ndarray:
    """Each point moved, by less than two pixels, to the middle of the change of colour across it."""
    across, offsets = 1j * tangents(border, True), np.arange(-2, 2.1, 0.5)[:, None]
    places = (border + offsets * across).astype(np.complex64)
    colours = cv2.remap(
        edge_map.lab, places.real.copy(), places.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    change = cv2.transform(np.diff(colours.astype(np.float32), axis=0) ** 2, CHANNELS)
    shift = (change * (offsets[1:] - 0.25)).sum(axis=0) / (change.sum(axis=0) + FAINT)
    moved = border + shift * across
    return (np.roll(moved, 1) + 2 * moved + np.roll(moved, -1)) / 4


def _matched(z: np.ndarray, border: np.ndarray) -> np.ndarray:
    """For each point of z an index into the border, in order, by place and direction."""

    def features(points: np.ndarray) -> np.ndarray:
        ahead = tangents(points, True)
        return np.array([points.real / NEARBY, points.imag / NEARBY, ahead.real, ahead.imag], np.float32)

    start = np.fft.ifft(np.fft.fft(border) * np.fft.fft(np.repeat(z, FINENESS)).conj()).real.argmax()
    reference = features(z).take(np.arange(-REACH // 2, POINTS + REACH // 2), axis=1, mode="wrap")
    found = np.empty((2, POINTS))
    warp(reference, features(border), start / len(border) + np.arange(POINTS) / POINTS, REACH, found)
    return np.rint(found[0] * len(border)).astype(int) % len(border)
