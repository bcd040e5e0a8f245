"""Counting, EM, structure search and classification."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import abduce
from abduce.cases import open_cases
from abduce.learning.classifier import NetworkClassifier
from abduce.model.space import StateSpace
from benchmarks.harness import VERSUS, Report, bnlearn, peer
from benchmarks.timing import timed
from benchmarks.workloads import DATA, network_named, tables_of, unpacked, with_blanks

Arcs = list[tuple[str, str]]

_SEEDS = 0, 1, 2


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for part in report.chosen(_PARTS):
            _PARTS[part](report, Path(folder))


def _counting(report: Report, folder: Path) -> None:
    report.table("Fitting alarm", *VERSUS)
    alarm, path = network_named("alarm"), folder / "cases.csv"
    cases = abduce.sample(alarm, 262_144)
    cases.write_csv(path)
    expected = np.sort(abduce.fit(alarm, cases, estimate="likelihood").table("BP"), axis=None)
    by_pgmpy, table = peer("pgmpy_jobs.fit_file", tables_of(alarm), str(path), "BP")
    report.check("fit by pgmpy", expected, table)
    by_bnlearn, lines = bnlearn("fit", unpacked("alarm", folder), path, "BP")
    report.check("fit by bnlearn", expected, list(map(float, lines)))
    for what, source, who, theirs, target in (
        ("262,144 rows of CSV", path, "pgmpy", by_pgmpy, 3),
        ("the same as a Polars frame", cases, "bnlearn", by_bnlearn, 5),
        (
            "the same as a pandas frame",
            cases.cast(pl.String).to_pandas().astype("category"),
            "bnlearn",
            by_bnlearn,
            5,
        ),
    ):
        ours, fitted = timed(partial(abduce.fit, alarm, source, estimate="likelihood"))
        report.check(what, np.sort(fitted.table("BP"), axis=None), expected)
        report.versus(what, ours, who, theirs, target)


def _em(report: Report, folder: Path) -> None:
    """Each side's whole call, set-up included, divided by its iterations."""
    report.table("EM on alarm", *VERSUS)
    alarm, path = network_named("alarm"), folder / "blanks.csv"
    cases = with_blanks(abduce.sample(alarm, 5000), 0.2)
    cases.write_csv(path, null_value="?")
    ours, fitted = timed(partial(abduce.fit, alarm, cases, max_iterations=50, tolerance=0))
    report.check("EM", fitted.table("HYPOVOLEMIA"), alarm.table("HYPOVOLEMIA"), 0.02)
    assert fitted.fit_report is not None
    assert fitted.fit_report.em is not None
    theirs, _ = peer("agrum.em_iteration", tables_of(alarm), str(path))
    ours /= fitted.fit_report.em.iterations
    report.versus("an iteration, 5,000 rows, 20% blank", ours, "pyAgrum", theirs, 1000)


def _arcs_of(network: abduce.Network) -> Arcs:
    return [(parent, name) for name in network.variables for parent in network.parents(name)]


def _judged(name: str, cases: Path, arcs: Arcs) -> tuple[float, int]:
    """By bnlearn: the graph's BIC less the true graph's, and its distance from that graph."""
    path = cases.with_suffix(".arcs")
    path.write_text("".join(f"{parent} {child}\n" for parent, child in arcs))
    _, (found, true, distance) = bnlearn("judge", unpacked(name, cases.parent), cases, path)
    return float(found) - float(true), int(distance)


def _by_bnlearn(name: str, cases: Path) -> tuple[float, Arcs]:
    seconds, lines = bnlearn("hill_climbing", unpacked(name, cases.parent), cases)
    return seconds, [(parent, child) for parent, child in map(str.split, lines)]


def _hill_climbing(report: Report, folder: Path) -> None:
    columns = "BIC over the true graph's", "The peer's"
    report.table("Hill climbing with BIC, 20,000 rows", *VERSUS, *columns)
    ratios, path = [], folder / "cases.csv"
    for name in ("alarm", "hepar2", "andes"):
        cases = abduce.sample(network_named(name), 20_000)
        cases.write_csv(path)
        ours, learned = timed(partial(abduce.learn, cases, search="hill-climbing"))
        by_agrum = peer("agrum.hill_climbing", tables_of(network_named(name)), str(path))
        (theirs, arcs), who = min((by_agrum, "pyAgrum"), (_by_bnlearn(name, path), "bnlearn"))
        ratios.append(theirs / ours)
        gaps = (f"{_judged(name, path, found)[0]:+,.0f}" for found in (_arcs_of(learned), arcs))
        report.row(name, ours, who, theirs, report.ratio(name, ratios[-1]), *gaps)
    report.mean("Hill climbing", ratios, 10)


def _default_search(report: Report, folder: Path) -> None:
    columns = "Time", "BIC over the true graph's", "Distance"
    report.table(
        f"The default search, 20,000 rows, mean of {len(_SEEDS)} seeds",
        *("Network", *columns, *(f"bnlearn's hc: {column}" for column in columns)),
    )
    totals, path = np.zeros(6), folder / "cases.csv"
    for name in ("alarm", "insurance", "win95pts", "andes"):
        results = []
        for seed in _SEEDS:
            cases = abduce.sample(network_named(name), 20_000, seed)
            cases.write_csv(path)
            ours, learned = timed(partial(abduce.learn, cases), 0.1)
            theirs, arcs = _by_bnlearn(name, path)
            gap, distance = _judged(name, path, _arcs_of(learned))
            report.target(f"{name}, seed {seed}: BIC {gap:.1f} below the truth", gap > -1e-6)
            results.append((ours, gap, distance, theirs, *_judged(name, path, arcs)))
        means = np.mean(results, axis=0)
        totals += means
        halves = means.reshape(2, 3).tolist()
        report.row(name, *(c for t, gap, far in halves for c in (t, f"{gap:+,.0f}", f"{far:.1f}")))
    report.target("the default search is slower than bnlearn's", totals[0] <= totals[3])
    report.target("the default search's distance is over half", totals[2] <= totals[5] / 2)


def _classification(report: Report, folder: Path) -> None:
    report.table("Ten-fold accuracy", "Table", "abduce", "Categorical naive Bayes", "Random forest")
    for name in ("soybean", "vote"):
        source = open_cases(DATA / f"cases/{name}.arff", StateSpace([]))
        table = pl.concat(batch.carried for batch in source.batches([], source.columns))
        features, labels = table[:, :-1], table[:, -1].to_numpy()
        words = features.fill_null("?").to_numpy()  # To the others, a blank is one more value.
        codes = OrdinalEncoder().fit_transform(words)
        forest = RandomForestClassifier(random_state=0)
        entrants = (
            (NetworkClassifier(), features),
            (CategoricalNB(min_categories=codes.max(axis=0).astype(int) + 1), codes),
            (make_pipeline(OneHotEncoder(handle_unknown="ignore"), forest), words),
        )
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        scores = (cross_val_score(model, x, labels, cv=folds).mean() for model, x in entrants)
        report.row(name, *(f"{score:.1%}" for score in scores))


_PARTS = {
    "counting": _counting,
    "em": _em,
    "hill-climbing": _hill_climbing,
    "search": _default_search,
    "classification": _classification,
}
