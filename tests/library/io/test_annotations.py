"""One object lies in one place, whichever format marks it."""

import json

import numpy as np
import pytest
from roifile import ROI_TYPE, ImagejRoi

from shapegram.errors import InputError
from tests.library.io.making import box, only, read, reading, reasons, saved, zipped
from tests.library.io.photographing import BROWN, GREEN, Bench, leaf, overlap, seed

MASK = np.zeros((50, 100), bool)
MASK[20:40, 10:50] = True
CORNERS = [[10, 20], [50, 20], [50, 40], [10, 40]]
LINE = "1 0.1 0.4 0.5 0.4 0.5 0.8 0.1 0.8\n"
LEAF = leaf(190, 200, 100)
PHOTOGRAPH = Bench().lay(GREEN, LEAF).lay(BROWN, seed(315, 290, 30, 20), seed(500, 100)).photograph()


def coco(width=100, **annotation):
    images = [{"id": 1, "file_name": "a.png", "width": width, "height": 50}]
    return json.dumps({"images": images, "annotations": [{"image_id": 1, **annotation}]})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("coco.json", coco(segmentation=[np.ravel(CORNERS).tolist()])),
        ("a.json", json.dumps({"imagePath": "..\\set\\A.PNG", "shapes": [{"label": "elm", "points": CORNERS}]})),
        ("a.roi", ImagejRoi(roitype=ROI_TYPE.RECT, left=10, top=20, right=50, bottom=40).tobytes()),
        (
            "a_RoiSet.zip",
            zipped({"1.roi": ImagejRoi(roitype=ROI_TYPE.RECT, left=10, top=20, right=50, bottom=40).tobytes()}),
        ),
        ("a.txt", LINE),
    ],
    ids=["COCO", "LabelMe", "ImageJ", "RoiSet", "YOLO"],
)
def test_an_annotation_agrees_with_the_mask_and_keeps_its_picture(name, content):
    picture = saved(MASK, dpi=(254, 254))
    result = reading("all.zip", zipped({f"set/{name}": content, "set/a.png": picture}))
    [curve] = result.items
    assert box(curve) == pytest.approx(box(only("a.png", picture)), abs=1e-9)
    assert (curve.axes, curve.picture, curve.scale) == ("y_down", "set/a.png", pytest.approx(0.1))
    assert (result.pictures, result.skipped) == ({"set/a.png": picture}, [])


def test_labelme_kinds_match_in_any_case():
    curve = only("a.json", json.dumps({"shapes": [{"shape_type": "LineStrip ", "points": CORNERS}]}))
    assert not curve.closed


def test_a_picture_of_another_size_is_a_warning():
    files = {"coco.json": coco(200, segmentation=[np.ravel(CORNERS).tolist()]), "a.png": saved(MASK)}
    assert "200 by 50 pixels, and a.png is 100 by 50" in reasons(reading("all.zip", zipped(files)).warnings)


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("data.yaml", "path: .\nnames:\n  0: oak  # first\n  1: wych elm\nnc: 2\n"),
        ("data.yaml", "nc: 2\nnames: ['oak, red',\n  \"wych elm\"]\n"),
        ("leaves.yml", "names:\n- oak\n- 'wych elm'\n\ntrain: images\n"),
        ("data.yaml", "names: {1: wych elm, 0: oak}"),
        ("classes.txt", "oak\r\nwych elm\r\n"),
        ("obj.names", "oak\nwych elm"),
    ],
)
def test_a_yolo_set_takes_each_files_own_picture_and_the_class_names(name, names):
    files = {name: names, "train.txt": "images/train/a.png", "labels/train/b.txt": ""}
    files |= {f"labels/{part}/a.txt": LINE for part in ("train", "val")}
    files |= {"images/train/a.png": saved(MASK), "images/train/b.png": saved(MASK), "images/val/a.png": saved(MASK.T)}
    result = reading("all.zip", zipped(files))
    assert [(curve.label, curve.picture) for curve in result.items] == [
        ("wych elm", "images/train/a.png"),
        ("wych elm", "images/val/a.png"),
    ]
    assert box(result.items[1]) == pytest.approx([4.5, 39.5, 24.5, 79.5])
    assert (result.skipped, result.warnings, result.counts) == ([], [], {"pictures with no object": 1})


def test_yolo_without_names_says_so_and_a_bad_line_costs_only_itself():
    result = reading(
        "all.zip",
        zipped(
            {
                "data.yaml": "names:\n  1:\n",
                "a.txt": f"{LINE}0 5 5 9 5 9 9\n",
                "a.png": saved(MASK),
                "b.png": saved(MASK),
            }
        ),
    )
    assert [curve.label for curve in result.items] == ["1"]
    assert "the number is the label" in reasons(result.warnings)
    assert "not fractions" in reasons(result.skipped)
    assert "b.png: the pictures beside it have YOLO labels" in reasons(result.skipped)


@pytest.mark.parametrize("line", [LINE, "0 0.5 0.5 0.2 0.1\n"])
def test_yolo_without_its_picture_is_refused(line):
    with pytest.raises(InputError, match=r"YOLO labels.*give the picture a too"):
        read("a.txt", line * 3)


@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_a_box_marks_the_object_to_trace(format):
    corner, size = LEAF.min(axis=0) - 3, np.ptp(LEAF, axis=0) + 6
    boxes = [(corner, size), (np.array([420, 350]), np.array([90, 80]))]
    if format == "yolo":
        rows = [np.ravel([corner + size / 2, size] / np.array([640, 480])) for corner, size in boxes]
        files = {"a.txt": "".join(f"0 {' '.join(map(str, row))}\n" for row in rows)}
    else:
        annotations = [{"image_id": 1, "bbox": np.ravel(each).tolist()} for each in boxes]
        files = {"a.json": json.dumps({"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": annotations})}
    [curve], skipped, warnings, *_ = reading("all.zip", zipped(files | {"a.jpg": PHOTOGRAPH}))
    assert "only a box" in reasons(warnings)
    assert overlap(curve, LEAF) > 0.98
    assert "a.jpg#2: a box is not an outline, and no object" in reasons(skipped)
