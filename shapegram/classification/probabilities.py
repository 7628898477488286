"""Joining the features' scores and the grammars' likelihoods into calibrated probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

MAX_CONTENDERS = 3
DOUBT = 0.35  # A label that scores this much less than the best is a hundred times less likely, and is not parsed.
NATS = 10.0
# The prior on the logarithms of the weights. It matters when few curves are held out, or none is named wrongly.
USUAL_WEIGHTS = np.array([14.0, 0.3])
USUAL_SPREADS = np.array([0.5, 0.8])


def contenders(scores: np.ndarray, most: int = MAX_CONTENDERS, doubt: float = DOUBT) -> np.ndarray:
    """The labels that the features leave in doubt, best first. Only these are parsed."""
    best = np.argsort(-scores, kind="stable")[:most]
    return best[scores[best] > scores[best[0]] - doubt]


def grammar_evidence(label_count: int, labels: np.ndarray, log_likelihoods: Sequence[float]) -> np.ndarray:
    """For every label, how far its grammar is behind. A label that was not parsed counts as the worst that was.

    The gap is damped, because a grammar takes its triangles as independent and so is far too sure of itself.
    """
    finite = np.maximum(log_likelihoods, -1e6)
    behind = -np.log1p((finite.max() - finite) / NATS)
    evidence = np.full(label_count, behind.min())
    evidence[labels] = behind
    return evidence


def fit_vote_weights(
    evidence: np.ndarray, truth: np.ndarray, usual: np.ndarray = USUAL_WEIGHTS, spreads: np.ndarray = USUAL_SPREADS
) -> np.ndarray:
    """The most probable weight of each kind of held-out evidence, (curves, labels, kinds), with the features first."""
    from scipy.optimize import minimize

    kinds = evidence.shape[2]
    usual, spreads, own = np.log(usual[:kinds]), spreads[:kinds], evidence[range(len(truth)), truth]

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weights, straying = np.exp(logs), (logs - usual) / spreads
        logged = log_softmax(evidence @ weights, axis=1)
        slope = np.exp(logged).ravel() @ evidence.reshape(-1, kinds) - own.sum(axis=0)
        return straying @ straying / 2 - logged[range(len(truth)), truth].sum(), straying / spreads + slope * weights

    return np.exp(minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=[(-6, 5)] * kinds).x)


def losses(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each curve's log loss under held-out scores, once they are calibrated."""
    return -log_softmax(scores * fit_vote_weights(scores[..., None], truth), axis=1)[range(len(truth)), truth]
