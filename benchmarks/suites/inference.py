"""All marginals given half of the leaves: one case a call, and a table of cases."""

import time
from functools import partial
from typing import Any

import abduce
from abduce.runtime.arrays import Floats
from benchmarks.harness import Report, peer
from benchmarks.peers import Findings, Tables
from benchmarks.timing import time_a_case, timed
from benchmarks.workloads import NETWORKS, as_findings, flat, leaf_cases, network_named, tables_of

_RESULT_BYTES = 10**9
_PEER_SECONDS = 60


def run(report: Report) -> None:
    columns = "Fastest peer", "Its time", "Compile", "Single", "Ratio", "Batch", "Ratio", "Distinct"
    report.table("Time a case", "Network", *columns)
    singles, batches = [], []
    abduce.Engine(abduce.example("coffee")).compile()  # Loading the kernels is no network's cost.
    for name in report.chosen(NETWORKS):
        network = network_named(name)
        findings = as_findings(leaf_cases(network, 1000))
        start = time.perf_counter()
        engine = abduce.Engine(network).compile()
        compiling = time.perf_counter() - start
        first = flat(engine.marginals(findings[0]))
        single = time_a_case(engine.marginals, findings)

        # Enough cases to take a second, if their results fit in a gigabyte.
        cases = leaf_cases(network, min(int(8 / single) + 16, _RESULT_BYTES // first.nbytes))
        seconds, answers = timed(partial(engine.predict, cases), 2 if single < 1e-3 else 10)
        batch = seconds / cases.height
        last = flat(engine.marginals(as_findings(cases[-1])[0]))
        report.check(f"{name} in a batch", answers.row(-1)[:-1], last)
        del answers
        distinct = f"{cases.n_unique() / cases.height:.1%} of {cases.height:,}"

        fastest = _fastest_peer(report, name, tables_of(network), findings, first)
        if fastest is None:
            report.target(f"{name} in {single:.2g} s, not 0.6 s", single <= 0.6)
            report.row(name, "no answer", None, compiling, single, None, batch, None, distinct)
            continue
        theirs, who = fastest
        singles.append(theirs / single)
        batches.append(theirs / batch)
        least = 100 if name in ("link", "munin1") else 3
        report.row(
            *(name, who, theirs, compiling),
            *(single, report.ratio(f"single {name}", singles[-1], least)),
            *(batch, report.ratio(f"batch {name}", batches[-1], 20), distinct),
        )
    report.mean("Single", singles, 15)
    report.mean("Batch", batches, 100)


def _fastest_peer(
    report: Report, name: str, tables: Tables, cases: list[Findings], expected: Floats
) -> tuple[float, str] | None:
    jobs: list[tuple[Any, ...]] = [("compiled-knowledge", "circuits.marginals")]
    for engine in ("LazyPropagation", "ShaferShenoyInference"):
        jobs += [("pyAgrum", "agrum.marginals", engine, threads) for threads in (2, 1)]
    times, defeated = [], set()
    for who, job, *options in jobs:
        method = job, *options[:1]
        found = method not in defeated and peer(job, tables, cases, *options, seconds=_PEER_SECONDS)
        if not found:
            defeated.add(method)  # What two threads cannot do in time, one will not.
        else:
            report.check(f"{name} by {who}", expected, found[1])
            times.append((found[0], who))
    return min(times, default=None)
