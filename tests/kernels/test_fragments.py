import numpy as np
import pytest

from shapegram.kernels.fragments import describe, disc_widths
from shapegram.kernels.nearest_words import nearest

RNG = np.random.default_rng(0)
CIRCLE = np.exp(2j * np.pi * np.arange(128) / 128)
RING = CIRCLE * (1 + 0.3 * (CIRCLE**3).real + RNG.normal(0, 0.01, 128))
WIDTHS = RNG.normal(size=(2, 32))


def plain_fragment(middle, pieces, step):
    smooth = np.mean([np.roll(RING, shift) for shift in range(-(step // 2), step // 2 + 1)], axis=0)
    chords = np.diff(smooth.take(middle + step * (np.arange(pieces + 1) - pieces // 2), mode="wrap"))
    heading, length = chords @ (np.arange(pieces) * np.arange(pieces)[::-1]), np.linalg.norm(chords)
    frame = heading.conjugate() / np.sqrt(abs(heading) ** 2 + 1e-3 * length**2)
    chords = chords * frame / length / np.sqrt(2)
    behind, ahead = chords[: pieces // 2], chords[::-1][: pieces // 2].conj()
    kept, negated = list((behind + ahead).view(float)), list((behind - ahead).view(float))
    if pieces == 6:
        kept.append(0.4 * (smooth[middle] * frame).imag)
        negated.append(0.4 * (smooth[middle] * frame).real)
    if pieces == 4:
        for before, here, after in 0.28 * WIDTHS.take((middle + np.array([-step, 0, step])) // 4, 1, mode="wrap"):
            kept += [1.4 * here, before + after]
            negated.append(before - after)
    return np.r_[np.pad(kept, (0, 8 - len(kept))), np.pad(negated, (0, 8 - len(negated)))]


def test_fragments_match_the_plain_version():
    views = np.array([[1, 8, 1, 64], [1, 8, 15, 16], [1, 6, 6, 32], [1, 4, 8, 32]])
    expected = [plain_fragment(at, p, step) for _, p, step, count in views for at in range(0, 128, 128 // count)]
    found = describe(np.array([CIRCLE, RING]), WIDTHS, views).T
    assert found == pytest.approx(np.array(expected), abs=1e-5)


def test_discs_match_the_plain_version_and_a_circle_holds_itself():
    places, tangents = RING[::4], (np.roll(RING, -2) - np.roll(RING, 2))[::4]
    offsets = (places - places[:, None]) / (tangents / abs(tangents))[:, None]
    curvatures = 2 * offsets.imag / (abs(offsets) ** 2 + 0.003)
    expected = np.log(np.array([curvatures.max(axis=1), -curvatures.min(axis=1)]) + 0.5)
    assert disc_widths(RING, 32) == pytest.approx(expected, abs=1e-4)
    assert np.exp(disc_widths(2 * CIRCLE, 32)[:, 0]) - 0.5 == pytest.approx([0.5, 0], abs=1e-3)


def test_nearest_words_match_a_search_of_every_pair():
    rng, counts = np.random.default_rng(1), np.array([64, 32])
    fragments, metrics, words = (
        rng.normal(size=(16, 96)),
        rng.normal(size=(2, 16, 16)) / 4,
        rng.normal(size=(2, 16, 64)),
    )
    found = nearest(fragments, counts, metrics, words)
    for view, own in enumerate(np.split(fragments, [64], axis=1)):
        for hand, sign in enumerate((1, -1)):
            mapped = np.repeat([1, sign], 8)[:, None] * (metrics[view] @ own)
            distances = np.linalg.norm(mapped[:, :, None] - words[view][:, None], axis=0)
            assert found[hand, view] == pytest.approx(distances.min(axis=0), abs=1e-4)


def test_bounds_are_checked():
    with pytest.raises(ValueError, match="do not fit"):
        describe(RING[None], WIDTHS, np.array([[0, 8, 16, 32]]))
    with pytest.raises(ValueError, match="do not agree"):
        nearest(np.zeros((16, 30)), np.array([30]), np.zeros((1, 16, 16)), np.zeros((1, 16, 32)))
