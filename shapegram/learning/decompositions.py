"""Ways to cut a polygon into nested parts (§2.7.1, §3.7).

A decomposition is a set of cuts (start, middle, end) by vertex, with start < middle < end. On a closed polygon
of n segments, start is below n, later indices are read modulo n, and a cut with end = start + n is a starting form.
A span may be cut in several ways.
"""

from collections.abc import Iterable
from itertools import combinations

from shapegram.errors import InputError

Cut = tuple[int, int, int]
Decomposition = frozenset[Cut]


def on_first_lap(cuts: Iterable[Cut], segments: int) -> Decomposition:
    """Each cut moved by whole laps, so that it starts on the first."""
    return frozenset((a % segments, b - a + a % segments, c - a + a % segments) for a, b, c in cuts)


def halved(start: int, end: int, share: float = 0.5) -> list[Cut]:
    """Cut a span at `share` of its length, and its parts in half, down to single segments."""
    if end - start < 2:
        return []
    middle = min(max(start + round((end - start) * share), start + 1), end - 1)
    return [(start, middle, end), *halved(start, middle), *halved(middle, end)]


def balanced(segments: int) -> Decomposition:
    return frozenset(halved(0, segments))


def several(segments: int, closed: bool) -> Decomposition:
    """Three balanced trees whose large parts differ. They share the parts that they agree on."""
    if closed:
        starts = 0, 3 * segments // 16, 5 * segments // 16
        return on_first_lap((cut for start in starts for cut in halved(start, start + segments)), segments)
    return frozenset(cut for share in (3 / 8, 1 / 2, 5 / 8) for cut in halved(0, segments, share))


def every(segments: int, closed: bool) -> Decomposition:
    """Every way to cut every span. A starting form and its swap are the same, so one of them is kept."""
    if not closed:
        return frozenset(combinations(range(segments + 1), 3))
    cuts = ((a, b, c) for a in range(segments) for b, c in combinations(range(a + 1, a + segments + 1), 2))
    return frozenset((a, b, c) for a, b, c in cuts if c - a < segments or b < segments)


def completed(cuts: Iterable[Cut], segments: int, closed: bool) -> Decomposition:
    """A user's cuts, whose indices may wrap, checked. Spans that they leave whole are halved."""
    if closed:
        cuts = ((a, a + (b - a) % segments, a + (c - a - 1) % segments + 1) for a, b, c in cuts)
    given = set(cuts)
    for a, b, c in given:
        if not a < b < c:
            raise InputError("decomposition: each cut's middle must lie between its start and its end")
    pending = [(a, c) for a, _, c in given if c - a == segments]
    if not pending:
        raise InputError("decomposition: one cut must span the whole curve; if it is closed, end where you start")
    reached: set[Cut] = set()
    while pending:
        start, end = pending.pop()
        found = {(a, b, c) for a, b, c in given if (a, c - a) == (start % segments, end - start)}
        found = (found or set(on_first_lap(halved(start, end)[:1], segments))) - reached
        reached |= found
        pending += [span for a, b, c in found for span in ((a, b), (b, c))]
    if given - reached:
        raise InputError(f"decomposition: {len(given - reached)} cuts divide a span that no other cut makes")
    return frozenset(reached)
