"""The models that ship with the package."""

from pathlib import Path
from typing import cast

from abduce.errors import AbduceError, mend
from abduce.formats import load
from abduce.model.network import Network


def example_files() -> dict[str, Path]:
    """The file of each bundled model, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def example(name: str) -> Network:
    """A bundled model: "coffee", "mower", "burglary" or "wet-grass"."""
    files = example_files()
    if name not in files:
        raise AbduceError(f"no example {name!r}; {mend(str(name), files)}")
    return cast(Network, load(files[name]))
