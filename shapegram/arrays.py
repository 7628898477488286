"""Arrays inside JSON documents: base64 of their little-endian bytes, which is exact and compact."""

import base64
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from shapegram.errors import InputError

LARGEST = 1e12


def packed(array: np.ndarray, dtype: DTypeLike = np.float32) -> dict[str, Any]:
    stored = np.ascontiguousarray(array, np.dtype(dtype).newbyteorder("<"))
    return {"dtype": stored.dtype.name, "shape": list(stored.shape), "data": base64.b64encode(stored.data).decode()}


def unpacked(entry: Any, name: str, shape: tuple[int | None, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """The array, checked to be finite and of this shape, in which None stands for any size."""
    kind = np.dtype(dtype)
    try:
        data = base64.b64decode(entry["data"], validate=True)
        array = np.frombuffer(data, kind.newbyteorder("<")).reshape(entry["shape"]).astype(kind)
        fits = entry["dtype"] == kind.name and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    except (KeyError, TypeError, ValueError):
        fits = False
    if not fits or not (abs(array.astype(np.result_type(kind, np.float32), copy=False)) < LARGEST).all():
        wanted = ", ".join("any" if n is None else str(n) for n in shape)
        raise InputError(f"{name} must be finite {kind.name} numbers in base64, of shape ({wanted}); export it again")
    return array
