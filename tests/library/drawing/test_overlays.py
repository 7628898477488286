import io
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageColor

from shapegram import svg
from shapegram.drawing import overlays
from shapegram.io.images import ImageFile
from tests.library.detection.pictures import encoded

MARKUP = '<b a="&">'
CORNERS = [{"x": 100, "y": 100}, {"x": 300, "y": 100}, {"x": 300, "y": 200}]
BOX = {"x": 200, "y": 150, "width": 200, "height": 100, "class": MARKUP, "class_id": 1, "confidence": 0.87}
OUTLINE = BOX | {"points": CORNERS, "tree": {"start": 0, "end": 0}, "landmarks": {"tip": [300, 100]}}
KEYPOINTS = BOX | {"keypoints": CORNERS, "triplets": [[0, 1, 2]]}
PHOTOGRAPH = encoded(Image.new("RGB", (400, 300)))


@pytest.mark.parametrize(("prediction", "dots"), [(OUTLINE, 1), (KEYPOINTS, 3)])
def test_svg_holds_the_photograph_the_marks_and_the_name_as_text(prediction, dots):
    root = ElementTree.fromstring(overlays.overlay_svg(ImageFile("a", None, PHOTOGRAPH), {"predictions": [prediction]}))
    assert root.get("viewBox") == "0 0 400 300"
    assert root.find("{*}image").get("href").startswith("data:image/jpeg;base64,/9j/")
    assert root.find("{*}polyline").get("points") == "100.50,100.50 300.50,100.50 300.50,200.50 100.50,100.50"
    assert len(root.findall("{*}circle")) == dots
    assert root.find("{*}text").text == f"{MARKUP} 87%"


@pytest.mark.parametrize("prediction", [OUTLINE, KEYPOINTS])
@pytest.mark.parametrize("shrink", [1, 2])
def test_png_marks_shrink_with_a_large_photograph(prediction, shrink, monkeypatch):
    monkeypatch.setattr(overlays, "LONGEST_SIDE", 400 // shrink)
    picture = Image.open(
        io.BytesIO(overlays.overlay_png(ImageFile("a", None, PHOTOGRAPH), {"predictions": [prediction]}))
    )
    assert picture.size == (400 // shrink, 300 // shrink)
    assert picture.getpixel((300 // shrink, 150 // shrink)) == ImageColor.getrgb(svg.PALETTE[1])
    assert picture.getpixel((20, 140)) == (0, 0, 0)
