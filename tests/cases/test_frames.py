import numpy as np
import pandas as pd
import polars as pl
import pytest

from abduce import AbduceError, Network, Variable
from abduce.cases import open_cases

YES_NO_BLANK = {
    "text": pl.Series([" Yes", "no", "?"]),
    "enum": pl.Series(["yes", "no", None], dtype=pl.Enum(["no", "yes"])),
    "enum in another order": pl.Series(["yes", "no", None], dtype=pl.Enum(["yes", "unused", "no"])),
    "categorical": pl.Series(["yes", "no", None], dtype=pl.Categorical),
    "boolean": pl.Series([True, False, None]),
    "integer": pl.Series([1, 0, None]),
    "float": pl.Series([1, -0.0, np.nan], dtype=pl.Float32),
}
KINDS = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "pandas on arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "arrow": pl.DataFrame.to_arrow,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", YES_NO_BLANK)
def test_every_type_of_column_in_every_kind_of_frame(read, kind, dtype):
    frame = pl.DataFrame({"pump": YES_NO_BLANK[dtype]})
    assert read(KINDS[kind](frame)) == [[1], [0], [-1]]
    assert read(KINDS[kind](frame.clear())) == []


@pytest.mark.parametrize("kind", KINDS)
def test_results_come_back_in_the_kind_of_frame_that_was_given(model, kind):
    frame = KINDS[kind](pl.DataFrame({"id": ["007", "008"], "pump": [0, 1]}))
    source = open_cases(frame, model)
    [batch] = source.batches([], carry=["ID"])
    assert batch.codes.shape == (0, 2)
    result = source.like_input(batch.carried.with_columns(p=pl.Series([0.25, None])))
    assert type(result) is type(frame)
    rows = result.collect() if kind == "lazy" else pl.DataFrame(result)
    assert rows.rows() == [("007", 0.25), ("008", None)]


def test_pandas_keeps_its_index_and_types_and_can_be_edited(model):
    frame = pd.DataFrame({"id": pd.array([2**60, None]), "mixed": [1, "a"]}, index=["b", "b"])
    source = open_cases(frame, model)
    [batch] = source.batches([], carry=["id", "mixed"])
    result = source.like_input(batch.carried.with_columns(p=0.5))
    pd.testing.assert_frame_equal(result, frame.assign(p=0.5))
    result.iloc[0, 2] = 1


def test_mixed_objects_and_the_place_of_a_bad_one(read):
    assert read(pd.DataFrame({"pump": ["y", 0, 1.0, pd.NA]})) == [[1], [0], [1], [-1]]
    with pytest.raises(AbduceError, match="the row with index 'b', column 'pump': no state 2 in"):
        read(pd.DataFrame({"pump": [1, 2]}, index=["a", "b"]))
    for frame in (pd.DataFrame, pl.DataFrame):
        with pytest.raises(AbduceError, match=r"row 0 \(counting from 0\), column 'pump'"):
            read(frame({"pump": [[1], [0]]}))


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32, ">i4", str, bytes, object])
def test_a_matrix_holds_values_and_not_indices(read, dtype):
    space = Network([Variable("a", ["2", "1", "0"]), Variable("b", ["yes", "no"])])
    assert read(np.array([[0, 1], [2, 0]]).astype(dtype), space=space) == [[2, 0], [0, 1]]


def test_other_matrices(read):
    assert read(np.ma.array([[1, 9, 1]], mask=[[0, 1, 0]])) == [[1, -1, 1]]
    assert read(np.array([(1, 0.5)], dtype=[("pump", int), ("dose", float)])) == [[1, 0]]
    with pytest.raises(AbduceError, match="no state 0 in level"):
        read(np.array([[0, 0, 1]]))
    with pytest.raises(AbduceError, match=r"needs 3 columns .* shape \(2, 2\)"):
        read(np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("states", "dtype"),
    [(9, np.int8), (128, np.int8), (129, np.int16), (255, np.int16), (256, np.int16)],
)
@pytest.mark.parametrize("step", [1, -1])
def test_codes_are_as_narrow_as_the_states_allow(states, dtype, step):
    names = [str(code) for code in range(states)]
    space = Network([Variable("x", names)])
    for column in (pl.Enum(names[::step]), pl.String, pl.Int64):
        frame = pl.DataFrame({"x": [*names, None]}).cast({"x": column})
        [batch] = open_cases(frame, space).batches(["x"])
        assert batch.codes.dtype == dtype
        assert batch.codes.flags.c_contiguous
        assert batch.codes.tolist() == [[*range(states), -1]]


@pytest.mark.parametrize("cases", [None, [[0, 1]], pl.Series([1])])
def test_what_is_not_a_table_is_refused(model, cases):
    with pytest.raises(AbduceError, match="cases must be a path"):
        open_cases(cases, model)


@pytest.mark.parametrize(
    ("header", "variable", "is_slip"),
    [
        ("pressur", "pressure", True),
        ("Water Level", "water_level", True),
        ("ph", "hp", True),
        ("id", "dp", False),
        ("case", "cause", False),
        ("x10", "x1", False),
        ("sensor_2", "sensor_1", False),
        ("sensor_b", "sensor_a", False),
        ("pressure_date", "pressure", False),
    ],
)
def test_near_misses(header, variable, is_slip):
    source = open_cases(pl.DataFrame({header: [1]}), Network([Variable(variable)]))
    assert source.other_columns == (header,)
    source.check_near_misses([variable], exempt=[header])
    if is_slip:
        with pytest.raises(AbduceError, match=f"did you mean '{variable}'"):
            source.check_near_misses([variable])
    else:
        source.check_near_misses([variable])


def test_numbered_headers_are_not_compared_with_every_name(monkeypatch):
    compared = []
    monkeypatch.setattr(
        "abduce.cases.slips.closest", lambda word, choices, likeness: compared.extend(choices)
    )
    network = Network(Variable(f"valve_{number}") for number in range(300))
    frame = pl.DataFrame({f"other_{number}": [1] for number in range(300)})
    open_cases(frame, network).check_near_misses(network.variables)
    assert len(compared) == 300
