"""Inside, Viterbi, outside and the best tree, for curves and strings, on complete and sparse families (§2.6, §6.3).

All share one recurrence, 32 starts at a time, in bits:

    chart[X, length, start] = ⊕ over X → Y Z and splits of
        rule score(triangle) + chart[Y, split, start] + chart[Z, length − split, start + split]

where ⊕ is the maximum or the log of the sum. Rows of a closed curve repeat their beginning, so no index wraps.
"""

from typing import Any, NamedTuple

import numpy as np

from shapegram.kernels.chart_plan import IMPOSSIBLE, Plan, Scores, Signal
from shapegram.kernels.jit import brief_kernel, inlined, kernel
from shapegram.kernels.lanes import WIDTH, exp2, first, load, log2, maximum, splat, store, total, zero_below

SPLIT_FLOATS = 5 * WIDTH  # Scratch for one split: u, the Jacobian, and a term of the sum.
SMALLEST_SQUARE = 1e-14  # Keeps the triangles of a curve that touches itself finite.
NEGLIGIBLE = 1e-9
PLAIN, WATSON, STUDENT = range(3)


class RuleWeights(NamedTuple):
    """A row of `Scores.rules`, and the tail. `Scores` gives the formula, whose (c, k, m) these are."""

    constant: np.float32
    offset: np.float32
    u0: np.float32
    u1: np.float32
    u2: np.float32
    tail: np.float32


class Flow(NamedTuple):
    """Expected counts, given the signal."""

    posterior: np.ndarray  # Laid out as the chart.
    cells: np.ndarray
    rules: np.ndarray  # (rules, 5): Σp, Σpw and Σpw·u, where w is a heavy tail's weight, else 1.


@inlined
def _measure_triangles(signal: Signal, step: Any, closed: bool, start: int, run: Any, scratch: np.ndarray) -> None:
    """u and the log Jacobian of geometry/triangles.py, for a run of splits. Every rule then shares them."""
    if len(signal.x) == 0:
        return
    x, y, at = signal.x, signal.y, step.points + start
    px, py, rx, ry = load(x, at), load(y, at), load(x, at + step.length), load(y, at + step.length)
    ax, ay, sum_x, sum_y = rx - px, ry - py, rx + px, ry + py
    aa = ax * ax + ay * ay + SMALLEST_SQUARE
    for split in range(run.first_split, run.end_split):
        bx, by = load(x, at + split) * 2 - sum_x, load(y, at + split) * 2 - sum_y
        bb = (bx * bx + by * by) * (1 / 3) + SMALLEST_SQUARE
        inverse = 1 / (aa + bb)
        across, share = inverse * (2 / 3**0.5), aa * inverse
        slot = split * SPLIT_FLOATS
        store(scratch, slot, (ax * bx + ay * by) * across)
        store(scratch, slot + WIDTH, (ax * by - ay * bx) * across)
        store(scratch, slot + 2 * WIDTH, share * 2 - 1)
        # A starting form has no midpoint (Remark 2.6.13): only 1/|p − q|², from pinning its two points.
        jacobian = inverse * (4 / 3) if closed and step.length == step.segments else share * inverse * (16 / 3)
        store(scratch, slot + 3 * WIDTH, log2(jacobian))


@inlined
def _rule_weights(scores: Scores, rule: int) -> RuleWeights:
    row = scores.rules[rule]
    return RuleWeights(row[0], row[1], row[2], row[3], row[4], np.float32(scores.tail))


@inlined
def _along_mode(offset: Any, weights: RuleWeights, scratch: np.ndarray, split: int) -> Any:
    slot = split * SPLIT_FLOATS
    u0, u1, u2 = load(scratch, slot), load(scratch, slot + WIDTH), load(scratch, slot + 2 * WIDTH)
    return u0 * weights.u0 + offset + u1 * weights.u1 + u2 * weights.u2


@inlined
def _term(children: Any, weights: RuleWeights, family: int, scratch: np.ndarray, split: int) -> Any:
    """One application of a rule, less the rule's constant."""
    if family == PLAIN:
        return children
    jacobian = load(scratch, split * SPLIT_FLOATS + 3 * WIDTH)
    if family == WATSON:
        return children + _along_mode(jacobian, weights, scratch, split)
    return children + (jacobian - log2(_along_mode(weights.offset, weights, scratch, split)) * weights.tail)


@inlined
def _family(scores: Scores, signal: Signal) -> int:
    return PLAIN if len(signal.x) == 0 else STUDENT if scores.tail else WATSON


@inlined
def _child_rows(plan: Plan, use: Any, stride: int, start: int) -> tuple[int, int, int]:
    """Where the children's entries would be at split 0. A split adds `stride` to one, and 1 − `stride` to the other."""
    back = use.first_split * stride
    return plan.cells[use.left].row + start - back, plan.cells[use.right].row + start + back, stride


@inlined
def _finer_cell(cell: Any, step: Any, start: int) -> int:
    holds_short_segment = step.finer_segments % 2 == 1 and start + step.length >= step.segments
    return cell.finer_short if holds_short_segment else cell.finer


@inlined
def _copy_row(plan: Plan, scores: Scores, signal: Signal, cell: Any, step: Any, chart: np.ndarray) -> None:
    one_kind = step.level == 0 and scores.leaves.shape[1] == 1
    for start in range(0, step.starts, WIDTH):
        store(chart, cell.row + start, splat(scores.leaves[cell.symbol, 0]))
    for start in range(0 if one_kind else step.starts):
        if step.level == 0:
            chart[cell.row + start] = scores.leaves[cell.symbol, signal.tokens[start]]
        else:
            finer = _finer_cell(cell, step, start)
            chart[cell.row + start] = IMPOSSIBLE if finer < 0 else chart[plan.cells[finer].row + 2 * start]


@inlined
def _extend_row(cell: Any, step: Any, closed: bool, chart: np.ndarray) -> None:
    end = cell.row + step.starts
    store(chart, end, splat(IMPOSSIBLE))
    if closed:
        for at in range(end, end + cell.reach + (-step.starts) % WIDTH, min(step.starts, WIDTH)):
            store(chart, at, load(chart, at - step.starts))


@inlined
def _best_term(
    use: Any,
    rows: tuple[int, int, int],
    weights: RuleWeights,
    family: int,
    keep: bool,
    chart: np.ndarray,
    scratch: np.ndarray,
) -> Any:
    """The greatest term over a use's splits. `rows` is the children's rows and their stride."""
    left, right, stride = rows
    peak = splat(IMPOSSIBLE)
    for split in range(use.first_split, use.end_split):
        children = load(chart, left + split * stride) + load(chart, right + split * (1 - stride))
        term = _term(children, weights, family, scratch, split)
        peak = maximum(peak, term)
        if keep:
            store(scratch, split * SPLIT_FLOATS + 4 * WIDTH, term)
    return peak


@inlined
def _derive(
    plan: Plan, scores: Scores, step: Any, start: int, kind: tuple[int, bool], chart: np.ndarray, scratch: np.ndarray
) -> None:
    """A step's cells at 32 starts. A sum takes two passes: the greatest term, then the others in proportion to it."""
    family, summed = kind
    for turn in range(step.first_cell, step.end_cell):
        cell = plan.cells[plan.schedule[turn]]
        best, mass = splat(IMPOSSIBLE), splat(1)
        for index in range(cell.first_use, cell.end_use):
            use = plan.uses[index]
            weights, rows = _rule_weights(scores, use.rule), _child_rows(plan, use, step.stride, start)
            peak = _best_term(use, rows, weights, family, summed, chart, scratch)
            earlier, best = best, maximum(best, peak + weights.constant)
            if summed:
                mass = mass * exp2(earlier - best) if index > cell.first_use else splat(0)
                peak = maximum(best - weights.constant, peak)
                for split in range(use.first_split, use.end_split):
                    mass = mass + exp2(load(scratch, split * SPLIT_FLOATS + 4 * WIDTH) - peak)
        store(chart, cell.row + start, best + log2(mass) if summed else best)


@inlined
def _derive_as(
    plan: Plan, scores: Scores, step: Any, start: int, kind: tuple[int, bool], chart: np.ndarray, scratch: np.ndarray
) -> None:
    """Passing constants gives each kind its own copy of the loops, with no branch inside them."""
    family, summed = kind
    if family == PLAIN:
        _derive(plan, scores, step, start, (PLAIN, summed), chart, scratch)
    elif family == WATSON:
        _derive(plan, scores, step, start, (WATSON, summed), chart, scratch)
    else:
        _derive(plan, scores, step, start, (STUDENT, summed), chart, scratch)


@kernel
def fill(
    plan: Plan,
    scores: Scores,
    signal: Signal,
    steps: tuple[Any, int],
    summed: bool,
    chart: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill the cells of the steps from steps[0] up to steps[1]: inside scores if `summed`, else Viterbi's."""
    family = _family(scores, signal)
    for index in range(steps[0], steps[1]):
        step = plan.steps[index]
        for start in range(0, step.starts if step.derived else 0, WIDTH):
            _measure_triangles(signal, step, plan.closed, start, step, scratch)
            if summed:
                _derive_as(plan, scores, step, start, (family, True), chart, scratch)
            else:
                _derive_as(plan, scores, step, start, (family, False), chart, scratch)
        for turn in range(step.first_cell, step.end_cell):
            cell = plan.cells[plan.schedule[turn]]
            if not step.derived:
                _copy_row(plan, scores, signal, cell, step, chart)
            _extend_row(cell, step, plan.closed, chart)


@brief_kernel
def read_tops(chart: np.ndarray, entries: np.ndarray, log_priors: np.ndarray, summed: bool, tops: np.ndarray) -> float:
    """Set tops[i, start] to a whole parse's score in nats, from the chart's entries (-1 for none), and join them."""
    best, mass = IMPOSSIBLE, 0.0
    for i in range(len(tops)):
        for start in range(tops.shape[1]):
            entry = entries[i, start]
            tops[i, start] = log_priors[i] + (np.log(2) * chart[entry] if entry >= 0 else IMPOSSIBLE)
            best = max(best, tops[i, start])
    for i in range(len(tops) if summed else 0):
        for start in range(tops.shape[1]):
            mass += np.exp(tops[i, start] - best)
    return best + np.log(mass) if summed else best


@inlined
def _gather_row(plan: Plan, cell: Any, step: Any, posterior: np.ndarray) -> float:
    """Fold a row's repeated beginning back, hand a copied cell's share to its source, and give the row's sum."""
    end = cell.row + step.starts
    for at in range(cell.reach if plan.closed else 0):
        posterior[cell.row + at] += posterior[end + at]
    store(posterior, end, splat(0))
    if step.level > 0 and not step.derived:
        for start in range(step.starts):
            finer = _finer_cell(cell, step, start)
            if finer >= 0:
                posterior[plan.cells[finer].row + 2 * start] += posterior[cell.row + start]
        return 0.0
    mass = splat(0)
    for start in range(0, step.starts, WIDTH):
        mass = mass + load(posterior, cell.row + start)
    return total(mass)


@inlined
def _pass_down(
    use: Any, rows: tuple[int, int, int], weights: RuleWeights, parent: Any, family: int, arrays: tuple[np.ndarray, ...]
) -> None:
    """Share a cell's posterior among the children of one use, and count its triangles."""
    left, right, stride = rows
    share, inside = parent
    chart, scratch, posterior, rule_counts = arrays
    whole = inside - weights.constant
    for split in range(use.first_split, use.end_split):
        a, b = left + split * stride, right + split * (1 - stride)
        term = _term(load(chart, a) + load(chart, b), weights, family, scratch, split)
        flow = share * exp2(term - maximum(whole, term))
        store(posterior, a, load(posterior, a) + flow)
        store(posterior, b, load(posterior, b) + flow)
        store(scratch, split * SPLIT_FLOATS + 4 * WIDTH, flow)
    count = weight = u0 = u1 = u2 = splat(0)
    for split in range(use.first_split, use.end_split):
        slot = split * SPLIT_FLOATS
        flow = load(scratch, slot + 4 * WIDTH)
        count = count + flow
        if family == STUDENT:
            flow = flow / _along_mode(weights.offset, weights, scratch, split)
        weight, u0 = weight + flow, u0 + flow * load(scratch, slot)
        u1, u2 = u1 + flow * load(scratch, slot + WIDTH), u2 + flow * load(scratch, slot + 2 * WIDTH)
    for column, value in enumerate((total(count), total(weight), total(u0), total(u1), total(u2))):
        rule_counts[use.rule, column] += value


@kernel
def spread(plan: Plan, scores: Scores, signal: Signal, chart: np.ndarray, scratch: np.ndarray, sums: Flow) -> None:
    """The outside pass, as the flow of posterior probability from the root down (§3.1.2).

    The posterior in `sums` starts with the root's entries alone.
    """
    posterior, cell_counts, rule_counts = sums
    family, arrays = _family(scores, signal), (chart, scratch, posterior, rule_counts)
    for index in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[index]
        for turn in range(step.first_cell, step.end_cell):
            cell_counts[plan.schedule[turn]] = _gather_row(plan, plan.cells[plan.schedule[turn]], step, posterior)
        for start in range(0, step.starts if step.derived else 0, WIDTH):
            measured = False
            for turn in range(step.first_cell, step.end_cell):
                cell = plan.cells[plan.schedule[turn]]
                share = zero_below(load(posterior, cell.row + start), NEGLIGIBLE)
                if total(share) == 0:
                    continue
                if not measured:
                    _measure_triangles(signal, step, plan.closed, start, step, scratch)
                    measured = True
                for number in range(cell.first_use, cell.end_use):
                    use, parent = plan.uses[number], (share, load(chart, cell.row + start))
                    weights, rows = _rule_weights(scores, use.rule), _child_rows(plan, use, step.stride, start)
                    _pass_down(use, rows, weights, parent, family, arrays)


@kernel
def trace(
    plan: Plan, scores: Scores, signal: Signal, chart: np.ndarray, scratch: np.ndarray, nodes: np.ndarray
) -> None:
    """Read the best tree out of a Viterbi chart, into rows of (symbol, rule, start, middle, end) in preorder.

    A row holds (cell, start on its level) until its turn comes, and the caller sets the first. A subtree over
    m segments takes 2m − 1 rows, so each child's place is known without a stack.
    """
    family, segments = _family(scores, signal), plan.steps[0].segments
    for node in range(len(nodes)):
        cell, start = plan.cells[nodes[node, 0]], np.int64(nodes[node, 1])
        step = plan.steps[cell.step]
        while step.level > 0 and not step.derived:
            laps, start = divmod(start, step.segments)
            cell, start = plan.cells[_finer_cell(cell, step, start)], laps * step.finer_segments + 2 * start
            step = plan.steps[cell.step]
        best, rule, middle, left_cell, right_cell = -np.inf, -1, start, 0, 0
        for index in range(cell.first_use, cell.end_use):
            use = plan.uses[index]
            _measure_triangles(signal, step, plan.closed, start % step.segments, use, scratch)
            weights = _rule_weights(scores, use.rule)
            left, right, stride = _child_rows(plan, use, step.stride, start % step.segments)
            for split in range(use.first_split, use.end_split):
                children = splat(chart[left + split * stride] + chart[right + split * (1 - stride)])
                score = first(_term(children, weights, family, scratch, split)) + weights.constant
                if score > best:
                    best, rule, middle = score, use.rule, start + split
                    left_cell, right_cell = use.left + split - use.first_split, use.right - split + use.first_split
        nodes[node, 0], nodes[node, 1] = cell.symbol, rule
        for column, at in enumerate((start, middle, start + step.length)):
            nodes[node, 2 + column] = at // step.segments * segments + (at % step.segments << step.level)
        if rule < 0:
            nodes[node, 3] = -1
        else:
            second = node + 2 * (nodes[node, 3] - nodes[node, 2])
            nodes[node + 1, 0], nodes[node + 1, 1] = left_cell, start
            nodes[second, 0], nodes[second, 1] = right_cell, middle
