"""At which scales the labels differ. Smoothing, pixels and few points all leave their mark on the finest."""

from typing import Any

import numpy as np

from shapegram.classification.coordinates import learn_frame
from shapegram.classification.curve_features import POINTS, ring_of
from shapegram.classification.discriminant import held_out_likelihoods
from shapegram.classification.report import accuracy_interval
from shapegram.classification.training_set import TrainingSet
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, canonical
from shapegram.kernels.rings import even_ring

MOST_CURVES, LEAST_PER_LABEL, FRAME_CURVES = 200, 4, 50
# A band's measures are the power between each two of these harmonics, which count waves along the whole outline.
DETAIL = {"lobes": [8, 10, 12, 15, 18, 22, 27, 32], "margin": [32, 40, 50, 64, 80, 100, 128, 170, 256]}
# A rough margin is longer than a smooth one, which shifts every even point. So it is smoothed and spaced repeatedly.
SMOOTHINGS = 3
_LOW_PASS = np.exp(-((np.fft.fftfreq(POINTS, 1 / POINTS) / 10) ** 2) / 2)
FORM_SHARE = 0.5  # The least share of the margin's lead over chance that the form has, when it differs too.


def scale_bands(examples: TrainingSet, handed: bool) -> dict[str, dict[str, Any]] | None:
    """How well the form, the lobes and the margin each tell the labels apart, on a sample that is left out."""
    sample = examples.spread_sample(max(MOST_CURVES, LEAST_PER_LABEL * len(examples.counts)))
    sample = sample[~examples.confined[examples.truth[sample]]]
    labels, truth = np.unique(examples.truth[sample], return_inverse=True)
    if len(labels) < 2:
        return None
    folds, closed, counts = examples.folds[sample], examples.outlines[0].closed, np.bincount(truth)
    rings = np.array([ring_of(examples.outlines[index].z, closed) for index in sample])
    forms = [_form(ring, closed) for ring in rings]
    frame = learn_frame(forms[:FRAME_CURVES], handed)
    power = abs(np.fft.fft(rings) / POINTS) ** 2
    power[:, 1:] += power[:, :0:-1].copy()
    measures = {"form": np.array([frame.components(form, handed) for form in forms])} | {
        band: np.log(np.add.reduceat(power, edges, axis=1)[:, :-1] + 1e-12) for band, edges in DETAIL.items()
    }

    def judged(values: np.ndarray) -> dict[str, Any]:
        right = (held_out_likelihoods(values, truth, folds, len(labels)) + np.log(counts)).argmax(axis=1) == truth
        chance = float(counts.max() / len(truth))
        return {"accuracy": float(right.mean()), "interval": accuracy_interval(right, folds), "chance": chance}

    return {band: judged(values) for band, values in measures.items()}


def digitising_warnings(bands: dict[str, dict[str, Any]] | None) -> list[dict[str, str]]:
    if not bands:
        return []
    form, margin, chance = bands["form"]["accuracy"], bands["margin"]["accuracy"], bands["form"]["chance"]
    if bands["margin"]["interval"][0] <= max(form, chance) or form - chance >= FORM_SHARE * (margin - chance):
        return []
    reason = (
        f"the labels may differ only in how they were digitised: the finest detail of the margin names {margin:.0%} "
        f"of the curves rightly, and their overall form {form:.0%}, where chance is {chance:.0%}; check that every "
        "label was traced at one resolution, with the same smoothing and number of points"
    )
    return [{"name": "digitising", "reason": reason}]


def _form(ring: np.ndarray, closed: bool) -> Outline:
    for _ in range(SMOOTHINGS):
        ring = even_ring(np.fft.ifft(np.fft.fft(ring) * _LOW_PASS), POINTS)
    return canonical(Curve(as_pairs(ring[::4] if closed else ring[: POINTS // 2 + 1 : 4]), closed))
