import io

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy import ndimage

from shapegram.errors import InputError, LimitError
from tests.library.io.making import box, disc, only, read, reading, reasons, saved

MASK = disc() > 0.5
NOISE = np.random.default_rng(0).normal(0, 2, (64, 96, 3))


def grey(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def paletted(indices, palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    return image


def radial_error(curve, x=40, y=30, radius=20):
    return np.abs(np.abs(curve.z - complex(x, y)) - radius).max()


@pytest.mark.parametrize(
    "content",
    [
        saved(MASK),
        saved(~MASK, "BMP"),
        saved(grey(MASK)),
        saved(grey(1 - MASK)),
        saved(MASK.astype(np.uint16) * 300),
        saved(MASK.astype(np.float32), "TIFF"),
        saved(paletted(MASK, [200, 0, 0, 0, 102, 0]), "GIF"),
        saved(grey(np.dstack([NOISE * 50, MASK * 255]))),
        saved(grey(MASK * 255), "JPEG", quality=60),
    ],
    ids=["bits", "inverted", "0 and 1", "1 and 0", "16 bits", "floats", "palette", "alpha", "jpeg"],
)
def test_masks_of_every_kind(content):
    assert radial_error(only("a.png", content)) < 0.55


@pytest.mark.parametrize(
    "pixels",
    [
        grey(255 * disc(40.3, 30.4)),
        grey(240 - disc(40.3, 30.4)[..., None] * [20, 10, 150] + NOISE),
        grey(np.linspace(190, 250, 96) - 150 * disc(40.3, 30.4) + NOISE[..., 0]),
        (2000 + 900 * disc(40.3, 30.4) + NOISE[..., 0]).astype(np.uint16),
        grey(np.dstack([np.zeros((64, 96, 3)), 255 * disc(40.3, 30.4)])),
    ],
    ids=["smooth", "yellow on white", "unevenly lit", "16 bits", "alpha"],
)
def test_scans_are_traced_to_a_fraction_of_a_pixel(pixels):
    assert radial_error(only("a.png", saved(pixels)), 40.3, 30.4) < 0.15


@pytest.mark.parametrize("blur", [0, 0.8])
@pytest.mark.parametrize("dark_ground", [False, True])
@pytest.mark.parametrize("stalk", [0.2, 0.45])
def test_a_thin_pale_stalk_stays_attached(blur, dark_ground, stalk):
    leaf = 1.0 * (disc(100, 80, 60, (300, 200)) > 0.5)
    leaf[135:280, 99:102] = np.maximum(leaf[135:280, 99:102], stalk)
    leaf = 200 * ndimage.gaussian_filter(leaf, blur)
    assert box(only("a.png", saved(grey(leaf if dark_ground else 250 - leaf)))) == pytest.approx(
        [40, 20, 160, 280], abs=2.5
    )


def test_a_soft_shadow_is_left_outside():
    leaf = disc(150, 150, 80, (300, 300))
    paper = 245 - 60 * ndimage.gaussian_filter(disc(153, 153, 80, (300, 300)), 3)
    assert radial_error(only("a.png", saved(grey(paper * (1 - leaf) + 40 * leaf))), 150, 150, 80) < 0.6


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert radial_error(only("a.jpg", saved(grey(255 * disc()), "JPEG", exif=exif, quality=95)), 33, 40) < 0.2


@pytest.mark.parametrize("values", [grey(disc(0, 30) > 0.5), grey(230 - 200 * disc(0, 30) + NOISE[..., 0])])
def test_an_object_that_touches_the_frame_is_closed_along_it(values):
    assert box(only("a.png", saved(values))) == pytest.approx([-0.5, 10, 20, 50], abs=0.6)


def test_an_object_cropped_to_its_box_is_not_taken_for_background():
    rounded = ndimage.binary_dilation(np.pad(np.ones((40, 40), bool), 5), iterations=5)
    assert box(only("a.png", saved(rounded))) == [-0.5, -0.5, 49.5, 49.5]


def test_a_line_round_the_picture_is_not_an_object():
    assert radial_error(only("a.png", saved(np.pad(MASK, 1, constant_values=True))), 41, 31) < 0.55


def test_several_objects_with_a_speck_and_a_hole():
    mask = (MASK & (disc(radius=5) == 0)) | (disc(80, 40, 9) > 0.5)
    mask[3, 3] = True
    result = reading("a.png", saved(mask))
    assert [curve.name for curve in result.items] == ["a.png#1", "a.png#2"]
    assert (result.skipped, result.warnings, result.counts) == ([], [], {"specks": 1, "holes": 1})
    assert radial_error(only("a.png", saved(mask), objects="largest")) < 0.55


def test_pixels_that_touch_at_a_corner_stay_together():
    mask = MASK.copy()
    mask[np.arange(30, 60), np.arange(55, 85)] = True
    assert box(only("a.png", saved(mask)))[2:] == pytest.approx([84.5, 59.5], abs=0.3)


@pytest.mark.parametrize("values", [(1, 2), (100, 200), (1000, 60000)])
def test_touching_objects_of_a_label_image_are_told_apart(values):
    labels = np.zeros((40, 60), np.uint16)
    labels[5:25, 5:25], labels[5:35, 25:50] = values
    curves, _ = read("a.png", saved(labels))
    assert [box(curve) for curve in curves] == [[4.5, 4.5, 24.5, 24.5], [24.5, 4.5, 49.5, 34.5]]


def test_cells_may_fill_a_label_image():
    rows, columns = np.indices((60, 80)) // 20
    assert len(read("a.png", saved((1 + 4 * rows + columns).astype(np.uint16)))[0]) == 12


def test_a_large_mask_is_as_exact():
    curve = only("a.png", saved(disc(800, 800, 750, (1600, 1600)) > 0.5))
    assert np.abs(curve.z - (800 + 800j)).mean() == pytest.approx(750, abs=0.1)


def test_speckle_is_refused():
    with pytest.raises(LimitError, match="20,000 objects"):
        read("a.png", saved(np.tile(np.pad(np.ones((3, 3), bool), 1), (150, 150))))


def test_the_void_edge_of_a_palette_mask_is_not_an_object():
    indices = np.where(MASK, 1, 255 * (disc(radius=23) > 0.5))
    palette = [0, 0, 0, 128, 0, 0, 0, 128, 0] + [224] * 759
    assert radial_error(only("a.png", saved(paletted(indices, palette)))) < 0.55


def test_the_background_can_be_stated():
    halves = np.tile(np.arange(60) < 30, (20, 1))
    assert box(only("a.png", saved(halves), background="light"))[0] == 29.5
    assert box(only("a.png", saved(halves), background="dark"))[0] == -0.5


@pytest.mark.parametrize(
    ("pixels", "message"),
    [(grey(MASK * 0), "blank"), (grey(128 + NOISE), "kind=images"), (grey(128 + 30 * NOISE), "kind=images")],
)
def test_a_picture_without_objects_says_so(pixels, message):
    with pytest.raises(InputError, match=message):
        read("a.png", saved(pixels))


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("values", [(1, 2), (2**24, 2**24 + 1), (2**40, 2**40 + 1)])
@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_labels_of_64_bits(name, values):
    labels = np.zeros((40, 60), np.int64)
    labels[5:25, 5:25], labels[5:35, 25:50] = values
    curves, _ = read(name, npy(labels) if name == "a.npy" else cv2.imencode(".tif", labels)[1].tobytes())
    assert [box(curve) for curve in curves] == [[4.5, 4.5, 24.5, 24.5], [24.5, 4.5, 49.5, 34.5]]


@pytest.mark.parametrize("mask", [MASK, np.asfortranarray(MASK), MASK[None].astype(">u2"), MASK[..., None] * 1.0])
def test_numpy_masks(mask):
    assert radial_error(only("a.npy", npy(mask))) < 0.55


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(np.array({"masks": MASK})), "pickled objects"),
        (npy(np.zeros((50, 2))), "save points as CSV"),
        (npy(np.stack([MASK] * 5)), "not one mask"),
        (npy(MASK)[:500], "truncated"),
        (npy(MASK).replace(b"(64, 96), }      ", b"(64000, 96000), }"), "80 megapixels"),
    ],
    ids=["pickle", "points", "stack", "cut short", "huge"],
)
def test_arrays_that_are_no_mask_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read("a.npy", content)


def test_a_mask_cropped_to_an_l_is_the_l():
    mask = np.full((130, 160), 255, np.uint8)
    mask[:90, 40:] = 0
    result = reading("a.png", saved(mask))
    assert box(result.items[0]) == [-0.5, -0.5, 159.5, 129.5]
    assert "background=light" in reasons(result.warnings)
    assert box(only("a.png", saved(mask), background="light")) == [39.5, -0.5, 159.5, 89.5]


def test_a_hot_pixel_does_not_hide_a_deep_scan():
    pixels = (2000 + 900 * disc(40.3, 30.4) + NOISE[..., 0]).astype(np.uint16)
    pixels[5, 80] = 65535
    assert radial_error(only("a.png", saved(pixels)), 40.3, 30.4) < 0.15


def exposed():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ExposureTime] = 0.01
    return exif


@pytest.mark.parametrize(
    ("format", "options", "scale"),
    [
        ("PNG", {"dpi": (600, 600)}, 25.4 / 600),
        ("JPEG", {"dpi": (300, 300)}, 25.4 / 300),
        ("TIFF", {"resolution": 200, "resolution_unit": 3}, 0.05),
        ("TIFF", {"resolution": 4, "resolution_unit": 1, "description": "ImageJ=1.54\nunit=micron\n"}, 0.00025),
        ("TIFF", {"resolution": 4, "resolution_unit": 1}, None),
        ("TIFF", {}, None),
        ("BMP", {}, None),
        ("PNG", {"dpi": (72, 72)}, None),
        ("JPEG", {"dpi": (96, 96)}, None),
        ("JPEG", {"dpi": (300, 300), "exif": exposed()}, None),
    ],
)
def test_a_stated_resolution_is_the_scale_in_millimetres(format, options, scale):
    curve = only(f"a.{format}", saved(grey(255 * disc()), format, **options))
    assert curve.scale == (scale and pytest.approx(scale, rel=1e-3))
    assert (curve.axes, curve.picture) == ("y_down", f"a.{format}")


def test_oblong_pixels_give_a_warning_and_no_scale():
    result = reading("a.png", saved(MASK, dpi=(300, 600)))
    assert result.items[0].scale is None
    assert "stretched" in reasons(result.warnings)
