"""Variable elimination, explanations, the approximate methods and sampling."""

import tempfile
from functools import partial

import numpy as np

import abduce
from benchmarks.harness import VERSUS, Report, bnlearn, peer
from benchmarks.timing import time_a_case, timed
from benchmarks.workloads import as_findings, flat, leaf_cases, network_named, tables_of, unpacked

NETWORKS = "alarm", "hepar2", "win95pts", "andes"


def run(report: Report) -> None:
    report.table("One-target variable elimination", *VERSUS)
    report.mean("Elimination", [_elimination(report, name) for name in report.chosen(NETWORKS)], 3)
    report.table("Other queries", *VERSUS)
    for measure in (_most_probable, _loopy, _weighting):
        for name in report.chosen(NETWORKS):
            measure(report, name)
    if report.chosen(["sampling"]):
        _sampling(report)


def _elimination(report: Report, name: str) -> float:
    network, random = network_named(name), np.random.default_rng(0)
    queries = [
        (case, str(random.choice([name for name in network.variables if name not in case])))
        for case in as_findings(leaf_cases(network, 100))
    ]
    method = abduce.VariableElimination(network)
    ours = time_a_case(lambda query: method.marginals(*query), queries)
    theirs, answers = peer("pgmpy_jobs.elimination", tables_of(network), queries)
    report.check(name, np.concatenate([flat(method.marginals(*q)) for q in queries[:20]]), answers)
    return report.versus(name, ours, "pgmpy", theirs)


def _most_probable(report: Report, name: str) -> None:
    network = network_named(name)
    cases, engine = as_findings(leaf_cases(network, 100)), abduce.Engine(network).compile()
    theirs, answers = peer("agrum.most_probable", tables_of(network), cases)
    for case, answer in zip(cases, answers, strict=True):
        best, by_dense_path = engine.most_probable(case)[0], engine.most_probable(case, k=2)[0]
        report.check(f"{name} explanation", best.log_probability, by_dense_path.log_probability)
        if answer is not None:  # Its assignment must be no better than ours.
            mine, its = (
                engine.marginals(a).log_evidence
                for a in ({**case, **best.assignment}, answer | case)
            )
            report.check(f"{name} explanation against pyAgrum's", max(mine, its), mine)
    ours = time_a_case(engine.most_probable, cases)
    who = f"pyAgrum (fails on {answers.count(None)} of {len(cases)})"
    report.versus(f"most probable explanation, {name}", ours, who, theirs, 10)


def _loopy(report: Report, name: str) -> None:
    network = network_named(name)
    [case] = as_findings(leaf_cases(network, 1))
    method = abduce.LoopyPropagation(network, tolerance=0, max_iterations=50)
    seconds, posterior = timed(partial(method.marginals, case))
    job = "agrum.approximate", tables_of(network), case, "LoopyBeliefPropagation", 50
    theirs, answer = peer(*job)
    report.check(f"{name} loopy", flat(posterior), answer, 1e-3)
    report.versus(
        f"a loopy iteration, {name}", seconds / posterior.iterations, "pyAgrum", theirs, 10
    )


def _weighting(report: Report, name: str) -> None:
    network = network_named(name)
    [case] = as_findings(leaf_cases(network, 1))
    seconds, posterior = timed(partial(abduce.LikelihoodWeighting(network).marginals, case))
    theirs, _ = peer("agrum.approximate", tables_of(network), case, "WeightedSampling", 5000)
    exact = flat(abduce.Engine(network).marginals(case))
    report.check(
        f"{name} weighting", flat(posterior), exact, 3 / posterior.effective_sample_size**0.5
    )
    report.versus(f"a weighted sample, {name}", seconds / posterior.samples, "pyAgrum", theirs, 10)


def _sampling(report: Report) -> None:
    ours, cases = timed(partial(abduce.sample, network_named("alarm"), 10**6))
    with tempfile.TemporaryDirectory() as folder:
        theirs, shares = bnlearn("sample", unpacked("alarm", folder), 10**6)
    firsts = [(column.to_physical() == 0).mean() for column in cases]
    report.check("sampling", firsts, list(map(float, shares)), 0.005)
    report.versus("a million cases of alarm", ours, "bnlearn", theirs, 2)
