"""How a parse's score and its histogram become the log-odds that the object is there.

Nodes overlap and words repeat, so a sum of log-likelihood ratios would count the same evidence many times. The weights
are fitted against the negatives instead, and judged on photographs that were left out of the fit.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from shapegram.classification.ridge import fit_ridge
from shapegram.detection.calibration import Calibration

RIDGE = 0.01  # On the words' weights, as a share of the histograms' total variance.
BORROWED = 0.1  # The weight in an aspect's histogram of a photograph that shows another aspect.


class AspectWeights(NamedTuple):
    parse: float
    words: np.ndarray
    offset: float
    alone: Calibration  # For the parse's score without the histogram.

    def given(self, histogram: np.ndarray) -> Calibration:
        """For the parse's score, beside these words."""
        return Calibration(self.parse, self.offset + float(self.words @ histogram))


class Weighed(NamedTuple):
    weights: AspectWeights
    held_out: np.ndarray


def weigh(scores: np.ndarray, histograms: np.ndarray, share: np.ndarray) -> Weighed:
    """Fit an aspect's weights to parse scores and histograms.

    The first rows are of photographs, which show this aspect with the chances `share`. The rest are negatives.
    """
    present = np.arange(len(scores)) < len(share)
    words, offset, histogram_scores = _ridge(histograms, present, _balanced(share + BORROWED, len(scores)))
    evidence, mass = np.column_stack([scores, histogram_scores]), _balanced(share, len(scores))
    blend = _blend(evidence, present, mass)
    slope, intercept = Calibration.fitted(evidence @ blend, present, mass, share.sum())
    intercept += np.log(share.mean())
    alone = Calibration.fitted(scores, present, mass, share.sum())
    parse, histogram_weight = slope * blend
    weights = AspectWeights(
        float(parse), (histogram_weight * words).astype(np.float32), float(histogram_weight * offset + intercept), alone
    )
    return Weighed(weights, slope * evidence @ blend + intercept)


def _balanced(share: np.ndarray, count: int) -> np.ndarray:
    negatives = count - len(share)
    return np.concatenate([share / share.sum(), np.full(negatives, 1 / negatives)]) / 2


def _ridge(features: np.ndarray, present: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """Ridge regression of `present`, with rows weighted by `mass`: weights, an offset, and held-out predictions."""
    mean, root = mass @ features, np.sqrt(mass)[:, None, None]
    rows, targets = (features - mean)[:, None] * root, (present - 0.5)[:, None, None] * root
    fit = fit_ridge(rows, targets, RIDGE * float((rows**2).sum()) + 1e-9, lambda: None, intercept=False)
    weights = fit.weights[:-1, 0]
    return weights, -mean @ weights, (fit.held_out / root).ravel()


def _blend(evidence: np.ndarray, present: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Fisher's discriminant with no negative weight, drawn towards equal weights because examples are few."""
    centred = evidence - mass @ evidence
    deviations = np.sqrt(mass @ centred**2) + 1e-3
    fitted, _ = nnls(centred / deviations * np.sqrt(mass)[:, None], (present - 0.5) * np.sqrt(mass))
    return (fitted + fitted.sum() / 4 + 1e-9) / deviations


def equal_error_accuracy(present: np.ndarray, absent: np.ndarray) -> float:
    """The best share that one threshold gets right of both the scores with the object and those without."""
    thresholds = np.concatenate([present, absent])[:, None]
    return float(np.minimum((present >= thresholds).mean(axis=1), (absent < thresholds).mean(axis=1)).max())
