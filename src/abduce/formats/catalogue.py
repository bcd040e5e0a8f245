"""Which module reads and writes which kind of file."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from abduce.errors import AbduceError, listing
from abduce.model.factor_graph import FactorGraph, Model
from abduce.runtime.files import PathLike


class Format(NamedTuple):
    """A module of this package that has `read(bytes)` and `write(model)`."""

    module: str
    holds_factor_graphs: bool = False

    def read(self, data: bytes) -> Model:
        model: Model = import_module(f"abduce.formats.{self.module}").read(data)
        return model

    def write(self, model: Model) -> tuple[str, list[str]]:
        """The file's text, and a sentence for each thing that it could not hold."""
        if isinstance(model, FactorGraph) and not self.holds_factor_graphs:
            raise AbduceError("this format holds only Bayesian networks; save as .uai instead")
        text, notes = import_module(f"abduce.formats.{self.module}").write(model)
        return text, notes


FORMATS = {
    ".toml": Format("native_toml"),
    ".json": Format("native_json"),
    ".bif": Format("bif"),
    ".xmlbif": Format("xmlbif"),
    ".bifxml": Format("xmlbif"),
    ".xml": Format("xmlbif"),
    ".net": Format("net"),
    ".hugin": Format("net"),
    ".xdsl": Format("xdsl"),
    ".dne": Format("dne"),
    ".dnet": Format("dne"),
    ".dsc": Format("dsc"),
    ".uai": Format("uai", holds_factor_graphs=True),
}


def format_of(path: PathLike) -> Format:
    """The format that a file's suffix names, whatever its case, before any `.gz`."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix not in FORMATS:
        known = listing(FORMATS, most=len(FORMATS))
        raise AbduceError(f"the name must end in a model format's suffix: one of {known}")
    return FORMATS[suffix]
