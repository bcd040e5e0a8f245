"""The reference data in `../shared`, which is read in place."""

import gzip
import json
import os
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"

needs_shared = pytest.mark.skipif(
    not DATA.is_dir() and not os.environ.get("CI"),
    reason="the reference data is not in ../shared/data",
)


def read_key(relative_path):
    return json.loads(gzip.decompress((DATA / relative_path).read_bytes()))
