import csv
import gzip
import io
import random
import sys
import zipfile
from contextlib import suppress

import polars as pl
import pytest

from abduce import AbduceError, Network, Variable
from abduce.cases import open_cases

CLEAN = "pump,level,dose\nyes,bas,0.5\nno,très élevé,1\nyes,None,1250.5\n"
CODES = [[1, 0, 0], [0, 1, 1], [1, 2, 2]]


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace("très élevé", '"très élevé"').replace(",", " "),
    "lined up under a title": "// Pump, in May\n"
    + CLEAN.replace("très élevé", '"très élevé"').replace(",", "   ").replace("\n", " \n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "byte-order mark of a joined file": CLEAN.replace("\nno", "\n\ufeffno"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "empty lines at the end": CLEAN + "\n\n",
    "title": "pump\nExported by,Ann; 12 May\n\n" + CLEAN,
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",bas", ', "bas"').replace(",None", ', "None" '),
    "upper case": CLEAN.upper(),
    "booleans and 1.0": CLEAN.replace("yes", "TRUE").replace("no", "0.0").replace(",1\n", ",1.0\n"),
    "label": CLEAN.replace("pump", '"pump can be\nheard"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in one row": CLEAN.replace("0.5\nno", "0.5,\nno"),
    "other columns": 'dose,,note,level,pump\n.5,0,5" disk,bas,y\n1,1,"a,\nb",très élevé,n\n'
    '1250.5,2,3" disk,None,y\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"__MACOSX/._log.csv": "x", "README.txt": "x", "data/log.csv": CLEAN}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, form):
    assert read(SAVED_AS[form]) == CODES


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_result_does_not_depend_on_where_blocks_end(read, form, tiny_blocks):
    assert read(SAVED_AS[form]) == CODES


REFUSED = {
    "line 3, column 'pump': no state 'ues' in pump; did you mean 'yes'": CLEAN.replace("no", "ues"),
    "line 3 has 2 cells, but the header has 3": CLEAN.replace(",1\n", "\n"),
    "line 3 has 4 cells, but the header has 3": CLEAN.replace(",1\n", ",1,5\n"),
    "line 3 has 2 cells, but": "pump level dose\nno bas 1\nno  1\n",
    "two columns have the header 'pump'": CLEAN.replace("dose", "pump"),
    "'pump' and 'PUMP' both stand for": CLEAN.replace("dose", "PUMP"),
    "line 2: a quote is not closed": CLEAN.replace("bas", '"bas'),
    "line 3: a quote is not closed": 'pump,note\nno,\nno,"big\nyes,\nno,5" disk\n',
    "line 2 has 2 cells": 'pump,a,b\nno,"x ,"x"\n,""",\nno,,\n',
    "'1,000' could mark decimals or thousands": 'dose\n"1,000"\n',
    "it is empty": "\n \n",
    "not a table": b"\0\1\2\3",
    "not text in UTF-8": b"pump\n\x81\x8d\n",
    "damaged or cut short": gzip.compress(CLEAN.encode())[:-12],
    "several files .'a.csv', 'b.csv'": zipped({"a.csv": CLEAN, "b.csv": CLEAN}),
    "the archive is empty": zipped({}),
    "save it as .xlsx": b"\xd0\xcf\x11\xe0\xa1\xb1",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unclear_file_is_refused_with_the_cause(read, cause):
    with pytest.raises(AbduceError, match=f"log.csv: .*{cause}"):
        read(REFUSED[cause])


def test_a_missing_file_is_named(read, tmp_path):
    with pytest.raises(AbduceError, match=r"absent\.csv: No such file"):
        read(tmp_path / "absent.csv")


def test_a_line_past_the_limit_is_refused(read, tiny_blocks, monkeypatch):
    monkeypatch.setattr("abduce.cases.text.MAX_LINE_BYTES", 100)
    with pytest.raises(AbduceError, match="longer than the limit"):
        read("pump\n" + "y" * 1000)


def test_blanks_and_blank_rows_are_kept(read):
    assert read("pump,level\n?,NA\n\n , \n*,None\n") == [[-1, -1]] * 3 + [[-1, 2]]
    assert read("pump\n\nyes\n\n") == [[-1], [1], [-1]]
    assert read("pump,level\n") == []


def test_the_encoding_is_told_by_text_far_down_the_file(read):
    text = "level\n" + "bas\n" * 50_000 + "très élevé\n"
    assert read(text.encode("cp1252"))[-1] == read(text)[-1] == [1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("start", ['"', "#", "€", "§", "é", " ", "1"])
def test_symbols_do_not_confuse_the_encoding(read, encoding, start):
    space = Network([Variable("x", ["°±", "½€"])])
    assert read(f"{start * 2}\nx\n½€\n°±\n".encode(encoding), space=space) == [[1], [0]]


def test_cases_are_not_taken_for_the_header_where_variables_are_numbers(read):
    space = Network([Variable(str(name), ["0", "1"]) for name in range(3)])
    assert read("id,2\n1,0\n0,1\n", space=space) == [[0], [1]]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("oil level\nlow 1\nhigh 2\n", ("oil", "level")),
        ("oil level\nvery low\nhigh\n", ("oil level",)),
        ("oil level,note\nvery low,1\n", ("oil level", "note")),
    ],
)
def test_spaces_part_unknown_headers_only_if_they_part_every_row(model, tmp_path, text, columns):
    (path := tmp_path / "log.txt").write_text(text)
    assert open_cases(path, model).columns == columns


def test_text_that_begins_like_a_compressed_file(read):
    assert read("note,pump\nx^2,yes\n") == [[1]]


def test_standard_input_can_be_read_twice(model, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS["gzip"])))
    source = open_cases("-", model)
    for _ in range(2):
        assert [batch.codes.T.tolist() for batch in source.batches([*model.variables])] == [CODES]


@pytest.mark.parametrize("seed", range(40))
def test_awkward_cells_come_through_in_order_with_their_lines(model, tmp_path, tiny_blocks, seed):
    rng = random.Random(seed)
    notes = rng.sample(["007", "", " a ", 'say "hi"', "a,b;c", "two\nlines", "é", "\n\n", "'"], 3)
    spellings = {"yes": 1, "no": 0, "": -1, "?": -1, "Yes": 1, " 0": 0}
    rows = [[rng.choice([*spellings]), rng.choice(notes)] for _ in range(30)]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    with (path := tmp_path / "log.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=rng.choice(",;\t"), quoting=quoting)
        writer.writerows([["pump", "note"], *rows])

    source = open_cases(path, model)
    batches = list(source.batches(["pump"], carry=["note"]))
    carried = pl.concat(batch.carried for batch in batches)["note"].fill_null("")
    assert [code for b in batches for code in b.codes[0]] == [spellings[row[0]] for row in rows]
    assert carried.to_list() == [row[1] for row in rows]
    assert batches[-1].first_row + batches[-1].carried.height == len(rows)
    assert source.place(29) == f"line {31 + sum(row[1].count(chr(10)) for row in rows[:29])}"


def test_a_ragged_row_in_a_later_block_is_placed(read, tiny_blocks):
    with pytest.raises(AbduceError, match="line 62 has 1 cell"):
        read("pump,note\n" + 'no,"a\nb"\nyes,\n' * 20 + "yes\nno,\n")


ARFF = "@relation r\n@attribute pump {no,yes}\n@attribute 'dose' real\n@data\nno,1\n{0 'yes',1 1}\n"
JSON_LINES = '{"pump": true, "dose": 0.5}\n{"level": "bas", "id": [1]}\n'


@pytest.mark.parametrize(
    "original",
    [
        *(SAVED_AS[form] for form in ("utf-16", "gzip", "zip")),
        *(text.encode() for text in (SAVED_AS["other columns"], ARFF, JSON_LINES)),
    ],
    ids=["utf-16", "gzip", "zip", "csv", "arff", "jsonl"],
)
def test_a_damaged_file_ends_in_cases_or_in_our_error(read, original):
    rng = random.Random(0)
    for _ in range(120):
        content = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 2)] = [rng.choice(b"\"',;\n\r\0\xff{}\\% 1")]
        with suppress(AbduceError):
            read(bytes(content))
