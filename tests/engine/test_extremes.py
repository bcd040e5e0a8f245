"""Every query on every path, on models whose numbers span the whole range of floats."""

import numpy as np
import polars as pl
import pytest

from abduce import Engine, Factor, FactorGraph, ImpossibleEvidence, Network, NoisyMax, Variable
from abduce.inference import tapes
from abduce.model.space import code_of

from support.models import random_factor_graph, random_findings, random_network, random_rows

log_sum = np.logaddexp.reduce


def spread(rng, values, powers):
    return values * 10.0 ** rng.choice(powers, size=np.shape(values))


def lopsided(rng, rows):
    """The same rows, with some entries on either side of where plain floats give way."""
    small = spread(rng, rows, [0, 0, -60, -125, -249, -300, -318])
    rows = np.where(rows == rows.max(axis=-1, keepdims=True), rows, small)
    return rows / rows.sum(axis=-1, keepdims=True)


def extreme_model(seed):
    rng = np.random.default_rng(seed)
    if seed % 3 == 0:
        graph = random_factor_graph(seed)
        states = {name: graph.states(name) for name in graph.variables}
        powers = [[0, 0, 100, -100], [0, 290, -300, -310], [-200]][seed // 3 % 3]
        axes = [{name: states[name] for name in factor.variables} for factor in graph.factors]
        values = [spread(rng, factor.values, powers) for factor in graph.factors]
        return FactorGraph(map(Factor, axes, values), states)
    net, variables = random_network(seed, 7), []
    for name in net.variables:
        states, parents, table = net.states(name), net.parents(name), lopsided(rng, net.table(name))
        if seed % 3 == 1 and rng.random() < 0.6:  # Mild rows, so that the full table is exact.
            causes = {p: random_rows(rng, (len(net.states(p)), len(states))) for p in parents}
            table = NoisyMax(causes, random_rows(rng, len(states)), list(rng.permutation(states)))
        variables.append(Variable(name, states, parents, table))
    return Network(variables)


def log_joint(model, findings):
    """log P(every variable, the findings), by adding logarithms over the whole joint."""
    names = list(model.variables)
    if isinstance(model, Network):
        tables = [((*model.parents(name), name), model.table(name)) for name in names]
    else:
        tables = [(factor.variables, factor.values) for factor in model.factors]
    for name, finding in findings.items():
        if not isinstance(finding, dict):
            finding = dict.fromkeys(finding if isinstance(finding, set) else [finding], 1.0)
        tables.append(((name,), np.array([finding.get(s, 0.0) for s in model.states(name)])))
    logs = np.zeros([len(model.states(name)) for name in names])
    grid = dict(zip(names, np.indices(logs.shape), strict=True))
    with np.errstate(divide="ignore"):
        return logs + sum(np.log(table)[tuple(map(grid.get, scope))] for scope, table in tables)


def over(model, logs, names):
    moved = np.moveaxis(logs, list(map(list(model.variables).index, names)), range(len(names)))
    return log_sum(moved.reshape(*moved.shape[: len(names)], -1), axis=-1)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-40)


def check_queries(engine, seed):
    model, rng = engine.model, np.random.default_rng(seed)
    findings = random_findings(model, seed)
    for name, finding in findings.items():
        if isinstance(finding, dict):
            findings[name] = {s: spread(rng, w, [0, 300, -300, -320]) for s, w in finding.items()}
    names = list(model.variables)
    some = list(rng.permutation(names)[: rng.integers(4)])
    logs = log_joint(model, findings)
    if (total := log_sum(logs, axis=None)) == -np.inf:
        for query in (engine.marginals, engine.most_probable, lambda f: engine.sample(1, f)):
            with pytest.raises(ImpossibleEvidence):
                query(findings)
        return
    logs = logs - total
    for targets in (None, some):
        posterior = engine.marginals(findings, targets)
        assert posterior.log_evidence == pytest.approx(total, abs=1e-9)
        for name, marginal in posterior.items():
            assert_close(np.asarray(marginal), np.exp(over(model, logs, [name])))
    assert_close(engine.joint(some, findings).values, np.exp(over(model, logs, some)))
    for chosen, k in ((None, 1), (None, 4), (some, 3)):
        best = engine.most_probable(findings, chosen, k)
        table = over(model, logs, list(best[0].assignment))
        expected = np.sort(table[table > -np.inf])[::-1][:k]
        own = [table[tuple(code_of(model, *p) for p in e.assignment.items())] for e in best]
        np.testing.assert_allclose(
            [own, [e.log_probability for e in best]], [expected] * 2, 0, 1e-9
        )
    drawn = engine.sample(20, findings).select(pl.all().to_physical()).to_numpy()
    assert logs[tuple(drawn.T)].min() > -40


def check_tables(engine, seed):
    model, rng = engine.model, np.random.default_rng(seed)
    names = list(model.variables)
    given = names if seed % 2 else list(rng.permutation(names)[: 1 + rng.integers(4)])
    targets = list(rng.permutation(names)[: rng.integers(4)])
    cells = {n: rng.choice([*model.states(n), None, None], 6).tolist() for n in given}
    cases = pl.DataFrame(cells, dict.fromkeys(given, pl.String))
    answers, filled = engine.predict(cases, targets, given=given), engine.complete(cases)
    for case, answer, full in zip(
        cases.rows(named=True), answers.rows(), filled.rows(), strict=True
    ):
        logs = log_joint(model, {name: state for name, state in case.items() if state})
        total = log_sum(logs, axis=None)
        assert answer[-1] == pytest.approx(total, abs=1e-9)
        if total == -np.inf:
            assert set(answer[:-1]) <= {None}
            assert full == tuple(case.values())
            continue
        assert_close(
            answer[:-1], [p for t in targets for p in np.exp(over(model, logs, [t]) - total)]
        )
        table = over(model, logs, given)
        assert table[
            tuple(code_of(model, *pair) for pair in zip(given, full, strict=True))
        ] == pytest.approx(table.max())


@pytest.mark.filterwarnings("ignore::abduce.errors.AbduceWarning")
@pytest.mark.parametrize("path", ["arrays", "general tape", "own tapes"])
def test_extreme_numbers_match_enumeration(path, monkeypatch):
    def worth_buying(self, key, variables, seconds):
        return path == "own tapes" and key is not None

    monkeypatch.setattr(tapes.Tapes, "_worth_buying", worth_buying)
    monkeypatch.setattr("abduce.inference.compiled.LEAST_TABLES_TO_WIDEN", 1)
    for seed in range(40):
        engine = Engine(extreme_model(seed))
        if path == "general tape":
            engine.compile()
        check_queries(engine, seed)
        check_tables(engine, seed)


@pytest.mark.filterwarnings("ignore::abduce.errors.AbduceWarning")
def test_a_wide_table_is_answered_on_the_tape_however_improbable_its_rows(monkeypatch):
    rng, names = np.random.default_rng(0), [f"x{i}" for i in range(900)]
    tables = rng.dirichlet([0.4] * 3, (900, 4))
    tables[0] = [0.5, 0.5, 0]
    leaves = [Variable(n, range(3), ["cause"], t) for n, t in zip(names, tables, strict=True)]
    engine = Engine(Network([Variable("cause", range(4), table=[0.25] * 4), *leaves])).compile()
    monkeypatch.setattr("abduce.inference.direct.Direct.run", None)
    codes = rng.integers(3, size=(21, 900))
    codes[:, 0] = np.arange(21) % 3
    with np.errstate(divide="ignore"):
        logs = np.log(0.25) + np.log(tables[np.arange(900), :, codes]).sum(axis=1)
    totals, possible = log_sum(logs, axis=1), codes[:, 0] < 2
    expected = np.exp(logs[possible] - totals[possible, None])
    answers = engine.predict(pl.DataFrame(codes, names, orient="row"), ["cause"]).to_numpy()
    assert totals.max() < -1000
    np.testing.assert_allclose(answers[:, -1], totals, rtol=1e-13)
    np.testing.assert_allclose(answers[possible, :-1], expected, rtol=1e-9, atol=1e-300)
    single = engine.marginals(dict(zip(names, codes[0].tolist(), strict=True)))
    assert single.log_evidence == pytest.approx(totals[0], rel=1e-13)
    assert_close(np.asarray(single["cause"]), expected[0])
