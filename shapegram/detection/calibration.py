"""From a detector's raw score to the log-odds that its object is there."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

FALSE_ALARMS = 0.04  # The share of empty photographs in which something should reach a confidence of one half.
PRIOR_WORTH = 25  # In background photographs.
GREATEST_DISCOUNT = 3.0  # Bare backgrounds say nothing of look-alikes, so they can lower a threshold only so far.
CLEAR = 8.0  # Deviations above the negatives. Examples that are clearer still must not drag the threshold up.


class Calibration(NamedTuple):
    """The log-odds are a straight line in the score."""

    slope: float
    intercept: float

    @classmethod
    def at_threshold(cls, threshold: float, spread: float = 1.0) -> Self:
        """Even odds at `threshold`, and one nat more for each `spread` above it."""
        return cls(1 / spread, -threshold / spread)

    @classmethod
    def fitted(cls, scores: np.ndarray, present: np.ndarray, mass: np.ndarray, examples: float) -> Self:
        """Platt scaling of scores with weights `mass`. His softened targets keep it finite if the classes separate."""
        from scipy.optimize import minimize

        scores = scores.clip(max=scores[~present].mean() + CLEAR * (scores[~present].std() + 1e-3))
        doubt = 1 / (4 * min(examples, (~present).sum()) + 4)
        target = np.where(present, 1 - doubt, doubt)
        mean = mass @ scores

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            odds = line[0] * (scores - mean) + line[1]
            error = mass * (expit(odds) - target)
            return mass @ (np.logaddexp(0, odds) - target * odds), np.array([error @ (scores - mean), error.sum()])

        slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=[(1e-3, None), (None, None)]).x
        return cls(float(slope), float(intercept - slope * mean))

    @property
    def threshold(self) -> float:
        """The score at which an object is as likely as not."""
        return -self.intercept / self.slope

    def log_odds(self, score: float) -> float:
        return float(self.slope * score + self.intercept)

    def widened(self, times: float) -> Self:
        """The calibration of a search that has so many times more chances to err."""
        return self._replace(intercept=self.intercept - math.log(times))


def confidence(log_odds: float) -> float:
    return float(expit(log_odds))


def threshold_above(background_scores: Sequence[float], prior: float) -> float:
    """The score that FALSE_ALARMS of empty photographs reach, from the best score in each of some."""
    # Weibull's rule puts the quantile where a new photograph exceeds it with just that chance.
    seen = np.quantile(background_scores or [prior], 1 - FALSE_ALARMS, method="weibull")
    # A few backgrounds can show that the prior is too low, but only many that it is too high.
    shrunk = np.average([prior, seen], weights=[PRIOR_WORTH, len(background_scores)])
    return float(max(seen, shrunk, prior - GREATEST_DISCOUNT))
