"""The kernels that run assembled code, for one case or for a vector of cases at a time.

Inputs and outputs come in groups, a group a variable; `bounds` say where each begins and ends.
"""

import numpy as np

from abduce.execution.tape.lanes import (
    Lanes,
    Shape,
    add,
    filled,
    load,
    logarithm,
    multiply_add,
    plain,
    ratio,
    store,
    where_allowed,
    zeros,
)
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel


@inlined
def _at(stream: Ints, cursor: int) -> int:
    """An unsigned index spares the test for a negative one."""
    return int(np.intp(stream[np.uint64(cursor)]))


@inlined
def _run_nodes(
    stream: Ints, constants: Floats, work: Floats, run: int, kind: tuple[int, int], shape: Shape
) -> int:
    """Compute the run that starts at `run`, and return where the next one starts."""
    zero, width, cursor = zeros(shape), len(shape), run + 3
    for _ in range(_at(stream, run)):
        slot, total = _at(stream, cursor), zero
        cursor += 1
        for _ in range(kind[0]):
            a = filled(constants[_at(stream, cursor)], zero)
            b = load(work, _at(stream, cursor + 1) * width, zero)
            total = multiply_add(a, b, total)
            cursor += 2
        for _ in range(kind[1]):
            a = load(work, _at(stream, cursor) * width, zero)
            b = load(work, _at(stream, cursor + 1) * width, zero)
            total = multiply_add(a, b, total)
            cursor += 2
        store(work, slot * width, total)
    return cursor


@inlined
def run_stream(stream: Ints, constants: Floats, work: Floats, shape: Shape) -> None:
    """Compute every node, given the inputs in `work`."""
    store(work, 0, filled(1.0, zeros(shape)))
    run = int(np.intp(0))  # Not a literal, or each helper would be compiled once more for it.
    while _at(stream, run):
        kind = _at(stream, run + 1), _at(stream, run + 2)
        # The commonest kinds get loops of their own, which the compiler unrolls.
        if kind == (0, 1):
            run = _run_nodes(stream, constants, work, run, (0, 1), shape)
        elif kind == (0, 2):
            run = _run_nodes(stream, constants, work, run, (0, 2), shape)
        elif kind == (0, 3):
            run = _run_nodes(stream, constants, work, run, (0, 3), shape)
        elif kind == (0, 4):
            run = _run_nodes(stream, constants, work, run, (0, 4), shape)
        elif kind == (1, 0):
            run = _run_nodes(stream, constants, work, run, (1, 0), shape)
        elif kind == (2, 0):
            run = _run_nodes(stream, constants, work, run, (2, 0), shape)
        else:
            run = _run_nodes(stream, constants, work, run, kind, shape)


@inlined
def _output(outputs: Ints, position: int, constants: Floats, work: Floats, shape: Shape) -> Lanes:
    operand, zero = outputs[np.uint64(position)], zeros(shape)
    if operand < 0:
        return filled(constants[~operand], zero)
    return load(work, operand * len(shape), zero)


@inlined
def _write_posteriors(
    outputs: Ints,
    bounds: Ints,
    constants: Floats,
    work: Floats,
    out: Floats,
    first: int,
    stride: int,
    shape: Shape,
) -> None:
    """Each group is divided by its own sum, so that a certain state gets exactly 1."""
    for group in range(len(bounds) - 1):
        total = zeros(shape)
        for position in range(bounds[group], bounds[group + 1]):
            total = add(total, _output(outputs, 1 + position, constants, work, shape))
        for position in range(bounds[group], bounds[group + 1]):
            belief = _output(outputs, 1 + position, constants, work, shape)
            store(out, first + position * stride, plain(ratio(belief, total)))
    store(out, first + bounds[-1] * stride, logarithm(_output(outputs, 0, constants, work, shape)))


@kernel
def run_case(
    stream: Ints,
    constants: Floats,
    outputs: Ints,
    bounds: Ints,
    weights: Floats,
    findings: bytes,
    work: Floats,
    out: Floats,
) -> None:
    """One case. Each finding is three int32: its variable's inputs' bounds, and the one seen."""
    for position in range(len(weights)):
        work[1 + position] = weights[position]
    seen = np.frombuffer(findings, np.int32)
    for finding in range(0, len(seen), 3):
        for position in range(seen[finding], seen[finding + 1]):
            work[np.uint64(1 + position)] *= position == seen[finding + 2]
    run_stream(stream, constants, work, (0,))
    _write_posteriors(outputs, bounds, constants, work, out, 0, 1, (0,))


@kernel
def run_cases(
    stream: Ints,
    constants: Floats,
    outputs: Ints,
    bounds: Ints,
    weights: Floats,
    input_bounds: Ints,
    rows: Ints,
    codes: Ints,
    start: int,
    stop: int,
    work: Floats,
    out: Floats,
    shape: Shape,
) -> None:
    """The cases from `start` to `stop`, which are columns of `codes` and of `out`.

    `rows` says which row of `codes` has the findings on each variable.
    """
    zero, width = zeros(shape), len(shape)
    for case in range(start, stop, width):
        for variable in range(len(rows)):
            first, place = input_bounds[variable], rows[variable] * codes.shape[1] + case
            for position in range(first, input_bounds[variable + 1]):
                weight = filled(weights[np.uint64(position)], zero)
                store(
                    work,
                    (1 + position) * width,
                    where_allowed(codes, place, position - first, weight),
                )
        run_stream(stream, constants, work, shape)
        _write_posteriors(outputs, bounds, constants, work, out, case, out.shape[1], shape)


@kernel
def most_probable_cases(
    starts: Ints,
    terms: Ints,
    constants: Floats,
    root: int,
    weights: Floats,
    input_bounds: Ints,
    codes: Ints,
    out: Floats,
) -> None:
    """Fill the blanks of `codes` by running a forward circuit with maxima for sums.

    Column i of `out` gets the weight of case i's best completion and that of all its completions.
    """
    inputs, nodes = len(weights), len(starts) - 1
    # Constants lie at the end, backwards, where their negative operands index them.
    values = np.empty((nodes + len(constants), 2))
    best_terms, stack = np.empty(nodes, np.int32), np.empty(nodes + 2, np.int32)
    variable_of = np.empty(inputs, np.int32)
    for constant in range(len(constants)):
        values[~constant, 0] = values[~constant, 1] = constants[constant]
    for case in range(codes.shape[1]):
        for variable in range(len(codes)):
            code, first = codes[variable, case], input_bounds[variable]
            for position in range(first, input_bounds[variable + 1]):
                weight = weights[position] if code < 0 or code == position - first else 0.0
                values[position, 0] = values[position, 1] = weight
                variable_of[position] = variable
        for node in range(inputs, nodes):
            best, total, best_term = 0.0, 0.0, starts[node]
            for term in range(starts[node], starts[node + 1]):
                a, b = terms[term, 0], terms[term, 1]
                total += values[a, 1] * values[b, 1]
                product = values[a, 0] * values[b, 0]
                best_term = term if product > best else best_term
                best = max(best, product)
            values[node, 0], values[node, 1], best_terms[node] = best, total, best_term
        out[0, case], out[1, case] = values[root, 0], values[root, 1]
        stack[0], depth = root, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if node >= inputs:
                stack[depth], stack[depth + 1] = (
                    terms[best_terms[node], 0],
                    terms[best_terms[node], 1],
                )
                depth += 2
            elif node >= 0:
                codes[variable_of[node], case] = node - input_bounds[variable_of[node]]
