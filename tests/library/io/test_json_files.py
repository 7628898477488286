import base64
import gzip
import json

import numpy as np
import pytest

from shapegram.errors import InputError
from tests.library.io.making import SQUARE, box, only, read, reasons, saved

RING = [*SQUARE, SQUARE[0]]


@pytest.mark.parametrize(
    "document",
    [
        SQUARE,
        RING,
        [SQUARE],
        [[point] for point in SQUARE],
        [[[point] for point in SQUARE]],
        [{"x": x, "y": y} for x, y in SQUARE],
        {"points": SQUARE},
        {"x": [0, 4, 4, 0], "y": [0, 0, 4, 4]},
        {"curves": [{"points": [[point] for point in SQUARE]}]},
        {"type": "Polygon", "coordinates": [[[x, y, 9] for x, y in RING]]},
        [{"segmentation": [(np.ravel(SQUARE) + 0.5).tolist()]}],
        {"shapes": [{"label": "a", "shape_type": "rectangle", "points": [[0.5, 0.5], [4.5, 4.5]]}]},
    ],
)
def test_spellings_of_one_square(document):
    curve = only("a.json", json.dumps(document))
    assert (curve.points.tolist(), curve.closed) == (SQUARE, True)


def test_json_lines_keep_every_field_and_survive_a_bad_line():
    curve = {"name": "a", "label": 3, "closed": False, "scale": 2, "landmarks": {"tip": [4, 4]}, "points": SQUARE}
    [found], skipped = read("a.jsonl.gz", gzip.compress(f"{json.dumps(curve)}\n{{oops\n".encode()))
    assert (found.name, found.label, found.closed, found.scale) == ("a", "3", False, 2)
    assert found.landmarks == {"tip": (4, 4)}
    assert "a.jsonl: line 2" in reasons(skipped)


def test_invalid_json_is_located():
    with pytest.raises(InputError, match="line 2, column 1"):
        read("a.json", '{"points":\n}')


def test_geojson_lists_holes_points_and_null_geometries():
    hole = [[1, 1], [2, 1], [2, 2], [1, 1]]
    geometries = {
        "islands": {"type": "MultiPolygon", "coordinates": [[RING, hole], [RING]]},
        "road": {"type": "GeometryCollection", "geometries": [{"type": "LineString", "coordinates": SQUARE}]},
        "town": {"type": "Point", "coordinates": [1, 1]},
        "nowhere": None,
    }
    features = [
        {"type": "Feature", "geometry": geometry, "properties": {"NAME": name, "classification": {"name": "land"}}}
        for name, geometry in geometries.items()
    ]
    curves, skipped = read("a.geojson", json.dumps({"type": "FeatureCollection", "features": features}))
    assert [(c.name, c.closed) for c in curves] == [("islands#1", True), ("islands#2", True), ("road", False)]
    assert {curve.label for curve in curves} == {"land"}
    assert [entry.name for entry in skipped] == ["a.geojson: town", "a.geojson: nowhere"]


def test_labelme_points_become_landmarks_of_their_group():
    mask = base64.b64encode(saved(np.ones((4, 6), np.uint8))).decode()
    shapes = [
        {"label": "leaf ", "points": SQUARE, "group_id": 0},
        {"label": "tip", "points": [[4, 4]], "shape_type": "point", "group_id": 0},
        {"label": "dust", "points": [[9, 9]], "shape_type": "point", "group_id": None},
        {"label": "seed", "points": [[0, 0], [3, 4]], "shape_type": "circle"},
        {"label": "patch", "points": [[10, 20], [15, 23]], "shape_type": "mask", "mask": mask},
    ]
    (leaf, seed, patch), skipped = read("a.json", json.dumps({"imagePath": "..\\a.jpg", "shapes": shapes}))
    assert (leaf.name, leaf.label, leaf.landmarks) == ("a.jpg#1", "leaf", {"tip": (3.5, 3.5)})
    assert box(seed) == pytest.approx([-5.5, -5.5, 4.5, 4.5])
    assert box(patch) == pytest.approx([9.5, 19.5, 15.5, 23.5])
    assert "a point is not an outline" in reasons(skipped)


@pytest.mark.parametrize("counts", [[22, 4, 6, 4, 6, 4, 34], "f046000l0"])
def test_coco_masks_run_down_the_columns(counts):
    annotations = [
        {"id": 5, "image_id": 1, "category_id": 2, "segmentation": {"size": [10, 8], "counts": counts}},
        {"id": 6, "image_id": 1, "category_id": 2, "bbox": [0, 0, 3, 3], "segmentation": []},
    ]
    annotations[0]["keypoints"] = [2, 2, 2, 0, 0, 0]
    document = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "categories": [{"id": 2, "name": "cat", "keypoints": ["nose", "tail"]}],
        "annotations": annotations,
    }
    [curve], skipped = read("a.json", json.dumps(document))
    assert (curve.name, curve.label, curve.landmarks) == ("a.jpg#5", "cat", {"nose": (2, 2)})
    assert box(curve) == pytest.approx([1.5, 1.5, 4.5, 5.5])
    assert "a box is not an outline" in reasons(skipped)


def collection(properties, ring=RING, **members):
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": properties}
    return json.dumps({"type": "FeatureCollection", "features": [feature], **members})


@pytest.mark.parametrize(
    "classification",
    ["Tumor", {"name": "Tumor"}, {"names": ["Tumor"]}, '{ "name": "Tumor", "color": [0] }', "{'name': 'Tumor'}"],
)
def test_qupaths_classes_and_measurements(classification):
    properties = {"objectType": "cell", "classification": classification, "measurements": {"Area": 16}}
    curve = only("a.geojson", collection(properties))
    assert (curve.label, curve.axes, curve.data) == ("Tumor", "y_down", {"objectType": "cell", "Area": 16})


@pytest.mark.parametrize(
    ("shift", "crs", "axes"),
    [
        (70, None, "degrees"),
        (70, "urn:ogc:def:crs:EPSG::4326", "degrees"),
        (70, "EPSG:3857", "y_up"),
        (500, None, None),
    ],
)
def test_geojson_is_in_degrees_unless_it_cannot_be(shift, crs, axes):
    members = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    curve = only("a.geojson", collection({}, np.add(RING, shift).tolist(), **members))
    assert (curve.axes, curve.points.tolist()) == (axes, np.add(SQUARE, shift).tolist())


def test_other_properties_and_keys_are_data():
    about = {"name": "a", "label": " elm ", "group": "tree 1", "age": 3, "site": "north"}
    for text in collection(about), json.dumps({"points": SQUARE, **about}):
        curve = only("a.json", text)
        assert (curve.name, curve.label, curve.group, curve.data) == ("a", "elm", "tree 1", {"age": 3, "site": "north"})
        assert only("a.json", text, label_column="Site").label == "north"
