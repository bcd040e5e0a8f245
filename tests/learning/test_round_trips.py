import numpy as np
import pandas as pd
import polars as pl
import pytest

import abduce
from abduce import Network, Variable


@pytest.mark.filterwarnings("ignore::abduce.AbduceWarning")
@pytest.mark.parametrize("suffix", ["net", "dne"])
def test_an_update_survives_a_format_that_holds_only_experience(tmp_path, suffix):
    grass = abduce.example("wet-grass")
    cases = abduce.sample(grass, 40)
    abduce.save(abduce.fit(grass, cases[:15]), path := tmp_path / f"grass.{suffix}")
    updated, at_once = (
        abduce.fit(abduce.load(path), cases[15:], update=True),
        abduce.fit(grass, cases),
    )
    for name in grass.variables:
        np.testing.assert_allclose(updated.table(name), at_once.table(name))


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
def test_what_a_blank_means_becomes_a_state_only_where_there_are_blanks(kind):
    cases = kind({"level": ["low", "high", "low"], "noise": ["hum", None, "knock"]})
    fitted = abduce.fit(Network([Variable("level"), Variable("noise")]), cases, blanks="no")
    assert fitted.states("level") == ("high", "low")
    assert fitted.states("noise") == ("hum", "knock", "no")
