"""The SVG that every drawing is made of. Text and attributes are always escaped here."""

import re
from collections.abc import Iterable
from xml.sax.saxutils import escape, quoteattr

import numpy as np

# Okabe and Ito's colours, which colour-blind readers can tell apart, then two more.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5195", "#8c8c3a")
INK = "#1f2933"
FAINT = "#9aa5b1"
NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def element(tag: str, children: Iterable[str] = (), **attributes: str | float) -> str:
    """An element around other elements. An underscore in an attribute's name stands for a hyphen."""
    written = "".join(f" {name.replace('_', '-')}={_quoted(value)}" for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(children)}</{tag}>"


def text(content: str, tag: str = "text", **attributes: str | float) -> str:
    return element(tag, [escape(NOT_XML.sub("\ufffd", content))], **attributes)


def polyline(z: np.ndarray, *, closed: bool = False, **attributes: str | float) -> str:
    """A line through complex points, unfilled unless `fill` is given."""
    points = " ".join(f"{x:.2f},{y:.2f}" for x, y in zip(z.real.tolist(), z.imag.tolist(), strict=True))
    return element("polygon" if closed else "polyline", (), **{"points": points, "fill": "none", **attributes})


def fitted(z: np.ndarray, corner: complex, size: complex, like: np.ndarray | None = None) -> np.ndarray:
    """The points moved and scaled so that they, or the points `like`, are centred in a box."""
    like = z if like is None else like
    low, high = complex(like.real.min(), like.imag.min()), complex(like.real.max(), like.imag.max())
    spread = max((high - low).real / size.real, (high - low).imag / size.imag) or 1
    return (z - (low + high) / 2) / spread + corner + size / 2


def document(width: float, height: float, children: Iterable[str]) -> str:
    """A whole drawing, on white."""
    return element(
        "svg",
        [element("rect", width=width, height=height, fill="white"), *children],
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        width=width,
        height=height,
        font_family="Helvetica, Arial, sans-serif",
        font_size=12,
        fill=INK,
        stroke_linejoin="round",
        stroke_linecap="round",
    )


def _quoted(value: str | float) -> str:
    return quoteattr(NOT_XML.sub("\ufffd", value)) if isinstance(value, str) else f'"{round(value, 2):g}"'
