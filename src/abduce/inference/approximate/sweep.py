"""The compiled loop of loopy propagation: each factor in turn renews its messages.

Messages and beliefs are stored as logarithms. A factor's sums run on plain probabilities, which is
much faster, whenever the range of the numbers that go in proves that nothing can underflow.
Indices are unsigned, so that Numba emits no test for negative ones.
"""

import math

import numpy as np

from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel

_U = np.uint64
_SAFE_RANGE = -650.0
# Round a loop, a message can head for zero ever faster. It must not get there: only a true zero
# may rule a state out.
_FLOOR = -1e6


@inlined
def _times(left: float, right: float, in_logs: bool) -> float:
    return left + right if in_logs else left * right


@inlined
def _plus(left: float, right: float, in_logs: bool) -> float:
    if not in_logs:
        return left + right
    top = max(left, right)
    return top if top == -math.inf else top + math.log1p(math.exp(-abs(left - right)))


@inlined
def _gather(
    edges: Ints, beliefs: Floats, messages: Floats, incoming: Floats
) -> tuple[float, float]:
    """What each variable tells the factor: its belief without the factor's own message.

    Each is scaled to a greatest entry of one. Returns the logarithms of the scale that was taken
    out, and of the least product of entries that is not zero.
    """
    log_scale = log_range = 0.0
    for edge in range(len(edges)):
        states, variable, message = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        top, bottom = -math.inf, math.inf
        for s in range(states):
            value = beliefs[variable + s]
            if value > -math.inf:
                value -= messages[message + s]
                top, bottom = max(top, value), min(bottom, value)
            incoming[message + s] = value
        if top == -math.inf:
            return top, top
        for s in range(states):
            incoming[message + s] -= top
        log_scale, log_range = log_scale + top, log_range + bottom - top
    return log_scale, log_range


@inlined
def _contract(
    edges: Ints, table: Floats, incoming: Floats, outgoing: Floats, work: Floats, in_logs: bool
) -> float:
    """All of a factor's messages, in about three passes over its table. Returns its total.

    `work` first gets the outer products of the first 0, 1, 2... incoming messages. Then the axes
    are summed out from the last, so that each meets those before it in one array and those after
    it already in the table.
    """
    zero = -math.inf if in_logs else 0.0
    start, rows = _U(len(table)), _U(1)
    work[start] = 0.0 if in_logs else 1.0
    for edge in range(len(edges) - 1):
        states, message = edges[edge, 0], edges[edge, 2]
        for row in range(rows):
            for s in range(states):
                product = _times(work[start + row], incoming[message + s], in_logs)
                work[start + rows + row * states + s] = product
        start, rows = start + rows, rows * states
    for edge in range(len(edges) - 1, -1, -1):
        states, message = edges[edge, 0], edges[edge, 2]
        for s in range(states):
            outgoing[message + s] = zero
        for row in range(rows):
            before, total = work[start + row], zero
            for s in range(states):
                entry = table[row * states + s]
                term = _times(before, entry, in_logs)
                outgoing[message + s] = _plus(outgoing[message + s], term, in_logs)
                total = _plus(total, _times(entry, incoming[message + s], in_logs), in_logs)
            work[row] = total
        table = work
        rows //= edges[max(edge - 1, 0), 0]
        start -= rows
    return float(table[0])


@inlined
def _scatter(
    edges: Ints, outgoing: Floats, damping: float, beliefs: Floats, messages: Floats
) -> float:
    """Move the messages towards `outgoing`, and the beliefs with them. Returns the widest gap."""
    residual = 0.0
    for edge in range(len(edges)):
        states, variable, message = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        top = -math.inf
        for s in range(states):
            if beliefs[variable + s] > -math.inf:
                top = max(top, outgoing[message + s])
        for s in range(states):
            if beliefs[variable + s] == -math.inf:
                continue
            if outgoing[message + s] == -math.inf:  # The state is ruled out for good.
                beliefs[variable + s] = -math.inf
                residual = max(residual, 1.0)
                continue
            gap = max(outgoing[message + s] - top, _FLOOR) - messages[message + s]
            messages[message + s] += (1 - damping) * gap
            beliefs[variable + s] += (1 - damping) * gap
            residual = max(residual, abs(gap))
    return residual


@kernel
def sweep(
    factors: Ints,
    edges: Ints,
    tables: Floats,
    log_tables: Floats,
    log_ranges: Floats,
    backwards: bool,
    damping: float,
    beliefs: Floats,
    messages: Floats,
    incoming: Floats,
    outgoing: Floats,
    work: Floats,
) -> tuple[float, float]:
    """One iteration on `beliefs` and `messages`. The last three arrays are scratch.

    `FlatGraph` describes the first five. Returns the greatest change before damping, and the sum
    of the logarithms of each factor's total under its incoming messages, which is minus infinity
    once the findings are proved impossible.
    """
    residual = log_totals = 0.0
    for turn in range(len(factors)):
        factor = len(factors) - 1 - turn if backwards else turn
        own = edges[factors[factor, 0] : factors[factor, 1]]
        log_scale, log_range = _gather(own, beliefs, messages, incoming)
        if log_scale == -math.inf:
            return residual, log_scale
        in_logs = log_range + log_ranges[factor] < _SAFE_RANGE
        first, last = own[0, 2], own[-1, 2] + own[-1, 0]
        start, stop = factors[factor, 2], factors[factor, 3]
        if in_logs:
            log_total = _contract(own, log_tables[start:stop], incoming, outgoing, work, in_logs)
        else:
            for entry in range(first, last):
                incoming[entry] = math.exp(incoming[entry])
            total = _contract(own, tables[start:stop], incoming, outgoing, work, in_logs)
            log_total = math.log(total)
            for entry in range(first, last):
                outgoing[entry] = math.log(outgoing[entry])
        log_totals += log_scale + log_total
        residual = max(residual, _scatter(own, outgoing, damping, beliefs, messages))
    return residual, log_totals
