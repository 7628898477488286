"""JSON as the service writes it."""

from typing import Any

import orjson

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve

CALLERS_FAULTS = ("64-bit range", "surrogates not allowed")


def dumps(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        if any(cause in str(error) for cause in CALLERS_FAULTS):
            raise InputError(f"a name or number in the input cannot be kept ({error}); change it") from None
        raise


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
