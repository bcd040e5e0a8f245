import numpy as np
import pytest

from abduce import Network, Variable
from abduce.cases import open_cases


@pytest.fixture
def model():
    return Network(
        [
            Variable("pump", ["no", "yes"], label="Pump can be heard"),
            Variable("level", ["bas", "très élevé", "None"]),
            Variable("dose", ["0.5", "1", "1250.5"]),
        ]
    )


@pytest.fixture
def read(model, tmp_path):
    """The codes of a table, a list for each row. Text or bytes are saved as a file first."""

    def read(cases, name="log.csv", space=model):
        if isinstance(cases, str | bytes):
            content = cases.encode() if isinstance(cases, str) else cases
            (cases := tmp_path / name).write_bytes(content)
        source = open_cases(cases, space)
        names = [name for name in space.variables if name in source.column_of]
        return np.hstack([batch.codes for batch in source.batches(names)]).T.tolist()

    return read


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Make a short file span many blocks."""
    monkeypatch.setattr("abduce.cases.text.SMALL_BLOCK", 32)
    monkeypatch.setattr("abduce.cases.delimited.BLOCK_BYTES", 64)
