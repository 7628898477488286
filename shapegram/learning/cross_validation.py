"""How a label's grammar does on curves that it has not seen.

Taking a curve's counts out of the last M step would be cheaper, but flatters by about ten nats: the other curves'
parses have by then bent to suit it.
"""

from collections.abc import Callable, Container

import numpy as np

from shapegram.arrays import thinned
from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import Derivation, Grammar
from shapegram.grammar.views import BestParse, View, best_parses
from shapegram.shapes.folds import dealt
from shapegram.work import Progress, parallel_map, portion

FOLDS = 3
MOST_TRAINING_CURVES = 64  # More curves would change a fold's grammar little.

Learner = Callable[[list[list[View]], Container[int], Progress], Grammar]


def cross_validate(
    grammar: Grammar, curves: list[list[View]], together: np.ndarray, learn: Learner, progress: Progress
) -> tuple[np.ndarray, list[Derivation]]:
    """The score and the best parse of each curve that has a number in `together`. Those of one number are left out
    together. Any curves after them are further samplings of them.

    `learn` gives a grammar with the same symbols from some curves, and is told the indices of those left out.
    """

    def parsed(grammar: Grammar, some: list[list[View]], fraction: float) -> list[BestParse]:
        parser = Parser(grammar)

        def one(views: list[View]) -> BestParse:
            progress(fraction, "checking on held-out curves")
            return best_parses(parser, [views])[0]

        return parallel_map(one, some)

    # The folds are trained on only each curve's best view, which halves their work.
    found = parsed(grammar, curves, 0)
    training_views = thinned([best.view for best in found], MOST_TRAINING_CURVES * FOLDS / (FOLDS - 1))
    count, folds = len(together), dealt(together, FOLDS)
    for fold, left_out in enumerate(folds if len(folds) > 1 else []):
        done = fold / len(folds)
        unseen = {curves[index][0].outline for index in left_out}
        others = [[view] for view in training_views if view.outline not in unseen]
        own = learn(others, set(left_out), portion(progress, done, done))
        for index, best in zip(left_out, parsed(own, [curves[index] for index in left_out], done), strict=True):
            found[index] = best
    return np.array([best.score for best in found[:count]]), [best.derivation for best in found[:count]]
