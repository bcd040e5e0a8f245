"""A finished picture, and the files that it can be written to."""

from dataclasses import dataclass
from pathlib import Path

from abduce.drawing.rendering import rendered
from abduce.drawing.shapes import PAPER, Box, Shape
from abduce.drawing.svg import svg_of
from abduce.errors import AbduceError, listing
from abduce.runtime.files import PathLike, about_file, replacing

_KINDS = {".svg": "svg", ".png": "png", ".pdf": "pdf"}
_GRAPH_KINDS = _KINDS | {".dot": "dot", ".gv": "dot"}


def kind_of(path: PathLike, is_graph: bool) -> str:
    """The format that a file's name asks for. Only a picture of a graph can be DOT."""
    kinds = _GRAPH_KINDS if is_graph else _KINDS
    kind = kinds.get(Path(path).suffix.lower())
    if kind is None:
        raise AbduceError(f"{path}: the picture's name must end in one of {listing(kinds)}")
    return kind


@dataclass(frozen=True)
class Picture:
    """Shapes on white paper. Jupyter shows it, and `save` writes it.

    Attributes:
        description: What it shows, for a reader who cannot see it.
        dot: For a graph, the same in Graphviz's language, without a layout.
    """

    description: str
    width: float
    height: float
    shapes: tuple[Shape, ...]
    dot: str | None = None

    @property
    def svg(self) -> str:
        return svg_of(self._on_paper, self.width, self.height, self.description)

    def save(self, path: PathLike) -> None:
        """Write SVG, PNG, PDF or DOT, by the name's suffix, whole or not at all."""
        kind = kind_of(path, is_graph=self.dot is not None)
        if kind in ("png", "pdf"):
            content = rendered(self._on_paper, self.width, self.height, kind)
        else:
            content = (self.dot if kind == "dot" and self.dot else self.svg).encode()
        with about_file(path), replacing(path) as stream:
            stream.write(content)

    def to_dict(self) -> dict[str, object]:
        return {"description": self.description, "width": self.width, "height": self.height}

    def __repr__(self) -> str:
        return f"Picture: {self.description} ({self.width:,.0f} by {self.height:,.0f} pixels)"

    def _repr_svg_(self) -> str:
        return self.svg

    @property
    def _on_paper(self) -> tuple[Shape, ...]:
        return Box(0, 0, self.width, self.height, PAPER), *self.shapes
