"""How near a contour's fragments come to each word of a codebook."""

import numpy as np

from shapegram.kernels.fragments import HALF, SIZE
from shapegram.kernels.jit import kernel
from shapegram.kernels.lanes import WIDTH, load, maximum, splat, store


def nearest(fragments: np.ndarray, counts: np.ndarray, metrics: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The distance from each word to its view's nearest fragment, as given and mirrored: shape (2, views, words).

    `fragments` is (SIZE, sum of counts). `metrics`, (views, SIZE, SIZE), maps a fragment into the space of
    `words`, (views, SIZE, words). The counts and the number of words are multiples of WIDTH.
    """
    fragments, metrics, words = (np.ascontiguousarray(array, np.float32) for array in (fragments, metrics, words))
    counts, (views, size, word_count) = np.ascontiguousarray(counts, np.int64), words.shape
    found = fragments.shape, metrics.shape, (views, size), word_count % WIDTH or (counts % WIDTH).max()
    if found != ((SIZE, counts.sum()), (len(counts), SIZE, SIZE), (len(counts), SIZE), 0):
        raise ValueError(f"fragments {fragments.shape}, metrics {metrics.shape} and words {words.shape} do not agree")
    mapped, squares = np.empty((SIZE + 1, counts.sum()), np.float32), np.empty((2, views * word_count), np.float32)
    _map(fragments, counts, metrics, mapped)
    _nearest(mapped, counts, words, squares)
    return np.sqrt(squares).reshape(2, views, word_count)


@kernel
def _map(fragments: np.ndarray, counts: np.ndarray, metrics: np.ndarray, x: np.ndarray) -> None:
    """Each fragment under its view's metric, followed by −|x|²/2."""
    start = 0
    for view in range(len(counts)):
        for place in range(start, start + counts[view], WIDTH):
            square = splat(0)
            for i in range(SIZE):
                value = splat(0)
                for j in range(SIZE):
                    value = value + load(fragments, j * fragments.shape[1] + place) * metrics[view, i, j]
                store(x, i * x.shape[1] + place, value)
                square = square + value * value
            store(x, SIZE * x.shape[1] + place, square * -0.5)
        start += counts[view]


@kernel
def _nearest(x: np.ndarray, counts: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    """|x − word|² is |word|² − 2 (x·word − |x|²/2), so the nearest x has the greatest bracket."""
    start, word_count = 0, words.shape[2]
    for view in range(len(counts)):
        for k in range(0, word_count, WIDTH):
            first = view * SIZE * word_count + k
            given = mirrored = splat(-np.inf)
            for place in range(np.uint64(start), np.uint64(start + counts[view])):
                kept, negated = splat(x[SIZE, place]), splat(0)
                for j in range(HALF):
                    kept = kept + load(words, first + j * word_count) * x[j, place]
                    negated = negated + load(words, first + (HALF + j) * word_count) * x[HALF + j, place]
                given, mirrored = maximum(given, kept + negated), maximum(mirrored, kept - negated)
            norms = splat(0)
            for j in range(SIZE):
                norms = norms + load(words, first + j * word_count) * load(words, first + j * word_count)
            store(out, view * word_count + k, maximum(norms - 2 * given, 0))
            store(out, (len(counts) + view) * word_count + k, maximum(norms - 2 * mirrored, 0))
        start += counts[view]
