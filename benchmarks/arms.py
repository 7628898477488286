"""The thesis's n-armed shapes (§5.1), whose arms are each pointed (0) or square (1), and a reader of their arms."""

from itertools import pairwise, product

import numpy as np
from scipy.signal import find_peaks

from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import canonical

NOISE = 0.015
DENSE = 720


def armed(arms, rng):
    hub = np.exp(2j * np.pi * np.arange(len(arms) + 1) / len(arms))
    corners = []
    for square, (p, r) in zip(arms, pairwise(hub), strict=True):
        out = (p + r) / abs(p + r)
        corners += [p, p + out, r + out] if square else [p, (p + r) / 2 + out]
    return Curve(as_pairs(np.array(corners)) + rng.normal(0, NOISE, (len(corners), 2)))


def necklace(arms):
    """The same for every rotation of the arms, and for their mirror image."""
    return min(way[turn:] + way[:turn] for way in (tuple(arms), tuple(arms)[::-1]) for turn in range(len(arms)))


def seen_and_unseen(count, rng):
    """A dozen random combinations of `count` arms, and every combination that is not among them, in random order."""
    seen = [tuple(rng.integers(2, size=count).tolist()) for _ in range(12)]
    unseen = sorted({*map(necklace, product((0, 1), repeat=count))} - {*map(necklace, seen)})
    return seen, [unseen[index] for index in rng.permutation(len(unseen))]


def arms_of(curve):
    """Arms run from notch to notch. A square one is still wide three quarters of the way up."""
    z = canonical(curve).resampled(DENSE)
    notches = find_peaks(-abs(np.append(z, z[0])), prominence=0.15)[0]
    arms = []
    for start, end in pairwise([*notches, *notches[:1] + DENSE]):
        arm = z[np.arange(start, end + 1) % DENSE]
        arm = (arm - arm[0]) / (arm[-1] - arm[0])
        top = arm[abs(arm.imag) > 0.75 * abs(arm.imag).max()]
        arms.append(int(abs(top[-1].real - top[0].real) > 0.55))
    return tuple(arms)
