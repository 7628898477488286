from shapegram.io.writing import as_coco

BOX = {"x": 19.5, "y": 14.5, "width": 20, "height": 10, "class": "elm", "class_id": 2, "confidence": 0.9}
TRIANGLE = [{"x": 9.5, "y": 9.5}, {"x": 29.5, "y": 9.5}, {"x": 9.5, "y": 19.5}]


def test_outlines_become_polygons_and_keypoint_detections_boxes():
    image = {"width": 64, "height": 48}
    coco = as_coco(
        [
            {"name": "empty.jpg", "image": image, "predictions": []},
            {"name": "two.jpg", "image": image, "predictions": [BOX | {"points": TRIANGLE}, BOX | {"keypoints": []}]},
        ]
    )
    assert coco["images"][1] == {"id": 2, "file_name": "two.jpg", "width": 64, "height": 48}
    assert coco["categories"] == [{"id": 3, "name": "elm"}]
    shared = {"image_id": 2, "category_id": 3, "bbox": [10, 10, 20, 10], "iscrowd": 0, "score": 0.9}
    assert coco["annotations"] == [
        shared | {"id": 1, "area": 100, "segmentation": [[10, 10, 30, 10, 10, 20]]},
        shared | {"id": 2, "area": 200, "segmentation": []},
    ]
