"""Whether a label's curves come in both handednesses."""

from collections.abc import Sequence

import numpy as np

from shapegram.correspondence.atlas import MATCHED_POINTS, Atlas
from shapegram.correspondence.building import SLACK, TRIES, Placed, Specimen, build_atlas
from shapegram.correspondence.elastic import Reference
from shapegram.grammar.views import views_of
from shapegram.learning.em import RAREST_MIRROR

MARGIN = 1.4  # How much better a mirror image must match its neighbour to be taken for one.
CLEARLY_HANDED = 2.2
MOST_COMPARED = 16


def atlas_and_mirror(specimens: Sequence[Specimen], mirror: str) -> tuple[Atlas, list[Placed], float]:
    """The label's atlas and its examples, and the probability of a mirror image that EM starts from."""
    if mirror != "auto":
        return (*build_atlas(specimens, 1), 0.5) if mirror == "yes" else (*build_atlas(specimens, None), 0.0)
    atlas, examples = build_atlas(specimens, MARGIN)
    share = float(np.mean([example.view.mirrored for example in examples]))
    # Half of a nearly symmetric label always fits a little better flipped. Believing it would swap left and right.
    if share and not atlas.landmarks and _handedness(atlas, examples) < CLEARLY_HANDED:
        return *build_atlas(specimens, None), RAREST_MIRROR
    return atlas, examples, max(share, RAREST_MIRROR)


def _handedness(atlas: Atlas, examples: list[Placed]) -> float:
    """How many times worse a typical example matches the mean shape when it is flipped."""
    mean, ratios = Reference(atlas.typical, MATCHED_POINTS, atlas.closed), []
    for _, used, _ in examples[:: -(-len(examples) // MOST_COMPARED)]:
        costs = [np.inf, np.inf]
        for view in views_of(used.outline, mean.places):
            flipped = view.mirrored != used.mirrored
            matches = (mean.match(view, guess, SLACK).cost for guess in mean.rigid_guesses(view, TRIES))
            costs[flipped] = min(costs[flipped], *matches)
        ratios.append(costs[1] / (costs[0] + 1e-9))
    return float(np.median(ratios))
