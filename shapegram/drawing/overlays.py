"""Detections drawn over their photograph, as SVG or as PNG."""

import base64
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapegram import svg
from shapegram.detection.photo import Photograph
from shapegram.drawing.sheets import LETTER_WIDTH, dot
from shapegram.geometry.curve import as_pairs
from shapegram.results import Detections, Place, Prediction

LONGEST_SIDE = 2048  # A larger photograph is shown smaller.
PENS_ACROSS = 320  # The picture's longer side, in widths of a line.
FONT_PENS, DOT_PENS = 7, 1.6
CAPTION_LETTERS = 40


class Marks(NamedTuple):
    """What stands for one prediction, in the coordinates of the drawing."""

    colour: str
    lines: list[np.ndarray]
    dots: np.ndarray
    caption: str
    corner: complex  # The caption's top left.


def overlay_svg(photograph: Photograph, detections: Detections) -> str:
    """In the photograph's own pixels, with the photograph embedded."""
    photo = photograph.decode(LONGEST_SIDE)
    encoded = base64.b64encode(_saved(Image.fromarray(photo.pixels), "JPEG", quality=88)).decode()
    pen = max(photo.width, photo.height) / PENS_ACROSS
    font = FONT_PENS * pen
    drawn = [svg.element("image", href=f"data:image/jpeg;base64,{encoded}", width=photo.width, height=photo.height)]
    for colour, lines, dots, caption, corner in _marks(detections, 1, font):
        drawn += [svg.polyline(line, stroke="white", stroke_width=2 * pen) for line in lines]
        drawn += [svg.polyline(line, stroke=colour, stroke_width=pen) for line in lines]
        drawn += [dot(at, DOT_PENS * pen, fill=colour, stroke="white", stroke_width=pen / 2) for at in dots]
        x, y, width = corner.real, corner.imag, (len(caption) + 1) * LETTER_WIDTH * font
        drawn.append(svg.element("rect", x=x, y=y, width=width, height=1.3 * font, fill=colour))
        drawn.append(svg.text(caption, x=x + width / 2, y=y + font, text_anchor="middle", font_size=font, fill="white"))
    return svg.document(photo.width, photo.height, drawn)


def overlay_png(photograph: Photograph, detections: Detections) -> bytes:
    photo = photograph.decode(LONGEST_SIDE)
    picture = Image.fromarray(photo.pixels)
    canvas, pen = ImageDraw.Draw(picture), max(round(max(picture.size) / PENS_ACROSS), 1)
    font_size = max(FONT_PENS * pen, 10)
    font = ImageFont.load_default(font_size)
    for colour, lines, dots, caption, corner in _marks(detections, 1 / photo.scale, font_size):
        for ink, width in ("white", pen + 2), (colour, pen):
            for line in lines:
                canvas.line(as_pairs(line).ravel().tolist(), ink, width, joint="curve")
        for at in dots:
            canvas.circle((at.real, at.imag), DOT_PENS * pen + 1, colour, "white")
        x, y = corner.real, corner.imag
        canvas.rectangle((x, y, x + font.getlength(caption) + 2 * pen, y + 1.3 * font_size), colour)
        canvas.text((x + pen, y), caption, "white", font)
    return _saved(picture, "PNG", compress_level=1)


def _marks(detections: Detections, scale: float, font_size: float) -> Iterator[Marks]:
    """The best last, so that it lies on top. Drawings count from the first pixel's corner, not its centre."""
    for prediction in reversed(detections["predictions"]):
        lines, dots = _figure(prediction)
        left, top = prediction["x"] - prediction["width"] / 2, prediction["y"] - prediction["height"] / 2
        name = " ".join(prediction["class"].split())[:CAPTION_LETTERS]
        yield Marks(
            svg.PALETTE[prediction["class_id"] % len(svg.PALETTE)],
            [(line + 0.5 + 0.5j) * scale for line in lines],
            (dots + 0.5 + 0.5j) * scale,
            f"{name} {prediction['confidence']:.0%}",
            complex(max(left * scale, 0), max(top * scale - 1.5 * font_size, 0)),
        )


def _figure(prediction: Prediction) -> tuple[list[np.ndarray], np.ndarray]:
    """An outline and its landmarks, or triplets and their keypoints."""
    if "keypoints" in prediction:
        keypoints = _complex(prediction["keypoints"])
        return [keypoints[[*corners, corners[0]]] for corners in prediction.get("triplets", [])], keypoints
    outline, tree = _complex(prediction["points"]), prediction["tree"]
    closed = tree["start"] == tree["end"]
    landmarks = np.array([complex(*point) for point in prediction.get("landmarks", {}).values()])
    return [np.append(outline, outline[0]) if closed else outline], landmarks


def _complex(places: list[Place]) -> np.ndarray:
    return np.array([complex(place["x"], place["y"]) for place in places])


def _saved(picture: Image.Image, kind: str, **options: int) -> bytes:
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()
