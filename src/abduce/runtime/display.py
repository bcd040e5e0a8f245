"""Rich display in Jupyter."""

from importlib import import_module


class Displayable:
    """Shown as HTML in a notebook.

    Jupyter asks the value itself, while pictures belong to a higher layer. This is the one place
    that reaches upwards, and only when a notebook calls it.
    """

    __slots__ = ()

    def _repr_html_(self) -> str:
        return str(import_module("abduce.drawing.notebook").html_of(self))
