"""The real size of a pixel, where a picture states one."""

import re

from PIL import ExifTags, Image

from shapegram.io.images import DAMAGE
from shapegram.io.source import Source

# What programs write when they know nothing: a screen's dots an inch, at its usual magnifications.
SCREEN_DPI = (72, 96, 120, 144, 192)
# Only a camera records these, and it cannot know how far away the specimen was.
CAMERA_TAGS = {ExifTags.Base.ExposureTime, ExifTags.Base.FNumber, ExifTags.Base.FocalLength}
MILLIMETRES = {"nm": 1e-6, "micron": 1e-3, "microns": 1e-3, "um": 1e-3, "µm": 1e-3, r"\u00B5m": 1e-3}
MILLIMETRES |= {"mm": 1, "cm": 10, "m": 1000, "meter": 1000, "inch": 25.4}
TIFF_UNITS = {2: "inch", 3: "cm"}


def scale_of(source: Source, image: Image.Image) -> float | None:
    """Millimetres a pixel."""
    size = _pixel_size(image)
    if size and abs(size[0] / size[1] - 1) > 0.005:
        source.warn(
            source.name,
            f"the picture's pixels are {size[0]:.3g} by {size[1]:.3g} mm, so its outlines are stretched and have no "
            "scale; save it with square pixels",
        )
        return None
    return size[0] if size else None


def _pixel_size(image: Image.Image) -> tuple[float, float] | None:
    """A pixel's width and height in millimetres."""
    try:
        across, down, unit = _stated(image)
        across, down = float(across), float(down)
    except (*DAMAGE, ZeroDivisionError):
        return None
    if unit not in MILLIMETRES or not (across > 0 and down > 0):
        return None
    dpi = across * 25.4 / MILLIMETRES[unit]
    if unit in TIFF_UNITS.values() and any(abs(dpi - nominal) < 0.5 for nominal in (1, *SCREEN_DPI)):
        return None
    return MILLIMETRES[unit] / across, MILLIMETRES[unit] / down


def _stated(image: Image.Image) -> tuple[float, float, str | None]:
    """Pixels a unit, across and down, and the unit."""
    exif = image.getexif()
    tags = image.info.get("tags", exif)
    across, down = tags.get(ExifTags.Base.XResolution, 0), tags.get(ExifTags.Base.YResolution, 0)
    if calibrated := re.search(r"(?sm)\AImageJ=.*^unit=(\S+)", str(tags.get(ExifTags.Base.ImageDescription))):
        return across, down, calibrated[1]
    is_plot = str(image.info.get("Software")).startswith("Matplotlib")
    if is_plot or CAMERA_TAGS & {*exif, *exif.get_ifd(ExifTags.IFD.Exif)}:
        return 0, 0, None
    if "dpi" in image.info:
        across, down = image.info["dpi"]
        return across, down, "inch"
    return across, down, TIFF_UNITS.get(tags.get(ExifTags.Base.ResolutionUnit, 2))
