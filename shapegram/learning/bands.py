"""The span lengths that each symbol is tried on, as shares of the curve. Narrow bands are what makes parsing fast."""

from collections.abc import Sequence

import numpy as np

from shapegram.grammar.rules import END, START, SYMBOL, Derivation, Grammar

FEWEST_PARSES = 5
# Fewer parses show less of the range, so both parts of the margin grow.
MARGIN, SURE_PARSES, MOST_DOUBT = 1 / 32, 25, 3
DEVIATIONS = 14.0  # Over the root of the number of parses.


def bands_around(scale: np.ndarray, lengthens: np.ndarray) -> np.ndarray:
    """Bands for parts of these usual shares: a part, and the rest of the curve, may be half as long again."""
    least = np.maximum(scale / 1.5 - 0.03, 1 - (1 - scale) * 1.4)
    most = np.minimum(scale * 1.5 + 0.08, 1 - (1 - scale) / 1.4)
    return np.clip(np.c_[np.where(lengthens, 0, least), most], 0, 1)


def learned_bands(grammar: Grammar, derivations: Sequence[Derivation]) -> np.ndarray:
    """The range that parses showed for each symbol, widened in proportion to how much the label's parts vary."""
    if len(derivations) < FEWEST_PARSES:
        return grammar.bands
    symbol = np.concatenate([nodes[:, SYMBOL] for _, nodes in derivations])
    lengths = [(nodes[:, END] - nodes[:, START]) / (nodes[-1, END] - nodes[0, START]) for _, nodes in derivations]
    share, symbols = np.concatenate(lengths), len(grammar.symbols)
    least, most, count = np.ones(symbols), np.zeros(symbols), np.bincount(symbol, minlength=symbols)
    np.minimum.at(least, symbol, share)
    np.maximum.at(most, symbol, share)
    seen = count >= FEWEST_PARSES
    if not seen.any():
        return grammar.bands
    mean = np.bincount(symbol, share, symbols) / np.maximum(count, 1)
    deviation = np.sqrt(np.bincount(symbol, (share - mean[symbol]) ** 2, symbols)[seen] / count[seen]).mean()
    doubt = np.clip(SURE_PARSES / len(derivations), 1, MOST_DOUBT)
    margin = MARGIN * doubt + DEVIATIONS * deviation / np.sqrt(np.clip(count, 1, 50))
    # A symbol that makes itself must be able to start small.
    rules = grammar.rules
    least[rules.parent[(rules.left == rules.parent) | (rules.right == rules.parent)]] = 0
    ends = np.rint(np.c_[least - margin, most + margin] * grammar.resolution) / grammar.resolution
    return np.where(seen[:, None], np.clip(ends, 0, 1), grammar.bands)
