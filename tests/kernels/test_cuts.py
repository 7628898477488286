from itertools import combinations

import numpy as np
import pytest
import shapely

from shapegram.geometry.curve import as_pairs
from shapegram.geometry.polygons import signed_area
from shapegram.kernels.cuts import CUT, best_cover, find_cuts, inscribed_discs, nested, overlaps
from shapegram.kernels.rings import resample

TURN = np.linspace(0, 2 * np.pi, 600, endpoint=False)


def lumpy(seed):
    radius = np.exp(np.random.default_rng(seed).normal(0, 0.12, 8) @ np.cos(np.outer(range(2, 10), TURN + seed)))
    z = resample(radius * np.exp(1j * TURN), 160, True)
    return z / signed_area(z) ** 0.5


def points_of(start, end, n):
    return {at % n for at in range(start, end)}


@pytest.mark.parametrize("seed", range(4))
def test_cuts_lie_inside_and_have_the_measures_of_their_polygons(seed):
    z, cuts = lumpy(seed), np.empty(2000, CUT)
    cuts, inside = cuts[: find_cuts(z, cuts)], shapely.Polygon(as_pairs(z)).buffer(0.03)
    assert len(cuts) > 5
    for cut in cuts:
        piece = z[np.arange(cut["start"], cut["end"] + 1) % len(z)]
        chord = piece[-1] - piece[0]
        assert inside.contains(shapely.LineString(as_pairs(piece[[0, -1]])))
        assert [cut["area"], cut["chord"]] == pytest.approx([signed_area(piece), abs(chord)])
        assert cut["height"] == pytest.approx(abs(((piece - piece[0]) / chord).imag).max() * abs(chord))


def test_an_inscribed_disc_touches_the_outline_and_holds_none_of_it():
    z = lumpy(0)
    centres, radii = inscribed_discs(z)
    assert abs(centres[:, None] - z).min(axis=1) == pytest.approx(radii, abs=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_the_best_cover_is_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    starts, values = rng.integers(30, size=8), rng.normal(1, 1, 8)
    ends = starts + rng.integers(2, 14, 8)
    covered = [points_of(start, end, 30) for start, end in zip(starts, ends, strict=True)]

    def is_apart(subset):
        return not any(covered[i] & covered[j] for i, j in combinations(subset, 2))

    best = max(values[list(some)].sum() for k in range(9) for some in combinations(range(8), k) if is_apart(some))
    chosen = best_cover(starts, ends, values, 30)
    assert is_apart(chosen)
    assert values[chosen].sum() == pytest.approx(best)
    shares = [[len(one & other) / len(one | other) for other in covered] for one in covered]
    spans = np.column_stack([starts, ends - starts]) / 30
    assert overlaps(spans, spans) == pytest.approx(np.array(shares), abs=1e-9)
    kept = []
    for i in range(8):
        if all(
            shares[i][j] == 0 or (shares[i][j] <= 0.8 and covered[i] & covered[j] in (covered[i], covered[j]))
            for j in kept
        ):
            kept.append(i)
    assert nested(starts, ends, np.arange(8), 30, 0.8).tolist() == kept
