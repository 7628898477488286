"""From the bytes of a picture to upright pixels, whatever its format, depth and size."""

import contextlib
import io
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from tokenize import TokenError

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from shapegram.detection.photo import Photo
from shapegram.errors import InputError, LimitError

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM")
HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
MAX_PIXELS = 80_000_000
MAX_SIDE = 65_535
MAX_ARRAY_BYTES = 4 * MAX_PIXELS
STRIP_PIXELS = 4_000_000
QUARTER_TURNS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.
LIGHT = 200
DAMAGE = (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, TokenError, struct.error, cv2.error)


@dataclass(frozen=True)
class ImageFile:
    name: str
    label: str | None
    content: bytes = field(repr=False)

    def decode(self, max_side: int) -> Photo:
        return decode_photo(self.content, self.name, max_side)


def open_image(content: bytes, name: str) -> Image.Image:
    """The first frame at full size, the way up that its EXIF says, in its own mode."""
    with _explained(name):
        image = _header(content, name)
        ImageOps.exif_transpose(image, in_place=True)
        return image


def decode_photo(content: bytes, name: str, max_side: int) -> Photo:
    """The upright picture in 8-bit RGB, shrunk if a side is longer than `max_side`."""
    with _explained(name):
        image = _header(content, name)
        width, height = _upright_size(image)
        shrink = max(max(width, height) / max_side, 1)
        size = max(round(image.width / shrink), 1), max(round(image.height / shrink), 1)
        drafted = image.draft(None, size)  # A JPEG then decodes straight to a half, a quarter or an eighth.
        small = _shrunk(_loaded(image, content), drafted[1][2:] if drafted else image.size, size)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    small.info = {}
    small.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(small, in_place=True)
    return Photo(_as_rgb(small), width, height)


def picture_header(content: bytes, name: str) -> tuple[Image.Image, tuple[int, int]]:
    """The picture, with its pixels not yet decoded where the format allows, and its upright width and height."""
    with _explained(name):
        image = _header(content, name)
        return image, _upright_size(image)


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(name)
    if max(width, height) > MAX_SIDE:
        raise LimitError(f"{name} is {width:,} by {height:,} pixels, and the limit is {MAX_SIDE:,} a side; crop it")


def _header(content: bytes, name: str) -> Image.Image:
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        return _numpy_array(content, name)
    if content[4:11] in HEIF_BRANDS:
        from pi_heif import HeifImageFile

        # Made directly, because registering the plugin would change Pillow for the whole program.
        image: Image.Image = HeifImageFile(io.BytesIO(content))
    else:
        try:
            image = Image.open(io.BytesIO(content), formats=FORMATS)
        except UnidentifiedImageError:
            if not content.startswith(tuple(TiffImagePlugin.PREFIXES)):
                raise
            return _wide_tiff(content, name)
    check_size(*image.size, name)
    return image


def _numpy_array(content: bytes, name: str) -> Image.Image:
    stream = io.BytesIO(content)
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, by_columns, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(f"{name} holds pickled objects, which are never loaded; save the mask alone with numpy.save")
    sides = [side for side in shape if side != 1]
    if len(sides) < 2 or min(sides[:2]) < 3 or sides[2:] not in ([], [3], [4]):
        raise InputError(f"{name} is an array of shape {shape}, not one mask or picture; save points as CSV")
    check_size(sides[1], sides[0], name)
    pixels = np.frombuffer(content, dtype, math.prod(sides), stream.tell())
    return _image_of(pixels.reshape(sides, order="F" if by_columns else "C"), name)


def _wide_tiff(content: bytes, name: str) -> Image.Image:
    """A TIFF whose numbers Pillow has no mode for, such as the 64-bit integers in which numpy keeps labels."""
    tags = TiffImagePlugin.ImageFileDirectory_v2(content[: 16 if b"+" in content[2:4] else 8])
    stream = io.BytesIO(content)
    stream.seek(tags.next or 0)
    tags.load(stream)
    width, height = (int(tags.get(tag, 0)) for tag in (ExifTags.Base.ImageWidth, ExifTags.Base.ImageLength))
    check_size(width, height, name)
    if width * height * 8 * int(tags.get(ExifTags.Base.SamplesPerPixel, 1)) > MAX_ARRAY_BYTES:
        raise LimitError(f"{name} is past the limit of {MAX_ARRAY_BYTES // 10**6} MB of pixels; save it in 16 bits")
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED) if width * height else None
    if pixels is None:
        raise UnidentifiedImageError
    image = _image_of(pixels[..., 2::-1] if pixels.ndim == 3 else pixels, name)
    image.info = {"tags": dict(tags), "has_more_pages": bool(tags.next)}
    return image


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow turns a TIFF by itself, and gives its turned size from the start.
    turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
    return (image.height, image.width) if turned else image.size


def _loaded(image: Image.Image, content: bytes) -> Image.Image:
    if image.format != "WEBP" or image.width * image.height <= STRIP_PIXELS:
        image.load()
        return image
    # Pillow's WebP decoder holds four copies of the pixels, and OpenCV's one.
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    for row in pixels:
        row[:, [0, 2]] = row[:, [2, 0]]
    return Image.fromarray(pixels)


def _too_large(name: str) -> LimitError:
    return LimitError(f"{name} has more than the limit of {MAX_PIXELS // 10**6} megapixels; save it smaller")


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a readable JPEG, PNG, TIFF, WebP, BMP, GIF or HEIC; save it as one") from None
    except DAMAGE as error:
        raise InputError(f"{name} is truncated or damaged ({error}); save or copy it again") from None


def _shrunk(image: Image.Image, extent: tuple[float, float], size: tuple[int, int]) -> Image.Image:
    """In mode RGB, RGBA or F. Strips are converted one at a time, so that no second full-size copy is made."""
    deep = image.mode.startswith(("I", "F"))
    mode = "F" if deep else "RGBA" if image.has_transparency_data else "RGB"
    factor = max(min(int(extent[0] / size[0]), int(extent[1] / size[1])), 1)
    rows = factor * max(STRIP_PIXELS // (factor * image.width), 1)
    reduced = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        strip = Image.fromarray(np.asarray(strip, np.float32)) if deep else strip.convert(mode)
        reduced.paste(strip.reduce(factor), (0, top // factor))
    return reduced.resize(size, Image.Resampling.HAMMING, (0, 0, extent[0] / factor, extent[1] / factor))


def _as_rgb(image: Image.Image) -> np.ndarray:
    pixels = np.array(image)
    if image.mode == "F":
        return np.repeat(np.rint(stretched(pixels)).astype(np.uint8)[..., None], 3, axis=2)
    if image.mode == "RGBA":
        colour, alpha = pixels[..., :3], pixels[..., 3:] / np.float32(255)
        # A white drawing on a clear ground would vanish against white.
        backdrop = 0 if (colour * alpha).sum() > 3 * LIGHT * alpha.sum() else 255
        return np.rint(colour * alpha + backdrop * (1 - alpha)).astype(np.uint8)
    return pixels


def stretched(pixels: np.ndarray) -> np.ndarray:
    """Deep grey as floats from 0 to 255. Cameras put 10 to 16 bits into 16, so the range in use is what counts.

    A value is in use if it fills a small patch or a thousandth of the picture, which a hot or dead pixel does not.
    """
    pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    step = 1 + max(pixels.shape) // 2000
    sample = np.ascontiguousarray(pixels[::step, ::step])
    patches = cv2.medianBlur(sample, 5)
    low, high = np.quantile(sample, [0.001, 0.999], method="nearest")
    low, high = float(min(low, patches.min())), float(max(high, patches.max()))
    if low == high:
        low, high = float(pixels.min()), float(pixels.max())
    np.clip(pixels, low, high, out=pixels)
    pixels /= (high - low) / 255 or 1
    pixels -= pixels.min()
    return np.minimum(pixels, 255, out=pixels)


def encoded(picture: Image.Image | np.ndarray, name: str) -> bytes:
    """A picture in memory as a lossless file, so that it is read just as a file is. No EXIF turn is applied."""
    image = picture.copy() if isinstance(picture, Image.Image) else _image_of(picture, name)
    if image.mode not in ("1", "L", "P", "I", "I;16", "F", "RGB") or image.has_transparency_data:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.info = {}
    content = io.BytesIO()
    image.save(content, "TIFF")
    return content.getvalue()


def _image_of(pixels: np.ndarray, name: str) -> Image.Image:
    """From (rows, columns) of any type of number, or (rows, columns, 3 or 4) in the order RGBA."""
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if (
        pixels.dtype.kind not in "biuf"
        or not pixels.size
        or pixels.ndim < 2
        or pixels.shape[2:] not in ((), (3,), (4,))
    ):
        raise InputError(
            f"{name} is an array of {pixels.dtype} of shape {pixels.shape}; "
            "a picture is numbers of shape (rows, columns) or (rows, columns, 3 or 4)"
        )
    if pixels.dtype == np.uint8:
        return Image.fromarray(pixels)
    if pixels.ndim == 2 and pixels.dtype != bool:
        if pixels.dtype.kind != "f" and max(int(pixels.max()), -int(pixels.min())) >= 2**31:
            # Only labels are so large, and their ranks tell them apart as well.
            pixels = np.where(pixels == 0, 0, 1 + np.searchsorted(np.unique(pixels), pixels))
        return Image.fromarray(pixels.astype(np.float32 if pixels.dtype.kind == "f" else np.int32))
    # Colours run from 0 to 1, or to 255, or else over the range in use.
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    low, high = min(values.min(), 0), values.max()
    white = max(high, 1 if high < 2 else 255)
    return Image.fromarray(np.rint((values - low) * (255 / (white - low))).astype(np.uint8))
