import gc
import math
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from abduce import AbduceError, Network, Variable
from abduce.cases import check_output, open_cases, write_table

FRAME = pl.DataFrame({"=id": ["007", "=1+1", "é,\t"], "p": [0.1 + 0.2, None, -math.inf]})
SUFFIXES = ["csv", "TSV", "csv.gz", "tsv.gz", "parquet", "xlsx"]


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_batches_make_one_table_with_nothing_lost(tmp_path, suffix):
    write_table(path := tmp_path / f"out.{suffix}", [FRAME.clear(), FRAME[:1], FRAME[1:]])
    if suffix == "parquet":
        assert pl.read_parquet(path).equals(FRAME)
    else:
        separator = "," if suffix.startswith("csv") else "\t"
        inert = pl.DataFrame({"'=id": ["007", "'=1+1", "é,\t"], "p": FRAME["p"]})
        assert pl.read_csv(path, separator=separator).equals(inert)


def test_only_formulas_get_an_apostrophe_and_they_read_back(tmp_path):
    states = ["=A1", "@SUM(1)", "-2+cmd|x", "-5", "+", "+44 20", "="]
    network = Network([Variable("v", states)])
    write_table(path := tmp_path / "out.csv", [pl.DataFrame({"v": states}, {"v": pl.Enum(states)})])
    assert path.read_text().splitlines()[1:] == [f"'{text}" for text in states[:3]] + states[3:]
    [batch] = open_cases(path, network).batches(["v"])
    assert batch.codes.tolist() == [list(range(7))]


def test_a_workbook_keeps_text_as_text_and_every_digit(tmp_path):
    write_table(path := tmp_path / "out.xlsx", [FRAME[:1], FRAME[1:]])
    sheet = openpyxl.load_workbook(path).active
    assert list(sheet.values) == [
        ("=id", "p"),
        ("007", 0.1 + 0.2),
        ("=1+1", None),
        ("é,\t", "-inf"),
    ]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_what_a_sheet_cannot_hold_is_refused(tmp_path):
    with pytest.raises(AbduceError, match="at most 1,048,576 rows"):
        write_table(tmp_path / "out.xlsx", [pl.DataFrame({"x": pl.zeros(2**20, eager=True)})])
    with pytest.raises(AbduceError, match="cannot hold the text"):
        write_table(tmp_path / "out.xlsx", [pl.DataFrame({"x": ["\x1b"]})])


def test_standard_output(capfd):
    write_table("-", [FRAME[:1], FRAME[1:2]])
    assert capfd.readouterr().out == "'=id,p\n007,0.30000000000000004\n'=1+1,\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_keeps_its_message(tmp_path, suffix):
    def batches():
        yield FRAME
        raise AbduceError("a bad row")

    (path := tmp_path / f"out.{suffix}").write_text("old")
    with pytest.raises(AbduceError, match=r"^a bad row$"):
        write_table(path, batches())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_is_called_that(tmp_path, suffix):
    (path := tmp_path / f"out.{suffix}").symlink_to("/dev/full")
    with pytest.raises(AbduceError, match=rf"out\.{suffix}: No space left on device$"):
        write_table(path, [pl.DataFrame({"x": pl.int_range(5000, eager=True).hash()})])
    gc.collect()


def test_an_unknown_suffix_is_refused_before_any_work():
    with pytest.raises(AbduceError, match=r"must end in one of \.csv"):
        check_output("out.txt")
