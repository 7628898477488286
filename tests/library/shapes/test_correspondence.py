from dataclasses import replace

import numpy as np
import pytest

from shapegram import Curve, train
from shapegram.geometry.outline import canonical
from shapegram.geometry.resampling import even_places
from shapegram.grammar.views import views_of
from shapegram.shapes.elastic import Reference, guess_from_pairs
from shapegram.shapes.registration import Specimen, atlas_and_mirror, build_atlas

TURN = 2 * np.pi * np.arange(400) / 400
TIP = 100


def lobed(rng):
    """A long lobe at 0, and a short one at point TIP whose height and angle vary, so that arc length misplaces it."""
    bumps = [np.exp(-((np.angle(np.exp(1j * (TURN - at))) / 0.25) ** 2)) for at in (0, TURN[TIP], 4)]
    radius = 1 + rng.uniform(0.7, 1.5) * bumps[0] + rng.uniform(0.4, 0.8) * bumps[1] - 0.4 * bumps[2]
    return radius * np.exp(1j * (TURN + rng.normal(0, 0.1) * np.sin(TURN) + rng.uniform(0, 7)))


def specimen(z):
    return Specimen(canonical(Curve(z)), {})


def tip_positions(shapes, examples):
    tips = [shapes[example.specimen][TIP] for example in examples]
    points = [example.view.outline.original(example.view.on_outline(example.places)) for example in examples]
    return np.array([abs(own - tip).argmin() for own, tip in zip(points, tips, strict=True)])


def test_an_atlas_puts_homologous_points_at_one_position():
    shapes = [lobed(np.random.default_rng(seed)) for seed in range(10)]
    _, examples = build_atlas([specimen(z) for z in shapes], None)
    along = [canonical(Curve(z)).place_of(z[TIP]) * 128 for z in shapes]
    assert np.ptp(tip_positions(shapes, examples)) <= 2 < np.ptp(along)


def test_mirror_images_are_turned_back_only_if_that_is_allowed():
    shapes = [lobed(np.random.default_rng(seed)) for seed in range(9)]
    shapes[:3] = np.conj(shapes[:3])
    _, examples, share = atlas_and_mirror([specimen(z) for z in shapes], "auto")
    assert {example.specimen for example in examples if example.view.mirrored} in ({0, 1, 2}, set(range(3, 9)))
    assert min(share, 1 - share) == pytest.approx(1 / 3)
    assert np.ptp(tip_positions(shapes, examples)) <= 2
    assert not any(example.view.mirrored for example in atlas_and_mirror([specimen(z) for z in shapes], "no")[1])


def test_an_outline_matches_itself_from_any_start_at_no_cost():
    outline = canonical(Curve(lobed(np.random.default_rng(0))))
    reference = Reference(outline.at(even_places(512, True) + 0.25), 64, True)
    view = views_of(outline, reference.places)[0]
    match = reference.match(view, reference.rigid_guesses(view, 1)[0], 0.1)
    assert match.places % 1 == pytest.approx((reference.places + 0.25) % 1, abs=0.01)
    assert match.cost < 0.1 * reference.match(view, reference.places, 0.1).cost


def test_a_guess_passes_through_its_pairs_and_never_turns_back():
    at = np.linspace(0, 1, 11)
    assert guess_from_pairs(at, np.array([0.8, 0.5]), np.array([0.9, 0.3]), False)[[5, 8]] == pytest.approx([0.3, 0.9])
    assert (np.diff(guess_from_pairs(at, np.array([0.3, 0.6]), np.array([0.7, 0.2]), False)) >= 0).all()


def test_the_parse_is_what_tells_the_atlas_where_a_curve_begins():
    """A guess that ignored the parse would not follow it when the parse is moved round the curve."""
    (label,) = train([Curve(lobed(np.random.default_rng(seed))) for seed in range(8)]).label_models
    view = label.views(canonical(Curve(lobed(np.random.default_rng(99)))))[0]
    _, derivation = label.parser.best(view.z)
    moved = derivation._replace(nodes=derivation.nodes + np.array([0, 0, 16, 16, 16]))
    shift = label.anchors.guess(view, moved) - label.anchors.guess(view, derivation)
    assert shift % 1 == pytest.approx(0.25, abs=0.01)


def test_a_landmark_marked_once_is_found_on_others():
    shapes = [lobed(np.random.default_rng(seed)) for seed in range(14)]
    curves = [Curve(z) for z in shapes]
    model = train([replace(curves[0], landmarks={"tip": curves[0].points[TIP]}), *curves[1:8]])
    for z, parse in zip(shapes[8:], model.parse(curves[8:]), strict=True):
        assert abs(complex(*parse["landmarks"]["tip"]) - z[TIP]) < 0.08
