"""JSON as the service writes it."""

from typing import Any

import orjson

from vision.curves.curve import Curve


def dumps(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def curve_json(curve: Curve) -> dict[str, Any]:
    """A curve in the shape that uploads take. Its points stay an array until they are written."""
    return {
        "name": curve.name,
        "label": curve.label,
        "closed": bool(curve.closed),
        "points": curve.points,
        "landmarks": curve.landmarks,
        "scale": curve.scale,
    }
