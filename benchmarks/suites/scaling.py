"""How time and memory grow, and whether the limits hold."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import abduce
from abduce import Factor, FactorGraph, Network, Variable
from abduce.runtime.memory import in_bytes
from benchmarks.harness import COMMAND, Report, child
from benchmarks.timing import timed
from benchmarks.workloads import DATA, flat, leaf_cases, network_named

_MOST_GROWTH = 15


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for part in report.chosen(_PARTS):
            _PARTS[part](report, Path(folder))


def _band(variables: int, parents: int) -> Network:
    """Each variable depends on the few before it."""
    random = np.random.default_rng(0)
    families = ([f"x{j}" for j in range(max(0, i - parents), i)] for i in range(variables))
    return Network(
        Variable(f"x{i}", ["a", "b"], family, random.dirichlet([1, 1], [2] * len(family)))
        for i, family in enumerate(families)
    )


def _growth(report: Report, folder: Path) -> None:
    def query(method: Callable[[Network], Any], parents: int, size: int) -> Callable[[], object]:
        network, findings = _band(size, parents), {f"x{i}": "a" for i in range(0, size, 97)}
        return lambda: method(network).marginals(findings)

    def predicting(size: int) -> Callable[[], object]:
        network = network_named("hepar2")
        return partial(abduce.Engine(network).compile().predict, leaf_cases(network, size))

    def reading(size: int) -> Callable[[], object]:
        abduce.save(_band(size, 5), path := folder / f"{size}.bif")
        return partial(abduce.load, path)

    jobs: dict[str, tuple[Callable[[int], Callable[[], object]], int]] = {
        "Engine, planning included: variables of width 5": (
            partial(query, abduce.Engine, 5),
            2_000,
        ),
        "Sum-product: variables of a chain": (partial(query, abduce.SumProduct, 1), 2_000),
        "Pearl: variables of a chain": (partial(query, abduce.Pearl, 1), 2_000),
        "predict: rows of hepar2": (predicting, 50_000),
        "Reading BIF: variables": (reading, 2_000),
    }
    report.table("Growth", "Work", "Size", "Time", "At ten times the size", "Growth")
    for title, (prepare, size) in jobs.items():
        small, large = (timed(prepare(count))[0] for count in (size, 10 * size))
        report.row(title, f"{size:,}", small, large, f"{large / small:.1f}x")
        report.target(f"{title} grows {large / small:.0f}x", large / small <= _MOST_GROWTH)


def _memory(report: Report, folder: Path) -> None:
    report.table("Memory, of the whole process", "Work", "Time", "Peak")

    def measure(title: str, most: float, *arguments: object) -> str:
        done = child([*COMMAND, *arguments])
        assert done is not None
        report.row(title, done.seconds, in_bytes(done.peak_bytes))
        report.target(f"{title} took {in_bytes(done.peak_bytes)}", done.peak_bytes <= most)
        return done.output

    munin1 = DATA / "networks/munin1.bif.gz"
    output = measure(
        "munin1 with `--memory 500MB`", 5e8, "query", munin1, "--memory", "500MB", "--json"
    )
    found = [p for marginal in json.loads(output)["marginals"].values() for p in marginal.values()]
    report.check(
        "munin1 in 500 MB", found, flat(abduce.Engine(network_named("munin1")).marginals())
    )
    cases, answers = folder / "cases.csv", folder / "answers.parquet"
    for rows in (5_000_000, 50_000_000):
        child([*COMMAND, "sample", "coffee", "-n", rows, "-o", cases])
        measure(
            f"`fit`, {rows:,} rows of CSV", 1e9, "fit", "coffee", cases, "-o", folder / "m.toml"
        )
        measure(
            f"`predict`, {rows:,} rows of CSV",
            1e9,
            "predict",
            "coffee",
            cases,
            "-t",
            "dp",
            "-o",
            answers,
        )


def _refusal(report: Report, folder: Path) -> None:
    edges = [((r, c), (r + 1, c)) for r, c in product(range(39), range(40))]
    edges += [(start[::-1], end[::-1]) for start, end in edges]
    grid = FactorGraph(
        Factor({str(end): [0, 1] for end in edge}, [[2, 1], [1, 2]]) for edge in edges
    )

    def is_refused() -> bool:
        try:
            abduce.Engine(grid).marginals()
        except abduce.TooCostly:
            return True
        return False

    seconds, refused = timed(is_refused)
    print(f"\nA 40 by 40 grid is {'refused' if refused else 'answered'} in {seconds:.1f} s.")
    report.target(f"the grid took {seconds:.0f} s", refused and seconds < 10)


_PARTS = {"growth": _growth, "memory": _memory, "refusal": _refusal}
