"""The charts of many curves in one call, in one block of memory that stays in the cache."""

from typing import NamedTuple

import numpy as np

from shapegram.kernels.chart_plan import NO_PARSE, Plan, Scores, Signal
from shapegram.kernels.inside_outside import fill, read_tops, trace
from shapegram.kernels.jit import brief_kernel, kernel

SMALLEST_CHORD = 1e-14  # Squared. An open curve may end where it began.
TIE = 0.005  # Nats. A symmetric shape keeps its first view whatever the rounding errors.


class Tops(NamedTuple):
    """The symbols that may span a whole curve."""

    cells: np.ndarray
    entries: np.ndarray
    log_priors: np.ndarray


class Workspace(NamedTuple):
    point_index: np.ndarray
    signal: Signal
    chart: np.ndarray
    scratch: np.ndarray


class ViewScores(NamedTuple):
    totals: np.ndarray  # (curves, views). They start as the views' log priors.
    chosen: np.ndarray  # Each curve's best (view, top).
    nodes: np.ndarray  # Each curve's best tree, or no rows if none is wanted.


@brief_kernel
def place_points(z: np.ndarray, index: np.ndarray, closed: bool, signal: Signal) -> float:
    """Put z[index], centred and of unit size, into the signal, and give what every parse of it gains, in nats.

    Any point of a closed curve may be its start (§2.6.5). An open one's two ends are pinned.
    """
    centre, size = 0j, 1e-300
    for point in z:
        centre += point * (1 / len(z))
    for point in z:
        size += (point - centre).real ** 2 + (point - centre).imag ** 2
    for i in range(len(index)):
        point = (z[index[i]] - centre) * (1 / np.sqrt(size))
        signal.x[i], signal.y[i] = point.real, point.imag
    return -np.log(len(z) if closed else abs(z[-1] - z[0]) ** 2 / size + SMALLEST_CHORD)


@kernel
def score_views(
    plan: Plan, scores: Scores, tops: Tops, z: np.ndarray, summed: bool, memory: Workspace, found: ViewScores
) -> None:
    """Score z[curve, view], choose each curve's best view and, if there is room for them, trace its nodes."""
    cells, entries, log_priors = tops
    index, signal, chart, scratch = memory
    totals, chosen, nodes = found
    wholes: np.ndarray = np.empty(entries.shape)
    for curve in range(z.shape[0]):
        for view in range(z.shape[1]):
            gain = place_points(z[curve, view], index, plan.closed, signal)
            fill(plan, scores, signal, (np.int64(0), len(plan.steps)), summed, chart, scratch)
            totals[curve, view] += gain + read_tops(chart, entries, log_priors, summed, wholes)
            if view == 0 or totals[curve, view] > totals[curve, chosen[curve, 0]] + TIE:
                top, start = divmod(wholes.argmax(), wholes.shape[1])
                chosen[curve, 0], chosen[curve, 1] = view, top
                if len(nodes) and wholes[top, start] > NO_PARSE:
                    nodes[curve, 0, 0], nodes[curve, 0, 1] = cells[top], start
                    trace(plan, scores, signal, chart, scratch, nodes[curve])
