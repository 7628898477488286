"""Figure and ground as a cheapest cut, by Chambolle and Pock's primal-dual steps on its convex relaxation."""

import numpy as np

from shapegram.kernels.jit import kernel

STEP = 0.25


def cheapest_cut(gain: np.ndarray, right: np.ndarray, down: np.ndarray, start: np.ndarray, steps: int) -> np.ndarray:
    """The u in [0, 1] that maximises Σ gain·u − Σ right·|∂u/∂x| − Σ down·|∂u/∂y|, approached from `start`.

    `right` is the price of parting a pixel from the next in its row, and has one column fewer than `gain`.
    `down` has one row fewer. Any level of the optimum is a best set of whole pixels.
    """
    rows, columns = gain.shape
    # A spare first row, and prices of zero at the ends of rows, let the kernel treat the image as one line.
    gains, rights, downs, figure = np.zeros((4, rows + 2, columns), np.float32)
    gains[1:-1], rights[1:-1, :-1], downs[1:-2], figure[1:-1] = gain, right, down, start
    flows = np.zeros((2, figure.size), np.float32)
    _cheapest_cut(gains.ravel(), rights.ravel(), downs.ravel(), figure.ravel(), figure.flatten(), flows, columns, steps)
    return figure[1:-1]


@kernel
def _cheapest_cut(
    gain: np.ndarray,
    right: np.ndarray,
    down: np.ndarray,
    figure: np.ndarray,
    ahead: np.ndarray,
    flows: np.ndarray,
    columns: int,
    steps: int,
) -> None:
    one, row, end = np.uint64(1), np.uint64(columns), np.uint64(len(gain) - columns)
    primal, dual = np.float32(STEP / 2), np.float32(4 * STEP)
    across, along = flows[0], flows[1]
    for _ in range(steps):
        for at in range(row, end):
            across[at] = min(max(across[at] + dual * (ahead[at + one] - ahead[at]), -right[at]), right[at])
        for at in range(row, end):
            along[at] = min(max(along[at] + dual * (ahead[at + row] - ahead[at]), -down[at]), down[at])
        for at in range(row, end):
            pull = gain[at] + across[at] - across[at - one] + along[at] - along[at - row]
            new = min(max(figure[at] + primal * pull, np.float32(0)), np.float32(1))
            ahead[at] = new + new - figure[at]
            figure[at] = new
