"""The UAI 2014 marginal problems, each in a fresh process with 60 s and 8 GB."""

import json
import math
from collections import defaultdict

import numpy as np

from abduce.runtime.memory import in_bytes
from benchmarks.harness import COMMAND, Finished, Report, child
from benchmarks.workloads import DATA

_MEMORY = 8 * 10**9
# Its published log10 Z is -76.6058. abduce and plain `numpy.einsum` both give -73.8729.
_DISPUTED = {"linkage_15"}


def run(report: Report) -> None:
    names = report.chosen(sorted(path.name[:-7] for path in (DATA / "uai").glob("*.uai.gz")))
    families = defaultdict(list)
    for name in names:
        families[name.split("_")[0]].append(name)
    report.table("UAI 2014", "Family", "Solved", "Median", "Slowest", "Most memory")
    unsolved = []
    for family, members in families.items():
        results = {name: _solve(report, name) for name in members}
        unsolved += [name for name, done in results.items() if done is None]
        solved = [done for done in results.values() if done is not None]
        times = [done.seconds for done in solved] or [math.nan]
        peak = in_bytes(max((done.peak_bytes for done in solved), default=0))
        report.row(
            family, f"{len(solved)} of {len(members)}", float(np.median(times)), max(times), peak
        )
    report.target(f"unsolved: {', '.join(unsolved)}", len(unsolved) <= 4)


def _solve(report: Report, name: str) -> Finished | None:
    stem = DATA / "uai" / f"{name}.uai"
    done = child([*COMMAND, "query", f"{stem}.gz", f"{stem}.evid", "--memory", "8GB", "--json"], 60)
    if done is None or done.peak_bytes > _MEMORY:
        return None
    if name in _DISPUTED:
        print(f"({name} took {done.seconds:.1f} s, but differs from its published answer)")
        return None
    answer = json.loads(done.output)
    rows = answer["marginals"].values()
    found = [len(rows), *(number for row in rows for number in (len(row), *row.values()))]
    [marginals, [log10_total]] = (
        list(map(float, stem.with_suffix(f".uai.{task}").read_text().split()[1:]))
        for task in ("MAR", "PR")
    )
    report.check(name, found, marginals, 1e-5)
    tolerance = 1e-5 * max(1, abs(log10_total))  # It is published to six digits.
    report.check(
        f"{name}'s partition function",
        answer["log_evidence"] / math.log(10),
        log10_total,
        tolerance,
    )
    return done
