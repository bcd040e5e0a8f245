"""Model files: one module a format, each imported only when it is used."""

import warnings

from abduce.errors import AbduceError, AbduceWarning
from abduce.formats.catalogue import format_of
from abduce.formats.storage import read_bytes, write_text
from abduce.model.factor_graph import FactorGraph, Model
from abduce.model.network import Network
from abduce.runtime.files import PathLike, about_file
from abduce.runtime.garbage import collector_paused

__all__ = ["load", "load_findings", "save"]


@collector_paused()
def load(path: PathLike) -> Model:
    """The model in a file, whose suffix names its format. The file may be gzipped.

    A Markov network loads as a `FactorGraph`, and anything else as a `Network`.
    """
    with about_file(path):
        data = read_bytes(path)
        return format_of(path).read(data)


def load_findings(path: PathLike) -> dict[str, str]:
    """The findings in a UAI `.evid` file, as `{variable: state}`. The file may be gzipped."""
    from abduce.formats.uai import read_findings

    with about_file(path):
        return read_findings(read_bytes(path))


def save(model: Model, path: PathLike) -> list[str]:
    """Write a model in the format that the suffix names, gzipped if `.gz` follows it.

    Returns a sentence for each thing that the format could not hold, such as a name or a role.
    Each is also issued as an `AbduceWarning`.
    """
    if not isinstance(model, (Network, FactorGraph)):
        raise AbduceError(f"save takes a model and then a path, not {model!r}")
    with about_file(path):
        text, notes = format_of(path).write(model)
        write_text(path, text)
    for note in notes:
        warnings.warn(note, AbduceWarning, stacklevel=2)
    return notes
