import math

import numpy as np
import pandas as pd
import pytest

from abduce import AbduceError
from abduce.model.matching import BLANK, matcher_for


@pytest.mark.parametrize(
    ("states", "values", "code"),
    [
        (("a", "A"), ["A"], 1),
        (("low", "Très élevé"), [" très ÉLEVÉ "], 1),
        (("2", "1", "0"), [0, 0.0, "00", "0.0", np.int8(0), np.float32(0)], 2),
        (("yes", "no"), [True, np.True_, 1, 1.0, "1", "y", "TRUE"], 0),
        (("0", "1"), [True, "yes"], 1),
        (("NA", "EU"), ["NA", "na"], 0),
        (("Some", "None"), ["None"], 1),
        (("Some", "None"), [None, math.nan, pd.NA, "", " ", "?", "*", "NA", "N/A"], BLANK),
        (("9007199254740992", "9007199254740993"), [9007199254740993, "9007199254740993.0"], 1),
    ],
)
def test_matching(states, values, code):
    assert [matcher_for(states).code(value, "v") for value in values] == [code] * len(values)


@pytest.mark.parametrize(
    ("states", "value", "message"),
    [
        (("low", "high"), 0, "no state 0 in v"),
        (("low", "high"), "None", "no state 'None'"),
        (("1", "2", "3"), True, "no state True"),
        (("yes", "no", "maybe"), 1, "no state 1"),
        (("ab", "AB"), "Ab", "could be any of the states 'ab', 'AB'"),
        (("1.0", "01"), 1, "could be any"),
    ],
)
def test_no_guessing(states, value, message):
    with pytest.raises(AbduceError, match=message):
        matcher_for(states).code(value, "v")
