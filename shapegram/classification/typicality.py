"""How like its label a curve is: the share of the training curves that look at least as strange when left out.

This is a conformal p-value. A curve's strangeness is the worst of three criteria, each in units of its spread among the
training curves: a poor likelihood under the label's grammar, a long way to the label's nearest curve, and a low score.
"""

from typing import NamedTuple

import numpy as np

from shapegram.arrays import even_indices
from shapegram.classification.curve_features import SCALES, WORDS
from shapegram.classification.training_set import TrainingSet

UNUSUAL = 0.02
KEPT_PER_LABEL = 200
QUANTILES = 200
CRITERIA = 3
NO_LIMIT = 1e9

# What stands in for the training curves when there are few: it counts as PRIOR_CURVES of them.
PRIOR_CURVES = 3
USUAL_DISTANCE = 0.19
USUAL_SCORE = 0.4
USUAL_SPREADS = np.array([15.0, 0.05, 0.15])
USUAL_STRANGENESS = np.array([0.0, 1.0, 2.0])

# A signature is a few words of each scale that is too coarse to read the digitiser.
SIGNATURE = (np.flatnonzero(SCALES[:, 2] >= 6)[:, None] * WORDS + np.arange(24)).ravel()
SIGNATURE_UNITS = 40


class TypicalityModel(NamedTuple):
    signatures: np.ndarray  # int8 (kept curves, SKETCHED).
    owners: np.ndarray  # The label of each signature.
    centres: np.ndarray  # (labels, SIGNS): the usual value of each sign.
    spreads: np.ndarray  # (SIGNS,)
    reference: np.ndarray  # Quantiles of the training curves' strangeness.

    def typicality(self, label: int, measures: np.ndarray, log_likelihood: float, score: float) -> float:
        distance = _distances(_signature(measures)[None], self.signatures[self.owners == label]).min()
        criteria = np.array([-log_likelihood, distance, -score])
        return share_above(((criteria - self.centres[label]) / self.spreads).max(), self.reference)


def fit_typicality(
    examples: TrainingSet, measures: np.ndarray, log_likelihoods: np.ndarray, scores: np.ndarray
) -> tuple[TypicalityModel, np.ndarray]:
    """Fit the model to held-out likelihoods and best scores. Also gives the strangeness of each testable curve."""
    signatures, testable = _signature(measures), examples.testable
    kept, distances = _nearest_others(signatures, examples.truth, examples.folds)
    criteria, truth = np.c_[-log_likelihoods, distances, -scores][testable], examples.truth[testable]

    # With few curves the words are drawn from the curves themselves, and a new curve is farther from them.
    usual = np.array([0, USUAL_DISTANCE * (1 + 2 / len(measures) ** 2), -USUAL_SCORE])
    # Labels differ too much in likelihood for one to say anything of another's.
    pull = np.array([1e-9, PRIOR_CURVES, 5 * PRIOR_CURVES])
    totals = np.tile(pull * _with_prior(criteria, usual), (len(examples.counts), 1))
    np.add.at(totals, truth, criteria)
    counts = np.bincount(truth, minlength=len(totals))[:, None] + pull
    centres = totals / counts
    # A lone curve cannot show what likelihood a new one would get.
    centres[np.bincount(truth, minlength=len(totals)) == 0, 0] = NO_LIMIT

    excess = (criteria - centres[truth]) / (1 - 1 / counts[truth])  # As if the curve had not moved its label's centre.
    spreads = np.sqrt(_with_prior(excess**2, USUAL_SPREADS**2))
    # Between two labels a low score means doubt, not strangeness. It says more the more labels there are.
    spreads[2] /= max(1 - 2 / len(centres), 1e-6)
    strangeness = (excess / spreads).max(axis=1)
    typicality_model = TypicalityModel(
        signatures[kept], examples.truth[kept], centres, spreads, as_reference(strangeness)
    )
    return typicality_model, strangeness


def as_reference(strangeness: np.ndarray) -> np.ndarray:
    values = np.r_[strangeness, USUAL_STRANGENESS]
    return values if len(values) <= QUANTILES else np.quantile(values, (np.arange(QUANTILES) + 0.5) / QUANTILES)


def share_above(value: float, reference: np.ndarray) -> float:
    """The share of the reference above a value, smoothed so that a few curves still give a tail."""
    return float(np.mean(1 + np.tanh((reference - value) * len(reference) ** (1 / 3))) / 2)


def likelihood_typicality(log_likelihood: float, usual: np.ndarray) -> float:
    """For a grammar that has no classifier: typicality from the likelihoods of its usual curves alone."""
    if not len(usual):
        return 1.0
    spread = np.sqrt(_with_prior((usual - usual.mean()) ** 2, USUAL_SPREADS[0] ** 2))
    return share_above((usual.mean() - log_likelihood) / spread, as_reference((usual.mean() - usual) / spread))


def _nearest_others(signatures: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curves to keep, and each curve's distance to the nearest one kept of its label, in another fold."""
    kept, distances = [], np.zeros(len(truth))
    for label in range(truth.max() + 1):
        members = np.flatnonzero(truth == label)
        chosen = even_indices(len(members), KEPT_PER_LABEL)
        table = _distances(signatures[members], signatures[members[chosen]])
        together = folds[members, None] == folds[members[chosen]]
        table[together & ~together.all(axis=1, keepdims=True)] = np.inf
        kept.append(members[chosen])
        distances[members] = table.min(axis=1)
    return np.concatenate(kept), distances


def _with_prior(values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return (values.sum(axis=0) + PRIOR_CURVES * prior) / (len(values) + PRIOR_CURVES)


def _signature(measures: np.ndarray) -> np.ndarray:
    """A short descriptor of each curve, for finding the nearest training curve."""
    logs = np.log(measures[..., SIGNATURE].min(axis=-2) + 0.1)
    return (logs * SIGNATURE_UNITS).round().clip(-127, 127).astype(np.int8)


def _distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The root mean square difference of each pair of signatures."""
    some, others = some.astype(np.float32), others.astype(np.float32)
    squares = (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * some @ others.T
    return np.sqrt(np.maximum(squares, 0) / len(SIGNATURE)) / SIGNATURE_UNITS
