import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps

from shapegram.errors import InputError, LimitError
from shapegram.io import images
from shapegram.io.images import decode_photo, open_image


def picture():
    """White, with a black block in the top left quarter."""
    pixels = np.full((64, 96), 255, np.uint8)
    pixels[:32, :48] = 0
    return Image.fromarray(pixels)


def saved(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def assert_shows(photo, image):
    expected = np.asarray(image.resize(photo.pixels.shape[1::-1]), float)[..., None]
    assert photo.pixels.dtype == np.uint8
    assert photo.pixels.shape[2] == 3
    assert abs(photo.pixels - expected).mean() < 5


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("JPEG", mode) for mode in ("L", "RGB", "CMYK")),
        *(("PNG", mode) for mode in ("1", "L", "LA", "P", "RGBA")),
        *(("TIFF", mode) for mode in ("1", "CMYK", "F", "I", "RGBA")),
        ("WEBP", "RGB"),
        ("BMP", "P"),
        ("GIF", "P"),
        ("PPM", "L"),
    ],
)
@pytest.mark.parametrize("max_side", [24, 500])
def test_every_format_and_mode_gives_the_same_picture(kind, mode, max_side):
    photo = decode_photo(saved(picture().convert(mode), kind), "p", max_side)
    assert (photo.width, photo.height) == (96, 64)
    assert photo.pixels.shape[1] == min(max_side, 96)
    assert_shows(photo, picture())


@pytest.mark.parametrize(("kind", "dtype"), [("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2")])
def test_twelve_bits_stored_in_sixteen_keep_their_contrast(kind, dtype):
    deep = Image.fromarray((np.asarray(picture(), int) * 15 + 300).astype(dtype))
    assert_shows(decode_photo(saved(deep, kind), "p", 48), picture())


@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_on_a_clear_ground_stays_visible(ink):
    drawing = Image.merge("LA", [Image.new("L", (96, 64), ink), ImageOps.invert(picture())])
    assert_shows(decode_photo(saved(drawing, "PNG"), "p", 96), ImageOps.invert(picture()) if ink else picture())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, Image.Transpose.FLIP_LEFT_RIGHT), (6, Image.Transpose.ROTATE_90), (8, Image.Transpose.ROTATE_270)],
)
def test_exif_orientation_is_applied_once(kind, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = saved(picture().transpose(stored), kind, exif=exif)
    photo = decode_photo(content, "p", 48)
    assert (photo.width, photo.height) == open_image(content, "p").size == (96, 64)
    assert_shows(photo, picture())


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_places_in_a_shrunken_picture_map_back_to_the_original(kind, monkeypatch):
    monkeypatch.setattr(images, "STRIP_PIXELS", 100_000)
    pixels = np.zeros((1203, 1605), np.uint8)
    pixels[900:1001, 1400:1501] = 255
    photo = decode_photo(saved(Image.fromarray(pixels), kind), "p", 170)
    y, x = np.indices(photo.pixels.shape[:2])
    centre = np.average(x + 1j * y, weights=photo.pixels[..., 0])
    assert abs(photo.to_original(centre) - (1450 + 950j)) < 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF"])
def test_a_truncated_file_is_refused_by_name(kind):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    content = saved(Image.fromarray(noise), kind)
    with pytest.raises(InputError, match="half-sent"):
        decode_photo(content[: len(content) // 2], "half-sent", 32)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_large_webp_decodes_as_a_small_one_does(mode, monkeypatch):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    noise = np.random.default_rng(0).integers(0, 256, (64, 96, len(mode)), np.uint8)
    content = saved(Image.fromarray(noise), "WEBP", lossless=True, exif=exif)
    usual = decode_photo(content, "p", 48)
    monkeypatch.setattr(images, "STRIP_PIXELS", 1000)
    assert np.array_equal(decode_photo(content, "p", 48).pixels, usual.pixels)


def test_what_is_no_picture_is_refused():
    with pytest.raises(InputError, match="notes is not a readable"):
        open_image(b"some text", "notes")


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    content = bytearray(saved(picture(), "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(LimitError, match="80 megapixels"):
        decode_photo(bytes(content), "p", 100)


@pytest.mark.parametrize("size", [(70_000_000, 1), (1, 70_000)])
def test_an_absurd_shape_is_refused_from_the_header(size):
    content = bytearray(saved(picture(), "PNG"))
    content[16:24] = struct.pack(">II", *size)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(LimitError, match="65,535 a side"):
        decode_photo(bytes(content), "p", 100)


@pytest.mark.parametrize("max_side", [48, 96])
def test_a_hot_pixel_does_not_blank_a_deep_picture(max_side):
    large = picture().resize((384, 256), Image.Resampling.NEAREST)
    deep = np.asarray(large, np.uint16) * 3 + 300
    deep[200, 300] = 65535
    assert_shows(decode_photo(saved(Image.fromarray(deep), "PNG"), "p", 4 * max_side), large)


@pytest.mark.parametrize(("orientation", "stored"), [(1, 0), (6, 90)])
def test_heic_is_read_upright_and_leaves_pillow_as_it_was(orientation, stored):
    exif, content = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    pillow_heif.from_pillow(picture().rotate(stored, expand=True).convert("RGB")).save(content, exif=exif.tobytes())
    photo = decode_photo(content.getvalue(), "p", 48)
    assert (photo.width, photo.height) == open_image(content.getvalue(), "p").size == (96, 64)
    assert_shows(photo, picture())
    assert "HEIF" not in Image.OPEN
    with pytest.raises(InputError, match="half-sent"):
        decode_photo(content.getvalue()[:-60], "half-sent", 48)
