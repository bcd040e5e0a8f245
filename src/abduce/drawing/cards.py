"""The box that stands for a variable: a heading, and below it a row for each state."""

import math
from dataclasses import dataclass

from abduce.drawing.lettering import shortened, text_width, wrapped
from abduce.model.variable import Variable

# All in pixels.
TITLE_SIZE = 12
TITLE_LINE = 15
STATE_SIZE = 11
ROW = 17
PADDING = 8
NUMBER_WIDTH = 46
_LEAST_BAR = 48
_WIDEST_TITLE = 190
_WIDEST_STATE = 150
_MOST_TITLE_LINES = 3
_ROWS_A_WIDTH = 8  # About as many as make a column as high as it is wide.


@dataclass(frozen=True)
class Node:
    """A variable's box, in pixels, with y growing downwards.

    Attributes:
        name: The variable's name.
        title: Its label, or else its name, in lines that fit the box.
        states: Its states' names, shortened to fit. They fill equal columns, one after another.
        rows: The number of states in a column. Row i starts at `y + header + i * ROW`.
        column_width: The box's width, unless it has so many states that they take several columns.
        header: The height of the heading.
        states_width: The part of a column for the states' names. Bars and numbers have the rest.
        x, y: The top left corner.
    """

    name: str
    title: tuple[str, ...]
    states: tuple[str, ...]
    rows: int
    column_width: float
    header: float
    states_width: float
    width: float
    height: float
    x: float = 0
    y: float = 0

    @property
    def dividers(self) -> list[float]:
        """Where lines part the columns of states, from the box's left edge."""
        return [n * self.column_width for n in range(1, round(self.width / self.column_width))]

    @classmethod
    def of(cls, variable: Variable, with_states: bool) -> "Node":
        """A box that is just large enough, and not yet placed."""
        shown = variable.states if with_states else ()
        states = tuple(shortened(state, STATE_SIZE, _WIDEST_STATE) for state in shown)
        names = math.ceil(max((text_width(s, STATE_SIZE, bold=True) for s in states), default=0))
        columns = max(math.isqrt(len(states) // _ROWS_A_WIDTH), 1)
        rows = math.ceil(len(states) / columns)
        column = names + 3 * PADDING + _LEAST_BAR + NUMBER_WIDTH
        rows_width = columns * column - 2 * PADDING if states else 0
        room = max(rows_width, _WIDEST_TITLE)
        title = wrapped(variable.title, TITLE_SIZE, room, _MOST_TITLE_LINES)
        title_width = max(text_width(line, TITLE_SIZE, bold=True) for line in title)
        header = len(title) * TITLE_LINE + PADDING + (PADDING / 2 if states else 0)
        width = math.ceil(max(rows_width, title_width)) + 2 * PADDING
        height = header + rows * ROW + PADDING / 2
        return cls(
            variable.name, title, states, rows, width / columns, header, names, width, height
        )
