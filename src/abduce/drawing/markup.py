"""Pieces of HTML for a notebook. They take its colours, so that they suit a light or a dark one."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

from abduce.drawing.picture import Picture
from abduce.drawing.shapes import BLUE
from abduce.model.text import MOST_ROWS, printable, probability


class Html(str):
    """Markup. Any other string is text, and is escaped wherever it is put."""

    __slots__ = ()


def element(tag: str, *content: str, style: str = "") -> Html:
    inner = "".join(part if isinstance(part, Html) else escape(printable(part)) for part in content)
    styled = f' style="{style}"' if style else ""
    return Html(f"<{tag}{styled}>{inner}</{tag}>")


def whole(*content: str) -> str:
    """The outermost element, in which dollar signs are not taken for mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{element("div", *content)}</div>'


def heading(text: str) -> Html:
    return element("p", element("strong", text), style="margin:0.8em 0 0.3em")


def folded(title: str, *content: str) -> Html:
    """Content that opens on a click."""
    return element("details", element("summary", title, style="cursor:pointer"), *content)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], count: int) -> Html:
    """The first of `count` rows, which are made only as they are needed. Empty columns go."""
    shown = list(islice(rows, MOST_ROWS))
    used = [i for i in range(len(header)) if any(row[i] for row in shown)]

    def line(tag: str, cells: Sequence[str]) -> Html:
        style = "text-align:left;padding:0.25em 0.7em;font-variant-numeric:tabular-nums"
        return element("tr", *(element(tag, cells[i], style=style) for i in used))

    body = element("tbody", *(line("td", row) for row in shown))
    grid = element("table", element("thead", line("th", header)), body, style="margin-left:0")
    rest = [element("p", f"... and {count - len(shown):,} more")] if count > len(shown) else []
    return element("div", grid, *rest, style="overflow-x:auto")


def bar(share: float, colour: str = BLUE) -> Html:
    """A probability as a length and as a number."""
    filled = element(
        "span", style=f"display:block;height:100%;width:{share:.1%};background:{colour}"
    )
    track = "display:inline-block;width:7em;height:0.7em;margin-right:0.6em;background:#8792a240"
    parts = element("span", filled, style=track), probability(share)
    return element("span", *parts, style="white-space:nowrap")


def image(picture: Picture) -> Html:
    """As an image, since a notebook that is not yet trusted drops inline SVG."""
    data = base64.b64encode(picture.svg.encode()).decode()
    return Html(
        f'<img src="data:image/svg+xml;base64,{data}" alt="{escape(picture.description)}" '
        'style="max-width:100%;vertical-align:top">'
    )
