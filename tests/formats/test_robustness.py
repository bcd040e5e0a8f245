"""Files that were saved another way, damaged, or are past the limits."""

import gzip
import random
import re
import subprocess
import sys
import warnings

import pytest

import abduce
from abduce.formats import limits

SUFFIXES = ["toml", "json", "bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai"]
INSERTS = [
    *"{}()[]<>\"'\\;,|=:%#&@*/-.\n\0",
    *["/*", "//", "nan", "inf", "1e999", "1e308", "-1", "0", "1", "9" * 30, "é", "²", "true", "[]"],
    *["default", "table", "function: max;", "levels = (0, 1);", "numstates = 2;", "null", "{}"],
]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends(saved, load_text, pump, suffix, encoding, line_end):
    path, _ = saved(pump.edit("seal", label="Joint d\u2019étanchéité, 5 €"), suffix)
    text = f"\n{path.read_text('utf-8')}\n".replace("\n", line_end)
    assert load_text(suffix, text, encoding) == abduce.load(path)


def mutated(text, rng):
    pieces = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        pieces[at : at + rng.choice([0, 1, 1, 1, 6])] = rng.choice(
            [[""], [rng.choice(INSERTS)], [pieces[other]], pieces[other : other + 20]]
        )
    return "".join(pieces[: rng.randrange(len(pieces))] if rng.random() < 0.05 else pieces)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_mutations_end_in_a_model_or_our_error(saved, load_text, pump, suffix):
    rng, refused = random.Random(suffix), 0
    text = saved(pump, suffix)[0].read_text()
    for _ in range(1000):
        try:
            with warnings.catch_warnings(action="ignore", category=abduce.AbduceWarning):
                load_text(suffix, mutated(text, rng))
        except abduce.AbduceError:
            refused += 1
    assert 400 < refused < 1000


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("text", ["", " \n", "\0\1\2"])
def test_files_with_no_model_are_refused(refusal, suffix, text):
    assert refusal(suffix, text)


def test_paths_that_hold_no_model(tmp_path):
    (tmp_path / "cut.bif.gz").write_bytes(gzip.compress(b"network n {}")[:-6])
    (tmp_path / "notes.txt").write_text("")
    (tmp_path / "binary.bif").write_bytes(b"\x81\x8d\xff")
    for name, message in {
        "absent.bif": "No such file",
        "cut.bif.gz": "damaged or cut short",
        "notes.txt": r"one of \.toml, \.json, \.bif",
        "binary.bif": "not text",
    }.items():
        with pytest.raises(abduce.AbduceError, match=f"{name}: .*{message}"):
            abduce.load(tmp_path / name)


def test_size_is_limited_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    (tmp_path / "large.bif.gz").write_bytes(gzip.compress(b" " * 1001))
    with pytest.raises(abduce.AbduceError, match="past the limit of 1,000 bytes"):
        abduce.load(tmp_path / "large.bif.gz")


def wide_bif(parents, children):
    names = [f"v{i}" for i in range(parents + children)]
    given = ["" if i < parents else f"| {' '.join(names[:parents])}" for i in range(len(names))]
    return "".join(
        f"variable {name} {{ type discrete [2] {{ a, b }}; }}"
        f"probability ({name} {its_parents}) {{ default 1 0; }}"
        for name, its_parents in zip(names, given, strict=True)
    )


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("bif", wide_bif(40, 1), "v40: the model is past the limit of 100,000,000 table entries"),
        ("bif", wide_bif(22, 20), "past the limit of 100,000,000 table entries"),
        ("bif", "network n " + "{" * 1000, "the nesting is past the limit"),
        ("xdsl", "<a>" * 1000, "the nesting is past the limit"),
        ("uai", "MARKOV 1 1e12 0", "past the limit of 2,000,000 states"),
        ("uai", "MARKOV 1e12 2", "the file ends before"),
        ("dne", "bnet n { node a { numstates = 1e12; }; };", "past the limit of 2,000,000 states"),
        ("xml", '<!DOCTYPE BIF [<!ENTITY a "b">]><BIF>&a;</BIF>', "entities are not expanded"),
        ("xml", '<!DOCTYPE BIF SYSTEM "absent.dtd"><BIF>&a;</BIF>', "entities are not expanded"),
    ],
    ids=lambda text: text[:20],
)
def test_limits(refusal, suffix, text, message):
    assert message in refusal(suffix, text)


def test_loading_imports_no_heavy_library_and_no_other_format(saved, pump):
    code = "import abduce, sys; abduce.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, saved(pump, "bif")[0]]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "abduce.formats.bif" in modules
    assert not {"numba", "polars", "msgspec", "abduce.formats.xmlbif"} & set(modules)
