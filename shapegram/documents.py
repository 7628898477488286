"""What JSON documents are made of: fields that are checked by name, and arrays as base64 of little-endian bytes."""

import base64
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
import orjson
from numpy.typing import DTypeLike
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from shapegram.errors import InputError

Checked = TypeVar("Checked")
Options = TypeVar("Options", bound=BaseModel)
Name = Annotated[str, Field(min_length=1, max_length=1000)]
Share = Annotated[float, Field(ge=0, le=1)]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)

LARGEST = 1e12
CALLERS_FAULTS = ("64-bit range", "surrogates not allowed")


def validated(schema: TypeAdapter[Checked], given: object, name: str) -> Checked:
    try:
        return schema.validate_python(given)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        shown = "" if isinstance(problem["input"], dict | list) else f" (it is {problem['input']!r:.60})"
        raise InputError(f"{name}{where}: {problem['msg']}{shown}") from None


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


def dumps(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        if any(cause in str(error) for cause in CALLERS_FAULTS):
            raise InputError(f"a name or number in the input cannot be kept ({error}); change it") from None
        raise


def options_of(schema: type[Options], given: Mapping[str, object]) -> Options:
    """Keyword arguments as checked options."""
    if unknown := [name for name in given if name not in schema.model_fields]:
        raise InputError(f"there is no option {unknown[0]!r}; the options are: {', '.join(schema.model_fields)}")
    return validated(TypeAdapter(schema), given, "options")
