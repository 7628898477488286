"""An outline as even points laid on a mean shape that never saw the labels, and their principal components."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.geometry.outline import Outline, mirrored
from shapegram.geometry.procrustes import preshapes

POINTS = 64
STARTS = 8  # For each point, the starts of a closed outline that are tried.
COMPONENTS = 16
ROUNDS = 3


class CoordinateFrame(NamedTuple):
    template: np.ndarray  # (2 * POINTS,): x and y of the mean shape, in turn.
    axes: np.ndarray  # (COMPONENTS, 2 * POINTS). Those that the training curves do not span are zero.

    def components(self, outline: Outline, handed: bool) -> np.ndarray:
        template = self.template.astype(float)
        return self.axes @ (_laid_on(template.view(complex), _views(outline, handed)).view(float) - template)


def learn_frame(outlines: Sequence[Outline], handed: bool) -> CoordinateFrame:
    views = [_views(outline, handed) for outline in outlines]
    template = preshapes(outlines[0].resampled(POINTS))
    for _ in range(ROUNDS):
        laid = np.array([_laid_on(template, each) for each in views])
        template = preshapes(laid.mean(axis=0))
    _, spreads, found = np.linalg.svd((laid - laid.mean(axis=0)).view(float), full_matrices=False)
    found = found[spreads > 1e-6][:COMPONENTS]
    return CoordinateFrame(template.view(float), np.pad(found, [(0, COMPONENTS - len(found)), (0, 0)]))


def _views(outline: Outline, handed: bool) -> np.ndarray:
    """The ways to read it, as rows. A closed outline has STARTS times the points, so that it may start between them."""
    z = outline.resampled(POINTS * STARTS if outline.closed else POINTS)
    views = [z] if outline.closed else [z, z[::-1]]
    return np.array(views if handed else views + [mirrored(view, outline.closed) for view in views])


def _laid_on(template: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The view and start that lie nearest to the template, as a preshape turned onto it."""
    if views.shape[1] == POINTS:
        best = views[abs(views @ template.conj()).argmax()]
    else:
        fits = abs(np.fft.ifft(np.fft.fft(views) * np.tile(np.fft.fft(template).conj(), STARTS)))
        view, start = np.unravel_index(fits.argmax(), fits.shape)
        best = np.roll(views[view], -start)[::STARTS]
    return preshapes(best) * np.exp(1j * np.angle(np.vdot(best, template)))
