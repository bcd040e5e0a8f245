"""A picture of a model in Graphviz's DOT language."""

from html import escape

from abduce.drawing.cards import STATE_SIZE, Node
from abduce.drawing.layout import Layout
from abduce.drawing.looks import Bar, bars_of, look_of
from abduce.drawing.shapes import FAINT, LINE
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence
from abduce.model.text import printable, probability

_BAR = 50


def dot_of(placed: Layout, evidence: Evidence, posterior: Posterior | None) -> str:
    """The variables keep their names as node names. Whoever renders it lays it out afresh."""
    lines = [
        "digraph {",
        f'  node [shape=plain, fontname="Helvetica", fontsize={STATE_SIZE}]',
        f'  edge [color="{LINE}", arrowsize=0.8]',
        *(f"  {_id(n.name)} [label=<{_table(n, evidence, posterior)}>]" for n in placed.nodes),
        *(
            f"  {_id(edge.source)} -> {_id(edge.target)}{'' if edge.arrow else ' [dir=none]'}"
            for edge in placed.edges
        ),
        "}\n",
    ]
    return "\n".join(lines)


def _table(node: Node, evidence: Evidence, posterior: Posterior | None) -> str:
    variable = evidence.space.variables[node.name]
    look, bars = look_of(variable, evidence), bars_of(variable, evidence, posterior)
    title = f'<font color="{look.ink}"><b>{"<br/>".join(map(_text, node.title))}</b></font>'
    heading = f'<tr><td colspan="3" bgcolor="{look.heading}">{title}</td></tr>'
    rows = "".join(map(_row, node.states, bars))
    frame = f'border="{look.weight:g}" color="{look.outline}" cellborder="0" cellspacing="0"'
    return f'<table {frame} cellpadding="3">{heading}{rows}</table>'


def _row(state: str, bar: Bar) -> str:
    name = f'<td align="left">{_text(state)}</td>'
    if bar.probability is None:
        return f"<tr>{name}</tr>"
    filled = round(_BAR * bar.probability)
    parts = "".join(
        f'<td width="{width}" height="8" bgcolor="{colour}"></td>'
        for width, colour in ((filled, bar.colour), (_BAR - filled, FAINT))
        if width
    )
    size = f'fixedsize="true" width="{_BAR}" height="8"'
    track = f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{parts}</tr></table>'
    number = escape(probability(bar.probability))
    return f'<tr>{name}<td>{track}</td><td align="right">{number}</td></tr>'


def _text(text: str) -> str:
    r"""Graphviz expands \N and its like even in tables, and refuses an empty element."""
    return escape(text.replace("\\", "\\\\")) or " "


def _id(name: str) -> str:
    escaped = printable(name.replace("\\", "\\\\")).replace('"', '\\"')
    return f'"{escaped}"'
