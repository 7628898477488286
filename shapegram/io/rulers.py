"""What lies beside the specimens to measure or mount them: scale bars, rulers, cards, checkerboards and frames.

They are made things, so their edges are straight and meet at right angles, as a specimen's seldom do.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from shapegram.io.contours import MAX_OBJECTS, SPECK_SHARE, holes_of
from shapegram.io.source import Source

# Pixels. The edges of anything shorter are too coarse to be called straight.
LEAST_LENGTH = 16
# The share of a ruler's edge that runs in two directions, and how far perspective may turn an edge, in degrees.
STRAIGHT_SHARE = 0.85
SKEW = 8
BAR_ASPECT = 6
# The width of a letter's strokes is under this share of its height.
STROKE = 0.3
MOST_FRAMES = 8  # Panels of a plate, and lines of a double border.
MOST_RULERS = 50  # That are searched for lettering and patches.


@dataclass(eq=False)
class Blob:
    border: np.ndarray  # The centres of its edge pixels, in order.
    area: float
    length: float
    width: float
    box: tuple[int, int, int, int]

    @property
    def is_bar(self) -> bool:
        return self.length >= BAR_ASPECT * self.width

    @property
    def is_plain_rectangle(self) -> bool:
        return not self.is_bar and self.area > 0.9 * self.length * self.width

    def gap_to(self, other: "Blob") -> int:
        left, top, right, bottom = self.box
        return max(other.box[0] - right, left - other.box[2], other.box[1] - bottom, top - other.box[3])


def without_rulers(source: Source, inside: np.ndarray, *, is_mask: bool) -> np.ndarray:
    """`inside` with the specimens only. Someone marked a mask's objects, so there a plain rectangle stays."""
    inside = np.ascontiguousarray(inside)
    if source.options.objects == "everything":
        return inside
    for _ in range(MOST_FRAMES):
        if (unframed := _without_frame(inside)) is None:
            break
        source.count("frames", 1)
        inside = unframed
    borders, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    # Speckle is refused when it is traced.
    if not 1 < len(borders) <= 5 * MAX_OBJECTS:
        return inside
    blobs = [_blob(border) for border in borders if len(border) >= 6]
    rulers: list[Blob] = []
    others: list[Blob] = []
    for blob in blobs:
        (rulers if _is_rectilinear(blob) or _is_surround(blob, inside.shape) else others).append(blob)
    if not rulers:
        return inside
    longest = sorted(rulers, key=lambda ruler: -ruler.length)[:MOST_RULERS]
    rulers += [blob for blob in others if _is_patch(blob, longest)]
    captions = [blob for blob in others if _is_caption(blob, longest, inside)]
    others = list(set(others).difference(rulers, captions))
    if not _outweigh_dust(others, rulers, inside.size):
        # The specimens are rectangles themselves, and only a bar can be told from them.
        others = [ruler for ruler in rulers if not ruler.is_bar]
        if is_mask or not _outweigh_dust(others, rulers, inside.size):
            return inside
        rulers = [ruler for ruler in rulers if ruler.is_bar]
    elif is_mask and (kept := [ruler for ruler in rulers if ruler.is_plain_rectangle]):
        source.warn(source.name, f"{_described(kept)} kept as marked in the mask; erase any that is a card")
        rulers = [ruler for ruler in rulers if not ruler.is_plain_rectangle]
    largest = max(blob.area for blob in others)
    rulers += captions
    if noticed := [ruler for ruler in rulers if ruler.area >= SPECK_SHARE * largest]:
        source.warn(
            source.name,
            f"{_described(noticed)} left out as a scale bar, ruler, card or border; objects=everything keeps all",
        )
    source.count("specks", len(rulers) - len(noticed))
    erased = inside.astype(np.uint8)
    for blob in rulers:
        cv2.drawContours(erased, [blob.border], 0, (0,), cv2.FILLED)
    return erased.view(bool)


def is_quadrilateral(border: np.ndarray) -> bool:
    """Whether a border has four straight sides, as a sheet has from any angle. The frame may cut off its corners."""
    hull, size = cv2.convexHull(border), cv2.contourArea(border)
    corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
    return len(corners) == 4 and abs(size - cv2.contourArea(corners)) < 0.04 * size


def is_printed(inside: np.ndarray) -> bool:
    """Whether most of a mask is rectangles, as the squares of a checkerboard or the patches of a colour card are."""
    parted = cv2.erode(inside.astype(np.uint8), np.ones((5, 5), np.uint8))
    blobs = list(map(_blob, cv2.findContours(parted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]))
    squares = [blob.area for blob in blobs if blob.area > 0.85 * blob.length * blob.width]
    return len(squares) >= 4 and sum(squares) > 0.7 * sum(blob.area for blob in blobs)


def _blob(border: np.ndarray) -> Blob:
    width, length = sorted(cv2.minAreaRect(border)[1])
    left, top, columns, rows = cv2.boundingRect(border)
    area = cv2.contourArea(border) + len(border) / 2 + 1
    return Blob(border, area, length + 1, width + 1, (left, top, left + columns, top + rows))


def _is_rectilinear(blob: Blob) -> bool:
    if blob.length < LEAST_LENGTH:
        return False
    if blob.length < 3 * LEAST_LENGTH and cv2.contourArea(blob.border) < 0.9 * (blob.length - 1) * (blob.width - 1):
        return False
    # A needle or a grain has parallel sides too, but it does not reach the corners of its box.
    corners = cv2.boxPoints(cv2.minAreaRect(blob.border))
    gaps = np.sort([-cv2.pointPolygonTest(blob.border, corner.tolist(), True) for corner in corners])
    if gaps[1] > 0.75 + 0.08 * blob.width:
        return False
    polygon = cv2.approxPolyDP(blob.border, 1.5, True)[:, 0] @ [1, 1j]
    sides = np.roll(polygon, -1) - polygon
    lengths, turns = np.abs(sides), np.exp(4j * np.angle(sides))
    # Fine ticks blur into teeth, along a back that is still straight.
    if blob.is_bar and lengths.max() > 0.9 * blob.length and len(sides) > 20:
        return True
    astray = np.abs(np.angle(turns * np.conj(lengths @ turns))) / 4
    # Either end of a side may be a pixel out.
    is_square = astray <= np.radians(SKEW) + 1.5 / np.maximum(lengths, 4)
    return bool(lengths[is_square].sum() >= STRAIGHT_SHARE * lengths.sum())


def _is_surround(blob: Blob, shape: tuple[int, ...]) -> bool:
    """Whether it is the table or the lid beyond the sheet's straight edge, along much of the frame."""
    x, y = blob.border[:, 0].T
    on_frame = (x == 0) | (y == 0) | (x == shape[1] - 1) | (y == shape[0] - 1)
    if on_frame.sum() < max(min(shape) / 2, 0.4 * len(x)):
        return False
    return len(cv2.approxPolyDP(blob.border, max(2, 0.004 * max(shape)), True)) <= 8


def _is_patch(blob: Blob, rulers: list[Blob]) -> bool:
    """Whether it is one more of a colour card's patches, whose corners are too blurred to tell by themselves."""
    if blob.area < 0.84 * blob.length * blob.width:
        return False
    return sum(0.7 < blob.area / ruler.area < 1.4 and blob.gap_to(ruler) < 3 * blob.length for ruler in rulers) >= 3


def _is_caption(blob: Blob, rulers: list[Blob], inside: np.ndarray) -> bool:
    """Whether it is a letter, a digit or a tick: thin strokes, next to a much longer ruler."""
    scales = (ruler for ruler in rulers if not ruler.is_plain_rectangle and blob.length < 0.4 * ruler.length)
    if not any(blob.gap_to(ruler) < 2.5 * blob.length for ruler in scales):
        return False
    left, top, right, bottom = blob.box
    ink = np.pad(inside[top:bottom, left:right], 1).astype(np.uint8)
    return bool(2 * cv2.distanceTransform(ink, cv2.DIST_L2, 3).max() - 1 < STROKE * blob.length + 1)


def _outweigh_dust(blobs: list[Blob], rulers: list[Blob], pixels: int) -> bool:
    """Whether these are specimens beside the rulers, and not dust beside rectangular specimens."""
    areas = [blob.area for blob in blobs]
    return sum(areas) >= SPECK_SHARE * max(ruler.area for ruler in rulers) or max(areas, default=0) >= max(
        150, pixels / 5000
    )


def _described(blobs: list[Blob]) -> str:
    left, top, right, bottom = max(blobs, key=lambda blob: blob.area).box
    place = f"{(left + right) / 2:.0f}, {(top + bottom) / 2:.0f}"
    if len(blobs) == 1:
        return f"the straight-edged object at ({place}) is"
    return f"{len(blobs)} straight-edged objects or marks, the largest at ({place}), are"


def _without_frame(inside: np.ndarray) -> np.ndarray | None:
    """Erases a thin, four-sided line that is drawn round other objects, which would be its holes."""
    borders, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for border in borders:
        if cv2.contourArea(border) < 0.05 * inside.size or not is_quadrilateral(border):
            continue
        left, top, width, height = cv2.boundingRect(border)
        window = np.s_[top : top + height, left : left + width]
        framed = cv2.fillPoly(np.zeros((height + 2, width + 2), np.uint8), [border], (1,), offset=(1 - left, 1 - top))
        # Each pixel's ring counts inwards from the line's outer edge, up to 255.
        rings = cv2.distanceTransform(framed, cv2.DIST_L1, 3, dstType=cv2.CV_8U)[1:-1, 1:-1]
        sizes, inked = (
            cv2.calcHist([rings], [0], mask, [256], [0, 256]).ravel()
            for mask in (None, inside[window].astype(np.uint8))
        )
        is_clear = inked < 0.1 * sizes
        thickness = 1 + int(np.argmax(is_clear[1:]))
        if not is_clear[thickness] or thickness > 0.1 * min(width, height):
            continue
        content = inside[window] & (rings > thickness + 1)
        if np.count_nonzero(content | holes_of(content)) > 0.002 * sizes[1:].sum() and not is_printed(content):
            unframed = inside.copy()
            unframed[window] &= (rings == 0) | content
            return unframed
    return None
