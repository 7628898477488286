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
from shapegram.work import Progress, parallel_map, portion

FOLDS = 3
MOST_TRAINING_CURVES = 64  # More curves would change a fold's grammar little.

Learner = Callable[[list[list[View]], Container[int], Progress], Grammar]


def cross_validate(
    grammar: Grammar, curves: list[list[View]], count: int, learn: Learner, progress: Progress
) -> tuple[np.ndarray, list[Derivation]]:
    """The score and the best parse of each of the first `count` curves. Any others are further samplings of them.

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
    folds = min(FOLDS, count)
    for fold in range(folds if folds > 1 else 0):
        # Runs of curves, as files tend to list like specimens together.
        left_out = range(fold * count // folds, (fold + 1) * count // folds)
        unseen = {curves[index][0].outline for index in left_out}
        others = [[view] for view in training_views if view.outline not in unseen]
        own = learn(others, left_out, portion(progress, fold / folds, fold / folds))
        found[left_out.start : left_out.stop] = parsed(own, curves[left_out.start : left_out.stop], fold / folds)
    return np.array([best.score for best in found[:count]]), [best.derivation for best in found[:count]]
