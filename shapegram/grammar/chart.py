"""A filled chart, and what can be read from it."""

from collections.abc import Callable

import numpy as np

from shapegram.grammar.plan import Layout
from shapegram.kernels import inside_outside as kernels
from shapegram.kernels.chart_plan import IMPOSSIBLE, NO_PARSE, Scores, Signal
from shapegram.kernels.inside_outside import Flow
from shapegram.work import Progress, silent

NATS_PER_BIT = float(np.log(2))
SECONDS_PER_APPLICATION = 1e-9  # A cautious figure, for bounding work before it starts.


def bits(log_probability: np.ndarray) -> np.ndarray:
    """Scores in nats, as the kernels want them."""
    return np.maximum(log_probability / NATS_PER_BIT, IMPOSSIBLE).astype(np.float32)


class Chart:
    """Inside scores if `summed`, else Viterbi's. `tops` are the symbols that may span the whole signal."""

    def __init__(
        self,
        layout: Layout,
        scores: Scores,
        signal: Signal,
        tops: tuple[np.ndarray, np.ndarray],
        *,
        summed: bool,
        progress: Progress = silent,
    ) -> None:
        self.layout, self._inputs = layout, (layout.plan, scores, signal)
        self.entries, self._scratch = blank_chart(layout)
        for first, end in layout.batches:
            progress(first / len(layout.applications), "parsing")
            kernels.fill(*self._inputs, (first, end), summed, self.entries, self._scratch)
        self._top_symbols, log_priors = tops
        self._top_entries = layout.whole_entries.take(self._top_symbols, axis=0)
        self._tops = np.empty(self._top_entries.shape)
        score = kernels.read_tops(self.entries, self._top_entries, log_priors, summed, self._tops)
        self.score = score if score > NO_PARSE else -np.inf

    def best_tree(self) -> tuple[int, np.ndarray]:
        """The index of the best top symbol, and its tree's nodes. Only for a Viterbi chart with a finite score."""
        top, start = divmod(int(self._tops.argmax()), len(self._tops[0]))
        nodes = np.empty((2 * self.layout.segments - 1, 5), np.int32)
        nodes[0, :2] = self.layout.whole[self._top_symbols[top]], start
        kernels.trace(*self._inputs, self.entries, self._scratch, nodes)
        return top, nodes

    def top_shares(self) -> np.ndarray:
        """The posterior of each top at each start. Only for an inside chart with a finite score."""
        return np.exp(self._tops - self.score)

    def flow(self) -> Flow:
        """The outside pass. Only for an inside chart with a finite score."""
        plan, scores, _ = self._inputs
        sums = Flow(_aligned(self.layout.size, np.zeros), np.zeros(len(plan.cells)), np.zeros((len(scores.rules), 5)))
        np.add.at(sums.posterior, self._top_entries, self.top_shares().astype(np.float32))
        kernels.spread(*self._inputs, self.entries, self._scratch, sums)
        return sums


def blank_chart(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Room for the entries, and the kernels' scratch."""
    block = _aligned(layout.size + layout.widest * kernels.SPLIT_FLOATS, np.empty)
    return block[: layout.size], block[layout.size :]


def _aligned(size: int, allocate: Callable[..., np.ndarray]) -> np.ndarray:
    """Floats that begin on a cache line, where loads are fastest."""
    block = allocate(size + 16, np.float32)
    skip = -block.ctypes.data % 64 // 4
    return block[skip : skip + size]
