import gzip
import sys

import openpyxl
import polars as pl
import pytest

from abduce import AbduceError, Network, Variable
from abduce.cases import excel, open_cases

from support.shared import DATA, needs_shared

ROWS = [["pump", "level", "dose"], [True, "bas", 0.5], ["No", "très élevé", 1]]
CODES = [[1, 0, 0], [0, 1, 1]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return workbook


def test_the_sheet_with_the_cases_is_found(read, workbook):
    legend = [["pump", "whether it hums"], ["dose", "in grams"]]
    log = [["Repairs in May"], [], *([None, *row] for row in ROWS)]
    assert read(workbook(legend=legend, log=log, hidden=ROWS)) == CODES


def test_empty_rows_of_a_sheet_count_only_between_cases(read, workbook):
    assert read(workbook(log=[*ROWS[:2], [], ["n"], [""], [""]])) == [
        CODES[0],
        [-1, -1, -1],
        [0, -1, -1],
    ]


def test_workbook_errors_name_the_cause(read, workbook):
    with pytest.raises(AbduceError, match=r"several sheets could hold the cases \('may', 'june'\)"):
        read(workbook(may=ROWS, june=ROWS))
    with pytest.raises(AbduceError, match="sheet 'log', row 5, column 'pump': no state '#REF!'"):
        read(workbook(log=[["Title"], *ROWS, ["#REF!"]]))
    with pytest.raises(AbduceError, match="the workbook is empty"):
        read(workbook())


def test_excel_says_which_extra_it_needs(read, workbook, monkeypatch):
    path = workbook(log=ROWS)
    excel.require_openpyxl.cache_clear()
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(AbduceError, match="abduce's extra 'excel'"):
        read(path)


def test_arff_values_may_be_parted_by_white_space(read):
    space = Network([Variable("a", ["x", "y, z"]), Variable("b", ["it's", "w"])])
    head = "@relation r\n@attribute a {x 'y, z'}\n@attribute b {it's, w}\n@data\n"
    rows = "'y, z'  w % a, b\nx\t?\n{1 w}\nx,it's\n"
    assert read(head + rows, space=space) == [[1, 1], [0, -1], [0, 1], [0, 0]]


def test_parquet(read, model, tmp_path):
    path = tmp_path / "log[1].parquet"
    pl.DataFrame({"pump": [True, None], "*": [1, 2], "dose": [0.5, 7]}).write_parquet(path)
    source = open_cases(path, model)
    [batch] = source.batches(["pump"], carry=["*"])
    assert (batch.codes.tolist(), batch.carried.rows()) == ([[1, -1]], [(1,), (2,)])
    assert source.estimated_rows() == 2
    with pytest.raises(AbduceError, match=r"row 2, column 'dose': no state '7\.0'"):
        read(gzip.compress(path.read_bytes()))
    with pytest.raises(AbduceError, match="cannot be read"):
        read(path.read_bytes()[:-20])


def test_json_lines_may_leave_keys_out(read):
    text = '{"pump": true}\n\n{"dose": 1.0, "level": null, "pump": "no"}\n'
    assert read(text) == [[1, -1, -1], [0, -1, 1]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"pump": ', "one whole object on each line"),
        ("[1]", "one whole object on each line"),
        ('{"pump": 0, "pump": 1}', "'pump' is listed twice"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["cut", "list", "twice", "deep"],
)
def test_bad_json_lines(read, line, cause):
    with pytest.raises(AbduceError, match=f"line 2: .*{cause}"):
        read('{"pump": 1}\n' + line)


ARFF = """% A log.
@RELATION log
@attribute pump {yes, no}
@ATTRIBUTE 'level' { 'bas', "très élevé"}
@attribute note string
@data
no, 'très élevé', 'it\\'s 5%, or so' % A remark.
% Another.
?,"bas",?
{1 'très élevé', 2 x}
"""


def test_arff(read, model, tmp_path):
    assert read(ARFF) == [[0, 1], [-1, 0], [1, 1]]
    [batch] = open_cases(tmp_path / "log.csv", model).batches([], carry=["note"])
    assert batch.carried["note"].to_list() == ["it's 5%, or so", None, "x"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("no,bas", " has 2 cells"), ("no,'bas,x", ": a quote"), ("{3 x}", ": a sparse row")],
)
def test_bad_arff_rows(read, row, cause):
    with pytest.raises(AbduceError, match=f"line 11{cause}"):
        read(ARFF + row)


@needs_shared
def test_the_voting_records(read):
    space = Network([Variable("Class", ["democrat", "republican"])])
    parties = read(DATA / "cases" / "vote.arff", space=space)
    assert (parties.count([0]), parties.count([1])) == (267, 168)
