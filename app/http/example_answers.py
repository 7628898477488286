"""The example answers in the OpenAPI document."""

from shapegram.io.answers import notes_in
from shapegram.results import Classification, Detections, Neighbour, Parse, Tree

_TREE: Tree = {
    "symbol": "S",
    "start": 0,
    "end": 0,
    "children": [
        {"symbol": "kite/0-2", "start": 0, "end": 2, "children": []},
        {"symbol": "kite/2-4", "start": 2, "end": 0, "children": []},
    ],
}
_CLASSIFICATION: Classification = {
    "name": "kite-1",
    "label": "kite",
    "confidence": 0.97,
    "probabilities": {"kite": 0.97, "dart": 0.03},
    "typicality": 0.62,
    "unusual": False,
    "mirrored": False,
}
_PARSE: Parse = {
    "name": "kite-1",
    "label": "kite",
    "log_likelihood": 412.6,
    "mirrored": False,
    "correspondence": "kite",
    "tree": _TREE,
    "points": [[0, 0], [3, 2], [4, 6], [0, 4]],
    "landmarks": {"tip": [4, 6]},
    "parts": [{"symbol": "kite/0-2", "start": 0, "end": 2, "typicality": 0.4, "protrudes": False}],
    "counts": {},
    "missing": 0,
    "restored": None,
    "uncertainty": None,
    "damage": [],
    "estimated": {"points": [], "landmarks": []},
}
_DETECTIONS: Detections = {
    "image": {"width": 640, "height": 480},
    "time": 0.2,
    "predictions": [
        {
            "x": 140,
            "y": 160,
            "width": 80,
            "height": 120,
            "class": "kite",
            "class_id": 0,
            "confidence": 0.93,
            "score": 35.8,
            "points": [{"x": 100, "y": 100}, {"x": 160, "y": 140}, {"x": 180, "y": 220}, {"x": 100, "y": 180}],
            "tree": _TREE,
        }
    ],
}
_NEIGHBOUR: Neighbour = {
    "id": "curve_d4478a35c1_7",
    "name": "kite-8",
    "label": "kite",
    "distance": 0.12,
    "direct_distance": 0.61,
}

CLASSIFIED = {"results": [_CLASSIFICATION], **notes_in()}
PARSED = {"results": [_PARSE], **notes_in()}
DETECTED = {"name": "sky.jpg", **_DETECTIONS}
NEIGHBOURS = {"results": [{"name": "kite-1", "neighbours": [_NEIGHBOUR]}], **notes_in()}
