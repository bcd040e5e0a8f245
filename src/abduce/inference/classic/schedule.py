"""The order in which the nodes of a forest send their messages."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from abduce.errors import AbduceError, listing

Node = TypeVar("Node", bound=Hashable)


class Schedule(Generic[Node]):
    """Messages flow in to a root of each tree and back out, so each comes after all it needs.

    >>> Schedule({"a": ["b", "c"], "b": ["a"], "c": ["a"]}, "this").turns
    (('c', ('a',)), ('b', ('a',)), ('a', ('b', 'c')))

    Attributes:
        roots: The first node of each tree.
        turns: Each sender with the neighbours that it then sends to.
    """

    def __init__(self, neighbours: Mapping[Node, Sequence[Node]], method: str) -> None:
        """A graph with a loop is refused, in the name of `method`."""
        above: dict[Node, Node] = {}  # A root is above itself.
        outward: list[tuple[Node, tuple[Node, ...]]] = []
        for root in neighbours:
            if root in above:
                continue
            above[root], queue = root, [root]
            for node in queue:
                below = tuple(other for other in neighbours[node] if other != above[node])
                for other in below:
                    if other in above:
                        raise _loop_error(_path_between(node, other, above), method)
                    above[other] = node
                if below:
                    queue += below
                    outward.append((node, below))
        inward = [(node, (up,)) for node, up in reversed(above.items()) if up != node]
        self.roots = tuple(node for node, up in above.items() if up == node)
        self.turns = (*inward, *outward)


def _path_between(first: Node, last: Node, above: Mapping[Node, Node]) -> list[Node]:
    rising, falling = [first], [last]
    while above[rising[-1]] != rising[-1]:
        rising.append(above[rising[-1]])
    height = {node: position for position, node in enumerate(rising)}
    while falling[-1] not in height:
        falling.append(above[falling[-1]])
    return rising[: height[falling[-1]]] + falling[::-1]


def _loop_error(loop: Sequence[object], method: str) -> AbduceError:
    variables = listing((node for node in loop if isinstance(node, str)), most=20)
    return AbduceError(
        f"{method} needs a graph without loops, but this one has a loop through {variables}; "
        "use the method 'auto' (Engine) or 'elimination' (VariableElimination) for exact answers, "
        "or 'loopy' (LoopyPropagation) for approximate ones"
    )
