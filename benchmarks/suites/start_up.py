"""A fresh process that loads a file and answers once, and the very first run."""

import json
import statistics
import tempfile
from collections.abc import Sequence

from benchmarks.harness import COMMAND, PEERS, VERSUS, Finished, Report, child
from benchmarks.workloads import NETWORKS, as_findings, leaf_cases, network_named, unpacked

_PYAGRUM = """
import json, sys, pyagrum
network = pyagrum.loadBN(sys.argv[1])
engine = pyagrum.LazyPropagation(network)
engine.setEvidence(dict(finding.split("=", 1) for finding in sys.argv[2:]))
engine.makeInference()
print(json.dumps({name: engine.posterior(name).tolist() for name in network.names()}))
"""


def run(report: Report) -> None:
    report.table("A fresh process", *VERSUS)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name in report.chosen(NETWORKS[:-2]):  # The last two defeat pyAgrum.
            [case] = as_findings(leaf_cases(network_named(name), 1))
            arguments = unpacked(name, folder), *(f"{key}={state}" for key, state in case.items())
            ours = _typical([*COMMAND, "query", *arguments, "--json"])
            theirs = _typical([PEERS / "python", "-c", _PYAGRUM, *arguments])
            found, expected = json.loads(ours.output)["marginals"], json.loads(theirs.output)
            for variable, marginal in expected.items():  # It reads tables in single precision.
                report.check(f"{name} {variable}", [*found[variable].values()], marginal, 1e-4)
            ratios.append(report.versus(name, ours.seconds, "pyAgrum", theirs.seconds))
        report.mean("A fresh process", ratios, 1)

        report.table("Other starts", "Command", "Time")
        report.row("`abduce --help`", _typical([*COMMAND, "--help"]).seconds)
        report.row("`abduce demo`", _typical([*COMMAND, "demo"]).seconds)
        first = child([*COMMAND, "demo"], NUMBA_CACHE_DIR=folder)
        assert first is not None
        report.row("`abduce demo`, compiling its kernels", first.seconds)
        report.target(f"the first demo in {first.seconds:.0f} s, not 15 s", first.seconds <= 15)


def _typical(command: Sequence[object]) -> Finished:
    """The median of five runs, after one to warm the caches."""
    return statistics.median_low([done for _ in range(6) if (done := child(command))][1:])
