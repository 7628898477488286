"""Ordinary photographs of specimens, and the things that lie beside them."""

import cv2
import numpy as np
import pytest

from shapegram.errors import InputError
from shapegram.io.reading import read_curves
from tests.library.io.making import reading, reasons, saved
from tests.library.io.photographing import BLACK, BROWN, GREEN, WHITE, Bench, leaf, overlap, seed, slab

LEAF = leaf(190, 200, 100)
COLOURS = np.random.default_rng(1).integers(0, 200, (24, 3))
SQUARES = [(BLACK, slab(30 * x, 30 * y, 30, 30)) for x in range(7) for y in range(5) if (x + y) % 2 == 0]
PATCHES = [(colour, slab(6 + 34 * (i % 6), 6 + 34 * (i // 6), 28, 28)) for i, colour in enumerate(COLOURS)]
TICKS = [(BLACK, slab(10 * i, 0, 2, 12 if i % 5 else 22)) for i in range(21)]
BESIDE = {
    "bar": [(BLACK, slab(0, 0, 200, 10))],
    "bar with ends": [(BLACK, slab(0, 8, 200, 4)), (BLACK, slab(0, 0, 4, 20)), (BLACK, slab(196, 0, 4, 20))],
    "striped bar": [(BLACK, slab(0, 0, 204, 20)), *((WHITE, slab(2 + 40 * i, 2, 20, 16)) for i in range(5))],
    "ruler": [((220, 190, 60), slab(-5, 0, 215, 45)), *TICKS],
    "ticks": [(BLACK, slab(0, 0, 202, 3)), *TICKS],
    "corner ruler": [(BLACK, slab(0, 0, 200, 25)), (BLACK, slab(0, 0, 25, 150))],
    "card": [(BLACK, slab(0, 0, 220, 180))],
    "colour card": [(BLACK, slab(0, 0, 210, 142)), *PATCHES],
    "loose patches": PATCHES,
    "checkerboard": SQUARES,
}


def assert_traces(content, outlines, least=0.96, **options):
    result = reading("a.jpg", content, **options)
    assert len(result.items) == len(outlines)
    for outline in outlines:
        assert max(overlap(curve, outline) for curve in result.items) > least
    assert result.skipped == []
    return result


@pytest.mark.parametrize("degrees", [0, 3, 25])
@pytest.mark.parametrize("thing", BESIDE)
def test_what_measures_a_specimen_is_not_one(thing, degrees):
    bench = Bench().lay(GREEN, LEAF).lay_turned(BESIDE[thing], degrees, 410, 170)
    assert "left out as a scale bar" in reasons(assert_traces(bench.photograph(), [LEAF]).warnings)


@pytest.mark.parametrize("kind", ["drawing", "photograph"])
def test_the_largest_object_is_not_the_card(kind):
    bench = Bench().lay(GREEN, LEAF, seed(80, 400, 40, 30)).lay(BLACK, slab(370, 40, 240, 380))
    assert assert_traces(getattr(bench, kind)(), [LEAF], objects="largest").counts == {"smaller objects": 1}
    assert len(reading("a.jpg", getattr(bench, kind)(), objects="everything").items) == 3


def test_small_seeds_are_not_the_cards_specks_nor_its_caption_a_seed():
    seeds = [seed(40 + 45 * x, 40 + 45 * y, 9, 5, 37 * x + 11 * y) for x in range(6) for y in range(8)]
    bench = Bench().lay(BROWN, *seeds).lay(BLACK, slab(380, 30, 220, 200), slab(400, 420, 180, 8))
    assert_traces(bench.write("10 mm", 450, 408).photograph(), seeds, 0.85)


def test_a_light_bar_on_a_dark_micrograph_is_left_out():
    assert_traces(
        Bench((0, 0, 0)).lay((150,) * 3, LEAF).lay(WHITE, slab(400, 420, 180, 8)).photograph(grey=True), [LEAF]
    )


@pytest.mark.parametrize("kind", ["drawing", "photograph"])
def test_rectangular_specimens_stay(kind):
    tiles = [slab(40, 40, 200, 120), slab(300, 200, 150, 150)]
    bench = Bench().lay(BROWN, *tiles).lay(BLACK, seed(500, 60, 3, 2))
    assert assert_traces(getattr(bench, kind)(), tiles).warnings == []
    assert_traces(getattr(bench.lay(BLACK, slab(400, 440, 180, 8)), kind)(), tiles)


def test_a_mask_keeps_its_rectangles():
    shapes = [slab(40, 40, 200, 120), slab(300, 200, 150, 150), slab(40, 420, 300, 12)]
    assert assert_traces(saved(Bench().cover(*shapes)[..., 0] > 0.5), shapes, 0.9).warnings == []
    mixed = assert_traces(
        saved(Bench().cover(LEAF, slab(400, 50, 90, 90), shapes[2])[..., 0] > 0.5), [LEAF, slab(400, 50, 90, 90)]
    )
    assert "(445, 95) is kept" in reasons(mixed.warnings) or "(446, 96) is kept" in reasons(mixed.warnings)


def test_needles_are_not_scale_bars():
    needles = [seed(320, 60 + 50 * i, 220, 7, i) for i in range(3)]
    assert_traces(Bench().lay(GREEN, *needles, leaf(300, 350, 60)).photograph(), [*needles, leaf(300, 350, 60)], 0.9)


def test_only_a_few_frames_are_peeled_off():
    mask = np.zeros((600, 600), np.uint8)
    for inset in range(20, 280, 6):
        cv2.rectangle(mask, (inset, inset), (600 - inset, 600 - inset), 255)
    assert reading("a.png", saved(mask)).counts["frames"] == 8


def test_a_plate_keeps_its_holes():
    plate = slab(60, 50, 520, 380)
    bench = Bench().lay((70, 70, 80), plate).lay((235, 232, 225), seed(200, 200, 50, 50), seed(420, 260, 40, 40))
    assert assert_traces(bench.photograph(), [plate]).counts == {"holes": 2}


@pytest.mark.parametrize("kind", ["drawing", "photograph"])
@pytest.mark.parametrize(("inset", "thickness"), [(0, 14), (12, 2), (30, 6)])
def test_a_frame_is_not_a_specimen(kind, inset, thickness):
    inner = inset + thickness
    bench = Bench().lay(BLACK, slab(inset - 1, inset - 1, 641 - 2 * inset, 481 - 2 * inset))
    bench.lay((235, 232, 225), slab(inner, inner, 639 - 2 * inner, 479 - 2 * inner))
    assert_traces(getattr(bench.lay(GREEN, LEAF, leaf(460, 280, 80, 3)), kind)(), [LEAF, leaf(460, 280, 80, 3)])


@pytest.mark.parametrize(
    "sheet",
    [
        [[50, 30], [590, 45], [610, 450], [25, 435]],
        [[-9, -9], [560, -9], [600, 500], [-9, 500]],
        [[40, -9], [600, -9], [600, 500], [40, 500]],
    ],
    ids=["whole", "one edge", "two edges"],
)
@pytest.mark.parametrize("table", [BLACK, (120, 80, 50)])
def test_a_sheet_on_a_table_is_not_a_specimen(sheet, table):
    assert_traces(Bench(table).lay(WHITE, np.array(sheet)).lay(GREEN, LEAF).photograph(), [LEAF])


@pytest.mark.parametrize(
    ("depth", "power", "centre"), [(0.5, 2, (0.5, 0.5)), (0.7, 4, (0.5, 0.5)), (0.6, 1.5, (0.3, 0.4))]
)
@pytest.mark.parametrize("colour", [BROWN, (170, 150, 90)])
def test_a_vignette_loses_no_seed(depth, power, centre, colour):
    seeds = [seed(x, y, degrees=x + y) for x in (60, 230, 400, 580) for y in (50, 240, 430)]
    assert_traces(Bench().lay(colour, *seeds).vignette(depth, power, centre).photograph(), seeds, 0.92)


@pytest.mark.parametrize("kind", ["drawing", "photograph"])
@pytest.mark.parametrize(
    "ruling",
    [((230, 130, 110), 8, 1), ((90, 130, 200), 25, 2, 4), (BLACK, 40, 2, 30), ((110, 140, 210), 30, 1.5, 0, False)],
    ids=["millimetres", "blue", "black", "lined"],
)
def test_the_papers_ruling_is_not_traced(kind, ruling):
    result = assert_traces(getattr(Bench().rule(*ruling).lay(GREEN, LEAF), kind)(), [LEAF], 0.975)
    assert "ruled" in reasons(result.warnings)


def test_graph_paper_is_known_between_many_seeds():
    seeds = [seed(50 + 75 * x, 50 + 75 * y, degrees=40 * x + 25 * y) for x in range(6) for y in range(6)]
    assert_traces(Bench().rule((120, 150, 210), 30, 2).lay(BROWN, *seeds).photograph(), seeds, 0.9)


def test_a_stalk_stays_on_graph_paper():
    bench = Bench().rule((230, 150, 130), 10, 1).lay(GREEN, LEAF, slab(190, 200, 3, 230))
    [curve] = reading("a.jpg", bench.photograph()).items
    assert curve.points[:, 1].max() == pytest.approx(430, abs=2)


@pytest.mark.parametrize(
    ("offset", "darkness", "blur"), [((25, 18), 0.45, 4), ((-14, 20), 0.35, 1), ((35, 0), 0.3, 8), ((10, 10), 0.55, 2)]
)
@pytest.mark.parametrize("paper", [(235, 232, 225), (120, 190, 230)])
def test_a_cast_shadow_is_left_outside(offset, darkness, blur, paper):
    shapes = [LEAF, seed(480, 300, 60, 40, 30)]
    assert_traces(Bench(paper).shade(shapes, offset, darkness, blur).lay(BROWN, *shapes).photograph(), shapes)


def test_a_shadow_under_a_vignette_is_no_scene():
    shapes = [LEAF, slab(190, 200, 4, 230)]
    bench = Bench().shade(shapes, (9, 6), 0.35, 2).lay(BLACK, *shapes).vignette(0.55)
    assert_traces(bench.photograph(), [LEAF], 0.92)


def test_small_seeds_may_crowd_the_paper():
    places = np.mgrid[12:1200:17, 12:340:17].reshape(2, -1).T
    seeds = [seed(x, y, 6.5, 5.5) for x, y in places]
    assert len(reading("a.jpg", Bench(width=1215, height=350).lay(BROWN, *seeds).photograph()).items) == len(seeds)


def test_a_soft_shadow_is_known_in_grey():
    assert_traces(Bench().shade([LEAF], (25, 18), 0.4, 4).lay((50,) * 3, LEAF).photograph(grey=True), [LEAF])


@pytest.mark.parametrize("grey", [False, True])
def test_grey_parts_and_grey_specimens_are_not_shadows(grey):
    blade, stone = seed(260, 120, 200, 45), seed(420, 340, 90, 70)
    bench = Bench().lay((140,) * 3, blade, stone).lay(BLACK, seed(420, 340, 55, 45))
    bench.pixels[:200, :240] = Bench().lay((90, 20, 20), blade).pixels[:200, :240]
    assert "shadows" not in assert_traces(bench.photograph(grey), [blade, stone]).counts


@pytest.mark.parametrize("size", [0.7, 1, 2])
def test_seeds_that_touch_are_parted(size):
    places = [(60, 60, 0), (150, 70, 50), (240, 50, 100), (60, 200, 0), (102, 200, 0), (200, 200, 90), (228, 200, 90)]
    places += [(400, 100, 0), (435, 100, 90), (470, 100, 0), (400, 300, 0), (442, 300, 0), (421, 325, 0)]
    seeds = [seed(size * x, size * y, size * 22, size * 15, degrees) for x, y, degrees in places]
    bench = Bench(width=int(640 * size), height=int(480 * size)).lay(BROWN, *seeds)
    assert "10 objects that touch" in reasons(assert_traces(bench.photograph(), seeds, 0.85).warnings)
    assert len(reading("a.jpg", bench.photograph(), objects="everything").items) == 7


def test_seeds_are_parted_where_none_lies_alone():
    seeds = [seed(200, 200, 40, 30), seed(278, 200, 40, 30), seed(346, 205, 40, 30, 90)]
    assert_traces(Bench().lay(BROWN, *seeds).photograph(), seeds, 0.9)


@pytest.mark.parametrize(
    "beside", [[], [seed(550, 60 + 80 * i, 38, 18) for i in range(5)]], ids=["alone", "with leaflets"]
)
def test_lobed_and_compound_leaves_stay_whole(beside):
    pinnate = [slab(98, 60, 4, 300), *(seed(100 + side, 80 + 55 * i, 38, 18) for i in range(4) for side in (-38, 38))]
    clover = [
        seed(330 + 30 * np.cos(turn), 100 + 30 * np.sin(turn), 38, 18, np.degrees(turn)) for turn in (0, 2.1, 4.2)
    ]
    bench = Bench().lay(GREEN, *pinnate, *clover, leaf(330, 330, 65, 5, 0.6), *beside)
    assert len(reading("a.jpg", bench.photograph()).items) == 3 + len(beside)


def scene(number):
    """A sky and rolling ground, with blotches of every size."""
    rng = np.random.default_rng(number)
    bench = Bench((150, 190, 240)).lay((70, 90, 50), leaf(320, 700, 480, 11, 0.06))
    for side in (4, 12, 40):
        bench.pixels += cv2.resize(rng.normal(0, 22, (side, side, 3)), (640, 480), interpolation=cv2.INTER_CUBIC)
    return bench


def test_a_scene_is_refused_with_or_without_a_margin():
    framed = scene(1)
    framed.pixels = np.pad(framed.pixels, [(40, 40), (40, 40), (0, 0)], constant_values=255)
    for bench in (scene(0), framed):
        with pytest.raises(InputError, match=r"photograph of a scene.*kind=images"):
            reading("a.jpg", bench.photograph())


def test_scenes_get_one_message_and_one_among_scans_costs_only_itself():
    scenes = [(f"{number}.jpg", scene(number).photograph()) for number in range(4)]
    plain = ("sky.jpg", Bench().lay(GREEN, LEAF).photograph())
    with pytest.raises(InputError, match="photographs of scenes: in 4 of 5") as refusal:
        read_curves([*scenes, plain])
    assert str(refusal.value).count("kind=images") == 1
    result = read_curves([scenes[0], plain])
    assert ([curve.name for curve in result.items], [entry.name for entry in result.skipped]) == (
        ["sky.jpg"],
        ["0.jpg"],
    )
