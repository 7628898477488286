"""Which kinds of evidence vote, with what weights, and how far the vote can be trusted over the labels' shares."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

from shapegram.classification.probabilities import USUAL_SPREADS, USUAL_WEIGHTS, fit_vote_weights

FEATURES, GRAMMARS, SHARES, COORDINATES, SIZE = range(5)
BASIC = [FEATURES, GRAMMARS, SHARES]
# The priors of the weights. Beside coordinates or size, which tell part of the same story, the features count less.
USUAL_ALONE = np.r_[USUAL_WEIGHTS, 0.5, 0.5, 1]
SPREADS_ALONE = np.r_[USUAL_SPREADS, 0.5, 0.8, 0.8]
USUAL_JOINED = np.array([7, 0.3, 0.5, 0.5, 1])
SPREADS_JOINED = np.array([0.8, 0.8, 0.5, 0.8, 0.8])
LEAST_GAIN = 0.5  # In nats of held-out likelihood: what fitting one more weight gains by chance, on average.


class Vote(NamedTuple):
    """The weight of each kind of evidence, and the probability that the evidence says anything of the labels."""

    features: float
    grammars: float
    shares: float = 0.0
    coordinates: float = 0.0
    size: float = 0.0
    trust: float = 1.0

    def logits(self, evidence: np.ndarray) -> np.ndarray:
        return evidence @ self[:-1]

    def hedged(self, logits: np.ndarray, log_shares: np.ndarray) -> np.ndarray:
        """Logits that fall back to the labels' shares, as far as the evidence is not trusted."""
        if self.trust == 1:
            return logits
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(self.trust) + log_softmax(logits, axis=-1), np.log1p(-self.trust) + log_shares)


class Ballots(NamedTuple):
    """The evidence about curves that were left out."""

    evidence: np.ndarray  # (curves, labels, kinds). That of the shares is their logarithms.
    truth: np.ndarray
    folds: np.ndarray

    def among(self, rows: np.ndarray) -> "Ballots":
        return Ballots(*(array[rows] for array in self))

    def log_likelihood(self, vote: Vote) -> float:
        return float(log_softmax(vote.logits(self.evidence), axis=1)[range(len(self.truth)), self.truth].sum())

    def vote(self, kinds: list[int]) -> Vote:
        usual, spreads = (USUAL_ALONE, SPREADS_ALONE) if kinds == BASIC else (USUAL_JOINED, SPREADS_JOINED)
        weights = np.zeros(len(usual))
        weights[kinds] = fit_vote_weights(self.evidence[..., kinds], self.truth, usual[kinds], spreads[kinds])
        vote = Vote(*weights.tolist())
        if not len(self.truth):
            return vote._replace(shares=0.0)
        # The log Bayes factor against guessing by the shares. Weights that had to stray far count against it.
        gain = self.log_likelihood(vote) - self.evidence[range(len(self.truth)), self.truth, SHARES].sum()
        straying = np.log(weights[kinds] / usual[kinds]) / spreads[kinds]
        return vote._replace(trust=float(expit(gain / self.design_effect(vote) - straying @ straying / 2)))

    def joined(self, vote: Vote, kind: int) -> Vote | None:
        """The vote with one more kind of evidence, if that predicts the curves better."""
        rival = self.vote([at for at in range(len(USUAL_JOINED)) if at in BASIC or at == kind or vote[at]])
        gain = (self.log_likelihood(rival) - self.log_likelihood(vote)) / self.design_effect(rival)
        return rival if gain > LEAST_GAIN and rival.trust > 0.5 else None

    def design_effect(self, vote: Vote) -> float:
        logits = vote.logits(self.evidence)
        leads = logits[range(len(logits)), self.truth] - logits.mean(axis=1)
        return design_effect(leads, self.folds, self.truth)


def design_effect(values: np.ndarray, folds: np.ndarray, strata: np.ndarray) -> float:
    """How many curves it takes to tell as much as one independent curve, since those of a fold are alike."""
    apart = values - (np.bincount(strata, values) / np.maximum(np.bincount(strata), 1))[strata]
    sizes = np.bincount(folds)
    count, most = np.count_nonzero(sizes), sizes @ sizes / len(folds)
    if apart @ apart < 1e-12:
        return 1.0
    sums = np.bincount(folds, apart)
    return float(np.clip(sums @ sums / (apart @ apart) * count / max(count - len(np.unique(strata)), 1), 1, most))
