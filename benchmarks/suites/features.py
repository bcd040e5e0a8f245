"""Every feature through every interface, on models of each extreme shape at two sizes."""

import signal
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
from fastapi.testclient import TestClient

import abduce
from abduce import Engine, Network
from abduce.inference.limits import in_time
from abduce.web import create_app
from benchmarks.harness import COMMAND, Report, child
from benchmarks.shapes import SHAPES
from benchmarks.workloads import with_blanks

_ROWS, _MOST_SECONDS = 2000, 20

Jobs = dict[str, Callable[[], object]]


class _Scene:
    """A model, a log drawn from it, and a case in which a quarter of the tests were done."""

    def __init__(self, network: Network, folder: Path) -> None:
        self.network, self.folder = network, folder
        self.tests = [name for name, v in network.variables.items() if v.role == "test"]
        self.log = abduce.sample(network, _ROWS)
        self.gappy = with_blanks(self.log, 0.2)
        self.checks = with_blanks(self.log.select(self.tests), 0.5)
        case = self.log.filter(pl.col("symptom") == "yes").row(0, named=True)
        self.findings = {name: case[name] for name in [*self.tests[:-1:4], "symptom"]}


def run(report: Report) -> None:
    shapes = report.chosen(SHAPES)
    with tempfile.TemporaryDirectory() as folder:
        pairs = [
            [_Scene(build(size), Path(tempfile.mkdtemp(dir=folder))) for size in sizes]
            for build, sizes in map(SHAPES.__getitem__, shapes)
        ]
        for title, jobs_of in (("Library", _library), ("Command", _command), ("API", _api)):
            report.table("Time at the larger size, and its growth", title, *shapes)
            columns = [[jobs_of(scene) for scene in pair] for pair in pairs]
            for name in columns[0][0]:
                report.row(name, *(_cell(small[name], large[name]) for small, large in columns))


def _library(scene: _Scene) -> Jobs:
    network, findings, log = scene.network, scene.findings, scene.log
    path, compiled = scene.folder / "model.toml", Engine(network).compile()
    plan: dict[str, Any] = {"symptom": "symptom", "service_cost": 300}
    return {
        "`save`": lambda: abduce.save(network, path),
        "`load`": lambda: abduce.load(path),
        "`marginals`, new engine": lambda: Engine(network).marginals(findings),
        "`compile`": lambda: Engine(network).compile(),
        "`marginals`, compiled": lambda: compiled.marginals(findings),
        "`predict`": lambda: Engine(network).predict(scene.checks),
        "`complete`": lambda: Engine(network).complete(scene.gappy),
        "`most_probable`, 5": lambda: Engine(network).most_probable(findings, k=5),
        "`sample`, posterior": lambda: Engine(network).sample(_ROWS, findings),
        "Elimination": lambda: abduce.VariableElimination(network).marginals(findings),
        "Sum-product": lambda: abduce.SumProduct(network).marginals(findings),
        "Loopy": lambda: abduce.LoopyPropagation(network).marginals(findings),
        "Weighting": lambda: abduce.LikelihoodWeighting(network).marginals(findings),
        "`fit`, 10 iterations of EM": lambda: abduce.fit(network, scene.gappy, max_iterations=10),
        "`learn`, hill climbing": lambda: abduce.learn(log, search="hill-climbing"),
        "`learn`, default": lambda: abduce.learn(log),
        "`diagnose`, all parts": lambda: abduce.diagnose(network, findings).to_dict(),
        "`why`": lambda: abduce.diagnose(network, findings).why(),
        "`sensitivity`": lambda: abduce.diagnose(network, findings).sensitivity(),
        "Repair plan": lambda: abduce.diagnose(network, findings, **plan).repair_plan,
        "`evaluate`": lambda: abduce.evaluate(network, log),
        "`draw`": lambda: abduce.draw(network, findings).svg,
    }


def _command(scene: _Scene) -> Jobs:
    folder, findings = scene.folder, [f"{k}={v}" for k, v in scene.findings.items()]
    abduce.save(scene.network, model := folder / "model.toml")
    scene.log.write_csv(log := folder / "log.csv")
    commands = {
        "query": [*findings, "--json"],
        "diagnose": [*findings, "--json"],
        "predict": [log, "-o", folder / "answers.csv"],
        "fit": [log, "-o", folder / "fitted.toml"],
        "sample": ["-n", _ROWS, "-o", folder / "drawn.csv"],
    }

    def job(name: str) -> Callable[[], object]:
        return lambda: _succeeded(child([*COMMAND, name, model, *commands[name]]) is not None)

    return {f"`{name}`": job(name) for name in commands}


def _api(scene: _Scene) -> Jobs:
    client = TestClient(create_app({"model": scene.network}), base_url="http://127.0.0.1")

    def job(route: str) -> Callable[[], object]:
        address, body = f"/api/models/model/{route}", {"findings": scene.findings}
        return lambda: _succeeded(client.post(address, json=body).is_success)

    return {f"`{route}`": job(route) for route in ("query", "diagnose")}


def _succeeded(is_success: bool) -> None:
    if not is_success:
        raise RuntimeError("a job failed")


def _cell(small: Callable[[], object], large: Callable[[], object]) -> str:
    before, after = _best_seconds(small), _best_seconds(large)
    if before is None or after is None:
        return f"over {_MOST_SECONDS} s"
    return f"{in_time(after)}, {after / before:.0f}x"


def _best_seconds(job: Callable[[], object]) -> float | None:
    """Of two runs, or of one that is slow. None if it is too slow to wait for."""

    def give_up(*_: object) -> None:
        raise KeyboardInterrupt("time")

    signal.signal(signal.SIGALRM, give_up)
    times: list[float] = []
    while len(times) < 2 and sum(times) < _MOST_SECONDS / 4:
        start = time.perf_counter()
        signal.alarm(_MOST_SECONDS)
        try:
            job()
        except KeyboardInterrupt as interruption:
            if not interruption.args:
                raise
            return None
        finally:
            signal.alarm(0)
        times.append(time.perf_counter() - start)
    return min(times)
