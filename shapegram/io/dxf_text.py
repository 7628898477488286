"""Tidying a DXF file's text for ezdxf, and taking the bulk of its points straight into numpy."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise

import numpy as np

# Group codes.
START, HANDLE, X, Y, BULGE, EXTRUSION = 0, 5, 10, 20, 42, 230


def lift_polylines(content: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """The text with plain line ends, and by its handle each straight-sided polyline's points, which the text lacks.

    ezdxf makes several objects of each coordinate, which takes ten times as long as this.
    """
    lines = content.removeprefix(b"\xef\xbb\xbf").lstrip().splitlines()
    values = lines[1::2]
    numbers = {code: int(code) if code.strip().isdigit() and len(code.strip()) < 5 else -1 for code in set(lines[::2])}
    codes = np.fromiter(map(numbers.__getitem__, lines[::2]), np.int16, len(values))
    uses = Counter(values[tag].strip().upper() for tag in np.flatnonzero(codes == HANDLE).tolist())
    lifted, kept, copied, section = {}, [], 0, b""
    for start, end in pairwise(np.flatnonzero(codes == START).tolist()):
        if (kind := values[start].strip()) == b"SECTION":
            section = values[start + 1].strip()
        # Those in blocks stay, for ezdxf to move them into place.
        if kind != b"LWPOLYLINE" or section != b"ENTITIES" or codes[start + 1] != HANDLE:
            continue
        own, handle = codes[start:end], values[start + 1].strip()
        places = start + np.flatnonzero((own == X) | (own == Y))
        if len(places) < 8 or uses[handle] != 1 or not handle.isalnum() or BULGE in own or EXTRUSION in own:
            continue
        first, last = int(places[0]), int(places[-1]) + 1
        if codes[first:last].tolist() == [X, Y] * (len(places) // 2):
            with suppress(ValueError):  # ezdxf then says what is wrong.
                lifted[handle.decode()] = np.fromiter(map(float, values[first:last]), float).reshape(-1, 2)
                # Two points stay, or ezdxf would discard the entity.
                kept += lines[copied : 2 * (first + 4)]
                copied = 2 * last
    return b"\n".join(map(bytes.strip, [*kept, *lines[copied:], b""])), lifted
