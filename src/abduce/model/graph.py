"""Algorithms on a directed graph, given as each node's parents. None of them recurses."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from abduce.errors import AbduceError

Node = TypeVar("Node", bound=Hashable)


def topological_order(parents: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """The nodes with each after its parents. A cycle is an error that spells it out."""
    try:
        return tuple(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise AbduceError(f"the arrows form a cycle: {' -> '.join(error.args[1])}") from None


def children_of(parents: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The same graph, as each node's children."""
    children: dict[str, list[str]] = {node: [] for node in parents}
    for node, its_parents in parents.items():
        for parent in its_parents:
            children[parent].append(node)
    return {node: tuple(found) for node, found in children.items()}


def reachable(edges: Mapping[Node, Sequence[Node]], start: Iterable[Node]) -> set[Node]:
    """The nodes in `start` and all that `edges` lead to: given parents, their ancestors."""
    found = set(start)
    frontier = list(found)
    while frontier:
        for neighbour in edges[frontier.pop()]:
            if neighbour not in found:
                found.add(neighbour)
                frontier.append(neighbour)
    return found


def d_connected(
    parents: Mapping[str, Sequence[str]],
    children: Mapping[str, Sequence[str]],
    sources: Iterable[str],
    given: Collection[str],
) -> set[str]:
    """The nodes that `given` does not d-separate from `sources`, by Shachter's Bayes ball."""
    frontier = [(node, True) for node in sources]
    visited = set(frontier)
    while frontier:
        node, from_child = frontier.pop()
        observed = node in given
        # An observed node bounces a parent's ball back up, and stops a child's.
        upwards = parents[node] if from_child != observed else ()
        downwards = () if observed else children[node]
        moves = {(parent, True) for parent in upwards} | {(child, False) for child in downwards}
        frontier += moves - visited
        visited |= moves
    return {node for node, _ in visited if node not in given}
