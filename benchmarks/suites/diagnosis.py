"""Ranking every test, and the whole report."""

from typing import Any

import abduce
from abduce import Engine, Network
from benchmarks.harness import VERSUS, Report, peer
from benchmarks.timing import timed
from benchmarks.workloads import HEPAR, as_findings, network_named, tables_of

_FINDINGS = 5


def run(report: Report) -> None:
    report.table("Ranking all tests", *VERSUS, "Whole report", "On a new engine")
    hepar = abduce.load(HEPAR)
    assert isinstance(hepar, Network)
    _measure(report, "Hepar II", hepar)
    _measure(report, "pathfinder", network_named("pathfinder"), faults={"Fault": "all"})


def _measure(report: Report, name: str, network: Network, **roles: Any) -> None:
    engine = Engine(network).compile()
    tests = sorted(test.variable for test in abduce.diagnose(engine, **roles).tests)
    [findings] = as_findings(abduce.sample(network, 1).select(tests[:_FINDINGS]))

    def diagnose(model: Engine | Network) -> Any:
        return abduce.diagnose(model, findings, **roles)

    ours, ranked = timed(lambda: diagnose(engine).tests)
    faults = list({fault.variable: None for fault in diagnose(engine).faults})
    job = tables_of(network), findings, faults, [test.variable for test in ranked]
    theirs, bits = peer("agrum.test_values", *job)
    report.check(f"{name}'s test values", [test.bits for test in ranked], bits)
    whole, _ = timed(lambda: diagnose(engine).to_dict())
    fresh, _ = timed(lambda: diagnose(network).to_dict())
    report.target(f"{name}'s report in {whole:.2g} s", whole <= 0.05)
    report.row(name, ours, "pyAgrum", theirs, report.ratio(name, theirs / ours, 50), whole, fresh)
